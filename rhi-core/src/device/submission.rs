//! Submitting encoders, and learning when their work is done.

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use smallvec::SmallVec;

use super::encoder::Recorder;
use super::setup::Setup;
use super::waiter::Waiter;
use super::{Device, Encoder};
use crate::Result;

/// Work that has been handed to the GPU. Await it, poll it, wait for it, or just drop it.
#[derive(Clone, Debug)]
pub struct Submission {
    pub(super) device: Device,
    pub(super) serial: u64,
}

impl Submission {
    /// Whether the GPU has finished it, and all that was submitted before it. Never blocks.
    pub fn is_ready(&self) -> Result<bool> {
        let queue = &self.device.0.queue;
        let done = queue.poll()? >= self.serial;
        if done {
            queue.settle(self.serial);
        }
        Ok(done)
    }

    /// Blocks until the GPU has finished it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) -> Result<()> {
        self.device.0.queue.wait(self.serial)
    }
}

impl Future for Submission {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if self.is_ready()? {
            return Poll::Ready(Ok(()));
        }
        let queue = &self.device.0.queue;
        if !queue.gpu().backend.wake(self.serial, context.waker()) {
            Waiter::wake_at(queue, self.serial, context.waker())?;
        }
        Poll::Pending
    }
}

impl Device {
    /// Hands an encoder's commands to the GPU. They run after everything submitted before them.
    ///
    /// If one of its passes failed, this returns that error and none of its commands run.
    pub fn submit(&self, encoder: Encoder) -> Result<Submission> {
        self.submit_all([encoder])
    }

    /// Submits encoders in order, at the cost of one submission. If one has failed, none runs.
    pub fn submit_all(&self, encoders: impl IntoIterator<Item = Encoder>) -> Result<Submission> {
        let mut encoders: SmallVec<[Encoder; 4]> = encoders.into_iter().collect();
        for encoder in &mut encoders {
            self.gpu().require_own("submit", encoder.device().gpu().id, encoder.label())?;
            encoder.finish()?;
        }
        self.0.queue.throttle()?;
        let recorders = encoders.into_iter().map(Encoder::into_recorder);
        let serial = self.submit_after(&mut self.0.setup.lock(), recorders)?;
        self.after_submit(serial);
        Ok(Submission { device: self.clone(), serial })
    }

    /// Frees what the GPU has finished with. The work is on its way, so a failure belongs to the next call.
    pub(super) fn after_submit(&self, serial: u64) {
        _ = self.0.queue.poll();
        self.0.trimmer.submitted(serial);
    }

    /// Submits the device's own pending work, and frees whatever the GPU has finished with.
    ///
    /// Every submission does this too. The result completes when the GPU is idle.
    pub fn flush(&self) -> Result<Submission> {
        self.submit_all([])
    }

    /// Lets a stuck batch go of dropped resources, which it cannot once another encoder is open.
    #[inline]
    pub(super) fn unstick_setup(&self) {
        // The lock's holder is submitting the batch, and has just done this.
        if self.0.setup_is_stuck.load(Relaxed)
            && let Some(mut setup) = self.0.setup.try_lock()
        {
            setup.shed(self.gpu());
        }
    }

    /// Submits finished recorders behind the set-up of the resources that they may use.
    pub(super) fn submit_after(
        &self,
        setup: &mut Setup,
        recorders: impl IntoIterator<Item = Box<Recorder>>,
    ) -> Result<u64> {
        if self.0.setup_is_stuck.load(Relaxed) {
            setup.shed(self.gpu());
        }
        let mut all = SmallVec::new();
        let prepared = setup.record(self).map(|recorder| all.extend(recorder));
        all.extend(recorders);
        let submitted = prepared.and_then(|()| self.0.queue.submit(&mut all));
        self.0.setup_is_stuck.store(submitted.is_err(), Relaxed);
        if submitted.is_ok() {
            setup.clear();
        }
        all.into_iter().for_each(|refused| self.0.queue.recycle(refused));
        submitted
    }
}
