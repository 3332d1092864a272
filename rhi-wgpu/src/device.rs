//! The open device, as the core sees it.

use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Waker;

use rhi_core::backend::{
    Backend, Bound, BufferInfo, BundleInfo, Commands, HostUse, LayoutInfo, Object, PipelineInfo, Properties, QueryKind,
    Raw, RawBuffer, RawBundle, RawGroup, RawLayout, RawPipeline, RawQueries, RawSampler, RawSurface, RawTexture,
    RawView, SurfaceInfo, SurfaceStatus, SurfaceSupport, TextureInfo, ViewInfo,
};
use rhi_core::{AdapterInfo, Features, Result, SamplerDesc, WindowHandles};

use crate::buffer::Buffer;
use crate::commands::List;
use crate::faults::Faults;
use crate::group::Layout;
use crate::pipeline::Pipeline;
use crate::queue::Queue;
use crate::retired::Retired;
use crate::surface::Surface;
use crate::texture::{Texture, View};
use crate::transfer::Copier;
use crate::{bundle, capabilities, opengl, pipeline_cache, sampler};

/// What making any object takes.
#[derive(Clone)]
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub faults: Arc<Faults>,
}

pub(crate) struct Gpu {
    pub context: Context,
    pub queue: Queue,
    copier: Arc<Copier>,
    retired: Retired,
    #[cfg(not(target_family = "wasm"))]
    fronts: crate::fronts::Fronts,
    pipeline_cache: std::sync::OnceLock<wgpu::PipelineCache>,
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    info: AdapterInfo,
    features: Features,
}

impl Gpu {
    pub fn new(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        info: AdapterInfo,
        device: wgpu::Device,
        queue: wgpu::Queue,
        faults: Arc<Faults>,
    ) -> Result<Self> {
        #[cfg(target_family = "wasm")]
        crate::web_occlusion::prepare(&device);
        let context = Context { device, faults };
        let queue = Queue::new(&context.device, queue, context.faults.clone())?;
        let copier = Arc::new(Copier::new(&context)?);
        let gained = opengl::state::prepare_device(&context.device);
        let features = capabilities::features(&adapter, &context.device) | gained;
        Ok(Self {
            context,
            queue,
            copier,
            retired: Retired::default(),
            #[cfg(not(target_family = "wasm"))]
            fronts: Default::default(),
            pipeline_cache: Default::default(),
            instance,
            adapter,
            info,
            features,
        })
    }
}

/// For an object that lives wholly in the handle's box.
fn handle<K, T: Send + Sync + 'static>(object: T) -> Raw<K> {
    Raw::new(0, object)
}

// SAFETY: a buffer's pointer is to zeroed memory that can be read and that wgpu cannot free: pinned
// memory, an allocation of the host's, or in a browser the vector behind a view. The buffer keeps it
// until it is submitted or destroyed. A submission completes only after wgpu has reported its work
// and its maps done.
unsafe impl Backend for Gpu {
    fn properties(&self) -> Properties {
        let device = &self.context.device;
        let caps = |format| capabilities::format_caps(&self.adapter, device, format);
        let mut properties = Properties::new(self.info.clone(), self.features, capabilities::limits(device), caps);
        properties.managed = true;
        properties.max_stream_write = crate::buffer::MAX_STREAM_WRITE;
        #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
        if crate::pinned::serves(device) {
            properties.two_way_staging_from = Some(crate::pinned::TWO_WAY_FROM);
        }
        properties.timestamp_period = self.queue.timestamp_period();
        properties.pipeline_cache_key = pipeline_cache::key(&self.context, &self.adapter);
        properties
    }

    unsafe fn create_buffer(&self, info: &BufferInfo) -> Result<RawBuffer> {
        #[cfg(not(target_family = "wasm"))]
        if info.memory == rhi_core::backend::Memory::Device {
            return Buffer::new(&self.fronts.next(&self.context), info).map(Buffer::into_handle);
        }
        Buffer::new(&self.context, info).map(Buffer::into_handle)
    }

