//! Bind groups and their layouts.

use rhi_core::backend::{Bound, LayoutInfo, Raw, RawGroup, RawLayout};
use rhi_core::{BindingType, LayoutEntry, Result, SampleType, SamplerType, Stages, StorageAccess};
use smallvec::SmallVec;

use crate::buffer::Buffer;
use crate::convert;
use crate::device::Context;
use crate::texture::View;

pub(crate) struct Layout {
    raw: wgpu::BindGroupLayout,
    bindings: Box<[u32]>,
}

impl Layout {
    pub fn new(context: &Context, info: &LayoutInfo) -> Result<Self> {
        let entries = info.entries.iter().zip(info.sizes).map(layout_entry).collect::<Result<Vec<_>>>()?;
        let desc = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let raw = context.faults.catch("group layout", "", || context.device.create_bind_group_layout(&desc))?;
        Ok(Self { raw, bindings: info.entries.iter().map(|entry| entry.binding).collect() })
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    #[inline]
    pub unsafe fn of<'a>(handle: RawLayout) -> &'a Self {
        // SAFETY: this backend's layout handles hold this type.
        unsafe { handle.data() }
    }

    /// Its place in a pipeline's layout. An empty one leaves a gap, where nothing need be bound.
    pub fn slot(&self) -> Option<&wgpu::BindGroupLayout> {
        (!self.bindings.is_empty()).then_some(&self.raw)
    }

    /// # Safety
    /// This backend made `resources`, and they are alive.
    pub unsafe fn create_group(&self, context: &Context, label: &str, resources: &[Bound]) -> Result<RawGroup> {
        let mut entries = SmallVec::<[_; 8]>::with_capacity(resources.len());
        for (&binding, &bound) in self.bindings.iter().zip(resources) {
            // SAFETY: the handles are alive, and a sampler's holds a `wgpu::Sampler`.
            let resource = unsafe {
                match bound {
                    Bound::Buffer { buffer, offset, size } => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer: &Buffer::of(buffer).raw,
                        offset,
                        size: wgpu::BufferSize::new(size),
                    }),
                    Bound::View(view) => wgpu::BindingResource::TextureView(&View::of(view).raw),
                    Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler.data()),
                }
            };
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let desc = wgpu::BindGroupDescriptor { label: convert::label(label), layout: &self.raw, entries: &entries };
        handle::new(context.faults.catch("bind group", label, || context.device.create_bind_group(&desc))?)
    }
}

/// A group's handle. Natively that is wgpu's own pointer, which saves an allocation, and a cache miss at each bind.
#[cfg(not(target_family = "wasm"))]
pub(crate) mod handle {
    use std::mem::ManuallyDrop;
    use std::ops::Deref;
    use std::sync::Arc;

    use super::*;

    /// The size of what the word points to.
    pub const BYTES: usize = size_of::<wgpu::wgc::binding_model::BindGroup>();

    pub fn new(group: wgpu::BindGroup) -> Result<RawGroup> {
        let core =
            group.as_core().ok_or_else(|| crate::faults::refused("bind group", "", "its backend is a custom one."))?;
        Ok(Raw::new(Arc::into_raw(core).expose_provenance() as u64, ()))
    }

    /// # Safety
    /// This backend made the handle, and it outlives the result.
    #[inline]
    pub unsafe fn borrow(handle: RawGroup) -> impl Deref<Target = wgpu::BindGroup> {
        // SAFETY: the caller's promise, and the reference that this makes is never given up.
        ManuallyDrop::new(unsafe { take(handle) })
    }

    /// # Safety
    /// This backend made the handle, and it is not used again.
    #[inline]
    pub unsafe fn take(handle: RawGroup) -> wgpu::BindGroup {
        // SAFETY: the word is from `Arc::into_raw`.
        wgpu::BindGroup::from_core(unsafe { Arc::from_raw(std::ptr::with_exposed_provenance(handle.word() as usize)) })
    }
}

#[cfg(target_family = "wasm")]
pub(crate) mod handle {
    use super::*;

    pub const BYTES: usize = 0;

    pub fn new(group: wgpu::BindGroup) -> Result<RawGroup> {
        Ok(Raw::new(0, group))
    }

    /// # Safety
    /// This backend made the handle, and it outlives the result.
    pub unsafe fn borrow(handle: RawGroup) -> impl std::ops::Deref<Target = wgpu::BindGroup> {
        // SAFETY: the caller's promise.
        unsafe { handle.data::<wgpu::BindGroup>() }
    }

    /// # Safety
    /// This backend made the handle, and it is not used again.
    pub unsafe fn take(handle: RawGroup) -> wgpu::BindGroup {
        // SAFETY: the caller's promise.
        unsafe { handle.take() }
    }
}

fn layout_entry((entry, &size): (&LayoutEntry, &u64)) -> Result<wgpu::BindGroupLayoutEntry> {
    let mut visibility = wgpu::ShaderStages::NONE;
    visibility.set(wgpu::ShaderStages::VERTEX, entry.stages.contains(Stages::VERTEX));
    visibility.set(wgpu::ShaderStages::FRAGMENT, entry.stages.contains(Stages::FRAGMENT));
    visibility.set(wgpu::ShaderStages::COMPUTE, entry.stages.contains(Stages::COMPUTE));

    let min_binding_size = wgpu::BufferSize::new(size);
    let buffer = |ty, has_dynamic_offset| wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size };
    let texture = |sample, view_dimension, multisampled: bool| {
        Ok(wgpu::BindingType::Texture {
            sample_type: match sample {
                SampleType::Float => wgpu::TextureSampleType::Float { filterable: !multisampled },
                SampleType::UnfilterableFloat => wgpu::TextureSampleType::Float { filterable: false },
                SampleType::Depth => wgpu::TextureSampleType::Depth,
                SampleType::Uint => wgpu::TextureSampleType::Uint,
                SampleType::Sint => wgpu::TextureSampleType::Sint,
                other => return Err(convert::unknown(other)),
            },
            view_dimension,
            multisampled,
        })
    };
    let ty = match entry.ty {
        BindingType::Uniform { dynamic } => buffer(wgpu::BufferBindingType::Uniform, dynamic),
        BindingType::Storage { writable, dynamic } => {
            buffer(wgpu::BufferBindingType::Storage { read_only: !writable }, dynamic)
        }
        BindingType::Texture { dimension, sample } => texture(sample, convert::view_dimension(dimension), false)?,
        BindingType::MultisampledTexture { sample } => texture(sample, wgpu::TextureViewDimension::D2, true)?,
        BindingType::StorageTexture { dimension, format, access } => wgpu::BindingType::StorageTexture {
            access: match access {
                StorageAccess::Read => wgpu::StorageTextureAccess::ReadOnly,
                StorageAccess::Write => wgpu::StorageTextureAccess::WriteOnly,
                StorageAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
                other => return Err(convert::unknown(other)),
            },
            format: convert::format(format)?,
            view_dimension: convert::view_dimension(dimension),
        },
        BindingType::Sampler(ty) => wgpu::BindingType::Sampler(match ty {
            SamplerType::Filtering => wgpu::SamplerBindingType::Filtering,
            SamplerType::NonFiltering => wgpu::SamplerBindingType::NonFiltering,
            SamplerType::Comparison => wgpu::SamplerBindingType::Comparison,
        }),
        other => return Err(convert::unknown(other)),
    };
    Ok(wgpu::BindGroupLayoutEntry { binding: entry.binding, visibility, ty, count: None })
}
