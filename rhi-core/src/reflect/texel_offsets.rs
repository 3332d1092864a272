//! The range of a sample's texel offset. naga does not check it, and past a driver's own range
//! Vulkan leaves the sample undefined.

use naga::{Arena, Expression, Handle, Literal};

use super::source::Source;
use crate::{Result, Rule};

/// WGSL's range, which every device has.
const RANGE: std::ops::RangeInclusive<i32> = -8..=7;

/// Checks each sample and gather of a valid module.
pub(super) fn check(source: &Source, ir: &naga::Module) -> Result<()> {
    let functions = ir.functions.iter().map(|(_, function)| function);
    for naga::Function { expressions, .. } in functions.chain(ir.entry_points.iter().map(|entry| &entry.function)) {
        for (sample, expression) in expressions.iter() {
            if let Expression::ImageSample { offset: Some(offset), .. } = *expression
                && !is_in_range(ir, expressions, offset)
            {
                return Err(source.error(
                    Rule::InvalidShader,
                    expressions.get_span(sample),
                    format_args!("a texel offset is not a constant from {} to {}.", RANGE.start(), RANGE.end()),
                    "Add the offset to the coordinates instead.",
                ));
            }
        }
    }
    Ok(())
}

fn is_in_range(ir: &naga::Module, arena: &Arena<Expression>, value: Handle<Expression>) -> bool {
    match arena[value] {
        Expression::ZeroValue(_) => true,
        Expression::Literal(Literal::I32(value)) => RANGE.contains(&value),
        Expression::Literal(Literal::U32(value)) => RANGE.contains(&value.cast_signed()),
        Expression::Constant(constant) => is_in_range(ir, &ir.global_expressions, ir.constants[constant].init),
        Expression::Splat { value, .. } | Expression::As { expr: value, .. } => is_in_range(ir, arena, value),
        Expression::Compose { ref components, .. } => components.iter().all(|&part| is_in_range(ir, arena, part)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::Rule;
    use crate::reflect::Module;

    #[test]
    fn an_offset_is_from_minus_8_to_7_however_it_is_written() {
        let refusal = |offset: &str| {
            let text = format!(
                "@group(0) @binding(0) var t: texture_2d<f32>;
                @group(0) @binding(1) var s: sampler;
                const NEAR = vec2i(-8, 7);
                const FAR = vec2i(0, 8);
                fn tap() -> vec4f {{ return textureSampleLevel(t, s, vec2f(), 0, {offset}); }}"
            );
            Module::wgsl("s.wgsl", &text).err().map(|error| (error.rule(), error.problem().contains("-8 to 7")))
        };
        for offset in ["vec2i()", "vec2(7)", "vec2(-8, 0)", "NEAR", "NEAR.yx", "FAR - 1", "-vec2(1, 8)"] {
            assert_eq!(refusal(offset), None, "{offset}");
        }
        for offset in ["vec2(8)", "vec2(0, -9)", "FAR", "NEAR * 2"] {
            assert_eq!(refusal(offset), Some((Rule::InvalidShader, true)), "{offset}");
        }
    }

    #[cfg(feature = "glsl")]
    #[test]
    fn glsl_has_the_same_range() {
        let accepts = |offset: &str| {
            let text = format!(
                "#version 450
                layout(binding = 0) uniform texture2D t;
                layout(binding = 1) uniform sampler s;
                layout(location = 0) out vec4 color;
                const ivec2 NEAR = ivec2(-8, 7);
                void main() {{ color = textureOffset(sampler2D(t, s), vec2(0), {offset}); }}"
            );
            Module::glsl("s.frag", &text, crate::Stages::FRAGMENT).is_ok()
        };
        assert_eq!(["ivec2(1, -1)", "ivec2(0)", "NEAR", "ivec2(8, 0)"].map(accepts), [true, true, true, false]);
    }
}
