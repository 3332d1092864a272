//! `pack` with this RHI's derive.

use anyhow::Result;
use glam::{Mat3, Mat4, Vec2, Vec3};
use rhi_core::Pack;
use rhi_core::pack::Plan;
use rhi_core::reflect::Module;

use super::{Job, Numbers, SHADER, job};

#[derive(Pack)]
struct Object {
    model: Mat4,
    normal: Mat3,
    color: Vec3,
    roughness: f32,
    uv: Vec2,
}

fn object((model, normal, color, roughness, uv): Numbers) -> Object {
    let (model, normal) = (Mat4::from_cols_array_2d(&model), Mat3::from_cols_array_2d(&normal));
    Object { model, normal, color: color.into(), roughness, uv: uv.into() }
}

pub fn prepare(items: u32) -> Result<Box<dyn Job>> {
    let plan = Plan::new(&Module::wgsl("object.wgsl", SHADER)?.layout_of("Object")?)?;
    Ok(job(items, object, move |values, out| Ok(plan.write_slice(values, out)?)))
}
