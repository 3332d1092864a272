//! Any box of any level, in any format.

use proptest::prelude::*;
use proptest::sample::Index;
use rhi_core::{Aspect, BufferUsage, Encoding, Format, FormatCaps, Pitch, Rule, TextureDesc, TextureUsage};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        any_box_at_any_pitch_comes_back_and_leaves_its_surroundings,
        clearing_any_box_zeroes_it_and_leaves_its_surroundings,
        bc1_12x12_has_levels_of_72_32_8_and_8_bytes,
        an_array_keeps_its_layers_and_a_volume_halves_its_depth,
        depth_and_stencil_of_5x3_are_60_and_15_bytes,
        clearing_one_aspect_keeps_the_other,
        a_multisampled_texture_can_be_cleared,
        a_line_is_copied_to_and_from_a_row,
        a_large_level_with_cut_blocks_is_copied_whole,
        a_block_that_an_edge_cuts_is_copied_to_and_from_a_whole_one,
        odd_and_empty_buffers_have_their_logical_lengths,
        a_refused_write_names_its_numbers_and_writes_nothing,
        a_zero_or_overflowing_size_is_refused,
        a_format_is_copied_from_only_if_it_has_that_capability,
    );
}

/// A box in one level of some texture. Sizes are in blocks.
#[derive(Clone, Debug)]
struct Choice {
    format: Index,
    volume: bool,
    blocks: [u32; 3],
    mip: Index,
    ends: [[Index; 2]; 3],
}

/// A texture full of known bytes, and a box in it.
struct Scene {
    texture: rhi_core::Texture,
    levels: Vec<Vec<u8>>,
    mip: u32,
    /// The level's size, and the box, in blocks.
    blocks: [usize; 3],
    ranges: [std::ops::Range<usize>; 3],
}

fn choice() -> impl Strategy<Value = Choice> {
    (any::<Index>(), any::<bool>(), [1..80u32, 1..10u32, 1..4u32], any::<Index>(), any::<[[Index; 2]; 3]>())
        .prop_map(|(format, volume, blocks, mip, ends)| Choice { format, volume, blocks, mip, ends })
}

/// Bytes that a copy may not change: no NaN, infinity or denormal, and not the second code for -1.
fn stable_bytes(format: Format, len: usize, skip: usize) -> Vec<u8> {
    let stable = |byte: &u8| match format.encoding() {
        Encoding::Float => byte & 0xbb | 0x09,
        Encoding::Snorm => byte | 1,
        _ => *byte,
    };
    pattern(skip + len)[skip..].iter().map(stable).collect()
}

impl Scene {
    fn new(cx: &Cx, choice: &Choice) -> Outcome<Self> {
        let usable = |format: &Format| format.is_color() && cx.format_caps(*format).contains(FormatCaps::COPY_SOURCE);
        let format = *choice.format.get(&Format::ALL.iter().copied().filter(usable).collect::<Vec<_>>());
        let ([wide, high], [x, y, z]) = (format.block_size(), choice.blocks);
        let volume = choice.volume && !format.is_compressed();
        let desc = if volume { TextureDesc::volume } else { TextureDesc::array }(format, x * wide, y * high, z);
        let mips = (x * wide).max(y * high).ilog2().min(2) + 1;
        let blocks = |mip: u32| {
            let [width, height, depth] = [x * wide, y * high, z].map(|side| (side >> mip).max(1));
            [width.div_ceil(wide), height.div_ceil(high), if volume { depth } else { z }].map(|count| count as usize)
        };
        let bytes = |mip| blocks(mip).iter().product::<usize>() * format.block_bytes() as usize;
        let levels: Vec<_> = (0..mips).map(|mip| stable_bytes(format, bytes(mip), mip as usize)).collect();
        let mip = choice.mip.index(mips as usize) as u32;
        let ranges = [0, 1, 2].map(|axis| {
            let [one, other] = choice.ends[axis].map(|end| end.index(blocks(mip)[axis]));
            one.min(other)..one.max(other) + 1
        });
        let texture = cx.texture_from_mips(&desc.mip_count(mips), &levels)?;
        Ok(Self { texture, levels, mip, blocks: blocks(mip), ranges })
    }

