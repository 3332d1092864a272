//! Draws and dispatches whose arguments are in buffers, where any value is harmless.

use rhi_core::{
    BufferUsage, DrawArgs, DrawIndexedArgs, Features, Format, IndexFormat, Indirect, RenderPipelineDesc, Rule,
    VertexBufferDesc,
};

use super::marks::{MARKS, Marks, mark, vertices};
use super::shaders::{INCREMENT, WRITE_COUNT};
use crate::hooks::Calls;
use crate::*;

const INDIRECT: BufferUsage = BufferUsage::INDIRECT;
const WRITABLE: BufferUsage = BufferUsage::INDIRECT.union(BufferUsage::STORAGE);

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_draw_uses_the_arguments_that_a_dispatch_wrote,
        a_draw_past_its_vertices_is_left_out,
        a_draw_past_its_indices_is_left_out,
        a_draw_past_its_instances_is_left_out,
        each_draw_is_checked_against_the_buffers_bound_for_it,
        a_first_instance_without_the_feature_is_left_out,
        arguments_rewritten_between_passes_give_two_draws,
        draws_that_alternate_between_buffers_all_run,
        arguments_far_into_a_large_buffer_are_found,
        the_draws_of_a_pass_share_one_check,
        a_dispatch_uses_the_counts_that_the_last_one_wrote,
        a_dispatch_past_the_limit_is_left_out,
        arguments_out_of_place_are_refused,
        arguments_that_the_same_pass_writes_are_refused,
    );
    let without = [Features::empty(), Features::DRAW_INDIRECT_COUNT];
    group.each("a_count_in_a_buffer_limits_the_draws_without", without, a_count_limits_the_draws);
    group.each("a_count_reaches_past_65535_draws_without", without, a_count_reaches_far);
}

/// A kernel that copies `source` to `copy`.
const COPY: &str = "
    @group(0) @binding(0) var<storage> source: array<u32>;
    @group(0) @binding(1) var<storage, read_write> copy: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { copy[id.x] = source[id.x]; }";

async fn a_draw_uses_the_arguments_that_a_dispatch_wrote(cx: &Cx) -> Outcome {
    let (marks, copy, arguments) = (Marks::new(cx)?, cx.kernel(COPY)?, cx.buffer(WRITABLE, 16)?);
    let source = cx.storage(&[DrawArgs { instance_count: 2, ..mark(5) }])?;
    let group = copy.group(0).bind("source", &source).bind("copy", &arguments).build()?;
    let mut encoder = cx.encoder();
    encoder.compute().pipeline(&copy).group(&group).dispatch(4, 1, 1);
    encoder.render(&marks).pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indirect(&arguments);
    encoder.clear_buffer(&arguments)?;
    cx.submit(encoder)?;
    marks.are(cx, [0, 0, 0, 0, 0, 2, 0, 0]).await
}

async fn a_draw_past_its_vertices_is_left_out(cx: &Cx) -> Outcome {
    let marks = Marks::new(cx)?;
    let draws = [
        mark(0),
        DrawArgs { vertex_count: 7, ..mark(6) },
        DrawArgs { vertex_count: u32::MAX, ..mark(1) },
        DrawArgs { first_vertex: u32::MAX - 1, ..mark(2) },
        DrawArgs { vertex_count: 6, ..mark(6) },
    ];
    let arguments = cx.buffer_from(INDIRECT, &draws)?;
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indirect(Indirect::from(&arguments).count(5));
    })?;
    marks.are(cx, [1, 0, 0, 0, 0, 0, 1, 1]).await
}

async fn a_draw_past_its_indices_is_left_out(cx: &Cx) -> Outcome {
    let (marks, indices) = (Marks::new(cx)?, cx.buffer_from(BufferUsage::INDEX, &[0u16, 1, 2, 3, 4, 5, 6, 7, 8])?);
    let draw = |first_index, index_count, base_vertex| DrawIndexedArgs {
        index_count,
        instance_count: 1,
        first_index,
        base_vertex,
        first_instance: 0,
    };
    let draws = [draw(0, 6, 15), draw(3, 6, 0), draw(3, u32::MAX, 0), draw(u32::MAX, 3, 0), draw(3, 3, -3)];
    let arguments = cx.buffer_from(INDIRECT, &draws)?;
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).indices(indices.slice(..12), IndexFormat::Uint16);
        pass.draw_indexed_indirect(Indirect::from(&arguments).count(5));
    })?;
    marks.are(cx, [1, 0, 0, 0, 0, 1, 1, 0]).await
}

