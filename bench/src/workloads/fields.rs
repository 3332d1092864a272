//! `set-vec3`, `set-mat3` and `set-mat4`: setting a field whose path was resolved before. They use no GPU.

use std::hint::black_box;

use anyhow::{Result, ensure};
use rhi_core::pack::{Block, Field};
use rhi_core::reflect::Module;

use super::{Clock, Job, Workload};
use crate::contender::Contender;

pub const VEC3: Workload = workload::<3>("set-vec3");
pub const MAT3: Workload = workload::<9>("set-mat3");
pub const MAT4: Workload = workload::<16>("set-mat4");

const SHADER: &str = "struct Part { n3: vec3f, n9: mat3x3f, n16: mat4x4f } struct Object { parts: array<Part, 4> }";

/// Sets the field that has `N` numbers.
const fn workload<const N: usize>(name: &'static str) -> Workload {
    let contenders = &[Contender::RhiVulkan];
    Workload {
        name,
        clock: Clock::Cpu,
        items: 100_000,
        quick_items: 100,
        contenders,
        prepare: prepare::<N>,
        check: check::<N>,
    }
}

fn prepare<const N: usize>(_: &crate::setup::Gpu, items: u32) -> Result<Box<dyn Job>> {
    let layout = Module::wgsl("object.wgsl", SHADER)?.layout_of("Object")?;
    let field = layout.field(&format!("parts[2].n{N}"))?;
    Ok(Box::new(Set::<N> { block: Block::new("object", &layout)?, field, value: [0.0; N], items }))
}

fn value<const N: usize>(frame: u32) -> [f32; N] {
    std::array::from_fn(|index| (frame * 100) as f32 + index as f32)
}

fn check<const N: usize>(_: u32, frame: u32, output: &[u8]) -> Result<()> {
    let (start, rows) = match N {
        3 => (64, 3),
        9 => (68, 3),
        _ => (80, 4),
    };
    let mut expected = [0f32; 128];
    for (index, number) in value::<N>(frame).into_iter().enumerate() {
        expected[start + index / rows * 4 + index % rows] = number;
    }
    ensure!(output == bytemuck::cast_slice::<_, u8>(&expected), "the block's bytes differ");
    Ok(())
}

struct Set<const N: usize> {
    block: Block,
    field: Field,
    value: [f32; N],
    items: u32,
}

impl<const N: usize> Job for Set<N> {
    fn advance(&mut self, frame: u32) {
        self.value = value(frame);
    }

    fn submit(&mut self) -> Result<()> {
        for _ in 0..self.items {
            // Hiding all three keeps every check and every store inside the loop.
            black_box(&mut self.block).set(black_box(&self.field), *black_box(&self.value))?;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.block.bytes().into())
    }
}
