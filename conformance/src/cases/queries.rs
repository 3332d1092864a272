//! Occlusion queries, the GPU time of passes, and memory by label.

use rhi_core::{BufferDesc, BufferUsage, DepthStencil, Features, Format, RenderPassDesc, Rule, TextureDesc};

use super::marks::{Marks, vertices};
use super::shaders::{SOLID_GREEN, WRITE_COUNT};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        only_a_draw_that_passes_the_depth_test_is_visible,
        a_query_spans_an_interruption_and_a_bundle,
        a_pass_takes_more_queries_than_a_native_pool,
        queries_out_of_place_are_refused,
        each_labelled_pass_has_a_time,
        more_passes_are_timed_than_a_native_pool_holds,
        times_need_the_feature_and_a_submission,
        memory_is_summed_by_label_until_it_is_freed,
    );
}

async fn only_a_draw_that_passes_the_depth_test_is_visible(cx: &Cx) -> Outcome {
    let desc = cx.cover_desc(SOLID_GREEN)?.color(Format::Rgba8Unorm).depth(DepthStencil::new(Format::Depth32Float));
    let (pipeline, target, results) = (cx.render_pipeline(&desc)?, cx.target(4, 4)?, cx.storage(&[7u32; 7])?);
    let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 4, 4))?;
    let desc = RenderPassDesc::from((target.loaded(), depth.cleared_depth(1.0).discard()));
    cx.render(desc.occlusion(results.slice(4..24)), |pass| {
        pass.pipeline(&pipeline);
        for (index, near) in [(3, 0.5), (0, 0.75), (1, 0.25), (1, 0.75)] {
            pass.viewport(0.0, 0.0, 4.0, 4.0, near..1.0).begin_query(index).draw(0..3).end_query();
        }
        pass.begin_query(4).end_query();
    })?;
    same(results.read().values::<u32>().await?, [7, 0, 1, 0, 1, 0, 7])
}

async fn a_query_spans_an_interruption_and_a_bundle(cx: &Cx) -> Outcome {
    let (marks, results, mut draws) = (Marks::new(cx)?, cx.storage(&[7u32; 4])?, cx.bundle_encoder());
    draws.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(vertices(0));
    let (bundle, mut encoder, other) = (draws.finish()?, cx.encoder(), cx.target(8, 1)?);
    let mut pass = encoder.render(RenderPassDesc::from(&marks).occlusion(&results));
    pass.begin_query(0).bundle(&bundle).interrupt(|_| Ok(()))?;
    pass.end_query().begin_query(1).interrupt(|_| Ok(()))?;
    pass.bundle(&bundle).end_query().begin_query(2);
    pass.interrupt(|encoder| {
        encoder.render(other.loaded()).bundle(&bundle);
        Ok(())
    })?;
    pass.end_query();
    pass.end()?;
    cx.submit(encoder)?;
    same(results.read().values::<u32>().await?, [1, 1, 0, 0])
}

async fn a_pass_takes_more_queries_than_a_native_pool(cx: &Cx) -> Outcome {
    let (marks, results) = (Marks::new(cx)?, cx.buffer(BufferUsage::STORAGE, 4 * 4100)?);
    let is_drawn = |index: u32| index.is_multiple_of(1365) || index == 4097;
    cx.render(RenderPassDesc::from(&marks).occlusion(&results), |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
        (0..4100).for_each(|index| _ = pass.begin_query(index).draw(0..3 * u32::from(is_drawn(index))).end_query());
    })?;
    same_items(&results.read().values::<u32>().await?, &Vec::from_iter((0..4100).map(|index| is_drawn(index).into())))
}

