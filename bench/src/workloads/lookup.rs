//! `group-lookup`: asking again, by name, for a material's group of a buffer, a texture and a sampler.

use anyhow::{Result, bail, ensure};
use rhi_core::{
    BindGroup, Buffer, BufferUsage, ComputePipeline, ComputePipelineDesc, Resources, Sampler, SamplerDesc, Texture,
};

use super::{Clock, Job, Workload};
use crate::contender::Contender;
use crate::setup::{Gpu, Size, rhi};

pub const WORKLOAD: Workload = Workload {
    name: "group-lookup",
    clock: Clock::Cpu,
    items: 10_000,
    quick_items: 300,
    contenders: &[Contender::RhiVulkan, Contender::RhiWgpu, Contender::RhiNull],
    prepare,
    check,
};

const MATERIALS: usize = 100;

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @group(0) @binding(1) var albedo: texture_2d<f32>;
    @group(0) @binding(2) var samp: sampler;
    @compute @workgroup_size(1) fn main() { _ = tint * textureSampleLevel(albedo, samp, vec2f(), 0); }";

#[derive(Resources)]
struct Material {
    tint: Buffer,
    albedo: Texture,
    samp: Sampler,
}

struct Lookup {
    pipeline: ComputePipeline,
    /// Each with the group that it first gave.
    materials: Vec<(Material, BindGroup)>,
    items: u32,
    /// How many of the frame's lookups gave that same group.
    found: u32,
}

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    let Gpu::Rhi(device) = gpu else { bail!("only this RHI caches groups") };
    let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(SHADER)?))?;
    let material = |_| {
        let (tint, samp) = (device.buffer(BufferUsage::UNIFORM, 16)?, device.sampler(&SamplerDesc::linear())?);
        let material = Material { tint, albedo: rhi::target(device, Size { width: 1, height: 1 })?, samp };
        let group = pipeline.group(0).bind_all(&material).build()?;
        Ok((material, group))
    };
    let materials = (0..MATERIALS).map(material).collect::<Result<_>>()?;
    Ok(Box::new(Lookup { pipeline, materials, items, found: 0 }))
}

fn check(items: u32, _: u32, output: &[u8]) -> Result<()> {
    ensure!(output == items.to_le_bytes(), "some lookups gave another group");
    Ok(())
}

impl Job for Lookup {
    fn advance(&mut self, _frame: u32) {
        self.found = 0;
    }

    fn submit(&mut self) -> Result<()> {
        for (material, first) in self.materials.iter().cycle().take(self.items as usize) {
            self.found += u32::from(self.pipeline.group(0).bind_all(material).build()? == *first);
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.found.to_le_bytes().into())
    }
}
