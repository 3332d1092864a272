//! Drawing to any level, layer, face or slice, and to nothing else.

use rhi_core::{
    Features, Format, FormatCaps, RenderPassDesc, Result, Texture, TextureDesc, TextureUsage, TextureView, ViewDesc,
};

use super::probe::EVERY_USE;
use super::shaders::{BLIT, SOLID_GREEN};
use crate::*;

pub fn cases(group: &mut Group) {
    let places = [Kind::Array, Kind::Cube, Kind::Volume].map(|kind| [(kind, 0, 3), (kind, 1, 1)]);
    group.each("a_draw_reaches_only_its_level_and_layer", places.into_iter().flatten(), a_draw_reaches_only_its_place);
    group.each("two_layers_are_drawn_at_once", [Kind::Array, Kind::Volume], two_layers_are_drawn_at_once);
    group.each("a_discard_zeroes_only_its_layer", [Kind::Array, Kind::Volume], a_discard_zeroes_only_its_layer);
    add!(
        group,
        one_level_is_drawn_from_another,
        a_resolve_reaches_a_level_and_layer,
        depth_is_drawn_to_one_layer,
        a_twin_view_encodes_what_is_drawn,
        a_storage_texture_is_drawn_to_through_its_srgb_twin,
        multisampled_textures_are_copied,
        a_copy_moves_texels_between_a_volume_and_an_array,
        a_copy_between_twins_keeps_the_bytes,
    );
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Array,
    Cube,
    Volume,
}

const FORMAT: Format = Format::Rgba8Unorm;
const DRAWN: TextureUsage = TextureUsage::RENDER.union(TextureUsage::SAMPLED);

/// Two levels of 4x4 in six layers, all red.
fn red_stack(cx: &Cx, kind: Kind) -> Result<Texture> {
    let desc = match kind {
        Kind::Array => TextureDesc::array(FORMAT, 4, 4, 6),
        Kind::Cube => TextureDesc::cube(FORMAT, 4),
        Kind::Volume => TextureDesc::volume(FORMAT, 4, 4, 6),
    };
    let texture = cx.texture(&desc.usage(DRAWN).mip_count(2))?;
    for mip in 0..2 {
        let texels = texture.shape().mip_size(mip).iter().product::<u32>();
        cx.submit_write_texture(texture.mip(mip), &vec![RED; texels as usize])?;
    }
    Ok(texture)
}

fn place(texture: &Texture, mip: u32, layer: u32) -> Result<TextureView> {
    texture.view(&ViewDesc::new().mip(mip).layer(layer))
}

/// Fails unless a stack is red but for `changes`, each a level, a layer and its colour.
async fn is_red_but(cx: &Cx, texture: &Texture, changes: &[(u32, u32, Rgba)]) -> Outcome {
    for mip in 0..2 {
        for layer in 0..texture.shape().mip_size(mip)[2] {
            let color =
                changes.iter().find(|change| (change.0, change.1) == (mip, layer)).map_or(RED, |change| change.2);
            let image = cx.image_at(texture, mip, layer).await?;
            image.is_all(color).map_err(|stop| stop.about(format_args!("level {mip}, layer {layer}")))?;
        }
    }
    Ok(())
}

