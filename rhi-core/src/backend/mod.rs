//! The traits that a backend implements.
//!
//! A backend translates and decides nothing. The core validates every call, plans barriers, keeps
//! objects alive while the GPU uses them and pools memory, so a backend can trust what it is given.
//!
//! # The contract of every `unsafe` method
//!
//! - Each handle was made by this backend, has not been destroyed, and stays so until the work
//!   that uses it completes or is abandoned.
//! - The arguments meet WebGPU's validation rules for the matching call, under this backend's
//!   [`Properties`], except where the method allows more.
//!
//! # What a backend owes
//!
//! WebGPU's conventions and results: clip-space Y up, depth from 0 to 1, texel (0, 0) at top left,
//! and shaders that cannot reach outside their bindings. Failures are errors from
//! [`failure`], never panics. A call that fails leaks nothing.
//!
//! A method with a default body is optional. The enums here are exhaustive on purpose: a backend
//! that lacks a new kind of object or command should fail to compile.

pub mod failure;

mod arguments;
mod clipping;
mod commands;
mod copy;
mod handle;
mod info;
mod null;
mod properties;
mod surface;
mod tape;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Waker;

pub use crate::brief_lock::{BriefLock, RawBriefLock};
pub use arguments::*;
pub use clipping::ClippingStage;
pub use commands::Commands;
pub use copy::*;
pub use handle::*;
pub use info::*;
pub use naga;
pub(crate) use null::NullCommands;
pub use null::{Call, Null};
pub use properties::Properties;
pub use surface::*;
pub use tape::{Command, Tape};

pub use crate::hazard::{Barrier, Work};
pub use crate::reflect::stage::StageInfo;
use crate::{Result, SamplerDesc, WindowHandles};

/// An open GPU with one queue. Any method may be called from any thread at any time, except that
/// calls to [`submit`](Self::submit) never overlap each other.
///
/// It is dropped after all of its objects and command lists, with no work running.
///
/// # Safety
/// The core's soundness rests on two things: [`mapped`](Self::mapped) gives memory that is valid as
/// described, and [`wait`](Self::wait) never reports work as complete while
/// the GPU can still touch its memory.
#[allow(clippy::missing_safety_doc, reason = "the module states one contract for all methods")]
pub unsafe trait Backend: Any + Send + Sync {
    /// Describes the device.
    fn properties(&self) -> Properties;

    /// Creates a buffer. [`Memory::Device`] holds anything until written, unless the backend is
    /// [managed](Properties::managed), where it holds zeros.
    unsafe fn create_buffer(&self, info: &BufferInfo) -> Result<RawBuffer>;

    /// The memory of a buffer that is not [`Memory::Device`], aligned to at least 8.
    ///
    /// No incomplete submission lists the buffer. The pointer is valid, from any thread, until the
    /// buffer is next submitted or destroyed. [`Memory::Readback`] is only read, only after a
    /// submission, and only as far as that one's [`HostUse::len`]. From the size
    /// [`Properties::two_way_staging_from`], it may also be written and copied from.
    ///
    /// The core makes slices of it, so every byte can be read, and keeps its value until it is
    /// written, even if the device is lost. A mapping that is only for writing does not qualify.
    unsafe fn mapped(&self, buffer: RawBuffer) -> Result<NonNull<u8>>;

    /// Creates a texture. [`Commands::prepare`] runs before any other command uses it.
    unsafe fn create_texture(&self, info: &TextureInfo) -> Result<RawTexture>;

    /// Creates a view, which is destroyed before its texture.
    unsafe fn create_view(&self, texture: RawTexture, info: &ViewInfo) -> Result<RawView>;

    /// Creates a sampler.
    unsafe fn create_sampler(&self, desc: &SamplerDesc) -> Result<RawSampler>;

    /// Creates a bind group layout, which outlives its groups and pipelines. No two live layouts
    /// are equal.
    unsafe fn create_layout(&self, info: &LayoutInfo) -> Result<RawLayout>;

    /// Creates a bind group with one resource for each entry of a non-empty layout, in its order.
    /// The group may outlive those resources, but is then only destroyed.
    unsafe fn create_group(&self, label: &str, layout: RawLayout, resources: &[Bound]) -> Result<RawGroup>;

