//! What is refused before any window is needed. Real windows are tested where there is a display.

use rhi_core::raw_window_handle::{DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle};
use rhi_core::{Rule, SurfaceDesc};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(group, a_window_without_a_handle_is_refused, frames_in_flight_are_1_to_3);
}

struct Closed;

impl HasWindowHandle for Closed {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        Err(HandleError::Unavailable)
    }
}

impl HasDisplayHandle for Closed {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::web())
    }
}

async fn a_window_without_a_handle_is_refused(cx: &Cx) -> Outcome {
    cx.refused_naming(cx.surface(Closed, &SurfaceDesc::new().label("map")), Rule::UnusableWindow, &["map"])?;
    cx.still_works().await
}

async fn frames_in_flight_are_1_to_3(cx: &Cx) -> Outcome {
    cx.refused(cx.surface(Closed, &SurfaceDesc::new().frames_in_flight(0)), Rule::InvalidSize)?;
    cx.refused(cx.surface(Closed, &SurfaceDesc::new().frames_in_flight(4)), Rule::InvalidSize)
}
