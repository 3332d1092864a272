//! The clock by which idle staging is freed, even in a program that has stopped calling the device.

#[cfg(target_family = "wasm")]
pub(crate) use counted::Trimmer;
#[cfg(not(target_family = "wasm"))]
pub(crate) use timed::Trimmer;

/// A thread that lives only while there is staging.
#[cfg(not(target_family = "wasm"))]
mod timed {
    use std::sync::Arc;
    use std::time::Duration;

    use parking_lot::{Condvar, Mutex};

    use crate::device::queue::Queue;
    use crate::device::staging::{IDLE_TICKS, Staging};

    pub(crate) struct Trimmer(Arc<Clock>);

    struct Clock {
        period: Duration,
        /// The thread uses the device only under this lock, so it is never the last to let go of it.
        device: Mutex<Option<(Arc<Queue>, Arc<Staging>)>>,
        closed: Condvar,
        /// Taken after `device`, and before the pool's lock.
        running: Mutex<bool>,
    }

    impl Trimmer {
        pub fn new(queue: &Arc<Queue>, staging: &Arc<Staging>, idle: Duration) -> Self {
            Self(Arc::new(Clock {
                period: (idle / IDLE_TICKS).max(Duration::from_millis(1)),
                device: Mutex::new(Some((queue.clone(), staging.clone()))),
                closed: Condvar::new(),
                running: Mutex::new(false),
            }))
        }

        /// Notes that there is a new chunk. If no thread can be had, the next chunk tries again.
        pub fn start(&self) {
            let mut running = self.0.running.lock();
            if !*running {
                let clock = self.0.clone();
                *running = std::thread::Builder::new().name("rhi trimmer".into()).spawn(move || clock.run()).is_ok();
            }
        }

        pub fn submitted(&self, _serial: u64) {}

        /// Returns once the thread has let go of the device for good.
        pub fn stop(&self) {
            *self.0.device.lock() = None;
            self.0.closed.notify_one();
        }
    }

    impl Clock {
        fn run(&self) {
            let (mut device, mut seen) = (self.device.lock(), 0);
            while device.is_some() {
                self.closed.wait_for(&mut device, self.period);
                let Some((queue, staging)) = &*device else { return };
                let (_, last_serial) = queue.totals();
                if std::mem::replace(&mut seen, last_serial) == last_serial {
                    // Nobody else is retiring the last submissions. A failure stays for the program to see.
                    _ = queue.poll();
                }
                let mut running = self.running.lock();
                *running = staging.tick();
                if !*running {
                    return;
                }
            }
        }
    }
}

/// A browser has no threads, so there submissions stand for time.
#[cfg(target_family = "wasm")]
mod counted {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::time::Duration;

    use crate::device::queue::Queue;
    use crate::device::staging::{IDLE_TICKS, Staging};

    const SUBMISSIONS_A_SECOND: f64 = 60.0;

    pub(crate) struct Trimmer {
        staging: Arc<Staging>,
        period: u64,
        ticked_at: AtomicU64,
    }

    impl Trimmer {
        pub fn new(_: &Arc<Queue>, staging: &Arc<Staging>, idle: Duration) -> Self {
            let period = ((idle / IDLE_TICKS).as_secs_f64() * SUBMISSIONS_A_SECOND) as u64;
            Self { staging: staging.clone(), period, ticked_at: AtomicU64::new(0) }
        }

        pub fn start(&self) {}

        pub fn submitted(&self, serial: u64) {
            if serial.saturating_sub(self.ticked_at.load(Relaxed)) > self.period {
                self.ticked_at.store(serial, Relaxed);
                self.staging.tick();
            }
        }

        pub fn stop(&self) {}
    }
}
