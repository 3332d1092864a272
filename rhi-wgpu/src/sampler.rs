//! Samplers.

use rhi_core::{Filter, Result, SamplerDesc, Wrap};

use crate::convert;
use crate::device::Context;

pub(crate) fn create(context: &Context, desc: &SamplerDesc) -> Result<wgpu::Sampler> {
    let [u, v, w] = desc.wrap.map(|wrap| match wrap {
        Wrap::Clamp => Ok(wgpu::AddressMode::ClampToEdge),
        Wrap::Repeat => Ok(wgpu::AddressMode::Repeat),
        Wrap::Mirror => Ok(wgpu::AddressMode::MirrorRepeat),
        other => Err(convert::unknown(other)),
    });
    let [mag_filter, min_filter] = [desc.mag, desc.min].map(|filter| match filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    });
    let desc = wgpu::SamplerDescriptor {
        label: None,
        address_mode_u: u?,
        address_mode_v: v?,
        address_mode_w: w?,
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
