//! What programs, the device and backends all say about a window.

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
    pub(crate) fn among(self, offered: &[Self]) -> Self {
        match self {
            _ if offered.contains(&self) => self,
            Self::Immediate => Self::Mailbox.among(offered),
            Self::Mailbox | Self::Fifo => Self::Fifo,
        }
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
