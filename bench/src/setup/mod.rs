//! What each contender needs whatever the workload: a device, resources, pipelines, submission and readback.
//!
//! Every peer runs on Vulkan, with validation layers off. Colour targets are RGBA8, and shaders name their entry
//! points `vertex` and `fragment`.

pub mod ash;
pub mod blade;
pub mod rhi;
pub mod wgpu;

use std::sync::Arc;

use anyhow::Result;

use crate::contender::Contender;

/// A contender's open device.
pub enum Gpu {
    /// For this RHI, whose code is the same on every backend.
    Rhi(rhi_core::Device),
    /// For wgpu as its tutorials use it.
    Wgpu(wgpu::Gpu),
    /// For the best hand-written wgpu.
    WgpuTuned(wgpu::Gpu),
    /// For blade.
    Blade(Arc<blade_graphics::Context>),
    /// For raw Vulkan.
    Ash(Arc<ash::Gpu>),
}

impl Gpu {
    /// Opens the adapter with exactly this name.
    pub fn open(contender: Contender, adapter: &str) -> Result<Self> {
        Ok(match contender {
            Contender::RhiVulkan | Contender::RhiNames | Contender::RhiResolved => {
                Self::Rhi(rhi::open(rhi_vulkan::open, adapter)?)
            }
            Contender::RhiWgpu => Self::Rhi(rhi::open(rhi_wgpu::open, adapter)?),
            Contender::RhiNull | Contender::NullNames | Contender::NullResolved => Self::Rhi(rhi::open_null()?),
            Contender::Wgpu => Self::Wgpu(wgpu::Gpu::open(adapter, false)?),
            Contender::WgpuTuned => Self::WgpuTuned(wgpu::Gpu::open(adapter, true)?),
            Contender::Blade => Self::Blade(Arc::new(blade::open(adapter)?)),
            Contender::Encase | Contender::Copy => anyhow::bail!("{contender} opens no device"),
            Contender::Ash => Self::Ash(Arc::new(ash::Gpu::open(adapter)?)),
        })
    }
}

/// The width and height of an image.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// Bytes in a tightly packed RGBA8 row.
    pub fn row_bytes(self) -> u32 {
        self.width * 4
    }

    /// Bytes in a tightly packed RGBA8 image.
    pub fn bytes(self) -> usize {
        self.row_bytes() as usize * self.height as usize
    }
}

/// The one vertex attribute: a position, at location 0.
pub type Vertex = [f32; 2];
