//! Objects may be dropped at any time. Each is freed after its last use, and no later.

use rhi_core::{BufferUsage, Format, RenderPipelineDesc};

use super::shaders::{BLIT, COVERING, GREEN_MESH, INCREMENT};
use crate::hooks::Calls;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_copys_source_may_be_dropped_before_submission,
        all_that_a_draw_uses_may_be_dropped_inside_its_pass,
        a_group_keeps_its_texture_alive,
        a_readback_outlives_its_buffer,
        a_dropped_encoder_runs_nothing,
        a_dropped_buffer_is_destroyed_only_after_its_encoder_completes,
        a_steady_churn_of_resources_holds_no_memory,
    );
}

/// Gives the device every chance to free what it thinks is unused, and to reuse the memory.
async fn collect(cx: &Cx) -> Outcome {
    for _ in 0..2 {
        drop(cx.storage(&[0xffu8; 4096])?);
        cx.flush()?.await?;
    }
    Ok(cx.flush()?.await?)
}

async fn a_copys_source_may_be_dropped_before_submission(cx: &Cx) -> Outcome {
    let copy = cx.buffer(BufferUsage::empty(), 64)?;
    let mut encoder = cx.encoder();
    encoder.copy_buffer(&cx.storage(&pattern(64))?, &copy)?;
    collect(cx).await?;
    cx.submit(encoder)?;
    same_items(&copy.read().await?, &pattern(64))
}

async fn all_that_a_draw_uses_may_be_dropped_inside_its_pass(cx: &Cx) -> Outcome {
    let target = cx.target(2, 1)?;
    let mut encoder = cx.encoder();
    let mut pass = encoder.render(target.loaded());
    {
        let mesh = cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm))?;
        pass.pipeline(&mesh).vertices(0, &cx.buffer_from(BufferUsage::VERTEX, &COVERING)?).draw(0..3);
        let blit = cx.cover(BLIT, Format::Rgba8Unorm)?;
        let source = cx.texture_of(&Image::from_fn([2, 1], |_, _| RED))?;
        pass.pipeline(&blit).group(&blit.group(0).bind("source", &source).build()?);
    }
    collect(cx).await?;
    pass.scissor(1, 0, 1, 1).draw(0..3);
    pass.end()?;
    cx.submit(encoder)?;
    cx.image(&target).await?.is(EXACT, |x, _| [GREEN, RED][x as usize])
}

async fn a_group_keeps_its_texture_alive(cx: &Cx) -> Outcome {
    let (blit, target) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.target(2, 2)?);
    let group = blit.group(0).bind("source", &cx.texture_of(&Image::from_fn([2, 2], |_, _| BLUE))?).build()?;
    collect(cx).await?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&blit).group(&group).draw(0..3))?;
    cx.image(&target).await?.is_all(BLUE)
}

async fn a_readback_outlives_its_buffer(cx: &Cx) -> Outcome {
    let read = cx.storage(&pattern(100))?.read();
    collect(cx).await?;
    same(cx.storage(&[3u8; 100])?.read().await?, [3; 100])?;
    same_items(&read.await?, &pattern(100))
}

async fn a_dropped_encoder_runs_nothing(cx: &Cx) -> Outcome {
    let (pipeline, count) = (cx.kernel(INCREMENT)?, cx.storage(&[1u32])?);
    let group = pipeline.group(0).bind("count", &count).build()?;
    let mut encoder = cx.encoder();
    encoder.write_buffer(&count, 0, &[50u32])?;
    encoder.compute().pipeline(&pipeline).group(&group).dispatch(1, 1, 1);
    drop(encoder);
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    same(count.read().values::<u32>().await?, [2])
}

async fn a_dropped_buffer_is_destroyed_only_after_its_encoder_completes(cx: &Cx) -> Outcome {
    let calls = Calls::default();
    let cx = cx.fresh_with(|options| options, calls.clone()).await?;
    let (source, copy) = (cx.buffer(BufferUsage::empty(), 1000)?, cx.buffer(BufferUsage::empty(), 1000)?);
    let mut encoder = cx.encoder();
    encoder.copy_buffer(&source, &copy)?;
    drop(source);
    cx.flush()?.await?;
    cx.flush()?.await?;
    let parked = cx.statistics();
    same((calls.of("destroy"), parked.buffer_bytes, parked.deferred_frees, parked.open_encoders), (0, 2000, 1, 1))?;

    cx.submit(encoder)?.await?;
    cx.flush()?.await?;
    let done = cx.statistics();
    same((calls.of("destroy"), done.buffer_bytes, done.deferred_frees, done.open_encoders), (1, 1000, 0, 0))
}

async fn a_steady_churn_of_resources_holds_no_memory(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let blit = cx.cover(BLIT, Format::Rgba8Unorm)?;
    for _ in 0..30 {
        let (source, target) = (cx.target(8, 8)?, cx.target(8, 8)?);
        let group = blit.group(0).bind("source", &source).build()?;
        cx.render(target.loaded(), |pass| _ = pass.pipeline(&blit).group(&group).draw(0..3))?;
        drop(cx.storage(&pattern(256))?);
    }
    cx.flush()?.await?;
    cx.flush()?.await?;
    let held = cx.statistics();
    same((held.buffer_bytes, held.texture_bytes, held.cached_groups, held.deferred_frees), (0, 0, 0, 0))
}
