//! Making devices, textures, views and samplers.

use rhi_core::{Aspect, Filter, SamplerDesc, TextureUsage, ViewDesc, ViewDimension};

use super::*;

fn texture(cx: &Cx, desc: TextureDesc) -> Result<()> {
    cx.texture(&desc).map(drop)
}

fn view(cx: &Cx, texture: TextureDesc, view: ViewDesc) -> Result<()> {
    cx.texture(&texture)?.view(&view).map(drop)
}

fn sampler(cx: &Cx, desc: SamplerDesc) -> Result<()> {
    cx.sampler(&desc).map(drop)
}

fn flat() -> TextureDesc<'static> {
    TextureDesc::new(RGBA, 4, 4)
}

fn drawn() -> TextureDesc<'static> {
    TextureDesc::target(RGBA, 4, 4)
}

fn layered(layers: u32) -> TextureDesc<'static> {
    TextureDesc::array(RGBA, 4, 4, layers)
}

fn volume() -> TextureDesc<'static> {
    TextureDesc::volume(RGBA, 4, 4, 4)
}

fn seen_as(dimension: ViewDimension) -> ViewDesc {
    ViewDesc::new().dimension(dimension)
}

pub fn rows(t: &mut Table) {
    t.refuses("an_adapter_name_that_matches_none", Rule::NoAdapter, "\"abacus\"", |_| {
        let only = rhi_core::AdapterInfo::new("none", "slide rule".into(), rhi_core::AdapterKind::Other, String::new());
        rhi_core::Options::default().adapter("abacus").choose(&[only]).map(drop)
    });

    t.refuses("a_side_of_zero", Rule::InvalidSize, "[4, 0, 1]", |cx| texture(cx, TextureDesc::new(RGBA, 4, 0)));
    t.refuses("an_array_of_no_layers", Rule::InvalidSize, "[4, 4, 0]", |cx| texture(cx, layered(0)));
    t.refuses("a_texture_of_no_levels", Rule::InvalidSize, "0 levels", |cx| texture(cx, flat().mip_count(0)));
    t.refuses("a_level_below_one_texel", Rule::InvalidSize, "1 to 3", |cx| texture(cx, flat().mip_count(4)));
    t.refuses("a_line_with_levels", Rule::InvalidSize, "1 to 1", |cx| {
        texture(cx, TextureDesc::line(RGBA, 4).mip_count(2))
    });
    t.refuses("a_line_to_draw_to", Rule::InvalidSize, "1D", |cx| {
        texture(cx, TextureDesc::line(RGBA, 4).usage(TextureUsage::RENDER))
    });
    t.refuses("a_count_of_cubes_that_overflows", Rule::LimitExceeded, "layers", |cx| {
        texture(cx, TextureDesc::cube_array(RGBA, 1, u32::MAX))
    });
    t.refuses("a_texture_with_no_usage", Rule::MissingUsage, "no usage", |cx| {
        texture(cx, flat().usage(TextureUsage::empty()))
    });
    t.refuses("srgb_storage", Rule::FormatUnsupported, "STORAGE", |cx| {
        texture(cx, TextureDesc::new(Format::Rgba8UnormSrgb, 4, 4).usage(TextureUsage::STORAGE))
    });
    t.refuses("a_shared_exponent_target", Rule::FormatUnsupported, "RENDER", |cx| {
        target(cx, Format::Rgb9e5Ufloat).map(drop)
    });
    t.refuses("samples_of_a_wide_format", Rule::FormatUnsupported, "MULTISAMPLE", |cx| {
        samples(cx, Format::Rgba32Float).map(drop)
    });
    t.refuses("a_depth_volume", Rule::FormatUnsupported, "only for 2D", |cx| {
        texture(cx, TextureDesc::volume(DEPTH, 4, 4, 4))
    });
    t.refuses("a_depth_line", Rule::FormatUnsupported, "only for 2D", |cx| texture(cx, TextureDesc::line(DEPTH, 4)));
    t.refuses("a_texture_of_two_samples", Rule::SampleCount, "2 samples", |cx| texture(cx, drawn().samples(2)));
    t.refuses("a_texture_of_no_samples", Rule::SampleCount, "0 samples", |cx| texture(cx, drawn().samples(0)));
    t.refuses("samples_with_levels", Rule::SampleCount, "one level", |cx| texture(cx, drawn().samples(4).mips()));
    t.refuses("samples_in_layers", Rule::SampleCount, "one level", |cx| {
        texture(cx, layered(2).usage(TextureUsage::RENDER).samples(4))
    });
    t.refuses("samples_never_drawn_to", Rule::SampleCount, "for rendering", |cx| texture(cx, flat().samples(4)));
    t.refuses("samples_for_storage", Rule::SampleCount, "not storage", |cx| {
        texture(cx, drawn().usage(EVERY_USE).samples(4))
    });
    t.refuses("twin_views_with_no_twin", Rule::InvalidView, "no sRGB twin", |cx| {
        texture(cx, TextureDesc::new(Format::R8Unorm, 4, 4).twin_views())
    });
    t.accepts("a_volume_for_every_usage_with_levels", |cx| texture(cx, volume().usage(EVERY_USE).mips()));
    t.accepts("a_depth_cube_with_levels", |cx| texture(cx, TextureDesc::cube(BOTH, 4).mips()));
    t.accepts("a_target_that_is_never_sampled", |cx| texture(cx, drawn().usage(TextureUsage::RENDER).samples(4)));

    t.refuses("a_view_in_an_undeclared_twin", Rule::InvalidView, "twin_views", |cx| {
        view(cx, flat(), ViewDesc::new().format(Format::Rgba8UnormSrgb))
    });
    t.refuses("a_view_in_another_format", Rule::InvalidView, "R32Uint", |cx| {
        view(cx, flat(), ViewDesc::new().format(Format::R32Uint))
    });
    t.refuses("a_view_of_a_missing_aspect", Rule::InvalidView, "no Stencil", |cx| {
        view(cx, TextureDesc::new(DEPTH, 4, 4), ViewDesc::new().aspect(Aspect::Stencil))
    });
    t.refuses("a_view_past_the_last_level", Rule::OutOfBounds, "levels 1..2", |cx| {
        view(cx, flat(), ViewDesc::new().mip(1))
    });
    t.refuses("a_view_of_no_levels", Rule::OutOfBounds, "levels 0..0", |cx| {
        view(cx, flat(), ViewDesc::new().mips(0..0))
    });
    t.refuses("a_view_of_the_largest_level_number", Rule::OutOfBounds, "levels", |cx| {
        view(cx, flat(), ViewDesc::new().mip(u32::MAX))
    });
    t.refuses("a_view_past_the_last_layer", Rule::OutOfBounds, "layers 1..3", |cx| {
        view(cx, layered(2), ViewDesc::new().layers(1..3))
    });
    t.refuses("a_view_of_no_layers", Rule::OutOfBounds, "layers 1..1", |cx| {
        view(cx, layered(2), ViewDesc::new().layers(1..1))
    });
    t.refuses("a_slice_past_its_levels_depth", Rule::OutOfBounds, "has 2", |cx| {
        view(cx, volume().usage(TextureUsage::RENDER).mips(), ViewDesc::new().mip(1).layer(2))
    });
    t.refuses("a_slice_to_sample", Rule::MissingUsage, "RENDER", |cx| view(cx, volume(), ViewDesc::new().layer(1)));
    t.refuses("a_flat_view_of_two_layers", Rule::InvalidView, "as D2.", |cx| {
        view(cx, layered(2), seen_as(ViewDimension::D2))
    });
    t.refuses("an_array_seen_as_a_volume", Rule::InvalidView, "as D3", |cx| {
        view(cx, layered(1), seen_as(ViewDimension::D3))
    });
    t.refuses("a_volume_seen_as_an_array", Rule::InvalidView, "as D2Array", |cx| {
        view(cx, volume(), seen_as(ViewDimension::D2Array))
    });
    t.refuses("samples_seen_as_an_array", Rule::InvalidView, "as D2Array", |cx| {
        view(cx, drawn().samples(4), seen_as(ViewDimension::D2Array))
    });
    t.refuses("a_cube_of_five_faces", Rule::InvalidView, "5 layers", |cx| {
        view(cx, layered(5), seen_as(ViewDimension::Cube))
    });
    t.refuses("a_cube_that_is_not_square", Rule::InvalidView, "[4, 2, 6]", |cx| {
        view(cx, TextureDesc::array(RGBA, 4, 2, 6), seen_as(ViewDimension::Cube))
    });
    t.refuses("a_cube_array_of_seven_faces", Rule::InvalidView, "7 layers", |cx| {
        view(cx, layered(7), seen_as(ViewDimension::CubeArray))
    });
    t.accepts("a_view_that_names_the_only_aspect", |cx| {
        view(cx, TextureDesc::target(DEPTH, 4, 4), ViewDesc::new().aspect(Aspect::Depth))
    });
    t.accepts("a_view_of_one_aspect_of_a_target", |cx| {
        view(cx, TextureDesc::target(BOTH, 4, 4).samples(4), ViewDesc::new().aspect(Aspect::Stencil))
    });
    t.accepts("a_view_of_a_whole_volume_target", |cx| {
        view(cx, volume().usage(TextureUsage::RENDER).mips(), ViewDesc::new())
    });

    t.refuses("a_negative_level_of_detail", Rule::InvalidSampler, "-1.0", |cx| {
        sampler(cx, SamplerDesc::linear().lod(-1.0, 1.0))
    });
    t.refuses("a_falling_range_of_detail", Rule::InvalidSampler, "[2.0, 1.0]", |cx| {
        sampler(cx, SamplerDesc::linear().lod(2.0, 1.0))
    });
    t.refuses("a_level_of_detail_that_is_no_number", Rule::InvalidSampler, "NaN", |cx| {
        sampler(cx, SamplerDesc::linear().lod(0.0, f32::NAN))
    });
    t.refuses("an_anisotropy_of_zero", Rule::InvalidSampler, "is 0", |cx| {
        sampler(cx, SamplerDesc::linear().anisotropy(0))
    });
    t.refuses("an_anisotropy_past_sixteen", Rule::InvalidSampler, "is 17", |cx| {
        sampler(cx, SamplerDesc::linear().anisotropy(17))
    });
    t.refuses("anisotropy_with_a_nearest_filter", Rule::InvalidSampler, "linear filters", |cx| {
        sampler(cx, SamplerDesc::linear().filters(Filter::Linear, Filter::Linear, Filter::Nearest).anisotropy(2))
    });
    t.accepts("an_endless_range_of_detail", |cx| sampler(cx, SamplerDesc::linear().lod(0.0, f32::INFINITY)));

    add!(t.0, compressed_textures_keep_to_whole_blocks_in_2d, a_storage_texture_has_no_srgb_view);
}

async fn compressed_textures_keep_to_whole_blocks_in_2d(cx: &Cx) -> Outcome {
    let format = Format::Bc1RgbaUnorm;
    cx.needs(format.required_features())?;
    cx.refused_naming(texture(cx, TextureDesc::new(format, 6, 4)), Rule::InvalidSize, &["4x4", "6x4"])?;
    cx.refused(texture(cx, TextureDesc::volume(format, 4, 4, 4)), Rule::FormatUnsupported)?;
    let blocks = cx.texture(&TextureDesc::new(format, 8, 8))?;
    cx.refused(blocks.mip(0).rect(2, 0, 4, 4).read().await, Rule::Misaligned)?;
    cx.refused(blocks.mip(0).rect(0, 0, 4, 6).read().await, Rule::Misaligned)
}

async fn a_storage_texture_has_no_srgb_view(cx: &Cx) -> Outcome {
    cx.needs(rhi_core::Features::TWIN_VIEWS)?;
    let stored = flat().usage(TextureUsage::STORAGE).twin_views();
    cx.refused(view(cx, stored, ViewDesc::new().format(Format::Rgba8UnormSrgb)), Rule::MissingUsage)
}
