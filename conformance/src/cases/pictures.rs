//! The first pictures that a program draws, and the conventions that they show.

use rhi_core::{
    BufferUsage, Color, Cull, Format, LayoutEntry, Pitch, RenderPipelineDesc, Rule, SamplerDesc, TextureDesc,
};

use super::shaders::{GREEN_MESH, PAINT};
use crate::*;

pub fn cases(group: &mut Group) {
    group.each("a_tinted_texture_fills_the_target", [Format::Rgba8Unorm, Format::Bgra8Unorm], tinted_texture);
    add!(
        group,
        a_bgra_target_stores_blue_first,
        rows_of_16_bytes_upload_without_padding,
        each_mip_is_the_average_of_the_one_above,
        a_buffer_copy_with_a_pitch_of_16_is_refused,
        one_bind_serves_pipelines_whose_layouts_were_made_apart,
        a_thousand_objects_share_one_group_through_dynamic_offsets,
        a_counter_clockwise_triangle_faces_front_with_y_up,
        a_clockwise_triangle_is_culled,
        fragment_positions_start_at_the_top_left,
    );
}

async fn tinted_texture(cx: &Cx, format: Format) -> Outcome {
    let pipeline = cx.cover(
        "@group(0) @binding(0) var<uniform> tint: vec4f;
        @group(0) @binding(1) var albedo: texture_2d<f32>;
        @group(0) @binding(2) var nearest: sampler;
        @fragment fn main(in: Cover) -> @location(0) vec4f { return textureSample(albedo, nearest, in.uv) * tint; }",
        format,
    )?;
    let texels = [[[100, 60, 40, 255], [1, 2, 3, 255]], [[70, 80, 90, 255], [20, 30, 50, 255]]];
    let albedo = cx.texture_of(&Image::from_fn([2, 2], |x, y| texels[y as usize][x as usize]))?;
    let tint = cx.buffer_from(BufferUsage::UNIFORM, &[2.0f32, 1.0, 1.0, 1.0])?;
    let nearest = cx.sampler(&SamplerDesc::nearest())?;
    let group = pipeline.group(0).bind("tint", &tint).bind("albedo", &albedo).bind("nearest", &nearest).build()?;
    let target = cx.texture(&TextureDesc::target(format, 64, 64))?;
    cx.render(target.cleared(Color::BLACK), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;

    let image = cx.image(&target).await?;
    cx.snapshot(&image);
    image.has(2, 2, [200, 60, 40, 255])?;
    image.has(61, 61, [40, 30, 50, 255])?;
    image.is(EXACT, |x, y| {
        let [red, green, blue, alpha] = texels[y as usize / 32][x as usize / 32];
        [red * 2, green, blue, alpha]
    })
}

async fn a_bgra_target_stores_blue_first(cx: &Cx) -> Outcome {
    let target = cx.texture(&TextureDesc::target(Format::Bgra8Unorm, 1, 1))?;
    cx.render(target.cleared(unit([10, 20, 30, 40])), |_| {})?;
    same(target.read().await?, [30, 20, 10, 40])
}

/// 4x4 texels whose left half is 100 and whose right half is 200.
fn halves() -> Image {
    Image::from_fn([4, 4], |x, _| [if x < 2 { 100 } else { 200 }; 4])
}

async fn rows_of_16_bytes_upload_without_padding(cx: &Cx) -> Outcome {
    let texture = cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 4, 4))?;
    cx.record(|encoder| encoder.write_texture_strided(&texture, halves().bytes(), Pitch::new(16)))?;
    same(cx.image(&texture).await?, halves())
}

async fn each_mip_is_the_average_of_the_one_above(cx: &Cx) -> Outcome {
    let desc = TextureDesc::new(Format::Rgba8Unorm, 4, 4).mips();
    let (at_once, in_steps) = (cx.texture_from(&desc, halves().bytes())?, cx.texture(&desc)?);
    cx.record(|encoder| {
        encoder.write_texture_strided(&in_steps, halves().bytes(), Pitch::new(16))?;
        encoder.generate_mips(&in_steps)
    })?;
    for texture in [at_once, in_steps] {
        same(cx.image(&texture).await?, halves())?;
        cx.image_at(&texture, 1, 0).await?.is(EXACT, |x, _| [[100, 200][x as usize]; 4])?;
        cx.image_at(&texture, 2, 0).await?.is_all([150; 4])?;
    }
    Ok(())
}

async fn a_buffer_copy_with_a_pitch_of_16_is_refused(cx: &Cx) -> Outcome {
    let (rows, texture) = (cx.storage(&pattern(1024))?, cx.texture_of(&halves())?);
    let mut encoder = cx.encoder();
    cx.refused_naming(
        encoder.copy_buffer_to_texture(&rows, Pitch::new(16), &texture),
        Rule::Misaligned,
        &["16", "256"],
    )?;
    cx.submit(encoder)?;
    same(cx.image(&texture).await?, halves())
}

