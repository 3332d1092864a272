//! A row of pixels in which each draw leaves its own mark, for the cases about which draws ran.

use rhi_core::{
    Blend, Buffer, BufferUsage, ColorTarget, DrawArgs, Format, RenderPassDesc, RenderPipeline, RenderPipelineDesc,
    Result, Texture,
};

use crate::*;

/// The pixels in the row.
pub const MARKS: u32 = 8;

/// Each triangle of the mesh covers one pixel, and adds 1 to its red.
const SHADER: &str = "
    @vertex fn vertex(@location(0) position: vec2f) -> @builtin(position) vec4f { return vec4f(position, 0, 1); }
    @fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0 / 255.0, 0, 0, 0); }";

pub struct Marks {
    pub pipeline: RenderPipeline,
    pub mesh: Buffer,
    pub target: Texture,
}

impl Marks {
    pub fn new(cx: &Cx) -> Result<Self> {
        let add = ColorTarget::new(Format::Rgba8Unorm).blend(Blend::ADD);
        let corners = |pixel: u32| {
            [[0.1, -0.9], [0.9, -0.9], [0.5, 0.9]].map(|[x, y]| [(pixel as f32 + x) * 2.0 / MARKS as f32 - 1.0, y])
        };
        Ok(Self {
            pipeline: cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(SHADER)?).color(add))?,
            mesh: cx.buffer_from(BufferUsage::VERTEX, &(0..MARKS).map(corners).collect::<Vec<_>>())?,
            target: cx.target(MARKS, 1)?,
        })
    }

    /// Fails unless each pixel has been drawn that many times.
    pub async fn are(&self, cx: &Cx, expected: [u8; MARKS as usize]) -> Outcome {
        let reds: Vec<u8> = cx.image(&self.target).await?.bytes().iter().copied().step_by(4).collect();
        same(reds, expected)
    }
}

impl<'a> From<&'a Marks> for RenderPassDesc<'a> {
    fn from(marks: &'a Marks) -> Self {
        marks.target.loaded().into()
    }
}

/// The vertices that mark a pixel.
pub fn vertices(pixel: u32) -> std::ops::Range<u32> {
    3 * pixel..3 * pixel + 3
}

/// The draw that marks a pixel once.
pub fn mark(pixel: u32) -> DrawArgs {
    DrawArgs { vertex_count: 3, instance_count: 1, first_vertex: 3 * pixel, first_instance: 0 }
}
