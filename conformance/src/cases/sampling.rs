//! Each sampler setting, and each dimension of texture that a shader can read.

use rhi_core::Filter::{self, Linear, Nearest};
use rhi_core::{Features, Format, SamplerDesc, Texture, TextureDesc, TextureUsage, ViewDesc, ViewDimension, Wrap};

use super::probe::{SAME_BYTE, evaluate, reds};
use crate::models::sampling::{sample_chain, sample_row};
use crate::models::texel::to_linear;
use crate::*;

pub fn cases(group: &mut Group) {
    let (wraps, filters) = ([Wrap::Clamp, Wrap::Repeat, Wrap::Mirror], [Nearest, Linear]);
    let axes =
        wraps.into_iter().flat_map(|wrap| ['u', 'v', 'w'].map(|axis| filters.map(|filter| (axis, wrap, filter))));
    group.each("an_axis_wraps_by_itself", axes.flatten(), an_axis_wraps_by_itself);
    let triples = (0..8).map(|bits| [4, 2, 1].map(|bit| filters[usize::from(bits & bit != 0)]));
    group.each("the_mag_min_and_mip_filters_each_apply", triples, async |cx, [mag, min, mip]: [Filter; 3]| {
        follows_the_model(cx, SamplerDesc::nearest().filters(mag, min, mip)).await
    });
    group.each("the_level_of_detail_is_clamped", [[0u8, 1], [1, 1], [1, 32]], async |cx, [least, most]: [u8; 2]| {
        follows_the_model(cx, SamplerDesc::linear().lod(least.into(), most.into())).await
    });
    group.each("anisotropy_keeps_stripes_along_the_footprint", [2, 16], anisotropy_keeps_stripes_along_the_footprint);
    add!(
        group,
        a_fragment_stage_picks_the_level_from_its_derivatives,
        a_gather_takes_four_texels_from_the_lower_left,
        an_offset_moves_by_whole_texels,
        a_line_is_loaded_by_one_coordinate,
        an_array_is_sampled_by_layer,
        a_cube_has_its_faces_in_order_and_upright,
        a_cube_array_has_six_layers_to_a_cube,
        a_cube_may_lie_among_seven_layers,
        a_texture_is_sampled_and_read_as_storage_at_once,
        a_view_counts_levels_and_layers_from_its_own_first,
        two_levels_of_a_texture_are_bound_at_once,
        a_shader_can_ask_for_sizes_and_counts,
        a_twin_view_adds_the_srgb_curve,
        a_twin_view_removes_the_srgb_curve,
    );
}

const FILTERED: Tolerance = within(2.0, "weights and results may each have only 8 bits");

/// The reds, out of 255, that an expression reads from the texture `t` through the sampler `s`.
async fn sampled(cx: &Cx, t: (&str, &Texture), s: &SamplerDesc, expression: &str, count: u32) -> Outcome<Vec<f64>> {
    let (variable, sampler) = (format!("var t: texture_{}<f32>", t.0), cx.sampler(s)?);
    let resources = [(&*variable, t.1.into()), ("var s: sampler", (&sampler).into())];
    Ok(reds(&evaluate(cx, &resources, "f32", expression, count).await?, 255.0))
}

async fn an_axis_wraps_by_itself(cx: &Cx, (axis, wrap, filter): (char, Wrap, Filter)) -> Outcome {
    let (axis, row) = (axis as usize - 'u' as usize, [10u8, 90, 160, 250]);
    let texels: Vec<u8> = (0..64).map(|index| row[index >> (2 * axis) & 3]).collect();
    let texture = cx.texture_from(&TextureDesc::volume(Format::R8Unorm, 4, 4, 4), &texels)?;
    let mut wraps = [if wrap == Wrap::Repeat { Wrap::Clamp } else { Wrap::Repeat }; 3];
    wraps[axis] = wrap;
    let sampler = SamplerDesc::nearest().filters(filter, filter, Nearest).wrap_axes(wraps);
    let results = sampled(cx, ("3d", &texture), &sampler, "textureSampleLevel(t, s, vec3((f32(i) - 17.5) / 8), 0)", 44);
    let model = |i| sample_row(&row.map(f64::from), wrap, filter, (f64::from(i) - 17.5) / 8.0);
    let tolerance = if filter == Nearest { SAME_BYTE } else { FILTERED };
    close(&results.await?, &(0..44).map(model).collect::<Vec<_>>(), tolerance)
}

