//! Waking the tasks that await a submission, where the backend cannot.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;

use super::queue::Queue;
use crate::Result;
use crate::error::error;

/// Wakes tasks from a thread that waits for the GPU, and that lives only while some task waits.
#[derive(Default)]
pub(crate) struct Waiter {
    waiting: Mutex<Waiting>,
    /// The thread holds the queue only under this lock, so it is never the last to let go. If it
    /// were, it could be destroying the device while the process exits and unloads the driver.
    queue: Mutex<Weak<Queue>>,
}

#[derive(Default)]
struct Waiting {
    /// By serial, and then by the two words of the waker, so that a task is listed once.
    tasks: BTreeMap<(u64, usize, usize), Waker>,
    has_thread: bool,
}

impl Waiter {
    pub fn wake_at(queue: &Arc<Queue>, serial: u64, waker: &Waker) -> Result<()> {
        let mut waiting = queue.waiter.waiting.lock();
        if !waiting.has_thread {
            let waiter = queue.waiter.clone();
            *waiter.queue.lock() = Arc::downgrade(queue);
            std::thread::Builder::new().name("rhi waiter".into()).spawn(move || waiter.run()).map_err(
                |cause| error!(OutOfMemory, "await", "no thread could be started: {cause}."; "Poll or wait instead."),
            )?;
            waiting.has_thread = true;
        }
        let key = (serial, waker.data().addr(), std::ptr::from_ref(waker.vtable()).addr());
        waiting.tasks.entry(key).or_insert_with(|| waker.clone());
        Ok(())
    }

    /// Returns once the thread has let go of the queue for good.
    pub fn release_queue(&self) {
        *self.queue.lock() = Weak::new();
    }

    fn run(&self) {
        loop {
            let mut waiting = self.waiting.lock();
            let Some(&(first, ..)) = waiting.tasks.keys().next() else {
                waiting.has_thread = false;
                return;
            };
            drop(waiting);
            let held = self.queue.lock();
            if let Some(queue) = held.upgrade() {
                // Each task learns of a failure from its own next poll.
                _ = queue.wait(first);
            }
            drop(held);
            let ready: Vec<_> = self.waiting.lock().tasks.extract_if(..(first + 1, 0, 0), |_, _| true).collect();
            ready.into_iter().for_each(|(_, task)| task.wake());
        }
    }
}
