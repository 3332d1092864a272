//! One resource of a bind group, and whether it suits a binding.

use std::sync::Arc;

use super::slot::Slot;
use crate::backend::Bound;
use crate::device::buffer::BufferInner;
use crate::device::gpu::Gpu;
use crate::device::lifetime::Shared;
use crate::device::sampler::SamplerInner;
use crate::device::texture::TextureInner;
use crate::device::view::View;
use crate::error::{Named, error, require};
use crate::hazard::{Access, Role};
use crate::{
    Aspect, BindingType, BufferUsage, Error, FormatCaps, NumberKind, Result, SampleType, SamplerType, StorageAccess,
    TextureUsage,
};

/// What tells one member from another, so that the cache need not touch the resource.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub binding: u32,
    /// The type that it was bound as, which decides the view of a whole texture, and `dynamic`.
    pub kind: Kind,
    /// Of the buffer, texture or sampler. A group holds those, so no other can come to have it.
    pub address: usize,
    /// A buffer's offset and size, or the address of a view that the user chose.
    pub part: [u64; 2],
}

impl Identity {
    /// 0 only if the two are the same.
    #[inline(always)]
    pub fn difference(&self, other: &Self) -> u64 {
        (self.slot() ^ other.slot())
            | (self.address ^ other.address) as u64
            | (self.part[0] ^ other.part[0])
            | (self.part[1] ^ other.part[1])
    }

    /// A group's hash is the sum of its members', so the order in which they are bound does not matter.
    #[inline(always)]
    pub fn hash(&self) -> u64 {
        let place = self.part[0] ^ self.part[1].rotate_left(32) ^ self.slot().wrapping_mul(0xd6e8_feb8_6659_fd93);
        let product =
            u128::from(self.address as u64 ^ 0x243f_6a88_85a3_08d3) * u128::from(place ^ 0x9e37_79b9_7f4a_7c15);
        product as u64 ^ (product >> 64) as u64
    }

    #[inline(always)]
    fn slot(&self) -> u64 {
        u64::from(self.binding) | u64::from(self.kind.0) << 32
    }

    /// Whether the pass gives it an offset.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.kind.0 & Kind::DYNAMIC != 0
    }
}

/// A [`BindingType`] as a number, which is quicker to compare.
#[derive(Clone, Copy)]
pub(crate) struct Kind(u32);

impl Kind {
    const DYNAMIC: u32 = 1 << 3;

    pub fn new(ty: BindingType) -> Self {
        let [variant, a, b, c] = match ty {
            BindingType::Uniform { dynamic } => [0, dynamic.into(), 0, 0],
            BindingType::Storage { writable, dynamic } => [1, dynamic.into(), writable.into(), 0],
            BindingType::Texture { dimension, sample } => [2, dimension as u8, sample as u8, 0],
            BindingType::MultisampledTexture { sample } => [3, sample as u8, 0, 0],
            BindingType::StorageTexture { dimension, format, access } => {
                [4, dimension as u8, format as u8, access as u8]
            }
            BindingType::Sampler(ty) => [5, ty as u8, 0, 0],
        };
        Self(u32::from_le_bytes([variant, a, b, c]))
    }

    /// The same, as `bind_dynamic` binds it.
    pub fn dynamic(self) -> Self {
        Self(self.0 | Self::DYNAMIC)
    }
}

const _: () = assert!(crate::Format::ALL.len() <= 256);

pub(crate) enum Held {
    Buffer(Shared<BufferInner>),
    View(Shared<TextureInner>, Arc<View>),
    Sampler(Shared<SamplerInner>),
}

pub(crate) struct Member {
    pub identity: Identity,
    /// The type that it was bound as.
    pub ty: BindingType,
    pub held: Held,
}

impl Member {
    #[inline]
    pub fn find(members: &[Member], binding: u32) -> Option<&Member> {
        // Bindings are mostly numbered from 0 without gaps.
        let at_its_number = members.get(binding as usize).filter(|member| member.identity.binding == binding);
        at_its_number.or_else(|| {
            members.binary_search_by_key(&binding, |member| member.identity.binding).ok().map(|index| &members[index])
        })
    }

    /// The id of its buffer, texture or sampler.
    pub fn resource(&self) -> u64 {
        match &self.held {
            Held::Buffer(buffer) => buffer.id,
            Held::View(texture, _) => texture.id,
            Held::Sampler(sampler) => sampler.id,
        }
    }

    pub fn label(&self) -> &str {
        match &self.held {
            Held::Buffer(buffer) => &buffer.label,
            Held::View(texture, _) => &texture.label,
            Held::Sampler(_) => "",
        }
    }

