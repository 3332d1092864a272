//! `dispatch`: many independent dispatches, each of which advances a counter in its own buffer.

mod ash;
mod blade;
mod rhi;
mod wgpu;

use anyhow::{Result, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender::{Ash, Blade, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;

pub const WORKLOAD: Workload = Workload {
    name: "dispatch",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 100,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Blade, Ash, RhiNull],
    prepare,
    check,
};

const SHADER: &str = include_str!("shader.wgsl");

/// A value, and what each frame adds to it.
type Counter = [u32; 2];

const COUNTER_BYTES: u64 = size_of::<Counter>() as u64;

fn counters(items: u32, frame: u32) -> impl Iterator<Item = Counter> {
    (1..=items).map(move |step| [frame * step, step])
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Dispatch::new(device, items)?),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Dispatch::new(gpu, items)),
        Gpu::Blade(context) => Box::new(blade::Dispatch::new(context, items)?),
        Gpu::Ash(gpu) => Box::new(ash::Dispatch::new(gpu, items)?),
    })
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let expected: Vec<Counter> = counters(items, frame).collect();
    ensure!(output == bytemuck::cast_slice::<_, u8>(&expected), "the counters are not those of frame {frame}");
    Ok(())
}
