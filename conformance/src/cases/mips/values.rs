//! Small chains, worked out by hand.

use bytemuck::{cast_slice, pod_collect_to_vec};
use rhi_core::Format::{R8Unorm, R32Float, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float};

use super::*;

pub fn cases(group: &mut Group) {
    group.each("two_halves_keep_their_values_and_then_average", WAYS, two_halves_keep_their_values_and_then_average);
    group.each("srgb_averages_in_linear_light", WAYS, srgb_averages_in_linear_light);
    group.each("an_odd_row_drops_no_texel", WAYS, an_odd_row_drops_no_texel);
    group.each("floats_average_without_a_filtering_sampler", WAYS, floats_average_without_a_filtering_sampler);
    group.each("one_colour_stays_exactly_itself", WAYS, one_colour_stays_exactly_itself);
    group.each("an_infinity_reaches_only_the_texels_over_it", WAYS, an_infinity_reaches_only_the_texels_over_it);
    group.each("min_and_max_see_the_last_texel_of_an_odd_row", WAYS, min_and_max_see_the_last_texel_of_an_odd_row);
}

async fn two_halves_keep_their_values_and_then_average(cx: &Cx, way: Way) -> Outcome {
    let row = [[100u8; 4], [100; 4], [200; 4], [200; 4]];
    let levels = Maker::new(cx, way).await?.levels(&Form::Flat(4, 4).desc(Rgba8Unorm), cast_slice(&[row; 4])).await?;
    same(&levels[1..], &[[[100; 4], [200; 4]].repeat(2).concat(), vec![150; 4]][..])
}

async fn srgb_averages_in_linear_light(cx: &Cx, way: Way) -> Outcome {
    let data = [0, 0, 0, 0, 255, 255, 255, 200];
    let levels = Maker::new(cx, way).await?.levels(&Form::Flat(2, 1).desc(Rgba8UnormSrgb), &data).await?;
    holds(levels[1][..3].iter().all(|value| value.abs_diff(188) <= 1), format_args!("{:?} is near 188", levels[1]))?;
    same(levels[1][3], 100)
}

async fn an_odd_row_drops_no_texel(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    for form in [Form::Flat(5, 1), Form::Flat(1, 5), Form::Volume(1, 1, 5)] {
        let levels = maker.levels(&form.desc(R8Unorm), &[0, 50, 100, 150, 200]).await?;
        same(&levels[1..], &[vec![40, 160], vec![100]][..])?;
    }
    same(&maker.levels(&Form::Flat(3, 1).desc(R8Unorm), &[0, 0, 255]).await?[1], &[85])
}

async fn floats_average_without_a_filtering_sampler(cx: &Cx, way: Way) -> Outcome {
    let data = [1f32, 2.0, 3.0, 6.0];
    let levels = Maker::new(cx, way).await?.levels(&Form::Flat(2, 2).desc(R32Float), cast_slice(&data)).await?;
    same(&levels[1], &3f32.to_le_bytes())
}

async fn one_colour_stays_exactly_itself(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let halves = [0x3c00u16, 0x7bff, 0xb555, 0x3c00];
    for (format, texel) in [(Rgba16Float, cast_slice(&halves)), (Rgba8UnormSrgb, &[1u8, 77, 254, 255][..])] {
        for level in maker.levels(&Form::Flat(127, 45).desc(format), &texel.repeat(127 * 45)).await? {
            same_items(&level, &texel.repeat(level.len() / texel.len()))?;
        }
    }
    // Each sRGB byte is a layer, so that a driver's curve is tried at all of them.
    let bytes = |texels: usize| (0..=255u8).flat_map(|byte| vec![byte; 4 * texels]).collect::<Vec<_>>();
    same_items(&maker.levels(&Form::Array(3, 1, 256).desc(Rgba8UnormSrgb), &bytes(3)).await?[1], &bytes(1))
}

async fn an_infinity_reaches_only_the_texels_over_it(cx: &Cx, way: Way) -> Outcome {
    let mut data = [2f32; 8 * 3];
    data[4] = f32::INFINITY;
    let levels = Maker::new(cx, way).await?.levels(&Form::Flat(8, 3).desc(R32Float), cast_slice(&data)).await?;
    let kinds =
        |level: &[u8]| pod_collect_to_vec(level).into_iter().map(|value: f32| value.round()).collect::<Vec<_>>();
    same(kinds(&levels[1]), [2.0, 2.0, f32::INFINITY, 2.0])?;
    same(kinds(&levels[2]), [2.0, f32::INFINITY])
}

async fn min_and_max_see_the_last_texel_of_an_odd_row(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let data = [0.5f32, 0.4, 0.9, 0.6, 0.1];
    for (filter, expected) in [(MipFilter::Min, [0.4, 0.1, 0.1]), (MipFilter::Max, [0.9; 3])] {
        let levels = maker.levels(&Form::Flat(5, 1).desc(R32Float).mip_filter(filter), cast_slice(&data)).await?;
        same(pod_collect_to_vec::<u8, f32>(&levels[1..].concat()), expected)?;
    }
    Ok(())
}
