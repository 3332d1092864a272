struct Object {
    model: mat4x4f,
}

@group(0) @binding(0) var<uniform> object: Object;

@vertex
fn vertex(in: Vertex) -> Fragment {
    // The mesh is flat, which leaves the third column free to carry the colour.
    return Fragment(object.model * vec4f(in.position, 0.0, 1.0), object.model[2]);
}
