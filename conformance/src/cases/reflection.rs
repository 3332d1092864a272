//! Layouts follow from the shader, whatever it leaves out and whichever language it is in.

use rhi_core::reflect::Module;
use rhi_core::{
    Buffer, BufferUsage, Compare, ComputePipelineDesc, Features, Format, RenderPipelineDesc, Resources, Rule, Sampler,
    SamplerDesc, Shader, Stages, Texture, TextureDesc,
};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        layout_entries_are_in_the_order_of_their_numbers,
        two_variables_at_one_slot_are_both_named,
        a_struct_binds_slots_that_are_declared_but_unused,
        a_group_that_is_skipped_needs_nothing_bound,
        an_unfilterable_texture_is_loaded_or_sampled_nearest,
        a_depth_texture_takes_a_plain_or_a_comparison_sampler,
        writable_storage_in_a_vertex_stage_is_named,
        glsl_stages_draw_with_std140_uniforms,
        glsl_pads_nested_structs_in_std140_and_not_in_std430,
    );
}

async fn layout_entries_are_in_the_order_of_their_numbers(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var<uniform> a: u32;
        @group(0) @binding(2) var<storage, read_write> c: u32;
        @group(0) @binding(1) var<storage> b: u32;
        @compute @workgroup_size(1) fn main() { c = a + b; }",
    )?;
    let numbers = pipeline.layout(0).map(|layout| layout.entries().iter().map(|entry| entry.binding).collect());
    same(numbers, Some(vec![0, 1, 2]))
}

async fn two_variables_at_one_slot_are_both_named(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> first: u32;
        @group(0) @binding(0) var<storage, read_write> second: u32;
        @compute @workgroup_size(1) fn main() { first = second; }",
    );
    cx.refused_naming(pipeline, Rule::BindingCollision, &["`first`", "`second`"]).map(drop)
}

async fn a_struct_binds_slots_that_are_declared_but_unused(cx: &Cx) -> Outcome {
    #[derive(Resources)]
    struct Material<'a> {
        #[rhi(name = "samp")]
        sampler: Sampler,
        albedo: Option<&'a Texture>,
        tint: &'a Buffer,
    }

    let source = "@group(0) @binding(0) var<uniform> tint: vec4f;
        @group(0) @binding(1) var albedo: texture_2d<f32>;
        @group(0) @binding(2) var samp: sampler;
        @fragment fn main() -> @location(0) vec4f { return tint; }";
    let pipeline = cx.cover(source, Format::Rgba8Unorm)?;
    let (tint, albedo) = (cx.buffer_from(BufferUsage::UNIFORM, &unit(GREEN))?, cx.target(1, 1)?);
    let material = Material { sampler: cx.sampler(&SamplerDesc::linear())?, albedo: Some(&albedo), tint: &tint };
    let group = pipeline.group(0).bind_all(&material).build()?;
    same(&pipeline.group(0).bind("tint", &tint).bind("albedo", &albedo).bind(2, &material.sampler).build()?, &group)?;

    let target = cx.target(2, 2)?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    cx.image(&target).await?.is_all(GREEN)?;

    let renamed = cx.cover(&source.replace("albedo", "albedos"), Format::Rgba8Unorm)?;
    cx.refused_naming(renamed.group(0).bind_all(&material).build(), Rule::UnknownBinding, &["`albedo`", "`albedos`"])?;
    renamed.group(0).bind_all(&Material { albedo: None, ..material }).build()?;
    Ok(())
}

async fn a_group_that_is_skipped_needs_nothing_bound(cx: &Cx) -> Outcome {
    let source = "@group(0) @binding(0) var<uniform> a: vec4f;
        @group(2) @binding(0) var<uniform> b: vec4f;
        @fragment fn main() -> @location(0) vec4f { return a + b; }";
    let (pipeline, target) = (cx.cover(source, Format::Rgba8Unorm)?, cx.target(2, 2)?);
    let a = pipeline.group(0).bind("a", &cx.buffer_from(BufferUsage::UNIFORM, &[0f32, 1.0, 0.0, 0.0])?).build()?;
    let b = pipeline.group(2).bind("b", &cx.buffer_from(BufferUsage::UNIFORM, &[0f32, 0.0, 0.0, 1.0])?).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&a).group(&b).draw(0..3))?;
    cx.image(&target).await?.is_all(GREEN)
}

/// The red byte that `read` gives, from `texture` and a sampler with their declared `types`.
async fn red(cx: &Cx, types: [&str; 2], read: &str, texture: &Texture, sampler: SamplerDesc) -> Outcome<u8> {
    let [texture_type, sampler_type] = types;
    let source = format!(
        "@group(0) @binding(0) var t: {texture_type};
        @group(0) @binding(1) var s: {sampler_type};
        @fragment fn main(in: Cover) -> @location(0) vec4f {{ return vec4f({read}, 0, 0, 1); }}"
    );
    let (pipeline, target) = (cx.cover(&source, Format::Rgba8Unorm)?, cx.target(1, 1)?);
    let group = pipeline.group(0).bind("t", texture).bind("s", &cx.sampler(&sampler)?).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    Ok(cx.image(&target).await?.pixel(0, 0)[0])
}

