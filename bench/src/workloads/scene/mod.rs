//! `scene`: a whole frame. A compute cull, a shadow pass, an indexed draw for each object, and post-processing.
//!
//! At 20,000 objects there are 50 pipelines and 2,000 materials of four textures, and the draws are sorted by both.
//! Every fourth object also casts a shadow. Each frame gives every object other uniforms and another mesh, so no
//! list of draws can be kept. Each object marks one pixel with its material, its pipeline and its shadow.

mod rhi;
mod wgpu;

use anyhow::{Result, bail, ensure};

use super::{Clock, Job, Workload, grid};
use crate::contender::Contender::{RhiNull, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned};
use crate::setup::{Gpu, Vertex};

pub const WORKLOAD: Workload = Workload {
    name: "scene",
    clock: Clock::Cpu,
    items: 20_000,
    quick_items: 420,
    contenders: &[RhiVulkan, RhiWgpu, Wgpu, WgpuTuned, RhiNull],
    prepare,
    check,
};

const SCENE: &str = include_str!("scene.wgsl");
const CULL: &str = include_str!("cull.wgsl");
const POST: &str = include_str!("post.wgsl");

const PER_PIPELINE: usize = 400;
const PER_MATERIAL: usize = 10;
const PER_CASTER: usize = 4;
const MESHES: usize = 200;
const TEXTURE_SIDE: u32 = 16;

/// A quad that lies as many units to the right as its number, and its indices. Every other one uses the second
/// half of its vertices, so one mesh's vertices or indices in place of another's miss the pixel.
fn mesh(number: usize) -> ([Vertex; 8], [u16; 6]) {
    let (mut vertices, first) = ([[0.0; 2]; 8], 4 * (number % 2));
    let quad = [[0.1, 0.1], [0.9, 0.1], [0.1, 0.9], [0.9, 0.9]].map(|[x, y]| [x + number as f32, y]);
    vertices[first..first + 4].copy_from_slice(&quad);
    (vertices, [0, 1, 2, 2, 1, 3].map(|index| first as u16 + index))
}

/// The shader's `Object`, with its padding.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Object {
    model: [[f32; 4]; 4],
    pixel: u32,
    index: u32,
    padding: [u32; 2],
}

/// What changes from frame to frame.
struct Scene {
    /// The shader's `Frame`.
    frame: [u32; 4],
    objects: Vec<Object>,
    /// The mesh of each object.
    meshes: Vec<usize>,
}

impl Scene {
    fn new(items: u32, frame: u32) -> Self {
        let mesh = |index: u32| (index + frame) as usize * 7 % MESHES;
        let model = |x| [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [x, 0.0, 0.5, 1.0]];
        let [x, y] = grid::placement(items, 0).0.map(f32::to_bits);
        let object = |index| {
            let (model, pixel) = (model(-(mesh(index) as f32)), grid::pixel(items, frame, index));
            Object { model, pixel, index, padding: [0; 2] }
        };
        Self {
            frame: [x, y, grid::size(items).width, frame],
            objects: (0..items).map(object).collect(),
            meshes: (0..items).map(mesh).collect(),
        }
    }

    fn advance(&mut self, frame: u32) {
        *self = Self::new(self.objects.len() as u32, frame);
    }

    fn pipelines(&self) -> impl Iterator<Item = f64> {
        (0..self.objects.len().div_ceil(PER_PIPELINE)).map(|pipeline| (pipeline % 256) as f64)
    }

    /// The texels of each material's four textures. The first two sum to its number's low byte, and the others to its high one.
    fn materials(&self) -> impl Iterator<Item = [Vec<[u8; 4]>; 4]> {
        (0..self.objects.len().div_ceil(PER_MATERIAL)).map(|material| {
            let [low, high, ..] = material.to_le_bytes();
            [low / 2, low - low / 2, high / 2, high - high / 2]
                .map(|red| vec![[red, 0, 0, 0]; TEXTURE_SIDE.pow(2) as usize])
        })
    }
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(rhi::Frame::new(device, items)?),
        // Sorted draws, dynamic offsets and one write of all uniforms are both the usual way and the best.
        Gpu::Wgpu(gpu) | Gpu::WgpuTuned(gpu) => Box::new(wgpu::Frame::new(gpu, items)),
        Gpu::Blade(_) | Gpu::Ash(_) => bail!("it does not run this workload"),
    })
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let mut expected = vec![[0; 4]; grid::size(items).bytes() / 4];
    for item in (0..items).filter(|item| !(item + frame).is_multiple_of(7)) {
        let (index, pixel) = (item as usize, grid::pixel(items, frame, item) as usize);
        let [low, high, ..] = (index / PER_MATERIAL).to_le_bytes();
        expected[pixel] =
            [(index / PER_PIPELINE) as u8, high, low, if index.is_multiple_of(PER_CASTER) { 51 } else { 255 }];
    }
    ensure!(output.len() == 4 * expected.len(), "the picture has {} bytes", output.len());
    for (pixel, (found, expected)) in output.chunks(4).zip(expected).enumerate() {
        ensure!(found == expected, "pixel {pixel} is {found:?} instead of {expected:?}");
    }
    Ok(())
}
