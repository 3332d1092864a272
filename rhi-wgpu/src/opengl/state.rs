//! State of the context that wgpu leaves at OpenGL's defaults, and never sets.

use glow::HasContext;
use rhi_core::Features;
use wgpu::hal::api::Gles;
use wgpu::hal::gles::{AdapterContext, TextureInner};

/// Turns on strip restart and first-vertex flat varyings, and returns the features gained. Does
/// nothing on other APIs.
pub(crate) fn prepare_device(device: &wgpu::Device) -> Features {
    // SAFETY: nothing is destroyed through it.
    let Some(device) = (unsafe { device.as_hal::<Gles>() }) else { return Features::empty() };
    let gl = device.context().lock();
    let version = gl.version();
    // OpenGL ES always restarts, and always takes the last vertex.
    if version.is_embedded {
        return Features::empty();
    }
    if (version.major, version.minor) >= (4, 3) {
        // SAFETY: the lock makes the context current, and this version has the setting.
        unsafe { gl.enable(glow::PRIMITIVE_RESTART_FIXED_INDEX) };
    }
    let Some(provoking_vertex) = provoking_vertex(device.context()) else { return Features::empty() };
    // SAFETY: the context is current, and wgpu needs OpenGL 3.3, which has the function.
    unsafe { provoking_vertex(glow::FIRST_VERTEX_CONVENTION) };
    Features::FLAT_FIRST
}

type ProvokingVertex = unsafe extern "system" fn(mode: u32);

/// `glProvokingVertex`, which glow does not load.
#[cfg(not(windows))]
fn provoking_vertex(context: &AdapterContext) -> Option<ProvokingVertex> {
    let address = context.egl_instance()?.get_proc_address("glProvokingVertex")?;
    // SAFETY: that is the function's signature.
    Some(unsafe { std::mem::transmute::<extern "system" fn(), ProvokingVertex>(address) })
}

/// wgpu does not lend WGL's loader.
#[cfg(windows)]
fn provoking_vertex(_: &AdapterContext) -> Option<ProvokingVertex> {
    None
}

/// Lets the stencil of a format that also has depth be loaded. A load has no sampler, so the
/// texture's own filters apply, and stencil reads as 0 while they are linear. Does nothing on other
/// APIs.
pub(crate) fn prepare_texture(device: &wgpu::Device, texture: &wgpu::Texture) {
    if !texture.format().is_combined_depth_stencil_format() {
        return;
    }
    // SAFETY: nothing is destroyed through it.
    let inner = unsafe { texture.as_hal::<Gles>() }.map(|texture| texture.inner.clone());
    let Some(TextureInner::Texture { raw, target }) = inner else { return };
    // SAFETY: as above.
    let Some(device) = (unsafe { device.as_hal::<Gles>() }) else { return };
    let gl = device.context().lock();
    // SAFETY: the lock makes the context current, `texture` keeps `raw` alive, and wgpu relies on
    // no binding from one of its locks to the next.
    unsafe {
        gl.bind_texture(target, Some(raw));
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(target, filter, glow::NEAREST.cast_signed());
        }
        gl.bind_texture(target, None);
    }
}
