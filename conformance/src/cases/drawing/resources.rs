//! Each kind of resource, in a draw.

use rhi_core::draw::{Indices, Instances, TargetDesc};
use rhi_core::{
    Blend, BufferUsage, Color, Compare, Format, IndexFormat, Indirect, PixelLayout, Pixels, RenderPipelineDesc,
    SamplerDesc, TextureOptions, TextureUsage, Topology, VertexFormat, Wrap,
};

use super::{Row, TEXTURED, row_of};
use crate::cases::shaders::SOLID_GREEN;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        the_count_follows_the_data_to_a_new_length,
        one_program_draws_plain_numbers_structs_and_any_target,
        instances_have_attributes_of_their_own,
        indices_take_the_narrowest_format,
        a_range_draws_a_part,
        a_restart_splits_a_strip,
        an_indirect_draw_takes_its_range_from_a_buffer,
        uniforms_serve_programs_that_declare_them_elsewhere,
        immediates_are_given_as_uniforms,
        an_empty_image_is_filled_later_at_any_size,
        an_image_keeps_its_options_when_it_is_set,
        a_cube_has_six_faces,
        a_target_has_depth_and_samples_and_serves_as_a_texture,
        a_depth_target_is_read_through_a_comparison_sampler,
        a_target_draws_to_a_texture_that_is_attached,
        slots_stand_for_names,
        both_layers_draw_in_one_pass,
    );
}

async fn the_count_follows_the_data_to_a_new_length(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let mut mesh = row.mesh(&[RED])?;
    for (count, color) in [(3, GREEN), (0, RED), (2, BLUE)] {
        mesh.set("position", &row.over(0..count))?.set("color", &vec![color; 3 * count as usize])?;
        same(mesh.count(), 3 * count)?;
        row.draw(|pass| Ok(_ = pass.draw(&row.colored, &mesh)?))?;
        row.shows(cx, &[0, 1, 2].map(|x| if x < count { color } else { ZERO })).await?;
    }
    Ok(())
}

async fn one_program_draws_plain_numbers_structs_and_any_target(cx: &Cx) -> Outcome {
    let mut row = Row::new(cx, 3)?;
    let flat = row.colored.vertices().with("position", row.over([0]).as_flattened())?;
    let flat = flat.with("color", [unit(RED); 3].as_flattened())?;
    let floats: Vec<_> = row.over([1]).iter().map(|&[x, y]| [0.0, 1.0, 0.0, 1.0, x, y]).collect();
    let structs = row.colored.vertices().with_interleaved(["color", "position"], &floats)?;
    let words: Vec<_> =
        row.over([2]).iter().map(|[x, y]| [x.to_bits(), y.to_bits(), 7, u32::from_le_bytes(BLUE)]).collect();
    let members =
        [("position", VertexFormat::Float32x2), ("id", VertexFormat::Uint32), ("color", VertexFormat::Unorm8x4)];
    let packed = row.colored.vertices().with_interleaved(members, &words)?;
    for format in [Format::Rgba8Unorm, Format::Bgra8UnormSrgb] {
        row.target = row.gpu.target(&TargetDesc::new(3, 1).format(format))?;
        row.draw(|pass| {
            Ok(_ = pass.draw(&row.colored, &flat)?.draw(&row.colored, &structs)?.draw(&row.colored, &packed)?)
        })?;
        row.shows(cx, &[RED, GREEN, BLUE]).await?;
    }
    Ok(())
}

async fn instances_have_attributes_of_their_own(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 4)?;
    let program = row.gpu.program(
        &super::COLORED
            .replace("vec4f) -> Out {", "vec4f, @location(2) step: u32) -> Out {")
            .replace("vec4f(position, 0, 1)", "vec4f(position.x + f32(step) / 2, position.y, 0, 1)"),
    )?;
    let mesh = program.vertices().with("position", &row.over([0]))?;
    let copies = program.instances().with("step", &[3u32, 0, 1])?.with("color", &[RED, GREEN, BLUE])?;
    row.draw(|pass| Ok(_ = pass.draw(&program, (&mesh, &copies))?))?;
    row.shows(cx, &[GREEN, BLUE, ZERO, RED]).await?;
    row.draw(|pass| Ok(_ = pass.draw(&program, (&copies, &mesh, Instances(1..2)))?))?;
    row.shows(cx, &[GREEN, ZERO, ZERO, ZERO]).await
}

