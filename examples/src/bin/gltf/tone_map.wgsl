@group(0) @binding(0) var radiance: texture_2d<f32>;

// Colours up to this bright are shown as they are.
const KNEE = 0.6;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1), f32(index >> 1)) * 4 - 1, 0, 1);
}

// Above the knee, each channel eases toward 1, so that highlights whiten instead of clipping.
@fragment
fn tone_map(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let color = textureLoad(radiance, vec2u(pixel.xy), 0).rgb;
    let over = max(color - KNEE, vec3f(0));
    return vec4f(color - over + (1 - KNEE) * over / (over + 1 - KNEE), 1);
}
