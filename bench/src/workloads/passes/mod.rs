//! `passes`: many small render passes, each of which fills a target of its own from another texture.
//!
//! In every run of eight, four read a texture that nothing writes, and four each read the pass before. The GPU
//! starts only at the submission, so the wall clock less the CPU's is its time and that of the clean-up.

mod rhi;
mod wgpu;

use anyhow::{Result, bail, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender::{RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::{Gpu, Size, Vertex};

pub const WORKLOAD: Workload = Workload {
    name: "passes",
    clock: Clock::Cpu,
    items: 200,
    quick_items: 16,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, RhiNull],
    prepare,
    check,
};

const SHADER: &str = include_str!("shader.wgsl");
const SIZE: Size = Size { width: 64, height: 64 };
const COVER: [Vertex; 3] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];

/// The texture that a pass reads. Texture 0 is never written, and pass `n` writes texture `n + 1`.
fn source(pass: u32) -> usize {
    if pass % 8 < 4 { 0 } else { pass as usize }
}

/// The instance that a frame draws, small enough that five of it fit in a byte.
fn instance(frame: u32) -> std::ops::Range<u32> {
    frame % 50..frame % 50 + 1
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Passes::new(device, items)?),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Passes::new(gpu, items)),
        Gpu::Blade(_) | Gpu::Ash(_) => bail!("it does not run this workload"),
    })
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    ensure!(output.len() == items as usize * SIZE.bytes(), "the pictures have {} bytes", output.len());
    for (picture, pass) in output.chunks(SIZE.bytes()).zip(0u32..) {
        let depth = (pass % 8).saturating_sub(3) + 1;
        let expected = [depth as u8, (depth * instance(frame).start) as u8, 0, 0];
        ensure!(picture.chunks(4).all(|texel| texel == expected), "pass {pass} did not write {expected:?} everywhere");
    }
    Ok(())
}
