//! Submits recorded work, and retires it when the GPU has finished.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::CommandCounts;
use super::encoder::Recorder;
use super::gpu::Gpu;
use super::parallel;
use super::waiter::Waiter;
use crate::backend::{Commands, HostUse};
use crate::{Result, Rule};

/// Whether a thread may wait for the GPU. A browser's may not.
pub(crate) const CAN_BLOCK: bool = cfg!(not(target_family = "wasm"));

/// Recorders kept for reuse. Each holds the native memory of the largest list it has recorded.
const MOST_IDLE: usize = 64;
/// Submissions in flight past which a new one first waits for the oldest.
const MOST_IN_FLIGHT: usize = 256;
/// Tries at the wait that closes a device, which can itself run out of memory.
const LAST_WAITS: usize = 8;

pub(crate) struct Queue {
    gpu: Arc<Gpu>,
    /// Held across the backend's `submit`.
    submitting: Mutex<Submitting>,
    in_flight: Mutex<VecDeque<(u64, Box<Recorder>)>>,
    /// Held while finished recorders are recycled, so that no thread returns from a wait before
    /// what it waited for is freed.
    retiring: Mutex<()>,
    #[allow(clippy::vec_box, reason = "recorders move in and out, and are large")]
    idle: Mutex<Vec<Box<Recorder>>>,
    completed: AtomicU64,
    /// Lets one of the threads that wait ask the backend, while the others watch `completed`.
    asking: Mutex<()>,
    pub waiter: Arc<Waiter>,
}

#[derive(Default)]
struct Submitting {
    last_serial: u64,
    host: Vec<HostUse>,
    totals: CommandCounts,
}

