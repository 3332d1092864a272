//! KTX2 files.
//!
//! Only the header, the index of levels and two keys are read. `vkFormat` already says all that
//! the data format descriptor does about the formats that a device can sample.

use std::borrow::Cow;
use std::io::Read;

use ktx2::{Header, KeyValueDataIterator, LevelIndex, SupercompressionScheme as Scheme};

use super::TextureOptions;
use crate::device::{Device, Texture, TextureDesc};
use crate::error::{Subject, error, require};
use crate::{Aspect, Footprint, Format, Result};

const DAMAGED: &str = "The file is cut off or damaged: copy or save it again.";

pub(super) fn texture(device: &Device, subject: Subject, file: &[u8], options: TextureOptions) -> Result<Texture> {
    let file = File { bytes: file, subject };
    let header = Header::from_bytes(file.array("the header", 0)?)
        .map_err(|cause| error!(InvalidFile, subject, "its KTX2 header has a {cause}."; "{DAMAGED}"))?;
    let scheme = header.supercompression_scheme;
    let Some(stored) = header.format.filter(|_| matches!(scheme, None | Some(Scheme::Zstandard | Scheme::ZLIB))) else {
        let kind = scheme.filter(|_| header.format.is_some()).map_or("Basis Universal".into(), |it| format!("{it:?}"));
        return Err(
            error!(FormatUnsupported, subject, "it is supercompressed with {kind}, which is not decoded here.";
            "Convert it to a GPU format with `ktx transcode`. Zstandard and zlib on top of that are fine."),
        );
    };
    let pairs = file.part("the metadata", header.index.kvd_byte_offset.into(), header.index.kvd_byte_length.into())?;
    let value = |key| KeyValueDataIterator::new(pairs).find(|(known, _)| *known == key).map(|(_, value)| value);

    let texel = Texel::new(subject, stored, value("KTXswizzle").and_then(|value| value.first_chunk().copied()))?;
    let format = options.format.unwrap_or(texel.format);
    require!(format == texel.format || Some(format) == texel.format.twin(), FormatUnsupported, subject,
        "the file holds {:?}, but {format:?} was asked for.", texel.format; "Ask for its own format or its sRGB twin.");
    let stored_levels = header.level_count.max(1);
    let desc = describe(subject, &header, format)?.mip_count(stored_levels);
    // A count of 0 asks for the levels to be generated.
    let desc = if header.level_count == 0 { options.mips() } else { options }.apply(desc);
    desc.check(device.gpu(), subject)?;
    let flip = options.flip_y != value("KTXorientation").is_some_and(|axes| axes.get(1) == Some(&b'u'));
    require!(!flip || !format.is_compressed(), FormatUnsupported, subject,
        "the rows of {format:?} are compressed, so they cannot be flipped.";
        "Save it the way up that you need. Use `flip_y` only to take a file with a bottom-left origin as it is.");

    let mut levels = Vec::new();
    for mip in 0..stored_levels {
        let footprint = Footprint::of(subject, format, Aspect::All, desc.shape.mip_size(mip))?;
        let mut level = texel.widen(file.level(mip, scheme, texel.stored_bytes(footprint.tight_bytes()))?);
        if flip {
            flip_rows(level.to_mut(), footprint);
        }
        levels.push(level);
    }
    match &levels[..] {
        [only] => device.texture_from(&desc, only),
        all => device.texture_from_mips(&desc, all),
    }
}

fn describe(subject: Subject, header: &Header, format: Format) -> Result<TextureDesc<'static>> {
    let Header { pixel_width: width, pixel_height: height, pixel_depth: depth, layer_count, face_count, .. } = *header;
    Ok(match (height, depth, layer_count, face_count) {
        (0, 0, 0, 1) if header.level_count == 1 => TextureDesc::line(format, width),
        // 1D textures have neither levels nor layers, so such a file becomes 2D.
        (_, 0, 0, 1) => TextureDesc::new(format, width, height.max(1)),
        (_, 0, layers, 1) => TextureDesc::array(format, width, height.max(1), layers),
        (_, _, 0, 1) => TextureDesc::volume(format, width, height, depth),
        (_, 0, 0, 6) if width == height => TextureDesc::cube(format, width),
        (_, 0, cubes, 6) if width == height => TextureDesc::cube_array(format, width, cubes),
        _ => {
            return Err(error!(InvalidSize, subject,
                "no texture is {width}x{height}x{depth} with {layer_count} layers and {face_count} faces.";
                "Give a cube six square faces, and a volume no layers."));
        }
    })
}

