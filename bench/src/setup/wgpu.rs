//! Set-up for wgpu.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wgpu::util::DeviceExt;

use super::{Size, Vertex};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// How long tuned wgpu polls before it sleeps, as this RHI does.
const SPIN: Duration = Duration::from_micros(250);

/// An open device.
#[derive(Clone)]
pub struct Gpu {
    /// The device, with the best limits that its adapter has.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// Whether it is for the best hand-written wgpu. That polls before it sleeps, and has smaller blocks of memory.
    pub tuned: bool,
}

/// An RGBA8 texture to draw into.
pub struct Target {
    /// The texture.
    pub texture: wgpu::Texture,
    /// A view of all of it.
    pub view: wgpu::TextureView,
}

impl Target {
    /// Opens a pass that clears the target to transparent black.
    pub fn begin_pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        self.begin_pass_with(encoder, None)
    }

    /// Opens a bundle for such a pass.
    pub fn bundle_encoder<'a>(&self, gpu: &Gpu) -> wgpu::RenderBundleEncoder<'a> {
        gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(self.texture.format())],
            sample_count: 1,
            ..Default::default()
        })
    }

    /// Opens such a pass with a depth attachment.
    pub fn begin_pass_with<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        depth_stencil_attachment: Option<wgpu::RenderPassDepthStencilAttachment>,
    ) -> wgpu::RenderPass<'a> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment,
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                    store: wgpu::StoreOp::Store,
                },
            })],
            ..Default::default()
        })
    }
}

impl Gpu {
    /// Opens the Vulkan adapter with exactly this name.
    pub fn open(name: &str, tuned: bool) -> Result<Self> {
        Self::open_with(name, tuned, wgpu::InstanceFlags::empty())
    }

    /// Another device on the same adapter, which checks indirect arguments as wgpu does by default.
    pub fn checking_indirect(&self) -> Result<Self> {
        Self::open_with(&self.device.adapter_info().name, self.tuned, wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL)
    }

    fn open_with(name: &str, tuned: bool, flags: wgpu::InstanceFlags) -> Result<Self> {
        // Its blocks grow from 8 to 64 MiB. The default's reach 256, and a frame stalls while one is made.
        let memory_hints = if tuned { wgpu::MemoryHints::MemoryUsage } else { Default::default() };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
        let adapter = adapters.iter().find(|adapter| adapter.get_info().name == name);
        let adapter = adapter.with_context(|| format!("wgpu does not list {name:?}"))?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), memory_hints, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { device, queue, tuned })
    }

    /// A buffer of zeros.
    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// A buffer that holds `data`.
    pub fn buffer_from<T: bytemuck::Pod>(&self, data: &T, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::bytes_of(data);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// A target that can be read back.
    pub fn target(&self, size: Size) -> Target {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT
                | wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Target { view: texture.create_view(&Default::default()), texture }
    }

    /// The layout of a group whose one binding is a uniform `T` for the vertex stage.
    pub fn uniform_layout<T>(&self, has_dynamic_offset: bool) -> wgpu::BindGroupLayout {
        // A stated size spares wgpu a check at every draw.
        let min_binding_size = wgpu::BufferSize::new(size_of::<T>() as u64);
        let ty =
            wgpu::BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset, min_binding_size };
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &[wgpu::BindGroupLayoutEntry {
                binding: 0,
                visibility: wgpu::ShaderStages::VERTEX,
                ty,
                count: None,
            }],
        })
    }

    /// A group whose one binding is the `T` at the start of `buffer`.
    pub fn buffer_group<T>(&self, layout: &wgpu::BindGroupLayout, buffer: &wgpu::Buffer) -> wgpu::BindGroup {
        self.window_group::<T>(layout, buffer, 0)
    }

    /// A group whose one binding is the `T` at `offset` in `buffer`.
    pub fn window_group<T>(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffer: &wgpu::Buffer,
        offset: u64,
    ) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<T>() as u64);
        let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
        })
    }

    /// A shader module.
    pub fn shader(&self, wgsl: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    /// A pipeline whose layout is reflected, and so states the least sizes that spare wgpu a check at every dispatch.
    pub fn compute_pipeline(&self, module: &wgpu::ShaderModule, constants: &[(&str, f64)]) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }

    /// A pipeline that draws triangles of [`Vertex`] into a [`Target`].
    pub fn render_pipeline(&self, wgsl: &str, groups: &[&wgpu::BindGroupLayout]) -> wgpu::RenderPipeline {
        let module = &self.shader(wgsl);
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups.iter().copied().map(Some).collect::<Vec<_>>(),
            immediate_size: 0,
        });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: Default::default(),
                buffers: &[Some(wgpu::VertexBufferLayout {
                    array_stride: size_of::<Vertex>() as u64,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &wgpu::vertex_attr_array![0 => Float32x2],
                })],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Opens an encoder.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Finishes an encoder and submits it.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for everything that was submitted.
    pub fn wait(&self) -> Result<()> {
        let start = Instant::now();
        while self.tuned && start.elapsed() < SPIN {
            if self.device.poll(wgpu::PollType::Poll)?.is_queue_empty() {
                return Ok(());
            }
            std::thread::yield_now();
        }
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// Waits for one submission, while others may follow it.
    pub fn wait_for(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let wait = |timeout| self.device.poll(wgpu::PollType::Wait { submission_index: submission.clone(), timeout });
        let start = Instant::now();
        while self.tuned && start.elapsed() < SPIN {
            match wait(Some(Duration::ZERO)) {
                Err(wgpu::PollError::Timeout) => std::thread::yield_now(),
                outcome => return Ok(outcome.map(drop)?),
            }
        }
        Ok(wait(None).map(drop)?)
    }

    /// The first level of an RGBA8 texture, tightly packed.
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Vec<u8>> {
        let row = texture.width() * 4;
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = &self.buffer(u64::from(pitch) * u64::from(texture.height()), usage);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: None };
        let mut encoder = self.encoder();
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.submit(encoder);
        // A failure to map shows in `get_mapped_range`.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        let padded = buffer.get_mapped_range(..)?;
        Ok(padded.chunks(pitch as usize).flat_map(|padded| &padded[..row as usize]).copied().collect())
    }
}
