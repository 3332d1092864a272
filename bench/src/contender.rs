//! Who is timed.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

/// One way to do a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contender {
    /// This RHI on its Vulkan backend
    RhiVulkan,
    /// This RHI on its wgpu backend
    RhiWgpu,
    /// The drawing layer on the Vulkan backend, with names as strings
    RhiNames,
    /// The drawing layer on the Vulkan backend, with names resolved once
    RhiResolved,
    /// wgpu as its tutorials use it
    Wgpu,
    /// The best hand-written wgpu
    WgpuTuned,
    /// blade-graphics
    Blade,
    /// Hand-written, unchecked Vulkan: the floor
    Ash,
    /// encase, for packing
    Encase,
    /// One copy of structs that were padded by hand: the floor of packing
    Copy,
    /// This RHI on a backend that does nothing, to profile the core. Runs only when named
    RhiNull,
    /// rhi-names on that backend. Runs only when named
    NullNames,
    /// rhi-resolved on that backend. Runs only when named
    NullResolved,
}

impl Contender {
    /// Every contender but those of the drawing layer and the peers of packing, in the order of the table.
    pub const ALL: &[Self] =
        &[Self::RhiVulkan, Self::RhiWgpu, Self::Wgpu, Self::WgpuTuned, Self::Blade, Self::Ash, Self::RhiNull];

    /// Whether it runs on the backend that does nothing, and so has no output.
    pub fn is_null(self) -> bool {
        matches!(self, Self::RhiNull | Self::NullNames | Self::NullResolved)
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
