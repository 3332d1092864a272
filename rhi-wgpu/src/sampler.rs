//! Samplers.

use rhi_core::{Filter, Result, SamplerDesc, Wrap};

use crate::convert;
use crate::device::Context;

pub(crate) fn create(context: &Context, desc: &SamplerDesc) -> Result<wgpu::Sampler> {
    let [address_mode_u, address_mode_v, address_mode_w] = desc.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let [mag_filter, min_filter] = [desc.mag, desc.min].map(|filter| match filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    });
    let desc = wgpu::SamplerDescriptor {
        label: None,
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter,
        min_filter,
        mipmap_filter: match desc.mip {
            Filter::Nearest => wgpu::MipmapFilterMode::Nearest,
            Filter::Linear => wgpu::MipmapFilterMode::Linear,
        },
        // A browser takes no infinity.
        lod_min_clamp: desc.lod[0].min(f32::MAX),
        lod_max_clamp: desc.lod[1].min(f32::MAX),
        compare: desc.compare.map(convert::compare),
        anisotropy_clamp: desc.anisotropy,
        border_color: None,
    };
    context.faults.catch("sampler", "", || context.device.create_sampler(&desc))
}
