//! Blend factors and operations, write masks, and several colour targets.

use rhi_core::BlendFactor::{self, One, Src, SrcAlpha};
use rhi_core::{Blend, BlendOp, Channels, ColorTarget, Features, Format, RenderPassDesc, TextureDesc};

use super::shaders::SOLID_GREEN;
use crate::models::output::{FACTORS, Operands};
use crate::models::texel::Texel;
use crate::*;

pub fn cases(group: &mut Group) {
    group.each("a_factor_scales_the_source", FACTORS, async |cx, factor| {
        blends(cx, Blend::both(BlendOp::Add(factor, One))).await
    });
    group.each("a_factor_scales_the_destination", FACTORS, async |cx, factor| {
        blends(cx, Blend::both(BlendOp::Add(One, factor))).await
    });
    let scaled = [BlendOp::Add, BlendOp::Subtract, BlendOp::ReverseSubtract].map(|op| op(Src, SrcAlpha));
    let operations = || scaled.into_iter().chain([BlendOp::Min, BlendOp::Max]);
    group.each("colour_has_its_own_operation", operations(), async |cx, color| {
        blends(cx, Blend { color, ..Blend::ADD }).await
    });
    group.each("alpha_has_its_own_operation", operations(), async |cx, alpha| {
        blends(cx, Blend { alpha, ..Blend::ADD }).await
    });
    group.each("a_mask_writes_only", ["none", "r", "g", "b", "a", "rgb"], a_mask_writes_only);
    add!(
        group,
        the_presets_lay_colour_over_the_target,
        the_constant_is_zero_in_each_pass_and_outlives_a_pipeline,
        each_target_has_its_own_format_blend_and_mask,
        a_gap_between_targets_drops_its_output,
        trailing_gaps_do_not_count,
        a_target_with_no_output_keeps_its_contents,
        an_output_may_have_more_channels_than_its_target,
        one_channel_blends_without_an_alpha_output,
    );
}

/// Sixteenths, whose products and sums a half-precision float holds exactly.
const OPERANDS: Operands = Operands {
    src: [0.125, 0.875, 0.4375, 0.75],
    src1: [0.5625, 0.0625, 0.8125, 0.1875],
    dst: [0.6875, 0.3125, 0.9375, 0.375],
    constant: [0.25, 0.625, 0.0625, 0.5625],
};

async fn blends(cx: &Cx, blend: Blend) -> Outcome {
    let [src, src1] = [OPERANDS.src, OPERANDS.src1].map(|[r, g, b, a]| format!("vec4f({r}, {g}, {b}, {a})"));
    let fragment = if format!("{blend:?}").contains("Src1") {
        cx.needs(Features::DUAL_SOURCE_BLENDING)?;
        format!(
            "enable dual_source_blending;
            struct Both {{ @location(0) @blend_src(0) first: vec4f, @location(0) @blend_src(1) second: vec4f }}
            @fragment fn main() -> Both {{ return Both({src}, {src1}); }}"
        )
    } else {
        format!("@fragment fn main() -> @location(0) vec4f {{ return {src}; }}")
    };
    let format = Format::Rgba16Float;
    let pipeline = cx.cover(&fragment, ColorTarget::new(format).blend(blend))?;
    let target = cx.texture(&TextureDesc::target(format, 1, 1))?;
    cx.render(target.cleared(OPERANDS.dst), |pass| {
        pass.pipeline(&pipeline).blend_constant(OPERANDS.constant).draw(0..3);
    })?;
    same(Texel::of(format).decode(&target.read().await?), [OPERANDS.blend(blend)])
}

async fn the_presets_lay_colour_over_the_target(cx: &Cx) -> Outcome {
    let over = BlendOp::Add(One, BlendFactor::OneMinusSrcAlpha);
    same(Blend::ALPHA, Blend { color: BlendOp::Add(SrcAlpha, BlendFactor::OneMinusSrcAlpha), alpha: over })?;
    same(Blend::PREMULTIPLIED, Blend::both(over))?;
    blends(cx, Blend::ALPHA).await?;
    blends(cx, Blend::PREMULTIPLIED).await
}

const WHITE: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(1); }";

async fn a_mask_writes_only(cx: &Cx, letters: &str) -> Outcome {
    let written = ['r', 'g', 'b', 'a'].map(|letter| letters.contains(letter));
    let all = [Channels::R, Channels::G, Channels::B, Channels::A];
    let channels = all.into_iter().zip(written).filter(|(_, on)| *on).map(|(channel, _)| channel).collect();
    // In BGRA, a mask that went by the order in memory would show.
    let pipeline = cx.cover(WHITE, ColorTarget::new(Format::Bgra8Unorm).channels(channels))?;
    let target = cx.texture(&TextureDesc::target(Format::Bgra8Unorm, 1, 1))?;
    cx.render(target.cleared(unit([51; 4])), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&target).await?.is_all(written.map(|on| if on { 255 } else { 51 }))
}

