//! The Vulkan backend of `rhi-core`, whose whole API it re-exports.
//!
//! It needs Vulkan 1.3, or 1.2 with dynamic rendering and synchronization2. The loader is found at
//! run time, so a program starts without one and gets [`Rule::NoAdapter`].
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

/// Opens the adapter that `options` choose as a bare backend, without the core's safe layer.
pub fn backend(options: &Options) -> Result<Box<dyn backend::Backend>> {
    let instance = Instance::new(options.driver_validation)?;
    let mut adapters = Adapter::usable(&instance)?;
    let infos: Vec<AdapterInfo> = adapters.iter().map(|adapter| adapter.info.clone()).collect();
    let adapter = adapters.swap_remove(options.choose(&infos)?);
    Ok(Box::new(device::Vulkan::open(instance, adapter)?))
}
