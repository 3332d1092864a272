//! The program that `cargo xtask footprint` builds on `rhi-vulkan`. `triangle_wgpu.rs` does the same work.

use rhi_vulkan::*;

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> color: vec4f;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f { return color; }";

fn main() -> Result<()> {
    let device = open(&Options::default())?;
    let target = device.texture(&TextureDesc::target(Format::Rgba8Unorm, 64, 64))?;
    let mesh = device.buffer_from(BufferUsage::VERTEX, &[-0.5f32, -0.5, 0.5, -0.5, 0.0, 0.5])?;
    let color = device.buffer_from(BufferUsage::UNIFORM, &[1.0f32, 0.0, 0.0, 1.0])?;
    let shader = device.shader(SHADER)?;
    let pipeline = device.render_pipeline(&RenderPipelineDesc::new(&shader).color(target.format()))?;
    let group = pipeline.group(0).bind("color", &color).build()?;

    let mut encoder = device.encoder();
    let mut pass = encoder.render(target.cleared(Color::BLACK));
    pass.pipeline(&pipeline).group(&group).vertices(0, &mesh).draw(0..3);
    pass.end()?;
    device.submit(encoder)?;

    let pixels: Vec<[u8; 4]> = target.read().wait_values()?;
    assert_eq!((pixels[0], pixels[32 * 64 + 32]), ([0, 0, 0, 255], [255, 0, 0, 255]));
    Ok(())
}
