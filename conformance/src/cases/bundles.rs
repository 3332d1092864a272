//! Draws that are recorded once and run many times.

use rhi_core::{
    BufferUsage, Compare, DepthStencil, DrawArgs, Features, Format, IndexFormat, Indirect, Rule, TextureDesc,
};

use super::marks::{Marks, mark, vertices};
use super::shaders::{BLIT, PAINT, SOLID_GREEN};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_bundle_runs_in_each_pass_after_its_objects_are_dropped,
        a_bundle_inherits_the_scissor_and_leaves_bindings_alone,
        a_bundle_keeps_the_uniforms_of_each_draw,
        a_bundle_keeps_its_immediates,
        a_bundle_samples_what_the_last_pass_drew,
        a_bundle_with_uniforms_frees_its_memory,
        an_empty_bundle_suits_any_pass,
        a_bundle_is_checked_as_a_pass_is,
        a_bundle_that_does_not_suit_its_pass_is_refused,
    );
    group.each(
        "a_bundle_reads_and_checks_its_arguments_each_time",
        [Draws::Single, Draws::Multi, Draws::Counted],
        indirect,
    );
}

async fn a_bundle_runs_in_each_pass_after_its_objects_are_dropped(cx: &Cx) -> Outcome {
    let (marks, own) = (Marks::new(cx)?, Marks::new(cx)?);
    let indices = cx.buffer_from(BufferUsage::INDEX, &[6u16, 7, 8])?;
    let mut draws = cx.labeled_bundle_encoder("marks");
    draws.pipeline(&own.pipeline).vertices(0, &own.mesh).push_debug_group("group").draw(vertices(0));
    draws.indices(&indices, IndexFormat::Uint16).draw_indexed_instanced(0..3, 3, 0..2).pop_debug_group();
    let bundle = draws.finish()?;
    drop((own, indices));
    cx.flush()?.await?;
    cx.render(&marks, |pass| _ = pass.bundle(&bundle).bundle(&bundle))?;
    let mut encoder = cx.encoder();
    encoder.render(&marks).bundle(&bundle);
    drop(bundle);
    cx.submit(encoder)?;
    marks.are(cx, [3, 0, 0, 6, 0, 0, 0, 0]).await
}

async fn a_bundle_inherits_the_scissor_and_leaves_bindings_alone(cx: &Cx) -> Outcome {
    let (pipeline, marks) = (cx.cover(PAINT, Format::Rgba8Unorm)?, Marks::new(cx)?);
    let (mut paint, mut draws) = (pipeline.uniforms("paint")?, cx.bundle_encoder());
    paint.set(.., unit([10, 0, 0, 0]))?;
    draws.pipeline(&pipeline).uniforms(&paint).vertices(0, marks.mesh.slice(24..)).draw(0..3);
    let bundle = draws.finish()?;
    paint.set(.., unit([20, 0, 0, 0]))?;
    cx.render(&marks, |pass| {
        pass.pipeline(&pipeline).uniforms(&paint).scissor(0, 0, 1, 1).draw(0..3);
        pass.scissor(1, 0, 1, 1).bundle(&bundle).scissor(2, 0, 1, 1).draw(0..3);
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).scissor(4, 0, 2, 1).bundle(&bundle).draw(vertices(4));
    })?;
    marks.are(cx, [20, 10, 20, 0, 11, 10, 0, 0]).await
}

