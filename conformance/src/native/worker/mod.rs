//! Worker processes, so that a driver that crashes or hangs takes one case with it and no more.
//!
//! A worker is this same program, or a relay to a browser's page, started with a [`Job`] in its
//! environment. It is [spoken to](crate::worker) through its standard input and output.

mod pool;
mod process;
mod serve;

pub use pool::{Isolation, Pool};
pub use serve::serve_if_asked;

pub use crate::worker::Adapter;
use crate::worker::{Job, MARK, Reply};

/// The variable that holds a worker's [`Job`].
const VARIABLE: &str = "RHI_CONFORMANCE_WORKER";
