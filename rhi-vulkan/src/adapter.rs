//! Physical devices: which are usable, and what is enabled on them.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use rhi_core::{AdapterInfo, AdapterKind, Features, Limits, Result};

use crate::failure::{OPEN, no_adapter};
use crate::instance::{Instance, lists, version_text};

/// Native features: those that an adapter offers, or those that a device enables.
#[derive(Clone, Copy, Default)]
pub struct NativeFeatures {
    pub v1_0: vk::PhysicalDeviceFeatures,
    pub v1_1: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v1_2: vk::PhysicalDeviceVulkan12Features<'static>,
    rendering: vk::PhysicalDeviceDynamicRenderingFeatures<'static>,
    sync: vk::PhysicalDeviceSynchronization2Features<'static>,
    pub zeroing: vk::PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures<'static>,
    pub dot: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    pub robust: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    clip: vk::PhysicalDeviceDepthClipEnableFeaturesEXT<'static>,
    subset: vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>,
}

impl NativeFeatures {
    /// Links the structures that `adapter` knows.
    fn chain(&mut self, adapter: &Adapter) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.v1_0)
            .push_next(&mut self.v1_1)
            .push_next(&mut self.v1_2)
            .push_next(&mut self.rendering)
            .push_next(&mut self.sync);
        if adapter.is_1_3 {
            chain = chain.push_next(&mut self.zeroing).push_next(&mut self.dot);
        }
        if adapter.has(ext::robustness2::NAME) {
            chain = chain.push_next(&mut self.robust);
        }
        if adapter.has(ext::depth_clip_enable::NAME) {
            chain = chain.push_next(&mut self.clip);
        }
        if adapter.has(khr::portability_subset::NAME) {
            chain = chain.push_next(&mut self.subset);
        }
        chain
    }

    /// The offered features that the backend uses, or the name of one that it needs and lacks.
    fn select(&self) -> Result<Self, &'static str> {
        let mut chosen = Self::default();
        macro_rules! choose {
            ($($set:ident: needs [$($needed:ident),*], takes [$($optional:ident),*];)+) => {$(
                $(if self.$set.$needed == vk::FALSE {
                    return Err(stringify!($needed));
                }
                chosen.$set.$needed = vk::TRUE;)*
                $(chosen.$set.$optional = self.$set.$optional;)*
            )+};
        }
        choose! {
            v1_0: needs [
                robust_buffer_access, full_draw_index_uint32, image_cube_array, independent_blend,
                sample_rate_shading, depth_bias_clamp, fragment_stores_and_atomics
            ], takes [
                dual_src_blend, multi_draw_indirect, draw_indirect_first_instance, depth_clamp, sampler_anisotropy,
                texture_compression_bc, texture_compression_etc2, texture_compression_astc_ldr, shader_clip_distance,
                geometry_shader, shader_image_gather_extended, shader_storage_image_extended_formats,
                shader_storage_image_read_without_format, shader_storage_image_write_without_format
            ];
            v1_1: needs [], takes [
                storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access, storage_push_constant16,
                storage_input_output16, shader_draw_parameters
            ];
            v1_2: needs [timeline_semaphore, uniform_buffer_standard_layout], takes [
                draw_indirect_count, shader_float16, shader_subgroup_extended_types
            ];
            rendering: needs [dynamic_rendering], takes [];
            sync: needs [synchronization2], takes [];
            zeroing: needs [], takes [shader_zero_initialize_workgroup_memory];
            dot: needs [], takes [shader_integer_dot_product];
            robust: needs [], takes [robust_buffer_access2, robust_image_access2];
            clip: needs [], takes [depth_clip_enable];
            subset: needs [], takes [image_view2_d_on3_d_image, mutable_comparison_samplers];
        }
        Ok(chosen)
    }
}

