//! Shaders as deep as the limits allow, which every compiler and stack behind the core must take.

use rhi_core::reflect::limits::*;

use crate::*;

pub fn cases(group: &mut Group) {
    use Shape::*;
    let shapes = [Parentheses, Arguments, Sums, Negations, Ifs, Loops, ElseIfs, Calls, Constants, Everything];
    group.each("the_deepest_accepted_shader_runs", shapes, the_deepest_accepted_shader_runs);
    add!(group, twelve_nested_loops_run_on_every_device, a_texture_is_sampled_under_a_branch_on_the_position);
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Parentheses,
    Arguments,
    Sums,
    Negations,
    Ifs,
    Loops,
    ElseIfs,
    Calls,
    Constants,
    Everything,
}

fn nested(open: &str, middle: &str, close: &str, n: usize) -> String {
    format!("{}{middle}{}", open.repeat(n), close.repeat(n))
}

fn chain(n: usize, link: impl Fn(usize) -> String) -> String {
    (1..=n).rev().map(link).collect()
}

impl Shape {
    /// The limit that it meets.
    fn limit(self) -> usize {
        match self {
            Self::Parentheses | Self::Arguments | Self::Negations => MAX_BRACKET_DEPTH,
            Self::Sums => MAX_EXPRESSION_DEPTH,
            Self::Ifs | Self::Loops | Self::ElseIfs | Self::Everything => MAX_STATEMENT_DEPTH,
            Self::Calls => MAX_CALL_DEPTH,
            Self::Constants => MAX_DECLARATION_CHAIN,
        }
    }

    /// A kernel of depth `n`, and what it makes of an `x` of 1.
    fn kernel(self, n: usize) -> (String, i32) {
        let branches = || format!("if x == 0 {{}} {}", chain(n, |i| format!("else if x == -{i} {{ x = {i}; }}")));
        let terms = MAX_EXPRESSION_DEPTH - MAX_BRACKET_DEPTH;
        let (body, result) = match self {
            Self::Parentheses => (format!("x = {};", nested("(", "x + 1", ")", n)), 2),
            Self::Arguments => (format!("x = {};", nested("abs(", "x - 3", ")", n)), 2),
            Self::Sums => (format!("x = x{};", " + x".repeat(n)), n as i32 + 1),
            Self::Negations => (format!("x = {}x;", "~".repeat(n)), if n.is_multiple_of(2) { 1 } else { -2 }),
            Self::Ifs => (nested("if x > 0 {", "x++;", "}", n), 2),
            Self::Loops => (nested("loop {", "x++;", "break; }", n), 2),
            Self::ElseIfs => (branches() + "else { x = 2; }", 2),
            Self::Calls => (format!("x += f{n}();"), 2),
            Self::Constants => (format!("x += c{n};"), n as i32 + 1),
            Self::Everything => {
                let sum = nested("abs(", &format!("x{}", " + x".repeat(terms)), ")", MAX_BRACKET_DEPTH);
                (format!("{} else {{ x = {sum}; }}", branches()), terms as i32 + 1)
            }
        };
        let declarations = match self {
            Self::Calls => {
                chain(n, |i| format!("fn f{i}() -> i32 {{ return f{}(); }}", i - 1)) + "fn f0() -> i32 { return 1; }"
            }
            Self::Constants => chain(n, |i| format!("const c{i} = c{} + 1;", i - 1)) + "const c0 = 0;",
            _ => String::new(),
        };
        let source = format!(
            "{declarations}
            @group(0) @binding(0) var<storage, read_write> out: i32;
            @compute @workgroup_size(1) fn main() {{ var x = out; {body} out = x; }}"
        );
        (source, result)
    }
}

async fn the_deepest_accepted_shader_runs(cx: &Cx, shape: Shape) -> Outcome {
    let depths: Vec<usize> = (1..=shape.limit() + 2).collect();
    let deepest = depths.partition_point(|&n| cx.shader(&shape.kernel(n).0).is_ok());
    cx.refused(cx.shader(&shape.kernel(deepest + 1).0), rhi_core::Rule::ShaderTooLarge)?;
    holds(deepest + 4 >= shape.limit() / 2, format_args!("a depth of {} is accepted", deepest + 1))?;

    let (source, expected) = shape.kernel(deepest);
    let (kernel, out) = (cx.kernel(&source)?, cx.storage(&[1])?);
    let group = kernel.group(0).bind("out", &out).build()?;
    cx.compute(|pass| _ = pass.pipeline(&kernel).group(&group).dispatch(1, 1, 1))?;
    same(out.read().values::<i32>().await?, [expected])
}

async fn twelve_nested_loops_run_on_every_device(cx: &Cx) -> Outcome {
    let cx = cx.with(|options| options.without(rhi_core::Features::DEEP_LOOPS)).await?;
    let statements = nested("for (var i = 0u; i < data[1]; i++) {", "data[0]++;", "}", 12);
    same(cx.run_compute(&statements, &[0, 2], 1).await?, [1 << 12, 2])
}

/// A browser's analysis of uniformity would refuse this, and naga's does not.
async fn a_texture_is_sampled_under_a_branch_on_the_position(cx: &Cx) -> Outcome {
    let pipeline = cx.cover(
        "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var nearest: sampler;
        @fragment fn main(in: Cover) -> @location(0) vec4f {
            if in.position.x < 2 { return textureSample(source, nearest, in.uv); }
            return vec4f(0, 0, 1, 1);
        }",
        rhi_core::Format::Rgba8Unorm,
    )?;
    let source = cx.texture_of(&Image::from_fn([1, 1], |_, _| [10, 20, 30, 255]))?;
    let nearest = cx.sampler(&rhi_core::SamplerDesc::nearest())?;
    let group = pipeline.group(0).bind("source", &source).bind("nearest", &nearest).build()?;
    let target = cx.target(4, 2)?;
    cx.render(target.cleared(rhi_core::Color::BLACK), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    cx.image(&target).await?.is(EXACT, |x, _| if x < 2 { [10, 20, 30, 255] } else { [0, 0, 255, 255] })
}
