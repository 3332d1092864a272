//! The queue, and the timeline semaphore whose value is the last complete submission's serial.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rhi_core::Result;
use rhi_core::backend::Commands;
use smallvec::SmallVec;

use crate::commands::List;
use crate::device::Gpu;
use crate::failure::{Call, OPEN};

const SUBMIT: Call = Call("submit", "");
const WAIT: Call = Call("wait", "");

/// The device's one queue.
pub struct Queue {
    gpu: Arc<Gpu>,
    raw: vk::Queue,
    timeline: vk::Semaphore,
    /// The command buffers of the submission being made, kept for their capacity.
    batch: Mutex<Vec<vk::CommandBuffer>>,
    /// Under validation, a fence for each running submission. Older layers learn that work is
    /// complete only from fences, and would otherwise report hazards against finished work.
    fences: Option<Mutex<VecDeque<(u64, vk::Fence)>>>,
}

impl Queue {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let create = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device has a queue of this family, and timeline semaphores.
        let (raw, timeline) =
            unsafe { (gpu.raw.get_device_queue(gpu.adapter.family, 0), gpu.raw.create_semaphore(&create, None)) };
        let fences = gpu.instance.messenger.is_some().then(Mutex::default);
        Ok(Self { gpu, raw, timeline: OPEN.check(timeline)?, batch: Mutex::default(), fences })
    }

    /// # Safety
    /// The arguments meet the backend's contract.
    pub unsafe fn submit(&self, serial: u64, lists: &[&mut dyn Commands]) -> Result<()> {
        let device = &self.gpu.raw;
        let mut batch = self.batch.lock();
        batch.clear();
        let mut semaphores = SmallVec::<[_; 2]>::from_slice(&[self.timeline]);
        for list in lists {
            let list = (&**list as &dyn Any).downcast_ref::<List>();
            let list = list.ok_or_else(|| SUBMIT.driver("a command list is another backend's."))?;
            batch.extend(list.recorded());
            semaphores.extend(list.signal);
        }
        // A binary semaphore ignores its value.
        let serials = SmallVec::<[_; 2]>::from_elem(serial, semaphores.len());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&serials);
        let info =
            [vk::SubmitInfo::default().command_buffers(&batch).signal_semaphores(&semaphores).push_next(&mut values)];

        // SAFETY: the lists are finished, the serial rises, and the lock on `batch` guards the queue.
        let submit = |fence| unsafe {
            let submitted = device.queue_submit(self.raw, &info, fence);
            // Such a submission counts as running until a wait returns, and the core frees its objects next.
            if submitted == Err(vk::Result::ERROR_DEVICE_LOST) {
                _ = device.queue_wait_idle(self.raw);
            }
            SUBMIT.check(submitted)
        };
        // SAFETY: the fence is destroyed only if it is not pending.
        unsafe {
            let Some(fences) = &self.fences else {
                return submit(vk::Fence::null());
            };
            let mut fences = fences.lock();
            let fence = SUBMIT.check(device.create_fence(&vk::FenceCreateInfo::default(), None))?;
            submit(fence).inspect_err(|_| device.destroy_fence(fence, None))?;
            fences.push_back((serial, fence));
        }
        Ok(())
    }

    /// Runs calls that need the native queue to themselves.
    pub fn hold<T>(&self, calls: impl FnOnce(vk::Queue) -> T) -> T {
        let _batch = self.batch.lock();
        calls(self.raw)
    }

    /// Waits for every submission and present so far.
    pub fn drain(&self) -> Result<()> {
        // SAFETY: the queue is held.
        WAIT.check(self.hold(|queue| unsafe { self.gpu.raw.queue_wait_idle(queue) }))
    }

    pub fn wait(&self, least: u64) -> Result<u64> {
        if least != 0 {
            let (semaphores, serials) = ([self.timeline], [least]);
            let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&serials);
            // SAFETY: the semaphore is this device's timeline.
            WAIT.check(unsafe { self.gpu.raw.wait_semaphores(&info, u64::MAX) })?;
        }
        // SAFETY: the semaphore is this device's timeline.
        let serial = WAIT.check(unsafe { self.gpu.raw.get_semaphore_counter_value(self.timeline) })?;
        // Some drivers show a lost device as a timeline that has run to its end.
        if serial == u64::MAX {
            return Err(WAIT.failed(vk::Result::ERROR_DEVICE_LOST));
        }
        // On a lost device a wait may succeed while the counter stays behind. The work is over either way.
        let serial = serial.max(least);
        self.retire_fences(serial)?;
        Ok(serial)
    }

    /// Shows the validation layer that submissions up to `serial` are complete.
    fn retire_fences(&self, serial: u64) -> Result<()> {
        let Some(fences) = &self.fences else { return Ok(()) };
        let mut fences = fences.lock();
        while let Some(&(_, fence)) = fences.front().filter(|(submitted, _)| *submitted <= serial) {
            // SAFETY: the fence was submitted, and is destroyed only once it is signalled.
            unsafe {
                WAIT.check(self.gpu.raw.wait_for_fences(&[fence], true, u64::MAX))?;
                self.gpu.raw.destroy_fence(fence, None);
            }
            fences.pop_front();
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let device = &self.gpu.raw;
        // SAFETY: once the queue is idle or lost, nothing uses the semaphore or the fences.
        unsafe {
            let _ = device.queue_wait_idle(self.raw);
            for (_, fence) in self.fences.take().map(Mutex::into_inner).unwrap_or_default() {
                device.destroy_fence(fence, None);
            }
            device.destroy_semaphore(self.timeline, None);
        }
    }
}
