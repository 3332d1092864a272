// The groups go from what changes least often to most often: frame, pass, material and object.

struct Sun { to_clip: mat4x4f, direction: vec3f, floor: f32 }
@group(0) @binding(0) var<uniform> sun: Sun;

struct View { to_clip: mat4x4f, from_clip: mat4x4f, eye: vec3f }
@group(1) @binding(0) var<uniform> view: View;
@group(1) @binding(1) var shadow_map: texture_depth_2d;
@group(1) @binding(2) var nearer: sampler_comparison;

struct Material {
    color: vec4f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    blends: u32,
    // A bit for each map that takes the second set of texture coordinates.
    second_uvs: u32,
}
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var color_map: texture_2d<f32>;
@group(2) @binding(2) var color_sampler: sampler;
@group(2) @binding(3) var metal_map: texture_2d<f32>;
@group(2) @binding(4) var metal_sampler: sampler;
@group(2) @binding(5) var normal_map: texture_2d<f32>;
@group(2) @binding(6) var normal_sampler: sampler;
@group(2) @binding(7) var occlusion_map: texture_2d<f32>;
@group(2) @binding(8) var occlusion_sampler: sampler;
@group(2) @binding(9) var emissive_map: texture_2d<f32>;
@group(2) @binding(10) var emissive_sampler: sampler;

struct Object { model: mat4x4f, turn_normals: mat3x3f }
@group(3) @binding(0) var<uniform> object: Object;

const PI = 3.14159265;
const SUNLIGHT = vec3f(2.9, 2.7, 2.4);
const BACKDROP = vec3f(0.03, 0.035, 0.05);

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uvs: vec4f, @location(3) color: vec4f) -> Point {
    let world = object.model * vec4f(position, 1);
    return Point(view.to_clip * world, world.xyz, unit(object.turn_normals * normal), uvs, color);
}

// Zero stays zero.
fn unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(max(dot(direction, direction), 1e-30));
}

fn uv(in: Point, map: u32) -> vec2f {
    return select(in.uvs.xy, in.uvs.zw, ((material.second_uvs >> map) & 1) != 0);
}

fn base_color(in: Point) -> vec4f {
    return material.color * in.color * textureSample(color_map, color_sampler, uv(in, 0));
}

// What blends casts a shadow where it is at least half opaque.
@fragment
fn cut_out(in: Point) {
    if base_color(in).a < select(material.cutoff, 0.5, material.blends != 0) {
        discard;
    }
}

fn finish(color: vec3f, alpha: f32) -> vec4f {
    if alpha < material.cutoff {
        discard;
    }
    // A glint that is far brighter than white would take over a whole pixel's samples.
    return vec4f(min(color, vec3f(8)), select(1, alpha, material.blends != 0));
}

@fragment
fn unlit(in: Point) -> @location(0) vec4f {
    let base = base_color(in);
    return finish(base.rgb + material.emissive, base.a);
}

// The share of nine taps that see the sun.
fn sunlit(world: vec3f) -> f32 {
    let seen = (sun.to_clip * vec4f(world, 1)).xyz;
    let step = 1.5 / vec2f(textureDimensions(shadow_map));
    var sum = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let at = seen.xy * vec2f(0.5, -0.5) + 0.5 + vec2f(f32(tap % 3 - 1), f32(tap / 3 - 1)) * step;
        sum += textureSampleCompareLevel(shadow_map, nearer, at, seen.z);
    }
    return select(sum / 9, 1, any(abs(seen) > vec3f(1)));
}

// A bright sky over a dark ground, blurred as a surface of this roughness sees it.
fn surroundings(toward: vec3f, roughness: f32) -> vec3f {
    let blur = 0.03 + roughness * roughness;
    let sky = mix(vec3f(0.75, 0.72, 0.7), vec3f(0.22, 0.3, 0.45), sqrt(saturate(toward.y + 0.3 * blur)));
    return mix(vec3f(0.09, 0.08, 0.08), sky, smoothstep(-blur, blur, toward.y));
}

fn fresnel(head_on: vec3f, grazing: vec3f, cosine: f32) -> vec3f {
    return mix(head_on, grazing, pow(clamp(1 - cosine, 1e-4, 1), 5));
}

