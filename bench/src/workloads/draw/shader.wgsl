struct Material {
    color: vec4f,
}

@group(0) @binding(0) var<uniform> material: Material;

@vertex
fn vertex(in: Vertex) -> Fragment {
    return Fragment(vec4f(in.position, 0.0, 1.0), material.color);
}
