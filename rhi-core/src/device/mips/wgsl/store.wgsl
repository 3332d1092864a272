// Writes `texel` to a storage texture.

@compute @workgroup_size(STORE_SIDE, STORE_SIDE)
fn fill(@builtin(global_invocation_id) at: vec3u) {
    if all(at.xy < textureDimensions(level1).xy) { store(1, at, finished(texel(at))); }
}
