//! The loader and the instance. Each device has its own instance, and so its own messages.

use std::ffi::CStr;
use std::sync::LazyLock;

use ash::{ext, khr, vk};
use rhi_core::{Result, Rule};

use crate::failure::{OPEN, no_adapter};
use crate::validation::{self, Messenger};

// Never unloaded: some drivers leave threads and exit handlers behind.
// SAFETY: this runs the initialisers of the system's Vulkan loader, which are trusted as the driver is.
static LOADER: LazyLock<Result<ash::Entry, ash::LoadingError>> = LazyLock::new(|| unsafe { ash::Entry::load() });

/// A Vulkan instance.
pub struct Instance {
    pub entry: &'static ash::Entry,
    pub raw: ash::Instance,
    /// The newest version that both the loader and this backend know.
    pub version: u32,
    /// Whether `VK_EXT_debug_utils` is enabled.
    pub debug_utils: bool,
    /// The extensions for windows that are enabled.
    pub windowing: Vec<&'static CStr>,
    /// Present when the validation layer runs.
    pub messenger: Option<Messenger>,
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self> {
        let entry =
            LOADER.as_ref().map_err(|why| no_adapter(format_args!("the Vulkan loader is not installed ({why}).")))?;
        // SAFETY: these queries have no preconditions.
        let (version, offered) =
            unsafe { (entry.try_enumerate_instance_version(), entry.enumerate_instance_extension_properties(None)) };
        let version = OPEN.check(version)?.unwrap_or(vk::API_VERSION_1_0).min(vk::API_VERSION_1_3);
        if version < vk::API_VERSION_1_2 {
            return Err(no_adapter(format_args!(
                "the loader has Vulkan {}, and 1.2 is needed.",
                version_text(version)
            )));
        }
        let offered = OPEN.check(offered)?;

        let windowing = crate::surface::extensions(&offered);
        let mut extensions: Vec<_> = windowing.iter().map(|name| name.as_ptr()).collect();
        let mut flags = vk::InstanceCreateFlags::empty();
        if lists(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let debug_utils = validate || lists(&offered, ext::debug_utils::NAME);
        if debug_utils {
            extensions.push(ext::debug_utils::NAME.as_ptr());
        }

        let application = vk::ApplicationInfo::default().engine_name(c"rhi-vulkan").api_version(version);
        let info = vk::InstanceCreateInfo::default().flags(flags).application_info(&application);
        let created = if validate {
            validation::create_instance(entry, info, extensions)
        } else {
            // SAFETY: the loader offers every extension named.
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
        };
        let raw = created.map_err(|code| match code {
            vk::Result::ERROR_LAYER_NOT_PRESENT => OPEN.error(
                Rule::NoValidationLayer,
                "driver validation needs VK_LAYER_KHRONOS_validation, which is not installed or does not load.",
                "Install it (Debian and Ubuntu: `apt install vulkan-validationlayers`; elsewhere the Vulkan SDK), \
                 or turn driver validation off.",
            ),
            vk::Result::ERROR_INCOMPATIBLE_DRIVER | vk::Result::ERROR_INITIALIZATION_FAILED => {
                no_adapter("the Vulkan loader found no driver that works.")
            }
            code => OPEN.failed(code),
        })?;

        let mut instance = Self { entry, raw, version, debug_utils, windowing, messenger: None };
        if validate {
            instance.messenger = Some(OPEN.check(Messenger::new(entry, &instance.raw))?);
        }
        Ok(instance)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.messenger = None;
        // SAFETY: the device owns the instance and is destroyed first, and the messenger is gone.
        unsafe { self.raw.destroy_instance(None) };
    }
}

/// Whether `name` is among `extensions`.
pub fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

/// A Vulkan version as people write it.
pub fn version_text(version: u32) -> String {
    let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
    format!("{major}.{minor}.{}", vk::api_version_patch(version))
}
