//! `pack`: an array of plain structs, written into bytes with a shader's layout. It uses no GPU.
//!
//! The array fits in the CPU's cache, where a plain copy is at its fastest.

mod copy;
mod encase;
mod rhi;

use anyhow::{Result, bail, ensure};

use super::{Clock, Job, Workload};
use crate::contender::Contender;

pub const WORKLOAD: Workload = Workload {
    name: "pack",
    clock: Clock::Cpu,
    items: 2_000,
    quick_items: 50,
    contenders: &[Contender::RhiVulkan, Contender::Encase, Contender::Copy],
    prepare: |_, items| rhi::prepare(items),
    check,
};

const SHADER: &str = "struct Object { model: mat4x4f, normal: mat3x3f, color: vec3f, roughness: f32, uv: vec2f }";

/// The floats of one struct, with its padding.
const STRIDE: usize = 36;

/// A struct's numbers, in the order of [`SHADER`].
type Numbers = ([[f32; 4]; 4], [[f32; 3]; 3], [f32; 3], f32, [f32; 2]);

/// The job of a contender that opens no device.
pub fn prepare_peer(contender: Contender, items: u32) -> Result<Box<dyn Job>> {
    match contender {
        Contender::Encase => Ok(encase::prepare(items)),
        Contender::Copy => Ok(copy::prepare(items)),
        _ => bail!("{contender} does not pack structs"),
    }
}

fn numbers(item: u32, frame: u32) -> Numbers {
    let number = |index: usize| (item + frame) as f32 + index as f32 / 32.0;
    let model = std::array::from_fn(|column| std::array::from_fn(|row| number(column * 4 + row)));
    let normal = std::array::from_fn(|column| std::array::from_fn(|row| number(16 + column * 3 + row)));
    (model, normal, [25, 26, 27].map(number), number(28), [29, 30].map(number))
}

/// The struct at the offsets of the WGSL specification.
fn padded((model, normal, color, roughness, uv): Numbers) -> [f32; STRIDE] {
    let normal = normal.map(|[x, y, z]| [x, y, z, 0.0]);
    let floats = [model.as_flattened(), normal.as_flattened(), &color, &[roughness], &uv, &[0.0; 2]].concat();
    std::array::from_fn(|index| floats[index])
}

fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let expected: Vec<_> = (0..items).map(|item| padded(numbers(item, frame))).collect();
    ensure!(output == bytemuck::cast_slice::<_, u8>(&expected), "the packed bytes differ");
    Ok(())
}

/// One contender: its struct, and how it writes an array of them.
struct Packer<T, F> {
    values: Vec<T>,
    bytes: Vec<u8>,
    make: fn(Numbers) -> T,
    write: F,
}

fn job<T: 'static>(
    items: u32,
    make: fn(Numbers) -> T,
    write: impl Fn(&[T], &mut [u8]) -> Result<()> + 'static,
) -> Box<dyn Job> {
    let values = (0..items).map(|item| make(numbers(item, 0))).collect();
    Box::new(Packer { values, bytes: vec![0; items as usize * STRIDE * 4], make, write })
}

impl<T, F: Fn(&[T], &mut [u8]) -> Result<()>> Job for Packer<T, F> {
    fn advance(&mut self, frame: u32) {
        self.values.iter_mut().zip(0..).for_each(|(value, item)| *value = (self.make)(numbers(item, frame)));
    }

    fn submit(&mut self) -> Result<()> {
        (self.write)(&self.values, &mut self.bytes)
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.bytes.clone())
    }
}
