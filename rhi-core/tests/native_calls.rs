//! What reaches a backend, and when: seen through one that records its calls.

use rhi_core::backend::Null;
use rhi_core::*;

const DRAW: &str = "
    @group(0) @binding(0) var<uniform> camera: mat4x4f;
    @group(1) @binding(0) var<uniform> object: vec4f;
    @group(1) @binding(1) var albedo: texture_2d<f32>;
    @vertex fn vs(@location(0) at: vec2f) -> @builtin(position) vec4f { return camera * vec4f(at, 0, 1); }
    @fragment fn fs() -> @location(0) vec4f { return object * textureLoad(albedo, vec2(0), 0); }";

const ADD: &str = "
    @group(0) @binding(0) var<storage, read_write> sum: u32;
    @compute @workgroup_size(1) fn add() { sum += 1; }";

struct Rig {
    null: Null,
    device: Device,
}

impl Rig {
    fn new() -> Result<Self> {
        let null = Null::recording();
        Ok(Self { device: Device::new(Box::new(null.clone()), &Options::default())?, null })
    }

    /// How often each of `methods` has been called since the last time.
    fn count<const N: usize>(&self, methods: [&str; N]) -> [usize; N] {
        let calls = self.null.take_calls();
        methods.map(|method| calls.iter().filter(|call| call.method == method).count())
    }

    fn pipeline(&self, cull: Cull) -> Result<RenderPipeline> {
        let desc = RenderPipelineDesc::new(&self.device.shader(DRAW)?).color(Format::Rgba8Unorm).cull(cull);
        self.device.render_pipeline(&desc)
    }

    fn texture(&self) -> Result<Texture> {
        self.device.texture(&TextureDesc::target(Format::Rgba8Unorm, 4, 4))
    }

    fn buffer(&self) -> Result<Buffer> {
        self.device.buffer(BufferUsage::VERTEX | BufferUsage::UNIFORM, 64)
    }
}

#[test]
fn redundant_binds_are_dropped_and_groups_survive_a_compatible_pipeline() -> Result<()> {
    let rig = Rig::new()?;
    let (first, second) = (rig.pipeline(Cull::None)?, rig.pipeline(Cull::Back)?);
    let (target, albedo, buffer) = (rig.texture()?, rig.texture()?, rig.buffer()?);
    assert_eq!(first.layout(0), second.layout(0));
    let frame = first.group(0).bind("camera", &buffer).build()?;
    let material = first.group(1).bind("object", &buffer).bind("albedo", &albedo).build()?;

    let mut encoder = rig.device.encoder();
    let mut pass = encoder.render(target.loaded());
    for pipeline in [&first, &first, &second, &second] {
        pass.pipeline(pipeline).group(&frame).group(&material).vertices(0, &buffer).draw(0..3);
    }
    pass.end()?;
    let methods = ["create_layout", "set_pipeline", "set_group", "set_vertices", "draw"];
    assert_eq!(rig.count(methods), [2, 2, 2, 1, 4]);
    Ok(())
}

#[test]
fn a_steady_frame_with_per_draw_uniforms_creates_nothing() -> Result<()> {
    let rig = Rig::new()?;
    let (pipeline, target, albedo, mesh) = (rig.pipeline(Cull::None)?, rig.texture()?, rig.texture()?, rig.buffer()?);
    let (camera, mut object) = (pipeline.uniforms("camera")?, pipeline.uniforms("object")?);
    let frame = |object: &mut Uniforms| {
        let material = pipeline.group(1).bind("albedo", &albedo).build()?;
        let mut encoder = rig.device.encoder();
        let mut pass = encoder.render(target.loaded());
        pass.pipeline(&pipeline).uniforms(&camera).group(&material).vertices(0, &mesh);
        for index in 0..10_000 {
            object.set(.., [index as f32; 4])?;
            pass.uniforms(object).draw(0..3);
        }
        pass.end()?;
        rig.device.submit(encoder)?.wait().map(|()| rig.device.statistics().objects_created)
    };
    frame(&mut object)?;
    assert_eq!(frame(&mut object)?, frame(&mut object)?);
    Ok(())
}