async fn the_constant_is_zero_in_each_pass_and_outlives_a_pipeline(cx: &Cx) -> Outcome {
    let blend = Blend::both(BlendOp::Add(BlendFactor::Constant, BlendFactor::Zero));
    let constant = cx.cover(WHITE, ColorTarget::new(Format::Rgba8Unorm).blend(blend))?;
    let (plain, target) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(3, 1)?);
    let mut encoder = cx.encoder();
    let mut pass = encoder.render(target.loaded());
    pass.blend_constant(unit(BLUE)).pipeline(&plain).draw(0..3);
    pass.pipeline(&constant).scissor(1, 0, 1, 1).draw(0..3);
    pass.end()?;
    encoder.render(target.loaded()).pipeline(&constant).scissor(2, 0, 1, 1).draw(0..3);
    cx.submit(encoder)?;
    cx.image(&target).await?.is(EXACT, |x, _| [GREEN, BLUE, ZERO][x as usize])
}

const THREE: &str = "
struct Three { @location(0) a: vec4f, @location(1) b: vec2i, @location(2) c: vec4f }
@fragment fn main() -> Three { return Three(vec4f(0, 1, 0, 1), vec2i(-7, 9), vec4f(0, 1, 1, 1)); }";

async fn each_target_has_its_own_format_blend_and_mask(cx: &Cx) -> Outcome {
    let plain = ColorTarget::new(Format::Rgba8Unorm);
    let desc = cx.cover_desc(THREE)?.color(plain.blend(Blend::ADD)).color(Format::Rg16Sint);
    let pipeline = cx.render_pipeline(&desc.color(plain.channels(Channels::R | Channels::B)))?;
    let (a, b, c) = (cx.target(1, 1)?, cx.texture(&TextureDesc::target(Format::Rg16Sint, 1, 1))?, cx.target(1, 1)?);
    let pass = RenderPassDesc::new().color(a.cleared(unit(RED))).color(&b).color(c.cleared(unit(RED)));
    cx.render(pass, |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&a).await?.is_all([255, 255, 0, 255])?;
    same(b.read().values::<i16>().await?, [-7, 9])?;
    cx.image(&c).await?.is_all(BLUE)
}

async fn a_gap_between_targets_drops_its_output(cx: &Cx) -> Outcome {
    let desc = cx.cover_desc(THREE)?.color(Format::Rgba8Unorm).skip_color().color(Format::Rgba8Unorm);
    let (pipeline, a, c) = (cx.render_pipeline(&desc)?, cx.target(1, 1)?, cx.target(1, 1)?);
    cx.render(RenderPassDesc::new().color(&a).skip_color().color(&c), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&a).await?.is_all(GREEN)?;
    cx.image(&c).await?.is_all([0, 255, 255, 255])
}

async fn trailing_gaps_do_not_count(cx: &Cx) -> Outcome {
    let pipeline = cx.render_pipeline(&cx.cover_desc(THREE)?.color(Format::Rgba8Unorm).skip_color())?;
    let target = cx.target(1, 1)?;
    let pass = RenderPassDesc::new().color(&target).skip_color().skip_color();
    cx.render(pass, |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn a_target_with_no_output_keeps_its_contents(cx: &Cx) -> Outcome {
    let unwritten = ColorTarget::new(Format::Rgba8Unorm).blend(Blend::ALPHA).channels(Channels::empty());
    let pipeline = cx.render_pipeline(&cx.cover_desc(SOLID_GREEN)?.color(Format::Rgba8Unorm).color(unwritten))?;
    let (a, b) = (cx.target(1, 1)?, cx.target(1, 1)?);
    let pass = RenderPassDesc::new().color(&a).color(b.cleared(unit(RED)));
    cx.render(pass, |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&a).await?.is_all(GREEN)?;
    cx.image(&b).await?.is_all(RED)
}

async fn blended_into_one_channel(cx: &Cx, output: &str, blend: Blend) -> Outcome<Vec<[f64; 4]>> {
    let ty = if output.starts_with("vec4f") { "vec4f" } else { "f32" };
    let fragment = format!("@fragment fn main() -> @location(0) {ty} {{ return {output}; }}");
    let pipeline = cx.cover(&fragment, ColorTarget::new(Format::R16Float).blend(blend))?;
    let target = cx.texture(&TextureDesc::target(Format::R16Float, 1, 1))?;
    cx.render(target.cleared([2, 0, 0, 0]), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    Ok(Texel::of(Format::R16Float).decode(&target.read().await?))
}

async fn an_output_may_have_more_channels_than_its_target(cx: &Cx) -> Outcome {
    same(blended_into_one_channel(cx, "vec4f(6, 0, 0, 0.25)", Blend::ALPHA).await?, [[3.0, 0.0, 0.0, 1.0]])
}

async fn one_channel_blends_without_an_alpha_output(cx: &Cx) -> Outcome {
    // The target has no alpha, so what alpha's own factors would read does not matter.
    let blend = Blend { color: BlendOp::Add(Src, One), ..Blend::PREMULTIPLIED };
    same(blended_into_one_channel(cx, "0.5", blend).await?, [[2.25, 0.0, 0.0, 1.0]])
}
