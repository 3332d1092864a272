//! Attachments, and the commands of passes.

use std::ops::Range;

use rhi_core::{
    Aspect, Attachment, Compare, DepthStencil, IndexFormat, RenderPass, RenderPassDesc, RenderPipelineDesc,
    StencilFace, StencilOp, TextureUsage, TextureView, Topology, VertexBufferDesc, ViewDesc,
};

use super::*;
use crate::cases::shaders::{BLIT, GREEN_MESH};

fn begin<'a>(cx: &Cx, desc: impl Into<RenderPassDesc<'a>>) -> Result<()> {
    cx.render(desc, |_| {})
}

fn colors<'a>(first: Attachment<'a>, second: Attachment<'a>) -> RenderPassDesc<'a> {
    RenderPassDesc::new().color(first).color(second)
}

fn slice(cx: &Cx) -> Result<TextureView> {
    cx.texture(&TextureDesc::volume(RGBA, 4, 4, 2).usage(TextureUsage::RENDER))?.view(&ViewDesc::new().layer(1))
}

/// Gives commands to a pass over an RGBA target, with a buffer of three vertices.
fn in_pass(cx: &Cx, commands: fn(&mut RenderPass, &Buffer)) -> Result<()> {
    let buffer = buffer(cx, 36)?;
    cx.render(target(cx, RGBA)?.loaded(), |pass| commands(pass, &buffer))
}

fn mesh(cx: &Cx) -> Result<RenderPipelineDesc> {
    Ok(RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(RGBA))
}

/// As [`in_pass`], with a pipeline set.
fn drawing(cx: &Cx, desc: RenderPipelineDesc, commands: fn(&mut RenderPass, &Buffer)) -> Result<()> {
    let (pipeline, buffer) = (cx.render_pipeline(&desc)?, buffer(cx, 36)?);
    cx.render(target(cx, RGBA)?.loaded(), |pass| commands(pass.pipeline(&pipeline), &buffer))
}

fn testing(cx: &Cx, state: DepthStencil, tested: Attachment) -> Result<()> {
    let pipeline = cx.render_pipeline(&mesh(cx)?.depth(state))?;
    cx.render((target(cx, RGBA)?.loaded(), tested), |pass| _ = pass.pipeline(&pipeline))
}

fn sampling(cx: &Cx, desc: RenderPipelineDesc, source: &Texture, pass: RenderPassDesc) -> Result<()> {
    let pipeline = cx.render_pipeline(&desc)?;
    let group = pipeline.group(0).bind("source", source).build()?;
    cx.render(pass, |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))
}

/// Draws with a stage that writes a buffer, and then gives more commands in the same pass.
fn after_a_write(cx: &Cx, commands: fn(&mut RenderPass, &Buffer)) -> Result<()> {
    let fragment = "@group(0) @binding(0) var<storage, read_write> out: u32;
        @fragment fn main() -> @location(0) vec4f { out = 1; return vec4f(); }";
    let (pipeline, buffer) = (cx.cover(fragment, RGBA)?, buffer(cx, 512)?);
    let group = pipeline.group(0).bind("out", buffer.slice(256..)).build()?;
    cx.render(target(cx, RGBA)?.loaded(), |pass| commands(pass.pipeline(&pipeline).group(&group).draw(0..3), &buffer))
}

const U16: IndexFormat = IndexFormat::Uint16;

