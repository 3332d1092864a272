//! A window's images: acquiring one, copying a texture to it, and presenting it.
//!
//! The host waits for an acquired image with a fence. The frame's work has been submitted by then,
//! so the GPU is not left idle, and no semaphore is left signalled if a later step fails.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use ash::{khr, vk};
use rhi_core::backend::SurfaceStatus;
use rhi_core::{Result, Rule};

use crate::commands::List;
use crate::device::Gpu;
use crate::failure::Call;
use crate::queue::Queue;
use crate::texture::Texture;
use crate::transfer::GENERAL;

pub const PRESENT: Call = Call("present", "");

/// A window that gives no image for this many nanoseconds counts as hidden.
const PATIENCE: u64 = 1_000_000_000;

/// It is dropped only while the queue has no work that uses it.
pub struct Swapchain {
    pub raw: vk::SwapchainKHR,
    calls: khr::swapchain::Device,
    pub extent: vk::Extent2D,
    /// The size of the textures that it shows.
    pub wanted: [u32; 2],
    /// Each with the semaphore that its present waits for. Only getting the same image again shows
    /// that the wait is over.
    images: Vec<(vk::Image, vk::Semaphore)>,
    acquired: u32,
    fence: vk::Fence,
    gpu: Arc<Gpu>,
}

/// What a failed call on a surface means.
pub fn status(code: vk::Result) -> Result<SurfaceStatus> {
    match code {
        vk::Result::TIMEOUT | vk::Result::NOT_READY => Ok(SurfaceStatus::Hidden),
        vk::Result::ERROR_OUT_OF_DATE_KHR => Ok(SurfaceStatus::Outdated),
        vk::Result::ERROR_SURFACE_LOST_KHR => Ok(SurfaceStatus::Lost),
        vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR => {
            Err(PRESENT.error(Rule::UnusableWindow, "the window has another surface.", "Drop that one first."))
        }
        code => Err(PRESENT.failed(code)),
    }
}

impl Swapchain {
    /// # Safety
    /// `create` is valid, and the device has the swapchain extension.
    pub unsafe fn new(gpu: &Arc<Gpu>, create: &vk::SwapchainCreateInfoKHR, wanted: [u32; 2]) -> VkResult<Self> {
        let calls = khr::swapchain::Device::new(&gpu.instance.raw, &gpu.raw);
        // SAFETY: the caller's promise. Dropping `new` frees what has been made so far.
        unsafe {
            let raw = calls.create_swapchain(create, None)?;
            let (extent, fence) = (create.image_extent, vk::Fence::null());
            let mut new = Self { raw, calls, extent, wanted, images: Vec::new(), acquired: 0, fence, gpu: gpu.clone() };
            new.fence = gpu.raw.create_fence(&Default::default(), None)?;
            for image in new.calls.get_swapchain_images(raw)? {
                new.images.push((image, gpu.raw.create_semaphore(&Default::default(), None)?));
            }
            Ok(new)
        }
    }

    /// # Safety
    /// No image is acquired, and no earlier call has failed.
    pub unsafe fn acquire(&mut self) -> Result<SurfaceStatus> {
        let device = &self.gpu.raw;
        // SAFETY: the caller's promise, by which the fence is unsignalled and not in use.
        unsafe {
            // An image that no longer suits the window still works, and its present says so again.
            match self.calls.acquire_next_image(self.raw, PATIENCE, vk::Semaphore::null(), self.fence) {
                Ok((index, _suboptimal)) => self.acquired = index,
                Err(code) => return status(code),
            }
            PRESENT.check(device.wait_for_fences(&[self.fence], true, u64::MAX))?;
            PRESENT.check(device.reset_fences(&[self.fence]))?;
        }
        Ok(SurfaceStatus::Ready)
    }

    /// # Safety
    /// As [`Commands::copy_to_surface`](rhi_core::backend::Commands::copy_to_surface).
    pub unsafe fn copy_from(&self, list: &mut List, texture: &Texture) {
        let (image, copied) = self.images[self.acquired as usize];
        let color = vk::ImageAspectFlags::COLOR;
        let range = vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1);
        let written = ImageLayout::TRANSFER_DST_OPTIMAL;
        let between_writes = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_TRANSFER)
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_stage_mask(Stage::ALL_TRANSFER)
            .dst_access_mask(Access::TRANSFER_WRITE)
            .old_layout(written)
            .new_layout(written)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range);
        let before = between_writes.src_stage_mask(Stage::ALL_COMMANDS).old_layout(ImageLayout::UNDEFINED);
        let after = between_writes.dst_stage_mask(Stage::ALL_COMMANDS).dst_access_mask(Access::NONE);

        let [width, height, _] = texture.shape.size;
        let shared = vk::Extent2D { width: width.min(self.extent.width), height: height.min(self.extent.height) };
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1);
        let copy = vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(shared.into());
        // SAFETY: the caller's promise. The box lies in both images, whose texels are of one size.
        unsafe {
            let depend = |barrier| list.depend(vk::DependencyInfo::default().image_memory_barriers(&[barrier]));
            depend(before);
            if shared != self.extent {
                self.gpu.raw.cmd_clear_color_image(list.current, image, written, &Default::default(), &[range]);
                depend(between_writes);
            }
            self.gpu.raw.cmd_copy_image(list.current, texture.raw, GENERAL, image, written, &[copy]);
            depend(after.new_layout(ImageLayout::PRESENT_SRC_KHR));
        }
        list.signal = Some(copied);
    }

    /// # Safety
    /// A copy to the acquired image has been submitted to `queue`.
    pub unsafe fn present(&self, queue: &Queue) -> Result<SurfaceStatus> {
        let (copied, swapchains, indices) = ([self.images[self.acquired as usize].1], [self.raw], [self.acquired]);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&copied).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the caller's promise, and the queue is held.
        match queue.hold(|queue| unsafe { self.calls.queue_present(queue, &info) }) {
            // Android says this of every frame that it has to rotate.
            Ok(suboptimal) if suboptimal && !cfg!(target_os = "android") => Ok(SurfaceStatus::Outdated),
            Ok(_) => Ok(SurfaceStatus::Ready),
            Err(code) => status(code),
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: the queue has no work that uses them, and destroying a null fence does nothing.
        unsafe {
            self.calls.destroy_swapchain(self.raw, None);
            self.gpu.raw.destroy_fence(self.fence, None);
            self.images.iter().for_each(|&(_, semaphore)| self.gpu.raw.destroy_semaphore(semaphore, None));
        }
    }
}
