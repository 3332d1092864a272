//! The window and its events.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::Vec2;
use rhi_core::{Device, Surface, SurfaceDesc};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use super::Args;
use crate::Running;

/// How many pixels of a touchpad count as one step of a wheel.
const PIXELS_A_STEP: f32 = 40.0;

struct Viewer<'a> {
    device: &'a Device,
    args: &'a Args,
    running: Running,
    window: Option<(Surface, Arc<Window>)>,
    start: Instant,
    frames: u64,
    pointer: Option<Vec2>,
    dragging: bool,
    outcome: Result<()>,
}

/// Draws frames in a window until it is closed.
pub fn show(device: &Device, running: Running, args: &Args) -> Result<()> {
    let events = EventLoop::new().context("cannot open a window, but `--png FILE` needs none")?;
    let (start, outcome) = (Instant::now(), Ok(()));
    let mut viewer =
        Viewer { device, args, running, window: None, start, frames: 0, pointer: None, dragging: false, outcome };
    events.run_app(&mut viewer)?;
    viewer.outcome
}

impl Viewer<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let program = std::env::current_exe()?;
        let attributes = Window::default_attributes()
            .with_title(program.file_stem().unwrap_or_default().to_string_lossy())
            .with_inner_size(PhysicalSize::<u32>::from(self.args.size));
        let window = Arc::new(events.create_window(attributes)?);
        window.request_redraw();
        self.window = Some((self.device.surface(window.clone(), &SurfaceDesc::new())?, window));
        Ok(())
    }

    fn draw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((surface, window)) = &mut self.window else { return Ok(()) };
        // A minimised window asks for no more frames until its size changes.
        let Some(shown) = surface.frame(window.inner_size())? else { return Ok(()) };
        self.running.screen.target.attach(&shown)?;
        self.running.frame(self.args.time + self.start.elapsed().as_secs_f32())?;
        window.pre_present_notify();
        shown.present()?;
        window.request_redraw();
        self.frames += 1;
        if Some(self.frames) == self.args.frames {
            events.exit();
        }
        Ok(())
    }

    fn stop_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for Viewer<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            let outcome = self.open(events);
            self.stop_on_error(events, outcome);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((_, window)) = &self.window else { return };
        let screen = &mut self.running.screen;
        match event {
            WindowEvent::CloseRequested
            | WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key: Key::Named(NamedKey::Escape), .. }, ..
            } => events.exit(),
            WindowEvent::Resized(_) => window.request_redraw(),
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => self.dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::from_array(position.cast::<f32>().into());
                if let (Some(before), true) = (self.pointer.replace(now), self.dragging) {
                    screen.drag((now - before) / screen.size()[1] as f32);
                }
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, steps), .. } => screen.wheel(steps),
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                screen.wheel(by.y as f32 / PIXELS_A_STEP)
            }
            WindowEvent::RedrawRequested if !events.exiting() => {
                let outcome = self.draw(events);
                self.stop_on_error(events, outcome);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface goes while the connection to the display is still open.
        self.window = None;
    }
}