async fn indices_take_the_narrowest_format(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let mut positions = vec![[0.0; 2]; 65536];
    positions[..2].copy_from_slice(&row.over([0])[..2]);
    positions[2..4].copy_from_slice(&row.over([1])[..2]);
    (positions[65534], positions[65535]) = (row.over([0])[2], row.over([1])[2]);
    let mesh = row.colored.vertices().with("position", &positions)?.with("color", &vec![GREEN; 65536])?;
    let mut indices = row.gpu.indices(&[0, 1, 65534])?;
    row.draw(|pass| {
        same(indices.format(), IndexFormat::Uint16)?;
        pass.draw(&row.colored, (&mesh, &indices))?;
        same(indices.set(&[2usize, 3, 65535])?.format(), IndexFormat::Uint32)?;
        Ok(_ = pass.draw(&row.colored, (&mesh, &indices))?)
    })?;
    row.shows(cx, &[GREEN, GREEN]).await
}

async fn a_range_draws_a_part(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let (mesh, indices) = (row.mesh(&[RED, GREEN, BLUE])?, row.gpu.indices(&[3u8, 4, 5, 6, 7, 8, 3, 4, 5])?);
    row.draw(|pass| Ok(_ = pass.draw(&row.colored, (&mesh, &indices, 3..6))?.draw(&row.colored, (&mesh, 0..3))?))?;
    row.shows(cx, &[RED, ZERO, BLUE]).await
}

async fn a_restart_splits_a_strip(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let strips = row.gpu.program(super::COLORED)?.topology(Topology::TriangleStrip(None));
    let (mesh, indices) = (row.mesh(&[RED, GREEN, BLUE])?, row.gpu.indices(&[0, 1, 2, Indices::RESTART, 6, 7, 8])?);
    same(indices.format(), IndexFormat::Uint16)?;
    row.draw(|pass| Ok(_ = pass.draw(&strips, (&mesh, &indices))?))?;
    row.shows(cx, &[RED, ZERO, BLUE]).await
}

async fn an_indirect_draw_takes_its_range_from_a_buffer(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let (mesh, indices) = (row.mesh(&[RED, GREEN, BLUE])?, row.gpu.indices(&[0, 1, 2, 6, 7, 8])?);
    let arguments = cx.buffer_from(BufferUsage::INDIRECT, &[3u32, 1, 3, 0, 3, 1, 3, 0, 0])?;
    row.draw(|pass| {
        pass.draw(&row.colored, (&mesh, Indirect::at(&arguments, 0)))?;
        Ok(_ = pass.draw(&row.colored, (&mesh, &indices, Indirect::at(&arguments, 16)))?)
    })?;
    row.shows(cx, &[ZERO, GREEN, BLUE]).await
}

fn painter(declaration: &str) -> String {
    format!(
        "{declaration} paint: vec4f;
        @vertex fn vs(@location(0) position: vec2f) -> @builtin(position) vec4f {{ return vec4f(position, 0, 1); }}
        @fragment fn fs() -> @location(0) vec4f {{ return paint; }}"
    )
}

async fn uniforms_serve_programs_that_declare_them_elsewhere(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let first = row.gpu.program(&painter("@group(0) @binding(0) var<uniform>"))?;
    let second = row.gpu.program(&painter("@group(2) @binding(5) var<uniform>"))?;
    let (mesh, paint) = (row.mesh(&[ZERO; 3])?, first.uniforms("paint")?.with(.., unit(RED))?);
    let buffer = cx.buffer_from(BufferUsage::UNIFORM, &unit(BLUE))?;
    row.draw(|pass| {
        pass.draw(&first, (&mesh, &paint, 0..3))?.draw(&second, (&mesh, ("paint", &buffer), 3..9))?;
        Ok(_ = pass.draw(&second, (&mesh, &paint, 6..9))?)
    })?;
    row.shows(cx, &[RED, BLUE, RED]).await
}

async fn immediates_are_given_as_uniforms(cx: &Cx) -> Outcome {
    cx.needs(rhi_core::Features::IMMEDIATES)?;
    let row = Row::new(cx, 2)?;
    let program = row.gpu.program(&painter("var<immediate>"))?;
    let (mesh, mut paint) = (row.mesh(&[ZERO; 2])?, program.uniforms("paint")?.with(.., unit(RED))?);
    row.draw(|pass| {
        pass.draw(&program, (&mesh, &paint))?;
        paint.set(.., unit(GREEN))?;
        Ok(_ = pass.draw(&program, (&mesh, &paint, 3..6))?)
    })?;
    row.shows(cx, &[RED, GREEN]).await
}

