//! Memory that nothing has written reads as zero.
//!
//! Fresh pages are zero anyway, so each case first fills memory of the same kind and frees it.

use rhi_core::{BufferUsage, Color, Format, TextureDesc};

use super::shaders::BLIT;
use crate::*;

pub fn cases(group: &mut Group) {
    group.each("a_new_buffer_is_zero", [1, 6, 4096, 100_001], new_buffer);
    // With its rows padded, the second is more than the core zeroes in one copy.
    group.each("every_level_of_a_new_compressed_texture_is_zero", [[20, 20, 2], [8, 1028, 20]], new_compressed_texture);
    add!(
        group,
        writing_one_texel_leaves_the_others_zero,
        unwritten_levels_and_layers_are_zero,
        an_unwritten_texture_samples_as_zero,
        a_new_attachment_loads_as_zero,
        a_new_depth_texture_is_zero,
        a_discarded_attachment_is_zero,
        workgroup_memory_starts_as_zero,
    );
}

/// Leaves the allocator with freed memory that is not zero, for buffers and for textures.
async fn soil(cx: &Cx) -> Outcome {
    let dirt = vec![0x3cu8; 256 << 10];
    let used = (cx.storage(&dirt)?, cx.texture_from(&TextureDesc::target(Format::Rgba8Unorm, 256, 256), &dirt)?);
    cx.flush()?.await?;
    drop(used);
    cx.flush()?.await?;
    Ok(cx.flush()?.await?)
}

async fn new_buffer(cx: &Cx, size: usize) -> Outcome {
    soil(cx).await?;
    same_items(&cx.buffer(BufferUsage::STORAGE, size as u64)?.read().await?, &vec![0; size])
}

async fn new_compressed_texture(cx: &Cx, [width, height, layers]: [u32; 3]) -> Outcome {
    cx.needs(rhi_core::Features::TEXTURE_BC)?;
    let desc = TextureDesc::array(Format::Bc1RgbaUnorm, width, height, layers).mips();
    let blocks = |side: u32, mip: u32| (side >> mip).max(1).div_ceil(4);
    let bytes = |mip| (8 * blocks(width, mip) * blocks(height, mip) * layers) as usize;
    let mips = 0..desc.shape().mip_count;
    let dirt: Vec<_> = mips.clone().map(|mip| pattern(bytes(mip))).collect();
    let used = cx.texture_from_mips(&desc, &dirt)?;
    cx.flush()?.await?;
    drop(used);
    cx.flush()?.await?;
    let texture = cx.texture(&desc)?;
    for mip in mips {
        same_items(&texture.mip(mip).read().await?, &vec![0; bytes(mip)])?;
    }
    Ok(())
}

async fn writing_one_texel_leaves_the_others_zero(cx: &Cx) -> Outcome {
    soil(cx).await?;
    let texture = cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 4, 4))?;
    cx.submit_write_texture(texture.mip(0).rect(1, 2, 1, 1), &RED)?;
    let image = cx.image(&texture).await?;
    cx.snapshot(&image);
    image.is(EXACT, |x, y| if (x, y) == (1, 2) { RED } else { ZERO })
}

async fn unwritten_levels_and_layers_are_zero(cx: &Cx) -> Outcome {
    soil(cx).await?;
    let texture = cx.texture(&TextureDesc::array(Format::Rgba8Unorm, 4, 4, 2).mips())?;
    cx.submit_write_texture(texture.mip(1).layer(1), &[RED; 4])?;
    for (mip, layer) in (0..3).flat_map(|mip| [(mip, 0), (mip, 1)]) {
        let expected = if (mip, layer) == (1, 1) { RED } else { ZERO };
        let image = cx.image_at(&texture, mip, layer).await?;
        image.is_all(expected).map_err(|stop| stop.about(format_args!("level {mip} of layer {layer}")))?;
    }
    Ok(())
}

async fn an_unwritten_texture_samples_as_zero(cx: &Cx) -> Outcome {
    let blit = cx.cover(BLIT, Format::Rgba8Unorm)?;
    soil(cx).await?;
    let (source, target) = (cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 8, 8))?, cx.target(8, 8)?);
    let group = blit.group(0).bind("source", &source).build()?;
    cx.render(target.cleared(Color::WHITE), |pass| _ = pass.pipeline(&blit).group(&group).draw(0..3))?;
    cx.image(&target).await?.is_all(ZERO)
}

async fn a_new_attachment_loads_as_zero(cx: &Cx) -> Outcome {
    soil(cx).await?;
    let target = cx.target(8, 8)?;
    cx.render(target.loaded(), |_| {})?;
    cx.image(&target).await?.is_all(ZERO)
}

async fn a_new_depth_texture_is_zero(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Depth32Float, rhi_core::FormatCaps::COPY_SOURCE)?;
    soil(cx).await?;
    let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 8, 8))?;
    same_items(&depth.read().values::<f32>().await?, &[0.0; 64])
}

async fn a_discarded_attachment_is_zero(cx: &Cx) -> Outcome {
    let target = cx.target(4, 4)?;
    cx.render(target.cleared(unit(RED)), |_| {})?;
    cx.render(target.cleared(unit(GREEN)).discard(), |_| {})?;
    cx.image(&target).await?.is_all(ZERO)
}

async fn workgroup_memory_starts_as_zero(cx: &Cx) -> Outcome {
    // Each workgroup leaves its memory dirty for the next.
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> seen: array<u32>;
        var<workgroup> scratch: array<u32, 16>;
        @compute @workgroup_size(16)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
            let first = scratch[lane];
            workgroupBarrier();
            scratch[lane] = 100;
            workgroupBarrier();
            seen[id.x] = first + scratch[15 - lane];
        }",
    )?;
    let seen = cx.storage(&[1u32; 1024])?;
    let group = pipeline.group(0).bind("seen", &seen).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(64, 1, 1))?;
    same_items(&seen.read().values::<u32>().await?, &[100; 1024])
}
