//! A lock for sections of a few dozen instructions.
//!
//! A lock that parks its waiters needs an atomic exchange to unlock, to learn whom to wake, and that
//! is a large part of making or finding a bind group. Here waiters look for themselves, so unlocking
//! is a plain store. One that has waited long sleeps, which lets a holder of lower priority run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::lock_api::{GuardSend, Mutex, RawMutex};

/// A mutex that is cheap to take and dear to wait for. Hold it only while nothing can block.
pub type BriefLock<T> = Mutex<RawBriefLock, T>;

/// The flag inside a [`BriefLock`].
pub struct RawBriefLock(AtomicBool);

// SAFETY: only the thread that swaps the flag from false holds the lock, until it stores false.
unsafe impl RawMutex for RawBriefLock {
    const INIT: Self = Self(AtomicBool::new(false));
    type GuardMarker = GuardSend;

    #[inline]
    fn lock(&self) {
        if !self.try_lock() {
            self.wait();
        }
    }

    #[inline]
    fn try_lock(&self) -> bool {
        !self.0.swap(true, Ordering::Acquire)
    }

    #[inline]
    unsafe fn unlock(&self) {
        self.0.store(false, Ordering::Release);
    }
}

impl RawBriefLock {
    #[cold]
    fn wait(&self) {
        let mut tries = 0u32;
        while self.0.load(Ordering::Relaxed) || !self.try_lock() {
            match tries {
                0..8 => (0..2 << tries).for_each(|_| std::hint::spin_loop()),
                8..40 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
            tries = tries.saturating_add(1);
        }
    }
}

#[test]
fn no_update_is_lost_between_threads() {
    let total = BriefLock::new(0u32);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for turn in 0..20_000 {
                    let mut total = total.lock();
                    let seen = *total;
                    if turn % 1000 == 0 {
                        std::thread::yield_now();
                    }
                    *total = seen + 1;
                }
            });
        }
    });
    assert_eq!(total.into_inner(), 80_000);
}
