//! `scene` on this RHI.

use anyhow::Result;
use rhi_core::*;

use super::{CULL, MESHES, PER_CASTER, PER_MATERIAL, PER_PIPELINE, POST, SCENE, Scene, TEXTURE_SIDE};
use crate::setup::rhi;
use crate::workloads::{Job, grid};

pub struct Frame {
    device: Device,
    scene: Scene,
    uniforms: Buffer,
    object: Uniforms,
    meshes: Vec<[Buffer; 2]>,
    materials: Vec<BindGroup>,
    pipelines: Vec<RenderPipeline>,
    /// Serves the casters and the main pass.
    frame: BindGroup,
    cull: (ComputePipeline, BindGroup),
    caster: RenderPipeline,
    post: (RenderPipeline, BindGroup),
    shadows: Texture,
    depth: Texture,
    lit: Texture,
    target: Texture,
}

impl Frame {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let (scene, size, shader) = (Scene::new(items, 0), grid::size(items), device.shader(SCENE)?);
        let depths = TextureDesc::target(Format::Depth32Float, size.width, size.height);
        let (shadows, depth, lit) = (device.texture(&depths)?, device.texture(&depths)?, rhi::target(device, size)?);
        let uniforms = device.buffer(BufferUsage::UNIFORM, 16)?;
        let visible = device.buffer(BufferUsage::STORAGE, 4 * u64::from(items))?;

        let desc = RenderPipelineDesc::new(&shader).depth(depth.format());
        let caster = device.render_pipeline(&desc.clone().vertex_entry("caster").without_fragment())?;
        let desc = desc.vertex_entry("vertex").color(lit.format());
        let pipelines =
            scene.pipelines().map(|number| device.render_pipeline(&desc.clone().constant("PIPELINE", number)));
        let pipelines: Vec<_> = pipelines.collect::<Result<_, _>>()?;
        let cull = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(CULL)?))?;
        let post = rhi::render_pipeline(device, POST)?;

        let material = |texels: [Vec<[u8; 4]>; 4]| {
            let desc = TextureDesc::new(Format::Rgba8Unorm, TEXTURE_SIDE, TEXTURE_SIDE);
            let [a, b, c, d] = texels.map(|texels| device.texture_from(&desc, &texels));
            pipelines[0]
                .group(1)
                .bind("albedo", &a?)
                .bind("normals", &b?)
                .bind("roughness", &c?)
                .bind("emission", &d?)
                .build()
        };
        let mesh = |number| {
            let (vertices, indices) = super::mesh(number);
            Ok([device.buffer_from(BufferUsage::VERTEX, &vertices)?, device.buffer_from(BufferUsage::INDEX, &indices)?])
        };
        Ok(Self {
            device: device.clone(),
            object: caster.uniforms("object")?,
            meshes: (0..MESHES).map(mesh).collect::<Result<_>>()?,
            materials: scene.materials().map(material).collect::<Result<_, _>>()?,
            frame: (pipelines[0].group(0).bind("frame", &uniforms).bind("visible", &visible).bind("shadows", &shadows))
                .bind("compare", &device.sampler(&SamplerDesc::nearest().compare(Compare::Less))?)
                .bind("smooth_sampler", &device.sampler(&SamplerDesc::linear())?)
                .build()?,
            cull: (cull.clone(), cull.group(0).bind("frame", &uniforms).bind("visible", &visible).build()?),
            post: (post.clone(), post.group(0).bind("lit", &lit).build()?),
            target: rhi::target(device, size)?,
            scene,
            uniforms,
            pipelines,
            caster,
            shadows,
            depth,
            lit,
        })
    }
}

impl Job for Frame {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let (count, mut encoder) = (self.scene.objects.len(), self.device.encoder());
        encoder.write_buffer(&self.uniforms, 0, &self.scene.frame)?;
        let mut pass = encoder.compute();
        pass.pipeline(&self.cull.0).group(&self.cull.1).dispatch(count.div_ceil(64) as u32, 1, 1);
        pass.end()?;

        let mut draw = |pass: &mut RenderPass, index: usize| -> rhi_core::Result<()> {
            let [vertices, indices] = &self.meshes[self.scene.meshes[index]];
            self.object.set_pod(&self.scene.objects[index])?;
            pass.uniforms(&self.object).vertices(0, vertices).indices(indices, IndexFormat::Uint16).draw_indexed(0..6);
            Ok(())
        };
        let mut pass = encoder.render(self.shadows.cleared_depth(1.0));
        pass.pipeline(&self.caster).group(&self.frame);
        (0..count).step_by(PER_CASTER).try_for_each(|index| draw(&mut pass, index))?;
        pass.end()?;

        let mut pass = encoder.render((self.lit.cleared(Color::TRANSPARENT), self.depth.cleared_depth(1.0)));
        pass.group(&self.frame);
        for index in 0..count {
            pass.pipeline(&self.pipelines[index / PER_PIPELINE]).group(&self.materials[index / PER_MATERIAL]);
            draw(&mut pass, index)?;
        }
        pass.end()?;

        let mut pass = encoder.render(self.target.cleared(Color::TRANSPARENT));
        pass.pipeline(&self.post.0).group(&self.post.1).draw(0..3);
        pass.end()?;
        self.device.submit(encoder)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.target.read().wait()?)
    }
}