const LEVELS: [&[f64]; 3] = [&[0.0, 40.0, 200.0, 240.0], &[20.0, 160.0], &[250.0]];

fn chain(cx: &Cx) -> Outcome<Texture> {
    let texture = cx.texture(&TextureDesc::new(Format::R8Unorm, 4, 1).mips())?;
    for (mip, level) in (0..).zip(LEVELS) {
        cx.submit_write_texture(texture.mip(mip), &level.iter().map(|&red| red as u8).collect::<Vec<_>>())?;
    }
    Ok(texture)
}

async fn follows_the_model(cx: &Cx, sampler: SamplerDesc) -> Outcome {
    // APIs differ on which filter applies up to 0.5, and on which level is nearest to a half.
    let lods = [0.0, 0.75, 1.0, 1.25, 1.75, 2.0, 5.0];
    let sample = format!(
        "textureSampleLevel(t, s, vec2(0.4375, 0.5), array({})[i])",
        lods.map(|lod| format!("{lod}f")).join(", ")
    );
    let results = sampled(cx, ("2d", &chain(cx)?), &sampler, &sample, 7).await?;
    close(&results, &lods.map(|lod| sample_chain(&LEVELS, &sampler, 0.4375, lod)), FILTERED)
}

async fn drawn(cx: &Cx, texture: &Texture, sampler: &SamplerDesc, uv: &str, size: [u32; 2]) -> Outcome<Image> {
    let fragment = format!(
        "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @fragment fn main(in: Cover) -> @location(0) vec4f {{ return textureSample(t, s, {uv}); }}"
    );
    let (pipeline, target) = (cx.cover(&fragment, Format::Rgba8Unorm)?, cx.target(size[0], size[1])?);
    let group = pipeline.group(0).bind("t", texture).bind("s", &cx.sampler(sampler)?).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    cx.image(&target).await
}

async fn a_fragment_stage_picks_the_level_from_its_derivatives(cx: &Cx) -> Outcome {
    for level in LEVELS {
        let image = drawn(cx, &chain(cx)?, &SamplerDesc::nearest(), "in.uv", [level.len() as u32, 1]).await?;
        image.is(EXACT, |x, _| [level[x as usize] as u8, 0, 0, 255])?;
    }
    Ok(())
}

async fn anisotropy_keeps_stripes_along_the_footprint(cx: &Cx, anisotropy: u16) -> Outcome {
    // How many samples are taken is the GPU's choice. With one level, all lie in the same stripe.
    let texels: Vec<u8> = (0..64 * 64).map(|index| if index < 64 * 32 { 40 } else { 200 }).collect();
    let stripes = cx.texture_from(&TextureDesc::new(Format::R8Unorm, 64, 64), &texels)?;
    let uv = "vec2(in.uv.x, (in.position.y + 12) / 64 + select(0, 0.5, in.position.y > 2))";
    let image = drawn(cx, &stripes, &SamplerDesc::linear().anisotropy(anisotropy), uv, [8, 4]).await?;
    image.is(FILTERED, |_, y| [if y < 2 { 40 } else { 200 }, 0, 0, 255])
}

/// A texture whose texels hold 1, 2, 3 and so on, out of 255.
fn numbered(cx: &Cx, desc: TextureDesc, texels: u8) -> rhi_core::Result<Texture> {
    cx.texture_from(&desc, &(1..=texels).collect::<Vec<_>>())
}

async fn a_gather_takes_four_texels_from_the_lower_left(cx: &Cx) -> Outcome {
    let texture = numbered(cx, TextureDesc::new(Format::R8Unorm, 2, 2), 4)?;
    let gather = "vec4(textureGather(0, t, s, vec2(0.5))[i])";
    close(&sampled(cx, ("2d", &texture), &SamplerDesc::linear(), gather, 4).await?, &[3.0, 4.0, 2.0, 1.0], SAME_BYTE)
}

