//! What a user says about a window.

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

/// Anything with `raw-window-handle`'s two handles, such as an `Arc<winit::window::Window>`.
pub trait WindowHandles: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static> WindowHandles for T {}

/// How frames are paced. A window that lacks a mode uses the nearest one above it in this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PresentMode {
    /// Each frame waits its turn for the display's refresh. Every window has it.
    #[default]
    Fifo,
    /// Nothing waits, and each refresh shows the newest frame.
    Mailbox,
    /// Nothing waits, and a frame is shown at once, so it may tear.
    Immediate,
}

impl PresentMode {
    /// This mode, or the one of `offered` that stands in for it.
    pub(super) fn among(self, offered: &[Self]) -> Self {
        match self {
            _ if offered.contains(&self) => self,
            Self::Immediate => Self::Mailbox.among(offered),
            Self::Mailbox | Self::Fifo => Self::Fifo,
        }
    }
}

/// Describes a surface. By default its frames are sRGB, in step with the display, and two in flight.
#[derive(Clone, Copy, Debug)]
pub struct SurfaceDesc<'a> {
    pub(super) label: &'a str,
    pub(super) present_mode: PresentMode,
    pub(super) srgb: bool,
    pub(super) frames_in_flight: u32,
}

impl Default for SurfaceDesc<'_> {
    fn default() -> Self {
        Self { label: "window", present_mode: PresentMode::Fifo, srgb: true, frames_in_flight: 2 }
    }
}

impl<'a> SurfaceDesc<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names it and its frames in errors and debuggers.
    pub fn label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Sets how frames are paced.
    pub fn present_mode(self, present_mode: PresentMode) -> Self {
        Self { present_mode, ..self }
    }

    /// Gives frames a plain format, for shaders that write values which are already encoded.
    pub fn without_srgb(self) -> Self {
        Self { srgb: false, ..self }
    }

    /// Sets how many frames, from 1 to 3, the GPU may have unfinished. Fewer answer input sooner.
    pub fn frames_in_flight(self, frames_in_flight: u32) -> Self {
        Self { frames_in_flight, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::PresentMode::*;

    #[test]
    fn a_missing_mode_never_falls_back_to_one_that_tears() {
        assert_eq!(Mailbox.among(&[Immediate, Fifo]), Fifo);
        assert_eq!(Immediate.among(&[Mailbox, Fifo]), Mailbox);
        assert_eq!(Immediate.among(&[Fifo]), Fifo);
        assert_eq!(Immediate.among(&[Fifo, Immediate]), Immediate);
    }
}
