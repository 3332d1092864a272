//! The line of uploads that wait their turn, and the thread that serves it within each frame's budget.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::upload::{Source, Target, Turn, Upload};
use crate::Result;
use crate::device::Device;
use crate::device::queue::CAN_BLOCK;
use crate::error::error;

/// The least that a piece counts for, since each costs a submission.
const LEAST_CHARGE: u64 = 16 << 10;

pub(super) struct Line {
    pub device: Device,
    budget: u64,
    pending: Arc<AtomicU64>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// An upload that nobody holds any more is cancelled.
    uploads: VecDeque<Weak<Upload>>,
    /// Bytes charged to this frame.
    spent: u64,
    unlimited: bool,
    stopped: bool,
}

impl Line {
    pub fn pending_bytes(&self) -> u64 {
        self.pending.load(Relaxed)
    }

    pub fn enqueue(&self, target: Target, sources: Vec<Source>) -> Arc<Upload> {
        // Several pieces fit in a frame, so that little of its budget is left over.
        let piece = self.device.0.staging.piece_size().min(1 << (self.budget / 4).max(LEAST_CHARGE).ilog2());
        let upload = Arc::new(Upload::new(target, sources, piece, self.pending.clone()));
        self.change(|state| state.uploads.push_back(Arc::downgrade(&upload)));
        upload
    }

    pub fn next_frame(&self) {
        self.change(|state| state.spent = 0);
    }

    pub fn lift_budget(&self) {
        self.change(|state| state.unlimited = true);
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        if CAN_BLOCK {
            drop(state);
            self.changed.notify_one();
        } else {
            while self.step(&mut state) {}
        }
    }

    /// Uploads the next piece, or drops a finished upload from the line. False if it must wait.
    fn step(&self, state: &mut MutexGuard<State>) -> bool {
        let Some(first) = state.uploads.front().cloned() else { return false };
        // An upload is held only outside the lock, since letting go of it can drop its user's data.
        let turn = MutexGuard::unlocked(state, || {
            first.upgrade().map_or(Turn::Over, |upload| upload.step(|size| self.charge(size)))
        });
        match turn {
            Turn::Taken => true,
            Turn::Over => {
                // In a browser, a task that the step woke may have served the line meanwhile.
                if state.uploads.front().is_some_and(|front| front.ptr_eq(&first)) {
                    state.uploads.pop_front();
                }
                true
            }
            // A frame may have started since the charge was refused.
            Turn::Refused(size) => self.affords(state, size),
        }
    }

    fn affords(&self, state: &State, size: u64) -> bool {
        state.unlimited || state.spent == 0 || state.spent.saturating_add(size.max(LEAST_CHARGE)) <= self.budget
    }

    fn charge(&self, size: u64) -> bool {
        let mut state = self.state.lock();
        let affordable = self.affords(&state, size);
        if affordable {
            state.spent = state.spent.saturating_add(size.max(LEAST_CHARGE));
        }
        affordable
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        while !state.stopped {
            if !self.step(&mut state) && !state.stopped {
                self.changed.wait(&mut state);
            }
        }
    }
}

/// A line and its thread, which ends when this is dropped.
pub(super) struct Worker {
    pub line: Arc<Line>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(device: &Device, budget: u64) -> Result<Self> {
        let (pending, state, changed) = Default::default();
        let line = Arc::new(Line { device: device.clone(), budget, pending, state, changed });
        let served = line.clone();
        let spawn = || std::thread::Builder::new().name("rhi streamer".into()).spawn(move || served.serve());
        let thread = CAN_BLOCK.then(spawn).transpose().map_err(
            |cause| error!(OutOfMemory, "create streamer", "no thread could be started: {cause}."; "End some threads."),
        )?;
        Ok(Self { line, thread })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.line.change(|state| state.stopped = true);
        // Joining keeps the thread from being the last to hold the device. A task that it wakes may
        // be what drops this, and then it cannot wait for itself.
        if let Some(thread) = self.thread.take().filter(|thread| thread.thread().id() != std::thread::current().id()) {
            _ = thread.join();
        }
    }
}
