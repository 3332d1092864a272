//! What the core and a backend tell each other about a window.

use crate::{Format, PresentMode};

/// What a window can show.
#[derive(Clone, Debug)]
pub struct SurfaceSupport {
    /// The formats that its images can have, whose bytes it shows as sRGB. Of those with the sRGB
    /// curve, and of those without, the one that it prefers comes first.
    pub formats: Vec<Format>,
    /// Whether a texture can also be copied to an image of its format's [twin](Format::twin).
    pub takes_twins: bool,
    /// The ways in which it can be paced. [`PresentMode::Fifo`] always works.
    pub present_modes: Vec<PresentMode>,
}

/// The images that a surface is to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SurfaceInfo {
    /// The width and height of the textures that it shows: neither is 0, or past the limits.
    pub size: [u32; 2],
    /// Their format.
    pub format: Format,
    /// The format of its images: one of its own, which is that of the textures or its twin.
    pub image_format: Format,
    /// A mode that the surface supports.
    pub present_mode: PresentMode,
    /// The most frames that the core queues: 1 to 3.
    pub frames_in_flight: u32,
}

/// How a window answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurfaceStatus {
    /// The call did its job.
    Ready,
    /// The window takes no frame now, because it is minimised or covered.
    Hidden,
    /// The window has changed, so its surface needs new images.
    Outdated,
    /// The surface is of no more use, so it must be destroyed and made again.
    Lost,
}

/// Whether the environment names any way to a Wayland display. Where it does not, a backend leaves
/// Wayland's extension off, because Mesa would try to connect and print an error.
pub fn may_have_wayland() -> bool {
    ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_RUNTIME_DIR"].iter().any(|name| std::env::var_os(name).is_some())
}
