//! `api-*` on wgpu.

use anyhow::{Context, Result, ensure};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureUsages};

use super::{Call, SALT, Work, scene_source, source};
use crate::setup::wgpu::Gpu;
use crate::workloads::Job;

enum Made {
    Device(Gpu),
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
    Shader(wgpu::ShaderModule),
    Pipeline(wgpu::ComputePipeline),
    Nothing,
}

pub struct Api {
    gpu: Gpu,
    work: Work,
    shader: wgpu::ShaderModule,
    _alive: wgpu::ComputePipeline,
    word: wgpu::Buffer,
    landing: wgpu::Buffer,
    made: Vec<Made>,
}

impl Api {
    pub fn new(gpu: &Gpu, work: Work) -> Self {
        let shader = gpu.shader(&source(0));
        Self {
            _alive: gpu.compute_pipeline(&shader, &[("NUMBER", f64::from(*SALT))]),
            word: gpu.buffer(4, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            landing: gpu.buffer(4, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            gpu: gpu.clone(),
            work,
            shader,
            made: Vec::new(),
        }
    }

    /// The first word of `buffer`, after whatever `encoder` holds.
    fn read(&self, mut encoder: wgpu::CommandEncoder, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
        encoder.copy_buffer_to_buffer(buffer, 0, &self.landing, 0, 4);
        // A failure to map shows in `get_mapped_range`.
        encoder.map_buffer_on_submit(&self.landing, wgpu::MapMode::Read, .., drop);
        self.gpu.submit(encoder);
        self.gpu.wait()?;
        let bytes = self.landing.get_mapped_range(..)?.to_vec();
        self.landing.unmap();
        Ok(bytes)
    }

    fn round_trip(&self, number: u32) -> Result<Vec<u8>> {
        self.gpu.queue.write_buffer(&self.word, 0, &number.to_ne_bytes());
        self.read(self.gpu.encoder(), &self.word)
    }

    fn call(&self, number: u32) -> Result<Made> {
        let gpu = &self.gpu;
        Ok(match self.work.call {
            Call::Open => Made::Device(Gpu::open(&gpu.device.adapter_info().name, gpu.tuned)?),
            Call::Buffer | Call::Drop => {
                Made::Buffer(gpu.buffer_from(&[number; 16], BufferUsages::VERTEX | BufferUsages::COPY_SRC))
            }
            Call::Texture => {
                let desc = wgpu::TextureDescriptor {
                    label: None,
                    size: wgpu::Extent3d { width: 4, height: 4, depth_or_array_layers: 1 },
                    mip_level_count: 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format: wgpu::TextureFormat::Rgba8Unorm,
                    usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
                    view_formats: &[],
                    texture_binding_view_dimension: None,
                };
                Made::Texture(gpu.device.create_texture_with_data(
                    &gpu.queue,
                    &desc,
                    Default::default(),
                    bytemuck::bytes_of(&[number; 16]),
                ))
            }
            Call::Shader => Made::Shader(gpu.shader(&source(number))),
            Call::SceneShader => Made::Shader(gpu.shader(&scene_source(number))),
            Call::Pipeline | Call::CachedPipeline => {
                Made::Pipeline(gpu.compute_pipeline(&self.shader, &[("NUMBER", number.into())]))
            }
            Call::Submit => {
                gpu.submit(gpu.encoder());
                Made::Nothing
            }
            Call::RoundTrip => {
                ensure!(self.round_trip(number)? == number.to_ne_bytes(), "{number} did not come back");
                Made::Nothing
            }
        })
    }

    fn run(&self, pipeline: &wgpu::ComputePipeline) -> Result<Vec<u8>> {
        let mut encoder = self.gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.gpu.buffer_group::<u32>(&pipeline.get_bind_group_layout(0), &self.word), &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        self.read(encoder, &self.word)
    }
}

impl Job for Api {
    fn advance(&mut self, frame: u32) {
        self.work.frame = frame;
        self.made.clear();
    }

    fn stage(&mut self) -> Result<()> {
        if self.work.call == Call::Drop {
            self.made = self.work.numbers().map(|number| self.call(number)).collect::<Result<_>>()?;
            self.gpu.queue.submit([]);
            self.gpu.wait()?;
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
        // Initial data waits for a submission.
        if matches!(self.work.call, Call::Buffer | Call::Texture) {
            self.gpu.queue.submit([]);
        }
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        match self.made.last().context("nothing was made")? {
            Made::Device(gpu) => Self::new(gpu, self.work).round_trip(self.work.last()),
            Made::Buffer(buffer) => self.read(self.gpu.encoder(), buffer),
            Made::Texture(texture) => self.gpu.read(texture),
            Made::Shader(shader) => self.run(&self.gpu.compute_pipeline(shader, &[])),
            Made::Pipeline(pipeline) => self.run(pipeline),
            Made::Nothing => self.round_trip(self.work.last()),
        }
    }
}
