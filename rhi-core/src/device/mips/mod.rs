//! Mip generation, on the device layer's own passes.
//!
//! A [`Route`] says how a format's levels are written on this device. A [`Chain`] holds the
//! dispatches or draws for one texture, and is made before anything is recorded, so that a refusal
//! leaves the encoder as it was. `schedule` says how many levels each dispatch makes, and `kernel`
//! assembles its shader. `cpu` is the same filter without a GPU.

mod chain;
mod cpu;
mod cutout;
mod kernel;
mod route;
mod schedule;
mod texel;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use chain::Chain;
pub use cpu::mip_chain;
pub(crate) use kernel::Kernels;
pub(crate) use route::{Route, require_averageable};
use smallvec::SmallVec;
#[cfg(all(feature = "image", not(target_family = "wasm")))]
pub(crate) use texel::to_srgb;
pub(crate) use texel::{Codec, from_srgb};

use super::{Encoder, Texture};
use crate::error::{Subject, require};
use crate::{Format, Result};

const CALL: &str = "generate mips";

/// How the texels that lie under one texel of the next level become that texel.
///
/// Along an odd side, three texels lie under it, the outer two only in part.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum MipFilter {
    /// Each channel is averaged by area, in linear light. This is right for opaque colour,
    /// premultiplied alpha and data.
    #[default]
    Average,
    /// Colour is also weighted by alpha, so that transparent texels do not darken edges.
    StraightAlpha,
    /// Straight alpha that is tested against this threshold, above 0 and up to 1. Alpha is then
    /// adjusted so that the same share of each level's texels has `alpha >= threshold`.
    Cutout(f32),
    /// The least value of each channel, for a conservative depth pyramid.
    Min,
    /// The greatest value of each channel.
    Max,
}

impl MipFilter {
    pub(super) fn check(self, subject: Subject) -> Result<()> {
        if let Self::Cutout(threshold) = self {
            require!(threshold > 0.0 && threshold <= 1.0, InvalidMipFilter, subject,
                "the cut-out's threshold is {threshold}."; "Give the alpha from which a texel is drawn: above 0 and up to 1.");
        }
        Ok(())
    }

    /// What it comes to for `format`, which is opaque if it has no alpha.
    fn for_format(self, format: Format) -> Self {
        if self.weighs_by_alpha() && format.channels() < 4 { Self::Average } else { self }
    }

    fn weighs_by_alpha(self) -> bool {
        matches!(self, Self::StraightAlpha | Self::Cutout(_))
    }
}

/// Describes a generation of mips. By default it writes every level after the first, with the
/// filter that the texture was [made with](crate::TextureDesc::mip_filter).
#[derive(Clone, Debug, Default)]
pub struct MipDesc {
    filter: Option<MipFilter>,
    mips: Option<Range<u32>>,
}

impl MipDesc {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses `filter` in place of the texture's.
    pub fn filter(self, filter: MipFilter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    /// Writes only these levels, from the one before them.
    pub fn mips(self, mips: Range<u32>) -> Self {
        Self { mips: Some(mips), ..self }
    }
}

impl Encoder {
    /// Fills every level after the first from the one above, with the texture's [`MipFilter`].
    ///
    /// The texture needs no usage for this. It may be 2D, an array, a cube or a volume, in any
    /// normalised or float colour format that the device can draw to or store.
    ///
    /// ```
    /// # use rhi_core::*;
    /// # fn bloom(device: &Device) -> Result<()> {
    /// let scene = device.texture(&TextureDesc::target(Format::Rgba16Float, 1920, 1080).mips())?;
    /// let mut encoder = device.encoder();
    /// encoder.render(scene.cleared(Color::WHITE)).end()?;
    /// encoder.generate_mips(&scene)?;
    /// device.submit(encoder)?;
    /// # Ok(()) }
    /// ```
    pub fn generate_mips(&mut self, texture: &Texture) -> Result<()> {
        self.generate_mips_with([texture], &MipDesc::new())
    }

    /// Generates the mips of any number of textures, which share their barriers. If one of them is
    /// refused, nothing is recorded.
    pub fn generate_mips_with<'a>(
        &mut self,
        textures: impl IntoIterator<Item = &'a Texture>,
        desc: &MipDesc,
    ) -> Result<()> {
        let (device, _) = self.ready()?;
        let mut chains = SmallVec::<[Arc<Chain>; 1]>::new();
        for texture in textures {
            device.gpu().require_own(CALL, texture.inner.device, texture.label())?;
            chains.push(Chain::kept(texture, desc)?);
        }
        Chain::record(chains.iter().map(|chain| &**chain), self)
    }
}
