//! The open device, and the [`Backend`] trait over it.
//!
//! Each handle's word is the native object. Its data is a [`Buffer`], [`Texture`], [`Layout`] or
//! [`Pipeline`]; a group borrows its layout's, and views and samplers have none.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::Handle;
use rhi_core::backend::{
    Backend, Bound, BufferInfo, Commands, CopyInfo, HostUse, LayoutInfo, Object, PipelineInfo, Properties, QueryKind,
    Raw, RawBuffer, RawGroup, RawLayout, RawPipeline, RawQueries, RawSampler, RawSurface, RawTexture, RawView, Stretch,
    SurfaceInfo, SurfaceStatus, SurfaceSupport, TextureInfo, ViewInfo,
};
use rhi_core::{Result, SamplerDesc, WindowHandles};

use crate::adapter::Adapter;
use crate::aside::TransferQueue;
use crate::buffer::Buffer;
use crate::commands::List;
use crate::convert::native;
use crate::debug::Labels;
use crate::format::Formats;
use crate::group::Layout;
use crate::instance::Instance;
use crate::memory::Heaps;
use crate::pipeline::Pipeline;
use crate::pipeline_cache::PipelineCache;
use crate::queue::Queue;
use crate::sampler::Samplers;
use crate::surface::Surface;
use crate::texture::Texture;
use crate::validation::Messenger;

/// Inline data is copied into the command buffer and parsed by the GPU's front end, which beats a
/// copy's fixed cost only while it is small.
const MAX_INLINE_WRITE: u32 = 4096;
/// Each copy from system memory waits for a round trip over the bus, which outweighs a small one's
/// bytes. A stream lies in video memory, but the host may reach only a little of that.
const MAX_STREAM_WRITE: u32 = 64 << 10;
/// Staging this large may need a new block, which takes far longer than a transfer through it.
const TWO_WAY_FROM: u64 = 1 << 20;

/// A native device that is destroyed when dropped.
pub struct OwnedDevice(ash::Device);

impl Deref for OwnedDevice {
    type Target = ash::Device;

    #[inline]
    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for OwnedDevice {
    fn drop(&mut self) {
        // SAFETY: the queue and the lists keep the device alive, and the core has destroyed the rest.
        unsafe { self.0.destroy_device(None) };
    }
}

/// What the backend, its queue and its lists share.
pub struct Gpu {
    pub adapter: Adapter,
    pub formats: Formats,
    pub labels: Labels,
    pub spirv: naga::back::spv::Options<'static>,
    pub pipeline_cache: PipelineCache,
    // These three are dropped in this order, each before what it was made from.
    pub heaps: Heaps,
    pub raw: OwnedDevice,
    pub instance: Instance,
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: nothing is left that could compile a pipeline.
        unsafe { self.pipeline_cache.destroy(self) };
    }
}

/// The backend.
pub struct Vulkan {
    pub queue: Queue,
    transfers: Option<TransferQueue>,
    samplers: Samplers,
    pub gpu: Arc<Gpu>,
}

impl Vulkan {
    pub fn open(instance: Instance, adapter: Adapter) -> Result<Self> {
        let raw = OwnedDevice(adapter.create_device(&instance)?);
        let gpu = Arc::new(Gpu {
            formats: Formats::new(&instance, &adapter),
            labels: Labels::new(&instance, &adapter, &raw),
            spirv: crate::shader::options(&adapter),
            pipeline_cache: PipelineCache::default(),
            heaps: Heaps::new(&instance, &adapter, &raw)?,
            adapter,
            raw,
            instance,
        });
        let transfers = gpu.adapter.transfer_family.map(|family| TransferQueue::new(&gpu, family)).transpose()?;
        Ok(Self { queue: Queue::new(gpu.clone())?, transfers, samplers: Samplers::default(), gpu })
    }
}

// SAFETY: host memory is coherent and stays mapped while its buffer lives, and the timeline reaches
// a serial only when that submission and all before it are complete.
unsafe impl Backend for Vulkan {
    fn properties(&self) -> Properties {
        let Gpu { adapter, formats, .. } = &*self.gpu;
        let features = adapter.features() | formats.features();
        let mut properties =
            Properties::new(adapter.info.clone(), features, adapter.limits(), |format| formats.caps(format));
        properties.max_inline_write = MAX_INLINE_WRITE;
        properties.max_stream_write = MAX_STREAM_WRITE;
        properties.two_way_staging_from = Some(TWO_WAY_FROM);
        properties.timestamp_period = adapter.native_limits.timestamp_period.into();
        properties.transfer_queue = self.transfers.is_some();
        properties.pipeline_cache_key = Some(PipelineCache::key(&self.gpu));
        properties
    }

    unsafe fn create_buffer(&self, info: &BufferInfo) -> Result<RawBuffer> {
        // SAFETY: the trait's contract.
        let buffer = unsafe { Buffer::new(&self.gpu, info) }?;
        Ok(Raw::new(buffer.raw.as_raw(), buffer))
    }

    unsafe fn mapped(&self, buffer: RawBuffer) -> Result<NonNull<u8>> {
        // SAFETY: the handle is a live one from `create_buffer`.
        unsafe { buffer.data::<Buffer>() }.mapped()
    }

