//! Every format, dimension and size, against the reference.

use proptest::prelude::*;
use proptest::sample::select;
use rhi_core::Format::{R8Unorm, R32Float, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float};
use rhi_core::{Encoding, FormatCaps, ViewDesc};

use super::*;

pub fn cases(group: &mut Group) {
    group.each("a_format_matches_the_reference", reference::formats(), a_format_matches_the_reference);
    group.each("every_dimension_matches_the_reference", WAYS, every_dimension_matches_the_reference);
    group.each("tiles_meet_without_a_seam", [Way::Native, Way::Portable], tiles_meet_without_a_seam);
    let large = [Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float];
    group.each("a_large_texture_matches_the_reference", large, a_large_texture_matches_the_reference);
    group.each("any_size_is_within_2_of_255", WAYS, any_size_is_within_2_of_255);
    group.each("min_and_max_are_exact_at_any_size", WAYS, min_and_max_are_exact_at_any_size);
    add!(group, the_cpu_filter_matches_the_reference_in_every_format);
}

async fn a_format_matches_the_reference(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::SAMPLE)?;
    for way in GPU_WAYS {
        let maker = Maker::new(cx, way).await?;
        let form = Form::Flat(27, 14);
        if maker.cx.format_caps(format).is_empty() {
            continue;
        }
        // OpenGL cannot copy these out whole.
        if format.encoding() == Encoding::Snorm || format == Format::Rgb9e5Ufloat {
            let data = Layout::of(format).noise(form.size(), 1);
            let mut levels = load_levels(&maker.cx, &maker.cx.texture_from(&form.desc(format), &data)?).await?;
            levels[0] = Layout::of(format).decode(&data);
            match_reference(format, form, MipFilter::Average, &levels, 2.0)?;
        } else {
            maker.check(format, form, MipFilter::Average, 1).await?;
        }
    }
    Ok(())
}

/// Every level of a 2D texture, as a shader sees it.
async fn load_levels(cx: &Cx, texture: &Texture) -> Outcome<Vec<Vec<Texel>>> {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> texels: array<vec4f>;
        @compute @workgroup_size(1) fn load(@builtin(global_invocation_id) at: vec3u) {
            texels[at.y * textureDimensions(image).x + at.x] = textureLoad(image, at.xy, 0);
        }",
    )?;
    let mut levels = Vec::new();
    for mip in 0..texture.shape().mip_count {
        let [width, height, _] = texture.shape().mip_size(mip);
        let (view, texels) =
            (texture.view(&ViewDesc::new().mip(mip))?, cx.storage(&vec![[0f32; 4]; (width * height) as usize])?);
        let group = pipeline.group(0).bind("image", &view).bind("texels", &texels).build()?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(width, height, 1))?;
        levels.push(texels.read().values::<[f32; 4]>().await?.into_iter().map(|texel| texel.map(f64::from)).collect());
    }
    Ok(levels)
}

async fn the_cpu_filter_matches_the_reference_in_every_format(cx: &Cx) -> Outcome {
    let maker = Maker::new(cx, Way::Cpu).await?;
    for format in reference::formats() {
        maker.check(format, Form::Array(27, 14, 2), MipFilter::Average, 2).await?;
    }
    // This one is cut into bands, which cross from slice to slice.
    maker.check(R8Unorm, Form::Volume(150, 70, 15), MipFilter::Average, 2).await
}

async fn every_dimension_matches_the_reference(cx: &Cx, way: Way) -> Outcome {
    use Form::*;
    let maker = Maker::new(cx, way).await?;
    let forms = [Array(13, 9, 1), Array(70, 9, 3), Cube(13), Volume(8, 8, 4), Volume(7, 2, 13), Cubes(10, 2)];
    for form in forms {
        if matches!(form, Cubes(..)) {
            cx.needs(Features::CUBE_ARRAYS)?;
        }
        maker.check(Rgba8UnormSrgb, form, MipFilter::Average, 3).await?;
        maker.check(R32Float, form, MipFilter::Max, 4).await?;
    }
    Ok(())
}

/// Floats show a wrong weight that 8 bits would round away. Each side is odd at another level.
async fn tiles_meet_without_a_seam(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let long = [64, 65, 66, 127, 130, 132, 136, 144, 160, 192, 1023, 1080, 4095, 4096, 8191];
    for form in long.into_iter().flat_map(|side| [Form::Flat(side, 3), Form::Flat(2, side)]) {
        maker.check(R32Float, form, MipFilter::Average, 5).await?;
    }
    // 64x1080 takes tall tiles, side by side.
    for form in [Form::Flat(64, 1080), Form::Flat(128, 192), Form::Flat(255, 135), Form::Array(127, 127, 20)] {
        maker.check(R32Float, form, MipFilter::Average, 6).await?;
    }
    Ok(())
}

/// These are large enough to be read with bilinear taps, and to be uploaded outside the batch.
async fn a_large_texture_matches_the_reference(cx: &Cx, format: Format) -> Outcome {
    let maker = Maker::new(cx, Way::Native).await?;
    for form in [Form::Flat(512, 256), Form::Flat(4096, 16), Form::Array(480, 138, 2)] {
        maker.check(format, form, MipFilter::Average, 7).await?;
    }
    Ok(())
}

fn any_form() -> impl Strategy<Value = Form> {
    prop_oneof![
        3 => (1..140u32, 1..140u32).prop_map(|(width, height)| Form::Flat(width, height)),
        1 => (1..3000u32, 1..4u32).prop_map(|(width, height)| Form::Flat(width, height)),
        1 => (1..20u32, 1..20u32, 1..12u32).prop_map(|(width, height, depth)| Form::Volume(width, height, depth)),
    ]
}

async fn any_size_is_within_2_of_255(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let inputs = (select(&[Rgba8Unorm, Rgba8UnormSrgb]), any_form(), any::<u64>());
    cx.property(inputs, async |(format, form, seed)| maker.check(format, form, MipFilter::Average, seed).await).await
}

async fn min_and_max_are_exact_at_any_size(cx: &Cx, way: Way) -> Outcome {
    let maker = Maker::new(cx, way).await?;
    let inputs = (select(&[MipFilter::Min, MipFilter::Max]), any_form(), any::<u64>());
    cx.property(inputs, async |(filter, form, seed)| maker.check(R32Float, form, filter, seed).await).await
}
