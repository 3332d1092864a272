//! 100,000 cubes, each a draw of its own, through one uniforms object.

use examples::shapes;
use glam::{Mat4, Vec3, vec3};
use rhi_core::{Color, Cull};

const COLUMNS: u32 = 400;
const ROWS: u32 = 250;

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let program = app.gpu.program(include_str!("objects.wgsl"))?.cull(Cull::Back);
        let cube = shapes::cube();
        let mesh = program.vertices().with("position", &cube.positions)?.with("normal", &cube.normals)?;
        let indices = app.gpu.indices(&cube.indices)?;
        let (mut camera, mut object) = (program.uniforms("camera")?, program.uniforms("object")?);
        // Names work here too, and cost a lookup each time.
        let (model, color) = (object.layout().field("model")?, object.layout().field("color")?);

        app.each_frame(move |frame, screen| {
            camera.set(.., screen.orbit(0.5, 0.42, 60.0).1)?;
            let mut pass = frame.clear(screen, Color::rgb(0.01, 0.012, 0.03))?;
            for number in 0..COLUMNS * ROWS {
                // A GPU needs no second pass, but Mesa 26's software driver does: see docs/drawing.md.
                if number == COLUMNS * ROWS / 2 {
                    pass.end()?;
                    pass = frame.load(screen)?;
                }
                let (x, z) =
                    ((number % COLUMNS) as f32 - COLUMNS as f32 / 2.0, (number / COLUMNS) as f32 - ROWS as f32 / 2.0);
                let wave = (0.22 * x.hypot(z) - 2.0 * screen.time).cos();
                object.set(
                    &model,
                    Mat4::from_translation(vec3(x, 2.5 * wave, z)) * Mat4::from_scale(Vec3::splat(0.42)),
                )?;
                object.set(&color, vec3(0.02, 0.1, 0.6).lerp(vec3(1.0, 0.35, 0.1), (0.5 + 0.5 * wave).powi(3)))?;
                pass.draw(&program, (&mesh, &indices, &camera, &object))?;
            }
            Ok(())
        })
    })
}
