//! A steady frame takes nothing from the heap, in the core or the Vulkan backend.

use rhi_core::backend::Null;
use rhi_core::*;

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @group(1) @binding(0) var<uniform> model: mat4x4f;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return model * vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f { return tint; }";

/// The allocations of a frame of 2,000 draws, each with its own group, vertices and uniforms.
fn allocations_in_a_steady_frame(device: &Device) -> Result<u64> {
    let target = device.texture(&TextureDesc::target(Format::Rgba8Unorm, 8, 8))?;
    let pipeline = device.render_pipeline(&RenderPipelineDesc::new(&device.shader(SHADER)?).color(target.format()))?;
    let object = |_| {
        let buffer = device.buffer(BufferUsage::VERTEX | BufferUsage::UNIFORM, 32)?;
        Ok((pipeline.group(0).bind("tint", &buffer).build()?, buffer))
    };
    let objects: Vec<_> = (0..2000).map(object).collect::<Result<_>>()?;
    let mut model = pipeline.uniforms("model")?;

    let mut frame = || {
        let mut encoder = device.encoder();
        let mut pass = encoder.render(target.cleared(Color::BLACK));
        for (index, (group, mesh)) in objects.iter().enumerate() {
            model.set(.., [[index as f32; 4]; 4])?;
            pass.pipeline(&pipeline).group(group).uniforms(&model).vertices(0, mesh).draw(0..3);
        }
        pass.end()?;
        device.submit(encoder)?.wait()
    };
    (0..8).try_for_each(|_| frame())?;
    let mut outcome = Ok(());
    let counted = allocation_counter::measure(|| outcome = frame());
    outcome.map(|()| counted.count_total)
}

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total, 1);
}

#[test]
fn a_steady_frame_allocates_nothing_in_the_core() -> Result<()> {
    let device = Device::new(Box::new(Null::new()), &Options::default())?;
    assert_eq!(allocations_in_a_steady_frame(&device)?, 0);
    Ok(())
}

#[test]
fn a_steady_frame_allocates_nothing_on_vulkan() -> Result<()> {
    assert_eq!(allocations_in_a_steady_frame(&rhi_vulkan::open(&Options::default())?)?, 0);
    Ok(())
}
