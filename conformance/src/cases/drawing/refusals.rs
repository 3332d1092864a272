//! Bad input names the resource and the fix, and changes nothing.

use rhi_core::draw::{Indices, Instances, TargetDesc};
use rhi_core::{Format, PixelLayout, Pixels, Rule, SamplerDesc, TextureOptions};

use super::{Row, TEXTURED, row_of};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        bad_attributes_are_refused_and_the_old_data_stays,
        bad_geometry_is_refused_and_the_pass_carries_on,
        bad_names_are_refused_and_the_pass_carries_on,
        bad_pixels_and_sizes_are_refused_and_the_old_ones_stay,
        another_renderers_objects_are_refused,
    );
}

/// Fails unless `result` is refused under `rule`, in text that has each of `words`.
#[track_caller]
fn refused<T>(cx: &Cx, result: rhi_core::Result<T>, rule: Rule, words: &[&str]) -> Outcome {
    cx.refused_naming(result, rule, words).map(drop)
}

async fn bad_attributes_are_refused_and_the_old_data_stays(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 1)?;
    let mut mesh = row.mesh(&[GREEN])?;
    refused(cx, mesh.set("colour", &[RED; 3]), Rule::VertexLayout, &["\"mesh\"", "`colour`", "Did you mean `color`?"])?;
    refused(
        cx,
        mesh.set("position", &[0.0f32; 5]),
        Rule::DataSize,
        &["\"mesh\"", "`position`", "5 numbers", "2 numbers"],
    )?;
    refused(cx, mesh.set("position", &[[0i32; 2]; 3]), Rule::VertexLayout, &["\"mesh\"", "vec2<f32>", "i32"])?;
    refused(cx, mesh.set("color", &[[0u8; 3]; 3]), Rule::VertexLayout, &["`color`", "3 of u8"])?;
    refused(
        cx,
        mesh.set_interleaved(["position", "color"], &[[0.0f32; 5]; 6]),
        Rule::VertexLayout,
        &["24 bytes", "has 20"],
    )?;
    refused(cx, mesh.set_interleaved(["position", "color"], &[0.0f32; 7]), Rule::DataSize, &["24 bytes", "28 bytes"])?;
    refused(cx, mesh.set_interleaved(["color", "color"], &[0.0f32; 8]), Rule::VertexLayout, &["twice"])?;
    refused(cx, mesh.set_interleaved([""; 0], &[0.0f32; 8]), Rule::VertexLayout, &["no attribute"])?;
    let mut structs = row.colored.vertices().with_interleaved(["position", "color"], &[0.0f32; 6])?;
    refused(cx, structs.set("color", &[RED]), Rule::VertexLayout, &["`color` is interleaved with `position`"])?;
    row.draw(|pass| Ok(_ = pass.draw(&row.colored, &mesh)?))?;
    row.shows(cx, &[GREEN]).await
}

async fn bad_geometry_is_refused_and_the_pass_carries_on(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let (program, mut mesh) = (&row.colored, row.mesh(&[RED])?);
    let mut indices = row.gpu.indices(&[3, 4, 5])?.label("faces");
    let bare = program.vertices().label("bare").with("position", &row.over([0]))?;
    refused(cx, indices.set(&[0, -1]), Rule::OutOfBounds, &["\"faces\"", "position 1"])?;
    row.draw(|pass| {
        pass.draw(program, &mesh)?;
        refused(
            cx,
            pass.draw(program, (&mesh, &indices)),
            Rule::DrawRange,
            &["\"faces\"", "is 5", "\"mesh\" has 3", "6 vertices"],
        )?;
        refused(cx, pass.draw(program, (&mesh, 0..4)), Rule::DrawRange, &["\"mesh\"", "0..4", "0..3"])?;
        refused(cx, pass.draw(program, (&mesh, 0..3, 0..3)), Rule::DuplicateBinding, &["a range twice"])?;
        refused(cx, pass.draw(program, &bare), Rule::MissingBuffer, &["\"bare\"", "`color`", "set("])?;
        refused(cx, pass.draw(program, (0..3, Instances(0..1))), Rule::MissingBuffer, &["`position`"])?;
        refused(cx, pass.draw(program, (&mesh, &bare)), Rule::VertexLayout, &["\"mesh\"", "`position`", "\"bare\""])?;
        refused(
            cx,
            pass.draw(program, (&mesh, &row.gpu.indices(&[0, Indices::RESTART, 1])?)),
            Rule::DrawRange,
            &["RESTART"],
        )?;
        mesh.set("position", &row.over([0, 1]))?;
        refused(cx, pass.draw(program, &mesh), Rule::DataSize, &["\"mesh\"", "`position` has 6", "`color` has 3"])?;
        mesh.set("color", &[GREEN; 6])?;
        refused(cx, pass.draw(program, (&mesh, &indices, 1..4)), Rule::DrawRange, &["\"faces\"", "1..4"])?;
        Ok(_ = pass.draw(program, (&mesh, &indices))?)
    })?;
    row.shows(cx, &[RED, GREEN]).await
}