    /// Creates a pipeline.
    unsafe fn create_pipeline(&self, info: PipelineInfo) -> Result<RawPipeline>;

    /// Creates a pool of 1 to 4,096 queries.
    unsafe fn create_queries(&self, kind: QueryKind, count: u32) -> Result<RawQueries>;

    /// Creates a native bundle, where that runs faster than its commands do one by one. It may
    /// outlive their objects, but is then only destroyed. By default there is none.
    unsafe fn create_bundle(&self, _info: &BundleInfo) -> Result<Option<RawBundle>> {
        Ok(None)
    }

    /// Compiles all later pipelines through a cache that starts with `data`, which is empty or is
    /// what [`pipeline_cache_data`](Self::pipeline_cache_data) gave under an equal key. It is
    /// called at most once, before the core makes any pipeline, and only if there
    /// [is a key](Properties::pipeline_cache_key).
    unsafe fn open_pipeline_cache(&self, _data: &[u8]) -> Result<()> {
        Ok(())
    }

    /// What that cache holds now.
    fn pipeline_cache_data(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Frees an object now. No list that is recording or running uses it.
    unsafe fn destroy(&self, object: Object);

    /// Creates a command list, which the core reuses and drops only while none of its work runs.
    fn create_commands(&self) -> Result<Box<dyn Commands>>;

    /// Runs finished lists, made by this backend, in order and after all earlier submissions.
    ///
    /// `serial` is one more than that of the last submission that succeeded, starting from 1.
    /// `host` names each host-visible buffer that the lists use, once. What the host wrote to them
    /// is visible to the lists. If this fails, nothing runs and the buffers are only destroyed.
    unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], host: &[HostUse]) -> Result<()>;

    /// Blocks until submission `serial`, which has been made, is complete. Returns the serial up to
    /// which every submission is, with its host buffers ready to be [`mapped`](Self::mapped).
    ///
    /// With 0 it only looks, and never blocks. Where nothing can block, as in a browser, the core gives no other.
    fn wait(&self, serial: u64) -> Result<u64>;

    /// Wakes `waker` once submission `serial` is complete or the device is lost, and returns true.
    /// By default it returns false, and the core calls [`wait`](Self::wait) on a thread of its own.
    fn wake(&self, _serial: u64, _waker: &Waker) -> bool {
        false
    }

    /// Creates a surface that holds `window`, or fails with
    /// [`unusable_window`](failure::unusable_window). Unlike other objects, it may be
    /// destroyed while work that uses it runs, and [`destroy`](Self::destroy) then waits.
    fn create_surface(&self, window: &Arc<dyn WindowHandles>) -> Result<(RawSurface, SurfaceSupport)>;

    /// Gets an image of a surface. It may block for a second. Calls on one surface never overlap.
    ///
    /// With `renew` it first forgets any acquired image and makes new ones, once the work that uses
    /// the old ones is done. The first call has it, and so does the next after any call on the way to
    /// a present has failed or said [`SurfaceStatus::Outdated`]. Each list that copies to the surface
    /// is then submitted or reset. Without `renew` the surface holds no acquired image, and one that
    /// was too hidden to get images is outdated.
    unsafe fn acquire(&self, surface: RawSurface, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus>;

    /// Shows the acquired image, once one [copy](Commands::copy_to_surface) to it has been submitted.
    unsafe fn present(&self, surface: RawSurface) -> Result<SurfaceStatus>;

    /// Runs a copy on the transfer queue, beside all submissions, and blocks until it is complete.
    /// Called only if there [is such a queue](Properties::transfer_queue). If it fails, nothing runs.
    ///
    /// The source is a buffer of [`Memory::Upload`] that no incomplete submission lists, read from
    /// offset 0. The destination is a new buffer or colour texture, which has no other use
    /// until it is [prepared](PrepareInfo::FilledAside). Its copies come one after another and do not overlap.
    unsafe fn copy_aside(&self, _copy: &CopyInfo, _stretch: Stretch) -> Result<()> {
        Err(crate::error::error!(Driver, "stream", "the backend has no transfer queue."; "Do not claim one."))
    }

    /// Takes the warnings and errors that the API underneath has reported since the last call.
    /// Each is a fault in the core, the backend or the driver, never in the user's program.
    fn take_messages(&self) -> Vec<String>;
}
