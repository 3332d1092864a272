//! `objects`: many draws of one mesh, each with a fresh 64-byte matrix.
//!
//! Every contender runs the same shader, which reads the matrix as a uniform. Getting the matrices to the GPU is
//! timed; computing them is not.

mod ash;
mod blade;
pub mod bundled;
pub mod drawing;
mod rhi;
mod wgpu;

use anyhow::Result;

use super::{Clock, Job, Workload, grid};
use crate::contender::Contender::*;
use crate::setup::Gpu;

pub const WORKLOAD: Workload = Workload {
    name: "objects",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: &[
        RhiVulkan,
        RhiWgpu,
        RhiNames,
        RhiResolved,
        Wgpu,
        WgpuTuned,
        Blade,
        Ash,
        RhiNull,
        NullNames,
        NullResolved,
    ],
    prepare,
    check: grid::check,
};

// The same work at other sizes, to show that the time for an object does not depend on their number.
pub const THOUSAND: Workload = scaled("scale-1k", 1_000);
pub const HUNDRED_THOUSAND: Workload = scaled("scale-100k", 100_000);
pub const MILLION: Workload = scaled("scale-1m", 1_000_000);

const fn scaled(name: &'static str, items: u32) -> Workload {
    let contenders = &[RhiVulkan, RhiNames, RhiResolved, RhiNull, NullNames, NullResolved];
    Workload { name, items, quick_items: items.ilog10() * 50, contenders, ..WORKLOAD }
}

const SHADER: &str = concat!(include_str!("shader.wgsl"), include_str!("../grid.wgsl"));

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Objects::new(device, items)?),
        Gpu::Wgpu(gpu) => Box::new(wgpu::Objects::new(gpu, items, false)),
        Gpu::WgpuTuned(gpu) => Box::new(wgpu::Objects::new(gpu, items, true)),
        Gpu::Blade(context) => Box::new(blade::Objects::new(context, items)?),
        Gpu::Ash(gpu) => Box::new(ash::Objects::new(gpu, items)?),
    })
}

/// Four columns.
type Matrix = [[f32; 4]; 4];

/// Each object's matrix in the current frame.
struct Scene {
    matrices: Vec<Matrix>,
}

impl Scene {
    fn new(items: u32) -> Self {
        Self { matrices: vec![Matrix::default(); items as usize] }
    }

    fn advance(&mut self, frame: u32) {
        let items = self.matrices.len() as u32;
        for (item, matrix) in (0..).zip(&mut self.matrices) {
            let ([width, height], [x, y]) = grid::placement(items, grid::pixel(items, frame, item));
            *matrix = [[width, 0.0, 0.0, 0.0], [0.0, height, 0.0, 0.0], grid::color(item), [x, y, 0.0, 1.0]];
        }
    }
}
