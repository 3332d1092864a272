//! A feature that is off is refused, and portable mode turns off all that WebGPU does not promise.

use rhi_core::{
    DepthStencil, Features, Format, FormatCaps, Limits, Result, Rule, SamplerDesc, TextureDesc, TextureUsage, ViewDesc,
};

use super::mesh::mesh;
use super::shaders::BLIT;
use crate::*;

type Use = fn(&Cx) -> Result<()>;

fn texture(cx: &Cx, desc: TextureDesc) -> Result<()> {
    cx.texture(&desc).map(drop)
}

fn kernel(cx: &Cx, head: &str, value: &str) -> Result<()> {
    let main = format!("@compute @workgroup_size(1) fn main() {{ out = u32({value}); }}");
    cx.kernel(&format!("{head} @group(0) @binding(0) var<storage, read_write> out: u32; {main}")).map(drop)
}

/// A compute stage that evaluates `value` of a texture `t` of type `ty`.
fn reader(cx: &Cx, ty: &str, value: &str) -> Result<()> {
    kernel(cx, &format!("@group(0) @binding(1) var t: {ty};"), value)
}

const USES: [(Features, Use); 27] = [
    (Features::TEXTURE_BC, |cx| texture(cx, TextureDesc::new(Format::Bc7RgbaUnorm, 4, 4))),
    (Features::TEXTURE_ETC2, |cx| texture(cx, TextureDesc::new(Format::EacR11Unorm, 4, 4))),
    (Features::TEXTURE_ASTC, |cx| texture(cx, TextureDesc::new(Format::Astc4x4Unorm, 4, 4))),
    (Features::TEXTURE_NORM16, |cx| texture(cx, TextureDesc::new(Format::R16Unorm, 1, 1))),
    (Features::DEPTH32_STENCIL8, |cx| texture(cx, TextureDesc::target(Format::Depth32FloatStencil8, 1, 1))),
    (Features::TWIN_VIEWS, |cx| texture(cx, TextureDesc::new(Format::Rgba8Unorm, 1, 1).twin_views())),
    (Features::CUBE_ARRAYS, |cx| texture(cx, TextureDesc::cube_array(Format::R8Unorm, 1, 1))),
    (Features::DEPTH_CLAMP, |cx| cx.render_pipeline(&mesh(cx)?.depth_clamp()).map(drop)),
    (Features::SHADER_F16, |cx| kernel(cx, "enable f16;", "f16(out) * 2")),
    (Features::SUBGROUPS, |cx| kernel(cx, "", "subgroupAdd(out)")),
    (Features::IMMEDIATES, |cx| kernel(cx, "var<immediate> given: u32;", "given")),
    (Features::MULTISAMPLED_READS, |cx| reader(cx, "texture_multisampled_2d<f32>", "textureNumSamples(t)")),
    (Features::BINDING_1D, |cx| reader(cx, "texture_1d<f32>", "textureDimensions(t)")),
    (Features::STORAGE_3D, |cx| reader(cx, "texture_storage_3d<r32uint, write>", "textureDimensions(t).z")),
    (Features::DEPTH_READS, |cx| reader(cx, "texture_depth_2d", "textureLoad(t, vec2(0), 0)")),
    (Features::LAYER_VIEWS, |cx| {
        let layer = cx.texture(&TextureDesc::array(Format::R8Unorm, 1, 1, 2))?.view(&ViewDesc::new().layer(1))?;
        cx.cover(BLIT, Format::Rgba8Unorm)?.group(0).bind("source", &layer).build().map(drop)
    }),
    (Features::CUBES_AMONG_LAYERS, |cx| {
        let cube = ViewDesc::new().layers(0..6).dimension(rhi_core::ViewDimension::Cube);
        cx.texture(&TextureDesc::array(Format::R8Unorm, 1, 1, 7))?.view(&cube).map(drop)
    }),
    (Features::SAMPLED_WITH_STORAGE, |cx| {
        let pipeline = cx.kernel(
            "@group(0) @binding(0) var a: texture_storage_2d<r32uint, read>;
            @group(0) @binding(1) var b: texture_2d<u32>;
            @compute @workgroup_size(1) fn main() { _ = textureLoad(a, vec2(0)) + textureLoad(b, vec2(0), 0); }",
        )?;
        let desc = TextureDesc::new(Format::R32Uint, 1, 1).usage(TextureUsage::STORAGE | TextureUsage::SAMPLED);
        let texture = cx.texture(&desc)?;
        let group = pipeline.group(0).bind("a", &texture).bind("b", &texture).build()?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))
    }),
    (Features::DEEP_LOOPS, |cx| {
        let loops = |depth, inner| format!("{}{inner}{}", "loop {".repeat(depth), "break; }".repeat(depth));
        let (inner, outer) = (loops(6, "out++;"), loops(7, "inner();"));
        kernel(cx, &format!("fn inner() {{ {inner} }} fn outer() -> u32 {{ {outer} return out; }}"), "outer()")
    }),
    (Features::ZERO_STRIDE, |cx| {
        let shader = cx.shader("@vertex fn main(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }")?;
        let buffer = rhi_core::VertexBufferDesc::per_vertex().attribute("at").stride(0);
        let desc = rhi_core::RenderPipelineDesc::new(&shader).vertex_buffer(buffer).depth(Format::Depth32Float);
        cx.render_pipeline(&desc).map(drop)
    }),
    (Features::STORAGE_MIPS, |cx| {
        let pipeline = cx.kernel(
            "@group(0) @binding(0) var t: texture_storage_2d<r32uint, write>;
            @compute @workgroup_size(1) fn main() { textureStore(t, vec2(0), vec4(1)); }",
        )?;
        let texture = cx.texture(&TextureDesc::new(Format::R32Uint, 2, 2).mip_count(2).usage(TextureUsage::STORAGE))?;
        pipeline.group(0).bind("t", &texture.view(&ViewDesc::new().mip(1))?).build().map(drop)
    }),
    (Features::WGSL_LAYOUT, |cx| {
        kernel(cx, "struct S { @size(8) a: u32, b: u32 } @group(0) @binding(1) var<storage> s: S;", "s.b")
    }),
    (Features::READ_ONLY_ATTACHMENTS, |cx| {
        let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 1, 1))?;
        cx.render(depth.loaded().read_only_depth(), |_| {})
    }),
    (Features::SAMPLE_MASK, |cx| cx.render_pipeline(&mesh(cx)?.samples(4).sample_mask(0b0101)).map(drop)),
    (Features::DEPTH_BIAS_CLAMP, |cx| {
        let state = DepthStencil::new(Format::Depth32Float).bias(1, 0.0, 0.5);
        cx.render_pipeline(&mesh(cx)?.depth(state)).map(drop)
    }),
    (Features::FLAT_FIRST, |cx| {
        let shader = cx.shader(
            "struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat, first) id: u32 }
            @vertex fn corner() -> Out { return Out(); }
            @fragment fn paint(in: Out) -> @location(0) u32 { return in.id; }",
        )?;
        cx.render_pipeline(&rhi_core::RenderPipelineDesc::new(&shader).color(Format::R32Uint)).map(drop)
    }),
    (Features::DUAL_SOURCE_BLENDING, |cx| {
        let fragment = "enable dual_source_blending;
            struct Both { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f }
            @fragment fn main() -> Both { return Both(); }";
        cx.cover(fragment, Format::Rgba8Unorm).map(drop)
    }),
];

