struct Light { to_clip: mat4x4f, direction: vec3f }
struct Object { model: mat4x4f, color: vec3f }

@group(0) @binding(0) var<uniform> camera: mat4x4f;
@group(1) @binding(0) var<uniform> light: Light;
@group(1) @binding(1) var shadow_map: texture_depth_2d;
@group(1) @binding(2) var nearer: sampler_comparison;
@group(2) @binding(0) var<uniform> object: Object;

const SKY = vec3f(0.2, 0.26, 0.4);
const SUN = vec3f(1.0, 0.9, 0.7);

struct Point { @builtin(position) clip: vec4f, @location(0) world: vec3f, @location(1) normal: vec3f }

@vertex
fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f) -> Point {
    let world = object.model * vec4f(position, 1);
    return Point(camera * world, world.xyz, (object.model * vec4f(normal, 0)).xyz);
}

// The share of nine taps that see the light. Beyond the map, everything does.
fn visibility(world: vec3f) -> f32 {
    let seen = (light.to_clip * vec4f(world, 1)).xyz;
    let texel = 1 / vec2f(textureDimensions(shadow_map));
    var sum = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let uv = seen.xy * vec2f(0.5, -0.5) + 0.5 + vec2f(f32(tap % 3 - 1), f32(tap / 3 - 1)) * texel;
        sum += textureSampleCompareLevel(shadow_map, nearer, uv, seen.z);
    }
    return select(sum / 9, 1, any(abs(seen) > vec3f(1)));
}

@fragment
fn fragment(in: Point) -> @location(0) vec4f {
    let normal = normalize(in.normal);
    let sun = max(dot(normal, light.direction), 0) * visibility(in.world + 0.01 * normal);
    return vec4f(object.color * (SKY * (0.75 + 0.25 * normal.y) + SUN * sun), 1);
}
