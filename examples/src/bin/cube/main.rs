//! A lit, textured cube on a floor, whose mips keep the far checks from flickering.

use examples::shapes;
use glam::{Mat4, Vec3};
use rhi_core::{Color, Cull, PixelLayout, Pixels, SamplerDesc, TextureOptions, Wrap};

const SIDE: u32 = 256;

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let program = app.gpu.program(include_str!("cube.wgsl"))?.cull(Cull::Back);
        let cube = shapes::cube();
        let mut mesh = program.vertices();
        mesh.set("position", &cube.positions)?.set("normal", &cube.normals)?.set("uv", &cube.uvs)?;
        let indices = app.gpu.indices(&cube.indices)?;

        let check = |texel: u32| if (texel % SIDE < SIDE / 2) == (texel / SIDE < SIDE / 2) { 255u8 } else { 90 };
        let texels: Vec<u8> = (0..SIDE * SIDE).map(check).collect();
        let checks =
            app.gpu.image(Pixels::new(SIDE, SIDE, PixelLayout::Gray, &texels), TextureOptions::color().mips())?;
        let tiling = app.gpu.sampler(&SamplerDesc::linear().wrap(Wrap::Repeat))?;

        let mut camera = program.uniforms("camera")?;
        let mut block = program.uniforms("object")?.with("tint", [1.0, 0.36, 0.08])?.with("repeats", 2.0)?;
        let below = Mat4::from_translation(-2.8 * Vec3::Y) * Mat4::from_scale(Vec3::new(80.0, 1.0, 80.0));
        let floor =
            program.uniforms("object")?.with("model", below)?.with("tint", [0.2, 0.3, 0.45])?.with("repeats", 80.0)?;

        app.each_frame(move |frame, screen| {
            camera.set(.., screen.orbit(0.0, 0.25, 6.0).1)?;
            block.set("model", Mat4::from_rotation_y(0.6 * screen.time) * Mat4::from_rotation_x(0.35 * screen.time))?;
            let mut pass = frame.clear(screen, Color::rgb(0.02, 0.03, 0.06))?;
            for object in [&block, &floor] {
                pass.draw(&program, (&mesh, &indices, &camera, object, ("albedo", &checks), ("tiling", &tiling)))?;
            }
            Ok(())
        })
    })
}