/// A physical device that meets the backend's needs.
pub struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub info: AdapterInfo,
    /// Whether it runs as Vulkan 1.3, and not as 1.2 with extensions.
    pub is_1_3: bool,
    /// A queue family with graphics and compute.
    pub family: u32,
    /// A family that only copies, if it has one that suits.
    pub transfer_family: Option<u32>,
    /// What a device enables.
    pub enabled: NativeFeatures,
    pub native_limits: vk::PhysicalDeviceLimits,
    /// The most bytes in one allocation.
    pub max_allocation: u64,
    /// The most bytes in one buffer.
    pub max_buffer: u64,
    has_subgroups: bool,
    extensions: Vec<vk::ExtensionProperties>,
}

/// What stands in for Vulkan 1.3 on 1.2.
const PROMOTED: [&CStr; 2] = [khr::dynamic_rendering::NAME, khr::synchronization2::NAME];

/// What interop needs to share memory and semaphores with other APIs and processes.
const EXTERNAL: [&CStr; 5] = [
    khr::external_memory_fd::NAME,
    ext::external_memory_dma_buf::NAME,
    khr::external_semaphore_fd::NAME,
    khr::external_memory_win32::NAME,
    khr::external_semaphore_win32::NAME,
];

impl Adapter {
    /// The usable adapters, of which there is at least one.
    pub fn usable(instance: &Instance) -> Result<Vec<Self>> {
        // SAFETY: the instance is alive.
        let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
            // The loader's answer when its drivers find none of their hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            devices => OPEN.check(devices)?,
        };
        let (mut usable, mut refused) = (Vec::new(), Vec::new());
        for raw in devices {
            match Self::examine(instance, raw) {
                Ok(adapter) => usable.push(adapter),
                Err(reason) => {
                    log::info!("{reason}");
                    refused.push(reason);
                }
            }
        }
        match (usable.is_empty(), refused.is_empty()) {
            (false, _) => Ok(usable),
            (true, true) => Err(no_adapter("no installed Vulkan driver found a device.")),
            (true, false) => Err(no_adapter(format_args!("no Vulkan device is usable: {}.", refused.join("; ")))),
        }
    }

    /// Reads what a device can do, or says what it lacks.
    fn examine(instance: &Instance, raw: vk::PhysicalDevice) -> Result<Self, String> {
        // SAFETY: the device is this instance's.
        let (properties, extensions, families) = unsafe {
            (
                instance.raw.get_physical_device_properties(raw),
                instance.raw.enumerate_device_extension_properties(raw).unwrap_or_default(),
                instance.raw.get_physical_device_queue_family_properties(raw),
            )
        };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let lacks = |what: &str| format!("{name:?} lacks {what}");
        let version = version_text(properties.api_version);
        if properties.api_version < vk::API_VERSION_1_2 {
            return Err(lacks(&format!("Vulkan 1.2 (it has {version})")));
        }
        let is_1_3 = properties.api_version.min(instance.version) >= vk::API_VERSION_1_3;
        if let Some(missing) = PROMOTED.iter().find(|name| !is_1_3 && !lists(&extensions, name)) {
            return Err(lacks(&format!("both Vulkan 1.3 and {}", missing.to_string_lossy())));
        }
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE))
            .ok_or_else(|| lacks("a queue for graphics and compute"))?;

        let mut v1_1 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v1_2 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut v1_3 = vk::PhysicalDeviceVulkan13Properties { max_buffer_size: u64::MAX, ..Default::default() };
        let mut subset = vk::PhysicalDevicePortabilitySubsetPropertiesKHR::default();
        let is_subset = lists(&extensions, khr::portability_subset::NAME);
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut v1_1).push_next(&mut v1_2);
        if is_1_3 {
            chain = chain.push_next(&mut v1_3);
        }
        if is_subset {
            chain = chain.push_next(&mut subset);
        }
        // SAFETY: the device's version and extensions have every structure in the chain.
        unsafe { instance.raw.get_physical_device_properties2(raw, &mut chain) };

        let [driver, release] = [v1_2.driver_name_as_c_str(), v1_2.driver_info_as_c_str()]
            .map(|text| text.unwrap_or_default().to_string_lossy());
        let driver = format!("Vulkan {version}, {driver} {release}");
        let mut adapter = Self {
            raw,
            info: AdapterInfo::new("vulkan", name.clone(), kind(properties.device_type), driver),
            is_1_3,
            family: family as u32,
            transfer_family: crate::aside::family(&families),
            enabled: NativeFeatures::default(),
            native_limits: properties.limits,
            max_allocation: v1_1.max_memory_allocation_size,
            max_buffer: v1_3.max_buffer_size.min(v1_1.max_memory_allocation_size),
            has_subgroups: has_subgroups(&v1_1),
            extensions,
        };

        let mut offered = NativeFeatures::default();
        let mut chain = offered.chain(&adapter);
        // SAFETY: the chain holds only what the device's version and extensions know.
        unsafe { instance.raw.get_physical_device_features2(raw, &mut chain) };
        offered.v1_0 = chain.features;
        adapter.enabled = offered.select().map_err(|feature| lacks(&format!("the feature `{feature}`")))?;
        let subset = is_subset.then_some((&offered.subset, &subset));
        shortfall(&properties.limits, subset).map_or(Ok(adapter), |what| Err(lacks(what)))
    }

    /// Whether it offers a device extension.
    pub fn has(&self, extension: &CStr) -> bool {
        lists(&self.extensions, extension)
    }

    /// Whether a device on it has swapchains.
    pub fn presents(&self, instance: &Instance) -> bool {
        instance.windowing.contains(&khr::surface::NAME) && self.has(khr::swapchain::NAME)
    }

    /// Whether a slice of a volume can be an attachment.
    pub fn renders_to_volumes(&self) -> bool {
        !self.has(khr::portability_subset::NAME) || self.enabled.subset.image_view2_d_on3_d_image == vk::TRUE
    }

    /// Whether a pipeline can both clip primitives and clamp their fragments' depth.
    pub fn clips_and_clamps(&self) -> bool {
        self.enabled.v1_0.depth_clamp & self.enabled.clip.depth_clip_enable == vk::TRUE
    }

    /// Whether a pipeline can do both only if its vertex stage clips.
    pub fn clips_in_shaders(&self) -> bool {
        !self.clips_and_clamps() && self.enabled.v1_0.depth_clamp & self.enabled.v1_0.shader_clip_distance == vk::TRUE
    }

    /// The features that do not follow from what formats can do.
    pub fn features(&self) -> Features {
        let NativeFeatures { v1_0, v1_1, v1_2, .. } = &self.enabled;
        let f16 = v1_2.shader_float16 & v1_1.storage_buffer16_bit_access & v1_1.uniform_and_storage_buffer16_bit_access;
        let optional = [
            (Features::TEXTURE_BC, v1_0.texture_compression_bc),
            (Features::TEXTURE_ETC2, v1_0.texture_compression_etc2),
            (Features::TEXTURE_ASTC, v1_0.texture_compression_astc_ldr),
            (Features::DEPTH_CLAMP, v1_0.depth_clamp),
            (Features::DUAL_SOURCE_BLENDING, v1_0.dual_src_blend),
            (Features::SHADER_F16, f16),
            (Features::SUBGROUPS, v1_2.shader_subgroup_extended_types & u32::from(self.has_subgroups)),
            (Features::TIMESTAMPS, self.native_limits.timestamp_compute_and_graphics),
            (Features::INDIRECT_FIRST_INSTANCE, v1_0.draw_indirect_first_instance),
            (Features::DRAW_INDIRECT_COUNT, v1_2.draw_indirect_count & v1_0.multi_draw_indirect),
        ];
        let present: Features =
            optional.into_iter().filter(|(_, on)| *on == vk::TRUE).map(|(feature, _)| feature).collect();
        let mut features = present | Features::PORTABLE | Features::IMMEDIATES;
        // Under the subset, a stride is at least as large as its alignment.
        features.set(Features::ZERO_STRIDE, !self.has(khr::portability_subset::NAME));
        features
    }

    pub fn limits(&self) -> Limits {
        crate::limits::from_native(&self.native_limits, self.max_buffer)
    }

    /// Creates a device with its main queue, and any transfer queue.
    pub fn create_device(&self, instance: &Instance) -> Result<ash::Device> {
        let promoted = PROMOTED.into_iter().filter(|_| !self.is_1_3);
        let optional = [ext::robustness2::NAME, ext::depth_clip_enable::NAME, khr::portability_subset::NAME]
            .into_iter()
            .chain(EXTERNAL)
            .filter(|name| self.has(name));
        let swapchain = self.presents(instance).then_some(khr::swapchain::NAME);
        let extensions: Vec<_> = promoted.chain(optional).chain(swapchain).map(CStr::as_ptr).collect();
        let queue = |family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
        let queues: Vec<_> = [self.family].into_iter().chain(self.transfer_family).map(queue).collect();
        let mut enabled = self.enabled;
        let mut features = enabled.chain(self);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the adapter offers the family, the extensions and the features.
        OPEN.check(unsafe { instance.raw.create_device(self.raw, &info, None) })
    }
}

