//! A process may exit as soon as it has dropped its device, so no other thread may be left to close it.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::task::{Context, Wake, Waker};

use rhi_conformance::hooks::{Hooked, Hooks};
use rhi_core::backend::{Backend, Null};
use rhi_core::{BufferUsage, Device, Options, Result};

/// Reports no work as complete until something has waited for it.
#[derive(Clone)]
struct Slow(Arc<AtomicBool>);

// SAFETY: completion is only ever reported later than the real backend reports it.
unsafe impl Hooks for Slow {
    fn wait(&self, inner: &dyn Backend, serial: u64) -> Result<u64> {
        self.0.fetch_or(serial != 0, SeqCst);
        if self.0.load(SeqCst) { inner.wait(serial) } else { Ok(0) }
    }
}

/// Holds the thread that wakes it between two meetings with the test.
struct Stall(Barrier);

impl Wake for Stall {
    fn wake(self: Arc<Self>) {
        self.0.wait();
        self.0.wait();
    }
}

#[test]
fn dropping_a_device_closes_its_backend_while_a_task_is_still_being_woken() -> Result<()> {
    let (waited, stall) = (Arc::new(AtomicBool::new(false)), Arc::new(Stall(Barrier::new(2))));
    let device = Device::new(Hooked::boxed(Box::new(Null::default()), Slow(waited.clone())), &Options::default())?;
    let mut submission = device.submit_write_buffer(&device.buffer(BufferUsage::STORAGE, 4)?, 0, &[1u32])?;
    let waker = Waker::from(stall.clone());
    assert!(Pin::new(&mut submission).poll(&mut Context::from_waker(&waker)).is_pending());

    stall.0.wait();
    drop((submission, device));
    let holders = Arc::strong_count(&waited);
    stall.0.wait();
    assert_eq!(holders, 1, "the backend outlived its device");
    Ok(())
}