#[test]
fn only_dependent_dispatches_get_a_barrier() -> Result<()> {
    let rig = Rig::new()?;
    let pipeline = rig.device.compute_pipeline(&ComputePipelineDesc::new(&rig.device.shader(ADD)?))?;
    let group = || pipeline.group(0).bind("sum", &rig.device.buffer(BufferUsage::STORAGE, 4)?).build();
    let groups = [group()?, group()?, group()?];
    rig.device.flush()?;
    rig.count([]);

    let mut encoder = rig.device.encoder();
    let mut pass = encoder.compute();
    for group in &groups {
        pass.pipeline(&pipeline).group(group).dispatch(1, 1, 1);
    }
    assert_eq!(rig.count(["dispatch", "barrier"]), [3, 0]);
    pass.dispatch(1, 1, 1).dispatch(1, 1, 1);
    assert_eq!(rig.count(["dispatch", "barrier"]), [2, 2]);
    pass.end()
}

#[test]
fn a_dropped_resource_waits_for_the_encoders_that_were_open() -> Result<()> {
    let rig = Rig::new()?;
    let buffer = rig.buffer()?;
    rig.device.flush()?.wait()?;
    rig.null.stall(true);
    let earlier = rig.device.encoder();
    drop(buffer);
    let later = rig.device.encoder();
    let running = rig.device.submit(earlier)?;
    assert_eq!((rig.count(["destroy"]), rig.device.statistics().deferred_frees), ([0], 1));
    running.wait()?;
    assert_eq!((rig.count(["destroy"]), rig.device.statistics().buffer_bytes), ([1], 0));
    drop(later);
    Ok(())
}

#[test]
fn the_group_cache_keeps_no_dropped_resource_alive() -> Result<()> {
    let rig = Rig::new()?;
    let (pipeline, buffer) = (rig.pipeline(Cull::None)?, rig.buffer()?);
    let group = pipeline.group(0).bind("camera", &buffer).build()?;
    assert_eq!(group, pipeline.group(0).bind(0, &buffer).build()?);
    drop(buffer);
    rig.device.flush()?.wait()?;
    assert_eq!(rig.device.statistics().buffer_bytes, 64, "the user's group still holds it");
    drop(group);
    assert_eq!(rig.device.statistics().buffer_bytes, 0);
    Ok(())
}

#[test]
fn a_full_group_cache_lets_single_use_groups_go_and_keeps_those_that_return() -> Result<()> {
    let device = Device::new(Box::new(Null::default()), &Options::default())?;
    let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(ADD)?))?;
    let buffer = device.buffer(BufferUsage::STORAGE, 256 << 16)?;
    let group = |index: u64| pipeline.group(0).bind("sum", buffer.slice(index * 256..index * 256 + 4)).build();
    let misses_of = |mut indices: std::ops::Range<u64>| -> Result<u64> {
        let before = device.statistics().group_cache_misses;
        indices.try_for_each(|index| group(index).map(drop))?;
        Ok(device.statistics().group_cache_misses - before)
    };
    assert_eq!([misses_of(0..16_384)?, misses_of(0..16_384)?], [16_384, 0]);

    assert_eq!(misses_of(20_000..60_000)?, 40_000);
    assert_eq!(device.statistics().cached_groups, 256);
    assert_eq!(group(60_000)?, group(60_000)?);
    assert_eq!([misses_of(61_000..61_200)?, misses_of(61_000..61_200)?], [200, 0]);
    assert_eq!([misses_of(0..5000)?, misses_of(0..5000)?, misses_of(0..5000)?], [5000, 5000 - 256, 0]);

    drop(buffer);
    device.flush()?.wait()?;
    assert_eq!((device.statistics().cached_groups, device.statistics().buffer_bytes), (0, 0));
    let buffer = device.buffer(BufferUsage::STORAGE, 256 << 10)?;
    let group = |index: u64| pipeline.group(0).bind("sum", buffer.slice(index * 256..index * 256 + 4)).build();
    let groups = || (0..1000).map(group).collect::<Result<Vec<_>>>();
    assert_eq!(groups()?, groups()?, "the cache is no longer full");
    Ok(())
}

