//! What shader stages can do: storage, immediates, overrides and the optional parts of WGSL.

use rhi_core::{
    BufferUsage, ComputePass, ComputePipeline, ComputePipelineDesc, Features, Format, RenderPipelineDesc, TextureDesc,
    TextureUsage, Topology,
};

use super::probe::evaluate;
use super::shaders::SOLID_GREEN;
use crate::*;

pub fn cases(group: &mut Group) {
    let dimensions = ["1d", "2d_array", "3d"];
    group.each("storage_is_written_in_each_dimension", dimensions, storage_is_written_in_each_dimension);
    add!(
        group,
        a_fragment_stage_writes_a_storage_buffer_and_texture,
        a_vertex_stage_reads_storage_and_textures,
        dynamic_offsets_move_storage_windows_apart,
        a_runtime_array_is_as_long_as_its_binding,
        a_dispatch_numbers_its_groups_along_three_axes,
        an_empty_dispatch_runs_nothing,
        workgroup_memory_starts_as_zero_and_is_shared,
        immediates_start_as_zero_and_change_in_part,
        immediates_reach_both_stages_and_outlive_a_pipeline,
        overrides_set_values_and_the_workgroup_size,
        overrides_reach_both_render_stages,
        f16_is_computed_and_stored,
        f16_passes_from_a_vertex_buffer_to_a_target,
        halves_are_packed_without_the_f16_feature,
        bytes_are_packed_and_multiplied,
        a_subgroup_adds_and_votes,
    );
}

/// Declares `data`, the buffer of [`run`].
const DATA: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;";

/// Binds a kernel and `data`, and reads what `dispatches` leaves there.
async fn run(
    cx: &Cx,
    pipeline: &ComputePipeline,
    data: &[u32],
    dispatches: &dyn Fn(&mut ComputePass),
) -> Outcome<Vec<u32>> {
    let buffer = cx.storage(data)?;
    let group = pipeline.group(0).bind("data", &buffer).build()?;
    cx.compute(|pass| dispatches(pass.pipeline(pipeline).group(&group)))?;
    Ok(buffer.read().values().await?)
}

/// Runs one workgroup of a kernel that uses `data`.
pub(super) async fn run_once(cx: &Cx, wgsl: &str, data: &[u32]) -> Outcome<Vec<u32>> {
    run(cx, &cx.kernel(&format!("{wgsl}{DATA}"))?, data, &|pass| _ = pass.dispatch(1, 1, 1)).await
}

async fn storage_is_written_in_each_dimension(cx: &Cx, dimension: &str) -> Outcome {
    let (desc, place) = match dimension {
        "1d" => (TextureDesc::line(Format::R32Uint, 8), "i"),
        "2d_array" => (TextureDesc::array(Format::R32Uint, 2, 2, 2), "vec2(i % 2, i / 2 % 2), i / 4"),
        _ => (TextureDesc::volume(Format::R32Uint, 2, 2, 2), "vec3(i % 2, i / 2 % 2, i / 4)"),
    };
    let pipeline = cx.kernel(&format!(
        "@group(0) @binding(0) var t: texture_storage_{dimension}<r32uint, write>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
            textureStore(t, {place}, vec4(i + 1));
        }}"
    ))?;
    let texture = cx.texture(&desc.usage(TextureUsage::STORAGE))?;
    let group = pipeline.group(0).bind("t", &texture).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    same(texture.read().values::<u32>().await?, [1, 2, 3, 4, 5, 6, 7, 8])
}

async fn a_fragment_stage_writes_a_storage_buffer_and_texture(cx: &Cx) -> Outcome {
    let fragment = "@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
        @group(0) @binding(1) var places: texture_storage_2d<r32uint, write>;
        @fragment fn main(in: Cover) -> @location(0) vec4f {
            let at = vec2u(in.position.xy);
            atomicAdd(&count, 1);
            textureStore(places, at, vec4(1 + at.x + 10 * at.y));
            return vec4f(0);
        }";
    let (pipeline, target, count) = (cx.cover(fragment, Format::Rgba8Unorm)?, cx.target(3, 2)?, cx.storage(&[0u32])?);
    let places = cx.texture(&TextureDesc::new(Format::R32Uint, 3, 2).usage(TextureUsage::STORAGE))?;
    let group = pipeline.group(0).bind("count", &count).bind("places", &places).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    same(count.read().values::<u32>().await?, [6])?;
    same(places.read().values::<u32>().await?, [1, 2, 3, 11, 12, 13])
}

async fn a_vertex_stage_reads_storage_and_textures(cx: &Cx) -> Outcome {
    let shader = cx.shader(
        "@group(0) @binding(0) var<storage> corners: array<vec2f>;
        @group(0) @binding(1) var palette: texture_2d<f32>;
        struct Shaded { @builtin(position) at: vec4f, @location(0) color: vec4f }
        @vertex fn vertex(@builtin(vertex_index) v: u32) -> Shaded {
            return Shaded(vec4f(corners[v], 0, 1), textureLoad(palette, vec2(0), 0));
        }
        @fragment fn fragment(in: Shaded) -> @location(0) vec4f { return in.color; }",
    )?;
    let (pipeline, target) =
        (cx.render_pipeline(&RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm))?, cx.target(2, 2)?);
    let corners = cx.storage(&[-1f32, -1.0, 3.0, -1.0, -1.0, 3.0])?;
    let palette = cx.texture_of(&Image::from_fn([1, 1], |_, _| BLUE))?;
    let group = pipeline.group(0).bind("corners", &corners).bind("palette", &palette).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    cx.image(&target).await?.is_all(BLUE)
}

