//! Short ways to make and run what most cases need.

use rhi_core::{
    Buffer, BufferUsage, ColorTarget, ComputePass, ComputePipeline, ComputePipelineDesc, Encoder, Format, RenderPass,
    RenderPassDesc, RenderPipeline, RenderPipelineDesc, Result, Texture, TextureDesc,
};

use super::{Cx, Image, Outcome, Rgba, fail, same};

/// Opaque red.
pub const RED: Rgba = [255, 0, 0, 255];
/// Opaque green.
pub const GREEN: Rgba = [0, 255, 0, 255];
/// Opaque blue.
pub const BLUE: Rgba = [0, 0, 255, 255];
/// Opaque black.
pub const BLACK: Rgba = [0, 0, 0, 255];
/// Zero in every channel.
pub const ZERO: Rgba = [0; 4];

/// The floats that stand for `pixel`, as a clear colour or a uniform.
pub fn unit(pixel: Rgba) -> [f32; 4] {
    pixel.map(|channel| f32::from(channel) / 255.0)
}

/// `len` bytes with no zero and no short period, so that a shifted or missing one shows.
pub fn pattern(len: usize) -> Vec<u8> {
    (0..len as u32).map(|index| ((index + 1).wrapping_mul(0x9e37_79b1) >> 24) as u8 % 255 + 1).collect()
}

const COVER: &str = "
    struct Cover { @builtin(position) position: vec4f, @location(0) uv: vec2f }
    @vertex fn cover(@builtin(vertex_index) index: u32) -> Cover {
        let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
        return Cover(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
    }";

impl Cx {
    /// An `Rgba8Unorm` texture to draw to and sample.
    pub fn target(&self, width: u32, height: u32) -> Result<Texture> {
        self.texture(&TextureDesc::target(Format::Rgba8Unorm, width, height))
    }

    /// An `Rgba8Unorm` texture to sample, which holds `image`.
    pub fn texture_of(&self, image: &Image) -> Result<Texture> {
        let [width, height] = image.size();
        self.texture_from(&TextureDesc::new(Format::Rgba8Unorm, width, height), image.bytes())
    }

    /// A storage buffer that holds `data`.
    pub fn storage<T: bytemuck::NoUninit>(&self, data: &[T]) -> Result<Buffer> {
        self.buffer_from(BufferUsage::STORAGE, data)
    }

    /// Describes a pipeline whose vertices `0..3` cover the target, around the WGSL of a fragment
    /// stage. That stage may take a `Cover`, with `position`, and `uv` from 0 at the top left to 1.
    pub fn cover_desc(&self, fragment: &str) -> Result<RenderPipelineDesc> {
        Ok(RenderPipelineDesc::new(&self.shader(&format!("{fragment}{COVER}"))?))
    }

    /// The pipeline of [`cover_desc`](Self::cover_desc), with one colour target.
    pub fn cover(&self, fragment: &str, target: impl Into<ColorTarget>) -> Result<RenderPipeline> {
        self.render_pipeline(&self.cover_desc(fragment)?.color(target))
    }

    /// The compute pipeline of some WGSL.
    pub fn kernel(&self, wgsl: &str) -> Result<ComputePipeline> {
        self.compute_pipeline(&ComputePipelineDesc::new(&self.shader(wgsl)?))
    }

    /// Records an encoder and submits it.
    pub fn record<T>(&self, commands: impl FnOnce(&mut Encoder) -> Result<T>) -> Result<T> {
        let mut encoder = self.encoder();
        let value = commands(&mut encoder)?;
        self.submit(encoder)?;
        Ok(value)
    }

    /// Records one render pass and submits it.
    pub fn render<'a>(&self, desc: impl Into<RenderPassDesc<'a>>, draws: impl FnOnce(&mut RenderPass)) -> Result<()> {
        self.record(|encoder| {
            let mut pass = encoder.render(desc);
            draws(&mut pass);
            pass.end()
        })
    }

    /// Records one compute pass and submits it.
    pub fn compute(&self, dispatches: impl FnOnce(&mut ComputePass)) -> Result<()> {
        self.record(|encoder| {
            let mut pass = encoder.compute();
            dispatches(&mut pass);
            pass.end()
        })
    }

    /// Draws a fragment stage that has no bindings over a new target, and reads it back.
    pub async fn run_fragment(&self, fragment: &str, width: u32, height: u32) -> Outcome<Image> {
        let (pipeline, target) = (self.cover(fragment, Format::Rgba8Unorm)?, self.target(width, height)?);
        self.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
        self.image(&target).await
    }

    /// Runs WGSL statements once for each `id.x` below `count`, on `data: array<u32>`, and reads it back.
    pub async fn run_compute(&self, statements: &str, data: &[u32], count: u32) -> Outcome<Vec<u32>> {
        let pipeline = self.kernel(&format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{ {statements} }}"
        ))?;
        let buffer = self.storage(data)?;
        let group = pipeline.group(0).bind("data", &buffer).build()?;
        self.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(count, 1, 1))?;
        Ok(buffer.read().values().await?)
    }

    /// Reads an RGBA8 or BGRA8 texture, as RGBA.
    pub async fn image(&self, texture: &Texture) -> Outcome<Image> {
        self.image_at(texture, 0, 0).await
    }

    /// Reads one level of one layer of an RGBA8 or BGRA8 texture, as RGBA.
    pub async fn image_at(&self, texture: &Texture, mip: u32, layer: u32) -> Outcome<Image> {
        let mut bytes = texture.mip(mip).layer(layer).read().await?;
        match texture.format() {
            Format::Rgba8Unorm | Format::Rgba8UnormSrgb | Format::Rgba8Uint => {}
            Format::Bgra8Unorm | Format::Bgra8UnormSrgb => bytes.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2)),
            other => return fail(format_args!("{other:?} is not a format of 8-bit pixels")),
        }
        let [width, height, _] = texture.shape().mip_size(mip);
        Image::from_bytes([width, height], &bytes)
    }

    /// Fails unless the device can still upload, run a pass and read back, as it must after a refusal.
    pub async fn still_works(&self) -> Outcome {
        let (buffer, target) = (self.storage(&[7u32, 8])?, self.target(1, 1)?);
        self.render(target.cleared(unit(GREEN)), |_| {})?;
        same(buffer.read().values::<u32>().await?, [7, 8])?;
        self.image(&target).await?.is_all(GREEN)
    }
}
