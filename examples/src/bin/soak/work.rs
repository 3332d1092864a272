//! The frames of one thread.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use rhi_core::*;

const SHADER: &str = "
    @group(0) @binding(0) var picture: texture_2d<f32>;
    @group(1) @binding(0) var<uniform> blue: f32;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f { return vec4f(textureLoad(picture, vec2(0), 0).rg, blue, 1); }";

const IN_FLIGHT: usize = 2;
/// One frame in this many is read back and checked.
const CHECKED: u32 = 16;

pub struct Scene {
    device: Device,
    pipeline: RenderPipeline,
}

impl Scene {
    pub fn new(device: &Device) -> Result<Self> {
        let pipeline =
            device.render_pipeline(&RenderPipelineDesc::new(&device.shader(SHADER)?).color(Format::Rgba8Unorm))?;
        Ok(Self { device: device.clone(), pipeline })
    }

    /// Each frame draws a new mesh with a new texture, and drops both before it is submitted.
    pub fn run(&self, frames: u32) -> Result<()> {
        let Self { device, pipeline } = self;
        let target = device.texture(&TextureDesc::target(Format::Rgba8Unorm, 1, 1))?;
        let mut blue = pipeline.uniforms("blue")?;
        let mut in_flight = VecDeque::<Submission>::new();
        for frame in 0..frames {
            let [red, green, ..] = frame.to_le_bytes();
            let (width, height) = (1 + frame % 31, 1 + frame % 7);
            let mut encoder = device.encoder();
            {
                let texels = [red, green, 0, 0].repeat((width * height) as usize);
                let picture = device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, width, height), &texels)?;
                let mesh = device.buffer(BufferUsage::VERTEX, 24 + u64::from(frame % 97) * 64)?;
                encoder.write_buffer(&mesh, 0, &[[-1.0f32, -1.0], [3.0, -1.0], [-1.0, 3.0]])?;
                blue.set(.., f32::from(!red) / 255.0)?;
                let group = pipeline.group(0).bind("picture", &picture).build()?;
                let mut pass = encoder.render(target.cleared(Color::BLACK));
                pass.pipeline(pipeline).group(&group).uniforms(&blue).vertices(0, &mesh).draw(0..3);
                pass.end()?;
            }
            let read = (frame % CHECKED == 0).then(|| encoder.read_texture(&target)).transpose()?;
            in_flight.push_back(device.submit(encoder)?);
            if let Some(read) = read {
                let (pixel, right) = (read.wait()?, [red, green, !red, 255]);
                ensure!(pixel == right, "frame {frame} drew {pixel:?}, not {right:?}");
            }
            if in_flight.len() > IN_FLIGHT {
                in_flight.pop_front().into_iter().try_for_each(|oldest| oldest.wait())?;
            }
        }
        Ok(())
    }
}
