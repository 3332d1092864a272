//! Sampling along one axis of a texture.

use rhi_core::{Filter, SamplerDesc, Wrap};

fn texel(row: &[f64], wrap: Wrap, index: i32) -> f64 {
    let len = row.len() as i32;
    let folded = index.rem_euclid(2 * len);
    row[match wrap {
        Wrap::Clamp => index.clamp(0, len - 1),
        Wrap::Repeat => index.rem_euclid(len),
        Wrap::Mirror => folded.min(2 * len - 1 - folded),
        other => unreachable!("no case samples with {other:?}"),
    } as usize]
}

/// Filters values that lie at whole numbers.
fn filtered(filter: Filter, at: f64, value: impl Fn(i32) -> f64) -> f64 {
    let (below, weight) = (at.floor() as i32, at - at.floor());
    match filter {
        Filter::Nearest => value((at + 0.5).floor() as i32),
        Filter::Linear => value(below) * (1.0 - weight) + value(below + 1) * weight,
    }
}

/// Samples one level at `u`, which runs from 0 to 1 across it.
pub fn sample_row(row: &[f64], wrap: Wrap, filter: Filter, u: f64) -> f64 {
    filtered(filter, u * row.len() as f64 - 0.5, |index| texel(row, wrap, index))
}

/// Samples a chain of levels at a level of detail.
pub fn sample_chain(levels: &[&[f64]], sampler: &SamplerDesc, u: f64, lod: f64) -> f64 {
    let lod = lod.clamp(sampler.lod[0].into(), sampler.lod[1].into());
    let filter = if lod > 0.0 { sampler.min } else { sampler.mag };
    let level = |index: i32| levels[(index as usize).min(levels.len() - 1)];
    filtered(sampler.mip, lod, |index| sample_row(level(index), sampler.wrap[0], filter, u))
}
