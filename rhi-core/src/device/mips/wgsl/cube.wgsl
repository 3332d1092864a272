// Where the centre of a texel of a cube lies. A cube cannot be loaded from, so where it cannot be
// viewed as an array either, a nearest sampler reads it.

fn direction(at: vec3u, level: u32) -> vec3f {
    let on_face = (2 * vec2f(at.xy) + 1) / f32(max(extent().x >> level, 1)) - 1;
    let s = on_face.x;
    let t = on_face.y;
    var faces = array(vec3f(1, -t, -s), vec3f(-1, -t, s), vec3f(s, 1, t), vec3f(s, -1, -t), vec3f(s, -t, 1), vec3f(-s, -t, -1));
    return faces[at.z % 6];
}
