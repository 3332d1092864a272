//! Set-up for raw Vulkan 1.3.
//!
//! This contender is unchecked by design: its helpers trust that the handles given to them come from the same
//! [`Scope`] and suit the call.

mod commands;
mod device;
mod pipeline;
mod scope;

pub use commands::Commands;
pub use device::{Gpu, VideoMemory, choose_adapter};
pub use pipeline::{Pipeline, SetLayout, SetPool};
pub use scope::{Buffer, Scope, Target};
