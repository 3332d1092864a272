//! A backend that does nothing, for tests and profiling without a GPU.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::*;
use crate::{AdapterInfo, AdapterKind, Features, Format, Limits, PresentMode};

/// One call that a [`Null`] backend received.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The name of the trait method.
    pub method: &'static str,
    /// Its main arguments, as `Debug` prints them.
    pub arguments: String,
}

/// A backend that runs nothing. What is read back from it has no meaning.
///
/// Clones share their state, so a test keeps one and gives another to `Device::new`.
#[derive(Clone, Default)]
pub struct Null(Arc<State>);

#[derive(Default)]
struct State {
    log: Option<Arc<Mutex<Vec<Call>>>>,
    objects: AtomicU64,
    stalled: AtomicBool,
    submitted: AtomicU64,
    completed: AtomicU64,
}

macro_rules! record {
    ($log:expr, $method:ident $(, $argument:expr)*) => {
        if let Some(log) = &$log {
            push(log, stringify!($method), &($($argument,)*));
        }
    };
}

#[cold]
fn push(log: &Mutex<Vec<Call>>, method: &'static str, arguments: &dyn std::fmt::Debug) {
    log.lock().push(Call { method, arguments: format!("{arguments:?}") });
}

impl Null {
    /// A backend that keeps no record.
    pub fn new() -> Self {
        Self::default()
    }

    /// A backend that records its calls.
    pub fn recording() -> Self {
        Self(Arc::new(State { log: Some(Arc::default()), ..State::default() }))
    }

    /// Takes the calls recorded since the last time.
    pub fn take_calls(&self) -> Vec<Call> {
        self.0.log.as_ref().map(|log| std::mem::take(&mut *log.lock())).unwrap_or_default()
    }

    /// While stalled, a submission completes only when it is waited for, as on a busy GPU.
    pub fn stall(&self, stalled: bool) {
        self.0.stalled.store(stalled, Relaxed);
    }

    fn object<K, T: Send + Sync + 'static>(&self, data: T) -> Result<Raw<K>> {
        Ok(Raw::new(self.0.objects.fetch_add(1, Relaxed) + 1, data))
    }
}

/// Host memory that can be written through a shared reference, and is aligned to 8.
type HostMemory = Box<[AtomicU64]>;

// SAFETY: `mapped` returns live host memory of the buffer's size, and no work ever runs.
unsafe impl Backend for Null {
    fn properties(&self) -> Properties {
        let adapter = AdapterInfo::new("null", "Null".into(), AdapterKind::Software, "none".into());
        let limits = Limits { uniform_alignment: 64, ..Limits::CEILING };
        let mut properties = Properties::new(adapter, Features::all(), limits, Format::guaranteed_caps);
        properties.max_inline_write = 1024;
        properties
    }

    unsafe fn create_buffer(&self, info: &BufferInfo) -> Result<RawBuffer> {
        record!(self.0.log, create_buffer, info);
        let words = if info.memory == Memory::Device { 0 } else { info.size.div_ceil(8) };
        self.object((0..words).map(|_| AtomicU64::new(0)).collect::<HostMemory>())
    }

    unsafe fn mapped(&self, buffer: RawBuffer) -> Result<NonNull<u8>> {
        // SAFETY: `create_buffer` made the handle with this type.
        Ok(NonNull::from(&**unsafe { buffer.data::<HostMemory>() }).cast())
    }

    unsafe fn create_texture(&self, info: &TextureInfo) -> Result<RawTexture> {
        record!(self.0.log, create_texture, info);
        self.object(())
    }

    unsafe fn create_view(&self, texture: RawTexture, info: &ViewInfo) -> Result<RawView> {
        record!(self.0.log, create_view, texture, info);
        self.object(())
    }

    unsafe fn create_sampler(&self, desc: &SamplerDesc) -> Result<RawSampler> {
        record!(self.0.log, create_sampler, desc);
        self.object(())
    }

    unsafe fn create_layout(&self, info: &LayoutInfo) -> Result<RawLayout> {
        record!(self.0.log, create_layout, info);
        self.object(())
    }

    unsafe fn create_group(&self, label: &str, layout: RawLayout, resources: &[Bound]) -> Result<RawGroup> {
        record!(self.0.log, create_group, label, layout, resources);
        self.object(())
    }

    unsafe fn create_pipeline(&self, info: PipelineInfo) -> Result<RawPipeline> {
        let (PipelineInfo::Render(&RenderPipelineInfo { label, interface, .. })
        | PipelineInfo::Compute(&ComputePipelineInfo { label, interface, .. })) = info;
        record!(self.0.log, create_pipeline, label, interface);
        self.object(())
    }

    unsafe fn create_queries(&self, kind: QueryKind, count: u32) -> Result<RawQueries> {
        record!(self.0.log, create_queries, kind, count);
        self.object(())
    }

    unsafe fn destroy(&self, object: Object) {
        record!(self.0.log, destroy, object);
        if let Object::Buffer(buffer) = object {
            // SAFETY: `create_buffer` made the handle with this type, and this is its last use.
            drop(unsafe { buffer.take::<HostMemory>() });
        }
    }

    fn create_commands(&self) -> Result<Box<dyn Commands>> {
        Ok(Box::new(NullCommands(self.0.log.clone())))
    }

    unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], host: &[HostUse]) -> Result<()> {
        record!(self.0.log, submit, serial, lists.len(), host);
        self.0.submitted.store(serial, Relaxed);
        Ok(())
    }

    fn wait(&self, serial: u64) -> Result<u64> {
        let reached = if self.0.stalled.load(Relaxed) { serial } else { self.0.submitted.load(Relaxed) };
        Ok(reached.max(self.0.completed.fetch_max(reached, Relaxed)))
    }

    fn create_surface(&self, _: &Arc<dyn WindowHandles>) -> Result<(RawSurface, SurfaceSupport)> {
        record!(self.0.log, create_surface);
        let formats = vec![Format::Bgra8Unorm, Format::Bgra8UnormSrgb];
        Ok((self.object(())?, SurfaceSupport { formats, takes_twins: false, present_modes: vec![PresentMode::Fifo] }))
    }

    unsafe fn acquire(&self, surface: RawSurface, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus> {
        record!(self.0.log, acquire, surface, renew);
        Ok(SurfaceStatus::Ready)
    }

    unsafe fn present(&self, surface: RawSurface) -> Result<SurfaceStatus> {
        record!(self.0.log, present, surface);
        Ok(SurfaceStatus::Ready)
    }

    fn take_messages(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Never looks inside a handle, so the core also sends it the commands of an encoder that failed.
#[derive(Default)]
pub(crate) struct NullCommands(Option<Arc<Mutex<Vec<Call>>>>);

macro_rules! record_each {
    ($($method:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)+) => {
        $(unsafe fn $method(&mut self, $($argument: $ty),*) $(-> $result)? {
            record!(self.0, $method $(, $argument)*);
            $(<$result>::Ok(()))?
        })+
    };
}

impl Commands for NullCommands {
    crate::with_command_signatures!(record_each! {});
}
