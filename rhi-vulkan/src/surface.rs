//! Surfaces: which extensions they need, and what a window can show.

use std::ffi::CStr;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use parking_lot::{Mutex, MutexGuard};
use rhi_core::backend::failure::unusable_window;
use rhi_core::backend::{RawSurface, SurfaceInfo, SurfaceStatus, SurfaceSupport};
use rhi_core::{Error, Format, PresentMode, Result, Rule, WindowHandles};

use crate::device::Gpu;
use crate::failure::Call;
use crate::instance::lists;
use crate::queue::Queue;
use crate::swapchain::{Swapchain, status};

const CREATE: Call = Call("create surface", "");

const MODES: [(PresentMode, vk::PresentModeKHR); 3] = [
    (PresentMode::Fifo, vk::PresentModeKHR::FIFO),
    (PresentMode::Mailbox, vk::PresentModeKHR::MAILBOX),
    (PresentMode::Immediate, vk::PresentModeKHR::IMMEDIATE),
];

/// The instance extensions for every kind of window that `offered` has, since none is open yet.
pub fn extensions(offered: &[vk::ExtensionProperties]) -> Vec<&'static CStr> {
    let wayland = rhi_core::backend::may_have_wayland();
    let all = [
        khr::surface::NAME,
        khr::xlib_surface::NAME,
        khr::xcb_surface::NAME,
        khr::win32_surface::NAME,
        khr::android_surface::NAME,
        ext::metal_surface::NAME,
    ];
    all.into_iter().chain(wayland.then_some(khr::wayland_surface::NAME)).filter(|name| lists(offered, name)).collect()
}

/// A window's surface.
pub struct Surface {
    raw: vk::SurfaceKHR,
    calls: khr::surface::Instance,
    swapchain: Mutex<Option<Swapchain>>,
    /// Keeps the handles valid.
    _window: Arc<dyn WindowHandles>,
}

impl Surface {
    pub fn new(gpu: &Gpu, window: &Arc<dyn WindowHandles>) -> Result<(Self, SurfaceSupport)> {
        let instance = &gpu.instance;
        let display = window.display_handle().map_err(unusable_window)?.as_raw();
        let handle = window.window_handle().map_err(unusable_window)?.as_raw();
        // SAFETY: ash-window's names are static C strings.
        let enabled = |&name: &_| instance.windowing.contains(&unsafe { CStr::from_ptr(name) });
        let known = ash_window::enumerate_required_extensions(display).is_ok_and(|names| names.iter().all(enabled));
        if !known || !gpu.adapter.presents(instance) {
            return Err(unusable_window("this adapter cannot present to this kind of window."));
        }
        // SAFETY: the extensions are enabled, and the handles stay valid while the window is held.
        let raw = unsafe { ash_window::create_surface(instance.entry, &instance.raw, display, handle, None) };
        let raw = raw.map_err(failed)?;
        let calls = khr::surface::Instance::new(instance.entry, &instance.raw);
        let surface = Self { raw, calls, swapchain: Mutex::default(), _window: window.clone() };
        let support = surface.examine(gpu)?;
        Ok((surface, support))
    }

    fn examine(&self, gpu: &Gpu) -> Result<SurfaceSupport> {
        let (calls, adapter) = (&self.calls, gpu.adapter.raw);
        // SAFETY: both are this instance's, and the later queries run only if the first succeeds.
        let (formats, modes) = unsafe {
            if !calls.get_physical_device_surface_support(adapter, gpu.adapter.family, self.raw).map_err(failed)? {
                return Err(unusable_window("this adapter cannot present to the window."));
            }
            let caps = calls.get_physical_device_surface_capabilities(adapter, self.raw).map_err(failed)?;
            if !caps.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST) {
                return Err(unusable_window("this adapter cannot copy to the window."));
            }
            (
                calls.get_physical_device_surface_formats(adapter, self.raw).map_err(failed)?,
                calls.get_physical_device_surface_present_modes(adapter, self.raw).map_err(failed)?,
            )
        };
        let srgb = formats.iter().filter(|offer| offer.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR);
        let ours = |native| Format::ALL.iter().copied().find(|&format| gpu.formats.native(format) == native);
        Ok(SurfaceSupport {
            formats: srgb.filter_map(|offer| ours(offer.format)).collect(),
            takes_twins: true,
            present_modes: MODES.iter().filter(|(_, theirs)| modes.contains(theirs)).map(|(ours, _)| *ours).collect(),
        })
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    pub unsafe fn of<'a>(handle: RawSurface) -> &'a Self {
        // SAFETY: this backend's surface handles hold this type.
        unsafe { handle.data() }
    }

