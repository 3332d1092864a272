//! The safe device layer: resources, pipelines, bind groups, encoders and passes.

mod band;
mod buffer;
mod cut;
mod download;
mod encoder;
mod gpu;
mod group;
mod identity;
mod layout;
mod lifetime;
mod mips;
pub mod native;
mod parallel;
mod pass;
mod picture;
mod pipeline;
mod queue;
mod readback;
mod region;
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
mod reload;
mod resources;
mod sampler;
mod setup;
mod shader;
mod staging;
mod statistics;
mod stream;
mod submission;
mod surface;
mod texture;
mod trimmer;
mod uniforms;
mod upload;
mod view;
mod waiter;

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

pub use buffer::{Buffer, BufferDesc, BufferSlice};
pub use encoder::Encoder;
pub use group::{BindGroup, BindingKey, GroupBuilder, Resource};
pub use layout::GroupLayout;
pub use mips::{MipDesc, MipFilter, mip_chain};
use parking_lot::Mutex;
pub use pass::{
    Attachment, BundleEncoder, Color, ComputePass, DrawArgs, DrawIndexedArgs, Indirect, PassTime, PassTimes,
    RenderBundle, RenderPass, RenderPassDesc,
};
pub use picture::{PixelLayout, PixelSample, Pixels, TextureOptions};
pub use pipeline::{
    ComputePipeline, ComputePipelineDesc, Pending, Pipeline, RenderPipeline, RenderPipelineDesc, VertexBufferDesc,
};
pub use readback::Readback;
pub use region::TextureRegion;
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
pub use reload::{CarryOver, Watched};
#[doc(hidden)]
pub use resources::Bindable;
pub use resources::Resources;
pub use sampler::Sampler;
pub use shader::Shader;
pub use statistics::{CommandCounts, LabelMemory, Statistics};
pub use stream::{Streamed, Streamer};
pub use submission::Submission;
pub use surface::{Surface, SurfaceDesc, SurfaceFrame};
pub use texture::{Texture, TextureDesc};
pub use uniforms::Uniforms;
pub use view::{TextureView, ViewDesc};

use self::gpu::Gpu;
use crate::backend::Backend;
use crate::error::{error, require};
use crate::{AdapterInfo, Features, Format, FormatCaps, Limits, Options, Result, Rule};

/// An open GPU, on any backend. Clones are the same device, and all threads may use it at once.
///
/// Its objects may be dropped in any order, before or after it. Each is freed when the GPU has
/// finished with it.
#[derive(Clone)]
pub struct Device(Arc<DeviceInner>);

struct DeviceInner {
    gpu: Arc<Gpu>,
    queue: Arc<queue::Queue>,
    staging: Arc<staging::Staging>,
    trimmer: trimmer::Trimmer,
    setup: Mutex<setup::Setup>,
    /// Whether the last try at submitting that batch failed.
    setup_is_stuck: AtomicBool,
    /// What textures are cleared from, made on first use.
    zeros: OnceLock<lifetime::Shared<buffer::BufferInner>>,
    kernels: pass::Kernels,
    groups: group::GroupCache,
    samplers: Mutex<sampler::Samplers>,
    mips: mips::Kernels,
    pipelines: pipeline::PipelineCache,
    #[cfg(not(target_family = "wasm"))]
    disk_cache: Option<pipeline::DiskCache>,
}

impl Device {
    /// Opens a device on a backend. Programs call their backend crate's `open`, which calls this.
    pub fn new(backend: Box<dyn Backend>, options: &Options) -> Result<Self> {
        const LEAST_BUDGET: u64 = 1 << 20;
        let budget = options.staging_budget;
        require!(budget >= LEAST_BUDGET, InvalidSize, "open", "the staging budget is {budget} bytes.";
            "Give at least {LEAST_BUDGET}.");
        let gpu = Arc::new(Gpu::new(backend, options));
        let (queue, staging) = (Arc::new(queue::Queue::new(&gpu)), Arc::new(staging::Staging::new(&gpu, budget)));
        Ok(Self(Arc::new(DeviceInner {
            #[cfg(not(target_family = "wasm"))]
            disk_cache: options
                .pipeline_cache
                .as_ref()
                .map_or(Ok(None), |folder| pipeline::DiskCache::open(&gpu, folder))?,
            pipelines: pipeline::PipelineCache::default(),
            trimmer: trimmer::Trimmer::new(&queue, &staging, options.staging_idle),
            queue,
            staging,
            zeros: OnceLock::new(),
            setup: Mutex::default(),
            setup_is_stuck: AtomicBool::new(false),
            groups: group::GroupCache::default(),
            samplers: Mutex::default(),
            mips: mips::Kernels::default(),
            kernels: pass::Kernels::default(),
            gpu,
        })))
    }