async fn an_offset_moves_by_whole_texels(cx: &Cx) -> Outcome {
    let texture = numbered(cx, TextureDesc::new(Format::R8Unorm, 4, 4), 16)?;
    let sample = "textureSampleLevel(t, s, vec2(0.375), 0, vec2(2, -1))";
    close(&sampled(cx, ("2d", &texture), &SamplerDesc::nearest(), sample, 1).await?, &[4.0], SAME_BYTE)
}

async fn a_line_is_loaded_by_one_coordinate(cx: &Cx) -> Outcome {
    let texture = numbered(cx, TextureDesc::line(Format::R8Unorm, 3), 3)?;
    let loaded = sampled(cx, ("1d", &texture), &SamplerDesc::nearest(), "textureLoad(t, i, 0)", 3).await?;
    close(&loaded, &[1.0, 2.0, 3.0], SAME_BYTE)
}

async fn an_array_is_sampled_by_layer(cx: &Cx) -> Outcome {
    // Six square layers are still an array, and so is one.
    for layers in [1, 6] {
        let texture = numbered(cx, TextureDesc::array(Format::R8Unorm, 1, 1, layers.into()), layers)?;
        let sample = "textureSampleLevel(t, s, vec2(0.5), i, 0)";
        let results = sampled(cx, ("2d_array", &texture), &SamplerDesc::linear(), sample, 8).await?;
        close(&results, &[1, 2, 3, 4, 5, 6, 7, 8].map(|number| f64::from(layers.min(number))), SAME_BYTE)?;
    }
    Ok(())
}

/// For each face, the direction of its top right texel, from the specification's table.
const TOP_RIGHT: &str =
    "array(vec3f(2, 1, -1), vec3f(-2, 1, 1), vec3f(1, 2, -1), vec3f(1, -2, 1), vec3f(1, 1, 2), vec3f(-1, 1, -2))";

async fn a_cube_has_its_faces_in_order_and_upright(cx: &Cx) -> Outcome {
    let texture = numbered(cx, TextureDesc::cube(Format::R8Unorm, 2), 24)?;
    let sample = format!("textureSampleLevel(t, s, {TOP_RIGHT}[i], 0)");
    let results = sampled(cx, ("cube", &texture), &SamplerDesc::nearest(), &sample, 6).await?;
    close(&results, &[2.0, 6.0, 10.0, 14.0, 18.0, 22.0], SAME_BYTE)
}

async fn a_cube_array_has_six_layers_to_a_cube(cx: &Cx) -> Outcome {
    cx.needs(Features::CUBE_ARRAYS)?;
    let texture = numbered(cx, TextureDesc::cube_array(Format::R8Unorm, 2, 2), 48)?;
    let sample = format!("textureSampleLevel(t, s, {TOP_RIGHT}[i % 6], i / 6, 0)");
    let results = sampled(cx, ("cube_array", &texture), &SamplerDesc::nearest(), &sample, 12).await?;
    close(&results, &(0..12).map(|layer| f64::from(4 * layer + 2)).collect::<Vec<_>>(), SAME_BYTE)
}

async fn a_cube_may_lie_among_seven_layers(cx: &Cx) -> Outcome {
    let texture = numbered(cx, TextureDesc::array(Format::R8Unorm, 1, 1, 7), 7)?;
    let cube = texture.view(&ViewDesc::new().layers(1..7).dimension(ViewDimension::Cube))?;
    let nearest = cx.sampler(&SamplerDesc::nearest())?;
    let resources = [("var t: texture_cube<f32>", (&cube).into()), ("var s: sampler", (&nearest).into())];
    let results = evaluate(cx, &resources, "f32", &format!("textureSampleLevel(t, s, {TOP_RIGHT}[i], 0)"), 6).await?;
    close(&reds(&results, 255.0), &[2.0, 3.0, 4.0, 5.0, 6.0, 7.0], SAME_BYTE)
}

async fn a_texture_is_sampled_and_read_as_storage_at_once(cx: &Cx) -> Outcome {
    let desc = TextureDesc::new(Format::R32Uint, 2, 1).usage(TextureUsage::STORAGE | TextureUsage::SAMPLED);
    let texture = cx.texture_from(&desc, &[3u32, 4])?;
    let resources = [
        ("var a: texture_storage_2d<r32uint, read>", (&texture).into()),
        ("var b: texture_2d<u32>", (&texture).into()),
    ];
    let loads = "vec4(textureLoad(a, vec2(0)).r, textureLoad(b, vec2(1, 0), 0).r, 0, 0)";
    same(evaluate(cx, &resources, "u32", loads, 1).await?, [[3.0, 4.0, 0.0, 0.0]])
}

