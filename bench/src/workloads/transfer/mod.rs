//! `upload` and `readback`: whole textures, from and to tight rows in a slice.
//!
//! An item is one texture. Each contender has one way up and one way down. A workload times one of them, and uses
//! the other to set up or check its frames.

mod ash;
mod pieces;
mod rhi;
mod wgpu;

use anyhow::{Result, ensure};

use self::Texel::{Half, Linear, Srgb};
use super::{Clock, Job, Workload};
use crate::contender::Contender::{Ash, RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::Gpu;

/// Items under `--quick`, which also makes each side a sixteenth.
const QUICK: u32 = 2;

macro_rules! variants {
    ($($up:ident, $down:ident: $suffix:literal, $texel:ident, $size:expr, $items:literal;)+) => {$(
        pub const $up: Workload = variants!(concat!("upload", $suffix), true, $texel, $size, $items);
        pub const $down: Workload = variants!(concat!("readback", $suffix), false, $texel, $size, $items);
    )+};
    ($name:expr, $up:literal, $texel:ident, $size:expr, $items:literal) => {
        Workload {
            name: $name,
            clock: Clock::Wall,
            items: $items,
            quick_items: QUICK,
            contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, Ash, RhiNull],
            prepare: |gpu, items| prepare(gpu, Work::new($texel, $size, items), $up),
            check: |items, frame, output| Work::new($texel, $size, items).check(frame, output),
        }
    };
}

variants! {
    UPLOAD, READBACK: "", Linear, [4096, 4096, 1], 1;
    UPLOAD_ODD, READBACK_ODD: "-4095", Linear, [4095, 4095, 1], 1;
    UPLOAD_SCREEN, READBACK_SCREEN: "-1080p", Linear, [1920, 1080, 1], 1;
    UPLOAD_SRGB, READBACK_SRGB: "-srgb", Srgb, [4096, 4096, 1], 1;
    UPLOAD_HALF, READBACK_HALF: "-rgba16f", Half, [4096, 4096, 1], 1;
    UPLOAD_CUBE, READBACK_CUBE: "-cube", Linear, [2048, 2048, 6], 1;
    UPLOAD_TINY, READBACK_TINY: "-16", Linear, [16, 16, 1], 1;
    UPLOAD_BATCH, READBACK_BATCH: "-batch", Linear, [64, 64, 1], 1000;
}

/// RGBA8, its sRGB twin, or RGBA16Float.
#[derive(Clone, Copy, PartialEq)]
enum Texel {
    Linear,
    Srgb,
    Half,
}

/// The textures of a frame, whose bytes follow each other in one slice.
#[derive(Clone, Copy)]
struct Work {
    texel: Texel,
    width: u32,
    height: u32,
    /// 1, or the 6 of a cube.
    layers: u32,
    textures: u32,
}

impl Work {
    fn new(texel: Texel, [width, height, layers]: [u32; 3], textures: u32) -> Self {
        let [width, height] = [width, height].map(|side| if textures == QUICK { side / 16 } else { side });
        Self { texel, width, height, layers, textures }
    }

    fn row_bytes(self) -> usize {
        self.width as usize * if self.texel == Half { 8 } else { 4 }
    }

    fn texture_bytes(self) -> usize {
        self.row_bytes() * (self.height * self.layers) as usize
    }

    /// The words of a frame. As half floats they are all finite.
    fn words(self, frame: u32) -> Vec<u32> {
        let count = (self.texture_bytes() / 4) as u32 * self.textures;
        let mut words: Vec<u32> = (0..count).map(|index| index.wrapping_mul(0x9e37_79b1) & 0xbfff_bfff).collect();
        self.stamp(&mut words, frame);
        words
    }

    /// Marks every row with the frame, so that a stale one shows.
    fn stamp(self, words: &mut [u32], frame: u32) {
        words.iter_mut().step_by(self.row_bytes() / 4).for_each(|word| *word = frame & 0x3fff);
    }

    fn check(self, frame: u32, output: &[u8]) -> Result<()> {
        ensure!(output == bytemuck::cast_slice::<_, u8>(&self.words(frame)), "the textures hold other bytes");
        Ok(())
    }
}

/// One contender's textures. Each start is followed by its finish.
trait Textures {
    fn start_upload(&mut self, data: &[u8]) -> Result<()>;
    fn finish_upload(&mut self) -> Result<()>;
    fn start_readback(&mut self) -> Result<()>;
    fn finish_readback(&mut self, out: &mut [u8]) -> Result<()>;
}

struct Frames {
    textures: Box<dyn Textures>,
    work: Work,
    times_upload: bool,
    input: Vec<u32>,
    output: Vec<u8>,
}

fn prepare(gpu: &Gpu, work: Work, times_upload: bool) -> Result<Box<dyn Job>> {
    let textures: Box<dyn Textures> = match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Transfers::new(device, work)?),
        Gpu::Wgpu(gpu) => Box::new(wgpu::Transfers::new(gpu, work, false)?),
        Gpu::WgpuTuned(gpu) => Box::new(wgpu::Transfers::new(gpu, work, true)?),
        Gpu::Ash(gpu) => Box::new(ash::Transfers::new(gpu, work)?),
        Gpu::Blade(_) => anyhow::bail!("blade does not take part"),
    };
    let input = work.words(0);
    Ok(Box::new(Frames { textures, work, times_upload, output: vec![1; 4 * input.len()], input }))
}

impl Job for Frames {
    fn advance(&mut self, frame: u32) {
        self.work.stamp(&mut self.input, frame);
    }

    fn stage(&mut self) -> Result<()> {
        if !self.times_upload {
            self.textures.start_upload(bytemuck::cast_slice(&self.input))?;
            self.textures.finish_upload()?;
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        if self.times_upload {
            self.textures.start_upload(bytemuck::cast_slice(&self.input))
        } else {
            self.textures.start_readback()
        }
    }

    fn wait(&mut self) -> Result<()> {
        if self.times_upload { self.textures.finish_upload() } else { self.textures.finish_readback(&mut self.output) }
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        if self.times_upload {
            self.textures.start_readback()?;
            self.textures.finish_readback(&mut self.output)?;
        }
        Ok(self.output.clone())
    }
}