    /// Whether it is a texture that a filtering sampler must not meet.
    pub fn is_unfilterable(&self, gpu: &Gpu) -> bool {
        matches!(&self.held, Held::View(_, view) if !gpu.caps(view.info.format).contains(FormatCaps::FILTER))
    }

    #[inline]
    pub fn bound(&self) -> Bound {
        let [offset, size] = self.identity.part;
        match &self.held {
            Held::Buffer(buffer) => Bound::Buffer { buffer: buffer.raw, offset, size },
            Held::View(_, view) => Bound::View(view.raw),
            Held::Sampler(sampler) => Bound::Sampler(sampler.raw),
        }
    }

    /// Its use through a binding of type `ty`, if draws and dispatches must list that.
    #[inline]
    pub fn access(&self, gpu: &Gpu, ty: BindingType) -> Option<Access> {
        let role = match ty {
            BindingType::StorageTexture { access: StorageAccess::Write, .. } => Role::StorageWrite,
            BindingType::StorageTexture { access: StorageAccess::Read, .. }
                if !gpu.has(crate::Features::SAMPLED_WITH_STORAGE) =>
            {
                Role::StorageRead
            }
            _ if ty.is_writable() => Role::StorageReadWrite,
            _ => Role::Read,
        };
        let [offset, size] = self.identity.part;
        match &self.held {
            Held::Buffer(buffer) if buffer.is_watched() => Some(buffer.access(offset..offset + size, role)),
            Held::View(_, view) if view.watched => Some(Access { role, ..view.read }),
            _ => None,
        }
    }

    /// Checks it against a binding of type `ty` that needs `least` bytes. `slot` names both.
    #[inline(always)]
    pub fn check(&self, gpu: &Gpu, ty: BindingType, least: u64, slot: &Slot) -> Result<()> {
        match (&self.held, ty) {
            (Held::Buffer(buffer), BindingType::Uniform { .. } | BindingType::Storage { .. }) => {
                self.check_buffer(gpu, buffer, ty, least, slot)
            }
            (Held::View(texture, view), _) => self.check_view(gpu, texture, view, ty, slot),
            (Held::Sampler(sampler), BindingType::Sampler(wanted)) => {
                let compares = sampler.desc.compare.is_some();
                if compares != (wanted == SamplerType::Comparison) {
                    return Err(
                        self.mismatch(slot, "A `sampler_comparison` goes with `SamplerDesc::compare`, and only that.")
                    );
                }
                require!(wanted != SamplerType::NonFiltering || !sampler.desc.is_filtering(), Unfilterable, slot.group(),
                    "{slot} and samples a texture that cannot be filtered, but the sampler is linear.";
                    "Bind `SamplerDesc::nearest()`, or use a format that can be filtered.");
                Ok(())
            }
            _ => Err(self.mismatch(slot, OTHER_KIND)),
        }
    }

    #[inline(always)]
    fn check_buffer(&self, gpu: &Gpu, buffer: &BufferInner, ty: BindingType, least: u64, slot: &Slot) -> Result<()> {
        let (limits, [offset, size], named) = (gpu.limits(), self.identity.part, || Named("buffer", &buffer.label));
        let (usage, alignment, most) = match ty {
            BindingType::Uniform { .. } => {
                (BufferUsage::UNIFORM, limits.uniform_alignment, limits.max_uniform_binding_size)
            }
            _ => (BufferUsage::STORAGE, limits.storage_alignment, limits.max_storage_binding_size),
        };
        require!(buffer.usage.contains(usage), MissingUsage, slot.group(),
            "{slot}, which needs {usage:?}, but {} has {:?}.", named(), buffer.usage; "Add that usage when you make the buffer.");
        require!(offset & u64::from(alignment - 1) == 0, Misaligned, slot.group(),
            "{slot}, but the offset in {} is {offset}, which is not a multiple of {alignment}.", named();
            "Space its elements by `Device::limits`; 256 suits every device.");
        require!(size >= least.max(1), BindingSize, slot.group(),
            "{slot} and takes {} bytes, but {size} of {} are bound.", least.max(1), named(); "Bind a larger buffer or slice.");
        require!(size <= most, LimitExceeded, slot.group(),
            "{slot}, but {size} bytes of {} are bound and the device's limit is {most}.", named(); "Bind a smaller slice.");
        require!(usage == BufferUsage::UNIFORM || size.is_multiple_of(4), Misaligned, slot.group(),
            "{slot}, but the slice of {} has {size} bytes, which is not a multiple of 4.", named(); "Round it up.");
        Ok(())
    }

