struct Material {
    color: vec4f,
}

@group(0) @binding(0) var<uniform> material: Material;

struct Vertex {
    @location(0) position: vec2f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    return Fragment(vec4f(in.position, 0.0, 1.0), material.color);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return in.color;
}
