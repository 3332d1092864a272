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
    /// A name that ends in `.spv` is SPIR-V. One that ends in `.vert`, `.frag` or `.comp`, with or
    /// without `.glsl` after it, is GLSL. Each needs its feature. Any other file is WGSL.
    /// Text is UTF-8, or UTF-16 with a byte order mark, with any line ends.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(path.as_ref(), &read_file(path.as_ref())?)
    }

    /// The module in `bytes`, which were read from `path`.
    pub(crate) fn from_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        let text = || decode(bytes);
        let lowered = name.to_lowercase();
        let (stem, glsl) = lowered.strip_suffix(".glsl").map_or((&*lowered, false), |stem| (stem, true));
        let lacks = |feature: &str| {
            error!(InvalidShader, Subject("shader", &name), "its language needs the Cargo feature `{feature}`.";
                "Turn that feature on, or use WGSL.")
        };
        match stem.rsplit_once('.').map_or("", |(_, extension)| extension) {
            #[cfg(feature = "spirv")]
            "spv" => Self::spirv(&name, bytes),
            #[cfg(feature = "glsl")]
            "vert" => Self::glsl(&name, &text(), crate::Stages::VERTEX),
            #[cfg(feature = "glsl")]
            "frag" => Self::glsl(&name, &text(), crate::Stages::FRAGMENT),
            #[cfg(feature = "glsl")]
            "comp" => Self::glsl(&name, &text(), crate::Stages::COMPUTE),
            other => match other {
                "spv" => Err(lacks("spirv")),
                "vert" | "frag" | "comp" => Err(lacks("glsl")),
                _ if glsl => {
                    Err(error!(EntryPoint, Subject("shader", &name), "its name does not say which stage it is.";
                    "End the name in `.vert`, `.frag` or `.comp`, with or without `.glsl` after it."))
                }
                _ => Self::wgsl(&name, &text()),
            },
        }
    }
}

/// The text of a file, without its byte order mark.
///
/// Bytes of an older code page become U+FFFD, which a comment may hold and nothing else can.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.chunks(2).map(|pair| pair.try_into().map_or(0xFFFD, unit)).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xFF, 0xFE, text @ ..] => utf16(text, u16::from_le_bytes),
        [0xFE, 0xFF, text @ ..] => utf16(text, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, text @ ..] | text => String::from_utf8_lossy(text).into_owned(),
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

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn each_byte_order_mark_gives_the_same_text() {
        for file in [&b"a\xC3\xA9"[..], b"\xEF\xBB\xBFa\xC3\xA9", b"\xFF\xFEa\0\xE9\0", b"\xFE\xFF\0a\0\xE9"] {
            assert_eq!(decode(file), "a\u{E9}");
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_replaced() {
        assert_eq!([decode(b"a\xE9"), decode(b"\xFF\xFEa\0b")], ["a\u{FFFD}"; 2]);
    }
}
