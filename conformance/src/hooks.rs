//! A wrapper that forwards every call to a real backend, through hooks that may watch or change it.
//!
//! Cases use it to count what reaches a backend. The suite's own tests use it to add deliberate
//! faults, which production code therefore needs no switch for.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use rhi_core::backend::*;
use rhi_core::{Result, SamplerDesc, WindowHandles};

use crate::harness::lock;

/// Declares [`Hooks`] and both forwarding implementations from one list of the traits' methods.
macro_rules! forward {
    (
        backend { $([$($b_unsafe:tt)?] $b_name:ident($($b_arg:ident: $b_type:ty),*) $(-> $b_result:ty)?;)+ }
        $($c_name:ident($($c_arg:ident: $c_type:ty),*) $(-> $c_result:ty)?;)+
    ) => {
        /// One method for each of [`Backend`]'s and [`Commands`]', which is given the real backend or
        /// list and by default forwards to it. Override the ones of interest.
        ///
        /// Each command list has a clone of its own, so plain fields are state of one list. State of
        /// the whole device goes behind an `Arc`.
        ///
        /// Each `unsafe` method is called under the contract of the method that it stands for.
        ///
        /// # Safety
        /// The hooks together are a backend, and owe what [`Backend`] does. A deliberate fault that
        /// breaks this has undefined behaviour, and belongs only in a test of the suite.
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments, reason = "they mirror the backend's methods")]
        pub unsafe trait Hooks: Clone + Send + Sync + 'static {
            /// Is told the name of each method before its hook runs.
            fn called(&self, _method: &'static str) {}

            /// Stands for [`Backend::create_commands`]. The list that it returns is then wrapped.
            fn create_commands(&self, inner: &dyn Backend) -> Result<Box<dyn Commands>> {
                inner.create_commands()
            }

            /// Stands for [`Backend::submit`], with the real backend's own lists.
            unsafe fn submit(
                &self,
                inner: &dyn Backend,
                serial: u64,
                lists: &mut [&mut dyn Commands],
                host: &[HostUse],
            ) -> Result<()> {
                // SAFETY: the caller's contract is that of the method called.
                unsafe { inner.submit(serial, lists, host) }
            }

            $(#[doc = concat!("Stands for [`Backend::", stringify!($b_name), "`].")]
            $($b_unsafe)? fn $b_name(&self, inner: &dyn Backend, $($b_arg: $b_type),*) $(-> $b_result)? {
                // SAFETY: the caller's contract is that of the method called.
                $($b_unsafe)? { inner.$b_name($($b_arg),*) }
            })+

            $(#[doc = concat!("Stands for [`Commands::", stringify!($c_name), "`].")]
            unsafe fn $c_name(&mut self, inner: &mut dyn Commands, $($c_arg: $c_type),*) $(-> $c_result)? {
                // SAFETY: the caller's contract is that of the method called.
                unsafe { inner.$c_name($($c_arg),*) }
            })+
        }

        // SAFETY: `Hooks` asks of its implementers what `Backend` does.
        unsafe impl<H: Hooks> Backend for Hooked<H> {
            fn create_commands(&self) -> Result<Box<dyn Commands>> {
                self.hooks.called("create_commands");
                let inner = self.hooks.create_commands(&*self.inner)?;
                Ok(Box::new(HookedCommands { inner, hooks: self.hooks.clone() }))
            }

            unsafe fn submit(&self, serial: u64, lists: &mut [&mut dyn Commands], host: &[HostUse]) -> Result<()> {
                self.hooks.called("submit");
                let mut lists: Vec<_> = lists.iter_mut().map(|list| HookedCommands::<H>::inner_of(*list)).collect();
                // SAFETY: the caller's contract is that of the hook.
                unsafe { self.hooks.submit(&*self.inner, serial, &mut lists, host) }
            }

            $($($b_unsafe)? fn $b_name(&self, $($b_arg: $b_type),*) $(-> $b_result)? {
                self.hooks.called(stringify!($b_name));
                // SAFETY: the caller's contract is that of the hook.
                $($b_unsafe)? { self.hooks.$b_name(&*self.inner, $($b_arg),*) }
            })+
        }

        impl<H: Hooks> Commands for HookedCommands<H> {
            $(unsafe fn $c_name(&mut self, $($c_arg: $c_type),*) $(-> $c_result)? {
                self.hooks.called(stringify!($c_name));
                // SAFETY: the caller's contract is that of the hook.
                unsafe { self.hooks.$c_name(&mut *self.inner, $($c_arg),*) }
            })+
        }
    };
}

