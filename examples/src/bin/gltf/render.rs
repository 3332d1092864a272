//! Draws a scene: its shadow map, then the scene in linear light, then tone mapping to the screen.

use std::collections::HashMap;

use examples::Screen;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat3, Mat4, Vec2, Vec3, vec2, vec3};
use rhi_core::draw::{Frame, Indices, Inputs, Program, Renderer, Target, TargetDesc, Vertices};
use rhi_core::{
    Blend, Color, Compare, Cull, Format, PixelLayout, Pixels, Result, Sampler, SamplerDesc, Shader, Texture,
    TextureOptions, Topology, Uniforms, Winding,
};

use crate::scene::{self, Alpha, Scene};

const TO_SUN: Vec3 = vec3(-0.768, 0.6, 0.224);
const SHADOW_SIDE: u32 = 2048;
/// The camera's first angles: around the model, and above it.
const ANGLES: [f32; 2] = [0.4, 0.45];

/// All that takes a program of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    topology: Topology,
    double_sided: bool,
    blends: bool,
    mirrored: bool,
}

struct Material {
    values: Uniforms,
    textures: Vec<Texture>,
    samplers: Vec<Sampler>,
}

struct Mesh {
    vertices: Vertices,
    indices: Indices,
    material: usize,
}

struct Object {
    mesh: usize,
    state: State,
    centre: Vec3,
    placement: Uniforms,
}

pub struct Viewer {
    half_size: Vec3,
    objects: Vec<Object>,
    meshes: Vec<Mesh>,
    materials: Vec<Material>,
    programs: HashMap<State, Program>,
    caster: Program,
    backdrop: Program,
    tone_map: Program,
    sun: Uniforms,
    sun_view: Uniforms,
    camera: Uniforms,
    shadow_map: Target,
    nearer: Sampler,
    radiance: Target,
}

impl Viewer {
    pub fn new(gpu: &Renderer, scene: Scene) -> Result<Self> {
        let shader = gpu.device().labeled_shader("scene.wgsl", include_str!("scene.wgsl"))?;
        let caster = gpu.program_from(&shader).vertex_entry("place").fragment_entry("cut_out");
        let backdrop = gpu.program_from(&shader).vertex_entry("cover").fragment_entry("backdrop");

        let white =
            gpu.device().texture_from_image(Pixels::new(1, 1, PixelLayout::Gray, &[255u8]), TextureOptions::data())?;
        let materials = scene.materials.iter().map(|material| Material::new(gpu, &shader, material, &white));
        let meshes = scene.meshes.iter().map(|mesh| {
            let mut vertices = caster.vertices();
            vertices.set("position", &mesh.positions)?.set("normal", &mesh.normals)?;
            vertices.set("uvs", &mesh.uvs)?.set("color", &mesh.colors)?;
            Ok(Mesh { vertices, indices: gpu.indices(&mesh.indices)?, material: mesh.material })
        });
        let (materials, meshes) = (materials.collect::<Result<_>>()?, meshes.collect::<Result<_>>()?);

        // The scene is scaled into a sphere of radius 1, so one camera and one bias suit any model.
        let (least, most) = scene.bounds();
        let fit =
            Mat4::from_scale(Vec3::splat(2.0 / least.distance(most))) * Mat4::from_translation(-least.midpoint(most));
        let bounds: Vec<_> = scene.meshes.iter().map(|mesh| scene::bounds(mesh.positions.iter().copied())).collect();
        let (mut objects, mut programs) = (Vec::new(), HashMap::new());
        for &(mesh, model) in &scene.objects {
            let (topology, material) = (scene.meshes[mesh].topology, &scene.materials[scene.meshes[mesh].material]);
            let (blends, mirrored) = (material.alpha == Alpha::Blend, model.determinant() < 0.0);
            let (state, model) =
                (State { topology, double_sided: material.double_sided, blends, mirrored }, fit * model);
            programs.entry(state).or_insert_with(|| state.program(gpu, &shader));
            let placement =
                shader.uniforms("object")?.with("model", model)?.with("turn_normals", turn_normals(model))?;
            objects.push(Object {
                mesh,
                state,
                centre: model.transform_point3(bounds[mesh].0.midpoint(bounds[mesh].1)),
                placement,
            });
        }

        let from_sun = directx::orthographic(-1.0, 1.0, -1.0, 1.0, 0.0, 8.0)
            * view::look_at_mat4(2.0 * TO_SUN, Vec3::ZERO, Vec3::Y);
        let half_size = fit.transform_point3(most);
        Ok(Self {
            half_size,
            objects,
            meshes,
            materials,
            programs,
            caster: caster.depth(|depth| depth.bias(2, 2.5, 0.0)),
            backdrop: backdrop.depth(|depth| depth.read_only_depth().compare(Compare::Always)),
            tone_map: gpu.program(include_str!("tone_map.wgsl"))?,
            sun: shader
                .uniforms("sun")?
                .with("to_clip", from_sun)?
                .with("direction", TO_SUN)?
                .with("floor", -half_size.y)?,
            sun_view: shader.uniforms("view")?.with("to_clip", from_sun)?,
            camera: shader.uniforms("view")?,
            shadow_map: gpu.target(&TargetDesc::depth_only(SHADOW_SIDE, SHADOW_SIDE).label("shadow map"))?,
            nearer: gpu.sampler(&SamplerDesc::linear().compare(Compare::LessEqual))?,
            radiance: gpu
                .target(&TargetDesc::new(1, 1).format(Format::Rgba16Float).depth().samples(4).label("radiance"))?,
        })
    }

