//! Turning what wgpu reports on the side into values.
//!
//! Natively wgpu calls the device's error handler on the failing call's own thread, before that
//! call returns. So a slot in each thread does the job of three error scopes without their locks,
//! and is cheap enough for every call. A browser reports later: its errors become messages, and
//! lose the device once they make it drop submitted work.
//!
//! An adopted device's handler is its owner's, so there the scopes are used after all.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use rhi_core::backend::failure::{self, Messages, Subject};
use rhi_core::{Error, Result, Rule};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<(Rule, String)>> = const { RefCell::new(None) };
}

/// What has gone wrong on one device.
#[derive(Default)]
pub(crate) struct Faults {
    messages: Messages,
    lost: OnceLock<Error>,
    /// Later errors of a browser say only that there was an earlier one.
    #[cfg(target_family = "wasm")]
    first: OnceLock<String>,
    adopted: Option<Adopted>,
    /// Present on OpenGL.
    turns: Option<ReentrantMutex<()>>,
}

/// A device whose handler and callback for its loss belong to other code.
struct Adopted {
    #[cfg(not(target_family = "wasm"))]
    core: Option<Arc<wgpu::wgc::device::Device>>,
}

impl Faults {
    /// Leaves the handler of `device` alone. In a browser, that handler gets the RHI's errors too.
    pub fn beside_owner(device: &wgpu::Device) -> Arc<Self> {
        let adopted = Adopted {
            #[cfg(not(target_family = "wasm"))]
            core: device.as_core(),
        };
        Arc::new(Self { adopted: Some(adopted), ..Self::of(device) })
    }

    fn of(device: &wgpu::Device) -> Self {
        Self { turns: crate::opengl::drives(device).then(ReentrantMutex::default), ..Self::default() }
    }

    /// Is held around every call that may reach the driver. On OpenGL, wgpu panics after waiting
    /// seconds for the context, which is less than a shader can take to compile. So threads wait here.
    #[inline]
    pub fn turn(&self) -> Option<ReentrantMutexGuard<'_, ()>> {
        self.turns.as_ref().map(ReentrantMutex::lock)
    }

    pub fn has_owner(&self) -> bool {
        self.adopted.is_some()
    }

    /// Runs calls to wgpu so that their errors reach [`Self::report`].
    #[inline]
    fn reporting<T>(&self, calls: impl FnOnce() -> T) -> T {
        #[cfg(not(target_family = "wasm"))]
        let _scopes = self.adopted_core().map(|core| {
            use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
            let scopes = [Validation, Internal, OutOfMemory].map(|filter| core.push_error_scope_with_index(filter));
            // The core survives a shader compiler's panic, so the owner's scopes must too.
            scopeguard::guard(scopes, move |scopes| {
                let errors = scopes.into_iter().rev().filter_map(|scope| core.pop_error_scope_checked(scope));
                errors.for_each(|error| self.report(&error));
            })
        });
        calls()
    }

    #[cfg(not(target_family = "wasm"))]
    #[inline]
    fn adopted_core(&self) -> Option<&wgpu::wgc::device::Device> {
        self.adopted.as_ref()?.core.as_deref()
    }

    /// Replaces the handler of `device`, which would panic.
    pub fn watch(device: &wgpu::Device) -> Arc<Self> {
        let faults = Arc::new(Self::of(device));
        let handler = faults.clone();
        device.on_uncaptured_error(Arc::new(move |error| handler.report(&error)));
        faults
    }

    fn report(&self, error: &wgpu::Error) {
        let rule = if matches!(error, wgpu::Error::OutOfMemory { .. }) { Rule::OutOfMemory } else { Rule::Driver };
        let text = error.to_string().trim_end().to_owned();
        #[cfg(target_family = "wasm")]
        self.first.get_or_init(|| text.clone());
        // Running out of memory is nobody's fault, so long as the caller hears of it.
        if rule != Rule::OutOfMemory || !CATCHING.get() {
            log::error!("wgpu: {text}");
            self.messages.push(text.clone());
        }
        if CATCHING.get() {
            _ = CAUGHT.try_with(|caught| {
                caught.borrow_mut().get_or_insert((rule, text));
            });
        }
    }

    /// Runs calls to wgpu, and fails with the first error that they cause.
    #[inline]
    pub fn catch<T>(&self, call: &str, label: &str, calls: impl FnOnce() -> T) -> Result<T> {
        let _turn = self.turn();
        CATCHING.set(true);
        let stop = || {
            CATCHING.set(false);
            // The slot is gone where a thread's own destructors use the device.
            CAUGHT.try_with(RefCell::take).ok().flatten()
        };
        let on_panic = scopeguard::guard((), |()| drop(stop()));
        let value = self.reporting(calls);
        scopeguard::ScopeGuard::into_inner(on_panic);
        let caught = stop();
        // A lost device reports nothing, and returns objects that do not work.
        self.alive()?;
        match caught {
            None => Ok(value),
            Some((Rule::OutOfMemory, _)) => Err(out_of_memory(call, label)),
            Some((_, text)) => Err(refused(call, label, text)),
        }
    }

    /// Records that the device is lost. The first reason stays.
    pub fn lose(&self, reason: &dyn Display) {
        self.lost.get_or_init(|| failure::device_lost(Subject("device", ""), reason));
    }

    /// Records that a browser has dropped a submission. The core counts on that work, so the device is lost.
    #[cfg(target_family = "wasm")]
    pub fn lose_work(&self, refusal: &wgpu::Error) {
        self.report(refusal);
        let cause = self.first.get().map_or("", String::as_str);
        let problem = format_args!("the browser dropped submitted work. Its first complaint was:\n{cause}");
        let fix = "Mend what it names, and open a new device.";
        self.lost.get_or_init(|| Error::new(Rule::DeviceLost, "device", problem, fix));
    }

    /// Fails once the device is lost.
    #[inline]
    pub fn alive(&self) -> Result<()> {
        #[cfg(not(target_family = "wasm"))]
        if self.adopted_core().is_some_and(|core| !core.is_valid()) {
            self.lose(&"wgpu has lost or destroyed the device");
        }
        self.lost.get().map_or(Ok(()), |lost| Err(lost.clone()))
    }

    pub fn take_messages(&self) -> Vec<String> {
        self.messages.take()
    }
}

#[cold]
pub(crate) fn out_of_memory(call: &str, label: &str) -> Error {
    failure::out_of_memory(Subject(call, label), "memory ran out.")
}

#[cold]
pub(crate) fn refused(call: &str, label: &str, reason: impl Display) -> Error {
    failure::driver(Subject(call, label), format_args!("wgpu refused it: {reason}"))
}

#[cfg(all(test, not(target_family = "wasm")))]
#[test]
fn a_panic_leaves_no_error_for_the_next_call() {
    let faults = Faults::default();
    let refusal = wgpu::Error::OutOfMemory { source: "injected".into() };
    let panicked: Result<Result<()>, _> = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        faults.catch::<()>("first", "", || {
            faults.report(&refusal);
            std::panic::resume_unwind(Box::new(()))
        })
    }));
    assert!(panicked.is_err());
    assert_eq!(faults.catch("second", "", || 1), Ok(1));
}
