//! Hooks that fail one call, or all from one on, and that account for every object.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard};

use rhi_conformance::hooks::Hooks;
use rhi_core::backend::*;
use rhi_core::{Error, Result, Rule, SamplerDesc};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// One call runs out of memory.
    Hiccup,
    /// Every call runs out of memory, until there is relief.
    Famine,
    /// The device is lost for good.
    Loss,
}

#[derive(Default)]
pub struct State {
    /// The fault, and how many calls that can fail come before it.
    pub due: Option<(Fault, usize)>,
    /// The first call that failed.
    pub struck: Option<&'static str>,
    /// Whether the last call was a poll.
    pub polling: bool,
    pub alive: Vec<Object>,
    /// The real backend's last serial. It serves one device after another, each of which counts from 1.
    pub last_serial: u64,
    pub serials_before: u64,
}

#[derive(Clone, Default)]
pub struct Injector(pub Arc<Mutex<State>>);

impl Injector {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn strike(state: &mut State, method: &'static str) -> Result<()> {
        // How often a wait polls depends on the clock, so polls in a row count as one call.
        let was_polling = std::mem::replace(&mut state.polling, method == "poll");
        if was_polling && state.polling && state.struck.is_none() {
            return Ok(());
        }
        let Some((fault, before)) = &mut state.due else { return Ok(()) };
        if let Some(fewer) = before.checked_sub(1) {
            *before = fewer;
            return Ok(());
        }
        let rule = if *fault == Fault::Loss { Rule::DeviceLost } else { Rule::OutOfMemory };
        state.due.take_if(|(fault, _)| *fault == Fault::Hiccup);
        state.struck.get_or_insert(method);
        Err(Error::new(rule, method, "it is injected.", "Carry on."))
    }

    fn pass(&self, method: &'static str) -> Result<()> {
        Self::strike(&mut self.state(), method)
    }
}

macro_rules! creations {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $raw:ty;)+) => {$(
        unsafe fn $method(&self, inner: &dyn Backend, $($argument: $ty),*) -> Result<$raw> {
            self.pass(stringify!($method))?;
            // SAFETY: the same contract.
            unsafe { inner.$method($($argument),*) }.inspect(|&raw| self.state().alive.push(raw.into()))
        }
    )+};
}

// SAFETY: each call is forwarded with its serial shifted, or fails as it may.
unsafe impl Hooks for Injector {
    creations! {
        create_buffer(info: &BufferInfo) -> RawBuffer;
        create_texture(info: &TextureInfo) -> RawTexture;
        create_view(texture: RawTexture, info: &ViewInfo) -> RawView;
        create_queries(kind: QueryKind, count: u32) -> RawQueries;
        create_sampler(desc: &SamplerDesc) -> RawSampler;
        create_layout(info: &LayoutInfo) -> RawLayout;
        create_group(label: &str, layout: RawLayout, resources: &[Bound]) -> RawGroup;
        create_pipeline(info: PipelineInfo) -> RawPipeline;
    }

    unsafe fn create_bundle(&self, inner: &dyn Backend, info: &BundleInfo) -> Result<Option<RawBundle>> {
        self.pass("create_bundle")?;
        // SAFETY: the same contract.
        unsafe { inner.create_bundle(info) }.inspect(|raw| self.state().alive.extend(raw.map(Object::from)))
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        let mut state = self.state();
        let position = state.alive.iter().position(|alive| *alive == object);
        state.alive.swap_remove(position.expect("an object is destroyed once"));
        // SAFETY: the same contract.
        unsafe { inner.destroy(object) }
    }

    fn create_commands(&self, inner: &dyn Backend) -> Result<Box<dyn Commands>> {
        self.pass("create_commands").and_then(|()| inner.create_commands())
    }

    unsafe fn mapped(&self, inner: &dyn Backend, buffer: RawBuffer) -> Result<NonNull<u8>> {
        // SAFETY: the same contract.
        self.pass("mapped").and_then(|()| unsafe { inner.mapped(buffer) })
    }

    unsafe fn begin(&mut self, inner: &mut dyn Commands, label: &str) -> Result<()> {
        // SAFETY: the same contract.
        self.pass("begin").and_then(|()| unsafe { inner.begin(label) })
    }

    unsafe fn finish(&mut self, inner: &mut dyn Commands) -> Result<()> {
        // SAFETY: the same contract.
        self.pass("finish").and_then(|()| unsafe { inner.finish() })
    }

    unsafe fn submit(
        &self,
        inner: &dyn Backend,
        serial: u64,
        lists: &mut [&mut dyn Commands],
        host: &[HostUse],
    ) -> Result<()> {
        let mut state = self.state();
        Self::strike(&mut state, "submit")?;
        assert_eq!(state.serials_before + serial, state.last_serial + 1, "serials rise by 1");
        // SAFETY: the same contract.
        unsafe { inner.submit(state.last_serial + 1, lists, host) }?;
        state.last_serial += 1;
        Ok(())
    }

    // Work completes only when it is waited for, as on a busy GPU. That also keeps the number of
    // calls the same from run to run.
    fn wait(&self, inner: &dyn Backend, serial: u64) -> Result<u64> {
        if serial == 0 {
            return self.pass("poll").map(|()| 0);
        }
        let (passed, before) = (self.pass("wait"), self.state().serials_before);
        if passed.as_ref().is_err_and(|error| error.rule() == Rule::OutOfMemory) {
            return passed.map(|()| 0);
        }
        // Even on a lost device, it is a wait's return that ends the use of the work's objects.
        inner.wait(before + serial).and(passed).map(|()| serial)
    }
}
