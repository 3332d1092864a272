//! The conformance suite for backends of `rhi-core`.
//!
//! Each case is written once, against the core's API, and runs on any [`Candidate`] under the
//! driver's validation. A case fails on a wrong value, a panic, any message from the driver, or an
//! error that differs from another backend's.
//!
//! A backend gets one test for each case from a test target with `harness = false`:
//!
//! ```no_run
//! # mod my_backend {
//! #     use rhi_core::{AdapterInfo, Options, Result, backend::Backend};
//! #     pub fn adapters() -> Result<Vec<AdapterInfo>> { Ok(Vec::new()) }
//! #     pub fn backend(options: &Options) -> Result<Box<dyn Backend>> { Err(options.choose(&[]).unwrap_err()) }
//! # }
//! use rhi_conformance::{Candidate, run_tests};
//!
//! fn main() -> std::process::ExitCode {
//!     let mine = Candidate::new("mine", async || my_backend::adapters(), async |options| my_backend::backend(options));
//!     run_tests(vec![mine])
//! }
//! ```
//!
//! # Where things are
//!
//! | To | Start at |
//! |---|---|
//! | Describe a backend, and its driver's faults | [`Candidate`], [`KnownFault`] |
//! | Get a test for each case | [`run_tests`] |
//! | Get a program with a table and JSON, JUnit and HTML reports | [`run_program`] |
//! | Run cases from a harness of your own | [`cases()`], [`Session`], [`CaseResult`] |
//! | Write a case | [`Cx`], [`Case`] |
//! | Watch or disturb the calls that a backend receives | [`hooks`] |
//!
//! The default features, `vulkan` and `wgpu`, add those two backends to the `rhi-conformance`
//! program. Another backend's tests turn them off.

pub mod hooks;

#[cfg(target_family = "wasm")]
mod browser;
mod cases;
mod harness;
mod known_faults;
mod models;
#[cfg(not(target_family = "wasm"))]
mod native;
mod worker;

#[cfg(target_family = "wasm")]
pub use browser::run_program;
pub use cases::cases;
pub use harness::*;
#[cfg(not(target_family = "wasm"))]
pub use native::{run_all, run_program, run_tests};
