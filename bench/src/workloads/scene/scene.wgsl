struct Frame {
    // From a pixel's number along the rows to clip space.
    scale: vec2f,
    width: u32,
    number: u32,
}

struct Object {
    model: mat4x4f,
    pixel: u32,
    index: u32,
}

override PIPELINE: f32 = 0;

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> visible: array<u32>;
@group(0) @binding(2) var shadows: texture_depth_2d;
@group(0) @binding(3) var compare: sampler_comparison;
@group(0) @binding(4) var smooth_sampler: sampler;
@group(1) @binding(0) var albedo: texture_2d<f32>;
@group(1) @binding(1) var normals: texture_2d<f32>;
@group(1) @binding(2) var roughness: texture_2d<f32>;
@group(1) @binding(3) var emission: texture_2d<f32>;
@group(2) @binding(0) var<uniform> object: Object;

fn place(position: vec2f) -> vec4f {
    let local = object.model * vec4f(position, 0, 1);
    let corner = vec2f(vec2u(object.pixel % frame.width, object.pixel / frame.width));
    return vec4f((corner + local.xy) * frame.scale + vec2f(-1, 1), local.z, 1);
}

@vertex
fn caster(@location(0) position: vec2f) -> @builtin(position) vec4f {
    return place(position);
}

@vertex
fn vertex(@location(0) position: vec2f) -> @builtin(position) vec4f {
    return place(position * f32(visible[object.index]));
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let uv = at.xy / vec2f(textureDimensions(shadows));
    let low = textureSample(albedo, smooth_sampler, uv).r + textureSample(normals, smooth_sampler, uv).r;
    let high = textureSample(roughness, smooth_sampler, uv).r + textureSample(emission, smooth_sampler, uv).r;
    let lit = textureSampleCompare(shadows, compare, uv, 0.75);
    return vec4f(low, high, PIPELINE / 255, 0.2 + 0.8 * lit);
}
