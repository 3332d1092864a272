//! `scene` on wgpu. Objects' uniforms go straight into staging memory, and serve both passes.

use anyhow::{Context, Result};
use wgpu::util::DeviceExt;
use wgpu::{BindingResource as Bind, BindingType, BufferUsages, ShaderStages, TextureFormat, TextureUsages};

use super::{CULL, MESHES, Object, PER_CASTER, PER_MATERIAL, PER_PIPELINE, POST, SCENE, Scene, TEXTURE_SIDE};
use crate::setup::Size;
use crate::setup::wgpu::{Gpu, Target};
use crate::workloads::{Job, grid};

const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub struct Frame {
    gpu: Gpu,
    scene: Scene,
    belt: wgpu::util::StagingBelt,
    uniforms: wgpu::Buffer,
    objects: (wgpu::Buffer, wgpu::BindGroup),
    stride: usize,
    meshes: Vec<[wgpu::Buffer; 2]>,
    materials: Vec<wgpu::BindGroup>,
    pipelines: Vec<wgpu::RenderPipeline>,
    frame: wgpu::BindGroup,
    cull: (wgpu::ComputePipeline, wgpu::BindGroup),
    caster: (wgpu::RenderPipeline, wgpu::BindGroup),
    post: (wgpu::RenderPipeline, wgpu::BindGroup),
    shadows: wgpu::TextureView,
    depth: wgpu::TextureView,
    lit: Target,
    target: Target,
}

fn layout(gpu: &Gpu, bindings: &[(ShaderStages, BindingType)]) -> wgpu::BindGroupLayout {
    let entry = |(&(visibility, ty), binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: &Vec<_> = &bindings.iter().zip(0..).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
}

fn group<const N: usize>(gpu: &Gpu, layout: &wgpu::BindGroupLayout, resources: [Bind; N]) -> wgpu::BindGroup {
    let entries = resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries.collect::<Vec<_>>(),
    })
}

fn texture(format: TextureFormat, size: Size, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A pipeline for meshes, with `groups`, or else for a triangle that covers the target.
fn pipeline(
    gpu: &Gpu,
    (module, vertex): (&wgpu::ShaderModule, &str),
    groups: Option<&[Option<&wgpu::BindGroupLayout>]>,
    fragment: Option<&[(&str, f64)]>,
) -> wgpu::RenderPipeline {
    let layout = groups.map(|bind_group_layouts| {
        gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts,
            immediate_size: 0,
        })
    });
    let attributes = &wgpu::vertex_attr_array![0 => Float32x2];
    let buffers =
        [Some(wgpu::VertexBufferLayout { array_stride: 8, step_mode: wgpu::VertexStepMode::Vertex, attributes })];
    let targets = &[Some(TextureFormat::Rgba8Unorm.into())];
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: layout.as_ref(),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: if groups.is_some() { &buffers } else { &[] },
        },
        fragment: fragment.map(|constants| wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: groups.map(|_| wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn cleared(view: &wgpu::TextureView) -> Option<wgpu::RenderPassDepthStencilAttachment<'_>> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
    Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None })
}

impl Frame {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let (scene, size, device) = (Scene::new(items, 0), grid::size(items), &gpu.device);
        let depths = texture(DEPTH, size, TextureUsages::RENDER_ATTACHMENT);
        let [shadows, depth] = [(); 2].map(|()| device.create_texture(&depths).create_view(&Default::default()));
        let stride = size_of::<Object>().next_multiple_of(device.limits().min_uniform_buffer_offset_alignment as usize);
        let objects = gpu.buffer(stride as u64 * u64::from(items), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let uniforms = gpu.buffer(16, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let (visible, lit) = (gpu.buffer(4 * u64::from(items), BufferUsages::STORAGE), gpu.target(size));

        let buffer = |ty, size| {
            (
                ShaderStages::VERTEX,
                BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: wgpu::BufferSize::new(size) },
            )
        };
        let sampled = |sample_type| {
            let view_dimension = wgpu::TextureViewDimension::D2;
            (ShaderStages::FRAGMENT, BindingType::Texture { sample_type, view_dimension, multisampled: false })
        };
        let frame_layout = layout(
            gpu,
            &[
                buffer(wgpu::BufferBindingType::Uniform, 16),
                buffer(wgpu::BufferBindingType::Storage { read_only: true }, 4),
                sampled(wgpu::TextureSampleType::Depth),
                (ShaderStages::FRAGMENT, BindingType::Sampler(wgpu::SamplerBindingType::Comparison)),
                (ShaderStages::FRAGMENT, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)),
            ],
        );
        let material_layout = layout(gpu, &[sampled(wgpu::TextureSampleType::Float { filterable: true }); 4]);
        let (caster_layout, object_layout) =
            (gpu.uniform_layout::<[u32; 4]>(false), gpu.uniform_layout::<Object>(true));

