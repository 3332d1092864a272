//! Worker processes, so that a driver that crashes or hangs takes one case with it and no more.
//!
//! A worker is this same program, started with a [`Job`] in its environment. It opens one backend,
//! runs each case that is named on its standard input, and destroys its devices when that ends.

mod pool;
mod process;
mod serve;

use serde::{Deserialize, Serialize};

pub use pool::{Isolation, Pool};
pub use serve::serve_if_asked;

use crate::{CaseResult, Settings};

/// The variable that holds a worker's [`Job`].
const VARIABLE: &str = "RHI_CONFORMANCE_WORKER";
/// What sets a [`Reply`] apart from whatever else a driver prints.
const MARK: &str = "@rhi-conformance-reply ";

/// What a worker opens.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub backend: String,
    pub settings: Settings,
    /// The deliberate fault to add.
    pub fault: Option<String>,
}

/// The adapter that a worker has opened.
#[derive(Clone, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub driver: String,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Opened(Result<Adapter, String>),
    /// A property has reached this input, so the worker has not hung.
    Trying(u32),
    Finished(Box<CaseResult>),
}
