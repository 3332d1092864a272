@group(0) @binding(0) var<uniform> frame: vec4u;
@group(0) @binding(1) var<storage, read_write> visible: array<u32>;

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&visible) { visible[id.x] = u32((id.x + frame.w) % 7 != 0); }
}
