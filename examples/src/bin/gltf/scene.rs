//! A scene, whether it is loaded or generated.

use glam::{Mat4, Vec3, Vec4};
use rhi_core::{SamplerDesc, Texture, Topology};

#[derive(Default)]
pub struct Scene {
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    /// Each mesh that is shown, with where it is.
    pub objects: Vec<(usize, Mat4)>,
}

/// Lists of points, lines or triangles. All attributes have one length.
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// Zero where faces are flat.
    pub normals: Vec<Vec3>,
    /// Two sets of texture coordinates.
    pub uvs: Vec<Vec4>,
    pub colors: Vec<Vec4>,
    pub indices: Vec<u32>,
    pub topology: Topology,
    pub material: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    Opaque,
    /// Drops fragments whose alpha is below this.
    Mask(f32),
    Blend,
}

pub struct Map {
    pub texture: Texture,
    pub sampler: SamplerDesc,
    pub second_uvs: bool,
}

pub struct Material {
    pub color: Vec4,
    pub emissive: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub double_sided: bool,
    /// Colour, metallic and roughness, normals, occlusion and emission.
    pub maps: [Option<Map>; 5],
}

impl Scene {
    /// The least and greatest corner of a box around all that is shown.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let own: Vec<_> = self.meshes.iter().map(|mesh| bounds(mesh.positions.iter().copied())).collect();
        bounds(
            self.objects
                .iter()
                .flat_map(|(mesh, model)| corners(own[*mesh]).map(|corner| model.transform_point3(corner))),
        )
    }
}

pub fn corners((least, most): (Vec3, Vec3)) -> impl Iterator<Item = Vec3> {
    (0..8).map(move |bits| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), most, least))
}

pub fn bounds(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(least, most), point| (least.min(point), most.max(point)))
}
