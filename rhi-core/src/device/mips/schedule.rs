//! How many levels each dispatch makes, and the constants that tune it. Pure logic.

use smallvec::SmallVec;

/// Invocations along each side of a workgroup: 8 or 16. Each reads 4x4 texels.
pub(super) const GROUP_SIDE: u32 = 16;
/// The most levels in one dispatch. A tile runs out at one texel.
const MOST_LEVELS: u32 = GROUP_SIDE.ilog2() + 2;
/// What one more dispatch and its barrier cost, as a number of source texels.
const DISPATCH_COST: u64 = 1 << 21;
/// From this many texels in a layer on, the first dispatch reads with bilinear taps, a quarter as
/// many as loads. Their precision is the driver's, so where speed does not matter it loads.
pub(super) const TAPS_FROM: u64 = 256 * 256;
/// Where a step makes one level, how many times it may halve an axis. One invocation then reads 64 texels.
pub(super) const MOST_HALVINGS: u32 = 6;
/// The most workgroup memory that a tile takes: its first level, in four floats a texel.
pub(super) const WORKGROUP_BYTES: u32 = TILE * TILE * 16;

/// The side of a tile in the first level that it makes.
const TILE: u32 = 2 * GROUP_SIDE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dispatch {
    pub levels: u32,
    /// Whether any level that it reduces has an odd side.
    pub odd: bool,
    pub groups: [u32; 2],
}

impl Dispatch {
    /// `None` if overlap would leave a tile nothing of its own. This matches `tile_of` in the shader.
    fn new(source: [u32; 2], levels: u32) -> Option<Self> {
        let groups = |side: u32| {
            let (first, last_texel) = (side / 2, 1 << (levels - 1));
            if first <= TILE {
                return Some(1);
            }
            let owned = TILE / last_texel - u32::from(!first.is_multiple_of(last_texel));
            (owned > 0).then(|| (side >> levels).div_ceil(owned))
        };
        let odd = source.iter().any(|side| !side.is_multiple_of(1 << levels));
        Some(Self { levels, odd, groups: [groups(source[0])?, groups(source[1])?] })
    }

    fn cost(&self, layers: u32) -> u64 {
        let groups = u64::from(self.groups[0]) * u64::from(self.groups[1]) * u64::from(layers);
        DISPATCH_COST + groups * u64::from(4 * TILE * TILE)
    }
}

/// The cheapest dispatches that make `count` levels below `source`, with `targets` storage textures each.
pub(super) fn schedule(source: [u32; 2], layers: u32, count: u32, targets: u32) -> SmallVec<[Dispatch; 4]> {
    // For each level, the cost of all below it and the dispatch that starts from it.
    let mut best = [(0, None::<Dispatch>); u32::BITS as usize + 1];
    for level in (0..count).rev() {
        let size = source.map(|side| (side >> level).max(1));
        let choices =
            (1..=MOST_LEVELS.min(targets).min(count - level)).filter_map(|levels| Dispatch::new(size, levels));
        let priced = choices.map(|first| (first.cost(layers) + best[(level + first.levels) as usize].0, Some(first)));
        best[level as usize] = priced.min_by_key(|(cost, _)| *cost).expect("one level always fits a tile");
    }
    let mut level = 0;
    std::iter::from_fn(|| best[level].1.inspect(|dispatch| level += dispatch.levels as usize)).collect()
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
            assert!(dispatches.iter().all(|dispatch| !dispatch.odd));
        }
    }

    #[test]
    fn odd_sizes_still_make_several_levels_a_dispatch() {
        assert!(schedule([4095, 4095], 1, 11, 32).len() <= 4);
        assert!(schedule([1920, 1080], 1, 10, 32).len() <= 3);
    }

    proptest! {
        #[test]
        fn each_tile_holds_all_that_its_texels_are_made_from(side in 2..20_000u32, targets in 1..8u32) {
            let mut side = side;
            let dispatches = schedule([side, 1], 1, side.ilog2(), targets);
            for Dispatch { levels, groups: [groups, _], .. } in dispatches {
                prop_assert!(levels <= targets);
                // The widest share of the last level that these groups leave to one of them.
                let last = side >> levels;
                let mut span = last.div_ceil(groups);
                for level in (1..levels).rev() {
                    span = 2 * span + (side >> level) % 2;
                }
                prop_assert!(span <= TILE, "{span} texels from a side of {side}");
                side = last;
            }
            prop_assert_eq!(side, 1);
        }
    }
}
