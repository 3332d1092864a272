//! The adapter and the device.

use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use rhi_core::{AdapterInfo, AdapterKind, Options};

/// The full name of the adapter that every contender opens: the fastest kind whose name contains `text`.
pub fn choose_adapter(text: Option<&str>) -> Result<String> {
    let mut adapters: Vec<_> = Instance::new()?.adapters()?.into_iter().map(|(_, info)| info).collect();
    let index = Options::default().adapter(text.unwrap_or_default()).choose(&adapters)?;
    Ok(adapters.swap_remove(index).name)
}

/// Tells how much of an adapter's own memory this process uses, through any device.
pub struct VideoMemory(Instance, vk::PhysicalDevice);

impl VideoMemory {
    /// Finds the adapter with exactly this name.
    pub fn new(name: &str) -> Result<Self> {
        let instance = Instance::new()?;
        let physical = instance.find(name)?;
        Ok(Self(instance, physical))
    }

    /// The bytes in use, or 0 if the driver does not say.
    pub fn used(&self) -> u64 {
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
        // SAFETY: the instance listed the adapter, and a driver skips a structure that it does not know.
        unsafe { self.0.raw.get_physical_device_memory_properties2(self.1, &mut properties) };
        let heaps = properties.memory_properties.memory_heaps.into_iter().zip(budget.heap_usage);
        heaps.filter(|(heap, _)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)).map(|(_, used)| used).sum()
    }
}

struct Instance {
    raw: ash::Instance,
    _library: ash::Entry,
}

impl Instance {
    fn new() -> Result<Self> {
        const FIX: &str = "cannot start Vulkan. Install your GPU's driver and the Vulkan loader";
        // SAFETY: the system's Vulkan library is trusted, and outlives the instance.
        let library = unsafe { ash::Entry::load() }.context(FIX)?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` asks for no layer or extension.
        let raw = unsafe { library.create_instance(&info, None) }.context(FIX)?;
        Ok(Self { raw, _library: library })
    }

    fn find(&self, name: &str) -> Result<vk::PhysicalDevice> {
        let adapter = self.adapters()?.into_iter().find(|(_, info)| info.name == name);
        Ok(adapter.with_context(|| format!("Vulkan does not list {name:?}"))?.0)
    }

    fn adapters(&self) -> Result<Vec<(vk::PhysicalDevice, AdapterInfo)>> {
        let describe = |physical| {
            // SAFETY: this instance listed `physical`.
            let properties = unsafe { self.raw.get_physical_device_properties(physical) };
            let kind = match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
                vk::PhysicalDeviceType::CPU => AdapterKind::Software,
                _ => AdapterKind::Other,
            };
            let name = properties.device_name_as_c_str()?.to_string_lossy().into_owned();
            Ok((physical, AdapterInfo::new("ash", name, kind, String::new())))
        };
        // SAFETY: the instance is live.
        unsafe { self.raw.enumerate_physical_devices() }?.into_iter().map(describe).collect()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: a `Gpu` destroys its device before it drops its instance.
        unsafe { self.raw.destroy_instance(None) };
    }
}

/// An open device with one queue.
pub struct Gpu {
    /// The device, with dynamic rendering and synchronization2.
    pub device: ash::Device,
    /// A queue for graphics, compute and transfers.
    pub queue: vk::Queue,
    /// The queue's family.
    pub family: u32,
    /// The adapter's limits.
    pub limits: vk::PhysicalDeviceLimits,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    _instance: Instance,
}

impl Gpu {
    /// Opens the adapter with exactly this name.
    pub fn open(name: &str) -> Result<Self> {
        let instance = Instance::new()?;
        let physical = instance.find(name)?;
        // SAFETY: this instance listed `physical`.
        let (properties, families) = unsafe {
            let raw = &instance.raw;
            (raw.get_physical_device_properties(physical), raw.get_physical_device_queue_family_properties(physical))
        };
        anyhow::ensure!(properties.api_version >= vk::API_VERSION_1_3, "{name:?} lacks Vulkan 1.3");
        let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(wanted));
        let family = family.context("the adapter has no graphics queue")? as u32;

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
        // SAFETY: Vulkan 1.3 guarantees both features, and the family has a queue.
        let device = unsafe { instance.raw.create_device(physical, &info, None) }?;
        // SAFETY: the device was created with this queue.
        let queue = unsafe { device.get_device_queue(family, 0) };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: Default::default(),
        })?;
        let allocator = ManuallyDrop::new(Mutex::new(allocator));
        Ok(Self { device, queue, family, limits: properties.limits, allocator, _instance: instance })
    }

    pub(super) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: every scope holds its `Gpu`, so all objects are gone. The allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
        }
    }
}
