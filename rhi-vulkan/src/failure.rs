//! Turns Vulkan's failures into the core's errors.

use std::fmt::Display;

use ash::prelude::VkResult;
use ash::vk;
use rhi_core::backend::failure::{self, Subject};
use rhi_core::{Error, Result, Rule};

/// A call and the label of its object, which is what an error is about.
#[derive(Clone, Copy)]
pub struct Call<'a>(pub &'static str, pub &'a str);

impl<'a> Call<'a> {
    fn subject(self) -> Subject<'a> {
        Subject(self.0, self.1)
    }

    /// An error about this call.
    #[cold]
    pub fn error(self, rule: Rule, problem: impl Display, fix: &str) -> Error {
        Error::new(rule, self.subject(), problem, fix)
    }

    /// Memory, or something else that the driver has a fixed amount of, ran out.
    pub fn out_of_memory(self, problem: impl Display) -> Error {
        failure::out_of_memory(self.subject(), problem)
    }

    /// The driver or the shader compiler failed on valid input.
    pub fn driver(self, problem: impl Display) -> Error {
        failure::driver(self.subject(), problem)
    }

    /// Passes a native result on.
    #[inline]
    pub fn check<T>(self, result: VkResult<T>) -> Result<T> {
        result.map_err(|code| self.failed(code))
    }

    /// The error for a native code.
    #[cold]
    pub fn failed(self, code: vk::Result) -> Error {
        match code {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_POOL_MEMORY
            | vk::Result::ERROR_FRAGMENTED_POOL
            | vk::Result::ERROR_FRAGMENTATION
            | vk::Result::ERROR_TOO_MANY_OBJECTS => self.out_of_memory(format_args!("Vulkan reported {code:?}.")),
            vk::Result::ERROR_DEVICE_LOST => failure::device_lost(self.subject(), format_args!("{code:?}")),
            _ => self.driver(format_args!("Vulkan reported {code:?}.")),
        }
    }
}

/// Opening a device.
pub const OPEN: Call = Call("open", "");

/// There is nothing to open, for the reason given.
pub fn no_adapter(problem: impl Display) -> Error {
    let fix = if cfg!(target_vendor = "apple") {
        "Install MoltenVK and the Vulkan loader (`brew install molten-vk vulkan-loader`), or use the wgpu backend."
    } else {
        "Install or update your GPU's driver, or install a software one \
         (Debian and Ubuntu: `apt install libvulkan1 mesa-vulkan-drivers`)."
    };
    OPEN.error(Rule::NoAdapter, problem, fix)
}
