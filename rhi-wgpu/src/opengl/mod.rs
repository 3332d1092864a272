//! What OpenGL needs beyond wgpu to give WebGPU's results.

mod guards;
mod operands;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd", target_os = "netbsd"))]
pub(crate) mod state;

pub(crate) use guards::guarded;

/// Whether OpenGL drives `device`.
pub(crate) fn drives(device: &wgpu::Device) -> bool {
    device.adapter_info().backend == wgpu::Backend::Gl
}

/// On other targets wgpu has no OpenGL.
#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd", target_os = "netbsd")))]
pub(crate) mod state {
    pub(crate) fn prepare_device(_: &wgpu::Device) -> rhi_core::Features {
        rhi_core::Features::empty()
    }

    pub(crate) fn prepare_texture(_: &wgpu::Device, _: &wgpu::Texture) {}
}