    pub fn draw(&mut self, frame: &mut Frame, screen: &Screen) -> Result<()> {
        let (centre, distance) = self.framing(screen.aspect_ratio());
        let (eye, to_clip) = screen.orbit(ANGLES[0], ANGLES[1], distance);
        let (eye, to_clip) = (centre + eye, to_clip * Mat4::from_translation(-centre));
        self.camera.set("eye", eye)?.set("to_clip", to_clip)?.set("from_clip", to_clip.inverse())?;
        self.radiance.resize(screen.size()[0], screen.size()[1])?;
        // What blends comes last, from the farthest to the nearest.
        let order = |object: &Object| if object.state.blends { -object.centre.distance(eye) } else { f32::MIN };
        self.objects.sort_by(|a, b| order(a).total_cmp(&order(b)));

        let mut pass = frame.clear(&self.shadow_map, Color::BLACK)?;
        for object in self.objects.iter().filter(|object| object.state.topology == Topology::Triangles) {
            pass.draw(&self.caster, (&self.sun_view, self.inputs(object)))?;
        }
        pass.end()?;

        let lighting = (&self.sun, &self.camera, ("shadow_map", &self.shadow_map), ("nearer", &self.nearer));
        let mut pass = frame.clear(&self.radiance, Color::BLACK)?;
        pass.draw(&self.backdrop, (lighting, 0..3))?;
        for object in &self.objects {
            pass.draw(&self.programs[&object.state], (lighting, self.inputs(object)))?;
        }
        pass.end()?;

        frame.clear(screen, Color::BLACK)?.draw(&self.tone_map, (("radiance", &self.radiance), 0..3))?;
        Ok(())
    }

    /// The point to look at, and the distance from it, for the first view to just hold the model's box.
    fn framing(&self, aspect: f32) -> (Vec3, f32) {
        let to_view = Mat3::from_rotation_x(ANGLES[1]) * Mat3::from_rotation_y(-ANGLES[0]);
        let slopes = 0.95 * (Screen::FIELD / 2.0).tan() * vec2(aspect, 1.0);
        // How far the box reaches past each side of a view from the origin.
        let (mut low, mut high) = (Vec2::MIN, Vec2::MIN);
        for corner in scene::corners((-self.half_size, self.half_size)).map(|corner| to_view * corner) {
            low = low.max(corner.z * slopes - corner.truncate());
            high = high.max(corner.z * slopes + corner.truncate());
        }
        let centre = to_view.transpose() * ((high - low) / 2.0).extend(0.0);
        (centre, (low.midpoint(high) / slopes).max_element().max(1.2))
    }

    fn inputs<'a>(&'a self, object: &'a Object) -> impl Inputs<'a> {
        let mesh = &self.meshes[object.mesh];
        (&mesh.vertices, &mesh.indices, self.materials[mesh.material].inputs(), &object.placement)
    }
}

/// Turns normals as `model` turns surfaces. Unlike an inverse, it exists for a flattened model too.
fn turn_normals(model: Mat4) -> Mat3 {
    let axes = [model.x_axis, model.y_axis, model.z_axis].map(|axis| axis.truncate());
    let longest = axes.iter().fold(f32::MIN_POSITIVE, |longest, axis| longest.max(axis.length()));
    let [x, y, z] = axes.map(|axis| axis / longest);
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

impl State {
    fn program(self, gpu: &Renderer, shader: &Shader) -> Program {
        let program = gpu.program_from(shader).vertex_entry("place").topology(self.topology);
        let program = program
            .fragment_entry(if self.topology == Topology::Triangles { "shade" } else { "unlit" })
            .cull(if self.double_sided { Cull::None } else { Cull::Back })
            .configure(move |desc| desc.front(if self.mirrored { Winding::Cw } else { Winding::Ccw }));
        if self.blends { program.blend(Blend::ALPHA).depth(|depth| depth.read_only_depth()) } else { program }
    }
}

impl Material {
    fn new(gpu: &Renderer, shader: &Shader, material: &scene::Material, white: &Texture) -> Result<Self> {
        let maps = material.maps.each_ref().map(Option::as_ref);
        let second_uvs: u32 =
            (0..).zip(maps).map(|(bit, map)| u32::from(map.is_some_and(|map| map.second_uvs)) << bit).sum();
        let mut values = shader.uniforms("material")?;
        values
            .set("color", material.color)?
            .set("emissive", material.emissive)?
            .set("metallic", material.metallic)?
            .set("roughness", material.roughness)?
            .set("normal_scale", maps[2].map_or(0.0, |_| material.normal_scale))?
            .set("occlusion_strength", material.occlusion_strength)?
            .set("cutoff", if let Alpha::Mask(cutoff) = material.alpha { cutoff } else { 0.0 })?
            .set("blends", u32::from(material.alpha == Alpha::Blend))?
            .set("second_uvs", second_uvs)?;
        let samplers = maps.iter().map(|map| gpu.sampler(&map.map_or(SamplerDesc::linear(), |map| map.sampler)));
        let textures = maps.iter().map(|map| map.map_or(white, |map| &map.texture).clone()).collect();
        Ok(Self { values, textures, samplers: samplers.collect::<Result<_>>()? })
    }

    fn inputs(&self) -> impl Inputs<'_> {
        let map = |index: usize, texture, sampler| ((texture, &self.textures[index]), (sampler, &self.samplers[index]));
        (
            &self.values,
            map(0, "color_map", "color_sampler"),
            map(1, "metal_map", "metal_sampler"),
            map(2, "normal_map", "normal_sampler"),
            map(3, "occlusion_map", "occlusion_sampler"),
            map(4, "emissive_map", "emissive_sampler"),
        )
    }
}
