//! Set-up for blade.

use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, ensure};
use blade_graphics as blade;

use super::{Size, Vertex};

const FORMAT: blade::TextureFormat = blade::TextureFormat::Rgba8Unorm;

/// Opens the adapter with exactly this name.
pub fn open(name: &str) -> Result<blade::Context> {
    let devices = blade::Context::enumerate()?;
    let device = devices.iter().find(|device| device.information.device_name == name);
    let device_id = device.with_context(|| format!("blade does not list {name:?}"))?.device_id;
    // SAFETY: loading the system's Vulkan library is the only condition.
    let context =
        unsafe { blade::Context::init(blade::ContextDesc { device_id: Some(device_id), ..Default::default() }) }?;
    let opened = &context.device_information().device_name;
    ensure!(opened == name, "blade opened {opened:?} instead of {name:?}");
    Ok(context)
}

/// An RGBA8 texture to draw into.
#[derive(Clone, Copy)]
pub struct Target {
    texture: blade::Texture,
    view: blade::TextureView,
    size: Size,
}

/// One workload's encoder and resources, which are destroyed with it.
pub struct Scope {
    context: Arc<blade::Context>,
    /// The encoder, which every frame reuses.
    pub encoder: blade::CommandEncoder,
    /// The pipelines, in the order of their creation.
    pub pipelines: Vec<blade::RenderPipeline>,
    /// The compute pipelines, likewise.
    pub kernels: Vec<blade::ComputePipeline>,
    buffers: Vec<blade::Buffer>,
    targets: Vec<Target>,
    pending: Option<blade::SyncPoint>,
}

impl Scope {
    /// A scope with no resources.
    pub fn new(context: &Arc<blade::Context>) -> Self {
        // One command buffer is enough, since each frame is awaited.
        let desc = blade::CommandEncoderDesc { name: "", buffer_count: 1, manual_barriers: false };
        Self {
            context: context.clone(),
            encoder: context.create_command_encoder(desc),
            pipelines: Vec::new(),
            kernels: Vec::new(),
            buffers: Vec::new(),
            targets: Vec::new(),
            pending: None,
        }
    }

    /// An unwritten buffer.
    pub fn buffer(&mut self, size: usize, memory: blade::Memory) -> blade::Buffer {
        let buffer = self.context.create_buffer(blade::BufferDesc { name: "", size: size as u64, memory });
        self.buffers.push(buffer);
        buffer
    }

    /// A buffer that holds `data`.
    pub fn buffer_from<T: bytemuck::Pod>(&mut self, data: &T) -> blade::Buffer {
        let buffer = self.buffer(size_of::<T>(), blade::Memory::Shared);
        // SAFETY: the buffer is mapped, as long as a `T`, and not yet in use.
        unsafe { buffer.data().cast::<T>().write_unaligned(*data) };
        buffer
    }

    /// A target that can be read back.
    pub fn target(&mut self, size: Size) -> Result<Target> {
        let texture = self.context.create_texture(blade::TextureDesc {
            name: "",
            format: FORMAT,
            size: extent(size),
            array_layer_count: 1,
            mip_level_count: 1,
            sample_count: 1,
            dimension: blade::TextureDimension::D2,
            usage: blade::TextureUsage::TARGET | blade::TextureUsage::COPY,
            external: None,
        });
        let subresources = &Default::default();
        let desc =
            blade::TextureViewDesc { name: "", format: FORMAT, dimension: blade::ViewDimension::D2, subresources };
        let target = Target { texture, view: self.context.create_texture_view(texture, desc), size };
        self.targets.push(target);
        self.encoder.start();
        self.encoder.init_texture(texture);
        self.submit();
        self.wait()?;
        Ok(target)
    }