#[test]
fn refused_groups_neither_fill_nor_empty_the_cache() -> Result<()> {
    let device = Device::new(Box::new(Null::default()), &Options::default())?;
    let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(ADD)?))?;
    let buffer = device.buffer(BufferUsage::STORAGE, 256 << 16)?;
    let group = |start: u64| pipeline.group(0).bind("sum", buffer.slice(start..start + 4)).build();
    let refuse_many = || (0..40_000).all(|index| group(index * 256 + 1).is_err_and(|it| it.rule() == Rule::Misaligned));
    let groups = |count| (0..count).map(|index| group(index * 256)).collect::<Result<Vec<_>>>();
    assert!(refuse_many());
    assert_eq!(groups(1000)?, groups(1000)?);
    groups(16_384)?;
    assert!(refuse_many());
    assert_eq!(device.statistics().cached_groups, 16_383);
    Ok(())
}

#[test]
fn what_zeroes_a_compressed_texture_is_not_counted_as_a_users_buffer() -> Result<()> {
    let Rig { device, .. } = Rig::new()?;
    drop(device.texture(&TextureDesc::new(Format::Bc1RgbaUnorm, 8, 8))?);
    device.flush()?.wait()?;
    let Statistics { buffer_bytes, scratch_bytes, .. } = device.statistics();
    assert_eq!((buffer_bytes, device.memory_by_label(), scratch_bytes), (0, vec![], 1 << 20));
    Ok(())
}

#[test]
fn a_cached_group_does_not_excuse_a_bad_request() -> Result<()> {
    let (rig, other) = (Rig::new()?, Rig::new()?);
    let pipeline = rig.device.compute_pipeline(&ComputePipelineDesc::new(&rig.device.shader(ADD)?))?;
    let (buffer, foreign) =
        (rig.device.buffer(BufferUsage::STORAGE, 6)?, other.device.buffer(BufferUsage::STORAGE, 6)?);
    let refusal = |resource: Resource| pipeline.group(0).bind("sum", resource).build().err().map(|error| error.rule());
    // The whole buffer is bound with its padding, as 8 bytes.
    assert_eq!(refusal((&buffer).into()), None);
    assert_eq!(refusal(buffer.slice(0..8).into()), Some(Rule::OutOfBounds));
    assert_eq!(refusal((&foreign).into()), Some(Rule::ForeignObject));
    Ok(())
}

#[test]
fn everything_is_destroyed_once_when_the_device_goes_first() -> Result<()> {
    let rig = Rig::new()?;
    let (pipeline, texture, buffer) = (rig.pipeline(Cull::None)?, rig.texture()?, rig.buffer()?);
    let group = pipeline.group(1).bind("object", &buffer).bind("albedo", &texture).build()?;
    rig.null.stall(true);
    let readback = texture.read();
    let Rig { null, device } = rig;
    drop((device, pipeline, readback, texture, buffer));
    drop(group);

    let calls = null.take_calls();
    let created = calls.iter().filter(|call| call.method.starts_with("create_")).count();
    let destroyed = calls.iter().filter(|call| call.method == "destroy").map(|call| &call.arguments);
    assert_eq!(destroyed.clone().count(), created);
    assert_eq!(destroyed.collect::<std::collections::HashSet<_>>().len(), created);
    Ok(())
}

