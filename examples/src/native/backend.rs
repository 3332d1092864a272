//! The `--backend` option.

use rhi_core::{Device, Options, Result};

/// A backend, as a command line names it.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Backend {
    /// Raw Vulkan
    Vulkan,
    /// wgpu, on the system's own API
    Wgpu,
}

impl Backend {
    /// Opens a device on it.
    pub fn open(self, options: &Options) -> Result<Device> {
        match self {
            Self::Vulkan => rhi_vulkan::open(options),
            Self::Wgpu => rhi_wgpu::open(options),
        }
    }
}
