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
pub use pixels::{PixelLayout, Pixels, Sample};

use super::{Device, Texture, TextureDesc};
use crate::Result;
use crate::error::{Subject, error, require};

const CALL: &str = "create texture";
const FACES: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];

impl Device {
    /// Makes a 2D texture from [`Pixels`], or from a reference to any image of the `image` crate.
    ///
    /// ```
    /// # use rhi_core::*;
    /// # fn checker(device: &Device) -> Result<Texture> {
    /// let pixels = Pixels::new(2, 2, PixelLayout::Grey, &[0u8, 255, 255, 0]);
    /// device.texture_from_image(pixels, TextureOptions::color().mips())
    /// # }
    /// ```
    pub fn texture_from_image<'a>(&self, image: impl Into<Pixels<'a>>, options: TextureOptions) -> Result<Texture> {
        let pixels = image.into();
        let [width, height] = pixels.size();
        let format = options.format_for(self, &pixels);
        self.texture_from_layers(TextureDesc::new(format, width, height), &[pixels], options)
    }

    /// Makes a cube from six square images of one size, in the order +X, -X, +Y, -Y, +Z, -Z.
    pub fn cube_from_images<'a>(&self, faces: [impl Into<Pixels<'a>>; 6], options: TextureOptions) -> Result<Texture> {
        let faces = faces.map(Into::into);
        let [side, _] = faces[0].size();
        for (face, name) in faces.iter().zip(FACES) {
            let [width, height] = face.size();
            require!([width, height] == [side; 2], InvalidSize, Subject(CALL, options.label),
                "face {name} is {width}x{height}, but the cube's faces are {side}x{side}.";
                "Give six square images of one size.");
        }
        let finest = faces.iter().max_by_key(|face| face.sample_bytes()).unwrap_or(&faces[0]);
        self.texture_from_layers(TextureDesc::cube(options.format_for(self, finest), side), &faces, options)
    }

    fn texture_from_layers(&self, desc: TextureDesc, layers: &[Pixels], options: TextureOptions) -> Result<Texture> {
        let (desc, subject) = (options.apply(desc), Subject(CALL, options.label));
        let format = desc.shape.format;
        desc.check(self.gpu(), subject)?;
        layers.iter().try_for_each(|layer| layer.check(subject, format))?;
        let texels = match (layers, layers[0].as_texels(format, &options)) {
            ([_], Some(texels)) => Cow::Borrowed(texels),
            _ => {
                let [width, height, _] = desc.shape.size.map(u64::from);
                let each = width * height * u64::from(format.block_bytes());
                let mut texels = zeroed(subject, each * layers.len() as u64)?;
                for (layer, out) in layers.iter().zip(texels.chunks_mut(each as usize)) {
                    layer.convert(format, &options, out)?;
                }
                Cow::Owned(texels)
            }
        };
        self.texture_from(&desc, &texels)
    }
}

fn zeroed(subject: Subject, bytes: u64) -> Result<Vec<u8>> {
    let zeros = usize::try_from(bytes).ok().and_then(|len| bytemuck::allocation::try_zeroed_vec(len).ok());
    zeros.ok_or_else(
        || error!(OutOfMemory, subject, "there is no host memory for {bytes} bytes."; "Use a smaller image."),
    )
}
