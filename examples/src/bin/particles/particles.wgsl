struct View { time: f32, aspect: f32 }
struct Spark { at: vec2f, radius: f32, color: vec3f }
struct Arguments { corners: u32, instances: atomic<u32>, first_corner: u32, first_instance: u32 }

@group(0) @binding(0) var<uniform> view: View;
@group(1) @binding(0) var<storage, read_write> alight: array<Spark>;
@group(1) @binding(1) var<storage, read_write> arguments: Arguments;
@group(1) @binding(2) var<storage> sparks: array<Spark>;

// Each rocket bursts into stars, and each star draws a trail of sparks.
const STARS = 256u;
const TRAIL = 32u;
const BURSTS = array(vec2f(-0.75, 0.25), vec2f(0.65, 0.35), vec2f(0, -0.1), vec2f(1.1, -0.4), vec2f(-1.15, -0.45), vec2f(-0.1, 0.6));
const COLORS = array(vec3f(1, 0.1, 0.05), vec3f(0.05, 0.3, 1), vec3f(1, 0.5, 0.08), vec3f(0.1, 1, 0.2), vec3f(0.7, 0.1, 1), vec3f(0.1, 0.8, 0.9));
// In seconds: from one rocket to the next, how long a star burns, and until a rocket comes again.
const GAP = 0.45;
const LIFE = 2.6;
const PERIOD = 3.2;

@compute @workgroup_size(64)
fn simulate(@builtin(global_invocation_id) id: vec3u) {
    let rocket = id.x / (STARS * TRAIL);
    let star = f32(id.x / TRAIL % STARS);
    let behind = f32(id.x % TRAIL) / f32(TRAIL);
    let burning = (view.time - GAP * f32(rocket)) % PERIOD;
    let age = burning * (1 - 0.55 * behind);
    if burning <= 0 || burning >= LIFE {
        return;
    }
    // Steps of the golden angle spread the stars evenly over a sphere.
    let z = (2 * star + 1) / f32(STARS) - 1;
    let angle = 6.2831853 * fract(0.381966 * star);
    let heading = sqrt(1 - z * z) * vec2f(cos(angle), sin(angle));
    let at = BURSTS[rocket] + 0.62 * (1 - exp(-2 * age)) * heading - vec2f(0, 0.035 * age * age);
    let glow = (1 - burning / LIFE) * (1 - behind) * (1 - behind);
    let tip = select(0.0, 0.8, behind == 0);
    alight[atomicAdd(&arguments.instances, 1)] = Spark(at, 0.009 + 0.004 * tip, (0.55 * COLORS[rocket] + tip) * glow);
}

struct Point { @builtin(position) clip: vec4f, @location(0) offset: vec2f, @location(1) color: vec3f }

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) instance: u32) -> Point {
    let spark = sparks[instance];
    let offset = vec2f(f32(corner & 1), f32(corner >> 1)) * 2 - 1;
    return Point(vec4f((spark.at + spark.radius * offset) / vec2f(view.aspect, 1), 0, 1), offset, spark.color);
}

@fragment
fn fragment(in: Point) -> @location(0) vec4f {
    let falloff = saturate(1 - dot(in.offset, in.offset));
    return vec4f(in.color * falloff * falloff, 0);
}