#[test]
fn a_frame_makes_only_the_native_calls_that_its_work_needs() -> Result<()> {
    let rig = Rig::new()?;
    let pipeline = rig.pipeline(Cull::None)?;
    let (plain, buffer) = (rig.device.texture(&TextureDesc::new(Format::Rgba8Unorm, 4, 4))?, rig.buffer()?);
    let [first, second, last] = [rig.texture()?, rig.texture()?, rig.texture()?];
    let (camera, object) = (pipeline.group(0).bind("camera", &buffer).build()?, pipeline.uniforms("object")?);
    let frame = || {
        let mut encoder = rig.device.encoder();
        (0..4).try_for_each(|column| encoder.write_buffer(&buffer, 16 * column, &[0f32; 4]))?;
        for (target, source) in [(&first, &plain), (&second, &plain), (&last, &first)] {
            let mut pass = encoder.render(target.cleared(Color::BLACK));
            pass.group(&camera).group(&pipeline.group(1).bind("albedo", source).build()?);
            for _ in 0..100 {
                pass.pipeline(&pipeline).vertices(0, &buffer).uniforms(&object).draw(0..3);
            }
            pass.end()?;
        }
        rig.device.submit(encoder)?.wait()
    };
    frame()?;
    rig.count([]);
    frame()?;

    let mut calls = std::collections::BTreeMap::new();
    rig.null.take_calls().iter().for_each(|call| *calls.entry(call.method).or_insert(0) += 1);
    // A barrier after the writes, one before the pass that samples the first, and one at the end.
    let expected = [
        ("barrier", 3),
        ("begin", 1),
        ("begin_pass", 3),
        ("draw", 300),
        ("end_pass", 3),
        ("finish", 1),
        ("reset", 1),
        ("seek", 4),
        ("set_group", 303),
        ("set_pipeline", 3),
        ("set_vertices", 3),
        ("submit", 1),
        ("update_buffer", 4),
    ];
    assert_eq!(calls, expected.into());
    Ok(())
}

#[test]
fn short_passes_get_their_barriers_without_stepping_back() -> Result<()> {
    let rig = Rig::new()?;
    let (pipeline, buffer, targets) = (rig.pipeline(Cull::None)?, rig.buffer()?, [rig.texture()?, rig.texture()?]);
    let camera = pipeline.group(0).bind("camera", &buffer).build()?;
    rig.device.flush()?.wait()?;
    rig.count([]);
    let mut encoder = rig.device.encoder();
    for turn in 0..10 {
        let source = pipeline.group(1).bind("object", &buffer).bind("albedo", &targets[turn % 2]).build()?;
        let mut pass = encoder.render(targets[1 - turn % 2].loaded());
        pass.pipeline(&pipeline).group(&camera).group(&source).vertices(0, &buffer).draw(0..3);
        pass.end()?;
    }
    assert_eq!(rig.count(["begin_pass", "draw", "barrier", "seek"]), [10, 10, 9, 0]);
    Ok(())
}

#[test]
fn a_pass_refuses_commands_after_a_caught_panic_in_its_interruption() -> Result<()> {
    let rig = Rig::new()?;
    let (pipeline, target) = (rig.pipeline(Cull::None)?, rig.texture()?);
    let camera = pipeline.uniforms("camera")?;
    let mut encoder = rig.device.encoder();
    let mut pass = encoder.render(target.loaded());
    pass.pipeline(&pipeline).uniforms(&camera);
    let interrupt = || pass.interrupt::<()>(|_| panic!("the closure gives up"));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(interrupt)).is_err());
    pass.uniforms(&camera).draw(0..3);
    assert_eq!(pass.end().unwrap_err().rule(), Rule::UnfinishedPass);
    assert_eq!(rig.device.submit(encoder).unwrap_err().rule(), Rule::UnfinishedPass);
    assert_eq!(rig.count(["draw"]), [0]);
    Ok(())
}

#[test]
fn an_encoder_taken_from_a_part_keeps_the_attachments_that_it_drew_to() -> Result<()> {
    let rig = Rig::new()?;
    let target = rig.texture()?;
    rig.device.flush()?.wait()?;
    let (mut encoder, mut taken) = (rig.device.encoder(), None);
    let mut pass = encoder.render(target.loaded());
    drop(target);
    let split = pass.split(1, |mut parts| {
        parts[0].interrupt(|lent| {
            taken = Some(std::mem::replace(lent, rig.device.encoder()));
            Ok(())
        })
    });
    assert_eq!(split.unwrap_err().rule(), Rule::UnfinishedPass);
    drop(pass);
    drop(encoder);
    assert_eq!(rig.count(["destroy"]), [0]);
    drop(taken);
    assert_eq!(rig.count(["destroy"]), [2], "the view and its texture");
    Ok(())
}