// Tilts a normal by the normal map. The tangents come from how the coordinates change across the screen.
fn bumped(in: Point, normal: vec3f, side: f32) -> vec3f {
    let at = uv(in, 2);
    let tilt = textureSample(normal_map, normal_sampler, at).xyz * 2 - 1;
    let turn = sign(dpdx(at).x * dpdy(at).y - dpdy(at).x * dpdx(at).y);
    let along_u = turn * (dpdx(in.world) * dpdy(at).y - dpdy(in.world) * dpdx(at).y);
    let along_v = turn * (dpdy(in.world) * dpdx(at).x - dpdx(in.world) * dpdy(at).x);
    let right = unit(along_u - normal * dot(normal, along_u));
    let up = -unit(along_v - normal * dot(normal, along_v));
    return unit(side * material.normal_scale * (tilt.x * right + tilt.y * up) + max(tilt.z, 0.01) * normal);
}

@fragment
fn shade(in: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let to_eye = unit(view.eye - in.world);
    let side = select(-1.0, 1.0, is_front);
    let face = unit(cross(unit(dpdy(in.world)), unit(dpdx(in.world))));
    let plain = select(side * unit(in.normal), faceForward(face, -to_eye, face), dot(in.normal, in.normal) < 1e-6);
    let normal = bumped(in, plain, side);

    let base = base_color(in);
    let mapped = textureSample(metal_map, metal_sampler, uv(in, 1));
    let metallic = saturate(material.metallic * mapped.b);
    let roughness = clamp(material.roughness * mapped.g, 0.06, 1);
    let diffuse = base.rgb * (1 - metallic);
    let head_on = mix(vec3f(0.04), base.rgb, metallic);

    // GGX microfacets, with height-correlated masking.
    let halfway = unit(to_eye + sun.direction);
    let facing_eye = max(dot(normal, to_eye), 1e-4);
    let facing_sun = max(dot(normal, sun.direction), 0);
    let a2 = pow(roughness, 4);
    let spread = mix(1, a2, pow(max(dot(normal, halfway), 1e-4), 2));
    let masking = facing_sun * sqrt(mix(a2, 1, facing_eye * facing_eye)) + facing_eye * sqrt(mix(a2, 1, facing_sun * facing_sun));
    let gloss = a2 / (PI * spread * spread) * 0.5 / masking;
    let mirrored = fresnel(head_on, vec3f(1), dot(to_eye, halfway));
    let direct = ((1 - mirrored) * diffuse / PI + mirrored * gloss) * SUNLIGHT * facing_sun * sunlit(in.world + 0.003 * plain);

    let sheen = fresnel(head_on, max(vec3f(1 - roughness), head_on), facing_eye);
    let ambient = (1 - sheen) * diffuse * surroundings(normal, 1) + sheen * surroundings(reflect(-to_eye, normal), roughness);
    let open = mix(1, textureSample(occlusion_map, occlusion_sampler, uv(in, 3)).r, material.occlusion_strength);
    let glow = material.emissive * textureSample(emissive_map, emissive_sampler, uv(in, 4)).rgb;
    return finish(direct + open * ambient + glow, base.a);
}

struct Ray { @builtin(position) clip: vec4f, @location(0) toward: vec3f }

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Ray {
    let corner = vec2f(f32(index & 1), f32(index >> 1)) * 4 - 1;
    let world = view.from_clip * vec4f(corner, 0.9, 1);
    return Ray(vec4f(corner, 1, 1), world.xyz / world.w - view.eye);
}

// A pool of light on the floor under the model, which catches its shadow.
@fragment
fn backdrop(in: Ray) -> @location(0) vec4f {
    let height = view.eye.y - sun.floor;
    let hit = view.eye + in.toward * height / max(-in.toward.y, 1e-6);
    let pool = select(0, 1 - smoothstep(0, 2.4, length(hit.xz)), height > 0 && in.toward.y < 0);
    return vec4f(BACKDROP * (1 + pool * (0.3 + 3.5 * sunlit(hit))), 1);
}
