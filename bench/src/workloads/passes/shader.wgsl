@group(0) @binding(0) var source: texture_2d<f32>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) frame: u32,
}

@vertex
fn vertex(@location(0) position: vec2f, @builtin(instance_index) frame: u32) -> Fragment {
    return Fragment(vec4f(position, 0.0, 1.0), frame);
}

// Red counts the passes that a texel has been through, and green sums the frame's number over them.
@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return textureLoad(source, vec2u(in.clip.xy), 0) + vec4f(1.0, f32(in.frame), 0.0, 0.0) / 255.0;
}
