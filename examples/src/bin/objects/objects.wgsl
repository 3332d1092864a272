struct Object { model: mat4x4f, color: vec3f }

@group(0) @binding(0) var<uniform> camera: mat4x4f;
@group(1) @binding(0) var<uniform> object: Object;

// The clear colour, into which the far cubes fade.
const HAZE = vec3f(0.01, 0.012, 0.03);

struct Point { @builtin(position) clip: vec4f, @location(0) color: vec3f }

@vertex
fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f) -> Point {
    let world = object.model * vec4f(position, 1);
    let light = 0.25 + 0.75 * max(dot(normal, vec3f(0, 0.96, 0.28)), 0);
    return Point(camera * world, mix(object.color * light, HAZE, sqrt(smoothstep(10, 125, length(world.xz)))));
}

@fragment
fn fragment(in: Point) -> @location(0) vec4f {
    return vec4f(in.color, 1);
}
