//! KTX2 files, written here field by field from the specification.

use rhi_core::{Dimension, Format, FormatCaps, Rule, Texture, TextureOptions};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_ktx2_file_brings_its_levels_layers_and_faces,
        a_compressed_ktx2_file_keeps_its_blocks,
        a_ktx2_file_with_no_levels_gets_them,
        ktx2_orientation_swizzle_and_rgb_are_honoured,
        ktx2_levels_unpack_from_zstandard_and_zlib,
        a_ktx2_file_that_cannot_be_used_says_why,
        no_damage_to_a_ktx2_file_goes_past_its_end,
    );
}

// Values of `VkFormat`.
const R8_UNORM: u32 = 9;
const R8G8B8_SRGB: u32 = 29;
const R8G8B8A8_UNORM: u32 = 37;
const BC1_RGBA_SRGB: u32 = 134;

#[derive(Clone, Default)]
struct Ktx {
    format: u32,
    /// Width, height, depth, layers, faces and levels.
    counts: [u32; 6],
    scheme: u32,
    pair: Option<(&'static str, &'static str)>,
    levels: Vec<Vec<u8>>,
}

impl Ktx {
    fn new(format: u32, counts: [u32; 6], levels: &[&[u8]]) -> Self {
        Self { format, counts, levels: levels.iter().map(|level| level.to_vec()).collect(), ..Self::default() }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut pairs = Vec::new();
        if let Some((key, value)) = self.pair {
            let text = format!("{key}\0{value}\0");
            pairs = [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
            pairs.resize(pairs.len().next_multiple_of(4), 0);
        }
        let index_end = 80 + 24 * self.levels.len() as u32;
        let fields =
            [&[self.format, 1][..], &self.counts, &[self.scheme, 0, 0, index_end, pairs.len() as u32, 0, 0, 0, 0]];
        let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
        file.extend(fields.concat().into_iter().flat_map(u32::to_le_bytes));
        // The smallest level comes first in the file, and last in the index.
        for (mip, level) in self.levels.iter().enumerate() {
            let start = index_end as usize + pairs.len() + self.levels[mip + 1..].concat().len();
            file.extend([start, level.len(), level.len()].into_iter().flat_map(|field| (field as u64).to_le_bytes()));
        }
        file.extend(pairs);
        file.extend(self.levels.iter().rev().flatten());
        file
    }

    fn load(&self, cx: &Cx) -> rhi_core::Result<Texture> {
        cx.decode_texture(&self.bytes(), TextureOptions::color())
    }

    /// Fails unless its texture has this shape, and its own bytes in each level.
    async fn arrives_as(&self, cx: &Cx, format: Format, dimension: Dimension, size: [u32; 3]) -> Outcome {
        let texture = self.load(cx)?;
        let shape = texture.shape();
        same((shape.format, shape.dimension, shape.size, shape.mip_count), (format, dimension, size, self.counts[5]))?;
        for (level, mip) in self.levels.iter().zip(0..) {
            same_items(&texture.mip(mip).read().await?, level)?;
        }
        Ok(())
    }
}

async fn a_ktx2_file_brings_its_levels_layers_and_faces(cx: &Cx) -> Outcome {
    let mut rows = vec![
        ([3, 2, 0, 0, 1, 2], Dimension::D2, [3, 2, 1], [24, 4]),
        ([3, 2, 0, 5, 1, 2], Dimension::D2, [3, 2, 5], [120, 20]),
        ([2, 2, 0, 0, 6, 2], Dimension::D2, [2, 2, 6], [96, 24]),
        ([2, 2, 4, 0, 1, 2], Dimension::D3, [2, 2, 4], [64, 8]),
    ];
    if cx.features().contains(rhi_core::Features::CUBE_ARRAYS) {
        rows.push(([2, 2, 0, 2, 6, 2], Dimension::D2, [2, 2, 12], [192, 48]));
    }
    for (counts, dimension, size, [first, second]) in rows {
        let file = Ktx::new(R8G8B8A8_UNORM, counts, &[&pattern(first), &pattern(second + 1)[1..]]);
        file.arrives_as(cx, Format::Rgba8Unorm, dimension, size).await?;
    }
    Ktx::new(R8_UNORM, [3, 0, 0, 0, 1, 1], &[&[1, 2, 3]])
        .arrives_as(cx, Format::R8Unorm, Dimension::D1, [3, 1, 1])
        .await
}

async fn a_compressed_ktx2_file_keeps_its_blocks(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Bc1RgbaUnormSrgb, FormatCaps::COPY_SOURCE)?;
    let file = Ktx::new(BC1_RGBA_SRGB, [12, 12, 0, 0, 1, 4], &[&pattern(72), &pattern(32), &[1; 8], &[2; 8]]);
    file.arrives_as(cx, Format::Bc1RgbaUnormSrgb, Dimension::D2, [12, 12, 1]).await?;
    cx.refused(cx.decode_texture(&file.bytes(), TextureOptions::color().flip_y()), Rule::FormatUnsupported)
}

