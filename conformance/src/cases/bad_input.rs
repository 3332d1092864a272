//! Each common mistake gives a typed error, loses no data and leaves the device usable.

use rhi_core::{BufferDesc, BufferUsage, Format, RenderPipelineDesc, Rule, SamplerDesc, TextureDesc};

use super::shaders::{BLIT, COVERING, GREEN_MESH, INCREMENT, PAINT, SOLID_GREEN};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        wgsl_that_does_not_parse_is_refused_with_its_line,
        wgsl_with_a_type_error_is_refused,
        a_resource_of_the_wrong_kind_is_refused,
        a_texture_of_the_wrong_sample_type_is_refused,
        a_buffer_without_the_usage_or_the_size_is_refused,
        a_misspelt_or_missing_binding_is_refused,
        a_misaligned_binding_is_refused,
        a_misaligned_or_distant_dynamic_offset_is_refused,
        a_misaligned_copy_is_refused_and_the_encoder_carries_on,
        a_short_slice_is_refused_for_a_texture,
        a_short_slice_is_refused_for_a_readback,
        a_write_past_the_end_of_a_buffer_is_refused,
        a_draw_past_the_end_of_its_vertices_is_refused,
        another_devices_resources_are_refused_in_a_group,
        another_devices_resources_are_refused_in_a_transfer,
        another_devices_objects_are_refused_in_a_pass,
        another_devices_encoder_is_refused,
        a_failed_pass_keeps_its_whole_encoder_from_running,
    );
}

async fn wgsl_that_does_not_parse_is_refused_with_its_line(cx: &Cx) -> Outcome {
    let shader = cx.labeled_shader("ball.wgsl", "const a = 1;\nconst b = ;\n");
    cx.refused_naming(shader, Rule::InvalidShader, &["ball.wgsl:2"])?;
    cx.still_works().await
}

async fn wgsl_with_a_type_error_is_refused(cx: &Cx) -> Outcome {
    cx.refused(cx.shader("fn half(x: f32) -> u32 { return x / 2; }"), Rule::InvalidShader)?;
    cx.still_works().await
}

async fn a_resource_of_the_wrong_kind_is_refused(cx: &Cx) -> Outcome {
    let (blit, paint) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.cover(PAINT, Format::Rgba8Unorm)?);
    let buffer = cx.buffer(BufferDesc::new(BufferUsage::UNIFORM).label("camera"), 16)?;
    let words = ["material", "`source`", "texture_2d<f32>", "camera"];
    cx.refused_naming(blit.group(0).label("material").bind("source", &buffer).build(), Rule::BindingType, &words)?;
    cx.refused(blit.group(0).bind("source", &cx.sampler(&SamplerDesc::nearest())?).build(), Rule::BindingType)?;
    cx.refused(paint.group(0).bind("paint", &cx.target(1, 1)?).build(), Rule::BindingType)?;
    cx.still_works().await
}

async fn a_texture_of_the_wrong_sample_type_is_refused(cx: &Cx) -> Outcome {
    let blit = cx.cover(BLIT, Format::Rgba8Unorm)?;
    let ids = cx.texture(&TextureDesc::new(Format::R32Uint, 1, 1).label("ids"))?;
    cx.refused_naming(blit.group(0).bind("source", &ids).build(), Rule::BindingType, &["ids", "R32Uint"])?;
    cx.still_works().await
}

async fn a_buffer_without_the_usage_or_the_size_is_refused(cx: &Cx) -> Outcome {
    let pipeline = cx.cover(PAINT, Format::Rgba8Unorm)?;
    let bind = |usage, size| pipeline.group(0).bind("paint", &cx.buffer(usage, size)?).build();
    cx.refused_naming(bind(BufferUsage::VERTEX, 16), Rule::MissingUsage, &["UNIFORM"])?;
    cx.refused_naming(bind(BufferUsage::UNIFORM, 12), Rule::BindingSize, &["12", "16"])?;
    cx.still_works().await
}

