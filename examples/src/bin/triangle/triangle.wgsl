struct View { angle: f32, aspect: f32 }
@group(0) @binding(0) var<uniform> view: View;

struct Corner { @builtin(position) clip: vec4f, @location(0) color: vec3f }

@vertex
fn vertex(@location(0) position: vec2f, @location(1) color: vec3f) -> Corner {
    let turned = mat2x2f(cos(view.angle), sin(view.angle), -sin(view.angle), cos(view.angle)) * position;
    return Corner(vec4f(turned.x / view.aspect, turned.y, 0, 1), color);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    return vec4f(in.color, 1);
}
