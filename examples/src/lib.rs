//! What the example programs share: a runner, a camera and some shapes.
//!
//! An example sets its resources up, and gives [`App::each_frame`] a function that draws. It never
//! waits, and does not know whether it draws to a window, a canvas or a file.

mod app;
#[cfg(doctest)]
mod manual;
#[cfg(not(target_family = "wasm"))]
mod native;
pub mod shapes;
#[cfg(target_family = "wasm")]
mod web;

pub use app::{App, File, Running, Screen};
#[cfg(not(target_family = "wasm"))]
pub use native::{Backend, run, run_with_file};
#[cfg(target_family = "wasm")]
pub use web::{run, run_with_file};