    unsafe fn mapped(&self, buffer: RawBuffer) -> Result<NonNull<u8>> {
        self.context.faults.alive()?;
        // SAFETY: the core's handles are this backend's, and alive.
        unsafe { Buffer::of(buffer) }.pointer()
    }

    unsafe fn create_texture(&self, info: &TextureInfo) -> Result<RawTexture> {
        Texture::new(&self.context, info).map(handle)
    }

    unsafe fn create_view(&self, texture: RawTexture, info: &ViewInfo) -> Result<RawView> {
        // SAFETY: the core's handles are this backend's, and alive.
        View::new(&self.context, unsafe { Texture::of(texture) }, info).map(handle)
    }

    unsafe fn create_sampler(&self, desc: &SamplerDesc) -> Result<RawSampler> {
        sampler::create(&self.context, desc).map(handle)
    }

    unsafe fn create_layout(&self, info: &LayoutInfo) -> Result<RawLayout> {
        Layout::new(&self.context, info).map(handle)
    }

    unsafe fn create_group(&self, label: &str, layout: RawLayout, resources: &[Bound]) -> Result<RawGroup> {
        let _turn = self.context.faults.turn();
        self.retired.free_one();
        // SAFETY: the core's handles are this backend's, and alive.
        unsafe { Layout::of(layout).create_group(&self.context, label, resources) }
    }

    unsafe fn create_pipeline(&self, info: PipelineInfo) -> Result<RawPipeline> {
        // SAFETY: the core's handles are this backend's, and alive.
        unsafe { Pipeline::new(&self.context, self.pipeline_cache.get(), info) }.map(handle)
    }

