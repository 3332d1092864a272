//! A safe render hardware interface that takes every layout from the shader.
//!
//! This crate is the whole API, and the traits that a backend implements. A program depends on a
//! backend instead, `rhi-vulkan` or `rhi-wgpu`, which re-exports all of this and adds `open`. A
//! library that takes a [`Device`] depends on this crate, and works on either.
//!
//! Every call is validated, in release builds too. Barriers, padding, row pitch and the lifetime of
//! resources are taken care of, and commands take effect in the order they were recorded.
//!
//! ```
//! use rhi_core::*;
//!
//! /// Multiplies `values` by `factor` on the GPU.
//! fn scale(device: &Device, values: &[f32], factor: f32) -> Result<Vec<f32>> {
//!     let shader = device.shader("
//!         struct Settings { factor: f32 }
//!         @group(0) @binding(0) var<storage, read_write> values: array<f32>;
//!         @group(1) @binding(0) var<uniform> settings: Settings;
//!         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
//!             values[id.x] *= settings.factor;
//!         }")?;
//!     let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&shader))?;
//!     let buffer = device.buffer_from(BufferUsage::STORAGE, values)?;
//!     let group = pipeline.group(0).bind("values", &buffer).build()?;
//!     let mut settings = pipeline.uniforms("settings")?;
//!     settings.set("factor", factor)?;
//!
//!     let mut encoder = device.encoder();
//!     let mut pass = encoder.compute();
//!     pass.pipeline(&pipeline).group(&group).uniforms(&settings).dispatch(values.len() as u32, 1, 1);
//!     pass.end()?;
//!     device.submit(encoder)?;
//!     buffer.read().wait_values()
//! }
//! # let device = Device::new(Box::new(backend::Null::new()), &Options::default())?;
//! # assert_eq!(scale(&device, &[1.0, 2.0], 3.0)?.len(), 2);
//! # Ok::<(), Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | Start at |
//! |---|---|
//! | Draw with one call, naming attributes, uniforms and textures | [`draw`] |
//! | Choose an adapter, and ask what it can do | [`Options`], [`Device`], [`Features`], [`Limits`] |
//! | Make resources | [`Buffer`], [`Texture`], [`TextureView`], [`Sampler`], [`Format`] |
//! | Turn images into textures with mips | [`Device::texture_from_image`], [`TextureOptions`], [`MipDesc`] |
//! | Compile shaders | [`Shader`], [`RenderPipelineDesc`], [`ComputePipelineDesc`] |
//! | Bind resources, and values for each draw | [`GroupBuilder`], [`BindGroup`], [`Uniforms`] |
//! | Record and submit work | [`Encoder`], [`RenderPass`], [`ComputePass`], [`RenderBundle`], [`Submission`] |
//! | Read results, or upload in the background | [`Readback`], [`Streamer`] |
//! | Show a window | [`Surface`] |
//! | Learn why a call was refused, or what work costs | [`Error`], [`Rule`], [`Statistics`] |
//! | Inspect a shader or lay out its structs, with no GPU | [`reflect`], [`pack`] |
//! | Write a backend, or test without one | [`backend`], and [`native`] for its interop |
//!
//! # Conventions
//!
//! | Idea | Spelling |
//! |---|---|
//! | Make an object | Its noun, as in `device.buffer(..)`. With `_from` it starts with data, and `load_` reads a file. |
//! | Describe one | A `Desc`, whose builders take a value. A switch takes nothing, as in `.mips()`. |
//! | Name it in errors and debuggers | `.label(..)`, or the `labeled_` form of a call that has no description |
//! | A level of a texture | `mip` is one, `mips` is several and `mip_count` is how many. Layers are named alike. |
//! | A result that comes later | `.await`, a `try_` method that polls, or on native targets a `wait` method |
//!
//! # Cargo features
//!
//! The backends have the same ones. Only `derive` is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `derive` | The derive macros for [`Pack`](trait@Pack) and [`Resources`](trait@Resources) |
//! | `image` | Textures from PNG and JPEG files and the `image` crate's types, and saving as PNG |
//! | `ktx2` | Textures from KTX2 files |
//! | `hot-reload` | Shaders that are rebuilt when their files change, on native targets |
//! | `glsl` | Shaders in GLSL |
//! | `spirv` | Shaders in SPIR-V |

pub mod backend;
pub mod draw;
pub mod pack;
pub mod reflect;

mod adapter;
mod binding;
mod brief_lock;
mod capabilities;
mod device;
mod error;
mod format;
mod hazard;
mod pitch;
mod prefetch;
mod resource;
mod rule;
mod sort;
mod state;
mod window;

pub use adapter::*;
pub use binding::*;
pub use capabilities::*;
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
pub use window::{PresentMode, WindowHandles};
