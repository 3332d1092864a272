//! The description of a surface.

use crate::PresentMode;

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
