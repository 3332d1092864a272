//! One render pass in parts that record apart.

use rhi_core::{BufferUsage, Format, RenderPass, RenderPassDesc, Rule, TextureDesc, TextureUsage};

use super::marks::{Marks, mark, vertices};
use super::shaders::{PAINT, WRITE_COUNT};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        parts_draw_in_order_whichever_ends_first,
        parts_share_samples_that_are_resolved_at_the_end,
        parts_take_indirect_draws_queries_and_parts_of_their_own,
        a_part_that_fails_or_leaks_spoils_the_encoder,
        parts_cannot_write_what_another_reads,
        a_split_encoder_that_is_dropped_holds_nothing,
    );
    #[cfg(not(target_family = "wasm"))]
    add!(group, a_panic_in_a_split_or_interruption_spoils_the_encoder);
}

/// Records each part on a thread of its own, where there are threads.
fn on_threads(parts: Vec<RenderPass>, record: impl Fn(u32, &mut RenderPass) + Sync) {
    let (parts, record) = ((0..parts.len() as u32).zip(parts).rev(), &record);
    if cfg!(target_family = "wasm") {
        parts.for_each(|(index, mut part)| record(index, &mut part));
    } else {
        std::thread::scope(|scope| {
            parts.for_each(|(index, mut part)| _ = scope.spawn(move || record(index, &mut part)))
        });
    }
}

async fn parts_draw_in_order_whichever_ends_first(cx: &Cx) -> Outcome {
    let (pipeline, marks) = (cx.cover(PAINT, Format::Rgba8Unorm)?, Marks::new(cx)?);
    let paint = |red: u8| {
        let mut paint = pipeline.uniforms("paint")?;
        paint.set(.., unit([red, 0, 0, 0]))?;
        Ok(paint)
    };
    let paints = [10, 20, 30, 40, 50].map(paint).into_iter().collect::<rhi_core::Result<Vec<_>>>()?;
    let (value, mut encoder) = (cx.storage(&[3u32])?, cx.encoder());
    let before = encoder.read_buffer(&value)?;
    encoder.push_debug_group("frame")?;
    let mut pass = encoder.render(marks.target.cleared(unit([5, 0, 0, 0])));
    pass.push_debug_group("scene").pipeline(&pipeline).uniforms(&paints[4]).scissor(0, 0, 7, 1).draw(0..3);
    pass.scissor(1, 0, 6, 1).split(4, |parts| {
        on_threads(parts, |index, part| {
            let viewport = (index as f32, 8.0 - index as f32);
            part.pipeline(&pipeline).uniforms(&paints[index as usize]);
            part.viewport(viewport.0 + 1.0, 0.0, viewport.1, 1.0, 0.0..1.0).draw(0..3);
        });
    })?;
    pass.scissor(6, 0, 1, 1).draw(0..3).pop_debug_group();
    pass.end()?;
    encoder.pop_debug_group()?;
    cx.submit(encoder)?;
    same(before.values::<u32>().await?, [3])?;
    marks.are(cx, [50, 10, 20, 30, 40, 40, 50, 5]).await
}

