//! Adapters, and the options that choose and open one.

use std::time::Duration;

use crate::error::error;
use crate::{Features, Result};

/// How to open a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Part of the adapter's name, in any letter case. Without it the fastest kind is chosen.
    pub adapter: Option<String>,
    /// Also runs the driver's own validation. The RHI's checks are always on.
    pub driver_validation: bool,
    /// Holds the device to WebGPU's default limits, features and formats.
    pub portable: bool,
    /// Features that the device does not use, though the adapter has them.
    pub disabled_features: Features,
    /// The most staging memory that is pooled, in bytes.
    pub staging_budget: u64,
    /// How long staging memory lies unused before it is freed. In a browser, 60 submissions are a second.
    pub staging_idle: Duration,
    /// The folder that keeps compiled pipelines from one run to the next. A browser keeps its own.
    pub pipeline_cache: Option<std::path::PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            adapter: None,
            driver_validation: false,
            portable: false,
            disabled_features: Features::empty(),
            staging_budget: 128 << 20,
            staging_idle: Duration::from_secs(5),
            pipeline_cache: None,
        }
    }
}

impl Options {
    /// Chooses the adapter whose name contains `text`, in any letter case.
    pub fn adapter(mut self, text: impl Into<String>) -> Self {
        self.adapter = Some(text.into());
        self
    }

    /// Runs the driver's validation too; read it with `Device::take_driver_messages`.
    pub fn driver_validation(mut self) -> Self {
        self.driver_validation = true;
        self
    }

    /// Refuses whatever a browser with WebGPU's defaults would refuse.
    pub fn portable(mut self) -> Self {
        self.portable = true;
        self
    }

    /// Leaves `features` off, to try a program's fallbacks.
    pub fn without(mut self, features: Features) -> Self {
        self.disabled_features |= features;
        self
    }

    /// Sets the staging budget, in bytes. The default is 128 MiB.
    pub fn staging_budget(mut self, bytes: u64) -> Self {
        self.staging_budget = bytes;
        self
    }

    /// Sets how long staging memory lies unused before it is freed. The default is 5 seconds.
    pub fn staging_idle(mut self, idle: Duration) -> Self {
        self.staging_idle = idle;
        self
    }

    /// Keeps the driver's compiled pipelines in `folder`, to speed up the next start.
    ///
    /// A stale, damaged or foreign file is discarded. The driver runs what a sound one holds, so
    /// choose a folder that no other user can write to.
    pub fn pipeline_cache(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.pipeline_cache = Some(folder.into());
        self
    }

    /// The position in `adapters` of the one to open: the first of the fastest kind that matches.
    pub fn choose(&self, adapters: &[AdapterInfo]) -> Result<usize> {
        let text = self.adapter.as_deref().unwrap_or_default();
        let wanted = text.to_lowercase();
        let matching = adapters.iter().enumerate().filter(|(_, adapter)| adapter.name.to_lowercase().contains(&wanted));
        match matching.min_by_key(|(_, adapter)| adapter.kind) {
            Some((index, _)) => Ok(index),
            None if adapters.is_empty() => Err(error!(NoAdapter, "open",
                "this machine has no usable adapter.";
                "Install your GPU's driver, or a software one (Debian and Ubuntu: `apt install mesa-vulkan-drivers`).")),
            None => {
                let names: Vec<&str> = adapters.iter().map(|adapter| &*adapter.name).collect();
                Err(error!(NoAdapter, "open", "no adapter's name contains {text:?}."; "Choose one of {names:?}."))
            }
        }
    }
}

/// A GPU, or a program that stands in for one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// The backend that found it, such as `vulkan` or `wgpu`.
    pub backend: &'static str,
    /// The name that its driver gives.
    pub name: String,
    /// Its kind.
    pub kind: AdapterKind,
    /// The native API, the driver and its version.
    pub driver: String,
}

impl AdapterInfo {
    /// Describes an adapter.
    pub fn new(backend: &'static str, name: String, kind: AdapterKind, driver: String) -> Self {
        Self { backend, name, kind, driver }
    }
}

/// Kinds of adapter, the most preferred first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A virtual GPU, or one whose driver does not say.
    Other,
    /// A rasteriser on the CPU.
    Software,
}
