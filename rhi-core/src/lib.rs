//! A safe render hardware interface that takes every layout from the shader.

pub mod backend;
pub mod pack;
pub mod reflect;

mod adapter;
mod binding;
mod error;
mod format;
mod resource;
mod rule;
mod state;

pub use adapter::*;
pub use binding::*;
pub use error::{Error, Result};
pub use format::*;
pub use resource::*;
pub use rule::Rule;
pub use state::*;