async fn parts_share_samples_that_are_resolved_at_the_end(cx: &Cx) -> Outcome {
    let pipeline = cx.render_pipeline(&cx.cover_desc(PAINT)?.color(Format::Rgba8Unorm).samples(4))?;
    let desc = TextureDesc::target(Format::Rgba8Unorm, 3, 1).samples(4);
    let (samples, target) =
        (cx.texture(&desc.usage(TextureUsage::RENDER | TextureUsage::TRANSIENT))?, cx.target(3, 1)?);
    let mut paint = pipeline.uniforms("paint")?;
    paint.set(.., unit(GREEN))?;
    cx.render(samples.cleared(unit(RED)).resolve(&target), |pass| {
        _ = pass.split(2, |parts| {
            on_threads(parts, |x, part| _ = part.pipeline(&pipeline).uniforms(&paint).scissor(x, 0, 1, 1).draw(0..3));
        });
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [GREEN, GREEN, RED][x as usize])
}

async fn parts_take_indirect_draws_queries_and_parts_of_their_own(cx: &Cx) -> Outcome {
    let (marks, results) = (Marks::new(cx)?, cx.storage(&[7u32; 4])?);
    let (arguments, mut encoder) = (cx.buffer(BufferUsage::INDIRECT, 16)?, cx.encoder());
    encoder.write_buffer(&arguments, 0, &[mark(7)])?;
    let mut pass = encoder.render(RenderPassDesc::from(&marks).occlusion(&results));
    pass.split(3, |parts| {
        on_threads(parts, |index, part| {
            part.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
            _ = part.split(1, |mut inner| {
                _ = inner[0].pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(vertices(index))
            });
            part.begin_query(index).draw_indirect(rhi_core::Indirect::from(&arguments).count(index.min(1))).end_query();
        });
    })?;
    pass.end()?;
    encoder.clear_buffer(&arguments)?;
    cx.submit(encoder)?;
    same(results.read().values::<u32>().await?, [0, 1, 1, 0])?;
    marks.are(cx, [1, 1, 1, 0, 0, 0, 0, 2]).await
}

async fn a_part_that_fails_or_leaks_spoils_the_encoder(cx: &Cx) -> Outcome {
    let marks = Marks::new(cx)?;
    let split = |parts, record: &dyn Fn(Vec<RenderPass>)| {
        cx.render(&marks, |pass| {
            _ = pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(0..3).split(parts, record)
        })
    };
    cx.refused(split(2, &|mut parts| _ = parts[1].draw(0..3)), Rule::MissingPipeline)?;
    cx.refused(split(2, &|parts| std::mem::forget(parts)), Rule::UnfinishedPass)?;
    cx.refused(split(0, &|_| {}), Rule::LimitExceeded)?;
    cx.refused(split(usize::MAX, &|_| {}), Rule::LimitExceeded)?;
    marks.are(cx, [0; 8]).await
}

async fn parts_cannot_write_what_another_reads(cx: &Cx) -> Outcome {
    let (writer, marks) = (cx.cover(WRITE_COUNT, Format::Rgba8Unorm)?, Marks::new(cx)?);
    let shared = cx.buffer(BufferUsage::STORAGE | BufferUsage::VERTEX, 24)?;
    let group = writer.group(0).bind("count", &shared).build()?;
    let drawn = cx.render(&marks, |pass| {
        _ = pass.split(2, |mut parts| {
            parts[0].pipeline(&writer).group(&group).draw(0..3);
            parts[1].pipeline(&marks.pipeline).vertices(0, &shared).draw(0..3);
        });
    });
    cx.refused(drawn, Rule::UsageConflict)
}

async fn a_split_encoder_that_is_dropped_holds_nothing(cx: &Cx) -> Outcome {
    let cx = &cx.fresh(|options| options).await?;
    let (marks, mut encoder) = (Marks::new(cx)?, cx.encoder());
    encoder.render(marks.target.cleared(unit(RED))).split(3, |_| ())?;
    drop(encoder);
    same(cx.statistics().open_encoders, 0)?;
    marks.are(cx, [0; 8]).await
}

#[cfg(not(target_family = "wasm"))]
async fn a_panic_in_a_split_or_interruption_spoils_the_encoder(cx: &Cx) -> Outcome {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    let marks = Marks::new(cx)?;
    for splits in [false, true] {
        let drawn = cx.render(&marks, |pass| {
            pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(0..3);
            _ = catch_unwind(AssertUnwindSafe(|| match splits {
                true => pass.split::<()>(2, |_| resume_unwind(Box::new(()))),
                false => pass.interrupt(|_| resume_unwind(Box::new(()))),
            }));
            _ = pass.draw(0..3).interrupt(|_| Ok(()));
        });
        cx.refused(drawn, Rule::UnfinishedPass)?;
    }
    marks.are(cx, [0; 8]).await
}