pub fn cases(group: &mut Group) {
    for (feature, attempt) in USES {
        let name = feature.iter_names().next().map_or("", |(name, _)| name);
        group.add(format!("a_feature_works_only_while_it_is_on::{name}"), async move |cx| {
            if cx.features().contains(feature) {
                attempt(cx)?;
            }
            // One device serves every row, since opening one costs more than all of them.
            let bare = cx.with(|options| options.without(Features::all())).await?;
            cx.refused_naming(attempt(&bare), Rule::MissingFeature, &[name]).map(drop)
        });
    }
    add!(group, float32_is_filtered_only_with_its_feature, portable_mode_offers_no_more_than_webgpu_promises);
}

async fn float32_is_filtered_only_with_its_feature(cx: &Cx) -> Outcome {
    let bind = |cx: &Cx| {
        let fragment = "@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;
            @fragment fn main(in: Cover) -> @location(0) vec4f { return textureSample(t, s, in.uv); }";
        let (pipeline, linear) = (cx.cover(fragment, Format::Rgba8Unorm)?, cx.sampler(&SamplerDesc::linear())?);
        let texture = cx.texture(&TextureDesc::new(Format::R32Float, 1, 1))?;
        pipeline.group(0).bind("t", &texture).bind("s", &linear).build()
    };
    same(bind(cx).is_ok(), cx.features().contains(Features::FLOAT32_FILTERABLE))?;
    cx.refused(bind(&cx.portable().await?), Rule::Unfilterable)
}

async fn portable_mode_offers_no_more_than_webgpu_promises(cx: &Cx) -> Outcome {
    let cx = cx.portable().await?;
    same(cx.features() - Features::PORTABLE, Features::empty())?;
    same(cx.limits().intersection(&Limits::default()), *cx.limits())?;
    same(
        [cx.limits().uniform_alignment, cx.limits().storage_alignment, cx.limits().max_immediate_size],
        [256, 256, 0],
    )?;
    // Desktop GPUs can do each of these, and a browser need not.
    let lacks = [
        (Format::Bc1RgbaUnorm, FormatCaps::SAMPLE),
        (Format::R8Unorm, FormatCaps::STORAGE),
        (Format::Rgba8Unorm, FormatCaps::STORAGE_READ_WRITE),
        (Format::Rg11b10Ufloat, FormatCaps::RENDER),
        (Format::Rgba32Float, FormatCaps::BLEND | FormatCaps::FILTER | FormatCaps::MULTISAMPLE),
    ];
    lacks.into_iter().try_for_each(|(format, caps)| same(cx.format_caps(format) & caps, FormatCaps::empty()))
}
