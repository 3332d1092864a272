//! A viewer for .gltf and .glb files: metallic-roughness materials, mips, a shadow map, MSAA and
//! tone mapping. Without a file it shows a scene that it generates.

mod accessor;
mod integers;
mod load;
mod primitive;
mod render;
mod sample;
mod scene;
mod source;

use anyhow::Context;

fn main() -> std::process::ExitCode {
    examples::run_with_file("A .gltf or .glb file, in place of the generated scene", |app| {
        let scene = match &app.file {
            Some(file) => {
                load::scene(app.gpu.device(), file).with_context(|| format!("cannot show {}", file.path.display()))?
            }
            None => sample::scene(app.gpu.device())?,
        };
        let mut viewer = render::Viewer::new(&app.gpu, scene)?;
        app.each_flat_frame(move |frame, screen| Ok(viewer.draw(frame, screen)?))
    })
}