    unsafe fn create_texture(&self, info: &TextureInfo) -> Result<RawTexture> {
        // SAFETY: the trait's contract.
        let texture = unsafe { Texture::new(&self.gpu, info) }?;
        Ok(Raw::new(texture.raw.as_raw(), texture))
    }

    unsafe fn create_view(&self, texture: RawTexture, info: &ViewInfo) -> Result<RawView> {
        // SAFETY: the trait's contract, by which the handle is a live one from `create_texture`.
        let view = unsafe { texture.data::<Texture>().view(&self.gpu, info) }?;
        Ok(Raw::new(view.as_raw(), ()))
    }

    unsafe fn create_sampler(&self, desc: &SamplerDesc) -> Result<RawSampler> {
        // SAFETY: the trait's contract.
        let sampler = unsafe { self.samplers.create(&self.gpu, desc) }?;
        Ok(Raw::new(sampler.as_raw(), ()))
    }

    unsafe fn create_layout(&self, info: &LayoutInfo) -> Result<RawLayout> {
        // SAFETY: the trait's contract.
        let layout = unsafe { Layout::new(&self.gpu, info) }?;
        Ok(Raw::new(layout.raw.as_raw(), layout))
    }

    unsafe fn create_group(&self, label: &str, layout: RawLayout, resources: &[Bound]) -> Result<RawGroup> {
        // SAFETY: the trait's contract, by which the handle is a live one from `create_layout`.
        let set = unsafe { layout.data::<Layout>().create_group(&self.gpu, label, resources) }?;
        Ok(Raw::borrowing(set.as_raw(), layout))
    }

    unsafe fn create_pipeline(&self, info: PipelineInfo) -> Result<RawPipeline> {
        // SAFETY: the trait's contract.
        let pipeline = unsafe {
            match info {
                PipelineInfo::Render(info) => Pipeline::render(&self.gpu, info),
                PipelineInfo::Compute(info) => Pipeline::compute(&self.gpu, info),
            }
        }?;
        Ok(Raw::new(pipeline.raw.as_raw(), pipeline))
    }

    unsafe fn create_queries(&self, kind: QueryKind, count: u32) -> Result<RawQueries> {
        // SAFETY: the trait's contract.
        let pool = unsafe { crate::query::create(&self.gpu, kind, count) }?;
        Ok(Raw::new(pool.as_raw(), ()))
    }

    unsafe fn open_pipeline_cache(&self, data: &[u8]) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { self.gpu.pipeline_cache.open(&self.gpu, data) }
    }

    fn pipeline_cache_data(&self) -> Result<Vec<u8>> {
        self.gpu.pipeline_cache.data(&self.gpu)
    }

    unsafe fn destroy(&self, object: Object) {
        let gpu = &*self.gpu;
        // SAFETY: each handle has the data that its `create` method gave it, is destroyed once, and
        // is used by no unfinished work. A layout outlives its groups.
        unsafe {
            match object {
                Object::Buffer(raw) => raw.take::<Buffer>().destroy(gpu),
                Object::Texture(raw) => raw.take::<Texture>().destroy(gpu),
                Object::Surface(raw) => raw.take::<Surface>().destroy(&self.queue),
                Object::View(raw) => gpu.raw.destroy_image_view(native(raw), None),
                Object::Sampler(raw) => self.samplers.destroy(gpu, native(raw)),
                Object::Layout(raw) => raw.take::<Layout>().destroy(gpu),
                Object::Group(raw) => raw.data::<Layout>().recycle(native(raw)),
                Object::Queries(raw) => gpu.raw.destroy_query_pool(native(raw), None),
                Object::Bundle(_) => unreachable!("this backend makes no bundles"),
                Object::Pipeline(raw) => raw.take::<Pipeline>().destroy(gpu),
            }
        }
    }

    fn create_commands(&self) -> Result<Box<dyn Commands>> {
        Ok(Box::new(List::new(self.gpu.clone(), self.gpu.adapter.family)?))
    }

    // Submitting makes the host's writes to coherent memory visible, so `host` needs nothing.
    unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], _host: &[HostUse]) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { self.queue.submit(serial, lists) }
    }

    fn wait(&self, serial: u64) -> Result<u64> {
        self.queue.wait(serial)
    }

    fn create_surface(&self, window: &Arc<dyn WindowHandles>) -> Result<(RawSurface, SurfaceSupport)> {
        Surface::new(&self.gpu, window).map(|(surface, support)| (Raw::new(0, surface), support))
    }

    unsafe fn acquire(&self, surface: RawSurface, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus> {
        // SAFETY: the trait's contract.
        unsafe { Surface::of(surface).acquire(&self.gpu, &self.queue, renew) }
    }

    unsafe fn present(&self, surface: RawSurface) -> Result<SurfaceStatus> {
        // SAFETY: the trait's contract.
        unsafe {
            Surface::of(surface).swapchain().as_ref().map_or(Ok(SurfaceStatus::Outdated), |it| it.present(&self.queue))
        }
    }

    unsafe fn copy_aside(&self, copy: &CopyInfo, stretch: Stretch) -> Result<()> {
        let missing = || crate::failure::Call("stream", "").driver("the device has no transfer queue.");
        // SAFETY: the trait's contract.
        unsafe { self.transfers.as_ref().ok_or_else(missing)?.copy(copy, stretch) }
    }

    fn take_messages(&self) -> Vec<String> {
        self.gpu.instance.messenger.as_ref().map(Messenger::take).unwrap_or_default()
    }
}
