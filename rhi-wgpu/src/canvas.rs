//! A canvas as a window.

use std::ptr::NonNull;

use wgpu::rwh::{DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WebCanvasWindowHandle, WindowHandle};
use wgpu::web_sys::HtmlCanvasElement;
use wgpu::web_sys::wasm_bindgen::JsValue;

/// A page's canvas, for [`Device::surface`](crate::Device::surface). Each frame sets its size.
#[derive(Clone, Debug)]
pub struct Canvas(pub HtmlCanvasElement);

// SAFETY: this module is built only without atomics, where a program has one thread.
unsafe impl Send for Canvas {}
// SAFETY: as for `Send`.
unsafe impl Sync for Canvas {}

impl HasWindowHandle for Canvas {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let value: &JsValue = &self.0;
        // SAFETY: the pointer is to the canvas's `JsValue`, which lives as long as the borrow.
        Ok(unsafe { WindowHandle::borrow_raw(WebCanvasWindowHandle::new(NonNull::from(value).cast()).into()) })
    }
}

impl HasDisplayHandle for Canvas {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::web())
    }
}