        let (shader, groups) = (gpu.shader(SCENE), [&frame_layout, &material_layout, &object_layout].map(Some));
        let pipelines = scene
            .pipelines()
            .map(|number| pipeline(gpu, (&shader, "vertex"), Some(&groups), Some(&[("PIPELINE", number)])));
        let caster =
            pipeline(gpu, (&shader, "caster"), Some(&[Some(&caster_layout), None, Some(&object_layout)]), None);
        let (post, cull) = (
            pipeline(gpu, (&gpu.shader(POST), "vertex"), None, Some(&[])),
            gpu.compute_pipeline(&gpu.shader(CULL), &[]),
        );

        let material = |texels: [Vec<[u8; 4]>; 4]| {
            let desc = texture(
                TextureFormat::Rgba8Unorm,
                Size { width: TEXTURE_SIDE, height: TEXTURE_SIDE },
                TextureUsages::empty(),
            );
            let views = texels.map(|texels| {
                let texture =
                    device.create_texture_with_data(&gpu.queue, &desc, Default::default(), texels.as_flattened());
                texture.create_view(&Default::default())
            });
            group(gpu, &material_layout, views.each_ref().map(Bind::TextureView))
        };
        let compare = device.create_sampler(&wgpu::SamplerDescriptor {
            compare: Some(wgpu::CompareFunction::Less),
            ..Default::default()
        });
        let (mag_filter, min_filter, mipmap_filter) =
            (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear);
        let smooth = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter,
            min_filter,
            mipmap_filter,
            ..Default::default()
        });
        let [whole_uniforms, whole_visible] = [&uniforms, &visible].map(|buffer| move || buffer.as_entire_binding());
        let mesh = |number| {
            let (vertices, indices) = super::mesh(number);
            [gpu.buffer_from(&vertices, BufferUsages::VERTEX), gpu.buffer_from(&indices, BufferUsages::INDEX)]
        };
        Self {
            gpu: gpu.clone(),
            belt: wgpu::util::StagingBelt::new(device.clone(), objects.size() + 256),
            objects: (objects.clone(), gpu.buffer_group::<Object>(&object_layout, &objects)),
            meshes: (0..MESHES).map(mesh).collect(),
            materials: scene.materials().map(material).collect(),
            pipelines: pipelines.collect(),
            frame: group(
                gpu,
                &frame_layout,
                [
                    whole_uniforms(),
                    whole_visible(),
                    Bind::TextureView(&shadows),
                    Bind::Sampler(&compare),
                    Bind::Sampler(&smooth),
                ],
            ),
            cull: (cull.clone(), group(gpu, &cull.get_bind_group_layout(0), [whole_uniforms(), whole_visible()])),
            caster: (caster, group(gpu, &caster_layout, [whole_uniforms()])),
            post: (post.clone(), group(gpu, &post.get_bind_group_layout(0), [Bind::TextureView(&lit.view)])),
            target: gpu.target(size),
            scene,
            uniforms,
            stride,
            shadows,
            depth,
            lit,
        }
    }

    fn draw(&self, pass: &mut wgpu::RenderPass, index: usize) {
        let [vertices, indices] = &self.meshes[self.scene.meshes[index]];
        pass.set_bind_group(2, &self.objects.1, &[(index * self.stride) as u32]);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..6, 0, 0..1);
    }
}

impl Job for Frame {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let (count, mut encoder) = (self.scene.objects.len(), self.gpu.encoder());
        let size = |buffer: &wgpu::Buffer| wgpu::BufferSize::new(buffer.size()).context("the scene is empty");
        self.belt
            .write_buffer(&mut encoder, &self.uniforms, 0, size(&self.uniforms)?)
            .copy_from_slice(bytemuck::bytes_of(&self.scene.frame));
        let mut staging = self.belt.write_buffer(&mut encoder, &self.objects.0, 0, size(&self.objects.0)?);
        for (index, object) in self.scene.objects.iter().enumerate() {
            staging
                .slice(index * self.stride..index * self.stride + size_of::<Object>())
                .copy_from_slice(bytemuck::bytes_of(object));
        }
        drop(staging);
        self.belt.finish();

        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.cull.0);
        pass.set_bind_group(0, &self.cull.1, &[]);
        pass.dispatch_workgroups(count.div_ceil(64) as u32, 1, 1);
        drop(pass);

        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: cleared(&self.shadows),
            ..Default::default()
        });
        pass.set_pipeline(&self.caster.0);
        pass.set_bind_group(0, &self.caster.1, &[]);
        (0..count).step_by(PER_CASTER).for_each(|index| self.draw(&mut pass, index));
        drop(pass);

        let mut pass = self.lit.begin_pass_with(&mut encoder, cleared(&self.depth));
        pass.set_bind_group(0, &self.frame, &[]);
        for index in 0..count {
            if index.is_multiple_of(PER_PIPELINE) {
                pass.set_pipeline(&self.pipelines[index / PER_PIPELINE]);
            }
            if index.is_multiple_of(PER_MATERIAL) {
                pass.set_bind_group(1, &self.materials[index / PER_MATERIAL], &[]);
            }
            self.draw(&mut pass, index);
        }
        drop(pass);

        let mut pass = self.target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.post.0);
        pass.set_bind_group(0, &self.post.1, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.gpu.submit(encoder);
        self.belt.recall();
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.gpu.read(&self.target.texture)
    }
}
