//! `small-writes`: 64 fresh bytes into each of many buffers.

mod ash;
mod rhi;
mod wgpu;

use anyhow::{Result, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender::{Ash, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;

pub const WORKLOAD: Workload = Workload {
    name: "small-writes",
    clock: Clock::Wall,
    items: 10_000,
    quick_items: 200,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Ash, RhiNull],
    prepare,
    check,
};

/// What one buffer holds.
type Value = [u32; 16];

const SIZE: u64 = size_of::<Value>() as u64;

/// The writes in a submission on wgpu, whose copies take the GPU so long that it pays to start them early.
const BATCH: usize = 500;

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Writes::new(device, items)?),
        Gpu::Wgpu(gpu) => Box::new(wgpu::Writes::new(gpu, items, false)),
        Gpu::WgpuTuned(gpu) => Box::new(wgpu::Writes::new(gpu, items, true)),
        Gpu::Ash(gpu) => Box::new(ash::Writes::new(gpu, items)?),
        Gpu::Blade(_) => anyhow::bail!("blade does not take part"),
    })
}

fn values(items: usize, frame: u32) -> Vec<Value> {
    (0..items as u32).map(|item| std::array::from_fn(|word| frame << 20 | (16 * item + word as u32))).collect()
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    ensure!(output == bytemuck::cast_slice::<_, u8>(&values(items as usize, frame)), "the buffers hold other bytes");
    Ok(())
}
