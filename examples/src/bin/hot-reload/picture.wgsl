// Change a number and save, while the example runs.
const BANDS = 9.0;
const SWELL = 0.06;
const TOP = vec3f(1.0, 0.45, 0.15);
const BOTTOM = vec3f(0.01, 0.03, 0.16);

struct View { size: vec2f, time: f32 }
@group(0) @binding(0) var<uniform> view: View;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1), f32(index >> 1)) * 4 - 1, 0, 1);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = pixel.xy / view.size.y;
    var color = TOP;
    for (var band = 1.0; band < BANDS; band += 1) {
        let wave = sin(4 * at.x + 1.3 * band + view.time) + 0.5 * sin(7 * at.x - 2.1 * band - 0.7 * view.time);
        let below = at.y - (band / BANDS + SWELL * wave * 0.6);
        color = mix(color, mix(BOTTOM, TOP, pow(max(1 - band / (BANDS - 1), 1e-6), 2.2)), saturate(below * view.size.y));
    }
    return vec4f(color, 1);
}
