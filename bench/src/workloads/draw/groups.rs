//! `bind-groups`: creates and drops a group for each of `draw`'s uniform buffers.
//!
//! Each frame binds another window of the buffers, so that no cache of groups can answer. The output is `draw`'s
//! picture, drawn with groups that the timed code makes.

use anyhow::{Result, bail, ensure};

use super::{ash, colors, rhi, wgpu};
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
    check: grid::check,
};

/// A contender's `draw`, whose groups can be made again.
pub trait Regroup: Job {
    type Sources;
    type Groups;

    /// Buffers with [`contents`], and whatever else making groups needs.
    fn sources(&mut self, items: u32) -> Result<Self::Sources>;
    /// A group for the colour at `offset` in each buffer.
    fn make(&self, sources: &Self::Sources, offset: u64) -> Result<Self::Groups>;
    /// Draws with these groups from now on.
    fn adopt(&mut self, groups: Self::Groups);
    /// How many requests for a group have been answered from a cache.
    fn reused(&self) -> u64 {
        0
    }
}

pub fn contents(items: u32) -> impl Iterator<Item = [Window; WINDOWS]> {
    colors(items).map(|color| [std::array::from_fn(|index| if index == 0 { color } else { [0.0; 4] }); WINDOWS])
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
    fn make(&mut self) -> Result<D::Groups> {
        self.made += 1;
        self.draw.make(&self.sources, (self.made % WINDOWS * size_of::<Window>()) as u64)
    }
}

impl<D: Regroup> Job for Groups<D> {
    fn advance(&mut self, frame: u32) {
        self.draw.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        self.make().map(drop)
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        ensure!(self.draw.reused() == self.reused_before, "a cache answered, so the groups were not all made");
        let groups = self.make()?;
        self.draw.adopt(groups);
        self.draw.submit()?;
        self.draw.wait()?;
        self.draw.output()
    }
}
