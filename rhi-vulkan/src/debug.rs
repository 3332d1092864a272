//! Names of objects and groups of commands, for the validation layer and debuggers.

use std::ffi::CStr;

use ash::{ext, vk};
use smallvec::SmallVec;

use crate::adapter::Adapter;
use crate::instance::Instance;

/// Passes labels on, or does nothing when no tool would read them.
pub struct Labels(Option<ext::debug_utils::Device>);

impl Labels {
    pub fn new(instance: &Instance, adapter: &Adapter, device: &ash::Device) -> Self {
        let read = instance.messenger.is_some() || (instance.debug_utils && has_tool(instance, adapter));
        Self(read.then(|| ext::debug_utils::Device::new(&instance.raw, device)))
    }

    /// Names an object, or takes its name away if `label` is empty.
    ///
    /// # Safety
    /// The object is this device's, and no other thread uses it.
    #[inline]
    pub unsafe fn name(&self, object: impl vk::Handle, label: &str) {
        if let Some(calls) = &self.0 {
            with_c_str(label, |name| {
                let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
                // SAFETY: the caller's promise. If this fails, the object merely has no name.
                let _ = unsafe { calls.set_debug_utils_object_name(&info) };
            });
        }
    }

    /// Opens a group of commands, which may end in a later command buffer.
    ///
    /// # Safety
    /// The command buffer is recording, on this thread.
    pub unsafe fn push(&self, commands: vk::CommandBuffer, label: &str) {
        if let Some(calls) = &self.0 {
            with_c_str(label, |name| {
                // SAFETY: the caller's promise.
                unsafe {
                    calls.cmd_begin_debug_utils_label(commands, &vk::DebugUtilsLabelEXT::default().label_name(name))
                }
            });
        }
    }

    /// Closes the innermost group.
    ///
    /// # Safety
    /// The command buffer is recording, on this thread, and a group is open.
    pub unsafe fn pop(&self, commands: vk::CommandBuffer) {
        if let Some(calls) = &self.0 {
            // SAFETY: the caller's promise.
            unsafe { calls.cmd_end_debug_utils_label(commands) };
        }
    }
}

/// Whether a debugger, profiler or validator is attached.
fn has_tool(instance: &Instance, adapter: &Adapter) -> bool {
    if adapter.is_1_3 {
        // SAFETY: the adapter is this instance's, and both have Vulkan 1.3.
        return unsafe { instance.raw.get_physical_device_tool_properties_len(adapter.raw) }
            .is_ok_and(|count| count > 0);
    }
    let calls = ext::tooling_info::Instance::new(instance.entry, &instance.raw);
    adapter.has(ext::tooling_info::NAME)
        // SAFETY: the adapter is this instance's and has the extension.
        && unsafe { calls.get_physical_device_tool_properties(adapter.raw) }.is_ok_and(|tools| !tools.is_empty())
}

/// Calls `take` with `label` as a C string, in which each NUL of the label is a space.
#[cold]
fn with_c_str(label: &str, take: impl FnOnce(&CStr)) {
    take(CStr::from_bytes_until_nul(&terminated(label)).unwrap_or_default());
}

fn terminated(label: &str) -> SmallVec<[u8; 128]> {
    label.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]).collect()
}
