//! Data that goes through a compute shader and comes back.

use rhi_core::{BufferUsage, Format, TextureDesc, TextureUsage};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        numbers_make_a_round_trip,
        every_invocation_of_a_3d_dispatch_runs_once,
        an_empty_dispatch_does_nothing,
        a_bound_slice_is_all_that_the_shader_sees,
        a_storage_texture_takes_a_dispatchs_writes,
    );
}

async fn numbers_make_a_round_trip(cx: &Cx) -> Outcome {
    let numbers: Vec<u32> = (0..1000).collect();
    let expected: Vec<u32> = numbers.iter().map(|number| number * number + 1).collect();
    same_items(&cx.run_compute("data[id.x] = data[id.x] * data[id.x] + 1;", &numbers, 1000).await?, &expected)
}

async fn every_invocation_of_a_3d_dispatch_runs_once(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> runs: array<atomic<u32>>;
        @compute @workgroup_size(4, 2, 1) fn main(@builtin(global_invocation_id) id: vec3u) {
            atomicAdd(&runs[id.x + id.y * 8 + id.z * 48], 1);
        }",
    )?;
    let runs = cx.storage(&[0u32; 8 * 6 * 5])?;
    let group = pipeline.group(0).bind("runs", &runs).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(2, 3, 5))?;
    same_items(&runs.read().values::<u32>().await?, &[1; 8 * 6 * 5])
}

async fn an_empty_dispatch_does_nothing(cx: &Cx) -> Outcome {
    same(cx.run_compute("data[0] = 9;", &[5], 0).await?, [5])
}

async fn a_bound_slice_is_all_that_the_shader_sees(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn main() { data[0] = arrayLength(&data); }",
    )?;
    let buffer = cx.buffer(BufferUsage::STORAGE, 512)?;
    let group = pipeline.group(0).bind("data", buffer.slice(256..276)).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    let mut expected = [0u32; 128];
    expected[64] = 5;
    same_items(&buffer.read().values().await?, &expected)
}

async fn a_storage_texture_takes_a_dispatchs_writes(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var out: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(out, id.xy, vec4f(vec2f(id.xy * 16), 7, 255) / 255);
        }",
    )?;
    let texture = cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 5, 3).usage(TextureUsage::STORAGE))?;
    let group = pipeline.group(0).bind("out", &texture).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(5, 3, 1))?;
    let image = cx.image(&texture).await?;
    cx.snapshot(&image);
    image.is(EXACT, |x, y| [x as u8 * 16, y as u8 * 16, 7, 255])
}
