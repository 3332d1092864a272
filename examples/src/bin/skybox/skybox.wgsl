struct Camera { to_clip: mat4x4f, from_clip: mat4x4f, eye: vec3f }

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var sky: texture_cube<f32>;
@group(0) @binding(2) var linear: sampler;

struct Point { @builtin(position) clip: vec4f, @location(0) world: vec3f }

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Point {
    let corner = vec2f(f32(index & 1), f32(index >> 1)) * 4 - 1;
    let world = camera.from_clip * vec4f(corner, 0.5, 1);
    return Point(vec4f(corner, 1, 1), world.xyz / world.w);
}

@fragment
fn direct(in: Point) -> @location(0) vec4f {
    return textureSample(sky, linear, in.world - camera.eye);
}

@vertex
fn ball(@location(0) position: vec3f) -> Point {
    return Point(camera.to_clip * vec4f(position, 1), position);
}

@fragment
fn reflected(in: Point) -> @location(0) vec4f {
    let normal = normalize(in.world);
    let ray = normalize(in.world - camera.eye);
    let fresnel = mix(0.7, 1, pow(saturate(1 + dot(ray, normal)), 5));
    return vec4f(textureSample(sky, linear, reflect(ray, normal)).rgb * fresnel, 1);
}
