// One texel of a level, with its alpha moved so that the level's cut lies on the threshold.

@group(0) @binding(8) var<storage> cuts: Cuts;

fn texel(at: vec3u) -> vec4f {
    let size = extent();
    let level = cuts.first_magnitude - firstLeadingBit(max(size.x, max(size.y, size.z)));
    let cut = cuts.slots[slot_of(select(at.z, 0u, VOLUME), level)];
    let value = fetch(at, 0);
    if cut.right_already != 0 { return value; }

    let ranked = rank(value.a, (select(0u, at.z, VOLUME) * size.y + at.y) * size.x + at.x);
    let passes_tie = ranked.y > cut.scatter || (ranked.y == cut.scatter && cut.wanted != 0);
    let passes = ranked.x > cut.alpha || (ranked.x == cut.alpha && passes_tie);
    // 0 and 1 stay where they are, and what lies between moves the more the nearer it is to the cut.
    let pivot = f32(cut.alpha) / 255;
    let pull = saturate(min(value.a / max(pivot, 1e-6), (1 - value.a) / max(1 - pivot, 1e-6)));
    let moved = value.a + pull * (cuts.least_passing - pivot);
    return vec4f(value.rgb, select(min(moved, cuts.most_failing), max(moved, cuts.least_passing), passes));
}
