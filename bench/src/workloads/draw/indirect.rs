//! `indirect`: many indirect draws, each with its own bind group, whose arguments are checked on the GPU.
//!
//! The arguments pick each draw's pixel from one mesh. Two buffers of them take turns. One more draw reaches
//! past the mesh, and would paint over the picture if nothing stopped it.

use anyhow::{Result, bail};

use super::{meshes, rhi, wgpu};
use crate::contender::Contender::{RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;
use crate::workloads::{Clock, Job, Workload, grid};

pub const WORKLOAD: Workload = Workload {
    name: "indirect",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, RhiNull],
    prepare,
    check: |items, frame, output| grid::check(items, frame % 2, output),
};

/// The bytes of one draw's arguments.
pub const STRIDE: usize = 16;

/// A contender's `draw`, with its arguments in a buffer.
pub trait DrawIndirect: Job {
    type Buffer;

    fn mesh(&self, bytes: &[u8]) -> Result<Self::Buffer>;
    fn arguments(&self, bytes: &[u8]) -> Result<Self::Buffer>;
    fn draw_indirect(&self, mesh: &Self::Buffer, arguments: &Self::Buffer) -> Result<()>;
}

struct Indirect<D: DrawIndirect> {
    mesh: D::Buffer,
    arguments: [D::Buffer; 2],
    draw: D,
    turn: usize,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    fn indirect<D: DrawIndirect + 'static>(draw: D, items: u32) -> Result<Box<dyn Job>> {
        let arguments = |frame| {
            let draws = (0..items).map(|item| [3, 1, 3 * grid::pixel(items, frame, item), 0]);
            let draws: Vec<_> = draws.chain([[3 * items + 3, 1, 0, 0]]).collect();
            draw.arguments(bytemuck::cast_slice(&draws))
        };
        let mesh = draw.mesh(bytemuck::cast_slice(&meshes(items).collect::<Vec<_>>()))?;
        Ok(Box::new(Indirect { mesh, arguments: [arguments(0)?, arguments(1)?], draw, turn: 0 }))
    }
    match gpu {
        Gpu::Rhi(device) => indirect(rhi::Draw::new(device, items)?, items),
        // Without its check, wgpu would do less work and not be safe.
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => indirect(wgpu::Draw::new(&gpu.checking_indirect()?, items), items),
        Gpu::Ash(_) | Gpu::Blade(_) => bail!("only contenders that check arguments run this workload"),
    }
}

impl<D: DrawIndirect> Job for Indirect<D> {
    fn advance(&mut self, frame: u32) {
        self.turn = frame as usize % 2;
    }

    fn submit(&mut self) -> Result<()> {
        self.draw.draw_indirect(&self.mesh, &self.arguments[self.turn])
    }

    fn wait(&mut self) -> Result<()> {
        self.draw.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.draw.output()
    }
}