async fn a_view_counts_levels_and_layers_from_its_own_first(cx: &Cx) -> Outcome {
    let texture = cx.texture(&TextureDesc::array(Format::R8Unorm, 2, 2, 12).mips())?;
    cx.submit_write_texture(texture.mip(1), &[1u8, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])?;
    let (level, nearest) = (ViewDesc::new().mip(1), cx.sampler(&SamplerDesc::nearest())?);
    let views = [
        (level.clone(), "2d_array", "vec2(0.5), 1", 2.0),
        (level.clone().layers(4..7), "2d_array", "vec2(0.5), 1", 6.0),
        (level.clone().layer(7), "2d", "vec2(0.5)", 8.0),
        (level.layers(2..8).dimension(ViewDimension::Cube), "cube", "vec3(0, 1, 0)", 5.0),
    ];
    for (desc, ty, place, expected) in views {
        let (variable, view) = (format!("var t: texture_{ty}<f32>"), texture.view(&desc)?);
        let resources = [(&*variable, (&view).into()), ("var s: sampler", (&nearest).into())];
        let results = evaluate(cx, &resources, "f32", &format!("textureSampleLevel(t, s, {place}, 0)"), 1).await?;
        close(&reds(&results, 255.0), &[expected], SAME_BYTE).map_err(|stop| stop.about(format!("{desc:?}")))?;
    }
    Ok(())
}

async fn two_levels_of_a_texture_are_bound_at_once(cx: &Cx) -> Outcome {
    let texture = chain(cx)?;
    let (first, second) = (texture.view(&ViewDesc::new().mip(0))?, texture.view(&ViewDesc::new().mip(1))?);
    let resources = [("var a: texture_2d<f32>", (&first).into()), ("var b: texture_2d<f32>", (&second).into())];
    let loads = "vec4u(round(255 * vec4(textureLoad(a, vec2(0), 0).r, textureLoad(b, vec2(0), 0).r, 0, 0)))";
    same(evaluate(cx, &resources, "u32", loads, 1).await?, [[LEVELS[0][0], LEVELS[1][0], 0.0, 0.0]])
}

async fn a_shader_can_ask_for_sizes_and_counts(cx: &Cx) -> Outcome {
    let texture = cx.texture(&TextureDesc::array(Format::R8Unorm, 20, 7, 3).mips())?;
    let sizes = "vec4(textureDimensions(t, 2), textureNumLayers(t), textureNumLevels(t))";
    same(
        evaluate(cx, &[("var t: texture_2d_array<f32>", (&texture).into())], "u32", sizes, 1).await?,
        [[5.0, 1.0, 3.0, 5.0]],
    )
}

async fn through_twin(cx: &Cx, format: Format, twin: Format) -> Outcome<Vec<f64>> {
    cx.needs(Features::TWIN_VIEWS)?;
    let texture = cx.texture_from(&TextureDesc::new(format, 1, 1).twin_views(), &[128u8; 4])?;
    let view = texture.view(&ViewDesc::new().format(twin))?;
    let loaded =
        evaluate(cx, &[("var t: texture_2d<f32>", (&view).into())], "f32", "textureLoad(t, vec2(0), 0)", 1).await?;
    Ok(reds(&loaded, 255.0))
}

async fn a_twin_view_adds_the_srgb_curve(cx: &Cx) -> Outcome {
    let loaded = through_twin(cx, Format::Rgba8Unorm, Format::Rgba8UnormSrgb).await?;
    close(&loaded, &[to_linear(128.0 / 255.0) * 255.0], within(1.0, "the sRGB curve may be approximated"))
}

async fn a_twin_view_removes_the_srgb_curve(cx: &Cx) -> Outcome {
    close(&through_twin(cx, Format::Bgra8UnormSrgb, Format::Bgra8Unorm).await?, &[128.0], SAME_BYTE)
}
