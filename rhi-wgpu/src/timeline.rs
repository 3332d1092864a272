//! Which submissions are complete.
//!
//! A submission waits for several of wgpu's callbacks: one for its work, and one for each buffer
//! that is mapped again. They arrive in any order, on whichever thread polls.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;
use rhi_core::Result;

use crate::faults::Faults;

pub(crate) struct Timeline {
    faults: Arc<Faults>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    completed: u64,
    /// The submissions after `completed`, in order.
    running: VecDeque<Running>,
}

struct Running {
    /// wgpu's own number for it, which also counts submissions that wgpu makes itself.
    #[cfg(not(target_family = "wasm"))]
    index: u64,
    callbacks: usize,
    wakers: Vec<Waker>,
}

impl State {
    fn running(&mut self, serial: u64) -> Option<&mut Running> {
        let position = serial.checked_sub(self.completed + 1)?;
        self.running.get_mut(usize::try_from(position).ok()?)
    }
}

impl Timeline {
    pub fn new(faults: Arc<Faults>) -> Self {
        Self { faults, state: Mutex::default() }
    }

    /// Adds the next submission, which completes after that many calls to [`Self::arrive`].
    pub fn push(&self, #[cfg(not(target_family = "wasm"))] index: u64, callbacks: usize) {
        self.state.lock().running.push_back(Running {
            #[cfg(not(target_family = "wasm"))]
            index,
            callbacks,
            wakers: Vec::new(),
        });
    }

    /// Counts one callback of submission `serial`.
    pub fn arrive(&self, serial: u64) {
        let mut wakers = Vec::new();
        let mut state = self.state.lock();
        if let Some(running) = state.running(serial) {
            running.callbacks -= 1;
        }
        while let Some(done) = state.running.front_mut().filter(|running| running.callbacks == 0) {
            wakers.append(&mut done.wakers);
            state.running.pop_front();
            state.completed += 1;
        }
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Marks the device as lost, and wakes everything that waits.
    pub fn lose(&self, reason: &dyn Display) {
        self.faults.lose(reason);
        let wakers: Vec<Waker> =
            self.state.lock().running.iter_mut().flat_map(|running| running.wakers.drain(..)).collect();
        wakers.into_iter().for_each(Waker::wake);
    }

    pub fn completed(&self) -> Result<u64> {
        let completed = self.state.lock().completed;
        // Checked second, because a lost device also runs its callbacks.
        self.faults.alive().map(|()| completed)
    }

    /// Wakes `waker` once submission `serial` is complete or the device is lost.
    pub fn wake(&self, serial: u64, waker: &Waker) {
        let mut state = self.state.lock();
        match state.running(serial).filter(|_| self.faults.alive().is_ok()) {
            Some(running) if running.wakers.iter().any(|known| known.will_wake(waker)) => {}
            Some(running) => running.wakers.push(waker.clone()),
            None => {
                drop(state);
                waker.wake_by_ref();
            }
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn is_idle(&self) -> bool {
        self.state.lock().running.is_empty()
    }

    /// wgpu's number for submission `serial`, while it runs.
    #[cfg(not(target_family = "wasm"))]
    pub fn index(&self, serial: u64) -> Option<u64> {
        self.state.lock().running(serial).map(|running| running.index)
    }
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::task::Wake;

    use super::*;

    #[derive(Default)]
    struct Wakes(AtomicUsize);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    #[test]
    fn a_submission_completes_after_its_callbacks_and_all_earlier_submissions() {
        let (timeline, wakes) = (Timeline::new(Arc::default()), Arc::<Wakes>::default());
        timeline.push(10, 2);
        timeline.push(11, 1);
        timeline.wake(2, &wakes.clone().into());
        timeline.arrive(2);
        timeline.arrive(1);
        assert_eq!((timeline.completed(), wakes.0.load(Relaxed)), (Ok(0), 0));
        timeline.arrive(1);
        assert_eq!((timeline.completed(), wakes.0.load(Relaxed)), (Ok(2), 1));
        timeline.wake(1, &wakes.clone().into());
        assert_eq!(wakes.0.load(Relaxed), 2);
    }

    #[test]
    fn loss_wakes_earlier_and_later_waiters() {
        let (timeline, wakes) = (Timeline::new(Arc::default()), Arc::<Wakes>::default());
        timeline.push(1, 1);
        timeline.wake(1, &wakes.clone().into());
        timeline.lose(&"unplugged");
        timeline.wake(1, &wakes.clone().into());
        assert_eq!(wakes.0.load(Relaxed), 2);
        assert_eq!(timeline.completed().unwrap_err().rule(), rhi_core::Rule::DeviceLost);
    }
}