fn flip_rows(level: &mut [u8], footprint: Footprint) {
    let row = footprint.row_bytes() as usize;
    for image in level.chunks_mut(row * footprint.rows() as usize) {
        let mut rows = image.chunks_mut(row);
        while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
            top.swap_with_slice(bottom);
        }
    }
}

struct File<'a> {
    bytes: &'a [u8],
    subject: Subject<'a>,
}

impl<'a> File<'a> {
    fn part(&self, what: &str, start: u64, len: u64) -> Result<&'a [u8]> {
        let (end, size) = (start.saturating_add(len), self.bytes.len());
        require!(end <= size as u64, InvalidFile, self.subject,
            "{what} lies at bytes {start}..{end}, but the file has {size}."; "{DAMAGED}");
        Ok(&self.bytes[start as usize..end as usize])
    }

    fn array<const N: usize>(&self, what: &str, start: usize) -> Result<&'a [u8; N]> {
        Ok(&self.part(what, start as u64, N as u64)?.as_chunks().0[0])
    }

    /// The `size` bytes of a level, unpacked.
    fn level(&self, mip: u32, scheme: Option<Scheme>, size: u64) -> Result<Cow<'a, [u8]>> {
        let entry = self.array("the index of levels", Header::LENGTH + mip as usize * LevelIndex::LENGTH)?;
        let LevelIndex { byte_offset, byte_length, .. } = LevelIndex::from_bytes(entry);
        let stored = self.part(&format!("level {mip}"), byte_offset, byte_length)?;
        let level = match scheme {
            None => Cow::Borrowed(stored),
            Some(scheme) => Cow::Owned(unpack(scheme, stored, size + 1).map_err(
                |cause| error!(InvalidFile, self.subject, "level {mip} does not unpack as {scheme:?}: {cause}."; "{DAMAGED}"),
            )?),
        };
        require!(level.len() as u64 == size, InvalidFile, self.subject,
            "level {mip} has {} bytes, but its texels take {size}.", level.len(); "{DAMAGED}");
        Ok(level)
    }
}