rhi_core::with_command_signatures!(forward! {
    backend {
        [] properties() -> Properties;
        [unsafe] create_buffer(info: &BufferInfo) -> Result<RawBuffer>;
        [unsafe] mapped(buffer: RawBuffer) -> Result<NonNull<u8>>;
        [unsafe] create_texture(info: &TextureInfo) -> Result<RawTexture>;
        [unsafe] create_view(texture: RawTexture, info: &ViewInfo) -> Result<RawView>;
        [unsafe] create_sampler(desc: &SamplerDesc) -> Result<RawSampler>;
        [unsafe] create_layout(info: &LayoutInfo) -> Result<RawLayout>;
        [unsafe] create_group(label: &str, layout: RawLayout, resources: &[Bound]) -> Result<RawGroup>;
        [unsafe] create_pipeline(info: PipelineInfo) -> Result<RawPipeline>;
        [unsafe] create_queries(kind: QueryKind, count: u32) -> Result<RawQueries>;
        [unsafe] create_bundle(info: &BundleInfo) -> Result<Option<RawBundle>>;
        [unsafe] destroy(object: Object);
        [] wait(serial: u64) -> Result<u64>;
        [] wake(serial: u64, waker: &Waker) -> bool;
        [] create_surface(window: &Arc<dyn WindowHandles>) -> Result<(RawSurface, SurfaceSupport)>;
        [unsafe] acquire(surface: RawSurface, renew: Option<&SurfaceInfo>) -> Result<SurfaceStatus>;
        [unsafe] present(surface: RawSurface) -> Result<SurfaceStatus>;
        [unsafe] copy_aside(copy: &CopyInfo, stretch: Stretch) -> Result<()>;
        [unsafe] open_pipeline_cache(data: &[u8]) -> Result<()>;
        [] pipeline_cache_data() -> Result<Vec<u8>>;
        [] take_messages() -> Vec<String>;
    }
});

/// A backend behind hooks.
pub struct Hooked<H> {
    inner: Arc<dyn Backend>,
    hooks: H,
}

impl<H: Hooks> Hooked<H> {
    /// Puts `inner` behind `hooks`.
    pub fn boxed(inner: Box<dyn Backend>, hooks: H) -> Box<dyn Backend> {
        Self::shared(inner.into(), hooks)
    }

    /// Puts `inner` behind `hooks` while the caller keeps it, to look at after its device is gone.
    /// Hooks that serve it to a later device as well must carry on its serials.
    pub fn shared(inner: Arc<dyn Backend>, hooks: H) -> Box<dyn Backend> {
        Box::new(Self { inner, hooks })
    }
}

struct HookedCommands<H> {
    inner: Box<dyn Commands>,
    hooks: H,
}

impl<H: Hooks> HookedCommands<H> {
    fn inner_of(list: &mut dyn Commands) -> &mut dyn Commands {
        let list: &mut dyn Any = list;
        &mut *list.downcast_mut::<Self>().expect("a backend is given only the lists that it made").inner
    }
}

// SAFETY: every call is forwarded unchanged.
unsafe impl Hooks for () {}

/// Counts the calls that reach a backend. Its clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Calls(Arc<Mutex<HashMap<&'static str, usize>>>);

impl Calls {
    /// How often `method` has been called since the last [`clear`](Self::clear).
    pub fn of(&self, method: &str) -> usize {
        lock(&self.0).get(method).copied().unwrap_or(0)
    }

    /// Starts counting from zero.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

// SAFETY: every call is forwarded unchanged.
unsafe impl Hooks for Calls {
    fn called(&self, method: &'static str) {
        *lock(&self.0).entry(method).or_default() += 1;
    }
}
