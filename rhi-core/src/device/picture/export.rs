//! Textures as images of the `image` crate, and as PNG files.

use image::{DynamicImage, ImageBuffer};

use super::pixels::is_bgra;
use crate::device::mips::Codec;
use crate::device::{Readback, Texture, TextureRegion};
use crate::error::{error, require};
use crate::{Aspect, Format, NumberKind, Result};

const CALL: &str = "read image";

/// What the bytes of a read are a picture of.
struct Frame {
    /// A colour format with the same bits.
    format: Format,
    width: u32,
    height: u32,
}

impl TextureRegion<'_> {
    /// Submits a read of these texels as an image, with layers one below the other.
    ///
    /// One channel comes as grey, and more as RGBA whatever their order in the texture. Unsigned
    /// 8-bit and 16-bit channels keep their bits, and all others come as floats.
    pub fn read_image(self) -> impl Future<Output = Result<DynamicImage>> + use<> {
        let started = self.start_image();
        async move {
            let (frame, readback) = started?;
            frame.image(readback.await?)
        }
    }

    /// Waits for these texels, and saves their [image](Self::read_image) as a PNG file.
    ///
    /// Floats are saved in 16 bits, from 0 to 1. Float colour is taken as linear light, and gets
    /// the sRGB curve that viewers expect.
    #[cfg(not(target_family = "wasm"))]
    pub fn save_png(self, path: impl AsRef<std::path::Path>) -> Result<()> {
        let (frame, readback) = self.start_image()?;
        let mut image = frame.image(readback.wait()?)?;
        if let DynamicImage::ImageRgba32F(floats) = &mut image {
            if self.texture.format().encoding() == crate::Encoding::Float {
                for value in floats.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]) {
                    *value = crate::device::mips::to_srgb(*value);
                }
            }
            image = image.to_rgba16().into();
        }
        let name = path.as_ref().to_string_lossy();
        let failed = |cause: &dyn std::fmt::Display| {
            error!(Io, crate::error::Subject("save image", &name), "the file cannot be written: {cause}.";
                "Check that its folder exists, and that you may write there.")
        };
        // The whole file is made first, so that a failure to encode leaves an older one as it is.
        let mut file = Vec::new();
        image.write_with_encoder(image::codecs::png::PngEncoder::new(&mut file)).map_err(|cause| failed(&cause))?;
        std::fs::write(&path, file).map_err(|cause| failed(&cause))
    }

    fn start_image(self) -> Result<(Frame, Readback)> {
        let texels = self.check(self.texture.device().gpu(), CALL)?;
        texels.readable_footprint(self.texture.device().gpu(), CALL)?;
        let format = match (texels.format(), texels.aspect) {
            (Format::Stencil8 | Format::R8Uint, _) | (_, Aspect::Stencil) => Format::R8Unorm,
            (Format::Depth16Unorm | Format::R16Uint, _) => Format::R16Unorm,
            (Format::Depth32Float | Format::Depth32FloatStencil8, _) => Format::R32Float,
            (Format::Rg8Uint, _) => Format::Rg8Unorm,
            (Format::Rg16Uint, _) => Format::Rg16Unorm,
            (Format::Rgba8Uint, _) => Format::Rgba8Unorm,
            (Format::Rgba16Uint, _) => Format::Rgba16Unorm,
            (format, _) => format,
        };
        require!(!format.is_compressed() && format.kind() == NumberKind::Float, FormatUnsupported, texels.subject(CALL),
            "no kind of image holds {format:?}."; "Take its bytes with `read`, or draw it into an Rgba8Unorm texture.");
        let [width, height, layers] = texels.size;
        Ok((Frame { format, width, height: height * layers }, self.read()))
    }
}

impl Texture {
    /// Submits a read of the first level as an image: see [`TextureRegion::read_image`].
    pub fn read_image(&self) -> impl Future<Output = Result<DynamicImage>> + use<> {
        self.mip(0).read_image()
    }

    /// Saves the first level as a PNG file: see [`TextureRegion::save_png`].
    #[cfg(not(target_family = "wasm"))]
    pub fn save_png(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        self.mip(0).save_png(path)
    }
}

impl Frame {
    fn image(&self, mut bytes: Vec<u8>) -> Result<DynamicImage> {
        use DynamicImage::{ImageLuma8, ImageLuma16, ImageRgba8, ImageRgba16, ImageRgba32F};
        fn widen<T: Copy + Default>(pairs: &[T], opaque: T) -> Vec<T> {
            pairs.as_chunks().0.iter().flat_map(|&[red, green]| [red, green, T::default(), opaque]).collect()
        }

        let Self { format, width, height } = *self;
        let words = |bytes: &[u8]| bytemuck::pod_collect_to_vec::<u8, u16>(bytes);
        let image = match format {
            Format::R8Unorm => ImageBuffer::from_raw(width, height, bytes).map(ImageLuma8),
            Format::R16Unorm => ImageBuffer::from_raw(width, height, words(&bytes)).map(ImageLuma16),
            Format::Rg8Unorm => ImageBuffer::from_raw(width, height, widen(&bytes, u8::MAX)).map(ImageRgba8),
            Format::Rg16Unorm => ImageBuffer::from_raw(width, height, widen(&words(&bytes), u16::MAX)).map(ImageRgba16),
            Format::Rgba16Unorm => ImageBuffer::from_raw(width, height, words(&bytes)).map(ImageRgba16),
            _ if format.twin().is_some() => {
                if is_bgra(format) {
                    bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
                }
                ImageBuffer::from_raw(width, height, bytes).map(ImageRgba8)
            }
            _ => {
                let mut values = vec![[0.0; 4]; width as usize * height as usize];
                Codec::new(format).decode(&bytes, &mut values);
                match format.channels() {
                    1 => values.iter_mut().for_each(|value| *value = [value[0], value[0], value[0], 1.0]),
                    2 | 3 => values.iter_mut().for_each(|value| value[3] = 1.0),
                    _ => {}
                }
                ImageBuffer::from_raw(width, height, values.into_flattened()).map(ImageRgba32F)
            }
        };
        image.ok_or_else(|| error!(InvalidSize, CALL, "{width}x{height} pixels overflow."; "Read a smaller part."))
    }
}
