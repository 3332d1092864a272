//! How the levels of a format are written on a device, or why they cannot be.

use super::schedule::{INVOCATIONS, WORKGROUP_BYTES};
use crate::backend::TextureInfo;
use crate::device::gpu::Gpu;
use crate::error::{Subject, require};
use crate::{Features, Format, FormatCaps, NumberKind, Result, TextureShape, TextureUsage};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    /// By dispatches, through views in this format. sRGB has no storage use, so it is the linear twin.
    Store(Format),
    /// By a render pass for each level and layer.
    Draw,
}

impl Route {
    pub fn of(gpu: &Gpu, format: Format) -> Option<Self> {
        if !format.is_color() || format.is_compressed() || format.kind() != NumberKind::Float {
            return None;
        }
        let (stored, limits) = (format.twin().filter(|_| format.is_srgb()).unwrap_or(format), gpu.limits());
        let fits = limits.max_storage_textures_per_stage > 0
            && limits.max_workgroup_invocations >= INVOCATIONS
            && limits.max_workgroup_storage >= WORKGROUP_BYTES;
        if has_true_views(gpu) && fits && gpu.caps(stored).contains(FormatCaps::STORAGE) {
            Some(Self::Store(stored))
        } else {
            gpu.caps(format).contains(FormatCaps::RENDER).then_some(Self::Draw)
        }
    }

    /// Adds to a native texture what writing its levels needs.
    pub fn equip(self, info: &mut TextureInfo) {
        info.usage |= TextureUsage::SAMPLED | self.usage();
        if let Self::Store(stored) = self {
            info.twin_views |= stored != info.shape.format;
            info.shape.format = stored;
        }
    }

    pub fn usage(self) -> TextureUsage {
        match self {
            Self::Store(_) => TextureUsage::STORAGE,
            Self::Draw => TextureUsage::RENDER,
        }
    }
}

/// Whether a view is an object of its own. In OpenGL it is a setting of its texture, so a cube is
/// never an array, and while one level is bound for reading no other can be stored to.
pub(super) fn has_true_views(gpu: &Gpu) -> bool {
    gpu.has(Features::TWIN_VIEWS | Features::LAYER_VIEWS | Features::STORAGE_3D | Features::STORAGE_MIPS)
}

/// Refuses the textures that have no average on any device.
pub(crate) fn require_averageable(subject: Subject, shape: &TextureShape) -> Result<()> {
    let TextureShape { format, samples, .. } = *shape;
    require!(samples == 1, SampleCount, subject, "it has {samples} samples, and so can have no mips.";
        "Resolve it into the first level of a texture made with `mips()`, and generate that one's.");
    require!(!format.is_compressed(), FormatUnsupported, subject, "{format:?} is compressed, so its mips cannot be generated.";
        "Make them with `mip_chain` before you compress, then write each to `texture.mip(level)` of a `Device::texture`.");
    require!(format.is_color(), FormatUnsupported, subject, "{format:?} is depth or stencil, so its mips cannot be generated.";
        "Draw the depth into an R32Float texture made with `mips()`, and reduce that with `MipFilter::Min` or `Max`.");
    require!(format.kind() == NumberKind::Float, FormatUnsupported, subject,
        "{format:?} holds integers, so its mips cannot be generated.";
        "Use a normalised or float format, or write each level to `texture.mip(level)` of a `Device::texture`.");
    Ok(())
}
