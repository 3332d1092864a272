//! The transfer queue, which fills streamed resources beside the main queue's work.
//!
//! Each copy is one submission that its caller waits for, so nothing else needs to know of this
//! queue. The rules of Vulkan that apply, and how each is met:
//!
//! - Resources are exclusive to one family. A new one belongs to the first that uses it. The last
//!   copy releases it, and the main queue acquires it with the same barrier, in a submission that is
//!   made after the host has seen the release complete.
//! - Staging buffers go back and forth between the families, so they are shared by both.
//! - A barrier's scopes take in the other submissions of its queue. So the first copy's change of
//!   layout comes before all copies, and the release after them. The copies do not overlap.
//! - A transfer queue may copy only multiples of its granularity, so only a family whose granularity
//!   is one block is used. It copies no depth or stencil, and only from offsets that are multiples
//!   of 4, which the core promises.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use parking_lot::Mutex;
use rhi_core::Result;
use rhi_core::backend::{Commands, CopyInfo, PrepareInfo, RawResource, Stretch};

use crate::commands::List;
use crate::convert::native;
use crate::device::Gpu;
use crate::failure::{Call, OPEN};
use crate::transfer::GENERAL;

const STREAM: Call = Call("stream", "");

/// A family that only copies, which on a discrete GPU is an engine of its own.
pub fn family(families: &[vk::QueueFamilyProperties]) -> Option<u32> {
    use vk::QueueFlags as Can;
    let suits = |family: &vk::QueueFamilyProperties| {
        family.queue_flags & !(Can::SPARSE_BINDING | Can::PROTECTED) == Can::TRANSFER
            && family.min_image_transfer_granularity == vk::Extent3D { width: 1, height: 1, depth: 1 }
    };
    families.iter().position(suits).map(|index| index as u32)
}

pub struct TransferQueue {
    raw: vk::Queue,
    fence: vk::Fence,
    /// Its lock guards the queue and the fence too.
    list: Mutex<List>,
}

impl TransferQueue {
    pub fn new(gpu: &Arc<Gpu>, family: u32) -> Result<Self> {
        let list = Mutex::new(List::new(gpu.clone(), family)?);
        // SAFETY: the device has a queue of this family.
        let (raw, fence) =
            unsafe { (gpu.raw.get_device_queue(family, 0), gpu.raw.create_fence(&Default::default(), None)) };
        Ok(Self { raw, fence: OPEN.check(fence)?, list })
    }

    /// # Safety
    /// As [`Backend::copy_aside`](rhi_core::backend::Backend::copy_aside).
    pub unsafe fn copy(&self, copy: &CopyInfo, stretch: Stretch) -> Result<()> {
        let (mut list, resource) = (self.list.lock(), copy.destination());
        // SAFETY: the caller's promise. Every earlier copy was waited for, so the list and the fence are idle.
        unsafe {
            list.reset();
            list.begin("stream")?;
            if let (RawResource::Texture(texture), true) = (resource, stretch.first) {
                list.prepare(PrepareInfo::Unwritten(texture));
            }
            list.copy(copy);
            if stretch.last {
                list.hand_over(resource, Half::Release);
            }
            list.finish()?;

            let device = &list.gpu.raw;
            STREAM.check(device.reset_fences(&[self.fence]))?;
            let submit = vk::SubmitInfo::default().command_buffers(list.recorded());
            STREAM.check(device.queue_submit(self.raw, &[submit], self.fence))?;
            loop {
                // The copy's memory may be freed once this returns, so only a lost device ends the wait early.
                match device.wait_for_fences(&[self.fence], true, u64::MAX) {
                    Err(error) if error != vk::Result::ERROR_DEVICE_LOST => std::thread::yield_now(),
                    waited => return STREAM.check(waited),
                }
            }
        }
    }
}

impl Drop for TransferQueue {
    fn drop(&mut self) {
        // SAFETY: every copy was waited for.
        unsafe { self.list.get_mut().gpu.raw.destroy_fence(self.fence, None) };
    }
}

/// One of the two barriers that move a resource from the transfer queue to the main one.
pub enum Half {
    Release,
    Acquire,
}

impl List {
    /// # Safety
    /// The list is recording outside any pass, for the queue that this half belongs to.
    pub unsafe fn hand_over(&self, resource: RawResource, half: Half) {
        let adapter = &self.gpu.adapter;
        let (from, to) = (adapter.transfer_family.unwrap_or(adapter.family), adapter.family);
        let none = (Stage::NONE, Access::NONE);
        let (src, dst) = match half {
            Half::Release => ((Stage::ALL_TRANSFER, Access::TRANSFER_WRITE), none),
            Half::Acquire => (none, (Stage::ALL_COMMANDS, Access::MEMORY_READ | Access::MEMORY_WRITE)),
        };
        macro_rules! barrier {
            ($kind:ident) => {
                (vk::$kind::default().src_stage_mask(src.0).src_access_mask(src.1).src_queue_family_index(from))
                    .dst_stage_mask(dst.0)
                    .dst_access_mask(dst.1)
                    .dst_queue_family_index(to)
            };
        }
        let info = vk::DependencyInfo::default();
        // SAFETY: the caller's promise. Both halves name the same range and layouts.
        unsafe {
            match resource {
                RawResource::Buffer(buffer) => {
                    let whole = barrier!(BufferMemoryBarrier2).buffer(native(buffer)).size(vk::WHOLE_SIZE);
                    self.depend(info.buffer_memory_barriers(&[whole]));
                }
                RawResource::Texture(texture) => {
                    let range = vk::ImageSubresourceRange::default()
                        .aspect_mask(vk::ImageAspectFlags::COLOR)
                        .level_count(vk::REMAINING_MIP_LEVELS)
                        .layer_count(vk::REMAINING_ARRAY_LAYERS);
                    let whole = barrier!(ImageMemoryBarrier2).image(native(texture)).subresource_range(range);
                    self.depend(info.image_memory_barriers(&[whole.old_layout(GENERAL).new_layout(GENERAL)]));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use vk::QueueFlags as Can;

    use super::*;

    #[test]
    fn only_a_family_that_just_copies_and_copies_any_box_is_chosen() {
        let with = |queue_flags, side| vk::QueueFamilyProperties {
            queue_flags,
            min_image_transfer_granularity: vk::Extent3D { width: side, height: side, depth: side },
            ..Default::default()
        };
        let others = [
            with(Can::GRAPHICS | Can::COMPUTE | Can::TRANSFER, 1),
            with(Can::VIDEO_DECODE_KHR | Can::TRANSFER, 1),
            with(Can::TRANSFER, 16),
        ];
        assert_eq!(family(&others), None);
        assert_eq!(family(&[&others[..], &[with(Can::TRANSFER | Can::SPARSE_BINDING, 1)]].concat()), Some(3));
    }
}