async fn a_draw_past_its_instances_is_left_out(cx: &Cx) -> Outcome {
    cx.needs(Features::INDIRECT_FIRST_INSTANCE)?;
    let shader = cx.shader(
        "@vertex fn vertex(@location(0) position: vec2f, @location(1) shift: f32) -> @builtin(position) vec4f {
            return vec4f(position.x + shift / 4, position.y, 0, 1);
        }
        @fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0 / 255.0, 0, 0, 0); }",
    )?;
    let desc = RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm);
    let desc = desc
        .vertex_buffer(VertexBufferDesc::per_vertex().attribute("position"))
        .vertex_buffer(VertexBufferDesc::per_instance().attribute("shift"));
    let (marks, pipeline) = (Marks::new(cx)?, cx.render_pipeline(&desc)?);
    let shifts = cx.buffer_from(BufferUsage::VERTEX, &[0.0f32, 1.0, 2.0])?;
    let draw = |pixel, first_instance, instance_count| DrawArgs { first_instance, instance_count, ..mark(pixel) };
    let arguments = cx.buffer_from(INDIRECT, &[draw(0, 1, 2), draw(3, 1, 3), draw(4, u32::MAX, 2), draw(5, 0, 4)])?;
    cx.render(&marks, |pass| {
        pass.pipeline(&pipeline).vertices(0, &marks.mesh).vertices(1, &shifts);
        pass.draw_indirect(Indirect::from(&arguments).count(4));
    })?;
    marks.are(cx, [0, 1, 1, 0, 0, 0, 0, 0]).await
}

async fn each_draw_is_checked_against_the_buffers_bound_for_it(cx: &Cx) -> Outcome {
    let (marks, arguments) = (Marks::new(cx)?, cx.buffer_from(INDIRECT, &[mark(1), mark(2), mark(3), mark(0)])?);
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, marks.mesh.slice(..48));
        pass.draw_indirect(&arguments).draw_indirect(Indirect::at(&arguments, 16));
        pass.vertices(0, &marks.mesh).draw_indirect(Indirect::at(&arguments, 32));
        pass.vertices(0, marks.mesh.slice(..0)).draw_indirect(Indirect::at(&arguments, 48));
    })?;
    marks.are(cx, [0, 1, 0, 1, 0, 0, 0, 0]).await
}

async fn a_first_instance_without_the_feature_is_left_out(cx: &Cx) -> Outcome {
    let cx = &cx.portable().await?;
    let marks = Marks::new(cx)?;
    let arguments = cx.buffer_from(INDIRECT, &[DrawArgs { first_instance: 1, ..mark(0) }, mark(1)])?;
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indirect(Indirect::from(&arguments).count(2));
    })?;
    marks.are(cx, [0, 1, 0, 0, 0, 0, 0, 0]).await
}

async fn arguments_rewritten_between_passes_give_two_draws(cx: &Cx) -> Outcome {
    let (marks, arguments) = (Marks::new(cx)?, cx.buffer(INDIRECT, 16)?);
    let mut encoder = cx.encoder();
    for pixel in [1, 4] {
        encoder.write_buffer(&arguments, 0, &[mark(pixel)])?;
        let mut pass = encoder.render(&marks);
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indirect(&arguments);
        pass.interrupt(|encoder| encoder.write_buffer(&arguments, 0, &[mark(pixel + 1)]))?;
        pass.draw_indirect(&arguments);
    }
    cx.submit(encoder)?;
    marks.are(cx, [0, 1, 1, 0, 1, 1, 0, 0]).await
}

async fn draws_that_alternate_between_buffers_all_run(cx: &Cx) -> Outcome {
    let marks = Marks::new(cx)?;
    let buffers = [cx.buffer_from(INDIRECT, &[mark(0), mark(1)])?, cx.buffer_from(INDIRECT, &[mark(2), mark(3)])?];
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
        for draw in 0..400 {
            pass.draw_indirect(Indirect::at(&buffers[draw % 2], if draw < 100 { 0 } else { 16 }));
        }
    })?;
    marks.are(cx, [50, 150, 50, 150, 0, 0, 0, 0]).await
}

