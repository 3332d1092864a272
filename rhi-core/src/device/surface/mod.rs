//! Windows.
//!
//! A user draws to a texture that the surface owns, and presenting copies it to the window. The
//! window's own images are lent only between an acquire and a present, and are gone after a resize.
//! No user ever holds one, so a frame that is kept, bound or drawn to late needs no rule, and no
//! command pays for a check. An image is also acquired only once the frame's work is on its way.

mod desc;
mod format;
mod native;

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

pub use desc::SurfaceDesc;

use self::native::NativeSurface;
use super::queue::CAN_BLOCK;
use super::{Device, Texture, TextureDesc};
use crate::backend::{SurfaceInfo, SurfaceStatus};
use crate::error::{Subject, error, require};
use crate::{Format, PresentMode, Result, WindowHandles};

/// A frame is skipped after this many tries at a window that keeps changing.
const TRIES: usize = 3;

/// A window or canvas to show frames in. It keeps the window alive, and lets go when dropped.
///
/// ```no_run
/// # use rhi_core::*;
/// # fn run(device: Device, window: impl WindowHandles, size: [u32; 2]) -> Result<()> {
/// let mut surface = device.surface(window, &SurfaceDesc::new())?;
/// if let Some(frame) = surface.frame(size)? {
///     let mut encoder = device.encoder();
///     encoder.render(frame.cleared(Color::BLACK)).end()?;
///     device.submit(encoder)?;
///     frame.present()?;
/// }
/// # Ok(()) }
/// ```
pub struct Surface {
    /// `None` from when it is lost until it is made again.
    native: Option<NativeSurface>,
    window: Arc<dyn WindowHandles>,
    texture: Texture,
    image_format: Format,
    present_mode: PresentMode,
    offered_modes: Vec<PresentMode>,
    frames_in_flight: u32,
    /// The serials that end the last frames, the oldest first.
    in_flight: VecDeque<u64>,
}

impl Device {
    /// Makes a surface on a window, which has no other. On Apple's systems, call it on the main thread.
    pub fn surface(&self, window: impl WindowHandles, desc: &SurfaceDesc) -> Result<Surface> {
        let SurfaceDesc { label, present_mode, srgb, frames_in_flight } = *desc;
        let subject = Subject("create surface", label);
        require!((1..=3).contains(&frames_in_flight), InvalidSize, subject,
            "{frames_in_flight} frames in flight were asked for."; "Ask for 1, 2 or 3.");
        let window: Arc<dyn WindowHandles> = Arc::new(window);
        window.display_handle().and(window.window_handle()).map_err(|cause| {
            error!(UnusableWindow, subject, "the window gives no handle: {cause}.";
                "Make the surface once the window is open, on the thread that opened it.")
        })?;
        let (native, support) = NativeSurface::new(self, &window)?;
        let format = format::of_frames(&support, srgb);
        let formats = format.and_then(|format| Some((format, format::of_images(&support, format)?)));
        let (format, image_format) = formats.ok_or_else(|| {
            error!(UnusableWindow, subject, "this adapter cannot show 8-bit colour in the window.";
                "Choose the adapter that drives the display, with `Options::adapter`.")
        })?;
        Ok(Surface {
            native: Some(native),
            window,
            texture: self.texture(&TextureDesc::target(format, 1, 1).label(label))?,
            image_format,
            present_mode,
            offered_modes: support.present_modes,
            frames_in_flight,
            in_flight: VecDeque::new(),
        })
    }
}

impl Surface {
    /// The format of its frames, which never changes.
    pub fn format(&self) -> Format {
        self.texture.format()
    }

    /// The mode in use: the one asked for, or what stands in for it in this window.
    pub fn present_mode(&self) -> PresentMode {
        self.present_mode.among(&self.offered_modes)
    }

    /// Changes how frames are paced, from the next one on.
    pub fn set_present_mode(&mut self, present_mode: PresentMode) {
        self.present_mode = present_mode;
    }

