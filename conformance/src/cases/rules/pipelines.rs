//! Shaders, and the state of pipelines.

use rhi_core::{
    Blend, BlendFactor, BlendOp, Channels, ColorTarget, Compare, ComputePipelineDesc, DepthStencil, RenderPipelineDesc,
    StencilFace, StencilOp, Topology, VertexBufferDesc, VertexFormat,
};

use super::*;
use crate::cases::shaders::{GREEN_MESH, INCREMENT};

type Change = fn(RenderPipelineDesc) -> RenderPipelineDesc;

/// Makes a pipeline of [`GREEN_MESH`], which has no target until `change` gives it one.
fn mesh(cx: &Cx, change: Change) -> Result<()> {
    cx.render_pipeline(&change(RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?))).map(drop)
}

fn fed(cx: &Cx, buffer: VertexBufferDesc) -> Result<()> {
    cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(RGBA).vertex_buffer(buffer)).map(drop)
}

fn position_at(format: VertexFormat, offset: u32) -> VertexBufferDesc {
    VertexBufferDesc::per_vertex().attribute_at("position", format, offset)
}

/// Makes a pipeline around a fragment stage. Its vertex stage writes a `vec2f` at location 0.
fn shaded(cx: &Cx, fragment: &str, change: Change) -> Result<()> {
    cx.render_pipeline(&change(cx.cover_desc(fragment)?)).map(drop)
}

fn reading(cx: &Cx, input: &str) -> Result<()> {
    shaded(cx, &format!("@fragment fn main({input}) -> @location(0) vec4f {{ return vec4f(); }}"), |d| d.color(RGBA))
}

fn writing(ty: &str) -> String {
    format!("@fragment fn main() -> @location(0) {ty} {{ return {ty}(); }}")
}

fn overridden(cx: &Cx, change: fn(ComputePipelineDesc) -> ComputePipelineDesc) -> Result<()> {
    let shader = cx.shader("override width: u32; @compute @workgroup_size(width) fn main() {}")?;
    cx.compute_pipeline(&change(ComputePipelineDesc::new(&shader))).map(drop)
}

fn blended(format: Format, factor: BlendFactor) -> ColorTarget {
    ColorTarget::new(format).blend(Blend::both(BlendOp::Add(factor, BlendFactor::One)))
}