async fn dynamic_offsets_move_storage_windows_apart(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(5) var<storage, read_write> low: u32;
        @group(0) @binding(2) var<storage, read_write> high: u32;
        @compute @workgroup_size(1) fn main() { low += 1; high += 100; }",
    )?;
    let buffer = cx.buffer(BufferUsage::STORAGE, 3 * 256)?;
    let group = pipeline.group(0).bind_dynamic("low", &buffer).bind_dynamic("high", &buffer).build()?;
    cx.compute(|pass| {
        pass.pipeline(&pipeline).group_at(&group, &[0, 256]).dispatch(1, 1, 1);
        pass.group_at(&group, &[256, 512]).dispatch(1, 1, 1);
    })?;
    same(buffer.read().values::<u32>().await?.into_iter().step_by(64).collect::<Vec<_>>(), [100, 101, 1])
}

async fn a_runtime_array_is_as_long_as_its_binding(cx: &Cx) -> Outcome {
    let buffer = cx.buffer(BufferUsage::STORAGE, 1024)?;
    let resources = [("var<storage> a: array<vec3f>", buffer.slice(256..332).into())];
    same(evaluate(cx, &resources, "u32", "vec4(arrayLength(&a))", 1).await?, [[4.0; 4]])
}

async fn a_dispatch_numbers_its_groups_along_three_axes(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(&format!(
        "{DATA} @compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u) {{
            data[id.x + count.x * (id.y + count.y * id.z)] = count.z * 1000 + id.z * 100 + id.y * 10 + id.x;
        }}"
    ))?;
    let expected: Vec<u32> = (0..24).map(|i| 4000 + i / 6 * 100 + i / 2 % 3 * 10 + i % 2).collect();
    same(run(cx, &pipeline, &[0; 24], &|pass| _ = pass.dispatch(2, 3, 4)).await?, expected)
}

async fn an_empty_dispatch_runs_nothing(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(&format!("{DATA} @compute @workgroup_size(1) fn main() {{ data[0] = 9; }}"))?;
    same(run(cx, &pipeline, &[1], &|pass| _ = pass.dispatch(0, 1, 1).dispatch(65535, 65535, 0)).await?, [1])
}

async fn workgroup_memory_starts_as_zero_and_is_shared(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(&format!(
        "{DATA} var<workgroup> cells: array<u32, 4>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {{
            cells[i] += i + 1;
            workgroupBarrier();
            data[i] += cells[3 - i];
        }}"
    ))?;
    same(run(cx, &pipeline, &[0; 4], &|pass| _ = pass.dispatch(1, 1, 1).dispatch(1, 1, 1)).await?, [8, 6, 4, 2])
}

async fn immediates_start_as_zero_and_change_in_part(cx: &Cx) -> Outcome {
    cx.needs(Features::IMMEDIATES)?;
    let pipeline = cx.kernel(&format!(
        "{DATA} struct Job {{ place: u32, low: u32, high: u32 }}
        var<immediate> job: Job;
        @compute @workgroup_size(1) fn main() {{ data[job.place] = job.low + job.high; }}"
    ))?;
    let dispatches = |pass: &mut ComputePass| {
        pass.dispatch(1, 1, 1).immediates(0, &[1u32, 2, 30]).dispatch(1, 1, 1);
        pass.immediates(0, &[2u32]).immediates(8, &[50u32]).dispatch(1, 1, 1);
    };
    same(run(cx, &pipeline, &[9; 3], &dispatches).await?, [0, 32, 52])
}

async fn immediates_reach_both_stages_and_outlive_a_pipeline(cx: &Cx) -> Outcome {
    cx.needs(Features::IMMEDIATES)?;
    let shader = cx.shader(
        "struct Dot { color: vec4f, x: f32 }
        var<immediate> spot: Dot;
        @vertex fn vertex() -> @builtin(position) vec4f { return vec4f(spot.x, 0, 0, 1); }
        @fragment fn fragment() -> @location(0) vec4f { return spot.color; }",
    )?;
    let desc = RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm).topology(Topology::Points);
    let (dots, plain) = (cx.render_pipeline(&desc)?, cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?);
    let (mut spot, target) = (dots.uniforms("spot")?, cx.target(4, 1)?);
    spot.set("color", unit(BLUE))?.set("x", 0.25f32)?;
    cx.render(target.loaded(), |pass| {
        pass.uniforms(&spot).pipeline(&plain).draw(0..3).pipeline(&dots).draw(0..1);
        pass.immediates(16, &[-0.75f32]).draw(0..1);
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [BLUE, GREEN][x as usize % 2])
}

