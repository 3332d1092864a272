//! Reads the nodes and materials of a glTF file.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use examples::File;
use glam::Mat4;
use gltf::material::AlphaMode;
use gltf::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::{Document, Node};
use rhi_core::{Device, Filter, MipFilter, SamplerDesc, Texture, TextureOptions, Wrap};

use crate::primitive;
use crate::scene::{Alpha, Map, Material, Scene};
use crate::source::Source;

/// What a texture holds, which decides its format and how its mips are made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content {
    Color,
    ColorAndAlpha,
    Data,
}

/// Loads each mesh, material and image when it is first shown.
struct Loader<'a> {
    device: &'a Device,
    source: &'a Source<'a>,
    scene: Scene,
    meshes: HashMap<(usize, Option<usize>), Range<usize>>,
    materials: HashMap<Option<usize>, usize>,
    textures: HashMap<(usize, Content), Texture>,
}

pub fn scene(device: &Device, file: &File) -> Result<Scene> {
    let source = Source::open(file)?;
    let (scene, meshes, materials, textures) = Default::default();
    let mut loader = Loader { device, source: &source, scene, meshes, materials, textures };
    let worlds = place_nodes(&source.document)?;
    for (node, world) in source.document.nodes().zip(&worlds) {
        if let (Some(mesh), Some(world)) = (node.mesh(), world) {
            let meshes = loader.mesh(&mesh, node.skin(), &worlds).with_context(|| format!("mesh {}", mesh.index()))?;
            // Joints alone place a skinned mesh.
            let model = if node.skin().is_some() { Mat4::IDENTITY } else { *world };
            loader.scene.objects.extend(meshes.map(|mesh| (mesh, model)));
        }
    }
    ensure!(!loader.scene.objects.is_empty(), "its scene has nothing to draw");
    ensure!(loader.scene.objects.iter().all(|(_, model)| model.is_finite()), "a node's transform is not finite");
    let (least, most) = loader.scene.bounds();
    ensure!(least.distance(most).is_normal(), "its scene reaches from {least} to {most}, which cannot be framed");
    Ok(loader.scene)
}

/// The world matrix of each node of the default scene, or else the first, or else of every node.
fn place_nodes(document: &Document) -> Result<Vec<Option<Mat4>>> {
    let mut worlds = vec![None; document.nodes().len()];
    let roots: Vec<Node> = if let Some(scene) = document.default_scene().or(document.scenes().next()) {
        scene.nodes().collect()
    } else {
        let mut is_child = vec![false; worlds.len()];
        document.nodes().flat_map(|node| node.children()).for_each(|child| is_child[child.index()] = true);
        document.nodes().filter(|node| !is_child[node.index()]).collect()
    };
    let mut open: Vec<_> = roots.into_iter().map(|root| (root, Mat4::IDENTITY)).collect();
    while let Some((node, parent)) = open.pop() {
        let world = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        ensure!(
            worlds[node.index()].replace(world).is_none(),
            "node {} has two parents, or is its own ancestor",
            node.index()
        );
        open.extend(node.children().map(|child| (child, world)));
    }
    Ok(worlds)
}

