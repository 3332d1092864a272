//! The driver's cache of compiled pipelines, which the core keeps on disk.

use std::sync::OnceLock;

use ash::vk;
use rhi_core::Result;

use crate::device::Gpu;
use crate::failure::Call;

const CALL: Call = Call("pipeline cache", "");

/// Empty until the core opens it.
#[derive(Default)]
pub struct PipelineCache(OnceLock<vk::PipelineCache>);

impl PipelineCache {
    /// The handle to compile with, which may be null.
    pub fn raw(&self) -> vk::PipelineCache {
        self.0.get().copied().unwrap_or_default()
    }

    /// All that Vulkan says the data depends on.
    pub fn key(gpu: &Gpu) -> String {
        // SAFETY: the adapter is the instance's.
        let native = unsafe { gpu.instance.raw.get_physical_device_properties(gpu.adapter.raw) };
        format!("{:x?}", (native.vendor_id, native.device_id, native.driver_version, native.pipeline_cache_uuid))
    }

    /// # Safety
    /// It is `gpu`'s and not yet open, and `data` is empty or came from [`Self::data`] under this key.
    pub unsafe fn open(&self, gpu: &Gpu, data: &[u8]) -> Result<()> {
        let create = |data: &[u8]| {
            // Some drivers refuse empty data unless its pointer is null.
            let info = vk::PipelineCacheCreateInfo::default();
            // SAFETY: the caller's promise.
            unsafe {
                gpu.raw.create_pipeline_cache(&if data.is_empty() { info } else { info.initial_data(data) }, None)
            }
        };
        let raw = CALL.check(create(data).or_else(|_| create(&[])))?;
        self.0.get_or_init(|| raw);
        Ok(())
    }

    pub fn data(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        // SAFETY: the cache is the device's, and the driver synchronises it.
        self.0.get().map_or(Ok(Vec::new()), |&raw| CALL.check(unsafe { gpu.raw.get_pipeline_cache_data(raw) }))
    }

    /// # Safety
    /// It is `gpu`'s, and is not used again.
    pub unsafe fn destroy(&self, gpu: &Gpu) {
        // SAFETY: the caller's promise. Destroying a null handle does nothing.
        unsafe { gpu.raw.destroy_pipeline_cache(self.raw(), None) };
    }
}