    fn check_view(&self, gpu: &Gpu, texture: &TextureInner, view: &View, ty: BindingType, slot: &Slot) -> Result<()> {
        let (info, multisampled) = (&view.info, texture.shape.samples > 1);
        let (usage, dimension, sample) = match ty {
            BindingType::Texture { dimension, sample } => (TextureUsage::SAMPLED, dimension, Some(sample)),
            BindingType::MultisampledTexture { sample } => {
                (TextureUsage::SAMPLED, crate::ViewDimension::D2, Some(sample))
            }
            BindingType::StorageTexture { dimension, format, .. } if format == info.format => {
                (TextureUsage::STORAGE, dimension, None)
            }
            BindingType::StorageTexture { .. } => return Err(self.mismatch(slot, "Give both the same format.")),
            _ => return Err(self.mismatch(slot, OTHER_KIND)),
        };
        if dimension != info.dimension {
            return Err(self.mismatch(slot, "Bind a view of the dimension that the shader declares."));
        }
        if multisampled != matches!(ty, BindingType::MultisampledTexture { .. }) {
            return Err(self.mismatch(slot, "Multisampled textures, and only those, go with the multisampled types."));
        }
        require!(info.usage.contains(usage), MissingUsage, slot.group(),
            "{slot}, which needs {usage:?}, but the view of {} has {:?}.", Named("texture", &texture.label), info.usage;
            "Add that usage when you make the texture.");
        // OpenGL binds a whole texture as it was made, or else one layer of it for storage.
        let whole = dimension == texture.view_dimension && info.layers == (0..texture.shape.layer_count());
        if !whole && (sample.is_some() || dimension != crate::ViewDimension::D2) {
            let what = format_args!("a {dimension:?} view of layers {:?} of texture {:?}", info.layers, texture.label);
            gpu.require_features(slot.group(), crate::Features::LAYER_VIEWS, what)?;
        }
        let Some(sample) = sample else {
            require!(info.mips.len() == 1, InvalidView, slot.group(),
                "{slot}, but the view of texture {:?} has levels {:?}.", texture.label, info.mips; "Bind a view of one level.");
            // OpenGL drops stores outside the levels that were last bound for sampling.
            if texture.shape.mip_count > 1 {
                let what = format_args!("storage use of texture {:?}, which has several levels,", texture.label);
                gpu.require_features(slot.group(), crate::Features::STORAGE_MIPS, what)?;
            }
            return Ok(());
        };

        let format = info.format;
        require!(!(format.has_depth() && format.has_stencil() && info.aspect == Aspect::All), InvalidView, slot.group(),
            "{slot}, but the view of {} has both depth and stencil.", Named("texture", &texture.label); "Bind a view of one aspect.");
        let kind = if info.aspect == Aspect::Stencil { NumberKind::Uint } else { format.kind() };
        let suits = match sample {
            SampleType::Float | SampleType::UnfilterableFloat => kind == NumberKind::Float,
            SampleType::Depth => kind == NumberKind::Float && format.has_depth(),
            SampleType::Uint => kind == NumberKind::Uint,
            SampleType::Sint => kind == NumberKind::Sint,
        };
        if !suits {
            return Err(
                self.mismatch(slot, "Declare the type that the format yields, or bind a texture of another format.")
            );
        }
        require!(sample != SampleType::Float || !self.is_unfilterable(gpu), Unfilterable, slot.group(),
            "{slot} and may be filtered, but {} is {format:?}, which cannot be.", Named("texture", &texture.label);
            "Make the layout's entry `UnfilterableFloat`, or declare depth as texture_depth_2d.");
        Ok(())
    }

    #[cold]
    fn mismatch(&self, slot: &Slot, fix: &str) -> Error {
        let given = match &self.held {
            Held::Buffer(buffer) => format!("{} was given", Named("buffer", &buffer.label)),
            Held::View(texture, view) => format!(
                "{} is a {:?} view of {:?} with {} samples",
                Named("texture", &texture.label),
                view.info.dimension,
                view.info.format,
                texture.shape.samples
            ),
            Held::Sampler(sampler) if sampler.desc.compare.is_some() => "a comparison sampler was given".into(),
            Held::Sampler(_) => "a plain sampler was given".into(),
        };
        error!(BindingType, slot.group(), "{slot}, but {given}."; "{fix}")
    }
}

const OTHER_KIND: &str = "Bind a resource of the kind that is declared.";