async fn one_bind_serves_pipelines_whose_layouts_were_made_apart(cx: &Cx) -> Outcome {
    let plain = cx.cover(PAINT, Format::Rgba8Unorm)?;
    let entries: Vec<LayoutEntry> = plain.layout(0).iter().flat_map(|layout| layout.entries().to_vec()).collect();
    let swapped = cx.cover(&PAINT.replace("return paint", "return paint.bgra"), Format::Rgba8Unorm)?;
    same(swapped.layout(0), Some(cx.group_layout(&entries)?))?;
    same(swapped.layout(0), plain.layout(0))?;

    let (paint, target) = (cx.buffer_from(BufferUsage::UNIFORM, &unit(RED))?, cx.target(2, 1)?);
    let group = plain.group(0).bind("paint", &paint).build()?;
    let before = cx.statistics().commands.group_binds;
    cx.render(target.loaded(), |pass| {
        pass.pipeline(&plain).group(&group).draw(0..3);
        pass.pipeline(&swapped).scissor(1, 0, 1, 1).draw(0..3);
    })?;
    same(cx.statistics().commands.group_binds - before, 1)?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, BLUE][x as usize])
}

async fn a_thousand_objects_share_one_group_through_dynamic_offsets(cx: &Cx) -> Outcome {
    const WIDTH: u32 = 40;
    const HEIGHT: u32 = 25;

    // Each object is a triangle over the centre of one pixel, coloured by its place in the draw order.
    let shader = cx.shader(
        "@group(0) @binding(0) var<uniform> model: mat4x4f;
        struct Out { @builtin(position) position: vec4f, @location(0) @interpolate(flat) number: u32 }
        @vertex fn vertex(@builtin(vertex_index) index: u32) -> Out {
            var corners = array(vec2f(-0.5, -0.5), vec2f(0.5, -0.5), vec2f(0, 0.5));
            return Out(model * vec4f(corners[index % 3], 0, 1), index / 3);
        }
        @fragment fn fragment(in: Out) -> @location(0) vec4f { return unpack4x8unorm(in.number | 0xff000000); }",
    )?;
    let pipeline = cx.render_pipeline(&RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm))?;
    let stride = cx.limits().uniform_alignment.max(64);
    let mut matrices = Vec::new();
    for number in 0..WIDTH * HEIGHT {
        let [width, height] = [2.0 / WIDTH as f32, 2.0 / HEIGHT as f32];
        let [x, y] = [((number % WIDTH) as f32 + 0.5) * width - 1.0, 1.0 - ((number / WIDTH) as f32 + 0.5) * height];
        matrices.extend([[width, 0.0, 0.0, 0.0], [0.0, height, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [x, y, 0.0, 1.0]]);
        matrices.resize(((number + 1) * stride / 16) as usize, [0.0; 4]);
    }
    let (models, target) = (cx.buffer_from(BufferUsage::UNIFORM, &matrices)?, cx.target(WIDTH, HEIGHT)?);
    let group = pipeline.group(0).bind_dynamic("model", &models).build()?;
    cx.render(target.loaded(), |pass| {
        pass.pipeline(&pipeline);
        for number in 0..WIDTH * HEIGHT {
            pass.group_at(&group, &[number * stride]).draw(number * 3..number * 3 + 3);
        }
    })?;
    cx.image(&target).await?.is(EXACT, |x, y| ((y * WIDTH + x) | 0xff00_0000).to_le_bytes())
}

/// Draws a triangle at a depth of 0.25 on 4x4 pixels, with back faces culled.
async fn culled_triangle(cx: &Cx, corners: [[f32; 2]; 3]) -> Outcome<(Image, Vec<f32>)> {
    cx.needs_format(Format::Depth32Float, rhi_core::FormatCaps::COPY_SOURCE)?;
    let desc = RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm).depth(Format::Depth32Float);
    let pipeline = cx.render_pipeline(&desc.cull(Cull::Back))?;
    let vertices = cx.buffer_from(BufferUsage::VERTEX, &corners.map(|[x, y]| [x, y, 0.25]))?;
    let (color, depth) = (cx.target(4, 4)?, cx.texture(&TextureDesc::target(Format::Depth32Float, 4, 4))?);
    cx.render((color.cleared(Color::BLACK), depth.cleared_depth(1.0)), |pass| {
        pass.pipeline(&pipeline).vertices(0, &vertices).draw(0..3);
    })?;
    Ok((cx.image(&color).await?, depth.read().values().await?))
}

async fn a_counter_clockwise_triangle_faces_front_with_y_up(cx: &Cx) -> Outcome {
    let (image, depths) = culled_triangle(cx, [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]]).await?;
    image.has(0, 3, GREEN)?;
    image.has(3, 0, BLACK)?;
    same([depths[12], depths[3]], [0.25, 1.0])?;
    // Centres on the diagonal lie on the edge itself, and Vulkan leaves the side that owns them open.
    image.is(EXACT, |x, y| match x.cmp(&y) {
        std::cmp::Ordering::Less => GREEN,
        std::cmp::Ordering::Equal => image.pixel(x, y),
        std::cmp::Ordering::Greater => BLACK,
    })
}

async fn a_clockwise_triangle_is_culled(cx: &Cx) -> Outcome {
    let (image, depths) = culled_triangle(cx, [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0]]).await?;
    image.is_all(BLACK)?;
    same_items(&depths, &[1.0; 16])
}

async fn fragment_positions_start_at_the_top_left(cx: &Cx) -> Outcome {
    let fragment = "@fragment fn main(in: Cover) -> @location(0) vec4f {
        return vec4f(in.position.xy * 32, floor(in.uv.y * 3), 255) / 255;
    }";
    let image = cx.run_fragment(fragment, 4, 3).await?;
    cx.snapshot(&image);
    image.is(EXACT, |x, y| [x * 32 + 16, y * 32 + 16, y, 255].map(|channel| channel as u8))
}