async fn an_empty_image_is_filled_later_at_any_size(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let (program, mut picture) = (row.gpu.program(TEXTURED)?, row.gpu.empty_image(TextureOptions::color())?);
    let (mut spot, taps) = (row.spot(&program)?, row.gpu.sampler(&SamplerDesc::nearest().wrap(Wrap::Repeat))?);
    let mut draw = |picture: &rhi_core::draw::Image| {
        let mut frame = row.gpu.frame();
        let mut pass = frame.clear(&row.target, Color::WHITE)?;
        for x in [0.0f32, 1.0, 2.0] {
            spot.set("x", x)?.set("look.uv.x", 1.0 + (x + 0.5) / 3.0)?;
            pass.draw(&program, (&spot, ("picture", picture), ("taps", &taps), 0..3))?;
        }
        pass.end()?;
        frame.submit()
    };
    draw(&picture)?;
    row.shows(cx, &[ZERO; 3]).await?;
    same(picture.set(row_of(&[RED, GREEN, BLUE]))?.size(), [3, 1])?;
    draw(&picture)?;
    row.shows(cx, &[RED, GREEN, BLUE]).await
}

async fn an_image_keeps_its_options_when_it_is_set(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let (program, taps) = (row.gpu.program(TEXTURED)?, row.gpu.sampler(&SamplerDesc::nearest())?);
    let options =
        TextureOptions::color().flip_y().mips().format(Format::Bgra8UnormSrgb).extra_usage(TextureUsage::RENDER);
    let mut picture = row.gpu.image(Pixels::new(1, 2, PixelLayout::Gray, &[9u8, 9]), options)?;
    picture.set(Pixels::new(1, 2, PixelLayout::Gray, &[0u8, 255]))?;
    let (top, mean) = (row.spot(&program)?, row.spot(&program)?.with("x", 1.0f32)?.with("look.level", 1.0f32)?);
    let material = (("picture", &picture), ("taps", &taps), 0..3);
    row.draw(|pass| Ok(_ = pass.draw(&program, (&top, material.clone()))?.draw(&program, (&mean, material))?))?;
    let drawn = cx.image(row.target.texture()).await?;
    drawn.has(0, 0, [255; 4])?;
    drawn.has_near(1, 0, [128, 128, 128, 255], within(2.0, "the mean is stored as an sRGB byte"))?;
    let texture = row.gpu.frame().texture(&picture)?;
    same((texture.format(), texture.usage()), (Format::Bgra8UnormSrgb, TextureUsage::SAMPLED | TextureUsage::RENDER))
}

async fn a_cube_has_six_faces(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 6)?;
    let program = row.gpu.program(
        "@group(0) @binding(0) var sky: texture_cube<f32>;
        @group(0) @binding(1) var taps: sampler;
        @vertex fn vs(@location(0) position: vec2f) -> @builtin(position) vec4f { return vec4f(position, 0, 1); }
        @fragment fn fs(@builtin(position) at: vec4f) -> @location(0) vec4f {
            var direction = vec3f();
            direction[u32(at.x) / 2] = 1 - 2 * f32(u32(at.x) % 2);
            return textureSampleLevel(sky, taps, direction, 0);
        }",
    )?;
    let faces = [10, 20, 30, 40, 50, 60].map(|value| [[value, 0, 0, 255]]);
    let (mut sky, taps) = (row.gpu.empty_cube(TextureOptions::data())?, row.gpu.sampler(&SamplerDesc::nearest())?);
    sky.set_faces(faces.each_ref().map(|face| row_of(face)))?;
    let mesh = row.mesh(&[ZERO; 6])?;
    row.draw(|pass| Ok(_ = pass.draw(&program, (&mesh, ("sky", &sky), ("taps", &taps)))?))?;
    row.shows(cx, faces.as_flattened()).await
}

const DEEP: &str = "
    @group(0) @binding(0) var<uniform> paint: vec4f;
    @vertex fn vs(@location(0) position: vec3f) -> @builtin(position) vec4f { return vec4f(position, 1); }
    @fragment fn fs() -> @location(0) vec4f { return paint; }";

/// A triangle over all that lies left of `x`, at a depth.
fn left_of(x: f32, depth: f32) -> [[f32; 3]; 3] {
    [[x, -9.0, depth], [x, 9.0, depth], [-9.0, 0.0, depth]]
}

async fn a_target_has_depth_and_samples_and_serves_as_a_texture(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 1)?;
    let (deep, textured) = (row.gpu.program(DEEP)?, row.gpu.program(TEXTURED)?.blend(Blend::ADD));
    let mut scene = row.gpu.target(&TargetDesc::new(9, 9).format(Format::Rgba8Unorm).depth().samples(4))?;
    same(scene.resize(1, 1)?.size(), [1, 1])?;
    let (near, far) =
        (deep.vertices().with("position", &left_of(0.0, 0.2))?, deep.vertices().with("position", &left_of(2.0, 0.8))?);
    let (red, blue) = (deep.uniforms("paint")?.with(.., unit(RED))?, deep.uniforms("paint")?.with(.., unit(BLUE))?);
    let (spot, taps) = (row.spot(&textured)?, row.gpu.sampler(&SamplerDesc::nearest())?);

    let mut frame = row.gpu.frame();
    frame.clear(&scene, Color::BLACK)?.draw(&deep, (&near, &red))?;
    frame.load(&scene)?.draw(&deep, (&far, &blue))?;
    frame.clear(&row.target, unit(GREEN))?.draw(&textured, (&spot, ("picture", &scene), ("taps", &taps), 0..3))?;
    frame.submit()?;
    cx.image(row.target.texture()).await?.has_near(
        0,
        0,
        [128, 255, 128, 255],
        within(1.0, "two samples of four are each colour"),
    )
}

