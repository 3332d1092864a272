//! WGSL's built-in functions, where translating them takes more than one instruction or capability.

use rhi_core::{Compare, Format, Resource, SamplerDesc, TextureDesc, TextureUsage, ViewDesc};

use super::stages::run_once;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(group, bits_are_counted_and_moved, conversions_saturate, atomics_return_what_was_there);
    add!(group, a_workgroup_shares_a_uniform_load, depth_is_compared_in_each_dimension, textures_are_sampled_each_way);
    add!(group, a_texture_tells_its_samples_and_storage_its_size);
}

/// Evaluates `u32` expressions in one invocation. `x` and `zero` are not constants.
async fn words(cx: &Cx, x: u32, rows: &[(&str, u32)]) -> Outcome {
    let store = |(index, (expression, _)): (usize, &(&str, u32))| format!("data[{index}] = {expression};");
    let statements =
        format!("let x = data[0]; let zero = x - data[1]; {}", rows.iter().enumerate().map(store).collect::<String>());
    let results = cx.run_compute(&statements, &vec![x; rows.len()], 1).await?;
    rows.iter()
        .zip(results)
        .try_for_each(|((expression, expected), found)| same(found, *expected).map_err(|stop| stop.about(expression)))
}

async fn bits_are_counted_and_moved(cx: &Cx) -> Outcome {
    let rows = [
        ("countLeadingZeros(x)", 8),
        ("countTrailingZeros(x)", 4),
        ("countLeadingZeros(zero) + countTrailingZeros(zero)", 64),
        ("firstLeadingBit(zero)", u32::MAX),
        ("reverseBits(x)", 0x0c00_0f00),
        ("extractBits(x, 20 + zero, 99 + zero)", 0xf),
        ("insertBits(x, 0xff, 28 + zero, 99 + zero)", 0xf0f0_0030),
        ("x << (36 + zero)", 0x0f00_0300),
        ("u32((-7 + i32(zero)) % 3)", u32::MAX),
    ];
    words(cx, 0x00f0_0030, &rows).await
}

async fn conversions_saturate(cx: &Cx) -> Outcome {
    let rows = [
        ("u32(f32(x) * 1e20) >> 8", 0xff_ffff),
        ("u32(-f32(x))", 0),
        ("u32(i32(f32(x) * -1e20))", 1 << 31),
        ("u32(round(f32(x) + 1.5))", 2),
        ("pack4xU8Clamp(vec4(x, 300, 0, 2))", 0x0200_ff01),
    ];
    words(cx, 1, &rows).await
}

async fn atomics_return_what_was_there(cx: &Cx) -> Outcome {
    let kernel = "var<workgroup> cell: atomic<i32>;
        @compute @workgroup_size(1) fn main() {
            data[0] = u32(atomicSub(&cell, 5));
            data[1] = u32(-atomicMax(&cell, 3));
            data[2] = u32(atomicCompareExchangeWeak(&cell, 9, 1).old_value);
            data[3] = u32(atomicExchange(&cell, 6) * 10 + atomicXor(&cell, 3));
            data[4] = u32(atomicLoad(&cell));
        }";
    same(run_once(cx, kernel, &[99; 5]).await?, [0, 5, 3, 36, 5])
}

async fn a_workgroup_shares_a_uniform_load(cx: &Cx) -> Outcome {
    let kernel = "var<workgroup> chosen: u32;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
            if i == 2 { chosen = data[i]; }
            let value = workgroupUniformLoad(&chosen);
            storageBarrier();
            data[i] = value + i;
        }";
    same(run_once(cx, kernel, &[1, 2, 30, 4]).await?, [30, 31, 32, 33])
}

