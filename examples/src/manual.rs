//! Runs the code in the manual as doc tests.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/mips.md")]
mod mips {}

#[doc = include_str!("../../docs/getting-started.md")]
mod getting_started {}

#[doc = include_str!("../../docs/drawing.md")]
mod drawing {}

#[doc = include_str!("../../docs/transfers.md")]
mod transfers {}

#[doc = include_str!("../../docs/rendering.md")]
mod rendering {}

#[doc = include_str!("../../docs/from-wgpu.md")]
mod from_wgpu {}

#[doc = include_str!("../../docs/packing.md")]
mod packing {}

#[doc = include_str!("../../docs/shaders.md")]
mod shaders {}

#[doc = include_str!("../../docs/windows.md")]
mod windows {}

#[doc = include_str!("../../docs/safety.md")]
mod safety {}
