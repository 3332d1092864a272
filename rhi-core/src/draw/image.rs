//! Textures whose pixels are replaced in order with the draws that read them.

use std::borrow::Cow;
use std::collections::VecDeque;

use parking_lot::Mutex;

use super::Renderer;
use super::uploads::{LastRead, Uploads};
use crate::error::Subject;
use crate::{Encoder, FormatCaps, PixelLayout, Pixels, Result, Texture, TextureDesc, TextureOptions};

/// The new first level of a texture.
pub(super) struct Texels {
    texture: Texture,
    bytes: Vec<u8>,
}

impl Texels {
    pub fn record(&self, encoder: &mut Encoder) -> Result<()> {
        encoder.write_texture(&self.texture, &self.bytes)?;
        if self.texture.shape().mip_count > 1 { encoder.generate_mips(&self.texture) } else { Ok(()) }
    }
}

struct Version {
    texture: Texture,
    last_read: LastRead,
}

#[derive(Default)]
struct Changes {
    /// Texels that are not yet on their way to the current texture.
    pending: Option<Vec<u8>>,
    /// The textures that it had before, from the one that was read longest ago.
    spares: VecDeque<Version>,
}

/// A 2D or cube texture that can be set again, at any size.
///
/// A texture that never changes needs none: draws take a [`Texture`] of the device layer too.
pub struct Image {
    current: Version,
    changes: Mutex<Changes>,
    options: TextureOptions<'static>,
    renderer: Renderer,
}

const NOTHING: &[u8] = &[0; 4];

impl Renderer {
    /// A 2D image from [`Pixels`], or from a reference to any image of the `image` crate.
    pub fn image<'a>(&self, pixels: impl Into<Pixels<'a>>, options: TextureOptions) -> Result<Image> {
        Ok(self.image_over(self.device().texture_from_image(pixels, options)?, options))
    }

    /// A cube from six square images of one size, in the order +X, -X, +Y, -Y, +Z, -Z.
    pub fn cube<'a>(&self, faces: [impl Into<Pixels<'a>>; 6], options: TextureOptions) -> Result<Image> {
        Ok(self.image_over(self.device().cube_from_images(faces, options)?, options))
    }

    /// A 2D image that reads as transparent black until it is [set](Image::set).
    pub fn empty_image(&self, options: TextureOptions) -> Result<Image> {
        self.image(Pixels::new(1, 1, PixelLayout::Rgba, NOTHING), options)
    }

    /// A cube that reads as transparent black until it is [set](Image::set_faces).
    pub fn empty_cube(&self, options: TextureOptions) -> Result<Image> {
        self.cube([Pixels::new(1, 1, PixelLayout::Rgba, NOTHING); 6], options)
    }

    fn image_over(&self, texture: Texture, options: TextureOptions) -> Image {
        let current = Version { texture, last_read: LastRead::default() };
        Image { current, changes: Mutex::default(), options: options.label(""), renderer: self.clone() }
    }
}

impl Image {
    /// Makes it these pixels, at any size, under the options that it was made with.
    pub fn set<'a>(&mut self, pixels: impl Into<Pixels<'a>>) -> Result<&mut Self> {
        let old = self.current.texture.clone();
        let (desc, texels) = old.device().image_texels(pixels.into(), self.options.label(old.label()))?;
        self.store(&desc, texels)
    }

    /// Makes it a cube of these faces, as [`Image::set`] does.
    pub fn set_faces<'a>(&mut self, faces: [impl Into<Pixels<'a>>; 6]) -> Result<&mut Self> {
        let old = self.current.texture.clone();
        let (desc, texels) = old.device().cube_texels(faces, self.options.label(old.label()))?;
        self.store(&desc, texels)
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.current.texture.width(), self.current.texture.height()]
    }

    fn store(&mut self, desc: &TextureDesc, texels: Cow<[u8]>) -> Result<&mut Self> {
        let (device, shape, changes) = (self.renderer.device(), desc.shape(), self.changes.get_mut());
        // The levels of other formats may be made on the CPU, which only a new texture does.
        let rewritable = shape.mip_count == 1 || device.format_caps(shape.format).contains(FormatCaps::RENDER);
        let fits = |version: &Version| rewritable && version.texture.shape() == shape;

        let schedule = self.renderer.0.schedule.lock();
        let is_free = |version: &Version| !schedule.is_busy(&version.last_read);
        if fits(&self.current) && is_free(&self.current) {
            drop(schedule);
            changes.pending = Some(texels.into_owned());
            return Ok(self);
        }
        let spare = changes.spares.iter().take_while(|spare| is_free(spare)).position(fits);
        let is_worth_keeping = !schedule.is_idle(&self.current.last_read);
        drop(schedule);

        let (next, pending) = match spare.and_then(|index| changes.spares.remove(index)) {
            Some(spare) => (spare, Some(texels.into_owned())),
            None => (Version { texture: device.texture_from(desc, &texels)?, last_read: LastRead::default() }, None),
        };
        let old = std::mem::replace(&mut self.current, next);
        changes.pending = pending;
        changes.spares.extend(is_worth_keeping.then_some(old));
        Ok(self)
    }

    #[inline]
    pub(super) fn current(&self) -> &Texture {
        &self.current.texture
    }

    /// The texture in which the frame finds the pixels that were set last.
    pub(super) fn locate(&self, uploads: &Uploads) -> Result<&Texture> {
        let Version { texture, last_read } = &self.current;
        uploads.renderer.require_own(&self.renderer, Subject("image", texture.label()))?;
        // No open frame has read a texture with pending texels, so the first to do so comes here.
        if last_read.get() < uploads.frame {
            let mut changes = self.changes.lock();
            let mut schedule = self.renderer.0.schedule.lock();
            if let Some(bytes) = changes.pending.take() {
                schedule.write_texture(Texels { texture: texture.clone(), bytes });
            }
            while changes.spares.front().is_some_and(|spare| schedule.is_idle(&spare.last_read)) {
                changes.spares.pop_front();
            }
            last_read.note(uploads.frame);
        }
        Ok(texture)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Image").field(&self.current.texture.label()).field(&self.size()).finish()
    }
}