    fn region(&self) -> rhi_core::TextureRegion<'_> {
        let [wide, high] = self.texture.format().block_size();
        let [x, y, z] = self.ranges.clone().map(|range| range.start as u32..range.end as u32);
        self.texture
            .mip(self.mip)
            .rect(x.start * wide, y.start * high, x.len() as u32 * wide, y.len() as u32 * high)
            .layers(z)
    }

    fn row_bytes(&self) -> usize {
        self.ranges[0].len() * self.texture.format().block_bytes() as usize
    }

    /// Fails unless the box holds `rows`, and everything else what it did.
    async fn check(mut self, rows: &[u8]) -> Outcome {
        same_items(&self.region().read().await?, rows)?;
        let ([x, y, z], [width, height, _]) = (self.ranges.clone(), self.blocks);
        let corners = z.flat_map(|z| y.clone().map(move |y| (z * height + y) * width + x.start));
        for (corner, row) in corners.zip(rows.chunks(self.row_bytes())) {
            let start = corner * self.texture.format().block_bytes() as usize;
            self.levels[self.mip as usize][start..][..row.len()].copy_from_slice(row);
        }
        for (level, mip) in self.levels.iter().zip(0..) {
            same_items(&self.texture.mip(mip).read().await?, level)
                .map_err(|stop| stop.about(format_args!("{:?}", self.texture.shape())))?;
        }
        Ok(())
    }
}

async fn any_box_at_any_pitch_comes_back_and_leaves_its_surroundings(cx: &Cx) -> Outcome {
    cx.property((choice(), 0..300usize, 0..3usize, any::<bool>()), async |(choice, padding, spare_rows, submitted)| {
        let scene = Scene::new(cx, &choice)?;
        let (row, [_, rows, images]) = (scene.row_bytes(), scene.ranges.clone().map(|range| range.len()));
        let (row_pitch, image_rows) = (row + padding, rows + spare_rows);
        let data = stable_bytes(scene.texture.format(), (image_rows * (images - 1) + rows - 1) * row_pitch + row, 7);
        let pitch = Pitch::new(row_pitch as u32).image_rows(image_rows as u32);
        if submitted {
            cx.submit_write_texture_strided(scene.region(), &data, pitch)?;
        } else {
            cx.record(|encoder| encoder.write_texture_strided(scene.region(), &data, pitch))?;
        }
        let starts = (0..images).flat_map(|image| (0..rows).map(move |y| (image * image_rows + y) * row_pitch));
        scene.check(&starts.flat_map(|start| &data[start..][..row]).copied().collect::<Vec<_>>()).await
    })
    .await
}

async fn clearing_any_box_zeroes_it_and_leaves_its_surroundings(cx: &Cx) -> Outcome {
    cx.property(choice(), async |choice| {
        let scene = Scene::new(cx, &choice)?;
        cx.record(|encoder| encoder.clear_texture(scene.region()))?;
        let zeros = vec![0; scene.row_bytes() * scene.ranges[1].len() * scene.ranges[2].len()];
        scene.check(&zeros).await
    })
    .await
}

/// Fails unless the levels of `desc` take exactly these bytes, and give them back.
async fn has_levels(cx: &Cx, desc: TextureDesc<'_>, sizes: [usize; 4]) -> Outcome {
    let levels = sizes.map(pattern);
    let texture = cx.texture_from_mips(&desc.mips(), &levels)?;
    for (level, mip) in levels.iter().zip(0..) {
        same_items(&texture.mip(mip).read().await?, level)?;
    }
    Ok(())
}

async fn bc1_12x12_has_levels_of_72_32_8_and_8_bytes(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Bc1RgbaUnorm, FormatCaps::COPY_SOURCE)?;
    has_levels(cx, TextureDesc::new(Format::Bc1RgbaUnorm, 12, 12), [72, 32, 8, 8]).await
}

async fn an_array_keeps_its_layers_and_a_volume_halves_its_depth(cx: &Cx) -> Outcome {
    has_levels(cx, TextureDesc::array(Format::Rgba8Unorm, 8, 8, 4), [1024, 256, 64, 16]).await?;
    has_levels(cx, TextureDesc::volume(Format::Rgba8Unorm, 8, 8, 4), [1024, 128, 16, 4]).await
}

/// 5x3 of depth 0.25 and stencil 7.
fn depth_and_stencil(cx: &Cx) -> Outcome<rhi_core::Texture> {
    cx.needs_format(Format::Depth32FloatStencil8, FormatCaps::COPY_SOURCE)?;
    let texture = cx.texture(&TextureDesc::target(Format::Depth32FloatStencil8, 5, 3))?;
    cx.render(texture.cleared_depth(0.25).cleared_stencil(7), |_| {})?;
    Ok(texture)
}