/// Draws one float expression in each column, and reads the bytes that they round to.
async fn shaded(cx: &Cx, resources: &[(&str, Resource<'_>)], expressions: &[&str]) -> Outcome<Vec<u8>> {
    let declare =
        |(binding, (variable, _)): (usize, &(&str, _))| format!("@group(0) @binding({binding}) var {variable};");
    let fragment = format!(
        "{} @fragment fn main(in: Cover) -> @location(0) f32 {{ return array({})[u32(in.position.x)]; }}",
        resources.iter().enumerate().map(declare).collect::<String>(),
        expressions.join(", "),
    );
    let pipeline = cx.cover(&fragment, Format::R8Unorm)?;
    let mut builder = pipeline.group(0);
    for (binding, (_, resource)) in (0u32..).zip(resources) {
        builder.bind(binding, *resource);
    }
    let (group, target) =
        (builder.build()?, cx.texture(&TextureDesc::target(Format::R8Unorm, expressions.len() as u32, 1))?);
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    Ok(target.read().await?)
}

async fn depth_is_compared_in_each_dimension(cx: &Cx) -> Outcome {
    let (format, usage) = (Format::Depth32Float, TextureUsage::SAMPLED | TextureUsage::RENDER);
    let layers = cx.texture(&TextureDesc::array(format, 1, 1, 3).usage(usage))?;
    let cube = cx.texture(&TextureDesc::cube(format, 1).usage(usage))?;
    for texture in [&layers, &cube] {
        cx.render(texture.view(&ViewDesc::new().layer(2))?.cleared_depth(0.75), |_| {})?;
    }
    let less = cx.sampler(&SamplerDesc::nearest().compare(Compare::Less))?;
    let resources = [
        ("layers: texture_depth_2d_array", (&layers).into()),
        ("cube: texture_depth_cube", (&cube).into()),
        ("less: sampler_comparison", (&less).into()),
    ];
    let expressions = [
        "textureSampleCompare(layers, less, vec2(0.5), 2, 0.5)",
        "textureSampleCompare(layers, less, vec2(0.5), 1, 0.5)",
        "textureSampleCompare(cube, less, vec3(0, 1, 0), 0.5)",
        "textureSampleCompareLevel(cube, less, vec3(1, 0, 0), 0.5)",
        "textureGatherCompare(layers, less, vec2(0.5), 2, 0.5).w",
    ];
    same(shaded(cx, &resources, &expressions).await?, [255, 0, 255, 0, 255])
}

async fn textures_are_sampled_each_way(cx: &Cx) -> Outcome {
    let plane = cx.texture(&TextureDesc::new(Format::R8Unorm, 4, 4).mips())?;
    for (mip, red) in [(0, 10u8), (1, 20), (2, 30)] {
        cx.submit_write_texture(plane.mip(mip), &vec![red; 16 >> (2 * mip)])?;
    }
    let line = cx.texture_from(&TextureDesc::line(Format::R8Unorm, 2), &[40u8, 50])?;
    let (numbers, nearest) =
        (cx.texture_from(&TextureDesc::new(Format::R8Uint, 1, 1), &[60u8])?, cx.sampler(&SamplerDesc::nearest())?);
    let resources = [
        ("plane: texture_2d<f32>", (&plane).into()),
        ("line: texture_1d<f32>", (&line).into()),
        ("numbers: texture_2d<u32>", (&numbers).into()),
        ("s: sampler", (&nearest).into()),
    ];
    let expressions = [
        "textureSampleBaseClampToEdge(plane, s, vec2(7.0)).r",
        "textureSampleGrad(plane, s, vec2(0.5), vec2(0.5, 0), vec2(0, 0.5)).r",
        "textureSampleBias(plane, s, in.position.xy / 4, 2).r",
        "textureSample(line, s, 0.75).r",
        "f32(textureGather(0, numbers, s, vec2(0.5)).x) / 255",
    ];
    same(shaded(cx, &resources, &expressions).await?, [10, 20, 30, 50, 60])
}

async fn a_texture_tells_its_samples_and_storage_its_size(cx: &Cx) -> Outcome {
    let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 1, 1).samples(4))?;
    cx.render(depth.cleared_depth(0.2), |_| {})?;
    let stored = cx.texture(&TextureDesc::volume(Format::R32Uint, 2, 3, 5).usage(TextureUsage::STORAGE))?;
    let resources = [
        ("depth: texture_depth_multisampled_2d", (&depth).into()),
        ("stored: texture_storage_3d<r32uint, read>", (&stored).into()),
    ];
    let expressions = [
        "f32(textureNumSamples(depth)) / 255",
        "textureLoad(depth, vec2(0), 3)",
        "f32(textureDimensions(stored).z) / 255",
    ];
    same(shaded(cx, &resources, &expressions).await?, [4, 51, 5])
}
