//! A shader cannot reach outside what is bound to it.
//!
//! WGSL lets a stray access land anywhere inside its binding or nowhere, so these cases look only
//! at what lies outside.

use rhi_core::{BufferUsage, Format, TextureDesc, TextureUsage, ViewDesc};

use super::probe::evaluate;
use super::stages::run_once;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_storage_read_stays_in_its_slice,
        a_uniform_read_stays_in_its_slice,
        a_storage_write_stays_in_its_slice,
        a_write_stays_in_its_dynamic_window,
        a_load_stays_in_its_view,
        a_texture_store_stays_in_its_view,
        an_index_stays_in_its_private_or_workgroup_variable,
        integer_division_never_traps,
        each_component_of_a_vector_is_divided_and_converted_safely,
    );
}

const SECRET: u32 = 0x5ec2e7;

/// Indices from just past the end of four elements to where a byte offset wraps around.
const STRAY: &str = "array(4u, 5, 16, 64, 0x3fffffff, 0x40000004, 0x80000000, 0xffffffff)[i]";

/// `len` words of 1 at byte 256, between secrets.
fn guarded(len: usize) -> Vec<u32> {
    (0..1024).map(|word| if (64..64 + len).contains(&word) { 1 } else { SECRET }).collect()
}

fn keeps_the_secret(values: &[[f64; 4]]) -> Outcome {
    holds(values.as_flattened().iter().all(|value| [0.0, 1.0].contains(value)), format_args!("{values:?} are 0 or 1"))
}

async fn a_storage_read_stays_in_its_slice(cx: &Cx) -> Outcome {
    let buffer = cx.storage(&guarded(4))?;
    let resources = [("var<storage> a: array<u32>", buffer.slice(256..272).into())];
    keeps_the_secret(&evaluate(cx, &resources, "u32", &format!("vec4(a[{STRAY}])"), 8).await?)
}

async fn a_uniform_read_stays_in_its_slice(cx: &Cx) -> Outcome {
    let buffer = cx.buffer_from(BufferUsage::UNIFORM, &guarded(16))?;
    let resources = [("var<uniform> a: array<vec4u, 4>", buffer.slice(256..320).into())];
    keeps_the_secret(&evaluate(cx, &resources, "u32", &format!("a[{STRAY}]"), 8).await?)
}

async fn stray_writes(cx: &Cx, dynamic: bool) -> Outcome {
    let pipeline = cx.kernel(&format!(
        "@group(0) @binding(0) var<storage, read_write> a: array<atomic<u32>>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
            atomicStore(&a[{STRAY}], 1);
            atomicAnd(&a[{STRAY}], 1);
        }}"
    ))?;
    let (buffer, mut builder) = (cx.storage(&guarded(4))?, pipeline.group(0));
    let (builder, offsets): (_, &[u32]) = match dynamic {
        true => (builder.bind_dynamic("a", buffer.slice(..16)), &[256]),
        false => (builder.bind("a", buffer.slice(256..272)), &[]),
    };
    let group = builder.build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group_at(&group, offsets).dispatch(1, 1, 1))?;
    same_items(&buffer.read().values::<u32>().await?, &guarded(4))
}

async fn a_storage_write_stays_in_its_slice(cx: &Cx) -> Outcome {
    stray_writes(cx, false).await
}

async fn a_write_stays_in_its_dynamic_window(cx: &Cx) -> Outcome {
    stray_writes(cx, true).await
}

async fn a_load_stays_in_its_view(cx: &Cx) -> Outcome {
    let texture = cx.texture(&TextureDesc::array(Format::R32Uint, 4, 4, 6).mip_count(2))?;
    cx.submit_write_texture(&texture, &[[1; 16], [1; 16], [SECRET; 16], [SECRET; 16], [SECRET; 16], [SECRET; 16]])?;
    cx.submit_write_texture(texture.mip(1), &[SECRET; 24])?;
    let view = texture.view(&ViewDesc::new().mip(0).layers(0..2))?;
    let loads = format!(
        "textureLoad(t, vec2({STRAY}), 1, 0) | textureLoad(t, vec2(0), {STRAY}, 0) | textureLoad(t, vec2(0), 0, i + 1)"
    );
    keeps_the_secret(&evaluate(cx, &[("var t: texture_2d_array<u32>", (&view).into())], "u32", &loads, 8).await?)
}

async fn a_texture_store_stays_in_its_view(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(&format!(
        "@group(0) @binding(0) var t: texture_storage_2d_array<r32uint, write>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
            textureStore(t, vec2(0, {STRAY}), 0, vec4(1));
            textureStore(t, vec2(0), {STRAY}, vec4(1));
        }}"
    ))?;
    let desc = TextureDesc::array(Format::R32Uint, 4, 4, 6).usage(TextureUsage::STORAGE);
    let texture = cx.texture_from(&desc, &[SECRET; 96])?;
    let group = pipeline.group(0).bind("t", &texture.view(&ViewDesc::new().layers(0..1))?).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    same_items(&texture.mip(0).layers(1..6).read().values::<u32>().await?, &[SECRET; 80])
}

async fn an_index_stays_in_its_private_or_workgroup_variable(cx: &Cx) -> Outcome {
    let kernel = format!(
        "var<workgroup> before: array<u32, 4>; var<workgroup> hit: array<u32, 4>; var<workgroup> after: array<u32, 4>;
        var<private> own: array<u32, 4>; var<private> beside: array<u32, 4>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
            hit[{STRAY}] = 9;
            own[{STRAY}] = 9;
            workgroupBarrier();
            data[i] = before[i % 4] + after[i % 4] + beside[i % 4] + (hit[i % 4] + own[i % 4]) % 9;
        }}"
    );
    same(run_once(cx, &kernel, &[5; 8]).await?, [0; 8])
}

async fn integer_division_never_traps(cx: &Cx) -> Outcome {
    let statements = "let zero = data[0]; let least = i32(data[1]); let minus_one = i32(data[2]);
        data[0] = 7 / zero + 10 * (7 % zero); data[1] = u32(least / minus_one); data[2] = u32(least % minus_one);";
    same(cx.run_compute(statements, &[0, 1 << 31, u32::MAX], 1).await?, [7, 1 << 31, 0])
}

async fn each_component_of_a_vector_is_divided_and_converted_safely(cx: &Cx) -> Outcome {
    let kernel = "fn divided(by: vec3i) -> vec3i { return vec3(9, -2147483647 - 1, -9) / by; }
        @compute @workgroup_size(1) fn main() {
            let zero = i32(data[0]);
            let quotients = divided(vec3(zero, zero - 1, zero + 2));
            let converted = vec2u(vec2(-5, 1e20) + f32(zero)) >> vec2(40 + u32(zero));
            for (var i = zero; i < 3; i++) { data[i] = u32(quotients[i]); }
            data[3] = converted.x;
            data[4] = converted.y;
        }";
    same(run_once(cx, kernel, &[0, 1, 1, 1, 1]).await?, [9, 1 << 31, (-4i32).cast_unsigned(), 0, 0xff_ffff])
}