async fn a_ktx2_file_with_no_levels_gets_them(cx: &Cx) -> Outcome {
    let file = |levels| Ktx::new(R8_UNORM, [2, 1, 0, 0, 1, levels], &[&[100, 200]]);
    same(file(0).load(cx)?.mip(1).read().await?, [150])?;
    same(cx.decode_texture(&file(1).bytes(), TextureOptions::data().mips())?.mip(1).read().await?, [150])
}

async fn ktx2_orientation_swizzle_and_rgb_are_honoured(cx: &Cx) -> Outcome {
    let column = |pair| Ktx { pair: Some(pair), ..Ktx::new(R8_UNORM, [1, 3, 0, 0, 1, 1], &[&[1, 2, 3]]) };
    same(column(("KTXorientation", "rd")).load(cx)?.read().await?, [1, 2, 3])?;
    same(column(("KTXorientation", "ru")).load(cx)?.read().await?, [3, 2, 1])?;
    same(column(("KTXswizzle", "rr01")).load(cx)?.read().await?, [1, 1, 0, 255, 2, 2, 0, 255, 3, 3, 0, 255])?;
    let rgb = Ktx::new(R8G8B8_SRGB, [1, 1, 0, 0, 1, 1], &[&[1, 2, 3]]).load(cx)?;
    same((rgb.format(), rgb.read().await?), (Format::Rgba8UnormSrgb, vec![1, 2, 3, 255]))
}

async fn ktx2_levels_unpack_from_zstandard_and_zlib(cx: &Cx) -> Outcome {
    // A frame of one block that repeats 7 six times, and one stored block of the same with its Adler-32.
    let zstandard = b"\x28\xb5\x2f\xfd\x20\x06\x33\x00\x00\x07";
    let zlib = b"\x78\x01\x01\x06\x00\xf9\xff\x07\x07\x07\x07\x07\x07\x00\x99\x00\x2b";
    for (scheme, packed) in [(2, &zstandard[..]), (3, zlib)] {
        let file = |width, packed| Ktx { scheme, ..Ktx::new(R8_UNORM, [width, 2, 0, 0, 1, 1], &[packed]) }.load(cx);
        same(file(3, packed)?.read().await?, [7; 6])?;
        cx.refused(file(3, &packed[..9]), Rule::InvalidFile)?;
        cx.refused(file(2, packed), Rule::InvalidFile)?;
        cx.refused_naming(file(2000, packed), Rule::InvalidFile, &["6 bytes", "4000"])?;
    }
    Ok(())
}

async fn a_ktx2_file_that_cannot_be_used_says_why(cx: &Cx) -> Outcome {
    let (cx, good) = (cx.portable().await?, Ktx::new(R8_UNORM, [2, 2, 0, 0, 1, 1], &[&[1, 2, 3, 4]]));
    let with = |counts| Ktx { counts, ..good.clone() }.load(&cx);
    let basis = Ktx { format: 0, scheme: 1, ..good.clone() }.load(&cx);
    cx.refused_naming(basis, Rule::FormatUnsupported, &["Basis Universal", "transcode"])?;
    cx.refused_naming(Ktx { format: 110, ..good.clone() }.load(&cx), Rule::FormatUnsupported, &["R64_UINT"])?;
    cx.refused_naming(with([1 << 31, 2, 0, 0, 1, 1]), Rule::LimitExceeded, &["2147483648"])?;
    cx.refused_naming(with([8192, 8192, 0, 256, 1, 1]), Rule::InvalidFile, &["4 bytes", "17179869184"])?;
    cx.refused_naming(with([2, 2, 0, 0, 1, u32::MAX]), Rule::InvalidSize, &["4294967295"])?;
    cx.refused_naming(with([2, 1, 0, 0, 6, 1]), Rule::InvalidSize, &["2x1", "6 faces"])?;
    cx.refused_naming(
        cx.decode_texture(&good.bytes()[..106], TextureOptions::color()),
        Rule::InvalidFile,
        &["104..108", "106"],
    )?;
    cx.still_works().await
}

async fn no_damage_to_a_ktx2_file_goes_past_its_end(cx: &Cx) -> Outcome {
    let pair = Some(("KTXorientation", "ru"));
    let file = Ktx { pair, ..Ktx::new(R8G8B8A8_UNORM, [2, 2, 0, 0, 1, 2], &[&pattern(16), &pattern(4)]) }.bytes();
    for at in 0..file.len() {
        let cut = cx.decode_texture(&file[..at], TextureOptions::color());
        same(cut.err().map(|error| error.rule()), Some(Rule::InvalidFile))?;
        for byte in [0, 0xff] {
            let damaged = [&file[..at], &[byte], &file[at + 1..]].concat();
            if let Ok(texture) = cx.decode_texture(&damaged, TextureOptions::color()) {
                holds(texture.shape().tight_bytes() <= 20, "a texture is no larger than its file's texels")?;
            }
        }
    }
    Ok(())
}
