//! `mips`: every level of a texture, from its first.
//!
//! An item is one chain. A frame makes one texture's chain again and again, each after the last has finished, so
//! that the latency of a submission does not hide it. `mips-batch` makes the chains of many textures instead.
//!
//! At odd sizes, blits and passes take one bilinear tap, which is less work than the area filter of the others.

mod ash;
mod image;
mod rhi;
mod wgpu;
mod wgpu_tuned;

use anyhow::{Context, Result};

use self::image::Encoding::{Half, Linear, Srgb};
use self::image::{Image, by_area, by_one_tap};
use super::{Clock, Job, Workload};
use crate::contender::Contender::{Ash, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;

/// Items under `--quick`, which also uses the small size.
const QUICK: u32 = 2;

macro_rules! variants {
    ($($id:ident: $name:literal, $encoding:ident, $size:expr, quick $small:expr, $items:literal $spread:ident;)+) => {$(
        pub const $id: Workload = {
            fn work(items: u32) -> Work {
                let [width, height, layers] = if items == QUICK { $small } else { $size };
                Work::$spread(Image { encoding: $encoding, width, height, layers }, items)
            }
            Workload {
                name: $name,
                clock: Clock::Wall,
                items: $items,
                quick_items: QUICK,
                contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Ash, RhiNull],
                prepare: |gpu, items| prepare(gpu, work(items)),
                check: |items, frame, output| work(items).check(frame, output),
            }
        };
    )+};
}

variants! {
    WORKLOAD: "mips", Linear, [4096, 4096, 1], quick [128, 128, 1], 100 repeats;
    ODD: "mips-4095", Linear, [4095, 4095, 1], quick [63, 63, 1], 100 repeats;
    SCREEN: "mips-1080p", Linear, [1920, 1080, 1], quick [120, 68, 1], 200 repeats;
    SRGB: "mips-srgb", Srgb, [4096, 4096, 1], quick [32, 32, 1], 100 repeats;
    HALF: "mips-rgba16f", Half, [4096, 4096, 1], quick [32, 32, 1], 50 repeats;
    CUBE: "mips-cube", Linear, [2048, 2048, 6], quick [16, 16, 6], 50 repeats;
    TINY: "mips-16", Linear, [16, 16, 1], quick [16, 16, 1], 500 repeats;
    BATCH: "mips-batch", Linear, [64, 64, 1], quick [16, 16, 1], 1000 textures;
}

/// What a frame does: the chains of so many textures, so many times.
#[derive(Clone, Copy)]
struct Work {
    image: Image,
    textures: u32,
    repeats: u32,
}

impl Work {
    fn repeats(image: Image, repeats: u32) -> Self {
        Self { image, textures: 1, repeats }
    }

    fn textures(image: Image, textures: u32) -> Self {
        Self { image, textures, repeats: 1 }
    }

    /// The output ends in a byte that says whether the contender takes one tap.
    fn check(self, frame: u32, output: &[u8]) -> Result<()> {
        let (one_tap, levels) = output.split_last().context("there is no output")?;
        self.image.check(self.textures, frame, if *one_tap == 0 { by_area } else { by_one_tap }, levels)
    }
}

/// One contender's textures.
trait Chains {
    /// Writes the first rows of each layer of every texture's first level, and waits.
    fn write(&mut self, rows: u32, data: &[u8]) -> Result<()>;
    /// Records the frame and submits it.
    fn submit(&mut self) -> Result<()>;
    /// Waits for the GPU.
    fn wait(&mut self) -> Result<()>;
    /// Every level after the first, tightly packed, texture after texture.
    fn read(&mut self) -> Result<Vec<u8>>;
}

struct Frames {
    chains: Box<dyn Chains>,
    image: Image,
    one_tap: bool,
    frame: u32,
}

fn prepare(gpu: &Gpu, work: Work) -> Result<Box<dyn Job>> {
    let mut chains: Box<dyn Chains> = match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Mips::new(device, work)?),
        Gpu::Wgpu(gpu) => Box::new(wgpu::passes(gpu, work)),
        Gpu::WgpuTuned(gpu) => Box::new(wgpu_tuned::dispatches(gpu, work)),
        Gpu::Ash(gpu) => Box::new(ash::Mips::new(gpu, work)?),
        Gpu::Blade(_) => anyhow::bail!("blade does not take part"),
    };
    let image = work.image;
    chains.write(image.height, &image.first_rows(image.height, 0))?;
    Ok(Box::new(Frames { chains, image, one_tap: matches!(gpu, Gpu::Wgpu(_) | Gpu::Ash(_)), frame: 0 }))
}

impl Job for Frames {
    fn advance(&mut self, frame: u32) {
        self.frame = frame;
    }

    fn stage(&mut self) -> Result<()> {
        self.chains.write(image::CHANGING_ROWS, &self.image.first_rows(image::CHANGING_ROWS, self.frame))
    }

    fn submit(&mut self) -> Result<()> {
        self.chains.submit()
    }

    fn wait(&mut self) -> Result<()> {
        self.chains.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok([self.chains.read()?, vec![self.one_tap.into()]].concat())
    }
}
