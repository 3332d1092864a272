//! `draw`: many draws, each with its own bind group and vertex buffer.
//!
//! The group gives the draw its colour, and the vertex buffer its pixel. Each frame pairs them differently.

mod ash;
mod blade;
pub mod bundles;
pub mod groups;
pub mod indirect;
mod rhi;
pub mod threads;
mod wgpu;

use anyhow::Result;

use super::{Clock, Job, Workload, grid};
use crate::contender::Contender;
use crate::setup::{Gpu, Vertex};

pub const WORKLOAD: Workload = Workload {
    name: "draw",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: Contender::ALL,
    prepare,
    check: grid::check,
};

const SHADER: &str = concat!(include_str!("shader.wgsl"), include_str!("../grid.wgsl"));

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Draw::new(device, items)?),
        // A render bundle would skip the recording that is being timed, so there is nothing to tune.
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Draw::new(gpu, items)),
        Gpu::Blade(context) => Box::new(blade::Draw::new(context, items)?),
        Gpu::Ash(gpu) => Box::new(ash::Draw::new(gpu, items)?),
    })
}

/// The contents of each uniform buffer.
fn colors(items: u32) -> impl Iterator<Item = grid::Color> {
    (0..items).map(grid::color)
}

/// The contents of each vertex buffer. A frame rotates the list of buffers left by one.
fn meshes(items: u32) -> impl Iterator<Item = [Vertex; 3]> {
    (0..items).map(move |pixel| {
        let (scale, offset) = grid::placement(items, pixel);
        grid::TRIANGLE.map(|[x, y]| [x * scale[0] + offset[0], y * scale[1] + offset[1]])
    })
}