type Subset<'a> =
    (&'a vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'a>, &'a vk::PhysicalDevicePortabilitySubsetPropertiesKHR<'a>);

/// What the core takes for granted, and an adapter with these limits and this portability subset lacks.
fn shortfall(limits: &vk::PhysicalDeviceLimits, subset: Option<Subset>) -> Option<&'static str> {
    let lacks = [
        (limits.min_texel_gather_offset > -8 || limits.max_texel_gather_offset < 7, "gather offsets from -8 to 7"),
        (
            subset.is_some_and(|(features, _)| features.mutable_comparison_samplers == vk::FALSE),
            "the feature `mutable_comparison_samplers`",
        ),
        (
            subset.is_some_and(|(_, properties)| properties.min_vertex_input_binding_stride_alignment > 4),
            "vertex strides of any multiple of 4",
        ),
    ];
    lacks.into_iter().find_map(|(lacks, what)| lacks.then_some(what))
}

fn kind(ty: vk::PhysicalDeviceType) -> AdapterKind {
    match ty {
        vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
        vk::PhysicalDeviceType::CPU => AdapterKind::Software,
        _ => AdapterKind::Other,
    }
}

/// Whether all of WGSL's subgroup operations work in both of the stages that may use them.
fn has_subgroups(properties: &vk::PhysicalDeviceVulkan11Properties) -> bool {
    use vk::SubgroupFeatureFlags as Op;
    let operations = Op::BASIC | Op::VOTE | Op::ARITHMETIC | Op::BALLOT | Op::SHUFFLE | Op::SHUFFLE_RELATIVE | Op::QUAD;
    properties.subgroup_supported_operations.contains(operations)
        && properties.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adapter_without_what_the_core_takes_for_granted_is_told_what_it_lacks() {
        let lacks = |least_offset, compares, alignment| {
            let limits = vk::PhysicalDeviceLimits::default().min_texel_gather_offset(least_offset);
            let features = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
            let properties = vk::PhysicalDevicePortabilitySubsetPropertiesKHR::default();
            let subset = (
                &features.mutable_comparison_samplers(compares),
                &properties.min_vertex_input_binding_stride_alignment(alignment),
            );
            shortfall(&limits.max_texel_gather_offset(7), Some(subset)).unwrap_or_default()
        };
        assert_eq!(lacks(-8, true, 4), "");
        assert!(lacks(0, true, 4).contains("gather"));
        assert!(lacks(-8, false, 4).contains("comparison"));
        assert!(lacks(-8, true, 8).contains("strides"));
    }
}