impl Loader<'_> {
    /// The meshes of the scene that a glTF mesh has become.
    fn mesh(&mut self, mesh: &gltf::Mesh, skin: Option<gltf::Skin>, worlds: &[Option<Mat4>]) -> Result<Range<usize>> {
        let key = (mesh.index(), skin.as_ref().map(gltf::Skin::index));
        if let Some(known) = self.meshes.get(&key) {
            return Ok(known.clone());
        }
        let mut joints: Vec<Mat4> =
            skin.iter().flat_map(gltf::Skin::joints).map(|joint| worlds[joint.index()].unwrap_or_default()).collect();
        if let Some(unposing) = skin.and_then(|skin| skin.inverse_bind_matrices()) {
            let unposing = self.source.floats::<16>(&unposing)?;
            joints.iter_mut().zip(&unposing).for_each(|(joint, unposing)| *joint *= Mat4::from_cols_array(unposing));
        }
        let first = self.scene.meshes.len();
        for primitive in mesh.primitives() {
            let material = self.material(&primitive.material())?;
            let made = primitive::mesh(self.source, &primitive, &joints, material);
            self.scene.meshes.extend(made.with_context(|| format!("primitive {}", primitive.index()))?);
        }
        Ok(self.meshes.entry(key).or_insert(first..self.scene.meshes.len()).clone())
    }

    fn material(&mut self, material: &gltf::Material) -> Result<usize> {
        if let Some(known) = self.materials.get(&material.index()) {
            return Ok(*known);
        }
        let alpha = match material.alpha_mode() {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff().unwrap_or(0.5)),
            AlphaMode::Blend => Alpha::Blend,
        };
        let base = if alpha == Alpha::Opaque { Content::Color } else { Content::ColorAndAlpha };
        let (pbr, normal, occlusion) =
            (material.pbr_metallic_roughness(), material.normal_texture(), material.occlusion_texture());
        let maps = [
            pbr.base_color_texture().map(|map| (map.texture(), map.tex_coord(), base)),
            pbr.metallic_roughness_texture().map(|map| (map.texture(), map.tex_coord(), Content::Data)),
            normal.as_ref().map(|map| (map.texture(), map.tex_coord(), Content::Data)),
            occlusion.as_ref().map(|map| (map.texture(), map.tex_coord(), Content::Data)),
            material.emissive_texture().map(|map| (map.texture(), map.tex_coord(), Content::Color)),
        ];
        let mut made = Material {
            color: pbr.base_color_factor().into(),
            emissive: material.emissive_factor().into(),
            metallic: pbr.metallic_factor(),
            roughness: pbr.roughness_factor(),
            normal_scale: normal.map_or(1.0, |map| map.scale()),
            occlusion_strength: occlusion.map_or(1.0, |map| map.strength()),
            alpha,
            double_sided: material.double_sided(),
            maps: Default::default(),
        };
        for (slot, map) in made.maps.iter_mut().zip(maps) {
            if let Some((texture, set, content)) = map {
                let (sampler, texture) = (sampler(&texture.sampler()), self.texture(&texture.source(), content)?);
                *slot = Some(Map { texture, sampler, second_uvs: set == 1 });
            }
        }
        self.scene.materials.push(made);
        Ok(*self.materials.entry(material.index()).or_insert(self.scene.materials.len() - 1))
    }

    fn texture(&mut self, image: &gltf::Image, content: Content) -> Result<Texture> {
        let place = match self.textures.entry((image.index(), content)) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(place) => place,
        };
        let label = format!("image {}", image.index());
        let options = match content {
            Content::Color => TextureOptions::color().mips(),
            Content::ColorAndAlpha => TextureOptions::color().mip_filter(MipFilter::StraightAlpha),
            // Whatever the file's depth, every device can filter this format.
            Content::Data => TextureOptions::data().mips().format(rhi_core::Format::Rgba8Unorm),
        };
        let file = self.source.image(image).context(label.clone())?;
        Ok(place.insert(self.device.decode_texture(&file, options.label(&label))?).clone())
    }
}

fn sampler(sampler: &gltf::texture::Sampler) -> SamplerDesc {
    let [u, v] = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    });
    let mag = if sampler.mag_filter() == Some(MagFilter::Nearest) { Filter::Nearest } else { Filter::Linear };
    let (min, mip) = match sampler.min_filter().unwrap_or(MinFilter::LinearMipmapLinear) {
        MinFilter::Nearest => (Filter::Nearest, None),
        MinFilter::Linear => (Filter::Linear, None),
        MinFilter::NearestMipmapNearest => (Filter::Nearest, Some(Filter::Nearest)),
        MinFilter::LinearMipmapNearest => (Filter::Linear, Some(Filter::Nearest)),
        MinFilter::NearestMipmapLinear => (Filter::Nearest, Some(Filter::Linear)),
        MinFilter::LinearMipmapLinear => (Filter::Linear, Some(Filter::Linear)),
    };
    let desc = SamplerDesc::linear().wrap_axes([u, v, u]).filters(mag, min, mip.unwrap_or_default());
    // Just above 0, so that the first level is still minified with `min`.
    if mip.is_some() { desc } else { desc.lod(0.0, 0.25) }
}
