//! A safe render hardware interface on wgpu, which takes every layout from the shader.
//!
//! It runs on Metal, Direct3D 12, Vulkan, OpenGL and WebGPU in a browser. The `WGPU_BACKEND`
//! environment variable narrows the native APIs that are tried, as in `WGPU_BACKEND=dx12,gl`. OpenGL
//! gives some wrong results, so it is used only when that variable or [`Options::adapter`] names it.
//! `rhi-vulkan` has the same API on raw Vulkan, at a lower cost for each draw.
//!
//! ```
//! use rhi_wgpu::{draw::*, *};
//!
//! let gpu = Renderer::new(&open(&Options::default())?);
//! let program = gpu.program("
//!     @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
//!     @fragment fn fs() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }")?;
//! let triangle = program.vertices().with("at", &[[0.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])?;
//! let target = gpu.target(&TargetDesc::new(64, 64))?;
//!
//! let mut frame = gpu.frame();
//! frame.clear(&target, Color::BLACK)?.draw(&program, &triangle)?;
//! frame.submit()?;
//!
//! let pixels: Vec<[u8; 4]> = target.texture().read().wait_values()?;
//! assert_eq!(pixels[32 * 64 + 32], [255, 0, 0, 255]);
//! # Ok::<(), Error>(())
//! ```
//!
//! # Where things are
//!
//! It re-exports all of [`rhi_core`], whose front page has the full map, so a program depends on this
//! crate alone.
//!
//! | To | Start at |
//! |---|---|
//! | Open a device | [`open`], [`adapters`], [`Options`] |
//! | Open one in a browser, where nothing may block | [`open_async`] |
//! | Draw with one call, naming attributes, uniforms and textures | [`draw`] |
//! | Manage resources, pipelines and passes yourself | [`Device`], [`Encoder`] |
//! | Show a window | [`Surface`] |
//! | Inspect a shader or lay out its structs, with no GPU | [`reflect`], [`pack`] |
//! | Learn why a call was refused | [`Error`], [`Rule`] |
//!
//! The Cargo features are the core's: `derive`, which is on by default, `image`, `ktx2`, `hot-reload`,
//! `glsl` and `spirv`.

mod adapter;
mod blit;
mod buffer;
mod bundle;
#[cfg(all(target_family = "wasm", not(target_feature = "atomics")))]
mod canvas;
mod capabilities;
mod commands;
mod convert;
mod device;
mod faults;
#[cfg(not(target_family = "wasm"))]
mod fronts;
mod group;
mod instance;
pub mod interop;
mod opengl;
mod pass;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
mod pinned;
mod pipeline;
mod pipeline_cache;
mod queue;
mod retired;
mod sampler;
mod shader;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
mod standard_layout;
mod surface;
mod texture;
mod timeline;
mod transfer;
#[cfg(target_family = "wasm")]
mod web_image;
#[cfg(target_family = "wasm")]
mod web_layout;
#[cfg(target_family = "wasm")]
mod web_occlusion;

#[cfg(not(target_family = "wasm"))]
pub use adapter::{adapters, backend, open};
pub use adapter::{adapters_async, backend_async, open_async};
#[cfg(all(target_family = "wasm", not(target_feature = "atomics")))]
pub use canvas::Canvas;
#[cfg(feature = "derive")]
pub use rhi_core::rhi_derive::{WgpuPack as Pack, WgpuResources as Resources};
pub use rhi_core::*;
#[cfg(target_family = "wasm")]
pub use web_image::{WebImage, texture_from_web, write_from_web};
#[cfg(target_family = "wasm")]
pub use wgpu::web_sys;
