// Writes `texel` to an attachment. Vertices 3z to 3z + 2 cover layer or slice z.

struct Corner {
    @builtin(position) at: vec4f,
    @location(0) @interpolate(flat, either) z: u32,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let corner = index % 3;
    return Corner(vec4f(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, 0, 1), index / 3);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return finished(texel(vec3u(vec2u(corner.at.xy), corner.z)));
}
