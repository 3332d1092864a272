//! A cube texture of six generated faces, seen all around and in a mirrored ball.

use examples::shapes;
use glam::{Vec3, vec3};
use rhi_core::{Color, Compare, Cull, PixelLayout, Pixels, SamplerDesc, TextureOptions};

const SIDE: u32 = 384;

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let shader = app.gpu.device().shader(include_str!("skybox.wgsl"))?;
        let mirror = app.gpu.program_from(&shader).vertex_entry("ball").fragment_entry("reflected").cull(Cull::Back);
        // The sky lies on the far plane, so it fills only what the ball has left.
        let backdrop = app.gpu.program_from(&shader).vertex_entry("cover").fragment_entry("direct");
        let backdrop = backdrop.depth(|depth| depth.compare(Compare::LessEqual));

        let faces = [0, 1, 2, 3, 4, 5].map(face);
        let faces = faces.each_ref().map(|face| Pixels::new(SIDE, SIDE, PixelLayout::Rgb, face));
        let sky = app.gpu.cube(faces, TextureOptions::color().mips())?;
        let linear = app.gpu.sampler(&SamplerDesc::linear())?;
        let sphere = shapes::sphere();
        let (ball, indices) =
            (mirror.vertices().with("position", &sphere.positions)?, app.gpu.indices(&sphere.indices)?);
        let mut camera = mirror.uniforms("camera")?;

        app.each_frame(move |frame, screen| {
            let (eye, to_clip) = screen.orbit(0.15 * screen.time, 0.0, 4.2);
            camera.set("eye", eye)?.set("to_clip", to_clip)?.set("from_clip", to_clip.inverse())?;
            let scene = (&camera, ("sky", &sky), ("linear", &linear));
            frame
                .clear(screen, Color::BLACK)?
                .draw(&mirror, (scene, &ball, &indices))?
                .draw(&backdrop, (scene, 0..3))?;
            Ok(())
        })
    })
}

/// The sRGB samples of one face, of +X, -X, +Y, -Y, +Z and -Z.
fn face(index: usize) -> Vec<u8> {
    let texel = |number: u32| {
        let [u, v] = [number % SIDE, number / SIDE].map(|at| (2 * at + 1) as f32 / SIDE as f32 - 1.0);
        let faces = [[1.0, -v, -u], [-1.0, -v, u], [u, 1.0, v], [u, -1.0, -v], [u, -v, 1.0], [-u, -v, -1.0]];
        dusk(Vec3::from(faces[index]).normalize()).to_array().map(|channel| channel.round() as u8)
    };
    (0..SIDE * SIDE).flat_map(texel).collect()
}

/// The colour in a direction: a sun that sets behind three ranges of hills.
fn dusk(toward: Vec3) -> Vec3 {
    let step = |edge: f32, softness: f32, value: f32| ((value - edge) / softness + 0.5).clamp(0.0, 1.0);
    let from_sun = toward.distance(vec3(-0.42, 0.17, -0.89).normalize());
    let mut color = vec3(250.0, 150.0, 100.0).lerp(vec3(40.0, 50.0, 120.0), step(0.3, 0.6, toward.y).sqrt());
    color = color.lerp(vec3(255.0, 215.0, 150.0), 0.7 * (1.0 - step(0.25, 0.5, from_sun)).powi(3));
    color = color.lerp(vec3(255.0, 250.0, 225.0), 1.0 - step(0.05, 0.006, from_sun));
    if toward.y > 0.1 {
        return color;
    }

    let around = toward.x.atan2(toward.z);
    let ranges = [
        (0.04, 7.0, vec3(150.0, 90.0, 120.0)),
        (-0.05, 5.0, vec3(85.0, 55.0, 100.0)),
        (-0.17, 3.0, vec3(35.0, 28.0, 60.0)),
    ];
    for (height, peaks, hills) in ranges {
        let wave = |times: f32| (around * (times * peaks + 1.0) + peaks * times).sin() / times;
        color = hills.lerp(color, step(height + 0.03 * (wave(1.0) + wave(2.0) + wave(5.0)), 0.005, toward.y));
    }
    color
}
