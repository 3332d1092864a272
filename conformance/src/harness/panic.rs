//! Turns a panic into the failure of the case that raised it.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::sync::Once;
use std::task::Poll;

use super::{Outcome, Stop};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// The message and place of the panic being caught, which only a panic hook is told.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the text of its panic instead of printing it.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // Nothing is caught where a panic aborts, as in a browser.
            if !CATCHING.get() || cfg!(panic = "abort") {
                return print(info);
            }
            // A second panic while unwinding may abort the process, and then nothing else reports either.
            if let Some(first) = CAUGHT.replace(Some(info.to_string())) {
                eprintln!("{first}");
                print(info);
            }
        }));
    });

    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    let text = CAUGHT.take();
    result.map_err(|_| text.unwrap_or_else(|| "panicked on another thread".into()))
}

/// Awaits `future`, and fails if it panics.
pub(super) async fn contained<T>(future: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let mut future = pin!(future);
    poll_fn(|task| {
        catch_panic(|| future.as_mut().poll(task)).unwrap_or_else(|text| Poll::Ready(Err(Stop::failure(text))))
    })
    .await
}