    unsafe fn open_pipeline_cache(&self, data: &[u8]) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { pipeline_cache::open(&self.context, &self.pipeline_cache, data) }
    }

    fn pipeline_cache_data(&self) -> Result<Vec<u8>> {
        pipeline_cache::data(&self.context, &self.pipeline_cache)
    }

    unsafe fn create_queries(&self, kind: QueryKind, count: u32) -> Result<RawQueries> {
        let ty = match kind {
            QueryKind::Occlusion => wgpu::QueryType::Occlusion,
            QueryKind::Timestamp => wgpu::QueryType::Timestamp,
        };
        let desc = wgpu::QuerySetDescriptor { label: None, ty, count };
        self.context.faults.catch("queries", "", || self.context.device.create_query_set(&desc)).map(handle)
    }

    unsafe fn create_bundle(&self, info: &BundleInfo) -> Result<Option<RawBundle>> {
        // SAFETY: the same contract.
        Ok(unsafe { bundle::create(&self.context, info) }?.map(handle))
    }

    unsafe fn destroy(&self, object: Object) {
        let _turn = self.context.faults.turn();
        if !matches!(object, Object::Group(_)) {
            self.retired.clear();
        }
        // SAFETY: each type is the one that its kind is made with above, and the core destroys once.
        unsafe {
            match object {
                Object::Buffer(raw) => raw.take::<Buffer>().destroy(),
                Object::Texture(raw) => raw.take::<Texture>().destroy(),
                Object::Surface(raw) => _ = self.context.faults.catch("surface", "", || drop(raw.take::<Surface>())),
                Object::View(raw) => drop(raw.take::<View>()),
                Object::Sampler(raw) => drop(raw.take::<wgpu::Sampler>()),
                Object::Layout(raw) => drop(raw.take::<Layout>()),
                Object::Group(raw) => self.retired.add(raw),
                Object::Queries(raw) => drop(raw.take::<wgpu::QuerySet>()),
                Object::Bundle(raw) => drop(raw.take::<wgpu::RenderBundle>()),
                Object::Pipeline(raw) => drop(raw.take::<Pipeline>()),
            }
        }
    }

    fn create_commands(&self) -> Result<Box<dyn Commands>> {
        Ok(Box::new(List::new(self.context.clone(), self.copier.clone())))
    }

    unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], host: &[HostUse]) -> Result<()> {
        let _turn = self.context.faults.turn();
        // SAFETY: the same contract.
        unsafe { self.queue.submit(serial, lists, host) }.inspect(|()| self.retired.age(serial))
    }

    fn wait(&self, serial: u64) -> Result<u64> {
        self.queue.wait(serial)
    }

    fn wake(&self, serial: u64, waker: &Waker) -> bool {
        self.queue.wake(serial, waker)
    }

    fn create_surface(&self, window: &Arc<dyn WindowHandles>) -> Result<(RawSurface, SurfaceSupport)> {
        Surface::new(&self.instance, &self.adapter, window).map(|(surface, support)| (handle(surface), support))
    }

    unsafe fn acquire(&self, surface: RawSurface, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus> {
        // SAFETY: the core's handles are this backend's, and alive.
        unsafe { Surface::of(surface) }.acquire(&self.context, renew)
    }

    unsafe fn present(&self, surface: RawSurface) -> Result<SurfaceStatus> {
        // SAFETY: the core's handles are this backend's, and alive.
        unsafe { Surface::of(surface) }.present(&self.context, &self.queue.raw)
    }

    fn take_messages(&self) -> Vec<String> {
        self.context.faults.take_messages()
    }
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::any::Any;

    use rhi_core::backend::Memory;
    use rhi_core::{BufferUsage, Options, Rule};

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn on_opengl_a_call_outwaits_another_that_holds_the_context_past_wgpus_patience() {
        let backend = crate::backend(&Options::default().adapter("opengl")).unwrap();
        let gpu: &Gpu = (&*backend as &dyn Any).downcast_ref().unwrap();
        let Context { device, faults } = &gpu.context;
        std::thread::scope(|scope| {
            let slow_call = || {
                // SAFETY: nothing is destroyed through it.
                let native = unsafe { device.as_hal::<wgpu::hal::api::Gles>() }.unwrap();
                let _context = native.context().lock();
                // SAFETY: the description is valid, and the sampler is destroyed once.
                let other = scope
                    .spawn(|| unsafe { gpu.create_sampler(&SamplerDesc::linear()).map(|it| gpu.destroy(it.into())) });
                // wgpu waits for six seconds.
                std::thread::sleep(std::time::Duration::from_secs(7));
                other
            };
            assert_eq!(faults.catch("", "", slow_call).unwrap().join().unwrap(), Ok(()));
        });
    }

    #[test]
    fn a_lost_device_fails_every_call_and_still_frees_its_objects() {
        let backend = crate::backend(&Options::default()).unwrap();
        let gpu: &Gpu = (&*backend as &dyn Any).downcast_ref().unwrap();
        let info = BufferInfo { label: "", size: 4, usage: BufferUsage::empty(), memory: Memory::Upload };
        let mut lists = [(); 2].map(|()| gpu.create_commands().unwrap());
        // SAFETY: the lists are empty, and the buffer is destroyed once.
        unsafe {
            let lent = gpu.create_buffer(&info).unwrap();
            gpu.mapped(lent).unwrap();
            for list in &mut lists {
                list.begin("").and_then(|()| list.finish()).unwrap();
            }
            gpu.submit(1, &mut [&mut *lists[0]], &[]).unwrap();

            gpu.context.device.as_core().unwrap().handle_hal_error(wgpu::hal::DeviceError::Lost);
            let errors = [
                gpu.wait(1).err(),
                gpu.wait(0).err(),
                gpu.submit(2, &mut [&mut *lists[1]], &[]).err(),
                gpu.create_buffer(&info).err(),
                gpu.mapped(lent).err(),
            ];
            assert_eq!(errors.map(|error| error.map(|error| error.rule())), [Some(Rule::DeviceLost); 5]);
            gpu.destroy(lent.into());
        }
    }
}
