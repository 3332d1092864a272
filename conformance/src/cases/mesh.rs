//! Coloured geometry, placed by the pixels of an 8x8 target.

use rhi_core::{Buffer, BufferUsage, Format, RenderPass, RenderPipelineDesc, Result, Texture, TextureDesc};

use crate::*;

/// The width and height of the target.
pub const SIDE: u32 = 8;

/// A position in clip space, and a colour.
pub type Vertex = [[f32; 4]; 2];

const MESH: &str = "
struct Shaded { @builtin(position) position: vec4f, @location(0) color: vec4f }
@vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> Shaded { return Shaded(position, color); }
@fragment fn fragment(in: Shaded) -> @location(0) vec4f { return in.color; }";

/// A vertex `x` pixels from the left and `y` from the top.
pub fn at(x: f32, y: f32, depth: f32, color: Rgba) -> Vertex {
    [[x / 4.0 - 1.0, 1.0 - y / 4.0, depth, 1.0], unit(color)]
}

/// Two counter-clockwise triangles over the columns `left..right`.
pub fn columns(left: u32, right: u32, depth: f32, color: Rgba) -> [Vertex; 6] {
    [(left, 0), (left, SIDE), (right, 0), (right, 0), (left, SIDE), (right, SIDE)]
        .map(|(x, y)| at(x as f32, y as f32, depth, color))
}

/// A pipeline for [`Vertex`], with no target yet.
pub fn bare_mesh(cx: &Cx) -> Result<RenderPipelineDesc> {
    Ok(RenderPipelineDesc::new(&cx.shader(MESH)?))
}

/// A pipeline for [`Vertex`] that draws to `Rgba8Unorm`.
pub fn mesh(cx: &Cx) -> Result<RenderPipelineDesc> {
    Ok(bare_mesh(cx)?.color(Format::Rgba8Unorm))
}

/// A buffer of vertices.
pub fn vertices(cx: &Cx, vertices: &[Vertex]) -> Result<Buffer> {
    cx.buffer_from(BufferUsage::VERTEX, vertices)
}

/// A target of any format.
pub fn attachment(cx: &Cx, format: Format) -> Result<Texture> {
    cx.texture(&TextureDesc::target(format, SIDE, SIDE))
}

/// Binds a pipeline and vertices in a pass over a new target, and reads what `draws` leaves there.
pub async fn picture(
    cx: &Cx,
    desc: &RenderPipelineDesc,
    corners: &[Vertex],
    draws: &dyn Fn(&mut RenderPass),
) -> Outcome<Image> {
    let (pipeline, buffer, target) = (cx.render_pipeline(desc)?, vertices(cx, corners)?, cx.target(SIDE, SIDE)?);
    cx.render(target.loaded(), |pass| draws(pass.pipeline(&pipeline).vertices(0, &buffer)))?;
    cx.image(&target).await
}

/// Green where something is drawn, and zero elsewhere.
pub fn green_if(drawn: bool) -> Rgba {
    if drawn { GREEN } else { ZERO }
}
