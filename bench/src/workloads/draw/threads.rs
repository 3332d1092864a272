//! `draw-threads`: `draw` four times over, on 8 threads. Each records half of one picture into a target of its own.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::{ash, rhi, wgpu};
use crate::contender::Contender::{Ash, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;
use crate::workloads::{Clock, Job, Workload, grid};

const PICTURES: u32 = 4;
const THREADS: usize = 2 * PICTURES as usize;

pub const WORKLOAD: Workload = Workload {
    name: "draw-threads",
    clock: Clock::Cpu,
    items: 40_000,
    quick_items: 400,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Ash, RhiNull],
    prepare,
    check,
};

/// A contender's `draw`, recorded in parts.
pub trait Parallel: Job {
    /// What one thread has to itself.
    type Lane: Sync;
    /// A finished list of commands.
    type Recorded: Send;

    fn lane(&mut self, items: u32) -> Result<Self::Lane>;
    fn recorder(&self) -> impl Fn(&Self::Lane, Range<usize>) -> Result<Self::Recorded> + Sync;
    fn submit_all(&self, recorded: Vec<Self::Recorded>) -> Result<()>;
    /// Cleans up after a lane's work, which is complete.
    fn tidy(&self, _lane: &Self::Lane) -> Result<()> {
        Ok(())
    }
    fn picture(&self, lane: &Self::Lane) -> Result<Vec<u8>>;
}

struct Threads<D: Parallel> {
    lanes: Vec<D::Lane>,
    draw: D,
    items: usize,
    pool: rayon::ThreadPool,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    fn threads<D: Parallel + 'static>(mut draw: D, items: u32) -> Result<Box<dyn Job>> {
        let lanes = (0..THREADS).map(|_| draw.lane(items)).collect::<Result<_>>()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()?;
        Ok(Box::new(Threads { lanes, draw, items: items as usize, pool }))
    }
    let items = items / PICTURES;
    match gpu {
        Gpu::Rhi(device) => threads(rhi::Draw::new(device, items)?, items),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => threads(wgpu::Draw::new(gpu, items), items),
        Gpu::Ash(gpu) => threads(ash::Draw::new(gpu, items)?, items),
        Gpu::Blade(_) => bail!("blade does not run this workload"),
    }
}

impl<D: Parallel> Job for Threads<D> {
    fn advance(&mut self, frame: u32) {
        self.draw.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let (record, lanes) = (self.draw.recorder(), &self.lanes);
        let halves = [0..self.items / 2, self.items / 2..self.items];
        let recorded = self.pool.broadcast(|thread| record(&lanes[thread.index()], halves[thread.index() % 2].clone()));
        self.draw.submit_all(recorded.into_iter().collect::<Result<_>>()?)
    }

    fn wait(&mut self) -> Result<()> {
        self.draw.wait()?;
        self.lanes.iter().try_for_each(|lane| self.draw.tidy(lane))
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.lanes.iter().map(|lane| self.draw.picture(lane)).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let (items, length) = (items / PICTURES, output.len() / THREADS);
    ensure!(length > 0, "there are no pictures");
    output.chunks(2 * length).try_for_each(|halves| {
        let (first, second) = halves.split_at(length);
        grid::check(items, frame, &first.iter().zip(second).map(|(a, b)| a ^ b).collect::<Vec<_>>())
    })
}
