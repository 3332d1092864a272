//! A program that uses a little of everything.

use rhi_core::*;

const SHADER: &str = "
    @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
    @compute @workgroup_size(1) fn double() { numbers[0] *= 2; }

    struct Object { tint: vec4f }
    @group(0) @binding(1) var picture: texture_2d<f32>;
    @group(0) @binding(2) var nearest: sampler;
    @group(0) @binding(3) var<uniform> object: Object;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f {
        return textureSampleLevel(picture, nearest, vec2f(0.5), 1.0) * object.tint;
    }";

/// What the program reads back: a doubled number and its neighbour, a pixel, the end of a large
/// buffer, and a streamed one.
pub const RIGHT: [&[u8]; 4] = [&[42, 0, 0, 0, 5, 0, 0, 0], &[200, 0, 100, 255], &[7; 4], &[9; 4]];

pub fn run(device: &Device) -> Result<[Vec<u8>; 4]> {
    let shader = device.shader(SHADER)?;
    let numbers = device.buffer(BufferUsage::STORAGE, 8192)?;
    let compute = device.compute_pipeline(&ComputePipelineDesc::new(&shader))?;
    let mut first = device.encoder();
    first.write_buffer(&numbers, 0, &[5u32; 2048])?;
    first.write_buffer(&numbers, 0, &[21u32])?;
    let counts = device.buffer_from(BufferUsage::INDIRECT, &[1u32, 1, 1])?;
    let mut pass = first.compute();
    pass.pipeline(&compute).group(&compute.group(0).bind("numbers", &numbers).build()?).dispatch_indirect(&counts, 0);
    pass.end()?;
    let doubled = first.read_buffer(numbers.slice(..8))?;
    device.submit(first)?;

    let picture =
        device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 2, 2).mips(), &[[100u8, 50, 100, 255]; 4])?;
    let corners = device.buffer_from(BufferUsage::VERTEX, &[[-1.0f32, -1.0], [3.0, -1.0], [-1.0, 3.0]])?;
    let indices = device.buffer_from(BufferUsage::INDEX, &[0u16, 1, 2])?;
    let target = device.texture(&TextureDesc::target(Format::Rgba8Unorm, 1, 1))?;
    let render = device.render_pipeline(&RenderPipelineDesc::new(&shader).color(target.format()))?;
    let nearest = device.sampler(&SamplerDesc::nearest())?;
    let mut object = render.uniforms("object")?;
    object.set("tint", [2.0f32, 0.0, 1.0, 1.0])?;
    let group = render.group(0).bind("picture", &picture).bind("nearest", &nearest).build()?;
    let mut second = device.encoder();
    let mut draws = device.bundle_encoder();
    draws.pipeline(&render).group(&group).uniforms(&object).vertices(0, &corners).draw(0..3);
    let (bundle, visible) = (draws.finish()?, device.buffer(BufferUsage::STORAGE, 4)?);
    let mut pass = second.render(RenderPassDesc::from(target.cleared(Color::BLACK)).occlusion(&visible));
    pass.begin_query(0).bundle(&bundle).end_query();
    pass.pipeline(&render).group(&group).uniforms(&object).vertices(0, &corners);
    pass.indices(&indices, IndexFormat::Uint16).draw_indexed(0..3);
    pass.end()?;
    device.submit(second)?;
    let drawn = target.read();

    let large = device.buffer_from(BufferUsage::STORAGE, &vec![7u8; 300 << 10])?;
    let end = pollster::block_on(large.slice((300 << 10) - 4..).read())?;
    let streamer = device.streamer(1 << 20)?;
    let streamed = streamer.buffer_from(BufferUsage::STORAGE, vec![9u8; 4])?;
    let results = [doubled.wait()?, drawn.wait()?, end, streamed.hurry()?.read().wait()?];
    // The device is dropped with this still in flight.
    device.submit_write_buffer(&numbers, 0, &[0u32])?;
    Ok(results)
}
