//! A safe render hardware interface that takes every layout from the shader.

pub mod backend;
pub mod draw;
pub mod pack;
pub mod reflect;

mod adapter;
mod binding;
mod device;
mod error;
mod format;
mod hazard;
mod pitch;
mod prefetch;
mod resource;
mod rule;
mod state;

pub use adapter::*;
pub use binding::*;
pub use device::*;
pub use error::{Error, Result};
pub use format::*;
#[cfg(feature = "image")]
pub use image;
pub use pack::Pack;
pub use pitch::{Footprint, Pitch, ROW_ALIGNMENT};
pub use raw_window_handle;
pub use resource::*;
#[cfg(feature = "derive")]
#[doc(hidden)]
pub use rhi_derive;
#[cfg(feature = "derive")]
pub use rhi_derive::{Pack, Resources};
pub use rule::Rule;
pub use state::*;
