//! Copies a texture by drawing it, for targets that cannot be copied to.

use std::borrow::Cow;

use rhi_core::Result;
use rhi_core::backend::naga;

use crate::device::Context;
use crate::faults::refused;

const WGSL: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        return vec4f(f32(index / 2) * 4 - 1, f32(index % 2) * 4 - 1, 0, 1);
    }
    @fragment fn copy(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(textureLoad(source, vec2u(at.xy), 0).rgb, 1);
    }";

pub(crate) struct Blit {
    pub format: wgpu::TextureFormat,
    pipeline: wgpu::RenderPipeline,
}

impl Blit {
    pub fn new(Context { device, faults }: &Context, format: wgpu::TextureFormat) -> Result<Self> {
        // Under validation wgpu puts WGSL's text in its SPIR-V, in a form that older layers reject.
        let source = if cfg!(target_family = "wasm") {
            wgpu::ShaderSource::Wgsl(WGSL.into())
        } else {
            let module = naga::front::wgsl::parse_str(WGSL).map_err(|error| refused("present", "", error))?;
            wgpu::ShaderSource::Naga(Cow::Owned(module))
        };
        faults.catch("present", "", || {
            let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
            let (entry_point, targets) = (None, &[Some(format.into())]);
            let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("present"),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point,
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point,
                    compilation_options: Default::default(),
                    targets,
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            });
            Self { format, pipeline }
        })
    }

    /// Draws `from` over `to`, opaque. Both have one size, and can be viewed in the blit's format.
    pub fn record(
        &self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        from: &wgpu::Texture,
        to: &wgpu::Texture,
    ) {
        let desc = wgpu::TextureViewDescriptor { format: Some(self.format), ..Default::default() };
        let [from, to] = [from, to].map(|texture| texture.create_view(&desc));
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&from) }];
        let layout = &self.pipeline.get_bind_group_layout(0);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
        let target = wgpu::RenderPassColorAttachment { view: &to, depth_slice: None, resolve_target: None, ops };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}