async fn arguments_far_into_a_large_buffer_are_found(cx: &Cx) -> Outcome {
    let (marks, at) = (Marks::new(cx)?, (32 << 20) - 20);
    let arguments = cx.buffer(INDIRECT, at + 48)?;
    let mut encoder = cx.encoder();
    encoder.write_buffer(&arguments, at, &[mark(1), mark(2), mark(3)])?;
    let mut pass = encoder.render(&marks);
    pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
    pass.draw_indirect(Indirect::at(&arguments, at).count(3)).draw_indirect(Indirect::at(&arguments, at + 32));
    pass.end()?;
    cx.submit(encoder)?;
    marks.are(cx, [0, 1, 1, 2, 0, 0, 0, 0]).await
}

async fn the_draws_of_a_pass_share_one_check(cx: &Cx) -> Outcome {
    let calls = Calls::default();
    let cx = &cx.fresh_with(|options| options, calls.clone()).await?;
    let (marks, arguments) = (Marks::new(cx)?, cx.buffer_from(INDIRECT, &[mark(0), mark(1), mark(2)])?);
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
        (0..300).rev().for_each(|draw| _ = pass.draw_indirect(Indirect::at(&arguments, draw % 3 * 16)));
    })?;
    // In a browser the check is the core's, and the pass that had begun ends to make room for it.
    let passes = 1 + usize::from(cfg!(target_family = "wasm"));
    holds(calls.of("dispatch") <= 1, "there is at most one dispatch")?;
    // The dispatch has a pass of its own.
    same(calls.of("begin_pass") - calls.of("dispatch"), passes)?;
    marks.are(cx, [100, 100, 100, 0, 0, 0, 0, 0]).await
}

async fn a_count_limits_the_draws(cx: &Cx, without: Features) -> Outcome {
    let cx = &cx.with(|options| options.without(without)).await?;
    let (marks, copy, counts) = (Marks::new(cx)?, cx.kernel(COPY)?, cx.buffer(WRITABLE, 12)?);
    let mut draws: Vec<_> = (0..MARKS).map(mark).collect();
    draws[1].vertex_count = 1000;
    let (arguments, source) = (cx.buffer_from(INDIRECT, &draws)?, cx.storage(&[3, 0, u32::MAX])?);
    let group = copy.group(0).bind("source", &source).bind("copy", &counts).build()?;
    let mut encoder = cx.encoder();
    encoder.compute().pipeline(&copy).group(&group).dispatch(3, 1, 1);
    let mut pass = encoder.render(marks.target.cleared([0.0; 4]));
    pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw(vertices(7));
    pass.draw_indirect(Indirect::from(&arguments).count_from(&counts, 0, MARKS));
    pass.draw_indirect(Indirect::from(&arguments).count_from(&counts, 4, MARKS));
    pass.draw_indirect(Indirect::at(&arguments, 4 * 16).count_from(&counts, 8, 2));
    pass.end()?;
    cx.submit(encoder)?;
    marks.are(cx, [1, 0, 1, 0, 1, 1, 0, 1]).await
}

async fn a_count_reaches_far(cx: &Cx, without: Features) -> Outcome {
    let cx = &cx.with(|options| options.without(without)).await?;
    let (marks, mut draws) = (Marks::new(cx)?, vec![DrawArgs::default(); 65_540]);
    (0..6).for_each(|pixel| draws[65_533 + pixel as usize] = mark(pixel));
    let (arguments, count) = (cx.buffer_from(INDIRECT, &draws)?, cx.buffer_from(INDIRECT, &[65_537u32])?);
    cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh);
        pass.draw_indirect(Indirect::from(&arguments).count_from(&count, 0, 65_540));
    })?;
    marks.are(cx, [1, 1, 1, 1, 0, 0, 0, 0]).await
}

async fn a_dispatch_uses_the_counts_that_the_last_one_wrote(cx: &Cx) -> Outcome {
    let add = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        @group(0) @binding(1) var<uniform> step: u32;
        @compute @workgroup_size(1) fn main() { atomicAdd(&total, step); }",
    )?;
    let (copy, counts, total) = (cx.kernel(COPY)?, cx.buffer(WRITABLE, 16)?, cx.storage(&[0u32])?);
    let source = cx.storage(&[9u32, 2, 3, 4])?;
    let writes = copy.group(0).bind("source", &source).bind("copy", &counts).build()?;
    let (adds, mut step) = (add.group(0).bind("total", &total).build()?, add.uniforms("step")?);
    step.set(.., 10u32)?;
    cx.compute(|pass| {
        pass.pipeline(&copy).group(&writes).dispatch(4, 1, 1);
        pass.pipeline(&add).group(&adds).uniforms(&step);
        pass.dispatch_indirect(&counts, 4).dispatch_indirect(&counts, 0).dispatch(1, 1, 1);
    })?;
    same(total.read().values::<u32>().await?, [10 * (2 * 3 * 4 + 9 * 2 * 3 + 1)])
}