async fn has_aspects(texture: &rhi_core::Texture, depth: f32, stencil: u8) -> Outcome {
    same(texture.mip(0).aspect(Aspect::Depth).read().values::<f32>().await?, [depth; 15])?;
    same(texture.mip(0).aspect(Aspect::Stencil).read().await?, [stencil; 15])
}

async fn depth_and_stencil_of_5x3_are_60_and_15_bytes(cx: &Cx) -> Outcome {
    has_aspects(&depth_and_stencil(cx)?, 0.25, 7).await
}

async fn clearing_one_aspect_keeps_the_other(cx: &Cx) -> Outcome {
    for (aspect, depth, stencil) in [(Aspect::Depth, 0.0, 7), (Aspect::Stencil, 0.25, 0), (Aspect::All, 0.0, 0)] {
        let texture = depth_and_stencil(cx)?;
        cx.record(|encoder| encoder.clear_texture(texture.mip(0).aspect(aspect)))?;
        has_aspects(&texture, depth, stencil).await?;
    }
    let sampled = cx.texture(&TextureDesc::new(Format::Depth32Float, 2, 2))?;
    cx.refused(cx.encoder().clear_texture(&sampled), Rule::MissingUsage)
}

async fn a_multisampled_texture_can_be_cleared(cx: &Cx) -> Outcome {
    let desc = TextureDesc::new(Format::Rgba8Unorm, 2, 2).usage(TextureUsage::RENDER).samples(4);
    let (samples, resolved) = (cx.texture(&desc)?, cx.target(2, 2)?);
    cx.render(samples.cleared(unit(RED)).resolve(&resolved), |_| {})?;
    cx.record(|encoder| encoder.clear_texture(&samples))?;
    cx.render(samples.loaded().resolve(&resolved), |_| {})?;
    cx.image(&resolved).await?.is_all(ZERO)
}

async fn a_line_is_copied_to_and_from_a_row(cx: &Cx) -> Outcome {
    let line = cx.texture_from(&TextureDesc::line(Format::R8Uint, 3), &[1u8, 2, 3])?;
    let image = cx.texture_from(&TextureDesc::new(Format::R8Uint, 3, 2), &[4u8, 5, 6, 7, 8, 9])?;
    let mut encoder = cx.encoder();
    encoder.copy_texture(&line, image.mip(0).rect(0, 1, 3, 1))?;
    encoder.copy_texture(image.mip(0).rect(0, 0, 2, 1), line.mip(0).rect(1, 0, 2, 1))?;
    cx.submit(encoder)?;
    same((line.read().await?, image.read().await?), (vec![1, 4, 5], vec![4, 5, 6, 1, 2, 3]))
}

async fn a_block_that_an_edge_cuts_is_copied_to_and_from_a_whole_one(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Bc1RgbaUnorm, FormatCaps::COPY_SOURCE)?;
    let desc = TextureDesc::new(Format::Bc1RgbaUnorm, 4, 4);
    let (chain, whole) = (cx.texture_from_mips(&desc.mips(), &[[1; 8], [2; 8], [3; 8]])?, cx.texture(&desc)?);
    let mut encoder = cx.encoder();
    encoder.copy_texture(chain.mip(2), &whole)?;
    let before = encoder.read_texture(&whole)?;
    encoder.write_texture(&whole, &[9u8; 8])?;
    encoder.copy_texture(&whole, chain.mip(1))?;
    let after = encoder.read_texture(chain.mip(1))?;
    cx.submit(encoder)?;
    same((before.await?, after.await?), (vec![3; 8], vec![9; 8]))
}

/// Its 8 MiB take more than one trip through the buffer between the two.
async fn a_large_level_with_cut_blocks_is_copied_whole(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Bc1RgbaUnorm, FormatCaps::COPY_SOURCE)?;
    let data: Vec<u32> = (0..2 << 20).collect();
    let whole = cx.texture_from(&TextureDesc::new(Format::Bc1RgbaUnorm, 4096, 4096), &data)?;
    let chain = cx.texture(&TextureDesc::new(Format::Bc1RgbaUnorm, 8188, 8188).mip_count(2))?;
    let mut encoder = cx.encoder();
    encoder.copy_texture(&whole, chain.mip(1))?;
    let read = encoder.read_texture(chain.mip(1))?;
    cx.submit(encoder)?;
    same_items(&read.values::<u32>().await?, &data)
}

