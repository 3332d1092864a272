// What goes with the vertex stage of each workload that fills a grid with flat colours.

struct Vertex {
    @location(0) position: vec2f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return in.color;
}
