//! What an example sees of its runner.

use std::cell::Cell;
use std::ops::Deref;
use std::path::PathBuf;

use anyhow::Result;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec2, Vec3};
use rhi_core::draw::{Frame, Renderer, Target, TargetDesc};

/// What an example is set up with.
pub struct App {
    /// The renderer, on the backend that was asked for.
    pub gpu: Renderer,
    /// The file that was named, if the example takes one.
    pub file: Option<File>,
    screen: TargetDesc,
}

/// A file that an example was asked to open.
pub struct File {
    /// Where it is.
    pub path: PathBuf,
    /// What it holds.
    pub bytes: Vec<u8>,
    /// Reads a file by its path from this one's folder.
    pub read_beside: Box<ReadFile>,
}

type ReadFile = dyn Fn(&str) -> Result<Vec<u8>>;
type DrawFrame = dyn FnMut(&mut Frame, &Screen) -> Result<()>;

/// What a frame is drawn to, and what has happened since the example began. It dereferences to its target.
pub struct Screen {
    pub(crate) target: Target,
    /// In seconds.
    pub time: f32,
    /// The radians that dragging has turned the camera by. `orbit` keeps it short of the poles.
    turn: Cell<Vec2>,
    /// How many steps of the wheel the camera has come nearer.
    zoom: f32,
}

/// An example that is set up.
pub struct Running {
    gpu: Renderer,
    pub(crate) screen: Screen,
    draw: Box<DrawFrame>,
}

impl App {
    pub(crate) fn new(gpu: Renderer, [width, height]: [u32; 2], file: Option<File>) -> Self {
        Self { gpu, file, screen: TargetDesc::new(width, height).label("screen") }
    }

    /// Draws every frame with `draw`, to a screen that has depth and four samples.
    pub fn each_frame(self, draw: impl FnMut(&mut Frame, &Screen) -> Result<()> + 'static) -> Result<Running> {
        Self { screen: self.screen.depth().samples(4), ..self }.each_flat_frame(draw)
    }

    /// Draws every frame with `draw`, to a screen that has colour alone.
    pub fn each_flat_frame(self, draw: impl FnMut(&mut Frame, &Screen) -> Result<()> + 'static) -> Result<Running> {
        let screen = Screen { target: self.gpu.target(&self.screen)?, time: 0.0, turn: Cell::default(), zoom: 0.0 };
        Ok(Running { gpu: self.gpu, screen, draw: Box::new(draw) })
    }
}

impl Running {
    /// Draws and submits the frame of this moment.
    pub(crate) fn frame(&mut self, time: f32) -> Result<()> {
        self.screen.time = time;
        let mut frame = self.gpu.frame();
        (self.draw)(&mut frame, &self.screen)?;
        frame.submit()?;
        Ok(())
    }
}

impl Screen {
    /// The angle from the top to the bottom of the camera's view.
    pub const FIELD: f32 = std::f32::consts::FRAC_PI_4;

    /// Notes a drag, in heights of the window.
    pub(crate) fn drag(&mut self, by: Vec2) {
        *self.turn.get_mut() += 3.0 * by;
    }

    /// Notes steps of the wheel away from the user. Those past either end are forgotten.
    pub(crate) fn wheel(&mut self, steps: f32) {
        self.zoom = (self.zoom + steps).clamp(-20.0, 30.0);
    }

    /// The eye and the world-to-clip matrix of a camera that looks at the origin. It starts from
    /// these angles in radians and this distance; dragging turns it, and the wheel moves it nearer.
    pub fn orbit(&self, around: f32, above: f32, distance: f32) -> (Vec3, Mat4) {
        self.turn.update(|turn| turn.with_y(turn.y.clamp(-1.5 - above, 1.5 - above)));
        let (around, above) = (around - self.turn.get().x, above + self.turn.get().y);
        let reach = distance * 0.9f32.powf(self.zoom);
        let eye = reach * Vec3::new(around.sin() * above.cos(), above.sin(), around.cos() * above.cos());
        let projection =
            directx::perspective(Self::FIELD, self.aspect_ratio(), reach / 50.0, 20.0 * reach.max(distance));
        (eye, projection * view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y))
    }
}

impl Deref for Screen {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}

#[cfg(test)]
mod tests {
    use rhi_core::backend::Null;
    use rhi_core::{Device, Options};

    use super::*;

    #[test]
    fn the_camera_comes_back_at_once_from_past_its_ends() -> Result<()> {
        let gpu = Renderer::new(&Device::new(Box::new(Null::new()), &Options::default())?);
        let mut screen = App::new(gpu, [4, 4], None).each_flat_frame(|_, _| Ok(()))?.screen;
        screen.wheel(-200.0);
        screen.drag(10.0 * Vec2::Y);
        screen.orbit(0.0, 0.3, 2.0);
        screen.wheel(20.0);
        screen.drag(-0.5 * Vec2::Y);
        let (eye, _) = screen.orbit(0.0, 0.3, 2.0);
        assert!(eye.abs_diff_eq(2.0 * Vec3::Z, 1e-5), "{eye}");
        Ok(())
    }
}
