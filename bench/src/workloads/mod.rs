//! The timed code: a folder for each workload, with a file for each contender.
//!
//! A workload's `mod.rs` holds what its contenders share (shader, inputs and the check of their output) and its
//! [`Workload`], which [`WORKLOADS`] lists.

mod api;
mod dispatch;
mod draw;
mod fields;
mod grid;
mod lookup;
mod mips;
mod objects;
pub mod pack;
mod passes;
mod scene;
mod small_writes;
mod streaming;
mod transfer;

use std::time::Duration;

use anyhow::Result;

use crate::contender::Contender;
use crate::setup::Gpu;

/// Every workload, in the order of the table.
pub const WORKLOADS: &[Workload] = &[
    draw::WORKLOAD,
    objects::WORKLOAD,
    objects::THOUSAND,
    objects::HUNDRED_THOUSAND,
    objects::MILLION,
    objects::bundled::WORKLOAD,
    draw::threads::WORKLOAD,
    dispatch::WORKLOAD,
    draw::groups::WORKLOAD,
    passes::WORKLOAD,
    scene::WORKLOAD,
    draw::bundles::WORKLOAD,
    draw::indirect::WORKLOAD,
    small_writes::WORKLOAD,
    transfer::UPLOAD,
    transfer::UPLOAD_ODD,
    transfer::UPLOAD_SCREEN,
    transfer::UPLOAD_SRGB,
    transfer::UPLOAD_HALF,
    transfer::UPLOAD_CUBE,
    transfer::UPLOAD_TINY,
    transfer::UPLOAD_BATCH,
    transfer::READBACK,
    transfer::READBACK_ODD,
    transfer::READBACK_SCREEN,
    transfer::READBACK_SRGB,
    transfer::READBACK_HALF,
    transfer::READBACK_CUBE,
    transfer::READBACK_TINY,
    transfer::READBACK_BATCH,
    streaming::WORKLOAD,
    mips::WORKLOAD,
    mips::ODD,
    mips::SCREEN,
    mips::SRGB,
    mips::HALF,
    mips::CUBE,
    mips::TINY,
    mips::BATCH,
    api::OPEN,
    api::BUFFER,
    api::DROP,
    api::TEXTURE,
    api::SHADER,
    api::SCENE_SHADER,
    api::PIPELINE,
    api::CACHED_PIPELINE,
    api::SUBMIT,
    api::ROUND_TRIP,
    pack::WORKLOAD,
    fields::VEC3,
    fields::MAT3,
    fields::MAT4,
    lookup::WORKLOAD,
];

/// A piece of work that several contenders do alike.
pub struct Workload {
    /// Its name in tables, JSON and goals.
    pub name: &'static str,
    /// The clock that its goals use.
    pub clock: Clock,
    /// Items in a frame. Times are divided by this.
    pub items: u32,
    /// Items in a frame under `--quick`.
    pub quick_items: u32,
    /// Who does it.
    pub contenders: &'static [Contender],
    /// Creates a contender's resources for so many items.
    pub prepare: fn(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>>,
    /// Compares a frame's output with values computed on the CPU.
    pub check: fn(items: u32, frame: u32, output: &[u8]) -> Result<()>,
}

impl Workload {
    /// Creates a contender's resources for so many items, on its open device.
    pub fn job(&self, contender: Contender, gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
        match (contender, gpu) {
            (Contender::RhiNames | Contender::NullNames, Gpu::Rhi(device)) => objects::drawing::by_name(device, items),
            (Contender::RhiResolved | Contender::NullResolved, Gpu::Rhi(device)) => {
                objects::drawing::resolved(device, items)
            }
            _ => (self.prepare)(gpu, items),
        }
    }
}

/// Where a time ends.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    /// When submit returns.
    Cpu,
    /// When the GPU has finished.
    Wall,
}

/// One contender's code for one workload. A frame calls `advance`, `stage`, `submit` and `wait`.
pub trait Job {
    /// Changes the inputs to those of `frame`, which counts from 1, so that a stale output is wrong. Not timed.
    fn advance(&mut self, frame: u32);
    /// Does what the GPU must have done before the frame. Not timed.
    fn stage(&mut self) -> Result<()> {
        Ok(())
    }
    /// Records the frame and submits it. Timed on both clocks.
    fn submit(&mut self) -> Result<()>;
    /// Waits for the GPU. Timed on the wall clock.
    fn wait(&mut self) -> Result<()>;
    /// What stands for both clocks, if the workload times its last frame itself.
    fn own_time(&self) -> Option<Duration> {
        None
    }
    /// Reads back what the last frame produced. Not timed.
    fn output(&mut self) -> Result<Vec<u8>>;
}
