//! `mips` on wgpu, with up to six levels a dispatch while sizes halve exactly, and no checks in the shader.

use std::fmt::Write;

use wgpu::{BindingResource, TextureFormat, TextureUsages};

use super::Work;
use super::image::Encoding;
use super::wgpu::{Mips, bilinear, format, group, textures};
use crate::setup::wgpu::Gpu;

pub fn dispatches(gpu: &Gpu, work: Work) -> Mips {
    let (image, viewed) = (work.image, format(work.image.encoding));
    let stored = viewed.remove_srgb_suffix();
    let (textures, sampler) = (textures(gpu, work, stored, TextureUsages::STORAGE_BINDING), bilinear(gpu));
    let most = gpu.device.limits().max_storage_textures_per_shader_stage.min(6);

    let (mut steps, mut level) = (Vec::new(), 0);
    while level + 1 < image.levels() {
        let [width, height] = image.size(level);
        let count = (width | height).trailing_zeros().clamp(1, most);
        let pipeline = pipeline(gpu, image.encoding, count);
        let layout = pipeline.get_bind_group_layout(0);
        let groups = textures.iter().map(|texture| {
            let above = view(texture, level, viewed, TextureUsages::TEXTURE_BINDING);
            let below = (1..=count).map(|down| view(texture, level + down, stored, TextureUsages::STORAGE_BINDING));
            let below: Vec<_> = below.collect();
            let sources = [BindingResource::TextureView(&above), BindingResource::Sampler(&sampler)];
            group(gpu, &layout, sources.into_iter().chain(below.iter().map(BindingResource::TextureView)))
        });
        let counts = image.size(level + count.min(2)).map(|side| side.div_ceil(16));
        steps.push((groups.collect::<Vec<_>>(), pipeline, counts));
        level += count;
    }
    let record = move |encoder: &mut wgpu::CommandEncoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (groups, pipeline, [x, y]) in (0..work.repeats).flat_map(|_| &steps) {
            pass.set_pipeline(pipeline);
            for group in groups {
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(*x, *y, image.layers);
            }
        }
    };
    Mips { gpu: gpu.clone(), work, textures, record: Box::new(record) }
}

fn view(texture: &wgpu::Texture, level: u32, format: TextureFormat, usage: TextureUsages) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        format: Some(format),
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        usage: Some(usage),
        base_mip_level: level,
        mip_level_count: Some(1),
        ..Default::default()
    })
}

fn pipeline(gpu: &Gpu, encoding: Encoding, levels: u32) -> wgpu::ComputePipeline {
    let format = if encoding == Encoding::Half { "rgba16float" } else { "rgba8unorm" };
    let mut text = format!("const LEVELS = {levels};\nconst SRGB = {};\n", encoding == Encoding::Srgb);
    let mut stores = String::new();
    for (level, binding) in (1..=levels).zip(2..) {
        _ = writeln!(
            text,
            "@group(0) @binding({binding}) var level{level}: texture_storage_2d_array<{format}, write>;"
        );
        _ = writeln!(stores, "if level == {level} {{ textureStore(level{level}, at, layer, value); }}");
    }
    _ = writeln!(text, "fn store(level: u32, at: vec2u, layer: u32, value: vec4f) {{ {stores} }}");
    let source = wgpu::ShaderSource::Wgsl((text + include_str!("dispatch.wgsl")).into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
    // SAFETY: the shader has no loop, keeps its indices and stores in range, and divides by no zero.
    let module = unsafe { gpu.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) };
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: Some(if levels == 1 { "single" } else { "even" }),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            constants: &[],
        },
        cache: None,
    })
}
