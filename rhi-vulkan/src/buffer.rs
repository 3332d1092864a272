//! Buffers.

use std::ptr::NonNull;

use ash::vk;
use gpu_allocator::vulkan::Allocation;
use rhi_core::Result;
use rhi_core::backend::{BufferInfo, Memory};

use crate::convert;
use crate::device::Gpu;
use crate::failure::Call;

/// A buffer with its memory. The default is a null buffer, which can be destroyed.
#[derive(Default)]
pub struct Buffer {
    pub raw: vk::Buffer,
    allocation: Allocation,
}

impl Buffer {
    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn new(gpu: &Gpu, info: &BufferInfo) -> Result<Self> {
        let call = Call("buffer", info.label);
        // Staging for one image of a texture can be larger than any buffer.
        let (size, most) = (info.size, gpu.adapter.max_buffer);
        if size > most {
            return Err(call.out_of_memory(format_args!("it needs {size} bytes, and one buffer holds {most}.")));
        }
        let copies = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let mut create =
            vk::BufferCreateInfo::default().size(info.size).usage(convert::buffer_usage(info.usage) | copies);
        // Either queue may read pooled staging, which serves uploads and readbacks alike.
        let families = gpu.adapter.transfer_family.map(|transfer| [gpu.adapter.family, transfer]);
        if let (Some(families), Memory::Upload | Memory::Readback) = (&families, info.memory) {
            create = create.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        // SAFETY: the size is within the limits, the memory meets the buffer's requirements, and no
        // one else has the buffer yet.
        unsafe {
            let mut buffer = Self { raw: call.check(gpu.raw.create_buffer(&create, None))?, ..Self::default() };
            let needs = gpu.raw.get_buffer_memory_requirements(buffer.raw);
            let bound = gpu.heaps.for_buffer(call, needs, info.memory).and_then(|allocation| {
                let bound = gpu.raw.bind_buffer_memory(buffer.raw, allocation.memory(), allocation.offset());
                buffer.allocation = allocation;
                call.check(bound)
            });
            if let Err(error) = bound {
                buffer.destroy(gpu);
                return Err(error);
            }
            gpu.labels.name(buffer.raw, info.label);
            Ok(buffer)
        }
    }

    /// Its memory, which stays mapped while it lives.
    pub fn mapped(&self) -> Result<NonNull<u8>> {
        let pointer = self.allocation.mapped_ptr().map(NonNull::cast);
        pointer.ok_or_else(|| Call("map", "").driver("the buffer's memory is not visible to the host."))
    }

    /// # Safety
    /// It is `gpu`'s, and no unfinished work uses it.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe { gpu.raw.destroy_buffer(self.raw, None) };
        gpu.heaps.free(self.allocation);
    }
}

#[test]
fn uploads_and_readbacks_that_each_fill_the_budget_share_their_staging() -> Result<()> {
    const BUDGET: u64 = 8 << 20;
    let device = crate::open(&rhi_core::Options::default().staging_budget(BUDGET))?;
    let buffer = device.buffer(rhi_core::BufferUsage::empty(), BUDGET)?;
    let round_trip = |byte: u8| {
        let (bytes, mut encoder) = (vec![byte; BUDGET as usize], device.encoder());
        encoder.write_buffer(&buffer, 0, &bytes)?;
        device.submit(encoder)?.wait()?;
        assert!(buffer.read().wait()? == bytes);
        device.flush()?.wait().map(|()| device.statistics().objects_created)
    };
    round_trip(1)?;
    assert_eq!(round_trip(2)?, round_trip(3)?);
    Ok(())
}
