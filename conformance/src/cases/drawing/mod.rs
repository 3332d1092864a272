//! The drawing layer: what it draws, the order in which it sees changes, and what it refuses.

mod order;
mod refusals;
mod resources;

use rhi_core::draw::{Pass, Program, Renderer, Target, TargetDesc, Vertices};
use rhi_core::{Color, Format, PixelLayout, Pixels, Result};

use crate::*;

pub fn cases(group: &mut Group) {
    resources::cases(group);
    order::cases(group);
    refusals::cases(group);
}

const COLORED: &str = "
    struct Out { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) color: vec4f }
    @vertex fn vs(@location(0) position: vec2f, @location(1) color: vec4f) -> Out {
        return Out(vec4f(position, 0, 1), color);
    }
    @fragment fn fs(in: Out) -> @location(0) vec4f { return in.color; }";

/// Paints pixel `spot.x` of a row of `spot.width` with a tinted sample at `spot.look.uv`.
const TEXTURED: &str = "
    struct Look { tint: vec4f, uv: vec2f, level: f32 }
    struct Spot { x: f32, width: f32, look: Look }
    @group(0) @binding(0) var<uniform> spot: Spot;
    @group(0) @binding(1) var picture: texture_2d<f32>;
    @group(1) @binding(0) var taps: sampler;
    @group(1) @binding(1) var unused: texture_2d<f32>;
    @vertex fn vs(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        let corner = array(vec2f(0, -1), vec2f(1, -1), vec2f(0.5, 3))[index];
        return vec4f((spot.x + corner.x) / spot.width * 2 - 1, corner.y, 0, 1);
    }
    @fragment fn fs() -> @location(0) vec4f {
        return spot.look.tint * textureSampleLevel(picture, taps, spot.look.uv, spot.look.level);
    }";

/// A renderer, and a target one pixel high.
struct Row {
    gpu: Renderer,
    target: Target,
    colored: Program,
}

impl Row {
    fn new(cx: &Cx, width: u32) -> Result<Self> {
        let gpu = Renderer::new(cx);
        let target = gpu.target(&TargetDesc::new(width, 1).format(Format::Rgba8Unorm))?;
        Ok(Self { colored: gpu.program(COLORED)?, target, gpu })
    }

    /// A triangle over each of these pixels.
    fn over(&self, pixels: impl IntoIterator<Item = u32>) -> Vec<[f32; 2]> {
        let width = self.target.size()[0] as f32;
        let corners =
            |x: u32| [(0.0, -1.0), (1.0, -1.0), (0.5, 3.0)].map(|(dx, y)| [(x as f32 + dx) / width * 2.0 - 1.0, y]);
        pixels.into_iter().flat_map(corners).collect()
    }

    /// A triangle of each colour, over the pixels from the first on.
    fn mesh(&self, colors: &[Rgba]) -> Result<Vertices> {
        let corners: Vec<Rgba> = colors.iter().flat_map(|color| [*color; 3]).collect();
        self.colored
            .vertices()
            .label("mesh")
            .with("position", &self.over(0..colors.len() as u32))?
            .with("color", &corners)
    }

    /// The uniforms of [`TEXTURED`], for the first pixel and with no tint.
    fn spot(&self, textured: &Program) -> Result<rhi_core::Uniforms> {
        textured.uniforms("spot")?.with("width", self.target.size()[0] as f32)?.with("look.tint", [1.0f32; 4])
    }

    /// Submits a frame that clears the target to zero and draws.
    fn draw(&self, draws: impl FnOnce(&mut Pass) -> Outcome) -> Outcome {
        let mut frame = self.gpu.frame();
        draws(&mut frame.clear(&self.target, Color::TRANSPARENT)?)?;
        frame.submit()?;
        Ok(())
    }

    async fn shows(&self, cx: &Cx, pixels: &[Rgba]) -> Outcome {
        same(self.target.size()[0] as usize, pixels.len())?;
        cx.image(self.target.texture()).await?.is(EXACT, |x, _| pixels[x as usize])
    }
}

/// An image one pixel high.
fn row_of(pixels: &[Rgba]) -> Pixels<'_> {
    Pixels::new(pixels.len() as u32, 1, PixelLayout::Rgba, pixels.as_flattened())
}
