//! Surfaces. A frame is drawn to the window, since some windows cannot be copied to.

use std::sync::Arc;

use parking_lot::Mutex;
use rhi_core::backend::failure::unusable_window;
use rhi_core::backend::{RawSurface, SurfaceInfo, SurfaceStatus, SurfaceSupport};
use rhi_core::{PresentMode, Result, WindowHandles};

use crate::blit::Blit;
use crate::convert;
use crate::device::Context;
use crate::faults::refused;
use crate::texture::Texture;

const PRESENT: &str = "present";

const MODES: [(PresentMode, wgpu::PresentMode); 3] = [
    (PresentMode::Fifo, wgpu::PresentMode::Fifo),
    (PresentMode::Mailbox, wgpu::PresentMode::Mailbox),
    (PresentMode::Immediate, wgpu::PresentMode::Immediate),
];

pub(crate) struct Surface {
    // Before the surface, so that an acquired image is given back first.
    state: Mutex<State>,
    raw: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
}

#[derive(Default)]
struct State {
    /// Draws in the format of the frames.
    blit: Option<Blit>,
    acquired: Option<wgpu::SurfaceTexture>,
    suboptimal: bool,
}

impl Surface {
    pub fn new(
        instance: &wgpu::Instance,
        adapter: &wgpu::Adapter,
        window: &Arc<dyn WindowHandles>,
    ) -> Result<(Self, SurfaceSupport)> {
        let raw = instance.create_surface(window.clone()).map_err(|cause| unusable_window(format_args!("{cause}.")))?;
        let caps = raw.get_capabilities(adapter);
        if caps.formats.is_empty() {
            return Err(unusable_window("this adapter cannot present to the window."));
        }
        let modes = MODES.iter().filter(|(_, theirs)| caps.present_modes.contains(theirs));
        let support = SurfaceSupport {
            formats: caps.formats.iter().copied().filter_map(convert::core_format).collect(),
            // A canvas has sRGB formats only as views.
            takes_twins: adapter
                .get_downlevel_capabilities()
                .flags
                .contains(wgpu::DownlevelFlags::SURFACE_VIEW_FORMATS),
            present_modes: modes.map(|(ours, _)| *ours).collect(),
        };
        Ok((Self { state: Mutex::default(), raw, adapter: adapter.clone() }, support))
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    pub unsafe fn of<'a>(handle: RawSurface) -> &'a Self {
        // SAFETY: this backend's surface handles hold this type.
        unsafe { handle.data() }
    }

    fn configure(&self, context: &Context, info: &SurfaceInfo) -> Result<SurfaceStatus> {
        let Context { device, faults } = context;
        let mut state = self.state.lock();
        faults.catch(PRESENT, "", || state.acquired = None)?;
        let (format, view) = (convert::format(info.image_format)?, convert::format(info.format)?);
        if !self.raw.get_capabilities(&self.adapter).formats.contains(&format) {
            return Ok(SurfaceStatus::Lost);
        }
        if state.blit.as_ref().is_none_or(|blit| blit.format != view) {
            state.blit = Some(Blit::new(context, view)?);
        }
        let config = wgpu::SurfaceConfiguration {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            format,
            color_space: wgpu::SurfaceColorSpace::Auto,
            width: info.size[0],
            height: info.size[1],
            present_mode: MODES.iter().find(|(ours, _)| *ours == info.present_mode).unwrap_or(&MODES[0]).1,
            desired_maximum_frame_latency: info.frames_in_flight,
            alpha_mode: wgpu::CompositeAlphaMode::Auto,
            view_formats: if view == format { Vec::new() } else { vec![view] },
        };
        faults.catch(PRESENT, "", || self.raw.configure(device, &config))?;
        Ok(SurfaceStatus::Ready)
    }

    pub fn acquire(&self, context: &Context, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus> {
        use wgpu::CurrentSurfaceTexture as Current;
        let status = renew.map_or(Ok(SurfaceStatus::Ready), |info| self.configure(context, info))?;
        if status != SurfaceStatus::Ready {
            return Ok(status);
        }
        let mut state = self.state.lock();
        context.faults.catch(PRESENT, "", || {
            let current = self.raw.get_current_texture();
            state.suboptimal = matches!(current, Current::Suboptimal(_));
            match current {
                Current::Success(image) | Current::Suboptimal(image) => {
                    state.acquired = Some(image);
                    SurfaceStatus::Ready
                }
                Current::Timeout | Current::Occluded => SurfaceStatus::Hidden,
                Current::Outdated => SurfaceStatus::Outdated,
                Current::Lost | Current::Validation => SurfaceStatus::Lost,
            }
        })
    }

    pub fn copy_from(&self, context: &Context, encoder: &mut wgpu::CommandEncoder, texture: &Texture) -> Result<()> {
        let State { blit: Some(blit), acquired: Some(image), .. } = &*self.state.lock() else {
            return Err(refused(PRESENT, "", "no image is acquired."));
        };
        context.faults.catch(PRESENT, "", || blit.record(&context.device, encoder, &texture.raw, &image.texture))
    }

    pub fn present(&self, context: &Context, queue: &wgpu::Queue) -> Result<SurfaceStatus> {
        let mut state = self.state.lock();
        let image = state.acquired.take().ok_or_else(|| refused(PRESENT, "", "no image is acquired."))?;
        context.faults.catch(PRESENT, "", || queue.present(image))?;
        Ok(if state.suboptimal { SurfaceStatus::Outdated } else { SurfaceStatus::Ready })
    }
}
