struct Object {
    model: mat4x4f,
}

@group(0) @binding(0) var<uniform> object: Object;

struct Vertex {
    @location(0) position: vec2f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    // The mesh is flat, which leaves the third column free to carry the colour.
    return Fragment(object.model * vec4f(in.position, 0.0, 1.0), object.model[2]);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return in.color;
}