/// Unpacks at most `most` bytes. Memory grows with what is really there, whatever the header claims.
fn unpack(scheme: Scheme, packed: &[u8], most: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if scheme == Scheme::ZLIB {
        flate2::bufread::ZlibDecoder::new(packed).take(most).read_to_end(&mut bytes)?;
    } else {
        let decoder = ruzstd::decoding::StreamingDecoder::new(packed).map_err(std::io::Error::other)?;
        decoder.take(most).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// How a stored texel becomes one that a GPU has.
struct Texel {
    format: Format,
    /// For 8-bit channels that become RGBA: their names in memory, and the one that each output takes.
    widening: Option<(&'static [u8], [u8; 4])>,
}

impl Texel {
    fn new(subject: Subject, stored: ktx2::Format, swizzle: Option<[u8; 4]>) -> Result<Self> {
        use ktx2::Format as Vk;
        let is_plain = |format: &Format| {
            let padded = |channel: usize| if channel < format.channels() as usize { b"rgba" } else { b"0001" }[channel];
            swizzle.is_none_or(|swizzle| (0..4).all(|at| [b"rgba"[at], padded(at)].contains(&swizzle[at])))
        };
        if let Some(format) = native(stored).filter(is_plain) {
            return Ok(Self { format, widening: None });
        }
        let bytes: [(&[u8], _); 6] = [
            (b"r", [Vk::R8_UNORM, Vk::R8_SRGB]),
            (b"rg", [Vk::R8G8_UNORM, Vk::R8G8_SRGB]),
            (b"rgb", [Vk::R8G8B8_UNORM, Vk::R8G8B8_SRGB]),
            (b"bgr", [Vk::B8G8R8_UNORM, Vk::B8G8R8_SRGB]),
            (b"rgba", [Vk::R8G8B8A8_UNORM, Vk::R8G8B8A8_SRGB]),
            (b"bgra", [Vk::B8G8R8A8_UNORM, Vk::B8G8R8A8_SRGB]),
        ];
        let swizzle = swizzle.unwrap_or(*b"rgba");
        let Some((order, [_, srgb])) = bytes.into_iter().find(|(_, formats)| formats.contains(&stored)) else {
            return Err(error!(FormatUnsupported, subject,
                "no texture format is {stored:?} with the swizzle \"{}\".", swizzle.escape_ascii();
                "Save it in a format of WebGPU, with no `KTXswizzle`."));
        };
        let format = if stored == srgb { Format::Rgba8UnormSrgb } else { Format::Rgba8Unorm };
        Ok(Self { format, widening: Some((order, swizzle)) })
    }

    fn stored_bytes(&self, bytes: u64) -> u64 {
        self.widening.map_or(bytes, |(order, _)| bytes / 4 * order.len() as u64)
    }

    fn widen<'a>(&self, level: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
        let Some((order, swizzle)) = self.widening else { return level };
        let sources = swizzle.map(|name| {
            (order.iter().position(|known| *known == name), if matches!(name, b'a' | b'1') { u8::MAX } else { 0 })
        });
        let rgba = |texel: &[u8]| sources.map(|(place, constant)| place.map_or(constant, |place| texel[place]));
        level.chunks_exact(order.len()).flat_map(rgba).collect()
    }
}

/// The format with the same bits, if there is one.
fn native(stored: ktx2::Format) -> Option<Format> {
    macro_rules! table {
        ($($theirs:ident $ours:ident)+) => { [$((ktx2::Format::$theirs, Format::$ours)),+] };
    }
    let table = table! {
        R8_UNORM R8Unorm  R8_SNORM R8Snorm  R8_UINT R8Uint  R8_SINT R8Sint
        R8G8_UNORM Rg8Unorm  R8G8_SNORM Rg8Snorm  R8G8_UINT Rg8Uint  R8G8_SINT Rg8Sint
        R8G8B8A8_UNORM Rgba8Unorm  R8G8B8A8_SNORM Rgba8Snorm  R8G8B8A8_UINT Rgba8Uint  R8G8B8A8_SINT Rgba8Sint
        R8G8B8A8_SRGB Rgba8UnormSrgb  B8G8R8A8_UNORM Bgra8Unorm  B8G8R8A8_SRGB Bgra8UnormSrgb
        R16_UNORM R16Unorm  R16_SNORM R16Snorm  R16_UINT R16Uint  R16_SINT R16Sint  R16_SFLOAT R16Float
        R16G16_UNORM Rg16Unorm  R16G16_SNORM Rg16Snorm  R16G16_UINT Rg16Uint  R16G16_SINT Rg16Sint
        R16G16_SFLOAT Rg16Float  R16G16B16A16_UNORM Rgba16Unorm  R16G16B16A16_SNORM Rgba16Snorm
        R16G16B16A16_UINT Rgba16Uint  R16G16B16A16_SINT Rgba16Sint  R16G16B16A16_SFLOAT Rgba16Float
        R32_UINT R32Uint  R32_SINT R32Sint  R32_SFLOAT R32Float
        R32G32_UINT Rg32Uint  R32G32_SINT Rg32Sint  R32G32_SFLOAT Rg32Float
        R32G32B32A32_UINT Rgba32Uint  R32G32B32A32_SINT Rgba32Sint  R32G32B32A32_SFLOAT Rgba32Float
        A2B10G10R10_UNORM_PACK32 Rgb10a2Unorm  A2B10G10R10_UINT_PACK32 Rgb10a2Uint
        B10G11R11_UFLOAT_PACK32 Rg11b10Ufloat  E5B9G9R9_UFLOAT_PACK32 Rgb9e5Ufloat
        D16_UNORM Depth16Unorm  S8_UINT Stencil8
        BC1_RGB_UNORM_BLOCK Bc1RgbaUnorm  BC1_RGB_SRGB_BLOCK Bc1RgbaUnormSrgb
    };
    // Vulkan numbers the compressed formats in the order of `Format::ALL`, which they end.
    let compressed = (ktx2::Format::BC1_RGBA_UNORM_BLOCK.value()..).zip(&Format::ALL[Format::Bc1RgbaUnorm as usize..]);
    let numbered = table.into_iter().map(|(theirs, ours)| (theirs.value(), ours));
    numbered
        .chain(compressed.map(|(number, ours)| (number, *ours)))
        .find(|row| row.0 == stored.value())
        .map(|row| row.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressed_formats_have_vulkans_numbers() {
        let rows = [
            (133, Format::Bc1RgbaUnorm),
            (140, Format::Bc4RSnorm),
            (143, Format::Bc6hRgbUfloat),
            (146, Format::Bc7RgbaUnormSrgb),
            (151, Format::Etc2Rgba8Unorm),
            (156, Format::EacRg11Snorm),
            (171, Format::Astc8x8Unorm),
            (184, Format::Astc12x12UnormSrgb),
        ];
        for (number, format) in rows {
            assert_eq!(ktx2::Format::new(number).and_then(native), Some(format));
        }
        assert_eq!(ktx2::Format::new(185).and_then(native), None);
    }
}