async fn a_draw_reaches_only_its_place(cx: &Cx, (kind, mip, layer): (Kind, u32, u32)) -> Outcome {
    let (pipeline, texture) = (cx.cover(SOLID_GREEN, FORMAT)?, red_stack(cx, kind)?);
    cx.render(place(&texture, mip, layer)?.loaded(), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    is_red_but(cx, &texture, &[(mip, layer, GREEN)]).await
}

async fn two_layers_are_drawn_at_once(cx: &Cx, kind: Kind) -> Outcome {
    let texture = red_stack(cx, kind)?;
    let (first, second) = (place(&texture, 0, 4)?, place(&texture, 0, 1)?);
    cx.render(RenderPassDesc::new().color(first.cleared(unit(GREEN))).color(second.cleared(unit(BLUE))), |_| {})?;
    is_red_but(cx, &texture, &[(0, 4, GREEN), (0, 1, BLUE)]).await
}

async fn a_discard_zeroes_only_its_layer(cx: &Cx, kind: Kind) -> Outcome {
    let texture = red_stack(cx, kind)?;
    cx.render(place(&texture, 0, 2)?.cleared(unit(GREEN)).discard(), |_| {})?;
    is_red_but(cx, &texture, &[(0, 2, ZERO)]).await
}

async fn one_level_is_drawn_from_another(cx: &Cx) -> Outcome {
    let (blit, texture) = (cx.cover(BLIT, FORMAT)?, cx.texture(&TextureDesc::target(FORMAT, 4, 4).mips())?);
    cx.submit_write_texture(&texture, &[BLUE; 16])?;
    let group = blit.group(0).bind("source", &place(&texture, 0, 0)?).build()?;
    cx.render(place(&texture, 1, 0)?.loaded(), |pass| _ = pass.pipeline(&blit).group(&group).draw(0..3))?;
    cx.image_at(&texture, 1, 0).await?.is_all(BLUE)
}

async fn a_resolve_reaches_a_level_and_layer(cx: &Cx) -> Outcome {
    let (samples, texture) = (cx.texture(&TextureDesc::target(FORMAT, 2, 2).samples(4))?, red_stack(cx, Kind::Array)?);
    cx.render(samples.cleared(unit(GREEN)).resolve(&place(&texture, 1, 4)?), |_| {})?;
    is_red_but(cx, &texture, &[(1, 4, GREEN)]).await
}

async fn depth_is_drawn_to_one_layer(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Depth32Float, FormatCaps::COPY_SOURCE)?;
    let shadows = cx.texture(&TextureDesc::array(Format::Depth32Float, 2, 2, 3).usage(DRAWN).mips())?;
    cx.render(place(&shadows, 1, 1)?.cleared_depth(0.5), |_| {})?;
    same(shadows.mip(1).read().values::<f32>().await?, [0.0, 0.5, 0.0])?;
    same(shadows.read().values::<f32>().await?, [0.0; 12])
}

async fn drawn_through_twin(cx: &Cx, usage: TextureUsage) -> Outcome {
    cx.needs(Features::TWIN_VIEWS)?;
    let texture = cx.texture(&TextureDesc::new(FORMAT, 1, 1).usage(usage).twin_views())?;
    let view = texture.view(&ViewDesc::new().format(Format::Rgba8UnormSrgb))?;
    let pipeline = cx.cover("@fragment fn main() -> @location(0) vec4f { return vec4f(0.5); }", view.format())?;
    cx.render(view.loaded(), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&texture).await?.has_near(0, 0, [188, 188, 188, 128], within(1.0, "both values lie between two codes"))
}

async fn a_twin_view_encodes_what_is_drawn(cx: &Cx) -> Outcome {
    drawn_through_twin(cx, DRAWN).await
}

async fn a_storage_texture_is_drawn_to_through_its_srgb_twin(cx: &Cx) -> Outcome {
    drawn_through_twin(cx, EVERY_USE).await
}

async fn multisampled_textures_are_copied(cx: &Cx) -> Outcome {
    let desc = TextureDesc::target(FORMAT, 2, 2).samples(4);
    let (source, copy, resolved) = (cx.texture(&desc)?, cx.texture(&desc)?, cx.target(2, 2)?);
    cx.render(source.cleared(unit(BLUE)), |_| {})?;
    cx.record(|encoder| encoder.copy_texture(&source, &copy))?;
    cx.render(copy.loaded().resolve(&resolved), |_| {})?;
    cx.image(&resolved).await?.is_all(BLUE)
}

async fn a_copy_moves_texels_between_a_volume_and_an_array(cx: &Cx) -> Outcome {
    let (array, volume) = (TextureDesc::array(FORMAT, 2, 2, 3), TextureDesc::volume(FORMAT, 2, 2, 3));
    let (first, middle, last) = (cx.texture_from(&array, &pattern(48))?, cx.texture(&volume)?, cx.texture(&array)?);
    cx.record(|encoder| {
        encoder.copy_texture(first.mip(0).layers(0..2), middle.mip(0).layers(1..3))?;
        encoder.copy_texture(&middle, &last)
    })?;
    same_items(&last.read().await?, &[&[0; 16], &pattern(32)[..]].concat())
}

async fn a_copy_between_twins_keeps_the_bytes(cx: &Cx) -> Outcome {
    let source = cx.texture_from(&TextureDesc::new(FORMAT, 2, 2), &pattern(16))?;
    let copy = cx.texture(&TextureDesc::new(Format::Rgba8UnormSrgb, 2, 2))?;
    cx.record(|encoder| encoder.copy_texture(&source, &copy))?;
    same_items(&copy.read().await?, &pattern(16))
}
