//! `mips` on wgpu, with a render pass for each level. The textures and their transfers also serve `wgpu-tuned`.

use anyhow::Result;
use wgpu::{BindingResource, TextureFormat, TextureUsages, TextureViewDimension};

use super::image::{Encoding, Image};
use super::{Chains, Work};
use crate::setup::wgpu::Gpu;

/// Records the chain of each texture once.
type Record = Box<dyn Fn(&mut wgpu::CommandEncoder)>;

pub struct Mips {
    pub gpu: Gpu,
    pub work: Work,
    pub textures: Vec<wgpu::Texture>,
    pub record: Record,
}

pub fn format(encoding: Encoding) -> TextureFormat {
    match encoding {
        Encoding::Linear => TextureFormat::Rgba8Unorm,
        Encoding::Srgb => TextureFormat::Rgba8UnormSrgb,
        Encoding::Half => TextureFormat::Rgba16Float,
    }
}

/// Textures of `native` format, which can be viewed in the image's.
pub fn textures(gpu: &Gpu, work: Work, native: TextureFormat, usage: TextureUsages) -> Vec<wgpu::Texture> {
    let Image { encoding, width, height, layers } = work.image;
    let viewed = Some(format(encoding)).filter(|viewed| *viewed != native);
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: work.image.levels(),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: native,
        usage: usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
        view_formats: viewed.as_slice(),
        texture_binding_view_dimension: None,
    };
    (0..work.textures).map(|_| gpu.device.create_texture(&descriptor)).collect()
}

pub fn bilinear(gpu: &Gpu) -> wgpu::Sampler {
    let (min_filter, mag_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
    gpu.device.create_sampler(&wgpu::SamplerDescriptor { min_filter, mag_filter, ..Default::default() })
}

/// A group with `resources` at bindings 0 and up.
pub fn group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries = resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries.collect::<Vec<_>>(),
    })
}

pub fn passes(gpu: &Gpu, work: Work) -> Mips {
    let (image, format) = (work.image, format(work.image.encoding));
    let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("pass.wgsl"));
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let (layout, sampler) = (pipeline.get_bind_group_layout(0), bilinear(gpu));
    let textures = textures(gpu, work, format, TextureUsages::RENDER_ATTACHMENT);
    let mut steps = Vec::new();
    for (texture, layer) in textures.iter().flat_map(|texture| (0..image.layers).map(move |layer| (texture, layer))) {
        let view = |level| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(TextureViewDimension::D2),
                base_mip_level: level,
                mip_level_count: Some(1),
                base_array_layer: layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        for level in 1..image.levels() {
            let above = view(level - 1);
            let resources = [BindingResource::TextureView(&above), BindingResource::Sampler(&sampler)];
            steps.push((group(gpu, &layout, resources), view(level)));
        }
    }
    let record = move |encoder: &mut wgpu::CommandEncoder| {
        for (group, view) in (0..work.repeats).flat_map(|_| &steps) {
            let ops =
                wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store: wgpu::StoreOp::Store };
            let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
            let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
            let mut pass = encoder.begin_render_pass(&descriptor);
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.draw(0..3, 0..1);
        }
    };
    Mips { gpu: gpu.clone(), work, textures, record: Box::new(record) }
}

impl Chains for Mips {
    fn write(&mut self, rows: u32, data: &[u8]) -> Result<()> {
        let bytes_per_row = Some(self.work.image.width * self.work.image.texel_bytes());
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(rows) };
        for texture in &self.textures {
            self.gpu.queue.write_texture(
                texture.as_image_copy(),
                data,
                layout,
                wgpu::Extent3d { height: rows, ..texture.size() },
            );
        }
        self.gpu.queue.submit([]);
        self.gpu.wait()
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        (self.record)(&mut encoder);
        self.gpu.submit(encoder);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let (image, mut encoder, mut reads) = (self.work.image, self.gpu.encoder(), Vec::new());
        for (texture, mip_level) in
            self.textures.iter().flat_map(|texture| (1..image.levels()).map(move |level| (texture, level)))
        {
            let size = texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2);
            let row = size.width * image.texel_bytes();
            let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
            let buffer = self.gpu.buffer((pitch * size.height * image.layers).into(), usage);
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch),
                rows_per_image: Some(size.height),
            };
            let source = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
            encoder.copy_texture_to_buffer(source, wgpu::TexelCopyBufferInfo { buffer: &buffer, layout }, size);
            // A failure to map shows in `get_mapped_range`.
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
            reads.push((buffer, row as usize, pitch as usize));
        }
        self.gpu.submit(encoder);
        self.gpu.wait()?;
        let mut bytes = Vec::new();
        for (buffer, row, pitch) in reads {
            buffer.get_mapped_range(..)?.chunks(pitch).for_each(|padded| bytes.extend(&padded[..row]));
        }
        Ok(bytes)
    }
}