async fn queries_out_of_place_are_refused(cx: &Cx) -> Outcome {
    let (marks, results) = (Marks::new(cx)?, cx.storage(&[0u32; 2])?);
    let desc = || RenderPassDesc::from(&marks).occlusion(&results);
    cx.refused(cx.render(&marks, |pass| _ = pass.begin_query(0).end_query()), Rule::OcclusionQuery)?;
    cx.refused(cx.render(desc(), |pass| _ = pass.begin_query(0)), Rule::OcclusionQuery)?;
    cx.refused(cx.render(desc(), |pass| _ = pass.end_query()), Rule::OcclusionQuery)?;
    cx.refused(cx.render(desc(), |pass| _ = pass.begin_query(0).begin_query(1).end_query()), Rule::OcclusionQuery)?;
    cx.refused(cx.render(desc(), |pass| _ = pass.begin_query(0).split(1, |_| ())), Rule::OcclusionQuery)?;
    cx.refused(cx.render(desc(), |pass| _ = pass.begin_query(2)), Rule::OutOfBounds)?;
    cx.refused(cx.render(desc().occlusion(results.slice(2..6)), |_| {}), Rule::Misaligned)?;
    cx.refused(cx.render(desc().occlusion(&marks.mesh), |_| {}), Rule::MissingUsage)?;
    let writer = cx.cover(WRITE_COUNT, Format::Rgba8Unorm)?;
    let group = writer.group(0).bind("count", &results).build()?;
    cx.refused(cx.render(desc(), |pass| _ = pass.pipeline(&writer).group(&group).draw(0..3)), Rule::UsageConflict)?;
    cx.still_works().await
}

async fn each_labelled_pass_has_a_time(cx: &Cx) -> Outcome {
    cx.needs(Features::TIMESTAMPS)?;
    let busy = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> count: u32;
        @compute @workgroup_size(1) fn main() { for (var i = 0u; i < 10000; i++) { count = count * 3 + i; } }",
    )?;
    let (marks, count, mut encoder) = (Marks::new(cx)?, cx.storage(&[0u32])?, cx.encoder());
    let group = busy.group(0).bind("count", &count).build()?;
    encoder.labeled_compute("too early").end()?;
    let times = encoder.time_passes()?;
    let mut pass = encoder.render(RenderPassDesc::from(&marks).label("scene"));
    pass.interrupt(|encoder| {
        encoder.labeled_compute("busy").pipeline(&busy).group(&group).dispatch(1, 1, 1);
        encoder.compute().end()
    })?;
    pass.split(2, |_| ())?;
    pass.end()?;
    encoder.render(RenderPassDesc::from(marks.target.loaded().discard()).label("last")).end()?;
    cx.submit(encoder)?;
    let times = times.get().await?;
    same(times.iter().map(|time| &*time.label).collect::<Vec<_>>(), ["scene", "busy", "last"])?;
    let [scene, busy] = [times[0].duration, times[1].duration];
    holds(
        !busy.is_zero() && busy <= scene,
        format_args!("a pass takes time, within the one that it interrupts: {times:?}"),
    )
}

async fn more_passes_are_timed_than_a_native_pool_holds(cx: &Cx) -> Outcome {
    cx.needs(Features::TIMESTAMPS)?;
    let (labels, mut encoder) = (Vec::from_iter((0..2050).map(|pass| pass.to_string())), cx.encoder());
    let times = encoder.time_passes()?;
    labels.iter().try_for_each(|label| encoder.labeled_compute(label).end())?;
    cx.submit(encoder)?;
    same_items(&Vec::from_iter(times.get().await?.into_iter().map(|time| time.label)), &labels)
}

async fn times_need_the_feature_and_a_submission(cx: &Cx) -> Outcome {
    cx.refused(cx.portable().await?.encoder().time_passes(), Rule::MissingFeature)?;
    cx.needs(Features::TIMESTAMPS)?;
    let mut encoder = cx.encoder();
    let times = encoder.time_passes()?;
    cx.refused(times.try_get(), Rule::NotSubmitted)?;
    cx.submit(encoder)?;
    same(times.get().await?, [])
}

async fn memory_is_summed_by_label_until_it_is_freed(cx: &Cx) -> Outcome {
    let cx = &cx.fresh(|options| options).await?;
    let buffer = |label, size| cx.buffer(BufferDesc::new(BufferUsage::VERTEX).label(label), size);
    let (_kept, dropped) = ([buffer("terrain", 100)?, buffer("", 8)?], [buffer("terrain", 20)?, buffer("sky", 500)?]);
    let _texture = cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 4, 4).mips().label("terrain"))?;
    let rows =
        || Vec::from_iter(cx.memory_by_label().into_iter().map(|row| (row.label, row.buffer_bytes, row.texture_bytes)));
    same(rows(), [("sky".into(), 500, 0), ("terrain".into(), 120, 84), (String::new(), 8, 0)])?;
    drop(dropped);
    cx.flush()?.await?;
    same(rows(), [("terrain".into(), 100, 84), (String::new(), 8, 0)])
}
