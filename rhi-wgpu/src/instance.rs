//! Starting wgpu.

use rhi_core::Options;

/// An instance of the APIs in `backends`.
pub(crate) fn new(backends: wgpu::Backends, options: &Options) -> wgpu::Instance {
    // No flag comes from the environment, which could turn off the check of indirect arguments.
    let mut flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    flags.set(wgpu::InstanceFlags::DEBUG | wgpu::InstanceFlags::VALIDATION, options.driver_validation);
    let desc = wgpu::InstanceDescriptor { backends, flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    #[cfg(target_os = "linux")]
    if backends == wgpu::Backends::VULKAN && !rhi_core::backend::may_have_wayland() {
        return vulkan_without_wayland(desc);
    }
    wgpu::Instance::new(desc)
}

#[cfg(target_os = "linux")]
fn vulkan_without_wayland(desc: wgpu::InstanceDescriptor) -> wgpu::Instance {
    use wgpu::hal::vulkan::{Api, CreateInstanceCallbackArgs, Instance};

    let mut builder = wgpu::wgc::instance::InstanceBuilder::new("wgpu", desc, None);
    builder.try_add_custom_hal(Api, |desc| {
        let leave_out =
            |args: CreateInstanceCallbackArgs| args.extensions.retain(|name| *name != c"VK_KHR_wayland_surface");
        // SAFETY: no other extension needs this one, and wgpu checks for it before its one use.
        unsafe { Instance::init_with_callback(desc, Some(Box::new(leave_out))) }
    });
    wgpu::Instance::from_core(builder.build())
}
