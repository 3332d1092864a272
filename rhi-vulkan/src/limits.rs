//! The core's limits from Vulkan's, which also bound sums that the core does not check.

use ash::vk;
use rhi_core::Limits;

/// Limits under which no native one can be passed.
pub fn from_native(native: &vk::PhysicalDeviceLimits, max_buffer: u64) -> Limits {
    // One pipeline layout may give each of the three stages bindings of its own.
    let per_stage = |stage: u32, layout: u32| stage.min(layout / 3);
    let [viewport_width, viewport_height] = native.max_viewport_dimensions;

    let mut limits = Limits::CEILING;
    limits.max_texture_size_1d = native.max_image_dimension1_d;
    limits.max_texture_size_2d = (native.max_image_dimension2_d.min(native.max_image_dimension_cube))
        .min(native.max_framebuffer_width.min(native.max_framebuffer_height))
        .min(viewport_width.min(viewport_height));
    limits.max_texture_size_3d = native.max_image_dimension3_d.min(limits.max_texture_size_2d);
    limits.max_texture_layers = native.max_image_array_layers;
    limits.max_buffer_size = max_buffer & !3;
    limits.max_groups = native.max_bound_descriptor_sets;
    limits.max_dynamic_uniform_buffers = native.max_descriptor_set_uniform_buffers_dynamic;
    limits.max_dynamic_storage_buffers = native.max_descriptor_set_storage_buffers_dynamic;
    limits.max_sampled_textures_per_stage =
        per_stage(native.max_per_stage_descriptor_sampled_images, native.max_descriptor_set_sampled_images);
    limits.max_samplers_per_stage =
        per_stage(native.max_per_stage_descriptor_samplers, native.max_descriptor_set_samplers);
    limits.max_uniform_buffers_per_stage =
        per_stage(native.max_per_stage_descriptor_uniform_buffers, native.max_descriptor_set_uniform_buffers);
    limits.max_storage_buffers_per_stage =
        per_stage(native.max_per_stage_descriptor_storage_buffers, native.max_descriptor_set_storage_buffers);
    limits.max_storage_textures_per_stage =
        per_stage(native.max_per_stage_descriptor_storage_images, native.max_descriptor_set_storage_images);
    limits.max_uniform_binding_size = native.max_uniform_buffer_range.into();
    limits.max_storage_binding_size = u64::from(native.max_storage_buffer_range).min(max_buffer) & !3;
    // Vulkan keeps both at or below 256.
    limits.uniform_alignment = native.min_uniform_buffer_offset_alignment as u32;
    limits.storage_alignment = native.min_storage_buffer_offset_alignment as u32;
    limits.max_vertex_buffers = native.max_vertex_input_bindings;
    limits.max_vertex_attributes = native.max_vertex_input_attributes;
    limits.max_vertex_stride =
        native.max_vertex_input_binding_stride.min(native.max_vertex_input_attribute_offset.saturating_add(1));
    // Built-in values take up to two locations' worth of components.
    limits.max_inter_stage_variables =
        (native.max_vertex_output_components.min(native.max_fragment_input_components) / 4).saturating_sub(2);
    limits.max_color_attachments = native.max_color_attachments.min(native.max_fragment_output_attachments);
    limits.max_workgroup_storage = native.max_compute_shared_memory_size;
    limits.max_workgroup_invocations = native.max_compute_work_group_invocations;
    [limits.max_workgroup_size_x, limits.max_workgroup_size_y, limits.max_workgroup_size_z] =
        native.max_compute_work_group_size;
    limits.max_workgroups_per_axis = native.max_compute_work_group_count.into_iter().fold(u32::MAX, u32::min);
    limits.max_immediate_size = native.max_push_constants_size;

    let mut limits = limits.intersection(&Limits::CEILING);
    let webgpu = Limits::default();
    let colors = limits.max_color_attachments;
    let mut counts = [
        (&mut limits.max_storage_buffers_per_stage, webgpu.max_storage_buffers_per_stage),
        (&mut limits.max_storage_textures_per_stage, webgpu.max_storage_textures_per_stage),
        (&mut limits.max_sampled_textures_per_stage, webgpu.max_sampled_textures_per_stage),
        (&mut limits.max_uniform_buffers_per_stage, webgpu.max_uniform_buffers_per_stage),
    ];
    shrink(&mut counts[..2], native.max_fragment_combined_output_resources.saturating_sub(colors));
    shrink(&mut counts, native.max_per_stage_resources.saturating_sub(colors));
    limits
}

/// Lowers counts until their sum is at most `total`, each time the one furthest above its floor.
///
/// None goes below its floor, which is WebGPU's default. Those fit in the least
/// `maxPerStageResources`, and a driver whose `maxFragmentCombinedOutputResources` is smaller is
/// one that counts only attachments in it.
fn shrink(counts: &mut [(&mut u32, u32)], total: u32) {
    while counts.iter().map(|(count, _)| **count).sum::<u32>() > total {
        let spare = counts.iter_mut().filter(|(count, floor)| **count > *floor);
        let Some((count, _)) = spare.max_by_key(|(count, floor)| **count - *floor) else { return };
        **count -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn per_stage_counts_fit_in_the_native_sums() {
        let native = vk::PhysicalDeviceLimits {
            max_per_stage_descriptor_sampled_images: 1000,
            max_per_stage_descriptor_uniform_buffers: 1000,
            max_per_stage_descriptor_storage_buffers: 1000,
            max_per_stage_descriptor_storage_images: 1000,
            max_descriptor_set_sampled_images: 1000,
            max_descriptor_set_uniform_buffers: 39,
            max_descriptor_set_storage_buffers: 1000,
            max_descriptor_set_storage_images: 1000,
            max_color_attachments: 8,
            max_fragment_output_attachments: 8,
            max_fragment_combined_output_resources: 40,
            max_per_stage_resources: 128,
            ..Default::default()
        };
        let limits = from_native(&native, 1 << 30);
        let outputs = limits.max_storage_buffers_per_stage + limits.max_storage_textures_per_stage + 8;
        assert_eq!(outputs, 40);
        assert_eq!(limits.max_uniform_buffers_per_stage, 13);
        assert_eq!(outputs + 13 + limits.max_sampled_textures_per_stage, 128);
    }
}
