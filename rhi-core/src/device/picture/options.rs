//! How an image becomes a texture.

use super::Pixels;
use crate::device::{Device, MipFilter, TextureDesc};
use crate::{Features, Format, TextureUsage};

/// How pixels, an image or a file become a texture. The default is [`TextureOptions::color`].
///
/// Grey fills red, green and blue, and missing alpha is opaque. Unless [`format`](Self::format) is
/// given, the samples choose it:
///
/// | Samples | `color()` | `data()` |
/// |---|---|---|
/// | 8-bit | `Rgba8UnormSrgb` | `Rgba8Unorm` |
/// | 16-bit | `Rgba16Float` | `Rgba16Unorm`, or `Rgba32Float` on a device without it |
/// | float | `Rgba16Float` | `Rgba32Float` |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureOptions<'a> {
    pub(super) label: &'a str,
    pub(super) srgb: bool,
    pub(super) flip_y: bool,
    pub(super) format: Option<Format>,
    mips: bool,
    mip_filter: MipFilter,
    usage: TextureUsage,
}

impl Default for TextureOptions<'_> {
    fn default() -> Self {
        Self::color()
    }
}

impl<'a> TextureOptions<'a> {
    /// For colour. Whole-number samples are sRGB, and shaders read them as linear light.
    pub fn color() -> Self {
        let (mip_filter, usage) = (MipFilter::Average, TextureUsage::SAMPLED);
        Self { label: "", srgb: true, flip_y: false, format: None, mips: false, mip_filter, usage }
    }

    /// For normals, roughness, heights and the like, which shaders read as they are.
    pub fn data() -> Self {
        Self { srgb: false, ..Self::color() }
    }

    /// Puts the image's last row at the top, for texture coordinates that start at the bottom left.
    pub fn flip_y(self) -> Self {
        Self { flip_y: true, ..self }
    }

    /// Generates every level down to 1x1, unless the file has levels of its own.
    pub fn mips(self) -> Self {
        Self { mips: true, ..self }
    }

    /// Generates the levels with `mip_filter`, in place of a plain average.
    pub fn mip_filter(self, mip_filter: MipFilter) -> Self {
        Self { mip_filter, ..self.mips() }
    }

    /// Converts to an uncompressed normalised or float format, and drops the channels that it lacks.
    ///
    /// The 8-bit RGBA and BGRA formats take whole-number samples without a change of curve, so there
    /// the format alone says whether they are sRGB.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Adds to its usage, which always has [`TextureUsage::SAMPLED`].
    pub fn extra_usage(self, usage: TextureUsage) -> Self {
        Self { usage: self.usage | usage, ..self }
    }

    /// Names it in errors and debuggers. A file's texture is otherwise named after its path.
    pub fn label(self, label: &str) -> TextureOptions<'_> {
        let Self { label: _, srgb, flip_y, format, mips, mip_filter, usage } = self;
        TextureOptions { label, srgb, flip_y, format, mips, mip_filter, usage }
    }

    pub(super) fn format_for(&self, device: &Device, pixels: &Pixels) -> Format {
        self.format.unwrap_or(match (pixels.sample_bytes(), self.srgb) {
            (1, true) => Format::Rgba8UnormSrgb,
            (1, false) => Format::Rgba8Unorm,
            (_, true) => Format::Rgba16Float,
            (2, false) if device.features().contains(Features::TEXTURE_NORM16) => Format::Rgba16Unorm,
            (_, false) => Format::Rgba32Float,
        })
    }

    /// The texture of an 8-bit image of this size, and whether the image is flipped.
    #[cfg(target_family = "wasm")]
    pub(crate) fn for_bytes(&self, [width, height]: [u32; 2]) -> (TextureDesc<'a>, bool) {
        let usual = if self.srgb { Format::Rgba8UnormSrgb } else { Format::Rgba8Unorm };
        (self.apply(TextureDesc::new(self.format.unwrap_or(usual), width, height)), self.flip_y)
    }

    pub(super) fn apply(&self, desc: TextureDesc<'a>) -> TextureDesc<'a> {
        let desc = desc.label(self.label).usage(self.usage).mip_filter(self.mip_filter);
        if self.mips && desc.shape.mip_count == 1 { desc.mips() } else { desc }
    }
}
