//! Spreads large copies over the cores, where there are threads.
//!
//! The calling thread works too, and rayon's threads join in if they are free. So a copy starts at
//! once, never waits behind the program's own jobs, and runs none of them while it holds a lock.

use parking_lot::Mutex;

use crate::Result;

/// Past this many threads, a copy is bound by memory and the bus.
#[cfg(not(target_family = "wasm"))]
const MOST_THREADS: usize = 8;

/// How long a thread stays awake for something that is about to happen: about what the bus takes for
/// the largest piece. A thread that sleeps may take as long again to wake.
#[cfg(not(target_family = "wasm"))]
const SPIN: std::time::Duration = std::time::Duration::from_micros(250);

/// Tries `attempt` for a moment, until it gives something. Between tries, any other thread may have the core.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn spin<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = std::time::Instant::now();
    loop {
        let outcome = attempt();
        if outcome.is_some() || start.elapsed() >= SPIN {
            return outcome;
        }
        std::thread::yield_now();
    }
}

/// In a browser nothing happens meanwhile, so one try is enough.
#[cfg(target_family = "wasm")]
pub(crate) fn spin<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    attempt()
}

/// Items that threads take in order, so that the first pieces reach the GPU first.
pub(crate) struct Shares<I>(Mutex<Option<I>>);

impl<I: Iterator> Shares<I> {
    pub fn new(items: I) -> Self {
        Self(Mutex::new(Some(items)))
    }

    /// Does `job` for the next item. False if there is none. After a failure there is none.
    pub fn run_next(&self, job: impl FnOnce(I::Item) -> Result<()>) -> Result<bool> {
        let Some(item) = self.0.lock().as_mut().and_then(I::next) else { return Ok(false) };
        job(item).map(|()| true).inspect_err(|_| *self.0.lock() = None)
    }

    /// Does `job` for items until there is none.
    pub fn run_all(&self, job: impl Fn(I::Item) -> Result<()>) -> Result<()> {
        while self.run_next(&job)? {}
        Ok(())
    }
}

/// Calls `job` for each item until one fails.
pub(crate) fn for_each<T: Send>(items: Vec<T>, job: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    for_each_on(items.len(), items, job)
}

/// As [`for_each`], on up to so many `threads`.
pub(crate) fn for_each_on<T: Send>(threads: usize, items: Vec<T>, job: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    let shares = Shares::new(items.into_iter());
    let work = || shares.run_all(&job);
    share(threads, work, work)
}

/// Runs `lead` here, and `help` on other threads that are free meanwhile, up to `threads` in all.
#[cfg(target_family = "wasm")]
pub(crate) fn share(_threads: usize, lead: impl FnOnce() -> Result<()>, _help: impl Fn() -> Result<()>) -> Result<()> {
    lead()
}

/// Runs `lead` here, and `help` on other threads that are free meanwhile, up to `threads` in all.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn share(
    threads: usize,
    lead: impl FnOnce() -> Result<()>,
    help: impl Fn() -> Result<()> + Sync,
) -> Result<()> {
    if threads <= 1 {
        return lead();
    }
    let mut lead = Some(lead);
    share_with_pool(threads, &mut || lead.take().map_or(Ok(()), |lead| lead()), &help)
}

#[cfg(not(target_family = "wasm"))]
fn share_with_pool(
    threads: usize,
    lead: &mut dyn FnMut() -> Result<()>,
    help: &(dyn Fn() -> Result<()> + Sync),
) -> Result<()> {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::Arc;

    use parking_lot::RwLock;

    type Help<'a> = &'a (dyn Fn() + Sync);

    /// Takes the offer back, once every helper that took it has returned.
    struct Offer(Arc<RwLock<Option<Help<'static>>>>);

    impl Drop for Offer {
        fn drop(&mut self) {
            *spin(|| self.0.try_write()).unwrap_or_else(|| self.0.write()) = None;
        }
    }

    let helped = Mutex::new(Ok(Ok(())));
    let help = || {
        let outcome = catch_unwind(AssertUnwindSafe(&help));
        if !matches!(outcome, Ok(Ok(()))) {
            *helped.lock() = outcome;
        }
    };
    // SAFETY: the reference is used only under the read lock, and `offer` removes it under the
    // write lock before `help` goes, even if `lead` panics.
    let offer = Offer(Arc::new(RwLock::new(Some(unsafe { std::mem::transmute::<Help<'_>, Help<'static>>(&help) }))));
    for _ in 1..threads.min(MOST_THREADS).min(rayon_core::current_num_threads()) {
        let offer = offer.0.clone();
        rayon_core::spawn(move || {
            if let Some(Some(help)) = offer.try_read().as_deref() {
                help();
            }
        });
    }
    let led = lead();
    drop(offer);
    led.and(helped.into_inner().unwrap_or_else(|panic| resume_unwind(panic)))
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::error::error;

    #[test]
    fn the_work_is_done_while_every_pool_thread_is_busy() {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let (sum, meeting) = (AtomicUsize::new(0), Barrier::new(2));
        pool.broadcast(|thread| {
            meeting.wait();
            if thread.index() == 0 {
                for_each((1..=100).collect(), |item| Ok(_ = sum.fetch_add(item, Relaxed))).unwrap();
            }
            meeting.wait();
        });
        assert_eq!(sum.into_inner(), 5050);
    }

    #[test]
    fn a_helpers_failure_reaches_the_caller() {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let (meeting, failure) = (Barrier::new(2), error!(Driver, "copy", "it failed."; "Try again."));
        let help = || {
            meeting.wait();
            Err(failure.clone())
        };
        assert_eq!(pool.install(|| share(2, || Ok(_ = meeting.wait()), help)), Err(failure.clone()));
    }
}
