//! The runners that need threads, files and a terminal.

mod parallel;
mod program;
mod review;
mod table;
mod trials;

pub use parallel::run_all;
pub use program::run_program;
pub use trials::run_tests;
