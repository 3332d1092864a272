//! What a pass draws to: colour, depth and samples, kept at one size.

use super::Renderer;
use crate::error::{Subject, require};
use crate::{Color, Device, Format, RenderPassDesc, Result, Texture, TextureDesc};

/// Describes a [`Target`].
#[derive(Clone, Debug)]
pub struct TargetDesc {
    label: String,
    size: [u32; 2],
    color: Option<Format>,
    depth: Option<Format>,
    samples: u32,
}

impl TargetDesc {
    /// `Rgba8UnormSrgb` colour, with one sample and no depth.
    pub fn new(width: u32, height: u32) -> Self {
        let color = Some(Format::Rgba8UnormSrgb);
        Self { label: String::new(), size: [width, height], color, depth: None, samples: 1 }
    }

    /// Depth and no colour, as for a shadow map.
    pub fn depth_only(width: u32, height: u32) -> Self {
        Self { color: None, ..Self::new(width, height).depth() }
    }

    /// Sets the format of its colour.
    pub fn format(self, format: Format) -> Self {
        Self { color: Some(format), ..self }
    }

    /// Adds `Depth32Float` depth.
    pub fn depth(self) -> Self {
        self.depth_format(Format::Depth32Float)
    }

    /// Adds depth or stencil in another format.
    pub fn depth_format(self, format: Format) -> Self {
        Self { depth: Some(format), ..self }
    }

    /// Gives each pixel 1 or 4 samples. Every pass ends by averaging those of colour.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Names it in errors and debuggers.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    fn texture(&self, device: &Device, format: Format, samples: u32) -> Result<Texture> {
        device.texture(&TextureDesc::target(format, self.size[0], self.size[1]).label(&self.label).samples(samples))
    }
}

/// Colour with optional depth and multisampling, to draw to, sample, read and save.
///
/// Clones share their pixels until one is resized.
#[derive(Clone, Debug)]
pub struct Target {
    desc: TargetDesc,
    /// Its colour with one sample, or its depth if it has no colour.
    texture: Texture,
    multisampled: Option<Texture>,
    depth: Option<Texture>,
}

impl Renderer {
    /// An off-screen target, whose pixels start as zero.
    pub fn target(&self, desc: &TargetDesc) -> Result<Target> {
        Target::new(self.device(), desc.clone(), None)
    }
}

impl Target {
    /// Makes the textures, but for any `color` that is given.
    fn new(device: &Device, desc: TargetDesc, color: Option<Texture>) -> Result<Self> {
        require!(desc.color.is_none_or(Format::is_color) && !desc.depth.is_some_and(Format::is_color), InvalidAttachment,
            Subject("create target", &desc.label), "its colour is {:?} and its depth {:?}.", desc.color, desc.depth;
            "Give a colour format to `format`, and a depth format to `depth_format`.");
        let make =
            |format: Option<Format>, samples| format.map(|format| desc.texture(device, format, samples)).transpose();
        let depth = make(desc.depth, desc.samples)?;
        let multisampled = make(desc.color.filter(|_| desc.samples != 1), desc.samples)?;
        let color = if color.is_some() { color } else { make(desc.color, 1)? };
        let texture = color.or_else(|| depth.clone()).expect("every description has colour or depth");
        Ok(Self { desc, texture, multisampled, depth })
    }

    /// Gives it another size, at which its pixels start as zero. The size that it has changes nothing.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<&mut Self> {
        if self.size() != [width, height] {
            *self = Self::new(self.texture.device(), TargetDesc { size: [width, height], ..self.desc.clone() }, None)?;
        }
        Ok(self)
    }

    /// Draws to `color` from now on, which is how it draws to a window: give it each frame of a
    /// surface. It takes that texture's size and format, and keeps its depth and samples.
    pub fn attach(&mut self, color: &Texture) -> Result<&mut Self> {
        let (size, format) = ([color.width(), color.height()], Some(color.format()));
        if (size, format) == (self.desc.size, self.desc.color) {
            self.texture = color.clone();
        } else {
            let desc = TargetDesc { size, color: format, ..self.desc.clone() };
            *self = Self::new(self.texture.device(), desc, Some(color.clone()))?;
        }
        Ok(self)
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.desc.size
    }

    /// Its width over its height.
    pub fn aspect_ratio(&self) -> f32 {
        self.desc.size[0] as f32 / self.desc.size[1] as f32
    }

    /// What a draw samples when it is given the target: its colour, or its depth if it has no colour.
    #[inline]
    pub fn texture(&self) -> &Texture {
        &self.texture
    }

    /// Its depth and stencil.
    pub fn depth(&self) -> Option<&Texture> {
        self.depth.as_ref()
    }

    /// Waits for the frames that have been submitted, and saves its [texture](Self::texture) as a PNG file.
    #[cfg(all(feature = "image", not(target_family = "wasm")))]
    pub fn save_png(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        self.texture.save_png(path)
    }

    /// A pass that keeps what is there, or else clears colour to `clear`, depth to 1 and stencil to 0.
    pub(super) fn pass(&self, clear: Option<Color>) -> RenderPassDesc<'_> {
        let mut desc = RenderPassDesc::new().label(&self.desc.label);
        if self.desc.color.is_some() {
            let drawn = self.multisampled.as_ref().unwrap_or(&self.texture);
            let color = clear.map_or(drawn.loaded(), |color| drawn.cleared(color));
            desc = desc.color(if self.multisampled.is_some() { color.resolve(&self.texture) } else { color });
        }
        let Some(texture) = &self.depth else { return desc };
        let (format, clears) = (texture.format(), clear.is_some());
        let depth = if clears && format.has_depth() { texture.cleared_depth(1.0) } else { texture.loaded() };
        desc.depth(if clears && format.has_stencil() { depth.cleared_stencil(0) } else { depth })
    }
}
