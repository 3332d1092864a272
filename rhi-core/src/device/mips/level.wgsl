// One texel of a level from the level above it.

// The weights of texels 2i, 2i + 1 and 2i + 2 in texel i, along a side of `above` texels.
fn weights(i: u32, above: u32) -> vec3f {
    if above == 1 { return vec3f(1, 0, 0); }
    if above % 2 == 0 { return vec3f(0.5, 0.5, 0); }
    let below = above / 2;
    return vec3f(vec3u(below - i, below, i + 1)) / f32(above);
}

@group(0) @binding(0) var source: texture_2d<f32>;

fn reduced(at: vec2u) -> vec4f {
    let size = textureDimensions(source);
    let across = weights(at.x, size.x);
    let down = weights(at.y, size.y);
    var sum = vec4f();
    for (var y = 0u; y < 3; y++) {
        for (var x = 0u; x < 3; x++) {
            let weight = across[x] * down[y];
            if weight > 0 { sum += weight * textureLoad(source, 2 * at + vec2u(x, y), 0); }
        }
    }
    return sum;
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1) * 4 - 1, f32(index >> 1) * 4 - 1, 0, 1);
}

@fragment
fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return reduced(vec2u(at.xy));
}
