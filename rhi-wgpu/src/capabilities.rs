//! What an open device can do, in the core's terms.

use rhi_core::{Encoding, Features, Format, FormatCaps, Limits};

use crate::convert;

/// `DRAW_INDIRECT_COUNT` is left out: wgpu passes the arguments of such draws to the driver unchecked.
const FEATURES: [(Features, wgpu::Features); 13] = [
    (Features::TEXTURE_BC, wgpu::Features::TEXTURE_COMPRESSION_BC),
    (Features::TEXTURE_ETC2, wgpu::Features::TEXTURE_COMPRESSION_ETC2),
    (Features::TEXTURE_ASTC, wgpu::Features::TEXTURE_COMPRESSION_ASTC),
    (Features::TEXTURE_NORM16, wgpu::Features::TEXTURE_FORMAT_16BIT_NORM),
    (Features::DEPTH32_STENCIL8, wgpu::Features::DEPTH32FLOAT_STENCIL8),
    (Features::FLOAT32_FILTERABLE, wgpu::Features::FLOAT32_FILTERABLE),
    (Features::DEPTH_CLAMP, wgpu::Features::DEPTH_CLIP_CONTROL),
    (Features::DUAL_SOURCE_BLENDING, wgpu::Features::DUAL_SOURCE_BLENDING),
    (Features::SHADER_F16, wgpu::Features::SHADER_F16),
    (Features::SUBGROUPS, wgpu::Features::SUBGROUP),
    (Features::IMMEDIATES, wgpu::Features::IMMEDIATES),
    (Features::INDIRECT_FIRST_INSTANCE, wgpu::Features::INDIRECT_FIRST_INSTANCE),
    (Features::TIMESTAMPS, wgpu::Features::TIMESTAMP_QUERY),
];

/// Every feature that stands for one of the core's, that widens what a format can do, or that the
/// backend uses itself.
pub(crate) fn wanted_features() -> wgpu::Features {
    let others = wgpu::Features::CORE_FEATURES_AND_LIMITS
        | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
        | wgpu::Features::TEXTURE_COMPRESSION_BC_SLICED_3D
        | wgpu::Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D
        | wgpu::Features::RG11B10UFLOAT_RENDERABLE
        | wgpu::Features::BGRA8UNORM_STORAGE
        | wgpu::Features::FLOAT32_BLENDABLE
        | wgpu::Features::CLIP_DISTANCES
        | wgpu::Features::PIPELINE_CACHE
        | wgpu::Features::SUBGROUP_BARRIER;
    FEATURES.iter().fold(others, |all, (_, theirs)| all | *theirs)
}

