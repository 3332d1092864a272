//! Per-draw uniforms: each draw sees the value that was set when it was recorded.

use rhi_core::pack::{Block, Layout, Rules, Type};
use rhi_core::{Format, RenderPipeline, Rule, Texture};

use super::shaders::PAINT;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        two_draws_around_a_set_see_two_values,
        unset_fields_are_zero,
        a_value_serves_a_shader_that_declares_it_elsewhere,
        a_value_outlasts_a_change_of_pipeline,
        uniforms_share_a_group_with_a_texture,
        a_value_stays_bound_while_another_fills_many_chunks,
        encoders_that_record_together_keep_their_own_values,
        frames_in_flight_keep_their_own_values,
        a_refused_set_changes_nothing,
    );
}

fn painter(cx: &Cx, width: u32) -> Outcome<(RenderPipeline, Texture)> {
    Ok((cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(width, 1)?))
}

async fn two_draws_around_a_set_see_two_values(cx: &Cx) -> Outcome {
    let (pipeline, target) = painter(cx, 2)?;
    let mut paint = pipeline.uniforms("paint")?;
    let mut encoder = cx.encoder();
    let mut pass = encoder.render(target.loaded());
    paint.set(.., unit(RED))?;
    pass.pipeline(&pipeline).uniforms(&paint).draw(0..3);
    paint.set(.., unit(GREEN))?;
    pass.scissor(1, 0, 1, 1).uniforms(&paint).draw(0..3);
    paint.set(.., unit(BLUE))?;
    pass.end()?;
    cx.submit(encoder)?;
    let image = cx.image(&target).await?;
    cx.snapshot(&image);
    image.is(EXACT, |x, _| [RED, GREEN][x as usize])
}

async fn a_value_serves_a_shader_that_declares_it_elsewhere(cx: &Cx) -> Outcome {
    let (maker, target) = painter(cx, 1)?;
    let paint = maker.uniforms("paint")?.with(.., unit(GREEN))?;
    let source =
        "@group(2) @binding(5) var<uniform> tint: vec4f; @fragment fn main() -> @location(0) vec4f { return tint; }";
    let pipeline = cx.cover(source, Format::Rgba8Unorm)?;
    let draw = |group, binding, block: &Block| {
        cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).uniforms_to(group, binding, block).draw(0..3))
    };
    cx.refused(draw(2, 5, &Block::new("short", &Layout::new(&Type::F32, Rules::WgslUniform)?)?), Rule::BindingSize)?;
    cx.refused(draw(u32::MAX, 5, &paint), Rule::LimitExceeded)?;
    holds(draw(2, u32::MAX, &paint).is_err(), "a value at another binding leaves this one unset")?;
    draw(2, 5, &paint)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn unset_fields_are_zero(cx: &Cx) -> Outcome {
    let (pipeline, target) = painter(cx, 1)?;
    let mut paint = pipeline.uniforms("paint")?;
    paint.set("[1]", 1.0f32)?;
    cx.render(target.cleared(unit(RED)), |pass| _ = pass.pipeline(&pipeline).uniforms(&paint).draw(0..3))?;
    cx.image(&target).await?.is_all([0, 255, 0, 0])
}

async fn a_value_outlasts_a_change_of_pipeline(cx: &Cx) -> Outcome {
    let (plain, target) = painter(cx, 2)?;
    let swapped = cx.cover(&PAINT.replace("return paint", "return paint.bgra"), Format::Rgba8Unorm)?;
    let mut paint = plain.uniforms("paint")?;
    paint.set(.., unit(RED))?;
    cx.render(target.loaded(), |pass| {
        pass.pipeline(&plain).uniforms(&paint).draw(0..3);
        pass.pipeline(&swapped).scissor(1, 0, 1, 1).draw(0..3);
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, BLUE][x as usize])
}

