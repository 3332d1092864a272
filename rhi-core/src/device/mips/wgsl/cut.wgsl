// What a cut-out's passes share.
//
// The texels of a level are ranked by alpha, and those of equal alpha by an even scatter of their
// positions. As many pass as keep the coverage. The last of them is found one byte of its rank at a
// time: `count` makes a histogram of the next byte, and `pick` finds the bin in which it lies.

struct Cut {
    // The bytes of the last passing texel's rank that are known.
    round: u32,
    alpha: u32,
    scatter: u32,
    // How many of the texels whose ranks start with those bytes pass.
    wanted: u32,
    // 1 if the level has the right coverage as it is.
    right_already: u32,
}

struct Cuts {
    // The values that the format has on either side of the threshold, and one between them.
    least_passing: f32,
    most_failing: f32,
    threshold: f32,
    // Texels in a layer of the level whose coverage is kept.
    source_texels: u32,
    levels: u32,
    // Log 2 of the longest side of the first level that is written.
    first_magnitude: u32,
    // For each layer, the source and then each level that is written.
    slots: array<Cut>,
}

fn slot_of(layer: u32, level: u32) -> u32 {
    return layer * (cuts.levels + 1) + level + 1;
}

// No two texels of a layer have the same. The factor is 2^32 over the golden ratio.
fn rank(alpha: f32, index: u32) -> vec2u {
    return vec2u(u32(round(saturate(alpha) * 255)), index * 0x9e3779b9u);
}
