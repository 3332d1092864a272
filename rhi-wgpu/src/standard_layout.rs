//! Opens a Vulkan device with `uniformBufferStandardLayout`, which wgpu leaves off.
//!
//! In a uniform, the columns of a `mat3x3h` are 8 bytes apart. Without that feature Vulkan asks for
//! 16, and naga's SPIR-V is invalid.

use ash::vk;
use wgpu::hal::api::Vulkan;

/// The device, or `None` if the adapter is not Vulkan 1.2, which always has the feature, or has no `f16`.
pub(crate) fn open(
    adapter: &wgpu::Adapter,
    desc: &wgpu::DeviceDescriptor,
) -> Option<Result<(wgpu::Device, wgpu::Queue), String>> {
    // SAFETY: the native adapter is only asked for its version and for a device.
    let native = unsafe { adapter.as_hal::<Vulkan>() }?;
    let version = native.physical_device_capabilities().properties().api_version;
    let version = version.min(native.shared_instance().instance_api_version());
    if version < vk::API_VERSION_1_2 || !desc.required_features.contains(wgpu::Features::SHADER_F16) {
        return None;
    }
    let mut layout =
        vk::PhysicalDeviceUniformBufferStandardLayoutFeatures::default().uniform_buffer_standard_layout(true);
    let layout = &mut layout;
    // SAFETY: the features and limits are the adapter's own, and the callback only adds a feature that it has.
    let opened = unsafe {
        native.open_with_callback(
            desc.required_features,
            &desc.required_limits,
            &desc.memory_hints,
            Some(Box::new(move |args| *args.create_info = args.create_info.push_next(layout))),
        )
    };
    drop(native);
    Some(opened.map_err(|error| error.to_string()).and_then(|opened| {
        // SAFETY: this adapter opened it, with the features of `desc`.
        unsafe { adapter.create_device_from_hal(opened, desc) }.map_err(|error| error.to_string())
    }))
}