async fn uniforms_share_a_group_with_a_texture(cx: &Cx) -> Outcome {
    let pipeline = cx.cover(
        "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var<uniform> extra: vec4f;
        @fragment fn main() -> @location(0) vec4f { return textureLoad(source, vec2u(), 0) + extra; }",
        Format::Rgba8Unorm,
    )?;
    let mut groups = Vec::new();
    for red in [10, 20] {
        let source = cx.texture_of(&Image::from_fn([1, 1], |_, _| [red, 0, 0, 255]))?;
        groups.push(pipeline.group(0).bind("source", &source).build()?);
    }
    let (mut extra, target) = (pipeline.uniforms("extra")?, cx.target(4, 1)?);
    cx.record(|encoder| {
        let mut pass = encoder.render(target.loaded());
        for x in 0..4 {
            extra.set(.., unit([0, x as u8 + 1, 0, 0]))?;
            pass.pipeline(&pipeline).uniforms(&extra).group(&groups[x as usize % 2]).scissor(x, 0, 1, 1).draw(0..3);
        }
        pass.end()
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [[10, 20][x as usize % 2], x as u8 + 1, 0, 255])
}

async fn a_value_stays_bound_while_another_fills_many_chunks(cx: &Cx) -> Outcome {
    const DRAWS: u32 = 600;

    // 600 values of 16 KiB are over 9 MiB.
    let pipeline = cx.cover(
        "struct Object { filler: array<vec4f, 1023>, paint: vec4f }
        @group(0) @binding(0) var<uniform> frame: vec4f;
        @group(1) @binding(0) var<uniform> object: Object;
        @fragment fn main() -> @location(0) vec4f { return frame + object.paint; }",
        Format::Rgba8Unorm,
    )?;
    let (mut frame, mut object) = (pipeline.uniforms("frame")?, pipeline.uniforms("object")?);
    frame.set(.., unit([0, 0, 9, 255]))?;
    let target = cx.target(DRAWS, 1)?;
    cx.record(|encoder| {
        let mut pass = encoder.render(target.loaded());
        pass.pipeline(&pipeline).uniforms(&frame);
        for x in 0..DRAWS {
            object.set("paint", unit(x.to_le_bytes()))?;
            pass.uniforms(&object).scissor(x, 0, 1, 1).draw(0..3);
        }
        pass.end()
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [x as u8, (x >> 8) as u8, 9, 255])
}

async fn encoders_that_record_together_keep_their_own_values(cx: &Cx) -> Outcome {
    let (pipeline, target) = painter(cx, 2)?;
    let mut paint = pipeline.uniforms("paint")?;
    let mut encoders = [cx.encoder(), cx.encoder()];
    for (x, (encoder, color)) in (0..).zip(encoders.iter_mut().zip([RED, GREEN])) {
        paint.set(.., unit(color))?;
        encoder.render(target.loaded()).pipeline(&pipeline).uniforms(&paint).scissor(x, 0, 1, 1).draw(0..3);
    }
    cx.submit_all(encoders.into_iter().rev())?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN][x as usize])
}

async fn frames_in_flight_keep_their_own_values(cx: &Cx) -> Outcome {
    let (pipeline, target) = painter(cx, 50)?;
    let mut paint = pipeline.uniforms("paint")?;
    for x in 0..50 {
        paint.set(.., unit([x as u8, 0, 0, 255]))?;
        cx.render(target.loaded(), |pass| {
            _ = pass.pipeline(&pipeline).uniforms(&paint).scissor(x, 0, 1, 1).draw(0..3)
        })?;
    }
    cx.image(&target).await?.is(EXACT, |x, _| [x as u8, 0, 0, 255])
}

async fn a_refused_set_changes_nothing(cx: &Cx) -> Outcome {
    let pipeline = cx.cover(
        "struct Light { color: vec4f }
        @group(0) @binding(0) var<uniform> light: Light;
        @fragment fn main() -> @location(0) vec4f { return light.color; }",
        Format::Rgba8Unorm,
    )?;
    let (mut light, target) = (pipeline.uniforms("light")?, cx.target(1, 1)?);
    light.set("color", unit(GREEN))?;
    cx.refused_naming(light.set("colour", unit(RED)), Rule::UnknownField, &["`colour`", "`color`"])?;
    cx.refused(light.set("color", [1.0f32; 3]), Rule::FieldType)?;
    cx.refused(light.set("color", [1u32; 4]), Rule::FieldType)?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).uniforms(&light).draw(0..3))?;
    cx.image(&target).await?.is_all(GREEN)
}
