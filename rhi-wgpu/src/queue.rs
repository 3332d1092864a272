//! Submitting work and waiting for it.
//!
//! `wgpu::Device::poll` panics on a lost device. So native targets poll one layer down, where that
//! is an error, and submit there too, for the number that a wait needs.

use std::any::Any;
use std::sync::Arc;
use std::task::Waker;

use rhi_core::Result;
use rhi_core::backend::{Commands, HostUse};
use smallvec::SmallVec;

use crate::buffer::Buffer;
use crate::commands::List;
use crate::faults::{Faults, refused};
use crate::timeline::Timeline;

type Finished = SmallVec<[wgpu::CommandBuffer; 4]>;

pub(crate) struct Queue {
    pub raw: wgpu::Queue,
    #[cfg(not(target_family = "wasm"))]
    core: (Arc<wgpu::wgc::device::Device>, Arc<wgpu::wgc::device::queue::Queue>),
    #[cfg(target_family = "wasm")]
    device: wgpu::Device,
    faults: Arc<Faults>,
    timeline: Arc<Timeline>,
}

impl Queue {
    pub fn new(device: &wgpu::Device, raw: wgpu::Queue, faults: Arc<Faults>) -> Result<Self> {
        let timeline = Arc::new(Timeline::new(faults.clone()));
        let watcher = timeline.clone();
        if !faults.has_owner() {
            device.set_device_lost_callback(move |reason, message| match &*message {
                "" => watcher.lose(&format_args!("{reason:?}")),
                _ => watcher.lose(&message),
            });
        }
        Ok(Self {
            #[cfg(not(target_family = "wasm"))]
            core: device
                .as_core()
                .zip(raw.as_core())
                .ok_or_else(|| refused("open", "", "the device is not native."))?,
            #[cfg(target_family = "wasm")]
            device: device.clone(),
            raw,
            faults,
            timeline,
        })
    }

    /// # Safety
    /// As for [`Backend::submit`](rhi_core::backend::Backend::submit), and it is the caller's [turn](Faults::turn).
    pub unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], host: &[HostUse]) -> Result<()> {
        let finished: Finished = lists
            .iter_mut()
            .map(|list| (&mut **list as &mut dyn Any).downcast_mut::<List>().and_then(List::take_finished))
            .collect::<Option<_>>()
            .ok_or_else(|| refused("submit", "", "a command list is not finished."))?;
        // SAFETY: the caller's buffers are alive.
        let buffers = || host.iter().map(|used| (unsafe { Buffer::of(used.buffer) }, used.len));

        self.faults.catch("submit", "", || {
            // SAFETY: submitting a buffer ends the host's use of its pointer.
            buffers().try_for_each(|(buffer, len)| unsafe { buffer.hand_to_gpu(&self.raw, len) })
        })??;
        self.start(serial, finished, 1 + buffers().filter(|(buffer, _)| buffer.is_mappable()).count())?;

        let timeline = self.timeline.clone();
        self.raw.on_submitted_work_done(move || timeline.arrive(serial));
        for (buffer, len) in buffers().filter(|(buffer, _)| buffer.is_mappable()) {
            let timeline = self.timeline.clone();
            buffer.map_again(len, move |result| match result {
                Ok(()) => timeline.arrive(serial),
                // The buffer is alive and was unmapped, so only the device can be at fault.
                Err(error) => timeline.lose(&error),
            });
        }
        Ok(())
    }

    pub fn timestamp_period(&self) -> f64 {
        self.raw.get_timestamp_period().into()
    }

    pub fn wake(&self, serial: u64, waker: &Waker) -> bool {
        // Only a browser runs callbacks without being polled.
        let in_browser = cfg!(target_family = "wasm");
        if in_browser {
            self.timeline.wake(serial, waker);
        }
        in_browser
    }
}

#[cfg(not(target_family = "wasm"))]
impl Queue {
    /// A wait holds a lock that destroying a resource needs, and under OpenGL one that every call
    /// needs, so it lets go this often.
    const WAIT_SLICE: std::time::Duration = std::time::Duration::from_millis(1);

    fn start(&self, _serial: u64, finished: Finished, callbacks: usize) -> Result<()> {
        let core: SmallVec<[_; 4]> = finished.iter().filter_map(wgpu::CommandBuffer::as_core).collect();
        let index = self.faults.catch("submit", "", || self.core.1.submit(&core))?;
        self.timeline.push(index.ok_or_else(|| refused("submit", "", "the work did not start."))?, callbacks);
        Ok(())
    }

    pub fn wait(&self, serial: u64) -> Result<u64> {
        if serial == 0 && !self.timeline.is_idle() {
            self.poll(wgpu::wgt::PollType::Poll)?;
        }
        let mut finished_on_gpu = false;
        while let Some(index) = self.timeline.index(serial) {
            if finished_on_gpu {
                // Another thread's poll took the callbacks, and is running them.
                std::thread::yield_now();
            }
            let wait = wgpu::wgt::PollType::Wait { submission_index: Some(index), timeout: Some(Self::WAIT_SLICE) };
            finished_on_gpu = self.poll(wait)?;
        }
        self.timeline.completed()
    }

    /// Runs the callbacks that are due, and returns false if it timed out.
    fn poll(&self, how: wgpu::wgt::PollType<u64>) -> Result<bool> {
        let _turn = self.faults.turn();
        self.faults.alive()?;
        let result = self.core.0.poll(how);
        if let Err(error) = &result
            && !matches!(error.to_poll_error(), Some(wgpu::PollError::Timeout))
        {
            self.timeline.lose(error);
        }
        self.faults.alive().map(|()| result.is_ok())
    }
}

#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(then: &js_sys::Function);
}

#[cfg(target_family = "wasm")]
impl Queue {
    /// A browser drops a whole submission that uses anything it has rejected, and says so later.
    /// The submission waits for that answer, so that no result is ever taken from dropped work.
    fn start(&self, serial: u64, finished: Finished, callbacks: usize) -> Result<()> {
        let answer = self.faults.catch("submit", "", || {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
            self.raw.submit(finished);
            scope.pop()
        })?;
        self.timeline.push(callbacks + 1);
        let (timeline, faults) = (self.timeline.clone(), self.faults.clone());
        wasm_bindgen_futures::spawn_local(async move {
            match answer.await {
                None => timeline.arrive(serial),
                Some(refusal) => {
                    // The events that carry the cause may still be in the page's queue.
                    _ = wasm_bindgen_futures::JsFuture::from(js_sys::Promise::new(&mut |then, _| set_timeout(&then)))
                        .await;
                    faults.lose_work(&refusal);
                    timeline.lose(&refusal);
                }
            }
        });
        Ok(())
    }

    pub fn wait(&self, serial: u64) -> Result<u64> {
        let completed = self.timeline.completed()?;
        if completed >= serial { Ok(completed) } else { Err(refused("wait", "", "a browser cannot block.")) }
    }
}
