// One texel of a level, from the level that lies SPAN above it.

// The share of texel `under` of the source in texel `over`, along a side of `side` texels. In each
// level between, it has a share in two texels at most: `at - 1` and `at`.
fn share_of(under: u32, over: u32, side: u32) -> f32 {
    var at = under;
    var shares = vec2f(0, 1);
    for (var level = 0u; level < SPAN; level++) {
        let above = max(side >> level, 1);
        let before = weights((at >> 1) - 1, above);
        let own = weights(at >> 1, above);
        let even = vec2f(dot(shares, before.yz), shares.y * own.x);
        shares = select(vec2f(shares.x * before.z, dot(shares, own.xy)), even, (at & 1) == 0);
        at >>= 1;
    }
    return select(shares.x, shares.y, at == over);
}

fn texel(at: vec3u) -> vec4f {
    let size = extent();
    let over = vec3u(at.xy, select(0u, at.z, VOLUME));
    let layer = at.z - over.z;
    // Each odd level on the way reaches further by one of its texels.
    let rest = vec3u((1u << SPAN) - 1);
    let first = over << vec3u(SPAN);
    let last = min(first + rest + (size & rest), size - 1);

    var sum = vec4f();
    if MIN || MAX { sum = load(first + vec3u(0, 0, layer)); }
    for (var z = first.z; z <= last.z; z++) {
        let deep = select(1, share_of(z, over.z, size.z), VOLUME);
        for (var y = first.y; y <= last.y; y++) {
            let down = deep * share_of(y, over.y, size.y);
            for (var x = first.x; x <= last.x; x++) {
                sum = joined(sum, load(vec3u(x, y, z + layer)), down * share_of(x, over.x, size.x));
            }
        }
    }
    return sum;
}