    /// Adds to `pipelines` one that draws triangles of [`Vertex`] into a [`Target`].
    pub fn add_render_pipeline(&mut self, wgsl: &str, data_layouts: &[&blade::ShaderDataLayout]) -> Result<()> {
        let shader = self.shader(wgsl)?;
        let layout = &blade::VertexLayout {
            attributes: vec![("position", blade::VertexAttribute { offset: 0, format: blade::VertexFormat::F32Vec2 })],
            stride: size_of::<Vertex>() as u32,
        };
        self.pipelines.push(self.context.create_render_pipeline(blade::RenderPipelineDesc {
            name: "",
            data_layouts,
            vertex: shader.at("vertex"),
            vertex_fetches: &[blade::VertexFetchState { layout, instanced: false }],
            primitive: Default::default(),
            depth_stencil: None,
            fragment: Some(shader.at("fragment")),
            color_targets: &[FORMAT.into()],
            multisample_state: Default::default(),
        }));
        Ok(())
    }

    /// Adds to `kernels` one that runs the entry point `compute`.
    pub fn add_compute_pipeline(&mut self, wgsl: &str, data_layouts: &[&blade::ShaderDataLayout]) -> Result<()> {
        let shader = self.shader(wgsl)?;
        let desc = blade::ComputePipelineDesc { name: "", data_layouts, compute: shader.at("compute") };
        self.kernels.push(self.context.create_compute_pipeline(desc));
        Ok(())
    }

    fn shader(&self, wgsl: &str) -> Result<blade::Shader> {
        let desc = blade::ShaderDesc { source: &without_slots(wgsl), naga_module: None };
        self.context.try_create_shader(desc).map_err(|message| anyhow!(message))
    }

    /// Submits what the encoder holds.
    pub fn submit(&mut self) {
        self.pending = Some(self.context.submit(&mut self.encoder));
    }

    /// Waits for everything that was submitted.
    pub fn wait(&mut self) -> Result<()> {
        if let Some(point) = self.pending.take() {
            ensure!(self.context.wait_for(&point, u32::MAX)?, "the GPU did not finish");
        }
        Ok(())
    }

    /// A target's pixels, tightly packed.
    pub fn read(&mut self, Target { texture, size, .. }: Target) -> Result<Vec<u8>> {
        let buffer = self.buffer(size.bytes(), blade::Memory::Shared);
        self.encoder.start();
        self.encoder.transfer("").copy_texture_to_buffer(texture.into(), buffer.into(), size.row_bytes(), extent(size));
        self.submit();
        self.wait()?;
        // SAFETY: the buffer is mapped and this long, and the GPU has finished filling it.
        Ok(unsafe { std::slice::from_raw_parts(buffer.data(), size.bytes()) }.to_vec())
    }
}

impl Target {
    /// Opens a pass that clears the target to transparent black.
    pub fn begin_pass(self, encoder: &mut blade::CommandEncoder) -> blade::RenderCommandEncoder<'_> {
        let init_op = blade::InitOp::Clear(blade::TextureColor::TransparentBlack);
        let colors = &[blade::RenderTarget { view: self.view, init_op, finish_op: blade::FinishOp::Store }];
        encoder.render("", blade::RenderTargetSet { colors, depth_stencil: None })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        let _ = self.wait();
        self.context.destroy_command_encoder(&mut self.encoder);
        self.pipelines.iter_mut().for_each(|pipeline| self.context.destroy_render_pipeline(pipeline));
        self.kernels.iter_mut().for_each(|pipeline| self.context.destroy_compute_pipeline(pipeline));
        self.buffers.iter().for_each(|&buffer| self.context.destroy_buffer(buffer));
        for target in &self.targets {
            self.context.destroy_texture_view(target.view);
            self.context.destroy_texture(target.texture);
        }
    }
}

fn extent(size: Size) -> blade::Extent {
    blade::Extent { width: size.width, height: size.height, depth: 1 }
}

/// `wgsl` without the numbers of its resources and its vertex position, which blade assigns by name.
fn without_slots(wgsl: &str) -> String {
    let line = |line: &str| match line.split_once(" var") {
        Some((slots, rest)) if slots.starts_with("@group") => format!("var{rest}\n"),
        _ => line.replace("@location(0) position", "position") + "\n",
    };
    wgsl.lines().map(line).collect()
}
