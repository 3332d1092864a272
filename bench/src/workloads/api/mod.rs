//! `api-*`: the rest of the API, one call at a time. `--items` sets how many make a frame.
//!
//! A frame makes its objects and waits until they are ready for use. Only `api-drop` times dropping them. The last object
//! holds or produces a number that no other frame has, and that is the output.

mod rhi;
mod wgpu;

use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender::{RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;

#[derive(Clone, Copy, PartialEq)]
enum Call {
    /// Opens a device.
    Open,
    /// Makes a buffer from 64 bytes.
    Buffer,
    /// Drops such a buffer, while the rest of the frame's are alive.
    Drop,
    /// Makes a 4x4 texture from its texels.
    Texture,
    /// Parses and checks a small shader.
    Shader,
    /// The same for one that also holds all of `scene`'s stages.
    SceneShader,
    /// Makes a compute pipeline that no cache has seen.
    Pipeline,
    /// Makes a compute pipeline like one that is alive.
    CachedPipeline,
    /// Submits an empty encoder.
    Submit,
    /// Writes 4 bytes and reads them back.
    RoundTrip,
}

macro_rules! workloads {
    ($($id:ident: $name:literal, $call:ident, $items:literal;)+) => {$(
        pub const $id: Workload = Workload {
            name: $name,
            clock: Clock::Wall,
            items: $items,
            quick_items: if $items == 1 { 1 } else { 2 },
            contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned],
            prepare: |gpu, items| prepare(gpu, Work { call: Call::$call, items, frame: 0 }),
            check: |items, frame, output| check(Work { call: Call::$call, items, frame }, output),
        };
    )+};
}

workloads! {
    OPEN: "api-open", Open, 1;
    BUFFER: "api-buffer", Buffer, 100;
    DROP: "api-drop", Drop, 100;
    TEXTURE: "api-texture", Texture, 100;
    SHADER: "api-shader", Shader, 100;
    SCENE_SHADER: "api-shader-scene", SceneShader, 20;
    PIPELINE: "api-pipeline", Pipeline, 10;
    CACHED_PIPELINE: "api-pipeline-cached", CachedPipeline, 100;
    SUBMIT: "api-submit", Submit, 100;
    ROUND_TRIP: "api-round-trip", RoundTrip, 100;
}

/// Keeps the driver's disk cache from knowing an earlier run's pipelines.
static SALT: LazyLock<u32> = LazyLock::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos());

#[derive(Clone, Copy)]
struct Work {
    call: Call,
    items: u32,
    frame: u32,
}

impl Work {
    /// The number of each of the frame's items.
    fn numbers(self) -> impl Iterator<Item = u32> {
        let first = SALT.wrapping_add(self.frame.wrapping_mul(self.items));
        (0..self.items)
            .map(move |item| if self.call == Call::CachedPipeline { *SALT } else { first.wrapping_add(item) })
    }

    fn last(self) -> u32 {
        self.numbers().last().unwrap_or_default()
    }
}

/// A shader that writes `NUMBER`, which is `number` unless it is overridden.
fn source(number: u32) -> String {
    format!(
        "override NUMBER = {number}u;
        @group(0) @binding(0) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn compute() {{ out = NUMBER; }}"
    )
}

fn scene_source(number: u32) -> String {
    source(number) + include_str!("../scene/scene.wgsl")
}

fn prepare(gpu: &Gpu, work: Work) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Api::new(device, work)?),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Api::new(gpu, work)),
        Gpu::Blade(_) | Gpu::Ash(_) => bail!("it does not run this workload"),
    })
}

fn check(work: Work, output: &[u8]) -> Result<()> {
    ensure!(output.starts_with(&work.last().to_ne_bytes()), "{output:?} does not start with {}", work.last());
    Ok(())
}
