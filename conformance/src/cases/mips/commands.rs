//! Generation as a command: its levels, its order among others, its cost and its refusals.

use rhi_core::Format::{Bc1RgbaUnorm, Depth32Float, R8Snorm, R8Unorm, R32Uint, Rgba8Unorm, Rgba8UnormSrgb};
use rhi_core::{Rule, TextureUsage};

use super::*;

pub fn cases(group: &mut Group) {
    group.each("a_range_writes_only_its_levels", GPU_WAYS, a_range_writes_only_its_levels);
    group.each("generation_keeps_its_place_among_commands", GPU_WAYS, generation_keeps_its_place_among_commands);
    group.each("an_srgb_target_with_mips_still_encodes", GPU_WAYS, an_srgb_target_with_mips_still_encodes);
    add!(
        group,
        many_small_textures_share_their_barriers,
        generating_again_makes_no_view_group_or_pipeline,
        a_dropped_texture_takes_its_scratch_with_it,
        mips_give_the_user_no_further_usage,
        what_has_no_average_is_refused,
        compressed_textures_are_refused,
        a_format_that_the_device_cannot_write_is_made_on_the_cpu,
        a_refusal_records_nothing,
        the_cpu_filter_refuses_bad_input,
    );
}

async fn a_range_writes_only_its_levels(cx: &Cx, way: Way) -> Outcome {
    let cx = Maker::new(cx, way).await?.cx;
    let opaque = |values: &[u8]| values.iter().flat_map(|&value| [value, value, value, 255]).collect::<Vec<_>>();
    let source = opaque(&[10, 30, 50, 70, 90, 110, 130, 150]);
    let averages = [opaque(&[20, 60, 100, 140]), opaque(&[40, 120])];
    let rows = [
        (MipFilter::Average, averages.clone()),
        (MipFilter::Cutout(0.5), averages),
        (MipFilter::Max, [opaque(&[30, 70, 110, 150]), opaque(&[70, 150])]),
    ];
    for (filter, [second, third]) in rows {
        let texture = cx.texture(&Form::Flat(16, 1).desc(Rgba8Unorm))?;
        cx.submit_write_texture(texture.mip(1), &source)?;
        generate(&cx, &texture, &MipDesc::new().mips(2..4).filter(filter))?;
        generate(&cx, &texture, &MipDesc::new().mips(1..1))?;
        same(read_levels(&texture).await?, [vec![0; 64], source.clone(), second, third, vec![0; 4]])?;
    }
    Ok(())
}

async fn generation_keeps_its_place_among_commands(cx: &Cx, way: Way) -> Outcome {
    let cx = Maker::new(cx, way).await?.cx;
    // Draws do not list a texture that is only sampled, so the barriers cannot come from that.
    let texture = cx.texture(&Form::Flat(128, 128).desc(Rgba8Unorm))?;
    let pipeline = cx.cover(
        "@group(0) @binding(0) var image: texture_2d<f32>;
        @fragment fn last() -> @location(0) vec4f { return textureLoad(image, vec2u(), 7); }",
        Rgba8Unorm,
    )?;
    let group = pipeline.group(0).bind("image", &texture).build()?;
    let rounds = [(40u8, cx.target(1, 1)?), (90, cx.target(1, 1)?), (200, cx.target(1, 1)?)];
    cx.record(|encoder| {
        rounds.iter().try_for_each(|(value, target)| {
            encoder.write_texture(&texture, &vec![*value; 4 * 128 * 128])?;
            encoder.generate_mips(&texture)?;
            let mut pass = encoder.render(target.loaded());
            pass.pipeline(&pipeline).group(&group).draw(0..3);
            pass.end()
        })
    })?;
    for (value, target) in &rounds {
        cx.image(target).await?.is_all([*value; 4])?;
    }
    Ok(())
}

async fn an_srgb_target_with_mips_still_encodes(cx: &Cx, way: Way) -> Outcome {
    let cx = Maker::new(cx, way).await?.cx;
    let texture = cx.texture(&TextureDesc::target(Rgba8UnormSrgb, 4, 4).mips())?;
    cx.record(|encoder| {
        encoder.render(texture.cleared([0.2158605, 0.0, 1.0, 1.0])).end()?;
        encoder.generate_mips(&texture)
    })?;
    let last = &read_levels(&texture).await?[2];
    holds(last[0].abs_diff(128) <= 1 && last[1..] == [0, 255, 255], format_args!("{last:?} is near [128, 0, 255, 255]"))
}

async fn many_small_textures_share_their_barriers(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let desc = Form::Flat(8, 8).desc(Rgba8Unorm);
    let textures = (0..200u8).map(|value| cx.texture_from(&desc, &[value; 256])).collect::<Result<Vec<_>, _>>()?;
    for again in [false, true] {
        let before = cx.statistics().commands.barriers;
        cx.record(|encoder| encoder.generate_mips_with(textures.iter().filter(|_| again), &MipDesc::new()))?;
        let barriers = cx.statistics().commands.barriers - before;
        holds(barriers <= 4, format_args!("{barriers} barriers are at most one for the data and one a level"))?;
        for value in [0, 77, 199] {
            same(&read_levels(&textures[usize::from(value)]).await?[3], &[value; 4])?;
        }
    }
    Ok(())
}

