//! A safe render hardware interface on raw Vulkan, which takes every layout from the shader.
//!
//! It needs Vulkan 1.3, or 1.2 with dynamic rendering and synchronization2. The loader is found at
//! run time, so a program starts without one and gets [`Rule::NoAdapter`]. `rhi-wgpu` has the same
//! API, and reaches Metal, Direct3D 12, OpenGL and the browser.
//!
//! ```
//! use rhi_vulkan::{draw::*, *};
//!
//! let gpu = Renderer::new(&open(&Options::default())?);
//! let program = gpu.program("
//!     @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
//!     @fragment fn fs() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }")?;
//! let triangle = program.vertices().with("at", &[[0.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])?;
//! let target = gpu.target(&TargetDesc::new(64, 64))?;
//!
//! let mut frame = gpu.frame();
//! frame.clear(&target, Color::BLACK)?.draw(&program, &triangle)?;
//! frame.submit()?;
//!
//! let pixels: Vec<[u8; 4]> = target.texture().read().wait_values()?;
//! assert_eq!(pixels[32 * 64 + 32], [255, 0, 0, 255]);
//! # Ok::<(), Error>(())
//! ```
//!
//! # Where things are
//!
//! It re-exports all of [`rhi_core`], whose front page has the full map, so a program depends on this
//! crate alone.
//!
//! | To | Start at |
//! |---|---|
//! | Open a device | [`open`], [`adapters`], [`Options`] |
//! | Draw with one call, naming attributes, uniforms and textures | [`draw`] |
//! | Manage resources, pipelines and passes yourself | [`Device`], [`Encoder`] |
//! | Show a window | [`Surface`] |
//! | Inspect a shader or lay out its structs, with no GPU | [`reflect`], [`pack`] |
//! | Learn why a call was refused | [`Error`], [`Rule`] |
//!
//! The Cargo features are the core's: `derive`, which is on by default, `image`, `ktx2`, `hot-reload`,
//! `glsl` and `spirv`.
//!
//! # How it uses Vulkan
//!
//! Every image stays in the `GENERAL` layout, so each of the core's barriers is one global memory
//! barrier. One timeline semaphore counts submissions.

mod adapter;
mod aside;
mod buffer;
mod commands;
mod convert;
mod debug;
mod device;
mod failure;
mod format;
mod group;
mod instance;
pub mod interop;
mod limits;
mod memory;
mod pass;
mod pipeline;
mod pipeline_cache;
mod query;
mod queue;
mod sampler;
mod shader;
mod spirv;
mod surface;
mod swapchain;
mod texture;
mod transfer;
mod validation;

#[cfg(feature = "derive")]
pub use rhi_core::rhi_derive::{VulkanPack as Pack, VulkanResources as Resources};
pub use rhi_core::*;

use adapter::Adapter;
use instance::Instance;

/// Opens a device on the adapter that `options` choose.
///
/// ```
/// let device = rhi_vulkan::open(&rhi_vulkan::Options::default())?;
/// assert_eq!(device.adapter().backend, "vulkan");
/// # Ok::<(), rhi_vulkan::Error>(())
/// ```
pub fn open(options: &Options) -> Result<Device> {
    Device::new(backend(options)?, options)
}

/// [`open`], in the form that every backend has. It is ready when first polled.
pub async fn open_async(options: &Options) -> Result<Device> {
    open(options)
}

/// Lists the adapters that this backend can open, in the loader's order.
///
/// Where there is none, the error says what is missing.
pub fn adapters() -> Result<Vec<AdapterInfo>> {
    let instance = Instance::new(false)?;
    Ok(Adapter::usable(&instance)?.into_iter().map(|adapter| adapter.info).collect())
}

/// [`adapters`], in the form that every backend has. It is ready when first polled.
pub async fn adapters_async() -> Result<Vec<AdapterInfo>> {
    adapters()
}

/// Opens the adapter that `options` choose as a bare backend, without the core's safe layer.
pub fn backend(options: &Options) -> Result<Box<dyn backend::Backend>> {
    let instance = Instance::new(options.driver_validation)?;
    let mut adapters = Adapter::usable(&instance)?;
    let infos: Vec<AdapterInfo> = adapters.iter().map(|adapter| adapter.info.clone()).collect();
    let adapter = adapters.swap_remove(options.choose(&infos)?);
    Ok(Box::new(device::Vulkan::open(instance, adapter)?))
}

/// [`backend()`], in the form that every backend has. It is ready when first polled.
pub async fn backend_async(options: &Options) -> Result<Box<dyn backend::Backend>> {
    backend(options)
}