async fn overrides_set_values_and_the_workgroup_size(cx: &Cx) -> Outcome {
    let shader = cx.shader(&format!(
        "{DATA} override width = 1u; @id(7) override step: i32; override on = false; override kept = 100u;
        override twice = step * 2;
        @compute @workgroup_size(width) fn main(@builtin(local_invocation_index) i: u32) {{
            data[i] = u32(twice + 20) + select(0, kept, on);
        }}"
    ))?;
    let desc = ComputePipelineDesc::new(&shader).constant("width", 3).constant("7", -4).constant("on", 1);
    let pipeline = cx.compute_pipeline(&desc)?;
    same(pipeline.workgroup_size(), [3, 1, 1])?;
    same(run(cx, &pipeline, &[0; 4], &|pass| _ = pass.dispatch(1, 1, 1)).await?, [112, 112, 112, 0])
}

async fn overrides_reach_both_render_stages(cx: &Cx) -> Outcome {
    let shader = cx.shader(
        "override x: f32; override green = 0.0;
        @vertex fn vertex() -> @builtin(position) vec4f { return vec4f(x, 0, 0, 1); }
        @fragment fn fragment() -> @location(0) vec4f { return vec4f(0, green, 0, 1); }",
    )?;
    let desc = RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm).topology(Topology::Points);
    let left = cx.render_pipeline(&desc.clone().constant("x", -0.5))?;
    let (right, target) = (cx.render_pipeline(&desc.constant("x", 0.5).constant("green", 1))?, cx.target(2, 1)?);
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&left).draw(0..1).pipeline(&right).draw(0..1))?;
    cx.image(&target).await?.is(EXACT, |x, _| [BLACK, GREEN][x as usize])
}

async fn f16_is_computed_and_stored(cx: &Cx) -> Outcome {
    cx.needs(Features::SHADER_F16)?;
    let pipeline = cx.kernel(
        "enable f16; @group(0) @binding(0) var<storage, read_write> data: array<f16>;
        @compute @workgroup_size(1) fn main() { data[2] = data[0] * data[1]; }",
    )?;
    // 1.5 times -2 is -3, and the other half of its word stays.
    let stored = run(cx, &pipeline, &[0xc000_3e00, 0x1234_0000], &|pass| _ = pass.dispatch(1, 1, 1)).await?;
    same(stored, [0xc000_3e00, 0x1234_c200])
}

async fn f16_passes_from_a_vertex_buffer_to_a_target(cx: &Cx) -> Outcome {
    cx.needs(Features::SHADER_F16)?;
    let shader = cx.shader(
        "enable f16; struct Shaded { @builtin(position) at: vec4f, @location(0) value: vec2h }
        @vertex fn vertex(@location(0) value: vec2h) -> Shaded { return Shaded(vec4f(0, 0, 0, 1), value); }
        @fragment fn fragment(in: Shaded) -> @location(0) vec2h { return in.value.yx; }",
    )?;
    let desc = RenderPipelineDesc::new(&shader).color(Format::Rg16Float).topology(Topology::Points);
    let (pipeline, target) = (cx.render_pipeline(&desc)?, cx.texture(&TextureDesc::target(Format::Rg16Float, 1, 1))?);
    let vertex = cx.buffer_from(BufferUsage::VERTEX, &[0x3e00u16, 0xc000])?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).vertices(0, &vertex).draw(0..1))?;
    same(target.read().values::<u16>().await?, [0xc000, 0x3e00])
}

async fn halves_are_packed_without_the_f16_feature(cx: &Cx) -> Outcome {
    let swap = "data[0] = pack2x16float(unpack2x16float(data[0]).yx); data[1] = u32(quantizeToF16(f32(data[1])));";
    same(cx.portable().await?.run_compute(swap, &[0xc000_3e00, 2048], 1).await?, [0x3e00_c000, 2048])
}

async fn bytes_are_packed_and_multiplied(cx: &Cx) -> Outcome {
    let statements = "data[1] = dot4U8Packed(data[0], data[0]); data[2] = pack4xU8(unpack4xU8(data[0]).wzyx);
        data[3] = pack4x8unorm(unpack4x8unorm(data[0]).yxwz);";
    same(cx.run_compute(statements, &[0x0403_0201, 0, 0, 0], 1).await?, [0x0403_0201, 30, 0x0102_0304, 0x0304_0102])
}

async fn a_subgroup_adds_and_votes(cx: &Cx) -> Outcome {
    cx.needs(Features::SUBGROUPS)?;
    // The size of a subgroup is the GPU's, so each one's first invocation reports for it.
    let kernel = "@compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_invocation_id) lane: u32) {
            let sum = subgroupAdd(i + 1);
            data[i] = select(0, sum, lane == subgroupMin(lane));
            data[64 + i] = u32(subgroupAny(lane == 1));
        }";
    let data = run_once(cx, kernel, &[0; 128]).await?;
    holds(data[..64].iter().filter(|sum| **sum != 0).count() <= 16, "a subgroup has at least 4 invocations")?;
    same(data[..64].iter().sum::<u32>(), 64 * 65 / 2)?;
    same_items(&data[64..], &[1; 64])
}
