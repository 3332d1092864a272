//! An X server of the tests' own, with winit's event loop on a thread.

use std::io::{BufRead, BufReader};
use std::num::NonZeroU32;
use std::process::{Command, Stdio};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rhi_core::raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle, XcbDisplayHandle, XcbWindowHandle,
};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy};
use winit::platform::x11::EventLoopBuilderExtX11;
use winit::window::{Window, WindowId};
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::xcb_ffi::XCBConnection;

const INSTALL: &str = "The tests of windows need Xvfb and the libraries that winit loads. On Debian and Ubuntu: \
                       `apt install xvfb libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0`";

type Request = ([u32; 2], mpsc::Sender<Window>);

pub struct Desktop {
    events: EventLoopProxy<Request>,
    connection: Arc<XCBConnection>,
}

/// The desktop, for one test at a time, so that no window covers another's. Call it first of all.
pub fn desktop() -> MutexGuard<'static, Desktop> {
    static DESKTOP: LazyLock<Mutex<Desktop>> = LazyLock::new(|| Mutex::new(Desktop::start()));
    DESKTOP.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Opener;

impl ApplicationHandler<Request> for Opener {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}

    fn user_event(&mut self, events: &ActiveEventLoop, ([width, height], reply): Request) {
        let attributes = Window::default_attributes().with_inner_size(PhysicalSize::new(width, height));
        reply.send(events.create_window(attributes).unwrap()).unwrap();
    }
}

impl Desktop {
    #[expect(clippy::zombie_processes, reason = "the server ends by itself after this process, its last client")]
    fn start() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-terminate"];
        let mut server =
            Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect(INSTALL);
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect(INSTALL).unwrap();
        // SAFETY: every other test is waiting for the desktop, so none reads the environment.
        unsafe { std::env::set_var("DISPLAY", format!(":{number}")) };
        let connection = Arc::new(XCBConnection::connect(None).expect(INSTALL).0);

        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let events = EventLoop::with_user_event().with_x11().with_any_thread(true).build().expect(INSTALL);
            sender.send(events.create_proxy()).unwrap();
            events.run_app(&mut Opener).unwrap();
        });
        Self { events: receiver.recv().expect(INSTALL), connection }
    }

    pub fn window(&self, size: [u32; 2]) -> Arc<Window> {
        let (reply, opened) = mpsc::channel();
        self.events.send_event((size, reply)).unwrap();
        Arc::new(opened.recv().unwrap())
    }

    /// The same window through XCB's handles, where winit gives Xlib's.
    pub fn through_xcb(&self, window: &Arc<Window>) -> XcbWindow {
        XcbWindow(self.connection.clone(), window.clone())
    }

    /// What the server has in the window, as rows of red, green and blue.
    pub fn screenshot(&self, window: &Window) -> image::RgbImage {
        let PhysicalSize { width, height } = window.inner_size();
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, id(window), 0, 0, width as _, height as _, !0);
        let pixels = request.unwrap().reply().unwrap().data;
        image::RgbImage::from_raw(width, height, pixels.chunks(4).flat_map(|p| [p[2], p[1], p[0]]).collect()).unwrap()
    }

    /// Waits until each pixel of the window is within 1 of `expected`. A driver presents in its own time.
    #[track_caller]
    pub fn expect(&self, window: &Window, expected: impl Fn(u32, u32) -> [u8; 3]) {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let shot = self.screenshot(window);
            let near = |got: [u8; 3], wanted: [u8; 3]| (0..3).all(|at| got[at].abs_diff(wanted[at]) <= 1);
            let Some((x, y, got)) = shot.enumerate_pixels().find(|(x, y, got)| !near(got.0, expected(*x, *y))) else {
                return;
            };
            assert!(Instant::now() < deadline, "pixel ({x}, {y}) is {:?}, not {:?}", got.0, expected(x, y));
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

/// Resizes a window. With no window manager, that is done by the time its size is read back.
pub fn resize(window: &Window, [width, height]: [u32; 2]) {
    _ = window.request_inner_size(PhysicalSize::new(width, height));
    assert_eq!(window.inner_size(), PhysicalSize::new(width, height));
}

fn id(window: &Window) -> u32 {
    u64::from(window.id()) as u32
}

pub struct XcbWindow(Arc<XCBConnection>, Arc<Window>);

impl HasDisplayHandle for XcbWindow {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let handle = XcbDisplayHandle::new(NonNull::new(self.0.get_raw_xcb_connection()), 0);
        // SAFETY: `self` keeps the connection open.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}

impl HasWindowHandle for XcbWindow {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: `self` keeps the window open.
        Ok(unsafe { WindowHandle::borrow_raw(XcbWindowHandle::new(NonZeroU32::new(id(&self.1)).unwrap()).into()) })
    }
}