async fn bad_names_are_refused_and_the_pass_carries_on(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let program = row.gpu.program(TEXTURED)?.label("spots");
    let (mut spot, image) = (row.spot(&program)?, row.gpu.image(row_of(&[BLUE]), TextureOptions::data())?);
    let alien = row.gpu.program(&TEXTURED.replace("x: f32, width: f32", "width: f32, x: f32"))?.uniforms("spot")?;
    let nearest = row.gpu.sampler(&SamplerDesc::nearest())?;
    let (picture, taps) = (("picture", &image), ("taps", &nearest));
    refused(cx, program.uniforms("spots"), Rule::UnknownBinding, &["Did you mean `spot`?"])?;
    refused(cx, program.slot("tap"), Rule::UnknownBinding, &["Did you mean `taps`?"])?;
    row.draw(|pass| {
        pass.draw(&program, (&spot, picture, taps, 0..3))?;
        let words = ["\"spots\"", "`pictrue`", "Did you mean `picture`?"];
        refused(cx, pass.draw(&program, (&spot, ("pictrue", &image), taps, 0..3)), Rule::UnknownBinding, &words)?;
        pass.draw(&program, (&spot, picture, taps, 0..3))?;
        refused(
            cx,
            pass.draw(&program, (&spot, ("unused", &image), taps, 0..3)),
            Rule::MissingBinding,
            &["`picture`"],
        )?;
        refused(cx, pass.draw(&program, (&spot, picture, 0..3)), Rule::MissingBinding, &["`taps`", "(\"taps\", "])?;
        refused(
            cx,
            pass.draw(&program, (picture, taps, 0..3)),
            Rule::MissingBinding,
            &["`spot`", "uniforms(\"spot\")"],
        )?;
        refused(cx, pass.draw(&program, (&spot, picture, taps, taps, 0..3)), Rule::DuplicateBinding, &["`taps`"])?;
        refused(
            cx,
            pass.draw(&program, (&alien, picture, taps, 0..3)),
            Rule::BindingType,
            &["`spot`", "another type"],
        )?;
        refused(cx, pass.draw(&program, (&spot, picture, ("taps", &image), 0..3)), Rule::BindingType, &["`taps`"])?;
        refused(cx, pass.draw(&program, (&spot, picture, taps)), Rule::DrawRange, &["0..3"])?;
        spot.set("x", 1.0f32)?;
        Ok(_ = pass.draw(&program, (&spot, picture, taps, ("unused", &image), 0..3))?)
    })?;
    row.shows(cx, &[BLUE, BLUE]).await
}

async fn bad_pixels_and_sizes_are_refused_and_the_old_ones_stay(cx: &Cx) -> Outcome {
    let mut row = Row::new(cx, 1)?;
    let (program, taps) = (row.gpu.program(TEXTURED)?, row.gpu.sampler(&SamplerDesc::nearest())?);
    let mut image = row.gpu.image(row_of(&[RED]), TextureOptions::data().label("flag"))?;
    image.set(row_of(&[GREEN]))?;
    refused(
        cx,
        image.set(Pixels::new(2, 2, PixelLayout::Rgba, &[0u8; 15])),
        Rule::DataSize,
        &["\"flag\"", "16", "15"],
    )?;
    refused(cx, image.set(row_of(&[])), Rule::InvalidSize, &["\"flag\""])?;
    refused(cx, row.target.resize(0, 4), Rule::InvalidSize, &[])?;
    refused(
        cx,
        row.gpu.target(&TargetDesc::new(1, 1).format(Format::Depth32Float)),
        Rule::InvalidAttachment,
        &["depth_format"],
    )?;
    row.draw(|pass| Ok(_ = pass.draw(&program, (&row.spot(&program)?, ("picture", &image), ("taps", &taps), 0..3))?))?;
    row.shows(cx, &[GREEN]).await
}

async fn another_renderers_objects_are_refused(cx: &Cx) -> Outcome {
    let (row, other) = (Row::new(cx, 1)?, Row::new(cx, 1)?);
    let mesh = row.mesh(&[RED])?;
    refused(
        cx,
        row.gpu.frame().texture(&other.gpu.empty_image(TextureOptions::data())?),
        Rule::ForeignObject,
        &["image"],
    )?;
    row.draw(|pass| {
        refused(cx, pass.draw(&other.colored, &mesh), Rule::ForeignObject, &["program"])?;
        refused(cx, pass.draw(&row.colored, &other.mesh(&[RED])?), Rule::ForeignObject, &["\"mesh\""])?;
        refused(cx, pass.draw(&row.colored, (&mesh, &other.gpu.indices(&[0])?)), Rule::ForeignObject, &["indices"])
    })
}