    pub fn swapchain(&self) -> MutexGuard<'_, Option<Swapchain>> {
        self.swapchain.lock()
    }

    /// What the window takes now, and the nearest size to `size` among that. The window may have
    /// changed since the caller measured it, and most must be matched exactly.
    fn fit(&self, gpu: &Gpu, [width, height]: [u32; 2]) -> VkResult<(vk::SurfaceCapabilitiesKHR, vk::Extent2D)> {
        // SAFETY: the adapter supports the surface.
        let caps = unsafe { self.calls.get_physical_device_surface_capabilities(gpu.adapter.raw, self.raw) }?;
        let (least, most) = (caps.min_image_extent, caps.max_image_extent);
        let (width, height) = (width.max(least.width).min(most.width), height.max(least.height).min(most.height));
        Ok((caps, vk::Extent2D { width, height }))
    }

    /// # Safety
    /// As [`Backend::acquire`](rhi_core::backend::Backend::acquire) with `renew`.
    unsafe fn configure(&self, gpu: &Arc<Gpu>, queue: &Queue, info: &SurfaceInfo) -> Result<SurfaceStatus> {
        let mut swapchain = self.swapchain();
        if swapchain.is_some() {
            queue.drain()?;
        }
        // A swapchain that is named as the old one is retired even if the new one fails.
        let old = swapchain.take();
        let (caps, extent) = match self.fit(gpu, info.size) {
            Ok(fit) => fit,
            Err(code) => return status(code),
        };
        if extent.width == 0 || extent.height == 0 {
            return Ok(SurfaceStatus::Hidden);
        }
        let most_images = if caps.max_image_count == 0 { u32::MAX } else { caps.max_image_count };
        let upright = vk::SurfaceTransformFlagsKHR::IDENTITY;
        // The lowest bit is the opaque mode, where there is one.
        let alpha = 1 << caps.supported_composite_alpha.as_raw().trailing_zeros().min(3);
        let mode = MODES.iter().find(|(ours, _)| *ours == info.present_mode).unwrap_or(&MODES[0]).1;
        let create = vk::SwapchainCreateInfoKHR::default()
            .surface(self.raw)
            .min_image_count((info.frames_in_flight + 1).max(caps.min_image_count).min(most_images))
            .image_format(gpu.formats.native(info.image_format))
            .image_color_space(vk::ColorSpaceKHR::SRGB_NONLINEAR)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(if caps.supported_transforms.contains(upright) { upright } else { caps.current_transform })
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha))
            .present_mode(mode)
            .clipped(true)
            .old_swapchain(old.as_ref().map_or(vk::SwapchainKHR::null(), |old| old.raw));
        // SAFETY: every setting is one that the surface reported.
        match unsafe { Swapchain::new(gpu, &create, info.size) } {
            Ok(new) => *swapchain = Some(new),
            Err(code) => return status(code),
        }
        Ok(SurfaceStatus::Ready)
    }

    /// # Safety
    /// As [`Backend::acquire`](rhi_core::backend::Backend::acquire).
    pub unsafe fn acquire(&self, gpu: &Arc<Gpu>, queue: &Queue, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus> {
        // SAFETY: the caller's promise.
        let status = renew.map_or(Ok(SurfaceStatus::Ready), |info| unsafe { self.configure(gpu, queue, info) })?;
        if status != SurfaceStatus::Ready {
            return Ok(status);
        }
        let Some(swapchain) = &mut *self.swapchain() else { return Ok(SurfaceStatus::Outdated) };
        // Not every driver says when the window gets to the size that the caller gave.
        let Swapchain { extent, wanted, .. } = *swapchain;
        if [extent.width, extent.height] != wanted && !self.fit(gpu, wanted).is_ok_and(|(_, fit)| fit == extent) {
            return Ok(SurfaceStatus::Outdated);
        }
        // SAFETY: the caller's promise.
        let mut acquire = || unsafe { swapchain.acquire() };
        // The validation layer forgets an acquire that overlaps another thread's submission.
        if gpu.instance.messenger.is_some() { queue.hold(|_| acquire()) } else { acquire() }
    }

    /// Frees it once the queue has finished with it.
    pub fn destroy(self, queue: &Queue) {
        if self.swapchain().is_some() && queue.drain().is_err_and(|error| error.rule() != Rule::DeviceLost) {
            // Work that cannot be waited for may still be running, so its images must stay.
            std::mem::forget(self);
        }
    }
}

fn failed(code: vk::Result) -> Error {
    match CREATE.failed(code) {
        error if error.rule() == Rule::Driver => unusable_window(error.problem()),
        error => error,
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        *self.swapchain.get_mut() = None;
        // SAFETY: its swapchain is gone, and the backend's instance outlives every object.
        unsafe { self.calls.destroy_surface(self.raw, None) };
    }
}
