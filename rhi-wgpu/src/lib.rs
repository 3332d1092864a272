//! The wgpu backend of `rhi-core`: Metal, Direct3D 12, Vulkan, OpenGL and WebGPU in a browser.
//!
//! It re-exports all of `rhi-core`, so a program depends on this crate alone. The `WGPU_BACKEND`
//! environment variable narrows the native APIs that are tried, as in `WGPU_BACKEND=dx12,gl`.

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
mod group;
mod instance;
pub mod interop;
mod pipeline;
mod pipeline_cache;
mod queue;
mod sampler;
mod shader;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
mod standard_layout;
mod surface;
mod texture;
mod timeline;
mod transfer;

#[cfg(not(target_family = "wasm"))]
pub use adapter::{adapters, open};
pub use adapter::{adapters_async, backend, open_async};
#[cfg(all(target_family = "wasm", not(target_feature = "atomics")))]
pub use canvas::Canvas;
#[cfg(feature = "derive")]
pub use rhi_core::rhi_derive::{WgpuPack as Pack, WgpuResources as Resources};
pub use rhi_core::*;
