//! Draws a shader file, and again whenever it is saved. A broken edit prints its error, and the
//! last good picture carries on.

use rhi_core::Color;
use rhi_core::draw::TargetDesc;

const OWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/bin/hot-reload/picture.wgsl");

fn main() -> std::process::ExitCode {
    examples::run_with_file("A shader to watch, in place of picture.wgsl", |app| {
        let path = app.file.as_ref().map_or(OWN.as_ref(), |file| file.path.as_path());
        let (gpu, scratch) = (app.gpu.clone(), app.gpu.target(&TargetDesc::new(1, 1))?);
        let mut watched = app.gpu.device().watch([path], move |_, [shader]| {
            let program = gpu.program_from(shader);
            let view = program.uniforms("view")?.with("time", 0.0)?.with("size", [1.0, 1.0])?;
            // A draw in a frame that is never submitted finds whatever the real one would refuse.
            gpu.frame().load(&scratch)?.draw(&program, (&view, 0..3))?;
            Ok((program, view))
        })?;
        eprintln!("Edit and save {}", path.display());

        app.each_flat_frame(move |frame, screen| {
            match watched.reload() {
                Ok(true) => eprintln!("Reloaded."),
                Ok(false) => {}
                Err(error) => eprintln!("{error}"),
            }
            let (program, view) = &mut *watched;
            view.set("time", screen.time)?.set("size", screen.size().map(|side| side as f32))?;
            frame.clear(screen, Color::BLACK)?.draw(program, (&*view, 0..3))?;
            Ok(())
        })
    })
}
