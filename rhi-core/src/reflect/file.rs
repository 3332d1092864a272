//! Shaders in files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Module;
use super::limits::MAX_SOURCE_BYTES;
use crate::Result;
use crate::error::{Subject, error, require};

impl Module {
    /// Reads, validates and reflects a shader file.
    ///
    /// Text is UTF-8, or UTF-16 with a byte order mark, with any line ends.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(path.as_ref(), &read_file(path.as_ref())?)
    }

    /// The module in `bytes`, which were read from `path`.
    pub(crate) fn from_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        // Bytes of an older code page become U+FFFD, which a comment may hold and nothing else can.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        Self::wgsl(&name, &text)
    }
}

/// The bytes of a shader file. One that is too long, or endless, is not read to its end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let subject = Subject("shader", &name);
    File::open(path).and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
        |cause| error!(Io, subject, "it cannot be read: {cause}."; "Check the path. A relative one starts at the working directory."),
    )?;
    require!(bytes.len() <= MAX_SOURCE_BYTES, ShaderTooLarge, subject,
        "the file has more than the limit of {MAX_SOURCE_BYTES} bytes.";
        "Split it into several shaders, and keep large tables in buffers.");
    Ok(bytes)
}
