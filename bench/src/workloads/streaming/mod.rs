//! `streaming`: the 99th percentile of the frame time while 1 GiB of new textures loads.
//!
//! Frames start every 4 ms. Each clears a small target, and lasts until the GPU has done that. With a large one, the time
//! would follow the GPU's clock, which falls under so light a load. Every contender loads half a texture, 8 MiB, in each
//! frame. The time given is that of one frame, whatever the number of items.

mod rhi;
mod wgpu;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender::{RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::{Gpu, Size};

pub const WORKLOAD: Workload = Workload {
    name: "streaming",
    clock: Clock::Wall,
    items: 64,
    quick_items: 3,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned],
    prepare,
    check,
};

const PERIOD: Duration = Duration::from_millis(4);
const SCREEN: Size = Size { width: 128, height: 128 };

/// The RGBA8 textures of one load. Each is another window on the same words.
#[derive(Clone)]
struct Assets {
    words: Arc<[u32]>,
    size: Size,
    count: u32,
    load: u32,
}

/// The bytes of one texture.
struct Asset(Arc<[u32]>, std::ops::Range<usize>);

impl AsRef<[u8]> for Asset {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0[self.1.clone()])
    }
}

impl Assets {
    fn new(count: u32) -> Self {
        let side = if count == WORKLOAD.quick_items { 256 } else { 2048 };
        let words = (0..2 * side * side).map(|index: u32| index.wrapping_mul(0x9e37_79b1)).collect();
        Self { words, size: Size { width: side, height: side }, count, load: 0 }
    }

    fn iter(&self) -> impl Iterator<Item = Asset> {
        let Size { width, height } = self.size;
        (0..self.count).map(move |index| {
            let start = ((self.load * self.count + index) % height * width) as usize;
            Asset(self.words.clone(), start..start + (width * height) as usize)
        })
    }

    fn bytes_per_frame(&self) -> usize {
        self.size.bytes() / 2
    }
}

/// One contender's way to load.
trait Loader {
    /// Drops the textures of the last load.
    fn unload(&mut self) -> Result<()>;
    /// Loads the textures while it runs [`frames`], whose result it gives.
    fn load(&mut self, assets: &Assets) -> Result<Vec<Duration>>;
    /// The bytes of a loaded texture.
    fn read(&self, index: usize) -> Result<Vec<u8>>;
}

/// Runs frames until one says that it is the last, and gives their times.
fn frames(mut frame: impl FnMut() -> Result<bool>) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let last = frame()?;
        times.push(start.elapsed());
        if last {
            return Ok(times);
        }
        std::thread::sleep(PERIOD.saturating_sub(start.elapsed()));
    }
}

struct Loads {
    loader: Box<dyn Loader>,
    assets: Assets,
    time: Duration,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    let loader: Box<dyn Loader> = match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Streaming::new(device)?),
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Streaming::new(gpu)),
        Gpu::Ash(_) | Gpu::Blade(_) => anyhow::bail!("it does not take part"),
    };
    Ok(Box::new(Loads { loader, assets: Assets::new(items), time: Duration::ZERO }))
}

impl Job for Loads {
    fn advance(&mut self, frame: u32) {
        self.assets.load = frame;
    }

    fn submit(&mut self) -> Result<()> {
        self.loader.unload()?;
        let mut times = self.loader.load(&self.assets)?;
        // The percentile is among the frames that the load should take, so a slower loader gains nothing by its extra ones.
        times.sort_by(|a, b| b.cmp(a));
        self.time = times[(2 * self.assets.count as usize / 100).min(times.len() - 1)];
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn own_time(&self) -> Option<Duration> {
        Some(self.time)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let digests = (0..self.assets.count as usize).map(|index| Ok(digest(&self.loader.read(index)?)));
        Ok(digests.collect::<Result<Vec<_>>>()?.concat())
    }
}

fn digest(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = std::hash::DefaultHasher::new();
    std::hash::Hasher::write(&mut hasher, bytes);
    std::hash::Hasher::finish(&hasher).to_le_bytes()
}

fn check(items: u32, load: u32, output: &[u8]) -> Result<()> {
    let expected: Vec<u8> = Assets { load, ..Assets::new(items) }.iter().flat_map(|it| digest(it.as_ref())).collect();
    ensure!(output == expected, "the textures hold other bytes");
    Ok(())
}
