//! The most memory that this process has held.

use serde::{Deserialize, Serialize};

use crate::setup::ash::VideoMemory;

/// Peaks, in bytes. One that this system does not tell is 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Peaks {
    /// The process's resident set, which includes the driver's and the workload's own memory.
    pub host: u64,
    /// Its share of the GPU's own memory, as seen after each frame.
    pub gpu: u64,
}

/// Watches one process, whichever library it uses for the GPU.
pub struct Watch {
    video: VideoMemory,
    gpu: u64,
}

impl Watch {
    /// Watches the adapter with exactly this name.
    pub fn new(adapter: &str) -> anyhow::Result<Self> {
        Ok(Self { video: VideoMemory::new(adapter)?, gpu: 0 })
    }

    /// Looks at the GPU's memory now.
    pub fn sample(&mut self) {
        self.gpu = self.gpu.max(self.video.used());
    }

    /// The peaks so far.
    pub fn peaks(&self) -> Peaks {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Peaks { host: line.and_then(|kib| kib.trim().parse().ok()).unwrap_or(0) << 10, gpu: self.gpu }
    }
}
