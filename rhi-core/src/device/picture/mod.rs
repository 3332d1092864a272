//! Textures from pixels, images and files, and images from textures.

#[cfg(feature = "image")]
mod decode;
#[cfg(feature = "image")]
mod export;
#[cfg(any(feature = "image", feature = "ktx2"))]
mod file;
#[cfg(feature = "ktx2")]
mod ktx;
mod options;
mod pixels;

use std::borrow::Cow;

pub use options::TextureOptions;
pub use pixels::{PixelLayout, PixelSample, Pixels};

use super::readback::zeroed;
use super::{Device, Texture, TextureDesc};
use crate::Result;
use crate::error::{Subject, require};

const CALL: &str = "create texture";
const FACES: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];

impl Device {
    /// Makes a 2D texture from [`Pixels`], or from a reference to any image of the `image` crate.
    ///
    /// ```
    /// # use rhi_core::*;
    /// # fn checker(device: &Device) -> Result<Texture> {
    /// let pixels = Pixels::new(2, 2, PixelLayout::Gray, &[0u8, 255, 255, 0]);
    /// device.texture_from_image(pixels, TextureOptions::color().mips())
    /// # }
    /// ```
    pub fn texture_from_image<'a>(&self, image: impl Into<Pixels<'a>>, options: TextureOptions) -> Result<Texture> {
        let (desc, texels) = self.image_texels(image.into(), options)?;
        self.texture_from(&desc, &texels)
    }

    /// Makes a cube from six square images of one size, in the order +X, -X, +Y, -Y, +Z, -Z.
    pub fn cube_from_images<'a>(&self, faces: [impl Into<Pixels<'a>>; 6], options: TextureOptions) -> Result<Texture> {
        let (desc, texels) = self.cube_texels(faces, options)?;
        self.texture_from(&desc, &texels)
    }

    /// As [`Device::image_texels`], for [`Device::cube_from_images`].
    pub fn cube_texels<'a, 'o>(
        &self,
        faces: [impl Into<Pixels<'a>>; 6],
        options: TextureOptions<'o>,
    ) -> Result<(TextureDesc<'o>, Cow<'a, [u8]>)> {
        let faces = faces.map(Into::into);
        let [side, _] = faces[0].size();
        for (face, name) in faces.iter().zip(FACES) {
            let [width, height] = face.size();
            require!([width, height] == [side; 2], InvalidSize, Subject(CALL, options.label),
                "face {name} is {width}x{height}, but the cube's faces are {side}x{side}.";
                "Give six square images of one size.");
        }
        let finest = faces.iter().max_by_key(|face| face.sample_bytes()).unwrap_or(&faces[0]);
        let desc = options.apply(TextureDesc::cube(options.format_for(self, finest), side));
        Ok((desc, self.layer_texels(&desc, &faces, options)?))
    }

    /// Describes the texture that `pixels` become, and gives its first level, to write to one that exists.
    pub fn image_texels<'a, 'o>(
        &self,
        pixels: Pixels<'a>,
        options: TextureOptions<'o>,
    ) -> Result<(TextureDesc<'o>, Cow<'a, [u8]>)> {
        let [width, height] = pixels.size();
        let desc = options.apply(TextureDesc::new(options.format_for(self, &pixels), width, height));
        Ok((desc, self.layer_texels(&desc, &[pixels], options)?))
    }

    fn layer_texels<'a>(
        &self,
        desc: &TextureDesc,
        layers: &[Pixels<'a>],
        options: TextureOptions,
    ) -> Result<Cow<'a, [u8]>> {
        let (format, subject) = (desc.shape.format, Subject(CALL, options.label));
        desc.check(self.gpu(), subject)?;
        layers.iter().try_for_each(|layer| layer.check(subject, format))?;
        if let ([_], Some(texels)) = (layers, layers[0].as_texels(format, &options)) {
            return Ok(Cow::Borrowed(texels));
        }
        let [width, height, _] = desc.shape.size.map(u64::from);
        let each = width * height * u64::from(format.block_bytes());
        let mut texels = zeroed(subject, each * layers.len() as u64)?;
        for (layer, out) in layers.iter().zip(texels.chunks_mut(each as usize)) {
            layer.convert(format, &options, out)?;
        }
        Ok(Cow::Owned(texels))
    }
}