async fn a_misspelt_or_missing_binding_is_refused(cx: &Cx) -> Outcome {
    let (blit, source) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.target(1, 1)?);
    cx.refused_naming(blit.group(0).bind("sorce", &source).build(), Rule::UnknownBinding, &["`sorce`", "`source`"])?;
    cx.refused_naming(blit.group(0).build(), Rule::MissingBinding, &["`source`"])?;
    cx.refused(cx.render(source.loaded(), |pass| _ = pass.pipeline(&blit).draw(0..3)), Rule::MissingBinding)?;
    cx.still_works().await
}

async fn a_misaligned_binding_is_refused(cx: &Cx) -> Outcome {
    let cx = cx.portable().await?;
    let (pipeline, buffer) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.buffer(BufferUsage::UNIFORM, 512)?);
    let group = pipeline.group(0).bind("paint", buffer.slice(64..80)).build();
    cx.refused_naming(group, Rule::Misaligned, &["64", "256"])?;
    cx.still_works().await
}

async fn a_misaligned_or_distant_dynamic_offset_is_refused(cx: &Cx) -> Outcome {
    let cx = cx.portable().await?;
    let (pipeline, target) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(1, 1)?);
    let buffer = cx.buffer_from(BufferUsage::UNIFORM, &[unit(GREEN); 17])?;
    let group = pipeline.group(0).bind_dynamic("paint", &buffer).build()?;
    let draw = |offsets: &[u32]| {
        cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group_at(&group, offsets).draw(0..3))
    };
    cx.refused_naming(draw(&[64]), Rule::Misaligned, &["64", "256"])?;
    cx.refused(draw(&[512]), Rule::OutOfBounds)?;
    cx.refused(draw(&[0, 0]), Rule::DynamicOffsetCount)?;
    cx.image(&target).await?.is_all(ZERO)?;
    draw(&[256])?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn a_misaligned_copy_is_refused_and_the_encoder_carries_on(cx: &Cx) -> Outcome {
    let (from, to) = (cx.storage(&[1u32, 2])?, cx.storage(&[8u32, 9])?);
    let mut encoder = cx.encoder();
    cx.refused(encoder.copy_buffer(from.slice(2..6), &to), Rule::Misaligned)?;
    encoder.copy_buffer(from.slice(4..), to.slice(4..))?;
    cx.submit(encoder)?;
    same(to.read().values::<u32>().await?, [8, 2])
}

async fn a_short_slice_is_refused_for_a_texture(cx: &Cx) -> Outcome {
    let desc = TextureDesc::new(Format::Rgba8Unorm, 4, 4).label("albedo");
    cx.refused_naming(cx.texture_from(&desc, &[0u8; 63]), Rule::DataSize, &["albedo", "63", "64"])?;
    let texture = cx.texture_from(&desc, &pattern(64))?;
    cx.refused(cx.submit_write_texture(&texture, &[0u8; 48]), Rule::DataSize)?;
    cx.refused(cx.encoder().write_texture(&texture, &[0u8; 0]), Rule::DataSize)?;
    same_items(&texture.read().await?, &pattern(64))
}

async fn a_short_slice_is_refused_for_a_readback(cx: &Cx) -> Outcome {
    let (buffer, mut short) = (cx.storage(&pattern(16))?, [0u8; 15]);
    cx.refused_naming(buffer.read().copy_into(&mut short).await, Rule::DataSize, &["15", "16"])?;
    same(short, [0; 15])?;
    same_items(&buffer.read().await?, &pattern(16))
}

async fn a_write_past_the_end_of_a_buffer_is_refused(cx: &Cx) -> Outcome {
    let buffer = cx.storage(&pattern(6))?;
    for offset in [3, u64::MAX] {
        cx.refused(cx.submit_write_buffer(&buffer, offset, &[0u32]), Rule::OutOfBounds)?;
    }
    same_items(&buffer.read().await?, &pattern(6))
}

