//! The driver's cache of compiled pipelines, which the core keeps on disk. wgpu has one on Vulkan;
//! the other APIs keep their own.

use std::sync::OnceLock;

use rhi_core::Result;

use crate::device::Context;

pub(crate) fn key(context: &Context, adapter: &wgpu::Adapter) -> Option<String> {
    let offered = context.device.features().contains(wgpu::Features::PIPELINE_CACHE);
    wgpu::util::pipeline_cache_key(&adapter.get_info()).filter(|_| offered)
}

/// # Safety
/// `data` is empty, or came from [`data`] under the same key.
pub(crate) unsafe fn open(context: &Context, slot: &OnceLock<wgpu::PipelineCache>, data: &[u8]) -> Result<()> {
    // wgpu has a header of its own, and starts empty where that does not match.
    let desc = wgpu::PipelineCacheDescriptor { label: None, data: (!data.is_empty()).then_some(data), fallback: true };
    // SAFETY: the caller's promise.
    let cache =
        context.faults.catch("pipeline cache", "", || unsafe { context.device.create_pipeline_cache(&desc) })?;
    slot.get_or_init(|| cache);
    Ok(())
}

pub(crate) fn data(context: &Context, slot: &OnceLock<wgpu::PipelineCache>) -> Result<Vec<u8>> {
    let data = || slot.get().and_then(wgpu::PipelineCache::get_data).unwrap_or_default();
    context.faults.catch("pipeline cache", "", data)
}
