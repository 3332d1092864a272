//! Pipelines that compile on other threads while frames go on.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::{Condvar, Mutex};

use super::{ComputePipeline, ComputePipelineDesc, RenderPipeline, RenderPipelineDesc};
use crate::Result;
use crate::device::Device;

/// A pipeline that is being compiled. Ask [`Pending::try_get`] each frame, await it, or wait for it.
///
/// Dropping it cancels a compilation that has not started, and waits for one that has. A browser
/// has no threads, so there it is ready at once.
#[must_use = "dropping it cancels the work"]
pub struct Pending<T>(Arc<Task<T>>);

type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

struct Task<T> {
    state: Mutex<State<T>>,
    done: Condvar,
}

enum State<T> {
    Queued(Work<T>, Option<Waker>),
    Running(Option<Waker>),
    Done(Result<T>),
    Dropped,
}

impl<T> Task<T> {
    /// Does the work, unless another thread has taken it.
    fn run(&self) {
        let mut state = self.state.lock();
        let (work, waker) = match std::mem::replace(&mut *state, State::Dropped) {
            State::Queued(work, waker) => (work, waker),
            other => return *state = other,
        };
        *state = State::Running(waker);
        drop(state);
        let result = work();
        let before = std::mem::replace(&mut *self.state.lock(), State::Done(result));
        self.done.notify_all();
        if let State::Running(Some(waker)) = before {
            waker.wake();
        }
    }

    fn settled(&self) -> parking_lot::MutexGuard<'_, State<T>> {
        let mut state = self.state.lock();
        self.done.wait_while(&mut state, |state| matches!(state, State::Running(_)));
        state
    }
}

impl<T: Clone + Send + 'static> Pending<T> {
    fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let task = Arc::new(Task { state: Mutex::new(State::Queued(Box::new(work), None)), done: Condvar::new() });
        #[cfg(not(target_family = "wasm"))]
        if let Some(pool) = pool() {
            let shared = task.clone();
            pool.spawn_fifo(move || shared.run());
            return Self(task);
        }
        task.run();
        Self(task)
    }

    /// The pipeline, or `None` while it compiles. Never blocks.
    pub fn try_get(&self) -> Result<Option<T>> {
        match &*self.0.state.lock() {
            State::Done(result) => result.clone().map(Some),
            _ => Ok(None),
        }
    }

    /// Blocks until it is compiled. If it is still queued, this thread compiles it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<T> {
        self.0.run();
        match &*self.0.settled() {
            State::Done(result) => result.clone(),
            _ => unreachable!("work that has run is done"),
        }
    }
}

/// Threads of its own, so that uploads never queue behind a compiler. One core is left for frames.
#[cfg(not(target_family = "wasm"))]
fn pool() -> Option<&'static rayon_core::ThreadPool> {
    static POOL: std::sync::LazyLock<Option<rayon_core::ThreadPool>> = std::sync::LazyLock::new(|| {
        let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
        rayon_core::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|_| "pipeline builder".into())
            .build()
            .ok()
    });
    POOL.as_ref()
}

impl<T: Clone> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        match &mut *self.0.state.lock() {
            State::Done(result) => return Poll::Ready(result.clone()),
            State::Queued(_, waker) | State::Running(waker) => *waker = Some(context.waker().clone()),
            State::Dropped => {}
        }
        Poll::Pending
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        // The device is let go of here, so no other thread is in the driver as the program exits.
        let state = std::mem::replace(&mut *self.0.settled(), State::Dropped);
        drop(state);
    }
}

impl<T> std::fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pending").field("ready", &matches!(*self.0.state.lock(), State::Done(_))).finish()
    }
}

impl Device {
    /// Starts [`Device::render_pipeline`] on another thread.
    pub fn render_pipeline_async(&self, desc: &RenderPipelineDesc) -> Pending<RenderPipeline> {
        let (device, desc) = (self.clone(), desc.clone());
        Pending::start(move || device.render_pipeline(&desc))
    }

    /// Starts [`Device::compute_pipeline`] on another thread.
    pub fn compute_pipeline_async(&self, desc: &ComputePipelineDesc) -> Pending<ComputePipeline> {
        let (device, desc) = (self.clone(), desc.clone());
        Pending::start(move || device.compute_pipeline(&desc))
    }
}