async fn a_draw_past_the_end_of_its_vertices_is_refused(cx: &Cx) -> Outcome {
    let mesh = cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm))?;
    let (vertices, target) = (cx.buffer_from(BufferUsage::VERTEX, &COVERING)?, cx.target(1, 1)?);
    let draw =
        |count| cx.render(target.loaded(), |pass| _ = pass.pipeline(&mesh).vertices(0, &vertices).draw(0..count));
    cx.refused(draw(4), Rule::DrawRange)?;
    draw(3)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn another_devices_resources_are_refused_in_a_group(cx: &Cx) -> Outcome {
    let other = cx.second().await?;
    let pipeline = cx.cover(
        "@group(0) @binding(0) var<uniform> tint: vec4f;
        @group(1) @binding(0) var albedo: texture_2d<f32>;
        @group(2) @binding(0) var nearest: sampler;
        @fragment fn main(in: Cover) -> @location(0) vec4f { return textureSample(albedo, nearest, in.uv) * tint; }",
        Format::Rgba8Unorm,
    )?;
    let (tint, nearest) = (other.buffer(BufferUsage::UNIFORM, 16)?, other.sampler(&SamplerDesc::nearest())?);
    cx.refused(pipeline.group(0).bind("tint", &tint).build(), Rule::ForeignObject)?;
    cx.refused(pipeline.group(1).bind("albedo", &other.target(1, 1)?).build(), Rule::ForeignObject)?;
    cx.refused(pipeline.group(2).bind("nearest", &nearest).build(), Rule::ForeignObject)?;
    cx.still_works().await
}

async fn another_devices_resources_are_refused_in_a_transfer(cx: &Cx) -> Outcome {
    let other = cx.second().await?;
    let (mine, theirs, texture) = (cx.storage(&[1u32])?, other.storage(&[2u32])?, other.target(1, 1)?);
    let mut encoder = cx.encoder();
    cx.refused(encoder.copy_buffer(&theirs, &mine), Rule::ForeignObject)?;
    cx.refused(encoder.copy_buffer(&mine, &theirs), Rule::ForeignObject)?;
    cx.refused(encoder.write_texture(&texture, &RED), Rule::ForeignObject)?;
    cx.refused(encoder.read_buffer(&theirs), Rule::ForeignObject)?;
    cx.refused(cx.submit_write_buffer(&theirs, 0, &[3u32]), Rule::ForeignObject)?;
    cx.submit(encoder)?;
    same(mine.read().values::<u32>().await?, [1])?;
    same(theirs.read().values::<u32>().await?, [2])
}

async fn another_devices_objects_are_refused_in_a_pass(cx: &Cx) -> Outcome {
    let (other, target) = (cx.second().await?, cx.target(1, 1)?);
    let (mine, theirs) = (cx.cover(PAINT, Format::Rgba8Unorm)?, other.cover(PAINT, Format::Rgba8Unorm)?);
    let buffer = other.buffer(BufferUsage::UNIFORM | BufferUsage::VERTEX, 16)?;
    let group = theirs.group(0).bind("paint", &buffer).build()?;
    cx.refused(cx.render(other.target(1, 1)?.loaded(), |_| {}), Rule::ForeignObject)?;
    cx.refused(cx.render(target.loaded(), |pass| _ = pass.pipeline(&theirs)), Rule::ForeignObject)?;
    cx.refused(
        cx.render(target.loaded(), |pass| _ = pass.pipeline(&mine).group(&group).draw(0..3)),
        Rule::ForeignObject,
    )?;
    cx.refused(cx.render(target.loaded(), |pass| _ = pass.vertices(0, &buffer)), Rule::ForeignObject)?;
    let kernel = other.kernel(INCREMENT)?;
    cx.refused(cx.compute(|pass| _ = pass.pipeline(&kernel)), Rule::ForeignObject)?;
    cx.still_works().await
}

async fn another_devices_encoder_is_refused(cx: &Cx) -> Outcome {
    let other = cx.second().await?;
    cx.refused(cx.submit(other.encoder()), Rule::ForeignObject)?;
    other.still_works().await?;
    cx.still_works().await
}

async fn a_failed_pass_keeps_its_whole_encoder_from_running(cx: &Cx) -> Outcome {
    let (green, target, buffer) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(1, 1)?, cx.storage(&[1u32])?);
    cx.render(target.cleared(unit(RED)), |_| {})?;
    let mut encoder = cx.encoder();
    encoder.write_buffer(&buffer, 0, &[2u32])?;
    encoder.render(target.loaded()).pipeline(&green).draw(0..3).scissor(0, 0, 2, 2);
    cx.refused(cx.submit(encoder), Rule::InvalidPassState)?;
    same(buffer.read().values::<u32>().await?, [1])?;
    cx.image(&target).await?.is_all(RED)
}