async fn generating_again_makes_no_view_group_or_pipeline(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let texture = cx.texture(&Form::Flat(300, 200).desc(Rgba8UnormSrgb))?;
    let mut created = Vec::new();
    for _ in 0..3 {
        generate(&cx, &texture, &MipDesc::new())?;
        cx.flush()?.await?;
        created.push(cx.statistics().objects_created);
    }
    same(created[2], created[0])
}

async fn a_dropped_texture_takes_its_scratch_with_it(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let texture = cx.texture_from(&Form::Flat(4, 4).desc(Rgba8Unorm).mip_filter(MipFilter::Cutout(0.5)), &[9u8; 64])?;
    let held = async || cx.flush()?.await.map(|()| [cx.statistics().texture_bytes, cx.statistics().buffer_bytes]);
    same(held().await?, [64 + 16 + 4, 0])?;
    drop(texture);
    same(held().await?, [0, 0])
}

async fn mips_give_the_user_no_further_usage(cx: &Cx) -> Outcome {
    let texture = cx.texture_from(&Form::Flat(2, 1).desc(R8Unorm), &[0u8, 2])?;
    same(texture.usage(), TextureUsage::SAMPLED)?;
    cx.refused(cx.render(texture.loaded(), |_| {}), Rule::MissingUsage)
}

async fn what_has_no_average_is_refused(cx: &Cx) -> Outcome {
    let rows = [
        (Form::Flat(4, 4).desc(R32Uint), Rule::FormatUnsupported, "write each level"),
        (Form::Flat(4, 4).desc(Depth32Float), Rule::FormatUnsupported, "MipFilter::Min"),
        (TextureDesc::target(Rgba8Unorm, 4, 4).samples(4), Rule::SampleCount, "Resolve"),
    ];
    for (desc, rule, fix) in rows {
        cx.refused_naming(generate(cx, &cx.texture(&desc.label("rock"))?, &MipDesc::new()), rule, &["rock", fix])?;
    }
    cx.refused(cx.texture_from(&rows[0].0, &[0u32; 16]), Rule::FormatUnsupported)?;
    cx.still_works().await
}

async fn compressed_textures_are_refused(cx: &Cx) -> Outcome {
    cx.needs(Features::TEXTURE_BC)?;
    let desc = Form::Flat(4, 4).desc(Bc1RgbaUnorm);
    cx.refused_naming(generate(cx, &cx.texture(&desc)?, &MipDesc::new()), Rule::FormatUnsupported, &["mip_chain"])?;
    cx.refused(cx.texture_from(&desc, &[0u8; 8]), Rule::FormatUnsupported)
}

async fn a_format_that_the_device_cannot_write_is_made_on_the_cpu(cx: &Cx) -> Outcome {
    cx.needs_format(R8Snorm, rhi_core::FormatCaps::COPY_SOURCE)?;
    let cx = cx.portable().await?;
    let texture = cx.texture_from(&Form::Flat(2, 1).desc(R8Snorm), &[-20i8, 100])?;
    same(read_levels(&texture).await?[1][0], 40)?;
    cx.refused_naming(generate(&cx, &texture, &MipDesc::new()), Rule::FormatUnsupported, &["texture_from"]).map(drop)
}

async fn a_refusal_records_nothing(cx: &Cx) -> Outcome {
    let (desc, other) = (Form::Flat(2, 1).desc(R8Unorm), cx.second().await?);
    let (texture, foreign) = (cx.texture(&desc)?, other.texture(&desc)?);
    let mut encoder = cx.encoder();
    encoder.write_texture(&texture, &[10u8, 30])?;
    cx.refused(encoder.generate_mips_with([&texture, &foreign], &MipDesc::new()), Rule::ForeignObject)?;
    for (start, end) in [(0, 2), (1, 3), (2, 1), (1, u32::MAX)] {
        cx.refused(encoder.generate_mips_with([&texture], &MipDesc::new().mips(start..end)), Rule::OutOfBounds)?;
    }
    for filter in [0.0, 1.5, f32::NAN].map(MipFilter::Cutout) {
        cx.refused(encoder.generate_mips_with([&texture], &MipDesc::new().filter(filter)), Rule::InvalidMipFilter)?;
        cx.refused(cx.texture(&desc.mip_filter(filter)), Rule::InvalidMipFilter)?;
    }
    cx.submit(encoder)?;
    same(read_levels(&texture).await?, [vec![10, 30], vec![0]])
}

async fn the_cpu_filter_refuses_bad_input(cx: &Cx) -> Outcome {
    cx.refused_naming(mip_chain(&Form::Flat(3, 2).desc(Rgba8Unorm), &[0u8; 23]), Rule::DataSize, &["24", "23"])?;
    cx.refused(
        mip_chain(&Form::Volume(u32::MAX, u32::MAX, u32::MAX).desc(Format::Rgba32Float), &[0u8; 4]),
        Rule::DataSize,
    )?;
    cx.refused(mip_chain::<u8>(&Form::Flat(0, 2).desc(R8Unorm), &[]), Rule::InvalidSize)?;
    cx.refused(mip_chain(&Form::Flat(2, 1).desc(R8Unorm).mip_count(3), &[0u8; 2]), Rule::InvalidSize)?;
    cx.refused(mip_chain(&Form::Flat(2, 1).desc(R32Uint), &[0u32; 2]), Rule::FormatUnsupported)
}
