//! The RHI beside other code that owns a wgpu device.
#![cfg(not(target_family = "wasm"))]

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use pollster::block_on;
use rhi_wgpu::interop::{adopt, export_buffer, export_texture, import_buffer, import_texture};
use rhi_wgpu::*;
use wgpu::{BufferUsages, TextureUsages};

const RGBA: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// Other code, with a device that has WebGPU's defaults and a record of what its callbacks heard.
struct Owner {
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Owner {
    fn new() -> Self {
        Self::with_flags(wgpu::InstanceFlags::default())
    }

    fn with_flags(flags: wgpu::InstanceFlags) -> Self {
        let desc = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends: wgpu::Backends::PRIMARY, ..desc });
        let adapter = block_on(instance.request_adapter(&Default::default()))
            .expect("a GPU driver is needed (Debian and Ubuntu: `apt install mesa-vulkan-drivers`)");
        let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
        let heard = Arc::<Mutex<Vec<String>>>::default();
        let (errors, losses) = (heard.clone(), heard.clone());
        device.on_uncaptured_error(Arc::new(move |error| errors.lock().unwrap().push(error.to_string())));
        device.set_device_lost_callback(move |_, _| losses.lock().unwrap().push("lost".into()));
        Self { instance, adapter, device, queue, heard }
    }

    fn adopted(&self) -> Result<Device> {
        adopt(&self.instance, &self.adapter, &self.device, &self.queue, &Options::default())
    }

    fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    fn texture(&self, usage: TextureUsages, mips: u32) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 2, height: 1, depth_or_array_layers: 1 },
            mip_level_count: mips,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: RGBA,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    fn buffer(&self, usage: BufferUsages, size: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// The 8 bytes that `copy` puts in a buffer.
    fn read(&self, copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Vec<u8> {
        let landing = self.buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST, 8);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        copy(&mut encoder, &landing);
        self.queue.submit([encoder.finish()]);
        landing.map_async(wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        landing.get_mapped_range(..).unwrap().to_vec()
    }

    fn read_buffer(&self, buffer: &wgpu::Buffer) -> Vec<u8> {
        self.read(|encoder, landing| encoder.copy_buffer_to_buffer(buffer, 0, landing, 0, 8))
    }

    /// Samples a texture in a pass of its own, as a user interface does with an image.
    fn sample(&self, texture: &wgpu::Texture) -> Vec<u8> {
        let target = self.texture(TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC, 1);
        let [from, to] = [texture, &target].map(|texture| texture.create_view(&Default::default()));
        self.read(|encoder, buffer| {
            wgpu::util::TextureBlitter::new(&self.device, RGBA).copy(&self.device, encoder, &from, &to);
            let rows = wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() };
            encoder.copy_texture_to_buffer(target.as_image_copy(), rows, target.size());
        })
    }
}

fn rule<T>(result: Result<T>) -> Option<Rule> {
    result.err().map(|error| error.rule())
}

