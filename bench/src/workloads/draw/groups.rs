//! `bind-groups`: creates and drops a group for each of `draw`'s uniform buffers.
//!
//! Each frame binds another window of the buffers, so that no cache of groups can answer. Each window has another
//! item's colour. The output is `draw`'s picture, drawn with groups that are made alike, and then their window.

use anyhow::{Context, Result, bail, ensure};

use super::{ash, rhi, wgpu};
use crate::contender::Contender::{Ash, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;
use crate::workloads::{Clock, Job, Workload, grid};

const WINDOWS: usize = 16;

/// A colour at a multiple of 256 bytes.
type Window = [grid::Color; 16];

pub const WORKLOAD: Workload = Workload {
    name: "bind-groups",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Ash, RhiNull],
    prepare,
    check,
};

/// A contender's `draw`, whose groups can be made again.
pub trait Regroup: Job {
    type Sources;
    type Groups;

    /// Buffers with [`contents`], and whatever else making groups needs.
    fn sources(&mut self, items: u32) -> Result<Self::Sources>;
    /// A group for the colour at `offset` in each buffer.
    fn make(&self, sources: &Self::Sources, offset: u64) -> Result<Self::Groups>;
    /// Makes a group for the colour at `offset` in each buffer, and drops as many.
    fn churn(&mut self, sources: &Self::Sources, offset: u64) -> Result<()> {
        self.make(sources, offset).map(drop)
    }
    /// Draws with these groups from now on.
    fn adopt(&mut self, groups: Self::Groups);
    /// How many requests for a group have been answered from a cache.
    fn reused(&self) -> u64 {
        0
    }
}

pub fn contents(items: u32) -> impl Iterator<Item = [Window; WINDOWS]> {
    (0..items).map(move |item| std::array::from_fn(|window| [grid::color((item + window as u32) % items); 16]))
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let (&window, picture) = output.split_last().context("there is no output")?;
    grid::check(items, frame + items - u32::from(window) % items, picture)
}

struct Groups<D: Regroup> {
    sources: D::Sources,
    draw: D,
    made: usize,
    reused_before: u64,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    fn groups<D: Regroup + 'static>(mut draw: D, items: u32) -> Result<Box<dyn Job>> {
        Ok(Box::new(Groups { sources: draw.sources(items)?, reused_before: draw.reused(), draw, made: 0 }))
    }
    match gpu {
        Gpu::Rhi(device) => groups(rhi::Draw::new(device, items)?, items),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => groups(wgpu::Draw::new(gpu, items), items),
        Gpu::Ash(gpu) => groups(ash::Draw::new(gpu, items)?, items),
        Gpu::Blade(_) => bail!("blade has no bind groups"),
    }
}

impl<D: Regroup> Groups<D> {
    fn next_offset(&mut self) -> u64 {
        self.made += 1;
        (self.made % WINDOWS * size_of::<Window>()) as u64
    }
}

impl<D: Regroup> Job for Groups<D> {
    fn advance(&mut self, frame: u32) {
        self.draw.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let offset = self.next_offset();
        self.draw.churn(&self.sources, offset)
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        ensure!(self.draw.reused() == self.reused_before, "a cache answered, so the groups were not all made");
        let offset = self.next_offset();
        self.draw.adopt(self.draw.make(&self.sources, offset)?);
        self.draw.submit()?;
        self.draw.wait()?;
        Ok([self.draw.output()?, vec![(self.made % WINDOWS) as u8]].concat())
    }
}
