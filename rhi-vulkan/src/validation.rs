//! The Khronos validation layer: turning it on, and collecting what it says.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::{ext, vk};
use rhi_core::backend::failure::Messages;

use crate::instance::lists;

const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The ids of the messages that are dropped.
const IGNORED: &[&CStr] = &[
    // The loader's remarks on the manifests of drivers and layers, which are not about this device.
    c"Loader Message",
    // Loaders up to 1.3.239 look an instance function up through the device. That call is not ours.
    c"WARNING-vkGetDeviceProcAddr-device",
    // naga declares each type once, with its layout, and SPIR-V wants none on workgroup variables.
    // Drivers ignore it there. Writing SPIR-V 1.3 avoids the same rule for all other variables.
    c"VUID-StandaloneSpirv-None-10684",
];

/// Creates an instance that runs the layer with all of its synchronisation checks.
pub fn create_instance(
    entry: &ash::Entry,
    info: vk::InstanceCreateInfo,
    mut extensions: Vec<*const c_char>,
) -> VkResult<ash::Instance> {
    // SAFETY: the query has no preconditions, and fails if there is no such layer.
    let offered = unsafe { entry.enumerate_instance_extension_properties(Some(LAYER)) }?;
    let has_settings = lists(&offered, ext::layer_settings::NAME);
    // A loader that is older than `VK_EXT_layer_settings` refuses its name, and the layer reads the
    // settings without it.
    if !has_settings {
        extensions.push(ext::validation_features::NAME.as_ptr());
    }
    let layers = [LAYER.as_ptr()];
    let mut info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);

    let switches = [
        (c"validate_sync", &vk::TRUE),
        (c"syncval_submit_time_validation", &vk::TRUE),
        (c"syncval_shader_accesses_heuristic", &vk::TRUE),
        // Otherwise a fault stops being reported after its tenth time.
        (c"enable_message_limit", &vk::FALSE),
    ];
    let switches = switches.map(|(name, value)| vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(value).cast(),
        ..vk::LayerSettingEXT::default().layer_name(LAYER).setting_name(name).ty(vk::LayerSettingTypeEXT::BOOL32)
    });
    let settings = vk::LayerSettingsCreateInfoEXT::default().settings(&switches);

    let enables = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&enables);
    let submit_time = EarlySetting::enables(c"VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT");
    let early = EarlySettings::of(&submit_time);
    features.p_next = (&raw const early).cast();

    info.p_next = if has_settings { (&raw const settings).cast() } else { (&raw const features).cast() };
    // SAFETY: the layer or the loader offers every extension named, and the chain outlives the call.
    unsafe { entry.create_instance(&info, None) }
}

/// The layer's own structure from before `VK_EXT_layer_settings`. In those versions it is the one
/// way, short of changing the process's environment, to check hazards between command buffers.
#[repr(C)]
struct EarlySettings<'a> {
    s_type: vk::StructureType,
    p_next: *const c_void,
    count: u32,
    settings: &'a EarlySetting,
}

impl<'a> EarlySettings<'a> {
    fn of(setting: &'a EarlySetting) -> Self {
        let s_type = vk::StructureType::from_raw(i32::MAX - 1);
        Self { s_type, p_next: std::ptr::null(), count: 1, settings: setting }
    }
}

#[repr(C)]
struct EarlySetting {
    name: [u8; 256],
    ty: u32,
    text: *const c_char,
    text_len: u32,
}

impl EarlySetting {
    fn enables(check: &'static CStr) -> Self {
        const STRING_ARRAY: u32 = 8;
        let mut name = [0; 256];
        name[..7].copy_from_slice(b"enables");
        Self { name, ty: STRING_ARRAY, text: check.as_ptr(), text_len: check.count_bytes() as u32 }
    }
}

/// Receives an instance's warnings and errors.
pub struct Messenger {
    calls: ext::debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
    inbox: Arc<Messages>,
}

impl Messenger {
    /// Starts listening to `instance`, which has `VK_EXT_debug_utils` and outlives the messenger.
    pub fn new(entry: &ash::Entry, instance: &ash::Instance) -> VkResult<Self> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let inbox = Arc::<Messages>::default();
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::GENERAL | Type::VALIDATION)
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&inbox).cast_mut().cast());
        let calls = ext::debug_utils::Instance::new(entry, instance);
        // SAFETY: the extension is enabled, and the inbox lives until the messenger is destroyed.
        let raw = unsafe { calls.create_debug_utils_messenger(&info, None) }?;
        Ok(Self { calls, raw, inbox })
    }

    pub fn take(&self) -> Vec<String> {
        self.inbox.take()
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: the instance is alive, and no other call on it is running.
        unsafe { self.calls.destroy_debug_utils_messenger(self.raw, None) };
    }
}

unsafe extern "system" fn receive(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    inbox: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan keeps `data` and its strings valid during the call, and `inbox` is the messenger's.
    let (id, text, inbox) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*inbox.cast::<Messages>()) };
    let (id, text) = (id.unwrap_or_default(), text.unwrap_or_default());
    let message = format!("{}: {}", id.to_string_lossy(), text.to_string_lossy());
    if IGNORED.contains(&id) {
        log::debug!("{message}");
        return vk::FALSE;
    }
    let is_error = severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR);
    log::log!(if is_error { log::Level::Error } else { log::Level::Warn }, "{message}");
    inbox.push(message);
    vk::FALSE
}
