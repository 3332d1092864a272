//! Asks the Vulkan loader what it has.
//!
//! The question is put in a child process: the dynamic linker reads its search path only at
//! start-up, and a broken driver may crash.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use ash::vk;

use super::{Environment, Part};

/// The hidden command that runs [`probe`].
pub const PROBE_COMMAND: &str = "probe-vulkan";

/// Whether a process with `environment` can use `part`.
pub fn works(part: Part, environment: &Environment) -> Result<bool> {
    if part == Part::Glslang {
        let output = Command::new("glslangValidator").arg("--version").envs(environment).output();
        return Ok(output.is_ok_and(|output| output.status.success()));
    }
    let mut child = Command::new(env::current_exe()?);
    child.args([PROBE_COMMAND, part.key()]).envs(environment).stdout(Stdio::null());
    if env::var_os("VK_LOADER_DEBUG").is_none() {
        child.stderr(Stdio::null());
    }
    Ok(child.status().context("cannot look for Vulkan")?.success())
}

/// Succeeds if this process can use the part that `args` names.
pub fn probe(args: &[OsString]) -> ExitCode {
    match has_adapter(args == [Part::Layer.key()]) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

fn has_adapter(validated: bool) -> Result<bool> {
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_layer_names(if validated {
        &layers
    } else {
        &[]
    });
    // SAFETY: the library is the system's Vulkan loader, `info` outlives the call that reads it, and
    // the instance is destroyed after its last use and before the library is unloaded.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&info, None)?;
        let adapters = instance.enumerate_physical_devices().unwrap_or_default();
        let found = adapters
            .into_iter()
            .any(|adapter| instance.get_physical_device_properties(adapter).api_version >= vk::API_VERSION_1_2);
        instance.destroy_instance(None);
        Ok(found)
    }
}