async fn odd_and_empty_buffers_have_their_logical_lengths(cx: &Cx) -> Outcome {
    let (indices, empty) = (cx.buffer_from(BufferUsage::INDEX, &[1u16, 2, 3])?, cx.storage::<u8>(&[])?);
    same((indices.size(), empty.size()), (6, 0))?;
    same(indices.read().values::<u16>().await?, [1, 2, 3])?;
    same(empty.read().await?, [0; 0])?;
    let bytes = cx.storage(&[9u8; 6])?;
    cx.submit_write_buffer(&bytes, 1, &[1u8, 2, 3])?;
    same(bytes.read().await?, [9, 1, 2, 3, 9, 9])
}

async fn a_refused_write_names_its_numbers_and_writes_nothing(cx: &Cx) -> Outcome {
    let data = pattern(64);
    let (texture, buffer) = (cx.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 4, 4), &data)?, cx.storage(&data)?);
    cx.refused_naming(cx.submit_write_texture(&texture, &[0u8; 63]), Rule::DataSize, &["64", "63"])?;
    let past = cx.submit_write_texture(texture.mip(0).rect(3, 0, 2, 1), &[0u8; 8]);
    cx.refused_naming(past, Rule::OutOfBounds, &["[3, 0, 0]", "[4, 4, 1]"])?;
    cx.refused(cx.submit_write_texture(texture.mip(0).rect(u32::MAX, 0, 2, 1), &[0u8; 8]), Rule::OutOfBounds)?;
    cx.refused_naming(cx.submit_write_buffer(&buffer, 62, &[0u8; 3]), Rule::OutOfBounds, &["62..65", "64"])?;
    cx.refused(cx.submit_write_buffer(&buffer, u64::MAX, &[0u8; 3]), Rule::OutOfBounds)?;
    let desc = TextureDesc::new(Format::R8Unorm, 2, 2).mips();
    cx.refused_naming(cx.texture_from_mips(&desc, &[[0; 4]]), Rule::DataSize, &["2 levels", "1 were"])?;
    cx.refused_naming(cx.texture_from_mips(&desc, &[[0; 4]; 2]), Rule::DataSize, &["1 bytes", "4 were"])?;
    same_items(&texture.read().await?, &data)?;
    same_items(&buffer.read().await?, &data)
}

async fn a_zero_or_overflowing_size_is_refused(cx: &Cx) -> Outcome {
    let cx = cx.portable().await?;
    let from =
        |width, height| cx.texture_from(&TextureDesc::new(Format::Rgba32Float, width, height).mips(), &[0u8; 16]);
    cx.refused_naming(from(0, 1), Rule::InvalidSize, &["[0, 1, 1]"])?;
    cx.refused_naming(from(u32::MAX, u32::MAX), Rule::LimitExceeded, &["4294967295", "8192"])?;
    // Within the limits, the data is checked before a gigabyte is allocated for it.
    let created = cx.statistics().objects_created;
    cx.refused_naming(from(8192, 8192), Rule::DataSize, &["1073741824", "16"])?;
    same(cx.statistics().objects_created, created)
}

async fn a_format_is_copied_from_only_if_it_has_that_capability(cx: &Cx) -> Outcome {
    #[derive(Clone)]
    struct NoCopies;

    // SAFETY: it only claims less than the backend can do.
    unsafe impl hooks::Hooks for NoCopies {
        fn properties(&self, inner: &dyn rhi_core::backend::Backend) -> rhi_core::backend::Properties {
            let mut properties = inner.properties();
            properties.narrow_formats(|_| !FormatCaps::COPY_SOURCE);
            properties
        }
    }

    let cx = cx.fresh_with(|options| options, NoCopies).await?;
    let (texture, other, buffer) = (cx.target(1, 1)?, cx.target(1, 1)?, cx.storage(&[0u32])?);
    cx.refused_naming(texture.read().await, Rule::FormatUnsupported, &["COPY_SOURCE"])?;
    cx.refused(cx.encoder().copy_texture(&texture, &other), Rule::FormatUnsupported)?;
    cx.refused(cx.encoder().copy_texture_to_buffer(&texture, &buffer, Pitch::new(256)), Rule::FormatUnsupported)
}