async fn an_unfilterable_texture_is_loaded_or_sampled_nearest(cx: &Cx) -> Outcome {
    let cx = &cx.with(|options| options.without(Features::FLOAT32_FILTERABLE)).await?;
    let texture = cx.texture_from(&TextureDesc::new(Format::R32Float, 1, 1), &[0.2f32])?;
    for read in ["textureLoad(t, vec2(0), 0).r", "textureSample(t, s, in.uv).r"] {
        same(red(cx, ["texture_2d<f32>", "sampler"], read, &texture, SamplerDesc::nearest()).await?, 51)?;
    }
    Ok(())
}

async fn a_depth_texture_takes_a_plain_or_a_comparison_sampler(cx: &Cx) -> Outcome {
    let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 1, 1))?;
    cx.render(depth.cleared_depth(0.4), |_| {})?;
    let less = SamplerDesc::nearest().compare(Compare::Less);
    for (reference, expected) in [(0.3, 255), (0.5, 0)] {
        let read = format!("textureSampleCompare(t, s, in.uv, {reference})");
        same(red(cx, ["texture_depth_2d", "sampler_comparison"], &read, &depth, less).await?, expected)?;
    }
    same(
        red(cx, ["texture_depth_2d", "sampler"], "textureSample(t, s, in.uv)", &depth, SamplerDesc::nearest()).await?,
        102,
    )
}

async fn writable_storage_in_a_vertex_stage_is_named(cx: &Cx) -> Outcome {
    let shader = cx.shader(
        "@group(0) @binding(0) var<storage, read_write> corners: vec4f;
        @vertex fn main() -> @builtin(position) vec4f { return corners; }",
    )?;
    let pipeline = cx.render_pipeline(&RenderPipelineDesc::new(&shader).depth(Format::Depth32Float));
    cx.refused_naming(pipeline, Rule::VertexStageWrites, &["`corners`"]).map(drop)
}

async fn glsl_stages_draw_with_std140_uniforms(cx: &Cx) -> Outcome {
    let glsl = |source, stage| Module::glsl("shader.glsl", source, stage).map(Shader::from);
    let vertex = glsl(
        "#version 450
        layout(location = 0) in vec2 corner;
        void main() { gl_Position = vec4(corner, 0, 1); }",
        Stages::VERTEX,
    )?;
    let fragment = glsl(
        "#version 450
        #define PICK(index) weights[index]
        layout(set = 0, binding = 0) uniform Paint { float weights[3]; float alpha; };
        layout(location = 0) out vec4 color;
        void main() { color = vec4(PICK(0), PICK(1), PICK(2), alpha); }",
        Stages::FRAGMENT,
    )?;
    let desc = RenderPipelineDesc::new(&vertex).fragment_shader(&fragment).color(Format::Rgba8Unorm);
    if cfg!(target_family = "wasm") {
        cx.refused_naming(cx.render_pipeline(&desc), Rule::InvalidLayout, &["`Paint`"])?;
        return skip("std140's padded arrays, which a browser's WGSL lacks");
    }
    let (pipeline, target) = (cx.render_pipeline(&desc)?, cx.target(4, 4)?);
    let mut paint = pipeline.uniforms("Paint")?;
    paint.set("weights", [0.2, 0.4, 0.6])?.set("alpha", 1.0)?;
    same(paint.layout().field("alpha")?.offset(), 48)?;
    let corners = cx.buffer_from(BufferUsage::VERTEX, &[-1f32, -1.0, 1.0, -1.0, -1.0, 1.0])?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).uniforms(&paint).vertices(0, &corners).draw(0..3))?;
    let image = cx.image(&target).await?;
    image.has(0, 3, [51, 102, 153, 255])?;
    image.has(3, 0, [0; 4])?;
    cx.refused(cx.compute_pipeline(&ComputePipelineDesc::new(&vertex)), Rule::EntryPoint)
}

async fn glsl_pads_nested_structs_in_std140_and_not_in_std430(cx: &Cx) -> Outcome {
    let source = "#version 450
        struct Leaf { float x; };
        struct Mid { float a; Leaf leaf; float b; };
        layout(binding = 0) uniform In { float a; Mid mid; float z; } given;
        layout(binding = 1) buffer Out { float a; Leaf leaf; float b; float z; } found;
        void main() { Mid mid = given.mid; found.a = mid.a; found.leaf = mid.leaf; found.b = mid.b; found.z = given.z; }";
    let shader = Shader::from(Module::glsl("copy.comp", source, Stages::COMPUTE)?);
    let pipeline = cx.compute_pipeline(&ComputePipelineDesc::new(&shader));
    if cfg!(target_family = "wasm") {
        cx.refused_naming(pipeline, Rule::InvalidLayout, &["`In`"])?;
        return skip("std140's padded structs, which a browser's WGSL lacks");
    }
    let pipeline = pipeline?;
    // Each float is its own offset.
    let offsets: Vec<f32> = (0..20_u8).map(|word| f32::from(word * 4)).collect();
    let (given, found) = (cx.buffer_from(BufferUsage::UNIFORM, &offsets)?, cx.buffer(BufferUsage::STORAGE, 16)?);
    let group = pipeline.group(0).bind("given", &given).bind("found", &found).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    same(found.read().values::<f32>().await?, [16.0, 32.0, 48.0, 64.0])
}