pub(crate) fn features(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Features {
    let enabled = device.features();
    let mut features: Features =
        FEATURES.iter().filter(|(_, theirs)| enabled.contains(*theirs)).map(|(ours, _)| *ours).collect();
    let downlevel = adapter.get_downlevel_capabilities().flags;
    if crate::opengl::drives(device) {
        // wgpu gives OpenGL the padded size of a compressed upload, where it takes only the exact one.
        features -= Features::TEXTURE_BC | Features::TEXTURE_ETC2 | Features::TEXTURE_ASTC;
    } else {
        features |= Features::PORTABLE;
    }
    use wgpu::Backend::{Dx12, Gl, Vulkan};
    let api = device.adapter_info().backend;
    // wgpu makes an image fit for cubes only if its layers are a multiple of six, and does not check views.
    features.set(Features::CUBES_AMONG_LAYERS, !matches!(api, Vulkan | Gl));
    // Each binding of the two wants the texture in a layout or state of its own.
    features.set(Features::SAMPLED_WITH_STORAGE, !matches!(api, Vulkan | Dx12));
    features |= Features::ZERO_STRIDE;
    features.set(Features::DEPTH_BIAS_CLAMP, downlevel.contains(wgpu::DownlevelFlags::DEPTH_BIAS_CLAMP));
    features.set(Features::TWIN_VIEWS, downlevel.contains(wgpu::DownlevelFlags::VIEW_FORMATS));
    features.set(Features::CUBE_ARRAYS, downlevel.contains(wgpu::DownlevelFlags::CUBE_ARRAY_TEXTURES));
    features
}

/// Whether a pipeline that writes depth gets a [`ClippingStage`](rhi_core::backend::ClippingStage).
/// Only Vulkan needs one, and its distances take a variable that WebGPU's default cannot spare.
pub(crate) fn clips_in_shaders(device: &wgpu::Device) -> bool {
    device.adapter_info().backend == wgpu::Backend::Vulkan
        && device.features().contains(wgpu::Features::DEPTH_CLIP_CONTROL | wgpu::Features::CLIP_DISTANCES)
        && device.limits().max_inter_stage_shader_variables > Limits::default().max_inter_stage_variables
}

pub(crate) fn limits(device: &wgpu::Device) -> Limits {
    let theirs = device.limits();
    // A stage that has no storage at all does not take it from the others.
    let every_stage = |stages: [u32; 3]| stages.into_iter().filter(|&count| count > 0).min().unwrap_or(0);

    let mut ours = Limits::default();
    ours.max_texture_size_1d = theirs.max_texture_dimension_1d;
    ours.max_texture_size_2d = theirs.max_texture_dimension_2d;
    ours.max_texture_size_3d = theirs.max_texture_dimension_3d;
    ours.max_texture_layers = theirs.max_texture_array_layers;
    ours.max_buffer_size = theirs.max_buffer_size;
    ours.max_groups = theirs.max_bind_groups.min(Limits::CEILING.max_groups);
    ours.max_bindings_per_group = theirs.max_bindings_per_bind_group;
    ours.max_dynamic_uniform_buffers = theirs.max_dynamic_uniform_buffers_per_pipeline_layout;
    ours.max_dynamic_storage_buffers = theirs.max_dynamic_storage_buffers_per_pipeline_layout;
    ours.max_sampled_textures_per_stage = theirs.max_sampled_textures_per_shader_stage;
    ours.max_samplers_per_stage = theirs.max_samplers_per_shader_stage;
    ours.max_uniform_buffers_per_stage = theirs.max_uniform_buffers_per_shader_stage;
    ours.max_storage_buffers_per_stage = every_stage([
        theirs.max_storage_buffers_per_shader_stage,
        theirs.max_storage_buffers_in_vertex_stage,
        theirs.max_storage_buffers_in_fragment_stage,
    ]);
    ours.max_storage_textures_per_stage = every_stage([
        theirs.max_storage_textures_per_shader_stage,
        theirs.max_storage_textures_in_vertex_stage,
        theirs.max_storage_textures_in_fragment_stage,
    ]);
    ours.max_uniform_binding_size = theirs.max_uniform_buffer_binding_size;
    ours.max_storage_binding_size = theirs.max_storage_buffer_binding_size;
    ours.uniform_alignment = theirs.min_uniform_buffer_offset_alignment;
    ours.storage_alignment = theirs.min_storage_buffer_offset_alignment;
    ours.max_vertex_buffers =
        theirs.max_vertex_buffers.min(theirs.max_bind_groups_plus_vertex_buffers.saturating_sub(ours.max_groups));
    ours.max_vertex_attributes = theirs.max_vertex_attributes;
    ours.max_vertex_stride = theirs.max_vertex_buffer_array_stride;
    ours.max_inter_stage_variables = theirs.max_inter_stage_shader_variables - u32::from(clips_in_shaders(device));
    ours.max_color_attachments = theirs.max_color_attachments;
    ours.max_color_bytes_per_sample = theirs.max_color_attachment_bytes_per_sample;
    ours.max_workgroup_storage = theirs.max_compute_workgroup_storage_size;
    ours.max_workgroup_invocations = theirs.max_compute_invocations_per_workgroup;
    ours.max_workgroup_size_x = theirs.max_compute_workgroup_size_x;
    ours.max_workgroup_size_y = theirs.max_compute_workgroup_size_y;
    ours.max_workgroup_size_z = theirs.max_compute_workgroup_size_z;
    ours.max_workgroups_per_axis = theirs.max_compute_workgroups_per_dimension;
    ours.max_immediate_size = theirs.max_immediate_size;
    ours
}

/// What wgpu's own validation lets `format` do on `device`.
pub(crate) fn format_caps(adapter: &wgpu::Adapter, device: &wgpu::Device, format: Format) -> FormatCaps {
    use wgpu::{TextureFormatFeatureFlags as Flags, TextureUsages as Usages};

    let enabled = device.features();
    let Some(theirs) = convert::format(format).ok().filter(|theirs| enabled.contains(theirs.required_features()))
    else {
        return FormatCaps::empty();
    };
    let asks_adapter = enabled.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
        || !adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT);
    let wgpu::TextureFormatFeatures { allowed_usages, flags } = if asks_adapter {
        adapter.get_texture_format_features(theirs)
    } else {
        theirs.guaranteed_format_features(enabled)
    };
    if !allowed_usages.contains(Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST) {
        return FormatCaps::empty();
    }

    let float32 = matches!(format, Format::R32Float | Format::Rg32Float | Format::Rgba32Float);
    let allowed_if_float32 = |feature| !float32 || enabled.contains(feature);
    let filter = flags.contains(Flags::FILTERABLE) && allowed_if_float32(wgpu::Features::FLOAT32_FILTERABLE);
    let blend = flags.contains(Flags::BLENDABLE) && allowed_if_float32(wgpu::Features::FLOAT32_BLENDABLE);
    let storage = allowed_usages.contains(Usages::STORAGE_BINDING)
        && flags.contains(Flags::STORAGE_READ_ONLY | Flags::STORAGE_WRITE_ONLY)
        && (format != Format::Bgra8Unorm || enabled.contains(wgpu::Features::BGRA8UNORM_STORAGE));

    // wgpu's OpenGL copies read through a colour attachment, and skip what cannot be one.
    // They also turn negative normalised values into 0.
    let attachable = format.is_color() && !format.is_compressed() && format != Format::Rgb9e5Ufloat;
    let copied = attachable && format.encoding() != Encoding::Snorm;

    let mut caps = FormatCaps::SAMPLE;
    caps.set(FormatCaps::COPY_SOURCE, copied || adapter.get_info().backend != wgpu::Backend::Gl);
    caps.set(FormatCaps::FILTER, filter);
    caps.set(FormatCaps::RENDER, allowed_usages.contains(Usages::RENDER_ATTACHMENT));
    caps.set(FormatCaps::BLEND, blend);
    caps.set(FormatCaps::MULTISAMPLE, flags.contains(Flags::MULTISAMPLE_X4));
    caps.set(FormatCaps::RESOLVE, flags.contains(Flags::MULTISAMPLE_RESOLVE));
    caps.set(FormatCaps::STORAGE, storage);
    caps.set(FormatCaps::STORAGE_READ_WRITE, flags.contains(Flags::STORAGE_READ_WRITE));
    caps
}
