//! Each limit can be reached, and one more is refused.

use rhi_core::{
    BindingType, BufferUsage, Format, LayoutEntry, Limits, RenderPassDesc, RenderPipelineDesc, Result, Rule,
    SampleType, SamplerType, Stages, StorageAccess, TextureDesc, Topology, VertexBufferDesc, VertexFormat,
    ViewDimension,
};

use super::shaders::GREEN_MESH;
use crate::*;

/// Asks for an amount of what a limit bounds.
type Ask = fn(&Cx, u32) -> Result<()>;

macro_rules! limit {
    ($name:ident) => {
        (stringify!($name), |limits| limits.$name as u32)
    };
}

/// Adds a case for a limit, of which `step` more is too much.
fn add(group: &mut Group, (name, limit): (&str, fn(&Limits) -> u32), step: u32, ask: Ask) {
    group.add(format!("a_limit_is_exact::{name}"), async move |cx| {
        let most = limit(cx.limits());
        ask(cx, most).map_err(|error| Stop::from(error).about(format_args!("at {most}")))?;
        same(ask(cx, most + step).map_err(|error| error.rule()), Err(Rule::LimitExceeded))?;
        let cx = cx.portable().await?;
        cx.refused(ask(&cx, limit(cx.limits()) + step), Rule::LimitExceeded)
    });
}

fn texture(cx: &Cx, desc: TextureDesc) -> Result<()> {
    cx.texture(&desc).map(drop)
}

/// Makes a layout of `count` bindings.
fn bindings(cx: &Cx, count: u32, stages: Stages, ty: BindingType) -> Result<()> {
    let entries: Vec<_> = (0..count).map(|binding| LayoutEntry::new(binding, stages, ty)).collect();
    cx.group_layout(&entries).map(drop)
}

fn workgroup(cx: &Cx, size: [u32; 3]) -> Result<()> {
    cx.kernel(&format!("@compute @workgroup_size({}, {}, {}) fn main() {{}}", size[0], size[1], size[2])).map(drop)
}

fn kernel(cx: &Cx, declaration: &str, statement: &str) -> Result<()> {
    cx.kernel(&format!("{declaration}; @compute @workgroup_size(1) fn main() {{ {statement}; }}")).map(drop)
}

fn members(count: u32, ty: &str) -> String {
    (0..count).map(|location| format!("@location({location}) a{location}: {ty},")).collect()
}

/// A pipeline with `count` vertex inputs.
fn inputs(cx: &Cx, count: u32) -> Result<RenderPipelineDesc> {
    let vertex =
        format!("@vertex fn main({}) -> @builtin(position) vec4f {{ return vec4f(a0); }}", members(count, "f32"));
    Ok(RenderPipelineDesc::new(&cx.shader(&vertex)?).depth(Format::Depth16Unorm))
}

fn varyings(cx: &Cx, count: u32, topology: Topology) -> Result<()> {
    let shader = cx.shader(&format!(
        "struct Many {{ {} @builtin(position) at: vec4f }}
        @vertex fn vertex() -> Many {{ return Many(); }}
        @fragment fn fragment(in: Many) -> @location(0) vec4f {{ return in.a0; }}",
        members(count, "vec4f")
    ))?;
    cx.render_pipeline(&RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm).topology(topology)).map(drop)
}

/// Clears one target of each format in one pass.
fn targets(cx: &Cx, formats: &[Format]) -> Result<()> {
    let targets =
        formats.iter().map(|&format| cx.texture(&TextureDesc::target(format, 1, 1))).collect::<Result<Vec<_>>>()?;
    cx.render(targets.iter().fold(RenderPassDesc::new(), |pass, target| pass.color(target)), |_| {})
}

