//! Textures from files, whose kind is told by their contents and never by their name.

#[cfg(not(target_family = "wasm"))]
use std::path::Path;

use super::TextureOptions;
use crate::device::{Device, Texture};
use crate::error::{Subject, error};
use crate::{Error, Result};

pub(super) const CALL: &str = "load texture";

impl Device {
    /// Makes a texture from the contents of a file.
    ///
    /// With the `image` feature that is PNG, JPEG, or any other format that is turned on in the
    /// `image` crate. With `ktx2` it is KTX2, which brings its own format, levels, layers and faces.
    pub fn decode_texture(&self, file: &[u8], options: TextureOptions) -> Result<Texture> {
        let subject = Subject(CALL, options.label);
        #[cfg(feature = "ktx2")]
        if file.starts_with(&ktx2::MAGIC) {
            return super::ktx::texture(self, subject, file, options);
        }
        #[cfg(feature = "image")]
        return self.texture_from_image(&super::decode::decode(self, subject, file)?, options);
        #[cfg(not(feature = "image"))]
        Err(unknown(subject, file))
    }

    /// Reads a file, and [decodes](Self::decode_texture) it into a texture.
    #[cfg(not(target_family = "wasm"))]
    pub fn load_texture(&self, path: impl AsRef<Path>, options: TextureOptions) -> Result<Texture> {
        let (name, file) = (path.as_ref().to_string_lossy(), read(path.as_ref())?);
        self.decode_texture(&file, if options.label.is_empty() { options.label(&name) } else { options })
    }

    /// Reads six image files as the faces of a cube, in the order +X, -X, +Y, -Y, +Z, -Z.
    #[cfg(all(feature = "image", not(target_family = "wasm")))]
    pub fn load_cube(&self, paths: [impl AsRef<Path>; 6], options: TextureOptions) -> Result<Texture> {
        let mut faces: [image::DynamicImage; 6] = Default::default();
        let jobs = paths.iter().map(AsRef::as_ref).zip(&mut faces).collect();
        crate::device::parallel::for_each(jobs, |(path, face): (&Path, _)| {
            *face = super::decode::decode(self, Subject(CALL, &path.to_string_lossy()), &read(path)?)?;
            Ok(())
        })?;
        let name = paths[0].as_ref().to_string_lossy();
        self.cube_from_images(faces.each_ref(), if options.label.is_empty() { options.label(&name) } else { options })
    }
}

#[cfg(not(target_family = "wasm"))]
fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| {
        error!(Io, Subject(CALL, &path.to_string_lossy()), "the file cannot be read: {cause}.";
            "Check the path. A relative one starts from the working folder.")
    })
}

pub(super) fn unknown(subject: Subject, file: &[u8]) -> Error {
    let start = file[..file.len().min(12)].escape_ascii();
    error!(InvalidFile, subject, "its {} bytes, which start \"{start}\", are of no kind that is known here.", file.len();
        "Give PNG or JPEG, with the `image` feature, or KTX2, with the `ktx2` feature.")
}