pub fn rows(t: &mut Table) {
    t.refuses("a_pass_with_no_attachment", Rule::InvalidAttachment, "no attachment", |cx| {
        begin(cx, RenderPassDesc::new().skip_color())
    });
    t.refuses("a_target_without_the_usage", Rule::MissingUsage, "RENDER", |cx| {
        begin(cx, cx.texture(&TextureDesc::new(RGBA, 4, 4).mips())?.loaded())
    });
    t.refuses("a_target_view_without_the_usage", Rule::MissingUsage, "RENDER", |cx| {
        begin(cx, cx.texture(&TextureDesc::new(RGBA, 4, 4))?.view(&ViewDesc::new())?.loaded())
    });
    t.refuses("a_target_of_several_layers", Rule::InvalidAttachment, "D2Array", |cx| {
        begin(cx, cx.texture(&TextureDesc::array(RGBA, 4, 4, 2).usage(TextureUsage::RENDER))?.loaded())
    });
    t.refuses("a_target_of_several_levels", Rule::InvalidAttachment, "0..3", |cx| {
        begin(cx, cx.texture(&TextureDesc::target(RGBA, 4, 4).mips())?.view(&ViewDesc::new())?.loaded())
    });
    t.refuses("a_target_of_one_aspect", Rule::InvalidAttachment, "aspect Depth", |cx| {
        begin(cx, target(cx, BOTH)?.view(&ViewDesc::new().aspect(Aspect::Depth))?.loaded())
    });
    t.refuses("targets_of_two_sizes", Rule::InvalidAttachment, "[4, 2]", |cx| {
        begin(cx, (cx.target(4, 2)?.loaded(), target(cx, DEPTH)?.loaded()))
    });
    t.refuses("targets_of_two_sample_counts", Rule::SampleCount, "first attachment", |cx| {
        begin(cx, (samples(cx, RGBA)?.loaded(), target(cx, DEPTH)?.loaded()))
    });
    t.refuses("depth_attached_as_colour", Rule::InvalidAttachment, "given as colour", |cx| {
        begin(cx, RenderPassDesc::new().color(&target(cx, DEPTH)?))
    });
    t.refuses("colour_attached_as_depth", Rule::InvalidAttachment, "given as depth", |cx| {
        begin(cx, RenderPassDesc::new().depth(&target(cx, RGBA)?))
    });
    t.refuses("colour_cleared_as_depth", Rule::InvalidAttachment, "depth or stencil", |cx| {
        begin(cx, target(cx, RGBA)?.cleared_depth(1.0))
    });
    t.refuses("depth_cleared_as_colour", Rule::InvalidAttachment, "cleared to a colour", |cx| {
        begin(cx, target(cx, DEPTH)?.cleared([0; 4]))
    });
    t.refuses("a_clear_of_missing_stencil", Rule::InvalidAttachment, "has none", |cx| {
        begin(cx, target(cx, DEPTH)?.loaded().cleared_stencil(0))
    });
    t.refuses("a_clear_depth_past_one", Rule::InvalidPassState, "1.5", |cx| {
        begin(cx, target(cx, DEPTH)?.cleared_depth(1.5))
    });
    t.refuses("a_clear_colour_that_is_no_number", Rule::InvalidPassState, "NaN", |cx| {
        begin(cx, target(cx, RGBA)?.cleared([f32::NAN; 4]))
    });
    t.refuses("a_clear_past_an_integers_range", Rule::InvalidPassState, "128", |cx| {
        begin(cx, target(cx, Format::R8Sint)?.cleared([128; 4]))
    });
    t.refuses("a_fraction_for_an_integer", Rule::InvalidPassState, "0.5", |cx| {
        begin(cx, target(cx, Format::R8Uint)?.cleared([0.5; 4]))
    });
    t.refuses("a_resolve_of_one_sample", Rule::SampleCount, "has 1 samples", |cx| {
        begin(cx, target(cx, RGBA)?.loaded().resolve(&target(cx, RGBA)?))
    });
    t.refuses("a_resolve_into_samples", Rule::SampleCount, "with 4", |cx| {
        begin(cx, samples(cx, RGBA)?.loaded().resolve(&samples(cx, RGBA)?))
    });
    t.refuses("a_resolve_into_another_size", Rule::InvalidAttachment, "[2, 2]", |cx| {
        begin(cx, samples(cx, RGBA)?.loaded().resolve(&cx.target(2, 2)?))
    });
    t.refuses("a_resolve_into_another_format", Rule::InvalidAttachment, "Srgb", |cx| {
        begin(cx, samples(cx, RGBA)?.loaded().resolve(&target(cx, Format::Rgba8UnormSrgb)?))
    });
    t.refuses("a_resolve_into_a_volume", Rule::InvalidAttachment, "volume", |cx| {
        begin(cx, samples(cx, RGBA)?.loaded().resolve(&slice(cx)?))
    });
    t.refuses("a_resolve_of_integers", Rule::FormatUnsupported, "RESOLVE", |cx| {
        begin(cx, samples(cx, Format::R8Uint)?.loaded().resolve(&target(cx, Format::R8Uint)?))
    });
    t.refuses("a_resolve_of_depth", Rule::InvalidAttachment, "resolve", |cx| {
        begin(cx, samples(cx, DEPTH)?.loaded().resolve(&target(cx, DEPTH)?))
    });
    t.accepts("a_slice_beside_a_depth_target", |cx| begin(cx, (slice(cx)?.loaded(), target(cx, DEPTH)?.loaded())));
    t.accepts("a_gap_before_the_only_target", |cx| {
        begin(cx, RenderPassDesc::new().skip_color().color(target(cx, RGBA)?.loaded().discard()))
    });
    t.accepts("a_discard_beside_a_read_only_aspect", |cx| {
        begin(cx, target(cx, BOTH)?.loaded().read_only_depth().discard())
    });
    t.accepts("a_clear_colour_past_a_formats_range", |cx| {
        begin(cx, target(cx, RGBA)?.cleared([-1e30, 1e30, 2.0, -2.0]))
    });

    t.refuses("one_texture_attached_twice", Rule::UsageConflict, "drawn to and also drawn to", |cx| {
        let texture = target(cx, RGBA)?;
        begin(cx, colors(texture.loaded(), texture.loaded()))
    });
    t.refuses("two_resolves_into_one_texture", Rule::UsageConflict, "drawn to and also drawn to", |cx| {
        let into = target(cx, RGBA)?;
        begin(cx, colors(samples(cx, RGBA)?.loaded().resolve(&into), samples(cx, RGBA)?.loaded().resolve(&into)))
    });
    t.refuses("sampling_the_target", Rule::UsageConflict, "drawn to and also read", |cx| {
        let texture = target(cx, RGBA)?;
        sampling(cx, cx.cover_desc(BLIT)?.color(RGBA), &texture, texture.loaded().into())
    });
    t.refuses("sampling_the_resolve_target", Rule::UsageConflict, "drawn to and also read", |cx| {
        let texture = target(cx, RGBA)?;
        sampling(
            cx,
            cx.cover_desc(BLIT)?.color(RGBA).samples(4),
            &texture,
            samples(cx, RGBA)?.loaded().resolve(&texture).into(),
        )
    });
    t.refuses("sampling_writable_depth", Rule::UsageConflict, "drawn to and also read", |cx| {
        let (texture, untouched) = (target(cx, DEPTH)?, DepthStencil::new(DEPTH).read_only_depth());
        sampling(cx, cx.cover_desc(BLIT)?.depth(untouched), &texture, texture.loaded().into())
    });
    t.refuses("vertices_that_the_pass_writes", Rule::UsageConflict, "storage and also read", |cx| {
        after_a_write(cx, |pass, buffer| _ = pass.vertices(0, buffer.slice(..4)))
    });
    t.refuses("indices_that_the_pass_writes", Rule::UsageConflict, "storage and also read", |cx| {
        after_a_write(cx, |pass, buffer| _ = pass.indices(buffer, U16))
    });
    t.accepts("two_draws_that_write_one_buffer", |cx| after_a_write(cx, |pass, _| _ = pass.draw(0..3)));

    t.refuses("a_pipeline_for_another_format", Rule::TargetMismatch, "R8Unorm", |cx| {
        drawing(cx, RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::R8Unorm), |_, _| {})
    });
    t.refuses("a_pipeline_for_other_samples", Rule::TargetMismatch, "4 samples", |cx| {
        drawing(cx, mesh(cx)?.samples(4), |_, _| {})
    });
    t.refuses("a_pipeline_for_missing_depth", Rule::TargetMismatch, "Depth32Float", |cx| {
        drawing(cx, mesh(cx)?.depth(DEPTH), |_, _| {})
    });
    t.refuses("a_write_to_read_only_depth", Rule::TargetMismatch, "read-only", |cx| {
        testing(cx, DEPTH.into(), target(cx, DEPTH)?.loaded().read_only_depth())
    });
    t.refuses("a_write_to_read_only_stencil", Rule::TargetMismatch, "read-only", |cx| {
        let state =
            DepthStencil::new(BOTH).stencil(StencilFace::IGNORE, StencilFace::new(Compare::Always, StencilOp::Zero));
        testing(cx, state, target(cx, BOTH)?.loaded().read_only_stencil())
    });
    t.accepts("a_masked_write_to_read_only_stencil", |cx| {
        let face = StencilFace::new(Compare::Always, StencilOp::Zero);
        testing(
            cx,
            DepthStencil::new(BOTH).stencil(face, face).stencil_masks(255, 0),
            target(cx, BOTH)?.loaded().read_only_stencil(),
        )
    });

    t.refuses("a_draw_with_no_pipeline", Rule::MissingPipeline, "draw", |cx| {
        in_pass(cx, |pass, _| _ = pass.draw(0..0))
    });
    t.refuses("a_dispatch_with_no_pipeline", Rule::MissingPipeline, "dispatch", |cx| {
        cx.compute(|pass| _ = pass.dispatch(0, 0, 0))
    });
    t.refuses("a_draw_with_no_vertices", Rule::MissingBuffer, "slot 0", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(1, buffer).draw(0..3))
    });
    t.refuses("a_draw_with_no_indices", Rule::MissingBuffer, "no index buffer", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(0, buffer).draw_indexed(0..3))
    });
    t.refuses("a_strip_with_indices_of_another_width", Rule::MissingBuffer, "Some(Uint32)", |cx| {
        let strip = mesh(cx)?.topology(Topology::TriangleStrip(Some(IndexFormat::Uint32)));
        drawing(cx, strip, |pass, buffer| _ = pass.vertices(0, buffer).indices(buffer, U16).draw_indexed(0..3))
    });
    t.refuses("a_draw_past_its_indices", Rule::DrawRange, "19 indices", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(0, buffer).indices(buffer, U16).draw_indexed(16..19))
    });
    t.refuses("a_draw_past_its_instances", Rule::DrawRange, "4 instances", |cx| {
        let desc = mesh(cx)?.vertex_buffer(VertexBufferDesc::per_instance().attribute("position"));
        drawing(cx, desc, |pass, buffer| _ = pass.vertices(0, buffer).draw_instanced(0..3, 3..4))
    });
    t.refuses("a_draw_of_the_most_vertices", Rule::DrawRange, "4294967295", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(0, buffer).draw(0..u32::MAX))
    });
    t.refuses("a_draw_from_a_slice_that_replaced_a_longer_one", Rule::DrawRange, "0 are bound", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(0, buffer).vertices(0, buffer.slice(36..)).draw(0..1))
    });
    t.refuses("a_draw_that_runs_backwards", Rule::DrawRange, "backwards", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| _ = pass.vertices(0, buffer).draw(Range { start: 3, end: 0 }))
    });
    t.refuses("a_slot_past_the_last", Rule::LimitExceeded, "max_vertex_buffers", |cx| {
        in_pass(cx, |pass, buffer| _ = pass.vertices(8, buffer))
    });
    t.refuses("vertices_from_the_middle_of_a_word", Rule::Misaligned, "set vertices", |cx| {
        in_pass(cx, |pass, buffer| _ = pass.vertices(0, buffer.slice(2..)))
    });
    t.refuses("vertices_past_the_end", Rule::OutOfBounds, "0..40", |cx| {
        in_pass(cx, |pass, buffer| _ = pass.vertices(0, buffer.slice(..40)))
    });
    t.refuses("indices_from_the_middle_of_one", Rule::Misaligned, "set indices", |cx| {
        in_pass(cx, |pass, buffer| _ = pass.indices(buffer.slice(1..), U16))
    });
    t.refuses("vertices_without_the_usage", Rule::MissingUsage, "VERTEX", |cx| {
        let buffer = cx.buffer(BufferUsage::INDEX, 4)?;
        cx.render(target(cx, RGBA)?.loaded(), |pass| _ = pass.vertices(0, &buffer))
    });
    t.refuses("indices_without_the_usage", Rule::MissingUsage, "INDEX", |cx| {
        let buffer = cx.buffer(BufferUsage::VERTEX, 4)?;
        cx.render(target(cx, RGBA)?.loaded(), |pass| _ = pass.indices(&buffer, U16))
    });
    t.accepts("an_index_slice_that_ends_within_an_index", |cx| {
        drawing(cx, mesh(cx)?, |pass, buffer| {
            _ = pass.vertices(0, buffer).indices(buffer.slice(2..9), U16).draw_indexed(0..3)
        })
    });

    t.refuses("a_viewport_of_negative_height", Rule::InvalidPassState, "-4.0", |cx| {
        in_pass(cx, |pass, _| _ = pass.viewport(0.0, 4.0, 4.0, -4.0, 0.0..1.0))
    });
    t.refuses("a_viewport_past_the_largest_texture", Rule::InvalidPassState, "8193", |cx| {
        in_pass(cx, |pass, _| _ = pass.viewport(0.0, 0.0, 8193.0, 4.0, 0.0..1.0))
    });
    t.refuses("a_viewport_far_away", Rule::InvalidPassState, "16383", |cx| {
        in_pass(cx, |pass, _| _ = pass.viewport(16383.0, 0.0, 1.0, 4.0, 0.0..1.0))
    });
    t.refuses("a_viewport_that_is_no_number", Rule::InvalidPassState, "NaN", |cx| {
        in_pass(cx, |pass, _| _ = pass.viewport(f32::NAN, 0.0, 4.0, 4.0, 0.0..1.0))
    });
    t.refuses("a_falling_range_of_depth", Rule::InvalidPassState, "[1.0, 0.0]", |cx| {
        in_pass(cx, |pass, _| _ = pass.viewport(0.0, 0.0, 4.0, 4.0, Range { start: 1.0, end: 0.0 }))
    });
    t.refuses("a_scissor_whose_end_overflows", Rule::InvalidPassState, "Scissor", |cx| {
        in_pass(cx, |pass, _| _ = pass.scissor(u32::MAX, 0, 2, 2))
    });
    t.refuses("an_endless_blend_constant", Rule::InvalidPassState, "inf", |cx| {
        in_pass(cx, |pass, _| _ = pass.blend_constant([1e300; 4]))
    });
    t.refuses("a_pass_with_an_open_group", Rule::DebugGroup, "still open", |cx| {
        in_pass(cx, |pass, _| _ = pass.push_debug_group("a"))
    });
    t.refuses("a_pop_of_the_encoders_group_in_a_pass", Rule::DebugGroup, "in this pass", |cx| {
        cx.record(|encoder| {
            encoder.push_debug_group("a")?;
            encoder.compute().pop_debug_group();
            Ok(())
        })
    });
}