async fn a_bundle_keeps_the_uniforms_of_each_draw(cx: &Cx) -> Outcome {
    const WIDTH: u32 = 2000;
    let shader = cx.shader(
        "@group(0) @binding(0) var<uniform> pixel: u32;
        @vertex fn vertex() -> @builtin(position) vec4f { return vec4f((f32(pixel) + 0.5) / 1000 - 1, 0, 0, 1); }
        @fragment fn fragment() -> @location(0) u32 { return pixel + 1; }",
    )?;
    let desc = rhi_core::RenderPipelineDesc::new(&shader).color(Format::R32Uint).topology(rhi_core::Topology::Points);
    let pipeline = cx.render_pipeline(&desc)?;
    let target = cx.texture(&TextureDesc::target(Format::R32Uint, WIDTH, 1))?;
    let (mut pixel, mut draws) = (pipeline.uniforms("pixel")?, cx.bundle_encoder());
    draws.pipeline(&pipeline);
    for x in 0..WIDTH {
        pixel.set(.., x)?;
        draws.uniforms(&pixel).draw(0..1);
    }
    let bundle = draws.finish()?;
    // These would overwrite the bundle's uniforms if its memory had gone back to the pool.
    for _ in 0..3 {
        cx.flush()?.await?;
        cx.render(target.cleared([0.0; 4]), |pass| (0..40_000).for_each(|_| _ = pass.uniforms(&pixel)))?;
    }
    cx.render(target.loaded(), |pass| _ = pass.bundle(&bundle))?;
    same_items(&target.read().values::<u32>().await?, &Vec::from_iter(1..=WIDTH))
}

async fn a_bundle_keeps_its_immediates(cx: &Cx) -> Outcome {
    cx.needs(Features::IMMEDIATES)?;
    let fragment = "var<immediate> paint: vec4f; @fragment fn main() -> @location(0) vec4f { return paint; }";
    let (pipeline, target, mut draws) =
        (cx.cover(fragment, Format::Rgba8Unorm)?, cx.target(2, 1)?, cx.bundle_encoder());
    draws.pipeline(&pipeline).immediates(0, &unit(RED)).draw(0..3);
    let bundle = draws.finish()?;
    cx.render(target.loaded(), |pass| {
        pass.pipeline(&pipeline).immediates(0, &unit(GREEN)).draw(0..3).bundle(&bundle).scissor(1, 0, 1, 1).draw(0..3);
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN][x as usize])
}

async fn a_bundle_samples_what_the_last_pass_drew(cx: &Cx) -> Outcome {
    let (blit, first, second) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.target(2, 2)?, cx.target(2, 2)?);
    let mut draws = cx.bundle_encoder();
    draws.pipeline(&blit).group(&blit.group(0).bind("source", &first).build()?).draw(0..3);
    let (bundle, mut encoder) = (draws.finish()?, cx.encoder());
    encoder.render(first.cleared(unit(RED))).end()?;
    encoder.render(second.loaded()).bundle(&bundle);
    encoder.render(first.cleared(unit(BLUE))).end()?;
    cx.submit(encoder)?;
    cx.image(&second).await?.is_all(RED)?;
    cx.refused(cx.render(first.loaded(), |pass| _ = pass.bundle(&bundle)), Rule::UsageConflict)
}

#[derive(Clone, Copy, Debug)]
enum Draws {
    Single,
    Multi,
    Counted,
}

async fn indirect(cx: &Cx, kind: Draws) -> Outcome {
    let (marks, arguments) = (Marks::new(cx)?, cx.buffer(BufferUsage::INDIRECT, 32)?);
    let (count, mut draws) = (cx.buffer_from(BufferUsage::INDIRECT, &[2u32])?, cx.bundle_encoder());
    draws.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(vertices(0));
    match kind {
        Draws::Single => draws.draw_indirect(&arguments).draw_indirect(Indirect::at(&arguments, 16)),
        Draws::Multi => draws.draw_indirect(Indirect::from(&arguments).count(2)),
        Draws::Counted => draws.draw_indirect(Indirect::from(&arguments).count_from(&count, 0, 2)),
    };
    draws.draw(vertices(1));
    let (bundle, mut encoder) = (draws.finish()?, cx.encoder());
    for written in [[mark(2), mark(3)], [DrawArgs { vertex_count: 9, ..mark(6) }, mark(4)]] {
        encoder.write_buffer(&arguments, 0, &written)?;
        encoder.render(&marks).bundle(&bundle);
    }
    cx.submit(encoder)?;
    marks.are(cx, [2, 2, 1, 1, 1, 0, 0, 0]).await
}