async fn a_depth_target_is_read_through_a_comparison_sampler(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let caster = row.gpu.program(DEEP)?.without_fragment();
    let lit = row.gpu.program(
        "@group(0) @binding(0) var shadow: texture_depth_2d;
        @group(0) @binding(1) var nearer: sampler_comparison;
        @vertex fn vs(@location(0) position: vec2f) -> @builtin(position) vec4f { return vec4f(position, 0, 1); }
        @fragment fn fs(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(0, textureSampleCompareLevel(shadow, nearer, vec2f(at.x / 2, 0.5), 0.5), 0, 1);
        }",
    )?;
    let shadow = row.gpu.target(&TargetDesc::depth_only(2, 1))?;
    let nearer = row.gpu.sampler(&SamplerDesc::nearest().compare(Compare::Less))?;
    let mut frame = row.gpu.frame();
    frame.clear(&shadow, Color::BLACK)?.draw(&caster, &caster.vertices().with("position", &left_of(0.0, 0.25))?)?;
    frame.load(&row.target)?.draw(&lit, (&row.mesh(&[ZERO; 2])?, ("shadow", &shadow), ("nearer", &nearer)))?;
    frame.submit()?;
    row.shows(cx, &[BLACK, GREEN]).await
}

async fn a_target_draws_to_a_texture_that_is_attached(cx: &Cx) -> Outcome {
    let mut row = Row::new(cx, 1)?;
    row.target = row.gpu.target(&TargetDesc::new(1, 1).depth().samples(4))?;
    let deep = row.gpu.program(DEEP)?;
    let mesh = deep.vertices().with("position", &left_of(0.0, 0.5))?;
    for color in [RED, GREEN] {
        let window = cx.texture(&rhi_core::TextureDesc::target(Format::Bgra8Unorm, 2, 1))?;
        same(row.target.attach(&window)?.size(), [2, 1])?;
        row.draw(|pass| Ok(_ = pass.draw(&deep, (&mesh, &deep.uniforms("paint")?.with(.., unit(color))?))?))?;
        cx.image(&window).await?.is(EXACT, |x, _| [color, ZERO][x as usize])?;
    }
    Ok(())
}

async fn slots_stand_for_names(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 3)?;
    let program = row.gpu.program(TEXTURED)?;
    let other = row.gpu.program(&format!("@group(0) @binding(9) var first: sampler; {TEXTURED}"))?;
    let (picture, taps) = (program.slot("picture")?, program.slot("taps")?);
    let (mut spot, nearest) = (row.spot(&program)?, row.gpu.sampler(&SamplerDesc::nearest())?);
    row.draw(|pass| {
        for (x, color, program) in [(0.0f32, RED, &program), (1.0, GREEN, &program), (2.0, BLUE, &other)] {
            spot.set("x", x)?;
            let image = row.gpu.image(row_of(&[color]), TextureOptions::data())?;
            pass.draw(program, (&spot, (&picture, &image), (&taps, &nearest), 0..3))?;
        }
        Ok(())
    })?;
    row.shows(cx, &[RED, GREEN, BLUE]).await
}

async fn both_layers_draw_in_one_pass(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 4)?;
    let (green, textured) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, row.gpu.program(TEXTURED)?);
    let raw = cx.render_pipeline(&RenderPipelineDesc::new(textured.shader()).color(Format::Rgba8Unorm))?;
    let blue = cx.texture_from_image(row_of(&[BLUE]), TextureOptions::data())?;
    let group = raw.group(0).bind("picture", &blue).build()?;
    let (mesh, spot) = (row.mesh(&[RED; 3])?, row.spot(&textured)?.with("x", 3.0f32)?);
    let taps = row.gpu.sampler(&SamplerDesc::nearest())?;
    row.draw(|pass| {
        pass.draw(&row.colored, &mesh)?;
        pass.raw().scissor(1, 0, 2, 1).pipeline(&green).draw(0..3).scissor(2, 0, 2, 1);
        Ok(_ = pass.draw(&row.colored, &mesh)?.draw(&textured, (&spot, &group, ("taps", &taps), 0..3))?)
    })?;
    row.shows(cx, &[RED, GREEN, RED, BLUE]).await
}