#[test]
fn exports_have_their_first_contents_and_outlive_the_rhi() -> Result<()> {
    let owner = Owner::new();
    let device = owner.adopted()?;
    let texture = device.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 2, 1), &[1u8, 2, 3, 4, 5, 6, 7, 8])?;
    let buffer = device.buffer_from(BufferUsage::VERTEX, &[9u8; 8])?;
    let (their_texture, their_buffer) = (export_texture(&texture)?, export_buffer(&buffer)?);
    assert_eq!(owner.sample(&their_texture), [1, 2, 3, 4, 5, 6, 7, 8]);
    owner.queue.write_buffer(&their_buffer, 4, &[3; 4]);
    assert_eq!(buffer.read().wait()?, [9, 9, 9, 9, 3, 3, 3, 3]);

    drop((texture, buffer, device));
    assert_eq!(owner.sample(&their_texture), [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(owner.read_buffer(&their_buffer), [9, 9, 9, 9, 3, 3, 3, 3]);
    assert_eq!(owner.heard(), [""; 0]);
    Ok(())
}

#[test]
fn imports_keep_their_contents_take_the_rhis_writes_and_stay_their_owners() -> Result<()> {
    let owner = Owner::new();
    let their_texture = owner.texture(TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING, 1);
    let their_buffer = owner.buffer(BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST, 16);
    owner.queue.write_buffer(&their_buffer, 0, &[0.2f32, 0.4, 1.0, 1.0].map(f32::to_le_bytes).concat());
    {
        let device = owner.adopted()?;
        let (texture, buffer) =
            (import_texture(&device, &their_texture, "theirs")?, import_buffer(&device, &their_buffer, "theirs")?);
        assert_eq!(buffer.usage(), BufferUsage::UNIFORM);
        let shader = device.shader(
            "@group(0) @binding(0) var<uniform> paint: vec4f;
            @vertex fn vs(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return vec4f(f32(i / 2) * 4 - 1, f32(i % 2) * 4 - 1, 0, 1);
            }
            @fragment fn fs() -> @location(0) vec4f { return paint; }",
        )?;
        let pipeline = device.render_pipeline(&RenderPipelineDesc::new(&shader).color(texture.format()))?;
        let group = pipeline.group(0).bind("paint", &buffer).build()?;
        let mut encoder = device.encoder();
        encoder.render(texture.loaded()).pipeline(&pipeline).group(&group).draw(0..3);
        device.submit(encoder)?;
        device.submit_write_buffer(&buffer, 0, &[7u8; 8])?;
    }
    assert_eq!(owner.sample(&their_texture), [51, 102, 255, 255].repeat(2));
    assert_eq!(owner.read_buffer(&their_buffer), [7; 8]);
    assert_eq!(owner.heard(), [""; 0]);
    Ok(())
}

#[test]
fn a_dropped_group_keeps_no_dropped_import_alive() -> Result<()> {
    let owner = Owner::new();
    let device = owner.adopted()?;
    let source = "@group(0) @binding(0) var<storage, read_write> word: u32; @compute @workgroup_size(1) fn set_it() { word = 1; }";
    let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(source)?))?;
    let theirs = owner.buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST, 4);
    // SAFETY: only its count of references is read.
    let watched = Arc::downgrade(&unsafe { theirs.as_core() }.unwrap());
    let imported = import_buffer(&device, &theirs, "")?;
    let group = pipeline.group(0).bind("word", &imported).build()?;
    drop((theirs, imported));
    assert_ne!(watched.strong_count(), 0);
    drop(group);
    device.flush()?.wait()?;
    assert_eq!(watched.strong_count(), 0);
    Ok(())
}

#[test]
fn what_an_import_cannot_do_is_refused_by_the_core() -> Result<()> {
    let (owner, stranger) = (Owner::new(), Owner::new());
    let device = owner.adopted()?;
    let sampled = import_texture(&device, &owner.texture(TextureUsages::TEXTURE_BINDING, 2), "")?;
    assert_eq!(rule(sampled.read().wait()), Some(Rule::MissingUsage));
    assert_eq!(rule(device.encoder().generate_mips(&sampled)), Some(Rule::MissingUsage));
    let copied = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    assert_eq!(rule(import_buffer(&device, &owner.buffer(BufferUsages::VERTEX, 8), "")), Some(Rule::MissingUsage));
    assert_eq!(rule(import_buffer(&device, &owner.buffer(copied, 6), "")), Some(Rule::InvalidSize));

    let foreign = [
        rule(import_buffer(&device, &stranger.buffer(copied, 8), "")),
        rule(import_texture(&device, &stranger.texture(TextureUsages::TEXTURE_BINDING, 1), "")),
        rule(adopt(&owner.instance, &owner.adapter, &owner.device, &stranger.queue, &Options::default())),
        rule(export_buffer(
            &Device::new(Box::new(backend::Null::new()), &Options::default())?.buffer(BufferUsage::INDEX, 4)?,
        )),
    ];
    assert_eq!(foreign, [Some(Rule::ForeignObject); 4]);
    assert_eq!(owner.heard(), [""; 0]);
    Ok(())
}

