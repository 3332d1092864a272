//! Raw Vulkan beside the RHI, under validation.

use std::sync::Arc;

use ash::vk;
use rhi_vulkan::interop::{self, Handles};
use rhi_vulkan::*;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

fn validated() -> Result<Device> {
    open(&Options::default().driver_validation())
}

/// Runs native commands, followed by the barrier that the contract asks for, and waits for them.
///
/// # Safety
/// The commands are valid.
unsafe fn run(device: &Device, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
    // SAFETY: the caller's promise. The pool is destroyed once the queue is idle.
    unsafe {
        let Handles { device: raw, queue_family, .. } = interop::handles(device)?;
        let pool =
            raw.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(queue_family), None);
        let allocate = vk::CommandBufferAllocateInfo::default().command_pool(pool.unwrap()).command_buffer_count(1);
        let lists = raw.allocate_command_buffers(&allocate).unwrap();
        raw.begin_command_buffer(lists[0], &Default::default()).unwrap();
        record(raw, lists[0]);
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        raw.cmd_pipeline_barrier(lists[0], all, all, Default::default(), &[visible], &[], &[]);
        raw.end_command_buffer(lists[0]).unwrap();
        interop::with_queue(device, |queue| {
            raw.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&lists)], vk::Fence::null()).unwrap();
            raw.queue_wait_idle(queue).unwrap();
        })?;
        raw.destroy_command_pool(allocate.command_pool, None);
    }
    Ok(())
}

#[test]
fn native_commands_read_and_write_the_rhis_resources() -> Result<()> {
    let device = validated()?;
    let texture = device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 2, 1), &[1u8, 2, 3, 4, 5, 6, 7, 8])?;
    let buffer = device.buffer_from(BufferUsage::STORAGE, &[9u8; 12])?;
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
    let extent = vk::Extent3D { width: 2, height: 1, depth: 1 };
    let copy = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
    // SAFETY: the copy fits in both, and they outlive it.
    unsafe {
        let (image, raw_buffer) = (interop::export_texture(&texture)?, interop::export_buffer(&buffer)?);
        run(&device, |raw, list| raw.cmd_copy_image_to_buffer(list, image, GENERAL, raw_buffer, &[copy]))?;
    }
    assert_eq!(buffer.read().wait()?, [1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 9]);
    assert_eq!(device.take_driver_messages(), [""; 0]);
    Ok(())
}

/// An image of 2x1 with memory of its own.
struct Foreign(ash::Device, vk::Image, vk::DeviceMemory);

impl Foreign {
    /// One that is cleared to blue.
    fn new(device: &Device) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let create = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(interop::format(device, Format::Rgba8Unorm)?)
            .extent(vk::Extent3D { width: 2, height: 1, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: every device has such images, and this one is bound and transitioned before its clear.
        unsafe {
            let raw = interop::handles(device)?.device;
            let image = raw.create_image(&create, None).unwrap();
            let needs = raw.get_image_memory_requirements(image);
            let kind = needs.memory_type_bits.trailing_zeros();
            let allocate = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
            let memory = raw.allocate_memory(&allocate, None).unwrap();
            raw.bind_image_memory(image, memory, 0).unwrap();
            run(device, |raw, list| {
                let ready = vk::ImageMemoryBarrier::default().image(image).subresource_range(WHOLE).new_layout(GENERAL);
                let ready = ready.dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
                let transfer = vk::PipelineStageFlags::TRANSFER;
                raw.cmd_pipeline_barrier(list, transfer, transfer, Default::default(), &[], &[], &[ready]);
                let blue = vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] };
                raw.cmd_clear_color_image(list, image, GENERAL, &blue, &[WHOLE]);
            })?;
            Ok(Self(raw.clone(), image, memory))
        }
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        // SAFETY: the RHI has finished with the image, and the device is alive.
        unsafe {
            self.0.destroy_image(self.1, None);
            self.0.free_memory(self.2, None);
        }
    }
}

#[test]
fn a_foreign_image_keeps_its_contents_and_is_released_after_its_last_use() -> Result<()> {
    let device = validated()?;
    let foreign = Arc::new(Foreign::new(&device)?);
    let (image, alive) = (foreign.1, Arc::downgrade(&foreign));
    // SAFETY: the image is as described, in `GENERAL`, and written.
    let texture =
        unsafe { interop::import_texture(&device, image, &TextureDesc::target(Format::Rgba8Unorm, 2, 1), foreign) }?;
    assert_eq!(texture.read().wait()?, [0, 0, 255, 255].repeat(2));

    let mut encoder = device.encoder();
    encoder.render(texture.cleared(Color::WHITE)).end()?;
    let drawn = encoder.read_texture(&texture)?;
    drop(texture);
    device.flush()?.wait()?;
    assert_eq!(alive.strong_count(), 1);
    device.submit(encoder)?.wait()?;
    assert_eq!(alive.strong_count(), 0);
    assert_eq!(drawn.wait()?, [255; 8]);
    assert_eq!(device.take_driver_messages(), [""; 0]);
    Ok(())
}

#[test]
fn a_device_of_another_backend_has_no_handles() -> Result<()> {
    let device = Device::new(Box::new(backend::Null::new()), &Options::default())?;
    // SAFETY: no handle is used.
    let refused = unsafe { interop::handles(&device) }.err();
    assert_eq!(refused.map(|error| error.rule()), Some(Rule::ForeignObject));
    Ok(())
}
