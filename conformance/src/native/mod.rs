//! The runners that need threads, processes, files and a terminal.

mod arguments;
mod parallel;
mod program;
mod report;
mod review;
mod sabotage;
mod trials;
mod worker;

pub use parallel::run_all;
pub use program::run_program;
pub use trials::run_tests;
