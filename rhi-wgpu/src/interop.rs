//! Sharing a device, textures and buffers with other code that uses wgpu, such as egui-wgpu.
//!
//! Both sides submit to one queue, so their work runs in the order of submission, and wgpu places
//! the barriers. A shared resource lives until both sides have dropped it.

use rhi_core::backend::Raw;
use rhi_core::{
    Buffer, BufferDesc, BufferUsage, Device, Error, Options, Result, Rule, Texture, TextureDesc, TextureUsage, native,
};
pub use wgpu;

use crate::device::Gpu;
use crate::faults::Faults;
use crate::{adapter, convert};

/// Opens a device over one that other code owns, with the features and limits that it was given.
///
/// The owner keeps its error handler, its error scopes and its callback for a lost device. Natively
/// none of them hears of the RHI's errors, and waiting for the GPU runs the owner's callbacks that
/// are due. `options` choose no adapter and no validation, which the owner has done. The instance
/// is the device's, and needs `VALIDATION_INDIRECT_CALL`, which it has by default.
pub fn adopt(
    instance: &wgpu::Instance,
    adapter: &wgpu::Adapter,
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    options: &Options,
) -> Result<Device> {
    if device.adapter_info() != adapter.get_info() || device.queue() != *queue {
        let fix = "Give the adapter that the device was requested from, and the queue that came with it.";
        return Err(Error::new(Rule::ForeignObject, "adopt", "the adapter or the queue is not the device's.", fix));
    }
    // The core leaves indirect arguments to wgpu, which otherwise hands them to the driver as they are.
    #[cfg(not(target_family = "wasm"))]
    if instance.as_core().is_some_and(|core| !core.flags.contains(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL))
        || device.limits().max_storage_buffers_per_shader_stage < 2
    {
        let fix = "Give its instance `VALIDATION_INDIRECT_CALL`, and the device 2 storage buffers in a stage or more.";
        return Err(Error::new(Rule::MissingFeature, "adopt", "the device does not check indirect arguments.", fix));
    }
    let (info, faults) = (adapter::describe(adapter), Faults::beside_owner(device));
    let gpu = Gpu::new(instance.clone(), adapter.clone(), info, device.clone(), queue.clone(), faults)?;
    Device::new(Box::new(gpu), options)
}

/// The wgpu texture under `texture`, whose first contents have been submitted. It can be copied to
/// and from, besides its usage. An sRGB texture with mips may be a texture of its plain twin's format.
pub fn export_texture(texture: &Texture) -> Result<wgpu::Texture> {
    native::backend::<Gpu>(texture.device(), "export texture")?;
    // SAFETY: the handle is this backend's, and `texture` keeps it alive.
    Ok(unsafe { crate::texture::Texture::of(native::texture(texture)?) }.share())
}

/// The wgpu buffer under `buffer`, whose first contents have been submitted. It can be copied to and
/// from, besides its usage, and its size is rounded up to a multiple of 4.
pub fn export_buffer(buffer: &Buffer) -> Result<wgpu::Buffer> {
    native::backend::<Gpu>(buffer.device(), "export buffer")?;
    // SAFETY: the handle is this backend's, and `buffer` keeps it alive.
    Ok(unsafe { crate::buffer::Buffer::of(native::buffer(buffer)?) }.share())
}

/// A texture over one of the adopted device's, with its contents and usage. It can be written, read
/// and copied only if it has both `COPY_SRC` and `COPY_DST`.
pub fn import_texture(device: &Device, texture: &wgpu::Texture, label: &str) -> Result<Texture> {
    const CALL: &str = "import texture";
    #[cfg_attr(target_family = "wasm", expect(unused_variables, reason = "a browser checks the device itself"))]
    let gpu = native::backend::<Gpu>(device, CALL)?;
    #[cfg(not(target_family = "wasm"))]
    require_own(gpu, CALL, texture.as_core())?;
    let theirs = texture.format();
    let format = convert::core_format(theirs).ok_or_else(|| {
        let problem = format_args!("{label:?} is {theirs:?}, which the RHI lacks.");
        Error::new(Rule::FormatUnsupported, CALL, problem, "Draw it into a texture of another format.")
    })?;
    let wgpu::Extent3d { width, height, depth_or_array_layers: depth } = texture.size();
    let desc = match (texture.dimension(), texture.texture_binding_view_dimension()) {
        (wgpu::TextureDimension::D1, _) => TextureDesc::line(format, width),
        (wgpu::TextureDimension::D3, _) => TextureDesc::volume(format, width, height, depth),
        (_, Some(wgpu::TextureViewDimension::Cube)) => TextureDesc::cube(format, width),
        _ if depth == 1 => TextureDesc::new(format, width, height),
        _ => TextureDesc::array(format, width, height, depth),
    };
    let usages = [TextureUsage::SAMPLED, TextureUsage::STORAGE, TextureUsage::RENDER].into_iter();
    let usage = usages.filter(|&usage| texture.usage().contains(convert::texture_usage(usage))).collect();
    let desc = desc.label(label).usage(usage).mip_count(texture.mip_level_count()).samples(texture.sample_count());
    let copies = texture.usage().contains(wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST);
    // SAFETY: `desc` is read from the texture, and wgpu zeroes what has not been written.
    unsafe {
        native::wrap_texture(device, &desc, copies, |info| {
            Raw::new(0, crate::texture::Texture::shared(texture.clone(), info))
        })
    }
}

/// A buffer over one of the adopted device's, with its contents and usage. It has `COPY_SRC` and
/// `COPY_DST`, and a size that is a multiple of 4.
pub fn import_buffer(device: &Device, buffer: &wgpu::Buffer, label: &str) -> Result<Buffer> {
    const CALL: &str = "import buffer";
    #[cfg_attr(target_family = "wasm", expect(unused_variables, reason = "a browser checks the device itself"))]
    let gpu = native::backend::<Gpu>(device, CALL)?;
    #[cfg(not(target_family = "wasm"))]
    // SAFETY: only its device is read.
    require_own(gpu, CALL, unsafe { buffer.as_core() })?;
    let has = |usage: &BufferUsage| buffer.usage().contains(crate::buffer::usage(*usage));
    if !has(&BufferUsage::empty()) {
        let problem = format_args!("{label:?} has {:?}, and every buffer can be copied.", buffer.usage());
        return Err(Error::new(Rule::MissingUsage, CALL, problem, "Make it with COPY_SRC and COPY_DST."));
    }
    let desc = BufferDesc::new(BufferUsage::all().iter().filter(has).collect()).label(label);
    let wrap = || crate::buffer::Buffer::shared(buffer.clone()).into_handle();
    // SAFETY: `desc` is read from the buffer, and wgpu zeroes what has not been written.
    unsafe { native::wrap_buffer(device, desc, buffer.size(), wrap) }
}

#[cfg(not(target_family = "wasm"))]
fn require_own(
    gpu: &Gpu,
    call: &str,
    resource: Option<std::sync::Arc<impl wgpu::wgc::resource::ParentDevice>>,
) -> Result<()> {
    match resource.zip(gpu.context.device.as_core()) {
        Some((resource, device)) if std::sync::Arc::ptr_eq(resource.device(), &device) => Ok(()),
        _ => Err(Error::new(
            Rule::ForeignObject,
            call,
            "it belongs to another wgpu device.",
            "Adopt the device that made it, with `interop::adopt`.",
        )),
    }
}