async fn a_bundle_with_uniforms_frees_its_memory(cx: &Cx) -> Outcome {
    let cx = &cx.fresh(|options| options).await?;
    let pipeline = cx.cover(PAINT, Format::Rgba8Unorm)?;
    let paint = pipeline.uniforms("paint")?;
    for _ in 0..50 {
        let mut draws = cx.bundle_encoder();
        draws.pipeline(&pipeline).uniforms(&paint).draw(0..3);
        drop(draws.finish()?);
        cx.flush()?.await?;
    }
    let held = cx.statistics().staging_bytes;
    holds(held <= 1024, format_args!("one small chunk serves them all, but they hold {held} bytes"))
}

async fn an_empty_bundle_suits_any_pass(cx: &Cx) -> Outcome {
    let (bundle, target) = (cx.bundle_encoder().finish()?, cx.target(1, 1)?);
    cx.render(target.cleared(unit(GREEN)), |pass| _ = pass.bundle(&bundle))?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn a_bundle_is_checked_as_a_pass_is(cx: &Cx) -> Outcome {
    let (marks, other) = (Marks::new(cx)?, cx.cover(SOLID_GREEN, Format::Bgra8Unorm)?);
    let foreign = Marks::new(&cx.second().await?)?;
    let finish = |record: &dyn Fn(&mut rhi_core::BundleEncoder)| {
        let mut draws = cx.bundle_encoder();
        record(&mut draws);
        draws.finish()
    };
    cx.refused(finish(&|draws| _ = draws.draw(0..3)), Rule::MissingPipeline)?;
    cx.refused(finish(&|draws| _ = draws.pipeline(&marks.pipeline).draw(0..3)), Rule::MissingBuffer)?;
    cx.refused(
        finish(&|draws| _ = draws.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(0..25)),
        Rule::DrawRange,
    )?;
    cx.refused(finish(&|draws| _ = draws.pipeline(&marks.pipeline).pipeline(&other)), Rule::TargetMismatch)?;
    cx.refused(finish(&|draws| _ = draws.pipeline(&foreign.pipeline)), Rule::ForeignObject)?;
    cx.refused(finish(&|draws| _ = draws.push_debug_group("open")), Rule::DebugGroup)?;
    cx.still_works().await
}

async fn a_bundle_that_does_not_suit_its_pass_is_refused(cx: &Cx) -> Outcome {
    let (target, depth) = (cx.target(1, 1)?, cx.texture(&TextureDesc::target(Format::Depth32Float, 1, 1))?);
    let bundle = |cx: &Cx, write| {
        let depth = DepthStencil::new(Format::Depth32Float).compare(Compare::Always);
        let depth = if write { depth } else { depth.read_only_depth() };
        let pipeline = cx.render_pipeline(&cx.cover_desc(SOLID_GREEN)?.color(Format::Rgba8Unorm).depth(depth))?;
        let mut draws = cx.bundle_encoder();
        draws.pipeline(&pipeline).draw(0..3);
        draws.finish()
    };
    let (writes, tests, foreign) = (bundle(cx, true)?, bundle(cx, false)?, bundle(&cx.second().await?, false)?);
    let read_only = (target.loaded(), depth.loaded().read_only_depth());
    cx.refused(cx.render(target.loaded(), |pass| _ = pass.bundle(&tests)), Rule::TargetMismatch)?;
    cx.refused(cx.render(read_only, |pass| _ = pass.bundle(&writes)), Rule::TargetMismatch)?;
    cx.refused(cx.render(read_only, |pass| _ = pass.bundle(&foreign)), Rule::ForeignObject)?;
    cx.render(read_only, |pass| _ = pass.bundle(&tests))?;
    cx.render((target.loaded(), depth.loaded()), |pass| _ = pass.bundle(&tests).bundle(&writes))?;
    cx.image(&target).await?.is_all(GREEN)
}
