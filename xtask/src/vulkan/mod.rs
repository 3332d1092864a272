//! Makes sure that a child process finds a Vulkan driver, the validation layer and glslang.

mod apt;
mod install;
mod probe;
mod system;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use probe::{PROBE_COMMAND, probe};
pub use system::System;

/// Variables to set for a child process.
pub type Environment = BTreeMap<&'static str, OsString>;

/// A piece of Vulkan that a machine may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The loader, and a driver with an adapter.
    Driver,
    /// The Khronos validation layer.
    Layer,
    /// The reference GLSL compiler, whose offsets the tests compare with ours.
    Glslang,
    /// The loader and SwiftShader, in place of the machine's drivers.
    SwiftShader,
}

impl Part {
    /// Its name as a folder and as an argument.
    fn key(self) -> &'static str {
        match self {
            Self::Driver => "lavapipe",
            Self::Layer => "validation",
            Self::Glslang => "glslang",
            Self::SwiftShader => "swiftshader",
        }
    }

    /// What the machine lacks, and what stands in for it.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Driver => ("usable Vulkan driver", "Mesa's lavapipe"),
            Self::Layer => ("Vulkan validation layer", "the Khronos layer"),
            Self::Glslang => ("GLSL compiler", "glslang"),
            Self::SwiftShader => ("SwiftShader among its drivers", "Chromium's"),
        }
    }
}

/// The environment in which each of `parts` works, after setting up the missing ones in `folder`.
///
/// Where that cannot be done it says what to install and goes on, because wgpu may have another API.
pub fn provide(parts: &[Part], folder: &Path) -> Result<Environment> {
    let mut environment = Environment::new();
    for &part in parts {
        if part == Part::SwiftShader {
            let failed = "setting up SwiftShader from Debian's chromium-common failed. On another system, name its \
                manifest in VK_DRIVER_FILES and leave `swiftshader` out";
            environment = set_up(part, folder, &environment).context(failed)?;
            continue;
        }
        if probe::works(part, &environment)? {
            continue;
        }
        let system = System::detect();
        if system != System::Debian {
            eprintln!("xtask: this machine has no {}. To install it:\n  {}", part.names().0, system.install_command());
            break;
        }
        environment = set_up(part, folder, &environment).with_context(|| {
            let (missing, stand_in) = part.names();
            format!("to install a {missing}, run `{}`; setting up {stand_in} failed", system.install_command())
        })?;
    }
    Ok(environment)
}

fn set_up(part: Part, folder: &Path, base: &Environment) -> Result<Environment> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // Commands that start together take turns, and the later one reuses the earlier one's work.
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;

    let (missing, stand_in) = part.names();
    let root = folder.join(part.key());
    // An upgrade of the system can remove a library that an earlier set-up relied on.
    if let Ok(environment) = install::environment(part, &root, base)
        && probe::works(part, &environment)?
    {
        eprintln!("xtask: this machine has no {missing}; using {stand_in} in {}", root.display());
        return Ok(environment);
    }
    eprintln!("xtask: this machine has no {missing}; setting up {stand_in} in {}", root.display());
    install::install(part, &root)?;
    let environment = install::environment(part, &root, base)?;
    ensure!(probe::works(part, &environment)?, "it was unpacked but does not load (VK_LOADER_DEBUG=error says why)");
    Ok(environment)
}
