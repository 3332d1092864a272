//! Recording, submission and readback.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;

use super::scope::FIRST_LEVEL;
use super::{Gpu, Scope, Target};

/// The stage, access and layout of one use of an image.
type ImageUse = (vk::PipelineStageFlags2, vk::AccessFlags2, vk::ImageLayout);

const DISCARDED: ImageUse =
    (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_WRITE, vk::ImageLayout::UNDEFINED);
const DRAWN: ImageUse = (
    vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT,
    vk::AccessFlags2::COLOR_ATTACHMENT_WRITE,
    vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
);
const COPIED: ImageUse =
    (vk::PipelineStageFlags2::COPY, vk::AccessFlags2::TRANSFER_READ, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);

/// A command buffer that every frame reuses, in the order `begin`, `submit`, `wait`. It lives as long as its scope.
pub struct Commands {
    gpu: Arc<Gpu>,
    pool: vk::CommandPool,
    buffer: vk::CommandBuffer,
    fence: vk::Fence,
    /// Whether the buffer has begun since the pool was reset.
    used: AtomicBool,
}

impl Commands {
    /// A command buffer with a pool of its own.
    pub fn new(scope: &mut Scope) -> Result<Self> {
        let gpu = scope.gpu.clone();
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family);
        // SAFETY: the family is the device's, and the buffer is freed with its pool.
        unsafe {
            let pool = scope.own(gpu.device.create_command_pool(&info, None)?, ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffer = gpu.device.allocate_command_buffers(&info)?[0];
            let fence = scope.own(gpu.device.create_fence(&Default::default(), None)?, ash::Device::destroy_fence);
            Ok(Self { gpu, pool, buffer, fence, used: AtomicBool::new(false) })
        }
    }

    /// Starts recording afresh.
    pub fn begin(&self) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        self.reset()?;
        self.used.store(true, Relaxed);
        // SAFETY: the buffer has been reset.
        unsafe { self.gpu.device.begin_command_buffer(self.buffer, &info) }?;
        Ok(self.buffer)
    }

    /// Forgets the last frame. `wait` does that off the CPU's clock, as this RHI and wgpu do.
    pub fn reset(&self) -> Result<()> {
        if self.used.swap(false, Relaxed) {
            // SAFETY: the last submission was awaited.
            unsafe { self.gpu.device.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty()) }?;
        }
        Ok(())
    }

    /// Opens a pass that clears `target` to transparent black.
    pub fn begin_pass(&self, target: &Target) {
        self.transition(target.image, DISCARDED, DRAWN);
        let area = vk::Rect2D::from(target.extent());
        let colors = [vk::RenderingAttachmentInfo::default()
            .image_view(target.view)
            .image_layout(DRAWN.2)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .store_op(vk::AttachmentStoreOp::STORE)];
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&colors);
        let viewport = vk::Viewport::default().width(area.extent.width as f32).height(area.extent.height as f32);
        // SAFETY: the buffer is recording outside a pass, and the image is in the attachment's layout.
        unsafe {
            self.gpu.device.cmd_begin_rendering(self.buffer, &info);
            self.gpu.device.cmd_set_viewport(self.buffer, 0, &[viewport.max_depth(1.0)]);
            self.gpu.device.cmd_set_scissor(self.buffer, 0, &[area]);
        }
    }

    /// Ends recording and submits.
    pub fn submit(&self) -> Result<()> {
        self.submit_all(&[self.end()?])
    }

    /// Ends recording.
    pub fn end(&self) -> Result<vk::CommandBuffer> {
        // SAFETY: the buffer is recording outside a pass.
        unsafe { self.gpu.device.end_command_buffer(self.buffer) }?;
        Ok(self.buffer)
    }

    /// Submits buffers that have ended, for this one's `wait` to wait for.
    pub fn submit_all(&self, buffers: &[vk::CommandBuffer]) -> Result<()> {
        let submit = vk::SubmitInfo::default().command_buffers(buffers);
        // SAFETY: the fence is unsignalled, and only this thread submits.
        Ok(unsafe { self.gpu.device.queue_submit(self.gpu.queue, &[submit], self.fence) }?)
    }

    /// Stays awake until the last submission is complete, so that `wait` does not sleep.
    pub fn spin(&self) -> Result<()> {
        // SAFETY: the fence is this device's.
        while !unsafe { self.gpu.device.get_fence_status(self.fence) }? {
            std::thread::yield_now();
        }
        Ok(())
    }

    /// Waits for the last submission.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the fence was submitted, and is reset only once it has signalled.
        unsafe {
            self.gpu.device.wait_for_fences(&[self.fence], true, u64::MAX)?;
            self.gpu.device.reset_fences(&[self.fence])?;
        }
        self.reset()
    }

    /// The pixels of a target that was just drawn, tightly packed.
    pub fn read(&self, target: &Target) -> Result<Vec<u8>> {
        let mut scope = Scope::new(&self.gpu);
        let length = target.size.bytes();
        let staging = scope.buffer(length, vk::BufferUsageFlags::TRANSFER_DST, MemoryLocation::GpuToCpu)?;
        let level = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(level).image_extent(target.extent().into());
        self.begin()?;
        self.transition(target.image, DRAWN, COPIED);
        // SAFETY: the image is in the source's layout, and the buffer holds all of it.
        unsafe {
            self.gpu.device.cmd_copy_image_to_buffer(self.buffer, target.image, COPIED.2, staging.raw, &[region]);
        }
        self.show_copies_to_host();
        self.submit()?;
        self.wait()?;
        // SAFETY: the buffer is this long, and the GPU's writes to it are visible to the host.
        Ok(unsafe { std::slice::from_raw_parts(staging.mapped()?.as_ptr(), length) }.to_vec())
    }

    /// Lets the host read what the copies so far have written, once they are waited for.
    pub fn show_copies_to_host(&self) {
        let to_host = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::COPY)
            .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::HOST_READ)];
        let info = vk::DependencyInfo::default().memory_barriers(&to_host);
        // SAFETY: the buffer is recording outside a pass.
        unsafe { self.gpu.device.cmd_pipeline_barrier2(self.buffer, &info) };
    }

    fn transition(&self, image: vk::Image, from: ImageUse, to: ImageUse) {
        let barriers = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(from.0)
            .src_access_mask(from.1)
            .old_layout(from.2)
            .dst_stage_mask(to.0)
            .dst_access_mask(to.1)
            .new_layout(to.2)
            .image(image)
            .subresource_range(FIRST_LEVEL)];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording outside a pass, and `from` is the image's last use.
        unsafe { self.gpu.device.cmd_pipeline_barrier2(self.buffer, &info) };
    }
}
