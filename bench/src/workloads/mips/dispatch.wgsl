// `wgpu_tuned.rs` adds LEVELS, SRGB, the storage textures and `store`.

@group(0) @binding(0) var above: texture_2d_array<f32>;
@group(0) @binding(1) var bilinear: sampler;

var<workgroup> held: array<vec4f, 320>;

fn put(level: u32, at: vec2u, layer: u32, value: vec4f) {
    let curved = select(1.055 * pow(value.rgb, vec3f(1 / 2.4)) - 0.055, 12.92 * value.rgb, value.rgb <= vec3f(0.0031308));
    if all(at < (textureDimensions(above) >> vec2u(level))) || LEVELS == 1 {
        store(level, at, layer, select(value, vec4f(curved, value.a), SRGB));
    }
}

fn tap(at: vec2f, layer: u32) -> vec4f {
    return textureSampleLevel(above, bilinear, at / vec2f(textureDimensions(above)), layer, 0);
}

fn first(at: vec2u, layer: u32) -> vec4f {
    let value = tap(vec2f(2 * at + 1), layer);
    put(1, at, layer, value);
    return value;
}

fn later(level: u32, group: vec3u, index: u32) {
    workgroupBarrier();
    let side = 64u >> level;
    if index < side * side {
        let local = vec2u(index % side, index / side);
        let at = ((level - 1) & 1) * 256 + 4 * side * local.y + 2 * local.x;
        let value = 0.25 * (held[at] + held[at + 1] + held[at + 2 * side] + held[at + 2 * side + 1]);
        held[(level & 1) * 256 + index] = value;
        put(level, group.xy * side + local, group.z, value);
    }
}

// Two to six levels, below sides that halve exactly.
@compute @workgroup_size(16, 16)
fn even(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let at = 2 * id.xy;
    let value = 0.25 * (first(at, id.z) + first(at + vec2u(1, 0), id.z) + first(at + vec2u(0, 1), id.z) + first(at + 1, id.z));
    put(2, id.xy, id.z, value);
    held[index] = value;
    if LEVELS >= 3 { later(3, group, index); }
    if LEVELS >= 4 { later(4, group, index); }
    if LEVELS >= 5 { later(5, group, index); }
    if LEVELS >= 6 { later(6, group, index); }
}

// One level below any size. Along each axis, two taps share the middle texel of three.
@compute @workgroup_size(16, 16)
fn single(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(above);
    let below = max(size / 2, vec2u(1));
    if any(id.xy >= below) { return; }
    let odd = size % 2 == vec2u(1);
    let start = select(vec2f(0.5), vec2f(below - id.xy) / vec2f(2 * below + 1), odd);
    let middle = select(vec2f(0.25), 0.5 * vec2f(below) / vec2f(2 * below + 1), odd);
    let share = start + middle;
    let near = vec2f(2 * id.xy) + 0.5 + middle / share;
    let far = vec2f(2 * id.xy) + 2.5 - middle / (1 - share);
    let top = mix(tap(vec2f(far.x, near.y), id.z), tap(near, id.z), share.x);
    let bottom = mix(tap(far, id.z), tap(vec2f(near.x, far.y), id.z), share.x);
    put(1, id.xy, id.z, mix(bottom, top, share.y));
}
