//! What cases are written with and run by. Nothing here blocks or touches a file, so that it can
//! run in a browser.

mod candidate;
mod case;
mod compare;
mod context;
mod fixtures;
mod image;
mod known;
mod observer;
mod outcome;
mod panic;
mod property;
mod report;
mod session;
mod snapshot;

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use candidate::Candidate;
pub use case::{Case, Group};
pub use compare::{EXACT, Tolerance, close, holds, same, same_items, within};
pub use context::Cx;
pub use fixtures::*;
pub use image::{Image, Rgba};
pub use known::KnownFault;
pub(crate) use observer::Observer;
pub use outcome::{Failure, Outcome, Stop, fail, skip};
#[cfg(not(target_family = "wasm"))]
pub(crate) use panic::catch_panic;
pub use report::{CaseResult, Verdict, compare_errors};
pub use session::{Session, Settings};
pub use snapshot::Snapshot;

/// A future that stays on its thread, as a browser's do.
type LocalFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Locks `mutex` even after a panic, which fails only the case that raised it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
