// The filter, and the way from a texel to the value that is filtered and back.

// Added to every texel's weight, so that where all are transparent their colours still average.
const LEAST_WEIGHT = 1e-12;

// The shares of texels 2i, 2i + 1 and 2i + 2 in texel i, along a side of `above` texels.
fn weights(i: u32, above: u32) -> vec3f {
    let below = above >> 1;
    let odd = vec3f(vec3u(below - i, below, i + 1)) * (1 / f32(above));
    return select(select(odd, vec3f(1, 0, 0), above == 1), vec3f(0.5, 0.5, 0), (above & 1) == 0);
}

// A texel with no share may hold anything, even an infinity, so it is skipped and not multiplied by 0.
fn joined(so_far: vec4f, texel: vec4f, share: f32) -> vec4f {
    var result = so_far + share * texel;
    if MIN { result = min(so_far, texel); }
    if MAX { result = max(so_far, texel); }
    return select(so_far, result, share > 0);
}

fn begun(texel: vec4f, share: f32) -> vec4f {
    return select(share * texel, texel, MIN || MAX);
}

fn blend(a: vec4f, b: vec4f, c: vec4f, shares: vec3f) -> vec4f {
    return joined(joined(begun(a, shares.x), b, shares.y), c, shares.z);
}

fn blend_pair(a: vec4f, b: vec4f) -> vec4f {
    return joined(begun(a, 0.5), b, 0.5);
}

fn load(at: vec3u) -> vec4f {
    let texel = fetch(at, 0);
    if !WEIGHTED { return texel; }
    let alpha = max(texel.a, 0);
    return vec4f(texel.rgb * (alpha + LEAST_WEIGHT), alpha);
}

fn to_srgb(linear: vec3f) -> vec3f {
    return select(1.055 * pow(linear, vec3f(1 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3f(0.0031308));
}

fn from_srgb(coded: vec3f) -> vec3f {
    return select(pow((coded + 0.055) / 1.055, vec3f(2.4)), coded / 12.92, coded <= vec3f(0.04045));
}

// What to write for a filtered value. It is rounded here because drivers may truncate, or round
// every tie one way, and either adds up along a chain.
fn finished(filtered: vec4f) -> vec4f {
    var value = filtered;
    if WEIGHTED { value = vec4f(value.rgb / (value.a + LEAST_WEIGHT), value.a); }
    if SRGB { value = vec4f(to_srgb(value.rgb), value.a); }
    if STEPS.r > 0 { value = round(value * STEPS) * (1 / max(STEPS, vec4f(1))); }
    if SPARE_BITS.r > 0 {
        let unit = vec4u(1) << SPARE_BITS;
        let bits = bitcast<vec4u>(value);
        let nearest = (bits + (unit >> vec4u(1)) - 1 + ((bits >> SPARE_BITS) & vec4u(1))) & ~(unit - 1);
        value = select(value, bitcast<vec4f>(nearest), abs(value) < vec4f(65504));
    }
    // An attachment encodes what it is given.
    if SRGB && DRAWN { value = vec4f(from_srgb(value.rgb), value.a); }
    return value;
}
