//! Everything that a program holds, the device included, may be dropped in any order and on any thread.

use std::any::Any;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rhi_conformance::hooks::{Calls, Hooked, Hooks};
use rhi_core::backend::{Backend, Null};
use rhi_core::*;

const SHADER: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var nearest: sampler;
    @group(0) @binding(2) var<storage, read_write> result: u32;
    @group(1) @binding(0) var<uniform> scale: f32;
    @compute @workgroup_size(1) fn main() {
        result = u32(round(textureSampleLevel(source, nearest, vec2f(0), 0.0).r * scale));
    }";

/// Has a token whose count shows whether the backend or any of its lists is alive.
#[derive(Clone)]
struct Witness(Arc<()>, Calls);

// SAFETY: every call is forwarded unchanged.
unsafe impl Hooks for Witness {
    fn called(&self, method: &'static str) {
        self.1.called(if method.starts_with("create_") && method != "create_commands" { "create" } else { method });
    }
}

/// One of each kind of object, with work recorded, finished and in flight, and the result of that work.
fn everything(device: Device) -> Result<(Vec<Box<dyn Any + Send>>, Readback)> {
    let shader = device.shader(SHADER)?;
    let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&shader))?;
    let texture = device.texture_from(&TextureDesc::new(Format::R8Unorm, 1, 1), &[51u8])?;
    let (view, sampler) = (texture.view(&ViewDesc::new())?, device.sampler(&SamplerDesc::nearest())?);
    let buffer = device.buffer(BufferUsage::STORAGE, 4)?;
    let group = pipeline.group(0).bind("source", &view).bind("nearest", &sampler).bind("result", &buffer).build()?;
    let mut scale = pipeline.uniforms("scale")?;
    scale.set(.., 100.0f32)?;
    let record = || {
        let mut encoder = device.encoder();
        encoder.compute().pipeline(&pipeline).group(&group).uniforms(&scale).dispatch(1, 1, 1);
        encoder.read_buffer(&buffer).map(|read| (encoder, read))
    };
    let ((open, never), (mut finished, _), (submitted, result)) = (record()?, record()?, record()?);
    finished.finish()?;
    let submission = device.submit(submitted)?;
    let unsubmitted = device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 2, 2).mips(), &[0u32; 4])?;
    macro_rules! boxed {
        ($($object:ident),+) => { vec![$(Box::new($object) as Box<dyn Any + Send>),+] };
    }
    let objects = boxed![
        device,
        shader,
        pipeline,
        texture,
        view,
        sampler,
        buffer,
        group,
        scale,
        open,
        never,
        finished,
        submission,
        unsubmitted
    ];
    Ok((objects, result))
}

fn shuffle(orders: usize, open: impl Fn(&Options) -> Result<Box<dyn Backend>>) -> Result<()> {
    let (options, mut runner) = (Options::default().driver_validation(), TestRunner::deterministic());
    for _ in 0..orders {
        let (backend, witness): (Arc<dyn Backend>, _) =
            (open(&options)?.into(), Witness(Arc::new(()), Calls::default()));
        let (objects, result) = everything(Device::new(Hooked::shared(backend.clone(), witness.clone()), &options)?)?;
        let order = Just(Vec::from_iter(0..=objects.len())).prop_shuffle().new_tree(&mut runner).unwrap().current();
        let (mut objects, mut result) = (Vec::from_iter(objects.into_iter().map(Some)), Some(result));
        for &index in &order {
            match objects.get_mut(index).map(Option::take) {
                Some(object) if index % 2 == 0 => drop(object),
                Some(object) => std::thread::spawn(|| drop(object)).join().unwrap(),
                None => {
                    let values = result.take().unwrap().wait_values::<u32>()?;
                    assert!(
                        values == [20] || backend.properties().adapter.backend == "null",
                        "{values:?} in {order:?}"
                    );
                }
            }
        }
        assert_eq!(witness.1.of("destroy"), witness.1.of("create"), "objects leaked in {order:?}");
        assert_eq!(Arc::strong_count(&witness.0), 1, "the backend leaked in {order:?}");
        assert_eq!(backend.take_messages(), [""; 0], "in {order:?}");
    }
    Ok(())
}

#[test]
fn the_core_frees_everything_once_in_any_order() -> Result<()> {
    shuffle(200, |_| {
        let busy = Null::new();
        busy.stall(true);
        Ok(Box::new(busy))
    })
}

#[test]
fn vulkan_frees_nothing_in_use_in_any_order() -> Result<()> {
    shuffle(6, rhi_vulkan::backend)
}

#[test]
fn wgpu_frees_nothing_in_use_in_any_order() -> Result<()> {
    shuffle(6, rhi_wgpu::backend)
}
