//! Device memory, cut from large blocks.

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use parking_lot::Mutex;
use rhi_core::Result;
use rhi_core::backend::Memory;

use crate::adapter::Adapter;
use crate::failure::{Call, OPEN};
use crate::instance::Instance;

const MIB: u64 = 1 << 20;

/// The device's allocator.
pub struct Heaps {
    allocator: Mutex<Allocator>,
    max_allocation: u64,
}

impl Heaps {
    pub fn new(instance: &Instance, adapter: &Adapter, device: &ash::Device) -> Result<Self> {
        let desc = AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            // Blocks double, so a small program stays small. They stop at 64 MiB because the driver
            // stalls every thread while it clears a new one: 2.4 ms for 256 MiB on an H100.
            allocation_sizes: AllocationSizes::new(32 * MIB, 16 * MIB)
                .with_max_device_memblock_size(64 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        };
        let allocator = Allocator::new(&desc).map_err(|error| OPEN.driver(format_args!("{error}.")))?;
        Ok(Self { allocator: Mutex::new(allocator), max_allocation: adapter.max_allocation })
    }

    /// Memory for a buffer, which is mapped and coherent unless it is [`Memory::Device`].
    pub fn for_buffer(&self, call: Call, needs: vk::MemoryRequirements, memory: Memory) -> Result<Allocation> {
        let location = match memory {
            Memory::Device => return self.allocate(call, needs, MemoryLocation::GpuOnly, true, None),
            // Video memory where the host can reach it, or each draw would wait for the bus.
            Memory::Stream => MemoryLocation::CpuToGpu,
            // Cached system memory, which the host fills and reads fastest.
            Memory::Upload | Memory::Readback => MemoryLocation::GpuToCpu,
        };
        // A cache line of their own keeps two threads' buffers apart.
        self.allocate(call, needs.alignment(needs.alignment.max(64)), location, true, None)
    }

    /// Memory for an image. Drivers compress some attachments only in an allocation of their own.
    pub fn for_image(
        &self,
        call: Call,
        image: vk::Image,
        needs: vk::MemoryRequirements,
        dedicated: &vk::MemoryDedicatedRequirements,
    ) -> Result<Allocation> {
        // A device may have as few as 4,096 allocations, so small images do not get their wish.
        let alone = dedicated.requires_dedicated_allocation == vk::TRUE
            || (dedicated.prefers_dedicated_allocation == vk::TRUE && needs.size >= 8 * MIB);
        self.allocate(call, needs, MemoryLocation::GpuOnly, false, alone.then_some(image))
    }

    fn allocate(
        &self,
        call: Call,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
        dedicated_to: Option<vk::Image>,
    ) -> Result<Allocation> {
        let (size, most) = (requirements.size, self.max_allocation);
        if size > most {
            return Err(call.out_of_memory(format_args!("it needs {size} bytes, and one allocation holds {most}.")));
        }
        let allocation_scheme =
            dedicated_to.map_or(AllocationScheme::GpuAllocatorManaged, AllocationScheme::DedicatedImage);
        let desc = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        self.allocator.lock().allocate(&desc).map_err(|error| match error {
            AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => {
                call.out_of_memory(format_args!("there is no room for {size} bytes."))
            }
            error => call.driver(format_args!("allocating {size} bytes failed: {error}.")),
        })
    }

    pub fn free(&self, allocation: Allocation) {
        if let Err(error) = self.allocator.lock().free(allocation) {
            log::error!("freeing GPU memory failed: {error}");
        }
    }
}
