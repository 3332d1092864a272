//! The scene that is shown without a file.

use examples::shapes::{self, Shape};
use glam::{Mat4, Quat, Vec3, Vec4, vec3, vec4};
use rhi_core::{Device, PixelLayout, Pixels, Result, SamplerDesc, TextureOptions, Topology, Wrap};

use crate::scene::{Alpha, Map, Material, Mesh, Scene};

const SIDE: u32 = 128;

pub fn scene(device: &Device) -> Result<Scene> {
    let map = |options: TextureOptions, texel: &dyn Fn(f32, f32) -> Vec4| {
        let centre = |at: u32| (at as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0;
        let texels = (0..SIDE * SIDE).flat_map(|number| texel(centre(number % SIDE), centre(number / SIDE)).to_array());
        let bytes: Vec<u8> = texels.map(|channel| (255.0 * channel).round() as u8).collect();
        let texture = device.texture_from_image(Pixels::new(SIDE, SIDE, PixelLayout::Rgba, &bytes), options.mips())?;
        Result::<_>::Ok(Some(Map { texture, sampler: SamplerDesc::linear().wrap(Wrap::Repeat), second_uvs: false }))
    };
    let mut scene = Scene::default();
    let mut add = |shape: Shape, repeats: [f32; 2], material: Material, size: Vec3, turn: Quat, at: Vec3| {
        let Shape { positions, normals, uvs, indices } = shape;
        let uvs = uvs.iter().map(|uv| vec4(uv.x * repeats[0], uv.y * repeats[1], 0.0, 0.0)).collect();
        let (colors, number) = (vec![Vec4::ONE; positions.len()], scene.meshes.len());
        scene.meshes.push(Mesh {
            positions,
            normals,
            uvs,
            colors,
            indices,
            topology: Topology::Triangles,
            material: number,
        });
        scene.materials.push(material);
        scene.objects.push((number, Mat4::from_scale_rotation_translation(size, turn, at)));
    };

    let mut tiles = plain(Vec3::ONE, 0.0, 0.6);
    tiles.maps[0] =
        map(TextureOptions::color(), &|x, y| Vec3::splat(if x * y > 0.0 { 0.72 } else { 0.45 }).extend(1.0))?;
    add(shapes::cube(), [5.0, 4.0], tiles, vec3(3.2, 0.08, 2.4), Quat::IDENTITY, vec3(0.0, -0.08, 0.0));

    // Metal and paint, each from polished to rough.
    for step in 0..5 {
        let (x, roughness) = (1.2 * (step - 2) as f32, 0.1 + 0.2 * step as f32);
        let row =
            [(plain(vec3(1.0, 0.71, 0.29), 1.0, roughness), 0.4), (plain(vec3(0.65, 0.04, 0.03), 0.0, roughness), 1.7)];
        for (material, z) in row {
            add(shapes::sphere(), [1.0; 2], material, Vec3::splat(0.45), Quat::IDENTITY, vec3(x, 0.45, z));
        }
    }

    let mut dimpled = plain(vec3(0.05, 0.3, 0.7), 0.0, 0.3);
    let dimple = |x: f32, y: f32| if x.hypot(y) < 0.8 { vec3(-x, y, 1.2).normalize() } else { Vec3::Z };
    dimpled.maps[2] = map(TextureOptions::data(), &|x, y| (0.5 * dimple(x, y) + 0.5).extend(1.0))?;
    add(
        shapes::torus(0.36),
        [24.0, 9.0],
        dimpled,
        Vec3::splat(0.9),
        Quat::from_rotation_x(1.57),
        vec3(0.0, 1.22, -1.3),
    );

    let mut cage = Material { alpha: Alpha::Mask(0.5), double_sided: true, ..plain(Vec3::splat(0.8), 0.0, 0.5) };
    cage.maps[0] = map(TextureOptions::color(), &|x, y| Vec3::ONE.extend(f32::from(x.hypot(y) > 0.8)))?;
    add(shapes::cube(), [2.0; 2], cage, Vec3::splat(0.6), Quat::from_rotation_y(0.3), vec3(-2.2, 0.61, -1.3));
    let lamp = Material { emissive: vec3(3.0, 0.9, 0.1), ..plain(Vec3::ZERO, 0.0, 1.0) };
    add(shapes::sphere(), [1.0; 2], lamp, Vec3::splat(0.3), Quat::IDENTITY, vec3(-2.2, 0.6, -1.3));
    let glass = Material { color: vec4(0.1, 0.7, 0.4, 0.45), alpha: Alpha::Blend, ..plain(Vec3::ZERO, 0.0, 0.1) };
    add(shapes::sphere(), [1.0; 2], glass, Vec3::splat(0.7), Quat::IDENTITY, vec3(2.2, 0.7, -1.3));
    Ok(scene)
}

fn plain(color: Vec3, metallic: f32, roughness: f32) -> Material {
    Material {
        color: color.extend(1.0),
        emissive: Vec3::ZERO,
        metallic,
        roughness,
        normal_scale: 1.0,
        occlusion_strength: 1.0,
        alpha: Alpha::Opaque,
        double_sided: false,
        maps: Default::default(),
    }
}
