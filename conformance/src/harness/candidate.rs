//! A backend as the suite sees it.

use std::sync::Arc;

use rhi_core::backend::Backend;
use rhi_core::{AdapterInfo, Options, Result};

use super::{CaseResult, KnownFault, LocalFuture};
use crate::hooks::{Hooked, Hooks};

type List = dyn Fn() -> LocalFuture<'static, Result<Vec<AdapterInfo>>> + Send + Sync;
type Open = dyn Fn(Options) -> LocalFuture<'static, Result<Box<dyn Backend>>> + Send + Sync;

/// A backend to test: its name, and how to list its adapters and open one.
#[derive(Clone)]
pub struct Candidate {
    name: String,
    list: Arc<List>,
    open: Arc<Open>,
    known: Vec<KnownFault>,
}

impl Candidate {
    /// Describes a backend. `name` is what `--backend` and the tests' names call it.
    pub fn new(
        name: impl Into<String>,
        adapters: impl AsyncFn() -> Result<Vec<AdapterInfo>> + Clone + Send + Sync + 'static,
        backend: impl AsyncFn(&Options) -> Result<Box<dyn Backend>> + Clone + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            list: Arc::new(move || {
                let adapters = adapters.clone();
                Box::pin(async move { adapters().await })
            }),
            open: Arc::new(move |options| {
                let backend = backend.clone();
                Box::pin(async move { backend(&options).await })
            }),
            known: Vec::new(),
        }
    }

    /// The backends that this crate's features turn on.
    pub fn built_in() -> Vec<Self> {
        let backends: Vec<Self> = vec![
            #[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
            Self::new("vulkan", rhi_vulkan::adapters_async, rhi_vulkan::backend_async),
            #[cfg(feature = "wgpu")]
            Self::new("wgpu", rhi_wgpu::adapters_async, rhi_wgpu::backend_async),
        ];
        let declare = |backend: Self| {
            let faults: Vec<_> = crate::known_faults::of(&backend.name).collect();
            backend.known_faults(faults)
        };
        backends.into_iter().map(declare).collect()
    }

    /// Declares faults of the drivers that it runs on.
    pub fn known_faults(mut self, faults: impl IntoIterator<Item = KnownFault>) -> Self {
        self.known.extend(faults);
        self
    }

    /// Applies what is known of `driver` to a result.
    pub(crate) fn account_for(&self, driver: &str, result: &mut CaseResult) {
        for fault in &self.known {
            if fault.covers(result, driver) {
                fault.apply(result);
            }
        }
    }

    /// The same backend, with each device behind the hooks that `hooks` makes for it.
    pub fn hooked<H: Hooks>(&self, hooks: impl Fn() -> H + Clone + Send + Sync + 'static) -> Self {
        let inner = self.open.clone();
        let open: Arc<Open> = Arc::new(move |options| {
            let (backend, hooks) = (inner(options), hooks());
            Box::pin(async move { Ok(Hooked::boxed(backend.await?, hooks)) })
        });
        Self { open, ..self.clone() }
    }

    /// The same backend under another name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The adapters that it can open.
    pub async fn adapters(&self) -> Result<Vec<AdapterInfo>> {
        (self.list)().await
    }

    /// Opens the adapter that `options` choose.
    pub async fn backend(&self, options: &Options) -> Result<Box<dyn Backend>> {
        (self.open)(options.clone()).await
    }
}
