//! Straight alpha and cut-outs.

use rhi_core::Format::{R8Unorm, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float, Rgba32Float};

use super::*;

pub fn cases(group: &mut Group) {
    group.each("only_declared_alpha_weighs_colour", WAYS, only_declared_alpha_weighs_colour);
    group.each("straight_alpha_matches_the_reference", WAYS, straight_alpha_matches_the_reference);
    group.each("a_quarter_cut_out_stays_a_quarter", WAYS, a_quarter_cut_out_stays_a_quarter);
    group.each("each_layer_keeps_its_own_coverage", WAYS, each_layer_keeps_its_own_coverage);
    group.each("a_cut_out_keeps_its_most_opaque_texels", WAYS, a_cut_out_keeps_its_most_opaque_texels);
    add!(group, a_format_without_alpha_counts_as_opaque);
}

async fn only_declared_alpha_weighs_colour(cx: &Cx, way: Way) -> Outcome {
    let (maker, plain) = (Maker::new(cx, way).await?, Form::Flat(2, 2).desc(Rgba8Unorm));
    let straight = plain.mip_filter(MipFilter::StraightAlpha);
    let one_red = [[255, 0, 0, 255], [0; 4], [0; 4], [0; 4]].concat();
    same(&maker.levels(&straight, &one_red).await?[1], &[255, 0, 0, 64])?;
    same(&maker.levels(&plain, &one_red).await?[1], &[64, 0, 0, 64])?;
    // A sampler blends transparent texels with their neighbours, so those keep their colour too.
    let transparent = [[0, 200, 0, 0], [0, 100, 0, 0]].repeat(2).concat();
    same(&maker.levels(&straight, &transparent).await?[1], &[0, 150, 0, 0])
}

async fn straight_alpha_matches_the_reference(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    for form in [Form::Flat(135, 70), Form::Volume(7, 6, 5)] {
        maker.check(Rgba32Float, form, MipFilter::StraightAlpha, 8).await?;
    }
    Ok(())
}

/// Checks that in each layer of each level, the number of texels that pass is the nearest to the first level's share.
async fn coverage_holds(maker: &Maker, format: Format, form: Form, threshold: f32, data: &[u8]) -> Outcome {
    let levels = maker.levels(&form.desc(format).mip_filter(MipFilter::Cutout(threshold)), data).await?;
    let layers = if form.axes() == 3 { 1 } else { form.size()[2] as usize };
    let mut shares = Vec::new();
    for (mip, level) in levels.iter().enumerate() {
        let texels = Layout::of(format).decode(level);
        for (layer, texels) in texels.chunks(texels.len() / layers).enumerate() {
            let passing = texels.iter().filter(|texel| texel[3] as f32 >= threshold).count() as f64;
            shares.extend((mip == 0).then_some(passing / texels.len() as f64));
            let wanted = shares[layer] * texels.len() as f64;
            let claim =
                format!("{passing} texels of {format:?} {form:?} pass in level {mip} of layer {layer}, near {wanted}");
            holds((passing - wanted).abs() <= 0.501, claim)?;
        }
    }
    Ok(())
}

async fn a_quarter_cut_out_stays_a_quarter(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    // Averaged, the first two are one flat alpha, which no scaling could leave a quarter covered.
    let patterns: [fn(u32, u32) -> bool; 3] = [|x, y| x % 2 + y % 2 == 0, |x, _| x % 4 == 0, |x, y| x.max(y) < 32];
    for covers in patterns {
        let data: Vec<u8> = (0..64 * 64).flat_map(|at| [0, 255, 0, 255 * u8::from(covers(at % 64, at / 64))]).collect();
        same(data.iter().skip(3).step_by(4).filter(|alpha| **alpha == 255).count(), 64 * 64 / 4)?;
        for threshold in [0.1, 0.5, 1.0] {
            coverage_holds(&maker, Rgba8UnormSrgb, Form::Flat(64, 64), threshold, &data).await?;
        }
    }
    Ok(())
}

async fn each_layer_keeps_its_own_coverage(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let rows = [
        (Rgba8Unorm, Form::Array(301, 230, 2), 0.8),
        (Rgba16Float, Form::Cube(19), 0.3),
        (Rgba32Float, Form::Volume(9, 12, 21), 0.35),
        (Rgba8Unorm, Form::Flat(3, 2), 128.0 / 255.0),
    ];
    for (format, form, threshold) in rows {
        coverage_holds(&maker, format, form, threshold, &Layout::of(format).noise(form.size(), 9)).await?;
    }
    Ok(())
}

async fn a_cut_out_keeps_its_most_opaque_texels(cx: &Cx, way: Way) -> Outcome {
    let (maker, desc) =
        (Maker::new(cx, way).await?, Form::Flat(8, 1).desc(Rgba8Unorm).mip_filter(MipFilter::Cutout(0.5)));
    let red = |alpha| if alpha == 0 { [0; 4] } else { [255, 0, 0, alpha] };
    // Two of eight pass. The averages are 70, 0, 100 and 20, so the third must, and alone.
    let levels = maker.levels(&desc, &[140, 0, 0, 0, 200, 0, 20, 20].map(red).concat()).await?;
    // Alphas below the cut scale with it, by 128 / 100.
    same(&levels[1], &[90, 0, 128, 26].map(red).concat())?;
    let opaque = maker.levels(&desc, &[red(255); 8].concat()).await?;
    same(opaque[1..].concat(), [red(255); 7].concat())
}

async fn a_format_without_alpha_counts_as_opaque(cx: &Cx) -> Outcome {
    for (way, filter) in
        [Way::Native, Way::Cpu].map(|way| [(way, MipFilter::StraightAlpha), (way, MipFilter::Cutout(0.5))]).concat()
    {
        let levels =
            Maker::new(cx, way).await?.levels(&Form::Flat(2, 1).desc(R8Unorm).mip_filter(filter), &[10, 30]).await?;
        same(&levels[1], &[20])?;
    }
    Ok(())
}
