//! `bundles`: `draw`, recorded once into a bundle and run each frame. Two bundles take turns.

use anyhow::{Result, bail};

use super::{rhi, wgpu};
use crate::contender::Contender::{RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;
use crate::workloads::{Clock, Job, Workload, grid};

pub const WORKLOAD: Workload = Workload {
    name: "bundles",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, RhiNull],
    prepare,
    check: |items, frame, output| grid::check(items, frame % 2, output),
};

/// A contender's `draw`, kept as a bundle.
pub trait Replay: Job {
    type Bundle;

    fn bundle(&self) -> Result<Self::Bundle>;
    fn replay(&self, bundle: &Self::Bundle) -> Result<()>;
}

struct Bundles<D: Replay> {
    bundles: [D::Bundle; 2],
    draw: D,
    turn: usize,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    fn bundles<D: Replay + 'static>(mut draw: D) -> Result<Box<dyn Job>> {
        let even = draw.bundle()?;
        draw.advance(1);
        Ok(Box::new(Bundles { bundles: [even, draw.bundle()?], draw, turn: 0 }))
    }
    match gpu {
        Gpu::Rhi(device) => bundles(rhi::Draw::new(device, items)?),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => bundles(wgpu::Draw::new(gpu, items)),
        Gpu::Ash(_) | Gpu::Blade(_) => bail!("only contenders with bundles run this workload"),
    }
}

impl<D: Replay> Job for Bundles<D> {
    fn advance(&mut self, frame: u32) {
        self.turn = frame as usize % 2;
    }

    fn submit(&mut self) -> Result<()> {
        self.draw.replay(&self.bundles[self.turn])
    }

    fn wait(&mut self) -> Result<()> {
        self.draw.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.draw.output()
    }
}
