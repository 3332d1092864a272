struct Object { model: mat4x4f, tint: vec3f, repeats: f32 }

@group(0) @binding(0) var<uniform> camera: mat4x4f;
@group(1) @binding(0) var albedo: texture_2d<f32>;
@group(1) @binding(1) var tiling: sampler;
@group(2) @binding(0) var<uniform> object: Object;

const TO_LIGHT = vec3f(0.36, 0.8, 0.48);

struct Point { @builtin(position) clip: vec4f, @location(0) normal: vec3f, @location(1) uv: vec2f }

@vertex
fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Point {
    return Point(camera * object.model * vec4f(position, 1), (object.model * vec4f(normal, 0)).xyz, uv * object.repeats);
}

@fragment
fn fragment(in: Point) -> @location(0) vec4f {
    let light = 0.2 + 0.8 * max(dot(normalize(in.normal), TO_LIGHT), 0);
    return vec4f(textureSample(albedo, tiling, in.uv).rgb * object.tint * light, 1);
}