    /// The device that made it.
    pub fn device(&self) -> &Device {
        self.texture.device()
    }

    /// Starts a frame of the window's present `size` in pixels, such as winit's `inner_size()`.
    ///
    /// It first waits until there is room for another frame in flight. It gives `None` for a frame
    /// to skip: when a side is 0, as in a minimised window, and in a browser in place of waiting.
    pub fn frame(&mut self, size: impl Into<[u32; 2]>) -> Result<Option<SurfaceFrame<'_>>> {
        let [width, height] = size.into();
        if width == 0 || height == 0 || !self.make_room()? {
            return Ok(None);
        }
        if [width, height] != [self.texture.width(), self.texture.height()] {
            let desc = TextureDesc::target(self.format(), width, height).label(self.texture.label());
            self.texture = self.device().texture(&desc)?;
        }
        Ok(Some(SurfaceFrame(self)))
    }

    fn make_room(&mut self) -> Result<bool> {
        let queue = &self.texture.device().0.queue;
        let completed = queue.poll()?;
        self.in_flight.retain(|&serial| serial > completed);
        if self.in_flight.len() >= self.frames_in_flight as usize {
            if !CAN_BLOCK {
                return Ok(false);
            }
            queue.wait(self.in_flight[0])?;
            self.in_flight.pop_front();
        }
        Ok(true)
    }

    fn show(&mut self) -> Result<bool> {
        for _ in 0..TRIES {
            let native = match &mut self.native {
                Some(native) => native,
                // A suspended application has no window until it resumes.
                None if self.window.window_handle().is_err() => break,
                lost => {
                    let (native, support) = NativeSurface::new(self.texture.device(), &self.window)?;
                    self.image_format = format::of_images(&support, self.texture.format()).ok_or_else(|| {
                        error!(UnusableWindow, Subject("present", self.texture.label()),
                            "the window no longer shows {:?}.", self.texture.format(); "Make a new surface.")
                    })?;
                    self.offered_modes = support.present_modes;
                    lost.insert(native)
                }
            };
            let info = SurfaceInfo {
                size: [self.texture.width(), self.texture.height()],
                format: self.texture.format(),
                image_format: self.image_format,
                present_mode: self.present_mode.among(&self.offered_modes),
                frames_in_flight: self.frames_in_flight,
            };
            let (status, shown) = native.show(&self.texture, &info)?;
            if status == SurfaceStatus::Lost {
                self.native = None;
            }
            if shown || status == SurfaceStatus::Hidden {
                return Ok(shown);
            }
        }
        Ok(false)
    }
}

impl std::fmt::Debug for Surface {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Surface").field(&self.texture.label()).finish()
    }
}

/// One frame of a [`Surface`]: an ordinary [`Texture`], to draw to, bind, copy and read.
///
/// It starts with what the last frame left, or with zeros after a change of size. Dropping it shows
/// nothing. A clone of its texture may be kept and used for any length of time; it is the texture
/// of later frames too, until the size changes.
#[derive(Debug)]
#[must_use = "a frame is shown only if it is presented"]
pub struct SurfaceFrame<'a>(&'a mut Surface);

impl SurfaceFrame<'_> {
    /// Its texture.
    pub fn texture(&self) -> &Texture {
        &self.0.texture
    }

    /// Shows the texture as the work submitted so far leaves it. Its alpha is ignored.
    ///
    /// Returns false if the window took no frame, because it is hidden or in the middle of a change.
    pub fn present(self) -> Result<bool> {
        self.0.show()
    }
}

impl Deref for SurfaceFrame<'_> {
    type Target = Texture;

    fn deref(&self) -> &Texture {
        self.texture()
    }
}

impl Drop for SurfaceFrame<'_> {
    // A frame that is not shown still counts, so that a hidden window queues no more than a visible one.
    fn drop(&mut self) {
        let (_, last_serial) = self.0.device().0.queue.totals();
        self.0.in_flight.push_back(last_serial);
    }
}
