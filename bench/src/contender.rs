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
    /// wgpu as its tutorials use it
    Wgpu,
    /// The best hand-written wgpu
    WgpuTuned,
    /// blade-graphics
    Blade,
    /// Hand-written, unchecked Vulkan: the floor
    Ash,
    /// This RHI on a backend that does nothing, to profile the core. Runs only when named
    RhiNull,
}

impl Contender {
    /// Every contender, in the order of the table.
    pub const ALL: &[Self] =
        &[Self::RhiVulkan, Self::RhiWgpu, Self::Wgpu, Self::WgpuTuned, Self::Blade, Self::Ash, Self::RhiNull];
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
