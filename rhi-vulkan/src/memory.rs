//! Device memory, cut from large blocks.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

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
const LARGEST_BLOCK: u64 = 64 * MIB;

/// The native allocations that are not counted: the allocator keeps an empty block of each memory
/// type, and a new block is seen only once it is made.
const UNCOUNTED: usize = vk::MAX_MEMORY_TYPES + 1;

/// The device's allocator.
pub struct Heaps {
    blocks: Mutex<Blocks>,
    max_allocation: u64,
    /// The most blocks in use, since passing the adapter's count of allocations is undefined behaviour.
    max_blocks: usize,
    /// One bit for each memory type that blocks can be made of.
    usable_types: u32,
}

struct Blocks {
    allocator: Allocator,
    /// How many resources lie in each block that has any.
    tenants: HashMap<vk::DeviceMemory, u32>,
}

/// The types whose heap holds a whole block, and that need no feature to be enabled.
fn usable_types(memory: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    use vk::MemoryPropertyFlags as Is;
    let plain = Is::DEVICE_LOCAL | Is::HOST_VISIBLE | Is::HOST_COHERENT | Is::HOST_CACHED;
    let usable = |ty: &vk::MemoryType| {
        plain.contains(ty.property_flags) && memory.memory_heaps[ty.heap_index as usize].size >= LARGEST_BLOCK
    };
    memory.memory_types_as_slice().iter().zip(0..).map(|(ty, index)| u32::from(usable(ty)) << index).sum()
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
            allocation_sizes: AllocationSizes::new(8 * MIB, 8 * MIB)
                .with_max_device_memblock_size(LARGEST_BLOCK)
                .with_max_host_memblock_size(LARGEST_BLOCK),
        };
        let allocator = Allocator::new(&desc).map_err(|error| OPEN.driver(format_args!("{error}.")))?;
        Ok(Self {
            blocks: Mutex::new(Blocks { allocator, tenants: HashMap::new() }),
            max_allocation: adapter.max_allocation,
            max_blocks: (adapter.native_limits.max_memory_allocation_count as usize).saturating_sub(UNCOUNTED),
            // SAFETY: the adapter is this instance's.
            usable_types: usable_types(&unsafe { instance.raw.get_physical_device_memory_properties(adapter.raw) }),
        })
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
        let requirements = requirements.memory_type_bits(requirements.memory_type_bits & self.usable_types);
        let desc = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let mut blocks = self.blocks.lock();
        let allocation = blocks.allocator.allocate(&desc).map_err(|error| match error {
            AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => {
                call.out_of_memory(format_args!("there is no room for {size} bytes."))
            }
            error => call.driver(format_args!("allocating {size} bytes failed: {error}.")),
        })?;
        // SAFETY: the handle is only compared.
        *blocks.tenants.entry(unsafe { allocation.memory() }).or_default() += 1;
        if blocks.tenants.len() > self.max_blocks {
            blocks.free(allocation);
            let most = self.max_blocks;
            return Err(call.out_of_memory(format_args!("all {most} of this adapter's blocks of memory are in use.")));
        }
        Ok(allocation)
    }

    pub fn free(&self, allocation: Allocation) {
        self.blocks.lock().free(allocation);
    }
}

impl Blocks {
    fn free(&mut self, allocation: Allocation) {
        // SAFETY: the handle is only compared.
        if let Entry::Occupied(mut tenants) = self.tenants.entry(unsafe { allocation.memory() }) {
            *tenants.get_mut() -= 1;
            if *tenants.get() == 0 {
                tenants.remove();
            }
        }
        if let Err(error) = self.allocator.free(allocation) {
            log::error!("freeing GPU memory failed: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use rhi_core::backend::{Backend, BufferInfo};
    use rhi_core::{BufferUsage, Rule};

    use super::*;
    use crate::device::Vulkan;

    #[test]
    fn past_the_adapters_count_of_allocations_only_what_fits_in_a_block_is_made() -> Result<()> {
        let instance = Instance::new(false)?;
        let mut adapter = Adapter::usable(&instance)?.swap_remove(0);
        adapter.native_limits.max_memory_allocation_count = UNCOUNTED as u32 + 2;
        let backend = Vulkan::open(instance, adapter)?;
        let info = |size| BufferInfo { label: "", size, usage: BufferUsage::empty(), memory: Memory::Device };
        // SAFETY: the sizes are within every adapter's limits, and each buffer is destroyed once.
        unsafe {
            let (small, large) = (info(256), info(LARGEST_BLOCK + 256));
            let (first, alone) = (backend.create_buffer(&small)?, backend.create_buffer(&large)?);
            assert_eq!(backend.create_buffer(&large).err().map(|error| error.rule()), Some(Rule::OutOfMemory));
            let beside = backend.create_buffer(&small)?;
            backend.destroy(alone.into());
            for buffer in [first, beside, backend.create_buffer(&large)?] {
                backend.destroy(buffer.into());
            }
        }
        Ok(())
    }

    #[test]
    fn staging_past_the_adapters_largest_buffer_is_refused() -> Result<()> {
        let instance = Instance::new(false)?;
        let mut adapter = Adapter::usable(&instance)?.swap_remove(0);
        adapter.max_buffer = MIB;
        let info = BufferInfo { label: "", size: MIB + 4, usage: BufferUsage::empty(), memory: Memory::Readback };
        // SAFETY: the real adapter can make such a buffer.
        let refusal = unsafe { Vulkan::open(instance, adapter)?.create_buffer(&info) }.err();
        assert_eq!(refusal.map(|error| error.rule()), Some(Rule::OutOfMemory));
        Ok(())
    }

    #[test]
    fn a_type_is_unusable_if_it_needs_a_feature_or_its_heap_is_smaller_than_a_block() {
        use vk::MemoryPropertyFlags as Is;
        let types = [(Is::DEVICE_LOCAL, 0), (Is::DEVICE_COHERENT_AMD, 0), (Is::HOST_VISIBLE, 1), (Is::HOST_VISIBLE, 0)];
        let memory = vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&types.map(|(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index }))
            .memory_heaps(&[1 << 30, 16 * MIB].map(|size| vk::MemoryHeap::default().size(size)));
        assert_eq!(usable_types(&memory), 0b1001);
    }
}