    /// The adapter that it runs on.
    pub fn adapter(&self) -> &AdapterInfo {
        &self.gpu().properties.adapter
    }

    /// The optional capabilities that it has.
    pub fn features(&self) -> Features {
        self.gpu().properties.features
    }

    /// The sizes and counts that it accepts.
    pub fn limits(&self) -> &Limits {
        self.gpu().limits()
    }

    /// What `format` can do here. Empty if there are no such textures.
    pub fn format_caps(&self, format: Format) -> FormatCaps {
        self.gpu().caps(format)
    }

    /// Takes what the driver's validation has reported: see [`Options::driver_validation`].
    /// Each message is a fault in the RHI or the driver, never in your program.
    pub fn take_driver_messages(&self) -> Vec<String> {
        self.gpu().backend.take_messages()
    }

    #[inline]
    fn gpu(&self) -> &Arc<Gpu> {
        &self.0.gpu
    }

    /// Makes a native object that takes memory. If there is none, frees what can be and tries again.
    fn allocate<T>(&self, subject: impl fmt::Display, create: impl Fn() -> Result<T>) -> Result<T> {
        let out_of_memory = |result: &Result<T>| result.as_ref().is_err_and(|error| error.rule() == Rule::OutOfMemory);
        self.gpu().require_alive()?;
        let mut result = create();
        if out_of_memory(&result) {
            self.reclaim()?;
            result = create();
        }
        if out_of_memory(&result) {
            let Statistics { buffer_bytes, texture_bytes, staging_bytes, open_encoders, deferred_frees, .. } =
                self.statistics();
            return Err(error!(OutOfMemory, subject,
                "out of memory, with {buffer_bytes} bytes in buffers, {texture_bytes} in textures and {staging_bytes} in staging. \
                 {deferred_frees} dropped objects wait for {open_encoders} open encoders.";
                "Drop resources, and submit or drop any encoder that is parked."));
        }
        self.gpu().created(result)
    }

    /// Frees all memory that waits only for the GPU or sits in a pool.
    fn reclaim(&self) -> Result<()> {
        // This thread may be the one that holds the lock, while it stages a new resource's data.
        let submitted = self.0.setup.try_lock().map(|mut setup| self.submit_after(&mut setup, None));
        // If the batch finds no memory either, there is all the more need for the rest.
        if let Some(Err(error)) = submitted
            && error.rule() != Rule::OutOfMemory
        {
            return Err(error);
        }
        while self.0.queue.finish_oldest()? {}
        self.0.staging.trim_all();
        Ok(())
    }
}

// Every handle can be shared between threads, and whatever records can be sent to one.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn sent<T: Send>() {}
    shared::<(Device, Buffer, Texture, TextureView, Sampler, Shader, RenderPipeline, ComputePipeline)>();
    shared::<(GroupLayout, BindGroup, Uniforms, RenderBundle, Submission, Readback, PassTimes, crate::Error)>();
    sent::<(Encoder, RenderPass, ComputePass, BundleEncoder)>();
};

impl Drop for DeviceInner {
    fn drop(&mut self) {
        self.trimmer.stop();
        self.queue.shut_down();
        #[cfg(not(target_family = "wasm"))]
        if let Some(Err(error)) = self.disk_cache.as_ref().map(|cache| cache.save(&self.gpu)) {
            log::warn!("{error}");
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(self.adapter()).finish()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// Gives a handle with `inner` and `label()` its `Debug`, and equality by identity.
macro_rules! handle_traits {
    ($($handle:ident),+) => {$(
        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.label()).finish()
            }
        }

        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                self.inner == other.inner
            }
        }

        impl Eq for $handle {}
    )+};
}

use handle_traits;
