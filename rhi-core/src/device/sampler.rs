//! Samplers.

use hashbrown::HashMap;

use super::Device;
use super::gpu::{Gpu, fresh_id};
use super::lifetime::{Release, Shared};
use crate::backend::RawSampler;
use crate::error::require;
use crate::{Compare, Filter, Result, SamplerDesc, Wrap};

/// Direct3D 12 has room for 2,048 samplers, and Vulkan promises 4,000.
const MOST_SAMPLERS: usize = 2000;

/// How textures are filtered and wrapped. Equal descriptions give the same sampler.
#[derive(Clone, PartialEq, Eq)]
pub struct Sampler {
    pub(super) inner: Shared<SamplerInner>,
}

pub(crate) struct SamplerInner {
    pub raw: RawSampler,
    pub id: u64,
    pub device: u64,
    pub desc: SamplerDesc,
}

impl Release for SamplerInner {
    unsafe fn release(&mut self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe { gpu.destroy(self.raw) };
    }
}

impl Sampler {
    /// Its description.
    pub fn desc(&self) -> &SamplerDesc {
        &self.inner.desc
    }
}

impl std::fmt::Debug for Sampler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sampler").field(self.desc()).finish()
    }
}

type Key = ([Wrap; 3], [Filter; 3], [u32; 2], u16, Option<Compare>);

pub(crate) type Samplers = HashMap<Key, Shared<SamplerInner>>;

impl Device {
    /// The sampler with this description.
    pub fn sampler(&self, desc: &SamplerDesc) -> Result<Sampler> {
        const CALL: &str = "create sampler";
        let SamplerDesc { wrap, mag, min, mip, lod, anisotropy, compare } = *desc;
        require!(lod[0] >= 0.0 && lod[1] >= lod[0], InvalidSampler, CALL, "its levels of detail are {lod:?}.";
            "Give a least that is 0 or more, and a greatest that is no less.");
        require!((1..=16).contains(&anisotropy), InvalidSampler, CALL, "its anisotropy is {anisotropy}."; "Use 1 to 16.");
        require!(anisotropy == 1 || [mag, min, mip] == [Filter::Linear; 3], InvalidSampler, CALL,
            "anisotropy needs linear filters, but they are {:?}.", [mag, min, mip]; "Start from `SamplerDesc::linear()`.");

        let key = (wrap, [mag, min, mip], lod.map(f32::to_bits), anisotropy, compare);
        if let Some(inner) = self.0.samplers.lock().get(&key) {
            return Ok(Sampler { inner: inner.clone() });
        }
        if self.0.samplers.lock().len() >= MOST_SAMPLERS {
            self.0.groups.clear();
            self.reclaim()?;
            self.0.samplers.lock().retain(|_, sampler| !sampler.is_unique());
        }
        let (gpu, mut samplers) = (self.gpu(), self.0.samplers.lock());
        if !samplers.contains_key(&key) {
            require!(samplers.len() < MOST_SAMPLERS, LimitExceeded, CALL, "{MOST_SAMPLERS} different samplers are in use.";
                "Drop some, with the bind groups that hold them.");
            // SAFETY: the description passed WebGPU's rules above.
            let raw = gpu.created(unsafe { gpu.backend.create_sampler(desc) })?;
            samplers.insert(key, Shared::new(gpu, SamplerInner { raw, id: fresh_id(), device: gpu.id, desc: *desc }));
        }
        Ok(Sampler { inner: samplers[&key].clone() })
    }
}
