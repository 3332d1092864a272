//! Keeps the coverage of a cut-out. `wgsl/cut.wgsl` says how each level's cut is found.
//!
//! The levels are first made in a scratch texture, so that no adjustment of alpha feeds the next.

use std::ops::Range;

use super::CALL;
use super::chain::{Builder, Command};
use super::kernel::{Job, Reduction};
use super::texel::Codec;
use crate::device::gpu::within;
use crate::device::{BufferDesc, Texture};
use crate::error::Subject;
use crate::{BufferUsage, Dimension, Format, Result};

/// The texels that one workgroup counts.
pub(super) const RUN: u32 = 16 << 10;
/// The bytes of a rank: one of alpha, and four of scatter.
const ROUNDS: usize = 5;

// The bindings of the two buffers, and the words that each has for a level of a layer.
const CUTS: u32 = 8;
const TALLIES: u32 = 9;
const CUT_WORDS: usize = 5;
const TALLY_WORDS: u64 = 257;

/// A threshold, in the values that a format's alpha can take.
#[derive(Clone, Copy)]
struct Threshold {
    least_passing: f32,
    most_failing: f32,
    /// What to compare with. It lies between those, so that a driver's last bit does not matter.
    between: f32,
}

impl Threshold {
    fn new(format: Format, threshold: f32) -> Self {
        let [most_failing, least_passing] = Codec::new(format).alphas_around(threshold);
        Self { least_passing, most_failing, between: most_failing.midpoint(least_passing).max(most_failing.next_up()) }
    }
}

impl Builder<'_> {
    pub fn cut_out(&mut self, texture: &Texture, levels: Range<u32>, threshold: f32) -> Result<()> {
        let (device, shape, source) = (self.device, texture.shape(), (texture, levels.start - 1));
        let (count, layers) = (levels.len() as u32, shape.layer_count());
        let layer_size = |level| {
            let [width, height, depth] = shape.mip_size(level);
            [width, height, if shape.dimension == Dimension::D3 { depth } else { 1 }]
        };
        let texels = |level| layer_size(level).map(u64::from).iter().product::<u64>();
        let runs = |level| texels(level).div_ceil(RUN.into());
        let (subject, most) = (Subject(CALL, texture.label()), device.limits().max_workgroups_per_axis);
        within(subject, "the number of workgroups for its coverage", runs(source.1), "max_workgroups_per_axis", most)?;

        let scratch = device.scratch_levels(texture, levels.clone())?;
        let slots = (count + 1) * layers;
        let Threshold { least_passing, most_failing, between } = Threshold::new(shape.format, threshold);
        let magnitude = layer_size(levels.start).into_iter().fold(1, u32::max).ilog2();
        let mut words = [least_passing, most_failing, between].map(f32::to_bits).to_vec();
        words.extend([texels(source.1) as u32, count, magnitude]);
        words.resize(words.len() + CUT_WORDS * slots as usize, 0);
        let desc = BufferDesc::new(BufferUsage::STORAGE).label(CALL);
        let (cuts, tallies) =
            (device.buffer_from(desc, &words)?, device.buffer(desc, 4 * TALLY_WORDS * u64::from(slots))?);

        self.reduce(source, &scratch, 0..count, Reduction::Weighted)?;
        let (whole, buffers) = (self.sampled((&scratch, 0), count)?, [(CUTS, &cuts), (TALLIES, &tallies)]);
        let measure = ("measure", &self.sampled(source, 1)?, [runs(source.1) as u32, 1, layers]);
        let round =
            [("count", &whole, [runs(levels.start) as u32, count, layers]), ("pick", &whole, [1, count, layers])];
        for (entry, view, groups) in [measure].into_iter().chain(round.repeat(ROUNDS)) {
            let kernel = self.kernel(Job::FindCut(entry), Reduction::Average);
            self.push(kernel, view, &[], &buffers, Command::Dispatch(groups))?;
        }
        let apply = self.kernel(Job::ApplyCut, Reduction::Average);
        (0..)
            .zip(levels)
            .try_for_each(|(from, to)| self.write_level(apply, (&scratch, from), (texture, to), &buffers[..1]))
    }
}

/// The same adjustment on the CPU, for one layer.
pub(super) struct Coverage {
    threshold: Threshold,
    share: f64,
}

impl Coverage {
    pub fn of(format: Format, threshold: f32, alphas: impl ExactSizeIterator<Item = f32>) -> Self {
        let (threshold, texels) = (Threshold::new(format, threshold), alphas.len());
        Self { threshold, share: alphas.filter(|alpha| *alpha >= threshold.between).count() as f64 / texels as f64 }
    }

    /// Gives a level this coverage. Its alphas are ones that the format holds.
    pub fn impose(&self, texels: &mut [[f32; 4]]) {
        let Threshold { least_passing, most_failing, between } = self.threshold;
        let wanted = (self.share * texels.len() as f64).round() as usize;
        if texels.iter().filter(|texel| texel[3] >= between).count() == wanted {
            return;
        }
        let rank = |alpha: f32, index: usize| {
            ((alpha.clamp(0.0, 1.0) * 255.0).round_ties_even() as u8, (index as u32).wrapping_mul(0x9e37_79b9))
        };
        let mut ranks: Vec<_> = texels.iter().enumerate().map(|(index, texel)| rank(texel[3], index)).collect();
        let cut = *ranks.select_nth_unstable(texels.len() - wanted.max(1)).1;
        let pivot = f32::from(cut.0) / 255.0;
        for (index, [.., alpha]) in texels.iter_mut().enumerate() {
            let passes = wanted > 0 && rank(*alpha, index) >= cut;
            let pull = (*alpha / pivot.max(1e-6)).min((1.0 - *alpha) / (1.0 - pivot).max(1e-6)).clamp(0.0, 1.0);
            let moved = *alpha + pull * (least_passing - pivot);
            *alpha = if passes { moved.max(least_passing) } else { moved.min(most_failing) };
        }
    }
}
