//! Program order: a command sees the writes before it and none after it.
//!
//! A software driver runs commands one by one, so there it is the validation layer that notices a
//! missing barrier.

use rhi_core::{Blend, BufferUsage, ColorTarget, Format, RenderPipelineDesc};

use super::shaders::{BLIT, GREEN_MESH, INCREMENT, PAINT, SOLID_GREEN};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_second_pass_loads_what_the_first_stored,
        a_copy_does_not_see_a_later_write,
        a_chain_of_copies_carries_a_value,
        a_hundred_dispatches_each_see_the_last,
        reads_between_writes_see_each_value,
        a_uniform_buffer_rewritten_between_passes_gives_two_values,
        a_pass_samples_what_the_last_one_drew,
        passes_of_any_length_each_see_the_last_and_keep_their_state,
        a_draw_reads_vertices_that_a_dispatch_wrote,
        encoders_run_in_the_order_of_submission,
        a_read_sees_what_the_encoder_before_it_drew,
        a_write_in_a_dropped_encoder_never_runs,
    );
}

async fn a_second_pass_loads_what_the_first_stored(cx: &Cx) -> Outcome {
    let add_green = cx.cover(SOLID_GREEN, ColorTarget::new(Format::Rgba8Unorm).blend(Blend::ADD))?;
    let target = cx.target(2, 2)?;
    let mut encoder = cx.encoder();
    encoder.render(target.cleared(unit(RED))).end()?;
    encoder.render(target.loaded()).pipeline(&add_green).draw(0..3);
    cx.submit(encoder)?;
    cx.image(&target).await?.is_all([255, 255, 0, 255])
}

async fn a_copy_does_not_see_a_later_write(cx: &Cx) -> Outcome {
    let (a, b) = (cx.storage(&[1u32])?, cx.storage(&[0u32])?);
    cx.record(|encoder| {
        encoder.copy_buffer(&a, &b)?;
        encoder.write_buffer(&a, 0, &[2u32])
    })?;
    same(b.read().values::<u32>().await?, [1])?;
    same(a.read().values::<u32>().await?, [2])
}

async fn a_chain_of_copies_carries_a_value(cx: &Cx) -> Outcome {
    let buffers = (1..=8u32).map(|number| cx.storage(&[number])).collect::<Result<Vec<_>, _>>()?;
    cx.record(|encoder| buffers.windows(2).try_for_each(|pair| encoder.copy_buffer(&pair[0], &pair[1])))?;
    same(buffers[7].read().values::<u32>().await?, [1])
}

async fn a_hundred_dispatches_each_see_the_last(cx: &Cx) -> Outcome {
    let (pipeline, count) = (cx.kernel(INCREMENT)?, cx.storage(&[0u32])?);
    let group = pipeline.group(0).bind("count", &count).build()?;
    cx.compute(|pass| {
        pass.pipeline(&pipeline).group(&group);
        for _ in 0..100 {
            pass.dispatch(1, 1, 1);
        }
    })?;
    same(count.read().values::<u32>().await?, [100])
}

async fn reads_between_writes_see_each_value(cx: &Cx) -> Outcome {
    let (pipeline, count) = (cx.kernel(INCREMENT)?, cx.storage(&[5u32])?);
    let group = pipeline.group(0).bind("count", &count).build()?;
    let mut encoder = cx.encoder();
    let mut reads = vec![encoder.read_buffer(&count)?];
    encoder.write_buffer(&count, 0, &[10u32])?;
    reads.push(encoder.read_buffer(&count)?);
    encoder.compute().pipeline(&pipeline).group(&group).dispatch(1, 1, 1);
    reads.push(encoder.read_buffer(&count)?);
    encoder.clear_buffer(&count)?;
    reads.push(encoder.read_buffer(&count)?);
    cx.submit(encoder)?;
    for (read, expected) in reads.into_iter().zip([5, 10, 11, 0]) {
        same(read.values::<u32>().await?, [expected])?;
    }
    Ok(())
}

async fn a_uniform_buffer_rewritten_between_passes_gives_two_values(cx: &Cx) -> Outcome {
    let (pipeline, target) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(2, 1)?);
    let paint = cx.buffer(BufferUsage::UNIFORM, 16)?;
    let group = pipeline.group(0).bind("paint", &paint).build()?;
    let mut encoder = cx.encoder();
    for (x, color) in [(0, RED), (1, GREEN)] {
        encoder.write_buffer(&paint, 0, &unit(color))?;
        encoder.render(target.loaded()).pipeline(&pipeline).group(&group).scissor(x, 0, 1, 1).draw(0..3);
    }
    encoder.write_buffer(&paint, 0, &unit(BLUE))?;
    cx.submit(encoder)?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN][x as usize])
}

