//! A shadow map: a depth pass from the light, read through a comparison sampler.

use examples::shapes;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Quat, Vec3, vec3};
use rhi_core::draw::TargetDesc;
use rhi_core::{Color, Compare, Cull, SamplerDesc};

const TO_LIGHT: Vec3 = vec3(-0.6, 0.8, 0.0);

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let shader = app.gpu.device().shader(include_str!("shadows.wgsl"))?;
        let lit = app.gpu.program_from(&shader).cull(Cull::Back);
        let caster = app.gpu.program_from(&shader).without_fragment().depth(|depth| depth.bias(2, 3.0, 0.0));
        let shadow_map = app.gpu.target(&TargetDesc::depth_only(2048, 2048))?;
        let nearer = app.gpu.sampler(&SamplerDesc::linear().compare(Compare::LessEqual))?;

        let mut meshes = Vec::new();
        for shape in [shapes::plane(), shapes::sphere(), shapes::cube(), shapes::torus(0.3)] {
            let vertices = lit.vertices().with("position", &shape.positions)?.with("normal", &shape.normals)?;
            meshes.push((vertices, app.gpu.indices(&shape.indices)?));
        }
        let from_light = directx::orthographic(-6.0, 6.0, -6.0, 6.0, 0.0, 20.0)
            * view::look_at_mat4(10.0 * TO_LIGHT, Vec3::ZERO, Vec3::Z);
        let light = lit.uniforms("light")?.with("to_clip", from_light)?.with("direction", TO_LIGHT)?;
        let (mut camera, mut object) = (lit.uniforms("camera")?, lit.uniforms("object")?);

        app.each_frame(move |frame, screen| {
            let tumble = Quat::from_rotation_y(0.5 * screen.time) * Quat::from_rotation_z(0.6);
            let placed = |size: f32, turn, at| Mat4::from_scale_rotation_translation(Vec3::splat(size), turn, at);
            let objects = [
                (placed(60.0, Quat::IDENTITY, vec3(0.0, -1.0, 0.0)), vec3(0.4, 0.4, 0.4)),
                (placed(0.8, Quat::IDENTITY, vec3(0.0, 0.3, 1.6)), vec3(0.9, 0.2, 0.1)),
                (placed(0.8, Quat::from_rotation_y(0.6), vec3(1.9, -0.2, -1.6)), vec3(0.1, 0.45, 0.8)),
                (placed(1.0, tumble, vec3(-2.7, 0.7, -0.9)), vec3(0.95, 0.6, 0.1)),
            ];
            let passes = [(&shadow_map, &caster, from_light), (&**screen, &lit, screen.orbit(0.0, 0.55, 7.5).1)];
            for (target, program, to_clip) in passes {
                camera.set(.., to_clip)?;
                let mut pass = frame.clear(target, Color::rgb(0.3, 0.4, 0.55))?;
                for ((vertices, indices), (model, color)) in meshes.iter().zip(objects) {
                    object.set("model", model)?.set("color", color)?;
                    // The caster has no fragment stage, so it ignores the map that it draws to.
                    let shadows = (&light, ("shadow_map", &shadow_map), ("nearer", &nearer));
                    pass.draw(program, (vertices, indices, &camera, &object, shadows))?;
                }
            }
            Ok(())
        })
    })
}