impl Queue {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            gpu: gpu.clone(),
            submitting: Mutex::default(),
            in_flight: Mutex::default(),
            retiring: Mutex::default(),
            idle: Mutex::default(),
            completed: AtomicU64::new(0),
            asking: Mutex::default(),
            waiter: Arc::default(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The commands submitted so far, and the serial of the last submission.
    pub fn totals(&self) -> (CommandCounts, u64) {
        let submitting = self.submitting.lock();
        (submitting.totals, submitting.last_serial)
    }

    /// Keeps submissions from being made until the guard is dropped.
    pub fn hold_submissions(&self) -> impl Sized {
        self.submitting.lock()
    }

    /// An open recorder. If none can be had, it has failed already.
    pub fn recorder(&self, label: &str) -> Box<Recorder> {
        let idle = self.idle.lock().pop();
        let mut recorder = idle.unwrap_or_else(|| Recorder::new(&self.gpu));
        recorder.open(label);
        recorder
    }

    /// Takes back a recorder none of whose work is running.
    pub fn recycle(&self, mut recorder: Box<Recorder>) {
        recorder.earlier.drain(..).for_each(|earlier| self.recycle(earlier));
        if recorder.close() {
            let mut idle = self.idle.lock();
            if idle.len() < MOST_IDLE {
                idle.push(recorder);
            }
        }
    }

    /// Submits finished recorders and empties `recorders`, or fails and leaves them there.
    pub fn submit(&self, recorders: &mut SmallVec<[Box<Recorder>; 4]>) -> Result<u64> {
        self.gpu.require_alive()?;
        Recorder::flatten(recorders);
        let mut submitting = self.submitting.lock();
        let Submitting { last_serial, host, totals } = &mut *submitting;
        if recorders.is_empty() {
            return Ok(*last_serial);
        }
        host.clear();
        recorders.iter().for_each(|recorder| recorder.state.memory.list(host));
        let mut lists: SmallVec<[&mut dyn Commands; 4]> =
            recorders.iter_mut().map(|recorder| &mut *recorder.commands).collect();
        // SAFETY: the lists are finished and this backend's, their tickets keep what they use
        // alive, `host` names their chunks, and the lock keeps submissions apart.
        let submitted = unsafe { self.gpu.backend.submit(*last_serial + 1, &mut lists, host) };
        drop(lists);
        if let Err(error) = submitted {
            recorders.iter_mut().for_each(|recorder| recorder.state.memory.spoil());
            return Err(self.gpu.note_loss(error));
        }
        *last_serial += 1;
        let mut in_flight = self.in_flight.lock();
        for mut recorder in recorders.drain(..) {
            totals.add(&recorder.state.counts);
            recorder.state.memory.submitted(*last_serial);
            in_flight.push_back((*last_serial, recorder));
        }
        Ok(*last_serial)
    }

    /// Retires whatever has completed, and returns the serial up to which that is.
    pub fn poll(&self) -> Result<u64> {
        let completed = self.completed(0)?;
        // Another thread that is retiring does this one's share too, or leaves it for the next poll.
        if let Some(_retiring) = self.retiring.try_lock() {
            self.retire(completed);
        }
        Ok(completed)
    }

    /// Keeps a program that submits faster than the GPU runs from queueing without end.
    pub fn throttle(&self) -> Result<()> {
        // Waiting for half of them at once spares every later submission a sleep of its own.
        let in_flight = self.in_flight.lock();
        let full = in_flight.len() > MOST_IN_FLIGHT && CAN_BLOCK;
        let middle = in_flight.get(MOST_IN_FLIGHT / 2).filter(|_| full).map(|(serial, _)| *serial);
        drop(in_flight);
        middle.map_or(Ok(()), |serial| self.wait(serial))
    }

    /// Blocks until submission `serial` is complete, and retires it. Only where [`CAN_BLOCK`].
    pub fn wait(&self, serial: u64) -> Result<()> {
        self.reach(serial).inspect(|()| self.settle(serial))
    }

    /// Blocks until submission `serial` is complete, and leaves retiring it to a later call.
    pub fn reach(&self, serial: u64) -> Result<()> {
        self.gpu.require_alive()?;
        let is_complete = || self.completed.load(Ordering::Acquire) >= serial;
        let ask = || match self.asking.try_lock().map(|_asking| self.completed(0)) {
            Some(Err(error)) => Some(Err(error)),
            _ => is_complete().then_some(Ok(())),
        };
        let sleep = || self.completed(serial).map(drop);
        if is_complete() { Ok(()) } else { parallel::spin(ask).unwrap_or_else(sleep) }
    }

    /// Retires everything up to `serial`, which is complete, before it returns.
    pub fn settle(&self, serial: u64) {
        let _retiring = self.retiring.lock();
        self.retire(serial);
    }

    /// Waits for the oldest submission in flight. False if there is none, or no thread may wait.
    pub fn finish_oldest(&self) -> Result<bool> {
        let oldest = self.in_flight.lock().front().map(|(serial, _)| *serial);
        match oldest {
            Some(serial) if CAN_BLOCK => self.wait(serial).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Lets the work in flight finish, and retires it.
    pub fn shut_down(&self) {
        self.waiter.release_queue();
        let (_, last_serial) = self.totals();
        // Even a lost device may use its objects until a wait returns.
        let waited = |_| self.gpu.backend.wait(last_serial).err().is_none_or(|error| error.rule() == Rule::DeviceLost);
        // A browser keeps alive what its work uses.
        let stopped = !CAN_BLOCK || self.in_flight.lock().is_empty() || (0..LAST_WAITS).any(waited);
        let _retiring = self.retiring.lock();
        for (_, mut recorder) in std::mem::take(&mut *self.in_flight.lock()) {
            if stopped {
                recorder.state.memory.spoil();
                recorder.close();
            } else {
                // Work that cannot be waited for may still be running, so its memory must stay.
                std::mem::forget(recorder);
            }
        }
    }

    /// The serial up to which all is complete, once that is at least `least`.
    fn completed(&self, least: u64) -> Result<u64> {
        self.gpu.require_alive()?;
        let completed = self.gpu.backend.wait(least).map_err(|error| self.gpu.note_loss(error))?;
        Ok(completed.max(self.completed.fetch_max(completed, Ordering::AcqRel)))
    }

    fn retire(&self, completed: u64) {
        loop {
            let mut in_flight = self.in_flight.lock();
            if in_flight.front().is_none_or(|(serial, _)| *serial > completed) {
                return;
            }
            let finished = in_flight.pop_front();
            drop(in_flight);
            finished.into_iter().for_each(|(_, recorder)| self.recycle(recorder));
        }
    }
}