async fn a_pass_samples_what_the_last_one_drew(cx: &Cx) -> Outcome {
    let (blit, first, second) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.target(2, 2)?, cx.target(2, 2)?);
    let group = blit.group(0).bind("source", &first).build()?;
    let mut encoder = cx.encoder();
    encoder.render(first.cleared(unit(RED))).end()?;
    encoder.render(second.loaded()).pipeline(&blit).group(&group).draw(0..3);
    encoder.render(first.cleared(unit(BLUE))).end()?;
    cx.submit(encoder)?;
    cx.image(&second).await?.is_all(RED)?;
    cx.image(&first).await?.is_all(BLUE)
}

/// Each pass copies the picture before it, and adds one step of green to a column for each further draw.
async fn passes_of_any_length_each_see_the_last_and_keep_their_state(cx: &Cx) -> Outcome {
    const DRAWS: [u8; 7] = [1, 29, 30, 31, 32, 100, 2];
    let add = cx.cover(PAINT, ColorTarget::new(Format::Rgba8Unorm).blend(Blend::ADD))?;
    let (blit, targets) = (cx.cover(BLIT, Format::Rgba8Unorm)?, [cx.target(7, 1)?, cx.target(7, 1)?]);
    let mut step = add.uniforms("paint")?;
    step.set(.., unit([0, 1, 0, 0]))?;
    let mut encoder = cx.encoder();
    for (x, draws) in (0..).zip(DRAWS) {
        let source = blit.group(0).bind("source", &targets[x as usize % 2]).build()?;
        let mut pass = encoder.render(targets[1 - x as usize % 2].cleared(unit(RED)));
        pass.push_debug_group("column").pipeline(&blit).group(&source).draw(0..3);
        pass.pipeline(&add).uniforms(&step).scissor(x, 0, 1, 1);
        (0..draws).for_each(|_| _ = pass.draw(0..3));
        pass.pop_debug_group();
        pass.end()?;
    }
    cx.submit(encoder)?;
    cx.image(&targets[1]).await?.is(EXACT, |x, _| [0, DRAWS[x as usize], 0, 0])
}

async fn a_draw_reads_vertices_that_a_dispatch_wrote(cx: &Cx) -> Outcome {
    let generate = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> corners: array<f32, 9>;
        @compute @workgroup_size(1) fn main() { corners = array<f32, 9>(-1, -1, 0, 3, -1, 0, -1, 3, 0); }",
    )?;
    let mesh = cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm))?;
    let (corners, target) = (cx.buffer(BufferUsage::STORAGE | BufferUsage::VERTEX, 36)?, cx.target(2, 2)?);
    let group = generate.group(0).bind("corners", &corners).build()?;
    let mut encoder = cx.encoder();
    encoder.compute().pipeline(&generate).group(&group).dispatch(1, 1, 1);
    encoder.render(target.loaded()).pipeline(&mesh).vertices(0, &corners).draw(0..3);
    cx.submit(encoder)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn encoders_run_in_the_order_of_submission(cx: &Cx) -> Outcome {
    let (a, b) = (cx.storage(&[1u32])?, cx.storage(&[0u32])?);
    let (mut copy, mut write) = (cx.encoder(), cx.encoder());
    copy.copy_buffer(&a, &b)?;
    write.write_buffer(&a, 0, &[2u32])?;
    cx.submit_all([write, copy])?;
    same(b.read().values::<u32>().await?, [2])
}

/// Both go in one submission, so only the barrier that ends the first encoder is between them.
async fn a_read_sees_what_the_encoder_before_it_drew(cx: &Cx) -> Outcome {
    let (pipeline, target) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(512, 512)?);
    for _ in 0..8 {
        cx.record(|encoder| encoder.render(target.cleared(unit(RED))).end())?;
        let (mut draw, mut read) = (cx.encoder(), cx.encoder());
        draw.render(target.loaded()).pipeline(&pipeline).draw(0..3);
        let corner = read.read_texture(target.mip(0).rect(511, 511, 1, 1))?;
        cx.submit_all([draw, read])?;
        same(corner.await?, GREEN)?;
    }
    Ok(())
}

/// The encoders that follow reuse the dropped one's native list, in which a driver may have kept the write.
async fn a_write_in_a_dropped_encoder_never_runs(cx: &Cx) -> Outcome {
    let (kept, other) = (cx.storage(&[1u32, 2, 3, 4])?, cx.storage(&[0u32; 4])?);
    let sum = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> n: u32; @compute @workgroup_size(1) fn main() { n++; }",
    )?;
    let group = sum.group(0).bind("n", &other).build()?;
    cx.flush()?.await?;
    for next in 0..6 {
        let mut dropped = cx.encoder();
        dropped.write_buffer(&kept, 12, &[9u32])?;
        if next >= 3 {
            dropped.finish()?;
        }
        drop(dropped);
        let mut encoder = cx.encoder();
        match next % 3 {
            0 => _ = encoder.compute().pipeline(&sum).group(&group).dispatch(1, 1, 1),
            1 => encoder.copy_buffer(&kept, &other)?,
            _ => encoder.write_buffer(&other, 0, &[5u32])?,
        }
        cx.submit(encoder)?.await?;
        same(kept.read().values::<u32>().await?, [1, 2, 3, 4])?;
    }
    Ok(())
}