pub fn cases(group: &mut Group) {
    const R8: Format = Format::R8Unorm;
    const D2: ViewDimension = ViewDimension::D2;
    const COMPUTE: Stages = Stages::COMPUTE;
    add(group, limit!(max_texture_size_1d), 1, |cx, n| texture(cx, TextureDesc::line(R8, n)));
    add(group, limit!(max_texture_size_2d), 1, |cx, n| {
        let target = cx.texture(&TextureDesc::target(R8, n, 1).mips())?;
        let (side, past) = (n as f32, 2.0 * n as f32);
        cx.render(target.loaded(), |pass| {
            pass.viewport(-past, -past, side, side, 0.0..1.0).viewport(side - 1.0, side - 1.0, side, side, 1.0..1.0);
        })
    });
    add(group, limit!(max_texture_size_3d), 1, |cx, n| texture(cx, TextureDesc::volume(R8, 1, 1, n)));
    add(group, limit!(max_texture_layers), 1, |cx, n| texture(cx, TextureDesc::array(R8, 1, 1, n)));
    add(group, limit!(max_groups), 1, |cx, n| {
        kernel(cx, &format!("@group({}) @binding(0) var<uniform> a: u32", n - 1), "_ = a + 1")
    });
    add(group, limit!(max_bindings_per_group), 1, |cx, n| {
        kernel(cx, &format!("@group(0) @binding({}) var<uniform> a: u32", n - 1), "_ = a + 1")
    });
    add(group, limit!(max_dynamic_uniform_buffers), 1, |cx, n| {
        bindings(cx, n, COMPUTE, BindingType::Uniform { dynamic: true })
    });
    add(group, limit!(max_dynamic_storage_buffers), 1, |cx, n| {
        bindings(cx, n, COMPUTE, BindingType::Storage { writable: true, dynamic: true })
    });
    add(group, limit!(max_sampled_textures_per_stage), 1, |cx, n| {
        bindings(cx, n, Stages::all(), BindingType::Texture { dimension: D2, sample: SampleType::Float })
    });
    add(group, limit!(max_samplers_per_stage), 1, |cx, n| {
        bindings(cx, n, Stages::all(), BindingType::Sampler(SamplerType::Filtering))
    });
    add(group, limit!(max_uniform_buffers_per_stage), 1, |cx, n| {
        bindings(cx, n, Stages::all(), BindingType::Uniform { dynamic: false })
    });
    add(group, limit!(max_storage_buffers_per_stage), 1, |cx, n| {
        bindings(cx, n, Stages::all(), BindingType::Storage { writable: false, dynamic: false })
    });
    add(group, limit!(max_storage_textures_per_stage), 1, |cx, n| {
        let ty = BindingType::StorageTexture { dimension: D2, format: Format::R32Uint, access: StorageAccess::Write };
        bindings(cx, n, COMPUTE | Stages::FRAGMENT, ty)
    });
    add(group, limit!(max_uniform_binding_size), 16, |cx, n| {
        let pipeline = cx.kernel(
            "@group(0) @binding(0) var<uniform> a: u32; @compute @workgroup_size(1) fn main() { _ = a + 1; }",
        )?;
        pipeline.group(0).bind("a", cx.buffer(BufferUsage::UNIFORM, n.into())?.slice(..)).build().map(drop)
    });
    add(group, limit!(max_storage_binding_size), 4, |cx, n| {
        kernel(cx, &format!("@group(0) @binding(0) var<storage> a: array<u32, {}>", n / 4), "_ = a[0] + 1")
    });
    add(group, limit!(max_vertex_buffers), 1, |cx, n| {
        let slot = |desc: RenderPipelineDesc, _| desc.vertex_buffer(VertexBufferDesc::per_vertex());
        let desc = (1..n).fold(inputs(cx, 1)?, slot).vertex_buffer(VertexBufferDesc::per_vertex().attribute("a0"));
        cx.render_pipeline(&desc).map(drop)
    });
    add(group, limit!(max_vertex_attributes), 1, |cx, n| cx.render_pipeline(&inputs(cx, n)?).map(drop));
    add(group, limit!(max_vertex_stride), 4, |cx, n| {
        let buffer = VertexBufferDesc::per_vertex().attribute_at("position", VertexFormat::Float32, n - 4).stride(n);
        cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(R8).vertex_buffer(buffer)).map(drop)
    });
    add(group, limit!(max_inter_stage_variables), 1, |cx, n| varyings(cx, n, Topology::Triangles));
    add(group, limit!(max_color_attachments), 1, |cx, n| targets(cx, &vec![R8; n as usize]));
    add(group, limit!(max_workgroup_storage), 16, |cx, n| {
        kernel(cx, &format!("var<workgroup> a: array<vec4u, {}>", n / 16), "a[1].x = 1")
    });
    add(group, limit!(max_workgroup_size_x), 1, |cx, n| workgroup(cx, [n, 1, 1]));
    add(group, limit!(max_workgroup_size_y), 1, |cx, n| workgroup(cx, [1, n, 1]));
    add(group, limit!(max_workgroup_size_z), 1, |cx, n| workgroup(cx, [1, 1, n]));
    add(group, limit!(max_workgroup_invocations), 4, |cx, n| workgroup(cx, [n / 4, 2, 2]));
    add(group, limit!(max_workgroups_per_axis), 1, |cx, n| {
        let pipeline = cx.kernel("@compute @workgroup_size(1) fn main() {}")?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).dispatch(1, n, 1))
    });
    add(group, limit!(max_immediate_size), 4, |cx, n| {
        cx.compute(|pass| _ = pass.immediates(0, &vec![0u8; n as usize]))
    });
    let for_points = |limits: &Limits| limits.max_inter_stage_variables - 1;
    add(group, ("a_point_takes_an_inter_stage_variable", for_points), 1, |cx, n| varyings(cx, n, Topology::Points));
    add!(group, colour_bytes_are_counted_as_webgpu_counts_them, a_buffer_past_the_limit_is_refused);
}

async fn colour_bytes_are_counted_as_webgpu_counts_them(cx: &Cx) -> Outcome {
    use Format::{R8Unorm, R32Uint, Rgba8Unorm, Rgba32Uint};
    let cx = cx.portable().await?;
    // RGBA8 counts as 8 bytes, and a 32-bit channel starts at a multiple of 4.
    targets(&cx, &[Rgba8Unorm; 4])?;
    targets(&cx, &[Rgba32Uint, R32Uint, Rgba8Unorm, R8Unorm, R8Unorm])?;
    cx.refused_naming(targets(&cx, &[Rgba8Unorm; 5]), Rule::LimitExceeded, &["40", "32"])?;
    cx.refused(targets(&cx, &[R8Unorm, R32Uint, Rgba8Unorm, Rgba32Uint, R8Unorm]), Rule::LimitExceeded)
}

async fn a_buffer_past_the_limit_is_refused(cx: &Cx) -> Outcome {
    let cx = cx.portable().await?;
    cx.refused(cx.buffer(BufferUsage::VERTEX, (256 << 20) + 1), Rule::LimitExceeded)?;
    cx.refused(cx.buffer(BufferUsage::VERTEX, u64::MAX), Rule::LimitExceeded)
}
