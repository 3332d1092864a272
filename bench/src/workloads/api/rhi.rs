//! `api-*` on this RHI.

use anyhow::{Context, Result, ensure};
use rhi_core::*;

use super::{Call, SALT, Work, scene_source, source};
use crate::setup::rhi;
use crate::workloads::Job;

enum Made {
    Device(Device),
    Buffer(Buffer),
    Texture(Texture),
    Shader(Shader),
    Pipeline(ComputePipeline),
    Nothing,
}

pub struct Api {
    device: Device,
    work: Work,
    desc: ComputePipelineDesc,
    _alive: ComputePipeline,
    word: Buffer,
    made: Vec<Made>,
    /// The device's count of submissions when the frame began.
    submissions: u64,
}

fn round_trip(buffer: &Buffer, number: u32) -> Result<Vec<u8>> {
    let mut encoder = buffer.device().encoder();
    encoder.write_buffer(buffer, 0, &[number])?;
    let read = encoder.read_buffer(buffer)?;
    buffer.device().submit(encoder)?;
    Ok(read.wait()?)
}

impl Api {
    pub fn new(device: &Device, work: Work) -> Result<Self> {
        let desc = ComputePipelineDesc::new(&device.shader(&source(0))?);
        let _alive = device.compute_pipeline(&desc.clone().constant("NUMBER", *SALT))?;
        let word = device.buffer(BufferUsage::STORAGE, 4)?;
        Ok(Self { device: device.clone(), work, desc, _alive, word, made: Vec::new(), submissions: 0 })
    }

    fn call(&self, number: u32) -> Result<Made> {
        let device = &self.device;
        Ok(match self.work.call {
            Call::Open => {
                let backend = if device.adapter().backend == "wgpu" { rhi_wgpu::open } else { rhi_vulkan::open };
                Made::Device(rhi::open(backend, &device.adapter().name)?)
            }
            Call::Buffer | Call::Drop => Made::Buffer(device.buffer_from(BufferUsage::VERTEX, &[number; 16])?),
            Call::Texture => {
                Made::Texture(device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 4, 4), &[number; 16])?)
            }
            Call::Shader => Made::Shader(device.shader(&source(number))?),
            Call::SceneShader => Made::Shader(device.shader(&scene_source(number))?),
            Call::Pipeline | Call::CachedPipeline => {
                Made::Pipeline(device.compute_pipeline(&self.desc.clone().constant("NUMBER", number))?)
            }
            Call::Submit => device.submit(device.encoder()).map(|_| Made::Nothing)?,
            Call::RoundTrip => {
                ensure!(round_trip(&self.word, number)? == number.to_ne_bytes(), "{number} did not come back");
                Made::Nothing
            }
        })
    }

    fn run(&self, pipeline: &ComputePipeline) -> Result<Vec<u8>> {
        let mut encoder = self.device.encoder();
        encoder
            .compute()
            .pipeline(pipeline)
            .group(&pipeline.group(0).bind("out", &self.word).build()?)
            .dispatch(1, 1, 1);
        self.device.submit(encoder)?;
        Ok(self.word.read().wait()?)
    }
}

impl Job for Api {
    fn advance(&mut self, frame: u32) {
        self.work.frame = frame;
        self.made.clear();
        self.submissions = self.device.statistics().submissions;
    }

    fn stage(&mut self) -> Result<()> {
        if self.work.call == Call::Drop {
            self.made = self.work.numbers().map(|number| self.call(number)).collect::<Result<_>>()?;
            self.wait()?;
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        if self.work.call == Call::Drop {
            self.made = vec![Made::Nothing];
            return Ok(());
        }
        self.made = self.work.numbers().map(|number| self.call(number)).collect::<Result<_>>()?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let submitted = self.device.statistics().submissions - self.submissions;
        ensure!(self.work.call != Call::Submit || submitted >= self.work.items.into(), "{submitted} reached the GPU");
        let held = self.device.statistics().buffer_bytes;
        ensure!(self.work.call != Call::Drop || held == self.word.size(), "{held} bytes of buffers are left");
        match self.made.last().context("nothing was made")? {
            Made::Device(device) => round_trip(&device.buffer(BufferUsage::empty(), 4)?, self.work.last()),
            Made::Buffer(buffer) => Ok(buffer.read().wait()?),
            Made::Texture(texture) => Ok(texture.read().wait()?),
            Made::Shader(shader) => self.run(&self.device.compute_pipeline(&ComputePipelineDesc::new(shader))?),
            Made::Pipeline(pipeline) => self.run(pipeline),
            Made::Nothing => round_trip(&self.word, self.work.last()),
        }
    }
}
