//! Samplers.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ash::vk;
use rhi_core::{Filter, Result, SamplerDesc, Wrap};

use crate::convert;
use crate::device::Gpu;
use crate::failure::Call;

/// Makes samplers and counts them, since passing the adapter's most is undefined behaviour.
#[derive(Default)]
pub struct Samplers {
    live: AtomicU32,
}

impl Samplers {
    /// # Safety
    /// `desc` meets the backend's contract.
    pub unsafe fn create(&self, gpu: &Gpu, desc: &SamplerDesc) -> Result<vk::Sampler> {
        let call = Call("sampler", "");
        let limits = &gpu.adapter.native_limits;
        let filter = |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let [u, v, w] = desc.wrap.map(|wrap| match wrap {
            Wrap::Clamp => Ok(vk::SamplerAddressMode::CLAMP_TO_EDGE),
            Wrap::Repeat => Ok(vk::SamplerAddressMode::REPEAT),
            Wrap::Mirror => Ok(vk::SamplerAddressMode::MIRRORED_REPEAT),
            other => Err(call.driver(format_args!("this backend does not know {other:?}."))),
        });
        let create = vk::SamplerCreateInfo::default()
            .mag_filter(filter(desc.mag))
            .min_filter(filter(desc.min))
            .mipmap_mode(match desc.mip {
                Filter::Nearest => vk::SamplerMipmapMode::NEAREST,
                Filter::Linear => vk::SamplerMipmapMode::LINEAR,
            })
            .address_mode_u(u?)
            .address_mode_v(v?)
            .address_mode_w(w?)
            .min_lod(desc.lod[0])
            .max_lod(desc.lod[1])
            .anisotropy_enable(desc.anisotropy > 1 && gpu.adapter.enabled.v1_0.sampler_anisotropy == vk::TRUE)
            .max_anisotropy(f32::from(desc.anisotropy).min(limits.max_sampler_anisotropy))
            .compare_enable(desc.compare.is_some())
            .compare_op(desc.compare.map_or(vk::CompareOp::NEVER, convert::compare));

        let most = limits.max_sampler_allocation_count;
        let sampler = if self.live.fetch_add(1, Relaxed) < most {
            // SAFETY: the caller's promise, and the count is within the limit.
            call.check(unsafe { gpu.raw.create_sampler(&create, None) })
        } else {
            Err(call.out_of_memory(format_args!("all {most} of this adapter's samplers are in use.")))
        };
        sampler.inspect_err(|_| _ = self.live.fetch_sub(1, Relaxed))
    }

    /// # Safety
    /// The sampler was made here, and no unfinished work uses it.
    pub unsafe fn destroy(&self, gpu: &Gpu, sampler: vk::Sampler) {
        // SAFETY: the caller's promise.
        unsafe { gpu.raw.destroy_sampler(sampler, None) };
        self.live.fetch_sub(1, Relaxed);
    }
}
