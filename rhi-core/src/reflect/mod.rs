//! What a shader declares: its bindings, entry points, overrides and struct layouts. It needs no GPU.
//!
//! ```
//! use rhi_core::{Stages, reflect::Module};
//!
//! let module = Module::wgsl("tint.wgsl", "
//!     struct Look { eye: vec3f, exposure: f32 }
//!     @group(0) @binding(0) var<uniform> look: Look;
//!     @fragment fn main() -> @location(0) vec4f { return vec4f(look.exposure); }
//! ")?;
//! let look = module.binding("look")?;
//! assert_eq!((look.stages, look.min_size), (Stages::FRAGMENT, 16));
//! assert_eq!(module.layout_of("Look")?.field("exposure")?.offset(), 12);
//! # Ok::<(), rhi_core::Error>(())
//! ```
//!
//! A front end turns source into naga's IR, within the [`limits`]. All that follows works on the
//! IR alone, whatever the language.

pub mod limits;

mod binding;
mod capabilities;
mod downlevel;
mod entry_point;
#[cfg(not(target_family = "wasm"))]
mod file;
#[cfg(any(feature = "glsl", feature = "spirv"))]
mod foreign;
#[cfg(feature = "glsl")]
mod glsl;
mod module;
mod overrides;
mod program;
mod source;
#[cfg(feature = "spirv")]
mod spirv;
mod stack;
mod texel_offsets;
mod types;
mod wgsl;

pub use binding::Binding;
pub use entry_point::{EntryPoint, Interpolation, Sampling, Varying};
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
pub(crate) use file::read_file;
pub use module::Module;
pub use overrides::Override;
pub(crate) use program::{Program, stage};
pub(crate) use stack::on_compiler_stack;