#[test]
fn each_side_hears_only_of_its_own_errors() -> Result<()> {
    let owner = Owner::new();
    let device = owner.adopted()?;
    owner.buffer(BufferUsages::empty(), 4);
    assert_eq!((owner.heard().len(), device.take_driver_messages().len()), (1, 0));

    let theirs = owner.buffer(BufferUsages::COPY_SRC | BufferUsages::COPY_DST, 8);
    let ours = import_buffer(&device, &theirs, "theirs")?;
    theirs.destroy();
    let scope = owner.device.push_error_scope(wgpu::ErrorFilter::Validation);
    assert_eq!(rule(ours.read().wait()), Some(Rule::Driver));
    assert!(block_on(scope.pop()).is_none());
    assert_eq!(device.buffer_from(BufferUsage::INDEX, &[5u8; 4])?.read().wait()?, [5; 4]);
    assert_eq!(owner.heard(), [""; 0]);
    Ok(())
}

#[test]
fn an_owner_may_destroy_and_poll_its_device_under_an_open_encoder_and_a_readback() -> Result<()> {
    let owner = Arc::new(Owner::new());
    let device = owner.adopted()?;
    let buffer = device.buffer_from(BufferUsage::STORAGE, &[1u8; 4096])?;
    assert_eq!(buffer.read().wait()?, [1; 4096]);
    let mut encoder = device.encoder();
    encoder.write_buffer(&buffer, 0, &[2u8; 4096])?;
    let unread = buffer.slice(..8).read();

    let (polled, done) = mpsc::channel();
    let other = owner.clone();
    std::thread::spawn(move || {
        other.device.destroy();
        polled.send(other.device.poll(wgpu::PollType::wait_indefinitely()).is_ok())
    });
    assert_eq!(done.recv_timeout(Duration::from_secs(60)), Ok(true), "the owner's poll hangs");
    assert_eq!(owner.heard(), ["lost"]);
    encoder.write_buffer(&buffer, 0, &[3u8; 4096])?;
    assert_eq!([rule(unread.wait()), rule(device.submit(encoder))], [Some(Rule::DeviceLost); 2]);
    Ok(())
}

#[test]
fn a_device_that_leaves_indirect_arguments_unchecked_is_not_adopted() {
    assert_eq!(rule(Owner::with_flags(wgpu::InstanceFlags::empty()).adopted()), Some(Rule::MissingFeature));
}

/// A wait checks that the device is alive and then polls. Another thread can lose it in between.
#[test]
fn a_poll_that_meets_a_loss_neither_waits_for_staging_nor_frees_it() -> Result<()> {
    // Vulkan has staging of its own, and OpenGL stands for the other APIs.
    let opengl = cfg!(target_os = "linux").then(|| Options::default().adapter("opengl"));
    for options in [Options::default()].into_iter().chain(opengl) {
        let device = open(&options)?;
        let buffer = device.buffer_from(BufferUsage::STORAGE, &[1u8; 4096])?;
        let (read, mut encoder) = (buffer.read(), device.encoder());
        let landed: Vec<&[u8]> = read.wait_slices()?.collect();
        encoder.write_buffer(&buffer, 0, &[2u8; 4096])?;

        // SAFETY: only its device is read.
        let core = unsafe { export_buffer(&buffer)?.as_core() }.unwrap();
        let core = wgpu::wgc::resource::ParentDevice::device(&*core).clone();
        let (polled, done) = mpsc::channel();
        std::thread::spawn(move || {
            core.handle_hal_error(wgpu::hal::DeviceError::Lost);
            polled.send(core.poll(wgpu::wgt::PollType::wait_indefinitely()).is_ok())
        });
        assert_eq!(done.recv_timeout(Duration::from_secs(60)), Ok(true), "the poll hangs");
        assert_eq!(landed.concat(), [1; 4096]);
        encoder.write_buffer(&buffer, 0, &[3u8; 4096])?;
        assert_eq!(rule(device.submit(encoder)), Some(Rule::DeviceLost));
    }
    Ok(())
}
