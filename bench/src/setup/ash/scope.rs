//! Buffers and images, and the scope that destroys them.

use std::ptr::NonNull;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{AllocationCreateDesc, AllocationScheme};

use super::Gpu;
use crate::setup::Size;

pub(super) const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub(super) const FIRST_LEVEL: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// A buffer, which lives as long as its scope.
#[derive(Clone, Copy)]
pub struct Buffer {
    /// The handle.
    pub raw: vk::Buffer,
    mapped: Option<NonNull<u8>>,
}

impl Buffer {
    /// The first byte of a buffer in host-visible memory, which is coherent.
    pub fn mapped(&self) -> Result<NonNull<u8>> {
        self.mapped.context("the buffer is not host-visible")
    }
}

/// An RGBA8 image to draw into, which lives as long as its scope.
#[derive(Clone, Copy)]
pub struct Target {
    pub(super) image: vk::Image,
    pub(super) view: vk::ImageView,
    pub(super) size: Size,
}

impl Target {
    pub(super) fn extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.size.width, height: self.size.height }
    }
}

type Destructor = Box<dyn FnOnce(&Gpu)>;

/// One workload's objects, which are destroyed with it, the newest first.
pub struct Scope {
    /// The device.
    pub gpu: Arc<Gpu>,
    destructors: Vec<Destructor>,
}

impl Scope {
    /// A scope with no objects.
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self { gpu: gpu.clone(), destructors: Vec::new() }
    }

    /// Takes over `handle`, a new object of this device, which `destroy` destroys.
    pub fn own<T: Copy + 'static>(
        &mut self,
        handle: T,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>),
    ) -> T {
        // SAFETY: this runs once, when the device is idle and every newer object is gone.
        self.destructors.push(Box::new(move |gpu| unsafe { destroy(&gpu.device, handle, None) }));
        handle
    }

    /// An unwritten buffer.
    pub fn buffer(&mut self, size: usize, usage: vk::BufferUsageFlags, location: MemoryLocation) -> Result<Buffer> {
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the buffer is bound once, to memory that meets its requirements.
        unsafe {
            let raw = self.own(self.gpu.device.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let requirements = self.gpu.device.get_buffer_memory_requirements(raw);
            let (memory, offset, mapped) = self.allocate(requirements, location, true)?;
            self.gpu.device.bind_buffer_memory(raw, memory, offset)?;
            Ok(Buffer { raw, mapped })
        }
    }

    /// A buffer that holds `data`.
    pub fn buffer_from<T: bytemuck::Pod>(&mut self, data: &T, usage: vk::BufferUsageFlags) -> Result<vk::Buffer> {
        let buffer = self.buffer(size_of::<T>(), usage, MemoryLocation::CpuToGpu)?;
        // SAFETY: the buffer is as long as a `T`, and not yet in use.
        unsafe { buffer.mapped()?.cast().write_unaligned(*data) };
        Ok(buffer.raw)
    }

    /// An unwritten image, of a kind that the device has.
    pub fn image(&mut self, info: &vk::ImageCreateInfo) -> Result<vk::Image> {
        // SAFETY: the image is bound once, to memory that meets its requirements.
        unsafe {
            let image = self.own(self.gpu.device.create_image(info, None)?, ash::Device::destroy_image);
            let requirements = self.gpu.device.get_image_memory_requirements(image);
            let (memory, offset, _) = self.allocate(requirements, MemoryLocation::GpuOnly, false)?;
            self.gpu.device.bind_image_memory(image, memory, offset)?;
            Ok(image)
        }
    }

    /// A target that can be read back.
    pub fn target(&mut self, size: Size) -> Result<Target> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(vk::Extent3D { width: size.width, height: size.height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let image = self.image(&info)?;
        // SAFETY: every device has this format for these uses, and the image is bound.
        unsafe {
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(FIRST_LEVEL);
            let view = self.own(self.gpu.device.create_image_view(&info, None)?, ash::Device::destroy_image_view);
            Ok(Target { image, view, size })
        }
    }

    fn allocate(
        &mut self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<(vk::DeviceMemory, u64, Option<NonNull<u8>>)> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation = self.gpu.allocator().allocate(&desc)?;
        // SAFETY: the memory is only bound to, and the allocator alone frees it.
        let placed = (unsafe { allocation.memory() }, allocation.offset(), allocation.mapped_ptr().map(NonNull::cast));
        self.destructors.push(Box::new(|gpu| drop(gpu.allocator().free(allocation))));
        Ok(placed)
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        // SAFETY: only this thread uses the queue. A lost device is idle too.
        let _ = unsafe { self.gpu.device.device_wait_idle() };
        self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.gpu));
    }
}
