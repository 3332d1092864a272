//! How many levels each dispatch makes, and the constants that tune it. Pure logic.

use smallvec::SmallVec;

/// The invocations in a workgroup. Each makes one or four texels of a tile.
pub(super) const INVOCATIONS: u32 = 256;
/// The sizes that a tile can have, in the first level that it makes. Of two that cost the same, the
/// earlier finishes sooner. A tall one overlaps less where only the height is odd, as most screens' is.
const TILES: [[u32; 2]; 3] = [[16, 16], [32, 32], [16, 64]];
/// The most levels in one dispatch. A tile runs out at one texel.
const MOST_LEVELS: u32 = 6;
/// What one more dispatch and its barrier cost, as a number of source texels.
const DISPATCH_COST: u64 = 1 << 21;
/// From this many texels in a layer on, the first dispatch reads with bilinear taps, a quarter as
/// many as loads. Their precision is the driver's, so where speed does not matter it loads.
pub(super) const TAPS_FROM: u64 = 256 * 256;
/// Where a step makes one level, how many times it may halve an axis. One invocation then reads 64 texels.
pub(super) const MOST_HALVINGS: u32 = 6;
/// The most workgroup memory of a tile: three texels of four floats for each invocation.
pub(super) const WORKGROUP_BYTES: u32 = INVOCATIONS * 3 * 16;

/// What a dispatch's shader is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tiling {
    pub tile: [u32; 2],
    pub levels: u32,
    /// How many of them, from the first, the shader takes to halve both sides exactly.
    pub even: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dispatch {
    pub tiling: Tiling,
    pub groups: [u32; 2],
}

impl Dispatch {
    /// `None` if a tile runs out, or overlap leaves it nothing of its own. This matches `tile_of` in the shader.
    fn new(source: [u32; 2], tile: [u32; 2], levels: u32) -> Option<Self> {
        let groups = |axis: usize| {
            let (first, last_texel) = (source[axis] / 2, 1 << (levels - 1));
            let whole = Some(tile[axis] / last_texel).filter(|whole| *whole > 0)?;
            if first <= tile[axis] {
                return Some(1);
            }
            let owned = whole - u32::from(!first.is_multiple_of(last_texel));
            (owned > 0).then(|| (source[axis] >> levels).div_ceil(owned))
        };
        // Past level 2 few invocations are at work, so those levels do not earn more shaders.
        let exact = (source[0] | source[1]).trailing_zeros();
        let even = if exact >= levels { levels } else { exact.min(2) };
        Some(Self { tiling: Tiling { tile, levels, even }, groups: [groups(0)?, groups(1)?] })
    }

    fn cost(&self, layers: u32) -> u64 {
        let groups = u64::from(self.groups[0]) * u64::from(self.groups[1]) * u64::from(layers);
        DISPATCH_COST + groups * u64::from(16 * INVOCATIONS)
    }
}

/// The cheapest dispatches that make `count` levels below `source`, with `targets` storage textures each.
pub(super) fn schedule(source: [u32; 2], layers: u32, count: u32, targets: u32) -> SmallVec<[Dispatch; 4]> {
    // For each level, the cost of all below it and the dispatch that starts from it.
    let mut best = [(0, None::<Dispatch>); u32::BITS as usize + 1];
    for level in (0..count).rev() {
        let size = source.map(|side| (side >> level).max(1));
        let counts = 1..=MOST_LEVELS.min(targets).min(count - level);
        let choices = TILES.iter().flat_map(|tile| counts.clone().filter_map(move |n| Dispatch::new(size, *tile, n)));
        let priced =
            choices.map(|first| (first.cost(layers) + best[(level + first.tiling.levels) as usize].0, Some(first)));
        best[level as usize] = priced.min_by_key(|(cost, _)| *cost).expect("one level always fits a tile");
    }
    let mut level = 0;
    std::iter::from_fn(|| best[level].1.inspect(|dispatch| level += dispatch.tiling.levels as usize)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_power_of_two_takes_the_fewest_dispatches_that_the_limit_allows() {
        for targets in [1, 4, 32] {
            let dispatches = schedule([4096, 4096], 1, 12, targets);
            assert_eq!(dispatches.len() as u32, 12u32.div_ceil(targets.min(MOST_LEVELS)));
            assert!(dispatches.iter().all(|dispatch| dispatch.tiling.even == dispatch.tiling.levels));
        }
    }

    #[test]
    fn odd_sizes_still_make_several_levels_a_dispatch() {
        assert!(schedule([4095, 4095], 1, 11, 32).len() <= 4);
        assert!(schedule([1920, 1080], 1, 10, 32).len() <= 3);
    }

    #[test]
    fn a_screen_takes_tall_tiles_and_then_one_workgroup() {
        let shapes =
            schedule([1920, 1080], 1, 10, 32).into_iter().map(|it| (it.tiling.tile, it.tiling.levels, it.groups));
        assert_eq!(shapes.collect::<Vec<_>>(), [([16, 64], 5, [60, 11]), ([32, 32], 5, [1, 1])]);
    }

    proptest! {
        #[test]
        fn each_tile_holds_all_that_its_texels_are_made_from(size in [2..20_000u32, 1..20_000u32], targets in 1..8u32) {
            let mut size = size;
            let dispatches = schedule(size, 1, size[0].max(size[1]).ilog2(), targets);
            for Dispatch { tiling: Tiling { tile, levels, .. }, groups } in dispatches {
                prop_assert!(levels <= targets);
                for (axis, side) in size.iter_mut().enumerate() {
                    // The widest share of the last level that these groups leave to one of them.
                    let last = (*side >> levels).max(1);
                    let mut span = last.div_ceil(groups[axis]);
                    for level in (1..levels).rev() {
                        span = (2 * span + (*side >> level) % 2).min((*side >> level).max(1));
                    }
                    prop_assert!(span <= tile[axis], "{span} texels from a side of {side}");
                    *side = last;
                }
            }
            prop_assert_eq!(size, [1, 1]);
        }
    }
}