pub fn rows(t: &mut Table) {
    t.refuses("a_shader_nested_too_deeply", Rule::ShaderTooLarge, "nested", |cx| {
        cx.shader(&format!("const a = {}1{};", "(".repeat(999), ")".repeat(999))).map(drop)
    });
    t.refuses("a_uniform_array_of_scalars", Rule::InvalidLayout, "`a`", |cx| {
        cx.shader("@group(0) @binding(0) var<uniform> a: array<f32, 4>;").map(drop)
    });
    t.refuses("a_stage_with_no_entry_point", Rule::EntryPoint, "no compute entry point", |cx| {
        cx.kernel(GREEN_MESH).map(drop)
    });
    t.refuses("a_choice_of_entry_points", Rule::EntryPoint, "2 compute", |cx| {
        cx.kernel(&format!("{INCREMENT} @compute @workgroup_size(1) fn other() {{}}")).map(drop)
    });
    t.refuses("a_misspelt_entry_point", Rule::EntryPoint, "Did you mean `vertex`", |cx| {
        mesh(cx, |d| d.color(RGBA).vertex_entry("vertx"))
    });
    t.refuses("an_entry_point_of_another_stage", Rule::EntryPoint, "not a fragment", |cx| {
        mesh(cx, |d| d.color(RGBA).fragment_entry("vertex"))
    });
    t.refuses("two_variables_in_one_slot", Rule::BindingCollision, "`a` and `b`", |cx| {
        let wgsl = "@group(0) @binding(0) var<uniform> a: u32; @group(0) @binding(0) var<uniform> b: u32;
            @compute @workgroup_size(1) fn main() { _ = a + b; }";
        cx.kernel(wgsl).map(drop)
    });
    t.refuses("stages_that_disagree_on_a_slot", Rule::BindingCollision, "one type", |cx| {
        let wgsl = "@group(0) @binding(0) var<uniform> a: vec4f; @group(0) @binding(0) var<storage> b: vec4f;
            @vertex fn vertex() -> @builtin(position) vec4f { return a; }
            @fragment fn fragment() -> @location(0) vec4f { return b; }";
        cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(wgsl)?).color(RGBA)).map(drop)
    });
    t.refuses("writable_storage_in_a_vertex_stage", Rule::VertexStageWrites, "`a`", |cx| {
        let wgsl = "@group(0) @binding(0) var<storage, read_write> a: vec4f;
            @vertex fn vertex() -> @builtin(position) vec4f { return a; }";
        cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(wgsl)?).depth(DEPTH)).map(drop)
    });
    t.refuses("an_override_with_no_value", Rule::Override, "no value", |cx| overridden(cx, |d| d));
    t.refuses("an_unknown_override", Rule::Override, "Did you mean `width`", |cx| {
        overridden(cx, |d| d.constant("widht", 1))
    });
    t.refuses("an_override_out_of_range", Rule::Override, "-1", |cx| overridden(cx, |d| d.constant("width", -1)));
    t.refuses("an_override_that_empties_a_workgroup", Rule::Override, "overrides", |cx| {
        overridden(cx, |d| d.constant("width", 0))
    });
    t.refuses("an_override_past_a_limit", Rule::LimitExceeded, "257", |cx| {
        overridden(cx, |d| d.constant("width", 257))
    });

    t.refuses("an_input_with_no_attribute", Rule::VertexLayout, "by 0", |cx| fed(cx, VertexBufferDesc::per_vertex()));
    t.refuses("an_input_with_two_attributes", Rule::VertexLayout, "by 2", |cx| {
        fed(cx, position_at(VertexFormat::Float32, 0).attribute("position"))
    });
    t.refuses("an_attribute_with_no_input_or_format", Rule::VertexLayout, "no input `positon`", |cx| {
        fed(cx, VertexBufferDesc::per_vertex().attribute("positon"))
    });
    t.refuses("integers_for_a_float_input", Rule::VertexLayout, "yields Uint", |cx| {
        fed(cx, position_at(VertexFormat::Uint32, 0))
    });
    t.refuses("an_attribute_past_the_stride", Rule::VertexLayout, "stride is 8", |cx| {
        fed(cx, position_at(VertexFormat::Float32x3, 0).stride(8))
    });
    t.refuses("an_attribute_at_an_odd_offset", Rule::Misaligned, "offset of `position`", |cx| {
        fed(cx, position_at(VertexFormat::Float32, 2))
    });
    t.refuses("a_stride_of_part_of_a_word", Rule::Misaligned, "stride", |cx| {
        fed(cx, position_at(VertexFormat::Unorm8, 0).stride(2))
    });
    t.refuses("an_offset_that_overflows", Rule::LimitExceeded, "end of `position`", |cx| {
        fed(cx, position_at(VertexFormat::Float32, u32::MAX - 3).stride(0))
    });
    t.refuses("a_varying_that_is_not_written", Rule::StageInterface, "does not write", |cx| {
        reading(cx, "@location(1) a: f32")
    });
    t.refuses("a_varying_of_another_type", Rule::StageInterface, "written as", |cx| reading(cx, "@location(0) a: f32"));
    t.refuses("a_varying_of_another_interpolation", Rule::StageInterface, "written as", |cx| {
        reading(cx, "@location(0) @interpolate(flat) a: vec2f")
    });

    t.refuses("a_pipeline_with_no_target", Rule::InvalidPipelineState, "no target", |cx| mesh(cx, |d| d.skip_color()));
    t.refuses("a_pipeline_of_two_samples", Rule::SampleCount, "2 samples", |cx| mesh(cx, |d| d.color(RGBA).samples(2)));
    t.refuses("depth_as_a_colour_target", Rule::InvalidPipelineState, "to `depth`", |cx| mesh(cx, |d| d.color(DEPTH)));
    t.refuses("colour_as_the_depth_target", Rule::InvalidPipelineState, "to `color`", |cx| mesh(cx, |d| d.depth(RGBA)));
    t.refuses("a_target_that_cannot_be_drawn_to", Rule::FormatUnsupported, "RENDER", |cx| {
        mesh(cx, |d| d.color(Format::Rgba8Snorm))
    });
    t.refuses("a_target_that_cannot_be_multisampled", Rule::FormatUnsupported, "MULTISAMPLE", |cx| {
        mesh(cx, |d| d.color(Format::Rg32Float).samples(4))
    });
    t.refuses("a_target_that_cannot_blend", Rule::FormatUnsupported, "BLEND", |cx| {
        mesh(cx, |d| d.color(blended(Format::R32Float, BlendFactor::One)))
    });
    t.refuses("an_unknown_channel", Rule::InvalidPipelineState, "unknown channels", |cx| {
        mesh(cx, |d| d.color(ColorTarget::new(RGBA).channels(Channels::from_bits_retain(16))))
    });
    t.refuses("a_second_source_without_the_feature", Rule::MissingFeature, "DUAL_SOURCE", |cx| {
        mesh(cx, |d| d.color(blended(RGBA, BlendFactor::Src1)))
    });
    t.refuses("colour_with_no_fragment_stage", Rule::FragmentOutput, "no fragment stage", |cx| {
        mesh(cx, |d| d.color(RGBA).without_fragment())
    });
    t.refuses("a_written_target_with_no_output", Rule::FragmentOutput, "no output", |cx| {
        mesh(cx, |d| d.color(RGBA).color(RGBA))
    });
    t.refuses("floats_for_an_integer_target", Rule::FragmentOutput, "Uint", |cx| mesh(cx, |d| d.color(Format::R8Uint)));
    t.refuses("an_output_of_too_few_channels", Rule::FragmentOutput, "needs 4", |cx| {
        shaded(cx, &writing("vec3f"), |d| d.color(RGBA))
    });
    t.refuses("blending_by_an_alpha_that_is_not_written", Rule::FragmentOutput, "needs 4", |cx| {
        shaded(cx, &writing("f32"), |d| d.color(blended(Format::R8Unorm, BlendFactor::SrcAlpha)))
    });
    t.refuses("frag_depth_with_no_depth", Rule::FragmentOutput, "frag_depth", |cx| {
        shaded(cx, "@fragment fn main() -> @builtin(frag_depth) f32 { return 0; }", |d| d.depth(Format::Stencil8))
    });
    t.refuses("coverage_of_one_sample", Rule::InvalidPipelineState, "1 samples", |cx| {
        mesh(cx, |d| d.color(RGBA).alpha_to_coverage())
    });
    t.refuses("coverage_from_a_target_with_no_alpha", Rule::InvalidPipelineState, "R8Unorm", |cx| {
        mesh(cx, |d| d.color(Format::R8Unorm).samples(4).alpha_to_coverage())
    });
    t.refuses("coverage_beside_a_written_mask", Rule::InvalidPipelineState, "sample_mask", |cx| {
        let fragment = "struct Out { @location(0) a: vec4f, @builtin(sample_mask) b: u32 }
            @fragment fn main() -> Out { return Out(); }";
        shaded(cx, fragment, |d| d.color(RGBA).samples(4).alpha_to_coverage())
    });
    t.refuses("a_depth_test_with_no_depth", Rule::InvalidPipelineState, "depth is tested", |cx| {
        mesh(cx, |d| d.depth(DepthStencil::new(Format::Stencil8).compare(Compare::Less)))
    });
    t.refuses("a_stencil_test_with_no_stencil", Rule::InvalidPipelineState, "stencil is tested", |cx| {
        mesh(cx, |d| {
            d.depth(
                DepthStencil::new(DEPTH).stencil(StencilFace::IGNORE, StencilFace::new(Compare::Less, StencilOp::Keep)),
            )
        })
    });
    t.refuses("a_bias_for_lines", Rule::InvalidPipelineState, "Lines", |cx| {
        mesh(cx, |d| d.depth(DepthStencil::new(DEPTH).bias(1, 0.0, 0.0)).topology(Topology::Lines))
    });
    t.refuses("a_bias_that_is_no_number", Rule::InvalidPipelineState, "NaN", |cx| {
        mesh(cx, |d| d.depth(DepthStencil::new(DEPTH).bias(0, f32::NAN, 0.0)))
    });
    t.accepts("a_colour_output_with_only_a_depth_target", |cx| mesh(cx, |d| d.depth(DEPTH)));
    t.accepts("a_gap_with_no_fragment_stage", |cx| mesh(cx, |d| d.skip_color().depth(DEPTH).without_fragment()));
    t.accepts("a_bias_with_only_stencil", |cx| {
        mesh(cx, |d| d.depth(DepthStencil::new(Format::Stencil8).bias(1, 1.0, 1.0)))
    });
    add!(t.0, a_second_source_is_written_and_has_one_target);
}

async fn a_second_source_is_written_and_has_one_target(cx: &Cx) -> Outcome {
    cx.needs(rhi_core::Features::DUAL_SOURCE_BLENDING)?;
    let both = "enable dual_source_blending;
        struct Both { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f }
        @fragment fn main() -> Both { return Both(); }";
    cx.refused_naming(
        mesh(cx, |d| d.color(blended(RGBA, BlendFactor::Src1))),
        Rule::FragmentOutput,
        &["second source"],
    )?;
    let two = shaded(cx, both, |d| d.color(RGBA).color(ColorTarget::new(RGBA).channels(Channels::empty())));
    cx.refused_naming(two, Rule::FragmentOutput, &["2 colour targets"]).map(drop)
}
