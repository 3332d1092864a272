//! A backend's surface, and the order of the calls that show a texture in it.

use std::sync::Arc;

use crate::backend::{RawSurface, SurfaceInfo, SurfaceStatus, SurfaceSupport};
use crate::device::region::Texels;
use crate::device::{Device, Texture};
use crate::hazard::Role;
use crate::{Result, WindowHandles};

pub(super) struct NativeSurface {
    raw: RawSurface,
    /// How it is configured, if it can be acquired from as it is.
    configured: Option<SurfaceInfo>,
    device: Device,
}

impl NativeSurface {
    pub fn new(device: &Device, window: &Arc<dyn WindowHandles>) -> Result<(Self, SurfaceSupport)> {
        let gpu = device.gpu();
        let (raw, support) = gpu.created(gpu.backend.create_surface(window))?;
        Ok((Self { raw, configured: None, device: device.clone() }, support))
    }

    /// Tries once to show `texture`, which is this device's and matches `info`. Gives the window's
    /// last answer, and whether it was handed the frame.
    pub fn show(&mut self, texture: &Texture, info: &SurfaceInfo) -> Result<(SurfaceStatus, bool)> {
        let device = &self.device;
        let backend = &device.gpu().backend;
        let noted = |result: Result<SurfaceStatus>| result.map_err(|error| device.gpu().note_loss(error));
        // It stays unset on every early return, each of which may leave an image acquired.
        let renew = (self.configured.take() != Some(*info)).then_some(info);
        // SAFETY: the surface supports `info`, and each list that copied to it is submitted or reset.
        // Unless it is renewed, it has no image acquired.
        let mut status = noted(unsafe { backend.acquire(self.raw, renew) })?;
        let acquired = status == SurfaceStatus::Ready;
        if acquired {
            let mut encoder = device.labeled_encoder("present");
            let recorder = encoder.recorder()?;
            recorder.before_transfer(&[Texels::level(&texture.inner, 0).access(Role::Read)]);
            // SAFETY: the list is recording, an image is acquired, and the texture matches `info`.
            unsafe { recorder.commands.copy_to_surface(texture.inner.raw, self.raw) };
            device.submit(encoder)?;
            // SAFETY: the copy to the acquired image has been submitted.
            status = noted(unsafe { backend.present(self.raw) })?;
        }
        self.configured = matches!(status, SurfaceStatus::Ready | SurfaceStatus::Hidden).then_some(*info);
        Ok((status, acquired && status != SurfaceStatus::Lost))
    }
}

impl Drop for NativeSurface {
    // It does not wait for tickets, so that the window closes now, and on this thread.
    fn drop(&mut self) {
        // SAFETY: no list that uses it is recording, and the backend waits for those that run.
        unsafe { self.device.gpu().destroy(self.raw) };
    }
}
