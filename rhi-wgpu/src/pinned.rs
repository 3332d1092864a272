//! Staging on Vulkan whose memory this backend owns, and wgpu only copies through.
//!
//! A pointer from one of wgpu's own mappings cannot be kept. Its memory must not be read, and a poll
//! that finds the device lost frees it, after waiting for ever on any view that guards it. Memory
//! from the layer below has neither trouble, and stays mapped across submissions.

use std::ptr::NonNull;
use std::sync::Arc;

use rhi_core::Result;
use wgpu::hal::api::Vulkan;
use wgpu::hal::{self, Device as _};

use crate::device::Context;
use crate::faults::{out_of_memory, refused};

/// From this size on, a buffer serves both uploads and readbacks. Zeroing a new one takes far longer
/// than a transfer through it.
pub(crate) const TWO_WAY_FROM: u64 = 4 << 20;

/// Whether the device's staging is pinned.
pub(crate) fn serves(device: &wgpu::Device) -> bool {
    // SAFETY: the native device is not used.
    unsafe { device.as_hal::<Vulkan>() }.is_some()
}

/// A native buffer with its mapping. It lives until both wgpu and the core have let go of it.
pub(crate) struct Pinned {
    pub start: NonNull<u8>,
    /// Taken only by `drop`.
    native: Option<hal::vulkan::Buffer>,
    device: Arc<wgpu::wgc::device::Device>,
}

// SAFETY: the pointer is only handed on, and its memory belongs to no thread.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// A zeroed buffer, mapped and coherent, for `desc`, which has no usage but copies. `None` unless
    /// Vulkan drives the device.
    pub fn new(context: &Context, desc: &wgpu::BufferDescriptor) -> Result<Option<(wgpu::Buffer, Arc<Self>)>> {
        // SAFETY: the native device only makes and maps a buffer.
        let Some((native, device)) = unsafe { context.device.as_hal::<Vulkan>() }.zip(context.device.as_core()) else {
            return Ok(None);
        };
        let label = desc.label.unwrap_or_default();
        // Staging for one image of a texture can be larger than any buffer, and nothing below checks that.
        if desc.size > context.device.limits().max_buffer_size {
            return Err(out_of_memory("buffer", label));
        }
        let failed = |error| match error {
            hal::DeviceError::OutOfMemory => out_of_memory("buffer", label),
            error => refused("buffer", label, error),
        };
        // `MAP_READ` chooses cached memory, which the host fills and reads fastest. `MAP_WRITE` chooses
        // video memory where the host can reach it, so that small copies do not each wait for the bus.
        let usage = if desc.usage.contains(wgpu::BufferUsages::COPY_DST) {
            wgpu::BufferUses::MAP_READ | wgpu::BufferUses::COPY_SRC | wgpu::BufferUses::COPY_DST
        } else {
            wgpu::BufferUses::MAP_WRITE | wgpu::BufferUses::COPY_SRC
        };
        let memory_flags = hal::MemoryFlags::PREFER_COHERENT;
        let native_desc = hal::BufferDescriptor { label: desc.label, size: desc.size, usage, memory_flags };
        let mut pinned = Self { start: NonNull::dangling(), native: None, device };
        // SAFETY: the size is within the limits and not 0, and the mapping covers it. wgpu is given an
        // initialised buffer of this device with all of `desc`'s usage, and keeps it alive by the callback.
        unsafe {
            let buffer = pinned.native.insert(native.create_buffer(&native_desc).map_err(failed)?.0);
            let (handle, mapping) = (buffer.raw_handle(), native.map_buffer(buffer, 0..desc.size).map_err(failed)?);
            if !mapping.is_coherent {
                return Err(refused("buffer", label, "its memory is not coherent."));
            }
            mapping.ptr.write_bytes(0, desc.size as usize);
            pinned.start = mapping.ptr;

            let pinned = Arc::new(pinned);
            let held = pinned.clone();
            let lent = hal::vulkan::Buffer::from_raw_externally_owned(handle, Box::new(move || drop(held)));
            let raw = context
                .faults
                .catch("buffer", label, || context.device.create_buffer_from_hal::<Vulkan>(lent, desc))?;
            Ok(Some((raw, pinned)))
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this device made the buffer, and wgpu lets go of it only when no work uses it.
        unsafe {
            if let Some((device, buffer)) = self.device.clone().as_hal::<Vulkan>().zip(self.native.take()) {
                device.destroy_buffer(buffer);
            }
        }
    }
}