async fn a_dispatch_past_the_limit_is_left_out(cx: &Cx) -> Outcome {
    for cx in [cx, &cx.portable().await?] {
        let (pipeline, count) = (cx.kernel(INCREMENT)?, cx.storage(&[0u32])?);
        let (group, past) = (pipeline.group(0).bind("count", &count).build()?, cx.limits().max_workgroups_per_axis + 1);
        let counts = cx.buffer_from(INDIRECT, &[[past, 1, 1], [1, past, 1], [1, 1, u32::MAX], [0, 1, 1], [1, 1, 1]])?;
        cx.compute(|pass| {
            pass.pipeline(&pipeline).group(&group);
            (0..5).for_each(|index| _ = pass.dispatch_indirect(&counts, 12 * index));
        })?;
        same(count.read().values::<u32>().await?, [1])?;
    }
    Ok(())
}

async fn arguments_out_of_place_are_refused(cx: &Cx) -> Outcome {
    let (marks, arguments, plain) = (Marks::new(cx)?, cx.buffer(INDIRECT, 32)?, cx.storage(&[0u32; 8])?);
    let foreign = cx.second().await?.buffer(INDIRECT, 32)?;
    for (indirect, rule) in [
        (Indirect::from(&plain), Rule::MissingUsage),
        (Indirect::from(&foreign), Rule::ForeignObject),
        (Indirect::at(&arguments, 2), Rule::Misaligned),
        (Indirect::at(&arguments, 20), Rule::OutOfBounds),
        (Indirect::at(&arguments, u64::MAX - 3), Rule::OutOfBounds),
        (Indirect::from(&arguments).count(u32::MAX), Rule::OutOfBounds),
        (Indirect::from(&arguments).count_from(&arguments, 32, 1), Rule::OutOfBounds),
        (Indirect::from(&arguments).count_from(&plain, 0, 1), Rule::MissingUsage),
    ] {
        let drawn = cx
            .render(&marks, |pass| _ = pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indirect(indirect));
        cx.refused(drawn, rule)?;
    }
    cx.refused(cx.render(&marks, |pass| _ = pass.draw_indirect(&arguments)), Rule::MissingPipeline)?;
    let no_vertices = cx.render(&marks, |pass| _ = pass.pipeline(&marks.pipeline).draw_indirect(&arguments));
    cx.refused(no_vertices, Rule::MissingBuffer)?;
    let no_indices = cx.render(&marks, |pass| {
        pass.pipeline(&marks.pipeline).vertices(0, &marks.mesh).draw_indexed_indirect(&arguments);
    });
    cx.refused(no_indices, Rule::MissingBuffer)?;
    cx.refused(cx.compute(|pass| _ = pass.dispatch_indirect(&arguments, 24)), Rule::OutOfBounds)?;
    cx.refused(cx.compute(|pass| _ = pass.dispatch_indirect(&arguments, 0)), Rule::MissingPipeline)?;
    cx.still_works().await
}

async fn arguments_that_the_same_pass_writes_are_refused(cx: &Cx) -> Outcome {
    let (kernel, arguments, target) = (cx.kernel(INCREMENT)?, cx.buffer(WRITABLE, 16)?, cx.target(1, 1)?);
    let group = kernel.group(0).bind("count", &arguments).build()?;
    let dispatched = cx.compute(|pass| _ = pass.pipeline(&kernel).group(&group).dispatch_indirect(&arguments, 4));
    cx.refused(dispatched, Rule::UsageConflict)?;
    let writer = cx.cover(WRITE_COUNT, Format::Rgba8Unorm)?;
    let drawn = cx.render(target.loaded(), |pass| _ = pass.pipeline(&writer).group(&group).draw_indirect(&arguments));
    cx.refused(drawn, Rule::UsageConflict)
}
