//! The least that `cargo xtask footprint` can report for anything built on naga, ash and gpu-allocator.
//!
//! It compiles a shader as a pipeline needs it, opens a device and allocates memory. It draws nothing.

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const SHADER: &str = "@vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = naga::front::wgsl::parse_str(SHADER)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())?;
    let words = spv::write_vec(&module, &info, &Default::default(), None)?;

    // SAFETY: the loader is the system's, and each call gets valid handles and descriptions. The
    // process ends without destroying them.
    let (_loader, instance, physical_device, device) = unsafe {
        let loader = ash::Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance =
            loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let adapter = *instance.enumerate_physical_devices()?.first().ok_or("there is no adapter")?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let device =
            instance.create_device(adapter, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None)?;
        device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
        (std::mem::ManuallyDrop::new(loader), instance, adapter, device)
    };
    let mut allocator = Allocator::new(&AllocatorCreateDesc {
        instance,
        device,
        physical_device,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: Default::default(),
    })?;
    let memory = allocator.allocate(&AllocationCreateDesc {
        name: "",
        requirements: vk::MemoryRequirements { size: 256, alignment: 256, memory_type_bits: !0 },
        location: MemoryLocation::CpuToGpu,
        linear: true,
        allocation_scheme: AllocationScheme::GpuAllocatorManaged,
    })?;
    assert_eq!(memory.mapped_slice().map(<[u8]>::len), Some(256));
    Ok(allocator.free(memory)?)
}
