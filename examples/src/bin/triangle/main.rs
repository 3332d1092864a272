//! A turning triangle.

use rhi_core::Color;

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let program = app.gpu.program(include_str!("triangle.wgsl"))?;
        let mut triangle = program.vertices();
        triangle.set("position", &[[0.0, 0.8], [-0.7, -0.4], [0.7, -0.4]])?;
        triangle.set("color", &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?;
        let mut view = program.uniforms("view")?;

        app.each_frame(move |frame, screen| {
            view.set("angle", screen.time)?.set("aspect", screen.aspect_ratio())?;
            frame.clear(screen, Color::rgb(0.01, 0.012, 0.02))?.draw(&program, (&triangle, &view))?;
            Ok(())
        })
    })
}
