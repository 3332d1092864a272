//! The program that `cargo xtask footprint` builds on wgpu. `triangle_rhi.rs` does the same work.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::*;

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> color: vec4f;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f { return color; }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = Instance::new(InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let target = device.create_texture(&TextureDescriptor {
        label: None,
        size: Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Rgba8Unorm,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let buffer_from = |usage, values: &[f32]| {
        let contents: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents: &contents, usage })
    };
    let mesh = buffer_from(BufferUsages::VERTEX, &[-0.5, -0.5, 0.5, -0.5, 0.0, 0.5]);
    let color = buffer_from(BufferUsages::UNIFORM, &[1.0, 0.0, 0.0, 1.0]);
    let source = ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(ShaderModuleDescriptor { label: None, source });
    let pipeline = device.create_render_pipeline(&RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(VertexBufferLayout {
                array_stride: 8,
                step_mode: VertexStepMode::Vertex,
                attributes: &vertex_attr_array![0 => Float32x2],
            })],
        },
        fragment: Some(FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(target.format().into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let group = device.create_bind_group(&BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[BindGroupEntry { binding: 0, resource: color.as_entire_binding() }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: &[Some(RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Operations { load: LoadOp::Clear(Color::BLACK), store: StoreOp::Store },
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.set_vertex_buffer(0, mesh.slice(..));
    pass.draw(0..3, 0..1);
    drop(pass);
    let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
    let buffer =
        &device.create_buffer(&BufferDescriptor { label: None, size: 64 * 256, usage, mapped_at_creation: false });
    let layout = TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(256), rows_per_image: None };
    encoder.copy_texture_to_buffer(target.as_image_copy(), TexelCopyBufferInfo { buffer, layout }, target.size());
    queue.submit([encoder.finish()]);

    // A failure to map shows in `get_mapped_range`.
    buffer.map_async(MapMode::Read, .., drop);
    device.poll(PollType::wait_indefinitely())?;
    let bytes = buffer.get_mapped_range(..)?;
    let (pixels, _) = bytes.as_chunks::<4>();
    assert_eq!((pixels[0], pixels[32 * 64 + 32]), ([0, 0, 0, 255], [255, 0, 0, 255]));
    Ok(())
}
