//! Equal descriptions give the same pipeline, for as long as anything holds it.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::{Pipeline, PipelineInner};
use crate::Result;
use crate::device::Device;
use crate::device::lifetime::Shared;
use crate::pack::Identity;

/// What the handles of one pipeline share, and the cache refers to weakly.
pub(super) struct Listing(Shared<PipelineInner>);

/// The live pipelines, by the digest of their description. A key holds no shader alive.
#[derive(Default)]
pub(crate) struct PipelineCache(Mutex<HashMap<Identity, Weak<Listing>>>);

impl Pipeline {
    /// A handle to one of the device's own pipelines, which no description needs to find.
    pub(crate) fn unlisted(inner: Shared<PipelineInner>, device: &Device) -> Self {
        Self { inner, _listing: None, device: device.clone() }
    }
}

impl Device {
    /// The live pipeline that `desc` describes, or else the one that `make` compiles.
    pub(super) fn cached_pipeline(
        &self,
        desc: impl Hash,
        make: impl FnOnce() -> Result<Shared<PipelineInner>>,
    ) -> Result<Pipeline> {
        let (key, cache) = (Identity::of(desc), &self.0.pipelines.0);
        let found = cache.lock().get(&key).and_then(Weak::upgrade);
        let listing = match found {
            Some(listing) => listing,
            None => {
                // No lock is held while compiling. Of two threads that race, the later drops its copy.
                let made = Arc::new(Listing(make()?));
                let mut cache = cache.lock();
                if cache.len() == cache.capacity() {
                    cache.retain(|_, listing| listing.strong_count() > 0);
                    let live = cache.len();
                    cache.reserve(live);
                }
                let slot = cache.entry(key).or_default();
                let listing = slot.upgrade().unwrap_or_else(|| made.clone());
                *slot = Arc::downgrade(&listing);
                listing
            }
        };
        Ok(Pipeline { inner: listing.0.clone(), _listing: Some(listing), device: self.clone() })
    }
}
