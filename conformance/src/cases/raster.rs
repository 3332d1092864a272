//! From vertices to covered pixels and samples.

use rhi_core::{Cull, Format, IndexFormat, RenderPass, RenderPipelineDesc, Texture, TextureDesc, Topology, Winding};

use super::mesh::*;
use super::probe::{SAME_BYTE, evaluate, reds};
use super::shaders::SOLID_GREEN;
use super::vertex_input::index_buffer;
use crate::*;

pub fn cases(group: &mut Group) {
    let widths = [IndexFormat::Uint16, IndexFormat::Uint32];
    group.each("the_largest_index_restarts_a_triangle_strip", widths, the_largest_index_restarts_a_triangle_strip);
    group.each("the_largest_index_restarts_a_line_strip", widths, the_largest_index_restarts_a_line_strip);
    let culls = [Cull::None, Cull::Front, Cull::Back].map(|cull| [(cull, Winding::Ccw), (cull, Winding::Cw)]);
    group.each("culling_goes_by_winding", culls.into_iter().flatten(), culling_goes_by_winding);
    group.each("front_facing_goes_by_winding", [Winding::Ccw, Winding::Cw], front_facing_goes_by_winding);
    group.each("a_sample_mask_keeps_other_samples", [0b0000, 0b0001, 0b1110], a_sample_mask_keeps_other_samples);
    add!(
        group,
        a_point_covers_one_pixel,
        each_two_vertices_are_a_line,
        each_vertex_extends_a_line_strip,
        each_three_vertices_are_a_triangle,
        a_triangle_strip_keeps_its_winding,
        a_pixel_on_a_shared_edge_belongs_to_the_right_and_lower_side,
        a_viewport_counts_from_the_top_left,
        a_viewport_may_reach_outside_the_target,
        a_scissor_counts_from_the_top_left,
        an_empty_scissor_draws_nothing,
        an_empty_viewport_draws_nothing,
        a_new_pass_resets_viewport_and_scissor,
        varyings_interpolate_with_and_without_perspective,
        the_largest_index_is_a_vertex_in_a_list,
        a_flat_varying_comes_from_the_first_vertex,
        a_discarded_fragment_writes_nothing,
        derivatives_grow_to_the_right_and_down,
        a_resolve_weighs_an_edge_by_its_coverage,
        a_resolve_outlives_its_discarded_samples,
        a_shader_can_run_for_each_sample,
        a_shader_can_mask_samples,
        alpha_becomes_coverage,
    );
}

fn green(places: &[(f32, f32)]) -> Vec<Vertex> {
    places.iter().map(|&(x, y)| at(x, y, 0.0, GREEN)).collect()
}

async fn drawn_as(cx: &Cx, topology: Topology, places: &[(f32, f32)]) -> Outcome<Image> {
    let desc = mesh(cx)?.topology(topology).cull(Cull::Back);
    picture(cx, &desc, &green(places), &|pass| _ = pass.draw(0..places.len() as u32)).await
}

async fn a_point_covers_one_pixel(cx: &Cx) -> Outcome {
    let image = drawn_as(cx, Topology::Points, &[(1.5, 0.5), (6.5, 4.5)]).await?;
    image.is(EXACT, |x, y| green_if([(1, 0), (6, 4)].contains(&(x, y))))
}

/// Across row 1, down outside the target, and back across row 5. Every end is outside the target,
/// since rasterisers differ at the ends of lines.
const HAIRPIN: [(f32, f32); 4] = [(-2.0, 1.5), (10.0, 1.5), (10.0, 5.5), (-2.0, 5.5)];

async fn each_two_vertices_are_a_line(cx: &Cx) -> Outcome {
    let image = drawn_as(cx, Topology::Lines, &[HAIRPIN[0], HAIRPIN[1], (2.5, -2.0), (2.5, 10.0)]).await?;
    image.is(EXACT, |x, y| green_if(y == 1 || x == 2))
}

async fn each_vertex_extends_a_line_strip(cx: &Cx) -> Outcome {
    let image = drawn_as(cx, Topology::LineStrip(None), &[&[(-2.0, -2.0)], &HAIRPIN[..]].concat()).await?;
    image.is(EXACT, |_, y| green_if(y == 1 || y == 5))
}

async fn each_three_vertices_are_a_triangle(cx: &Cx) -> Outcome {
    let corners = [(0.0, 0.0), (0.0, 4.25), (4.25, 0.0), (8.0, 8.0), (8.0, 3.75), (3.75, 8.0), (0.0, 0.0), (0.0, 8.0)];
    drawn_as(cx, Topology::Triangles, &corners).await?.is(EXACT, |x, y| green_if(x + y <= 3 || x + y >= 11))
}

const BAND: [(f32, f32); 8] =
    [(0.0, 2.0), (0.0, 5.0), (2.0, 2.0), (2.0, 5.0), (5.0, 2.0), (5.0, 5.0), (7.0, 2.0), (7.0, 5.0)];

async fn a_triangle_strip_keeps_its_winding(cx: &Cx) -> Outcome {
    let image = drawn_as(cx, Topology::TriangleStrip(None), &BAND).await?;
    image.is(EXACT, |x, y| green_if(x < 7 && (2..5).contains(&y)))
}

async fn restarted(cx: &Cx, topology: Topology, format: IndexFormat, places: &[(f32, f32)]) -> Outcome<Image> {
    let mut indices: Vec<u32> = (0..places.len() as u32).collect();
    indices.insert(places.len() / 2, u32::MAX);
    let buffer = index_buffer(cx, format, &indices)?;
    let draws = |pass: &mut RenderPass| _ = pass.indices(&buffer, format).draw_indexed(0..indices.len() as u32);
    picture(cx, &mesh(cx)?.topology(topology).cull(Cull::Back), &green(places), &draws).await
}

async fn the_largest_index_restarts_a_triangle_strip(cx: &Cx, format: IndexFormat) -> Outcome {
    let image = restarted(cx, Topology::TriangleStrip(Some(format)), format, &BAND).await?;
    image.is(EXACT, |x, y| green_if([0, 1, 5, 6].contains(&x) && (2..5).contains(&y)))
}

async fn the_largest_index_restarts_a_line_strip(cx: &Cx, format: IndexFormat) -> Outcome {
    let image = restarted(cx, Topology::LineStrip(Some(format)), format, &[0, 1, 3, 2].map(|i| HAIRPIN[i])).await?;
    image.is(EXACT, |_, y| green_if(y == 1 || y == 5))
}

async fn a_pixel_on_a_shared_edge_belongs_to_the_right_and_lower_side(cx: &Cx) -> Outcome {
    let image = drawn_as(cx, Topology::TriangleStrip(None), &[(1.5, 2.5), (1.5, 6.5), (4.5, 2.5), (4.5, 6.5)]).await?;
    image.is(EXACT, |x, y| green_if((1..4).contains(&x) && (2..6).contains(&y)))
}

/// The left half counter-clockwise, and the right half clockwise.
pub(super) fn both_windings() -> Vec<Vertex> {
    columns(0, 4, 0.5, GREEN).into_iter().chain(columns(4, 8, 0.5, GREEN).into_iter().rev()).collect()
}

async fn culling_goes_by_winding(cx: &Cx, (cull, front): (Cull, Winding)) -> Outcome {
    let image = picture(cx, &mesh(cx)?.cull(cull).front(front), &both_windings(), &|pass| _ = pass.draw(0..12)).await?;
    image.is(EXACT, |x, _| green_if(cull != if (x < 4) == (front == Winding::Ccw) { Cull::Front } else { Cull::Back }))
}

async fn front_facing_goes_by_winding(cx: &Cx, front: Winding) -> Outcome {
    let facing = cx.shader(
        "@fragment fn main(@builtin(front_facing) front: bool) -> @location(0) vec4f {
            return select(vec4f(1, 0, 0, 1), vec4f(0, 1, 0, 1), front);
        }",
    )?;
    let desc = mesh(cx)?.fragment_shader(&facing).front(front);
    let image = picture(cx, &desc, &both_windings(), &|pass| _ = pass.draw(0..12)).await?;
    image.is(EXACT, |x, _| if (x < 4) == (front == Winding::Ccw) { GREEN } else { RED })
}

/// Draws the top left quarter of clip space.
async fn quarter(cx: &Cx, set: &dyn Fn(&mut RenderPass)) -> Outcome<Image> {
    let corners = green(&[(0.0, 0.0), (0.0, 4.0), (4.0, 0.0), (4.0, 4.0)]);
    let draws = |pass: &mut RenderPass| {
        set(pass);
        pass.draw(0..4);
    };
    picture(cx, &mesh(cx)?.topology(Topology::TriangleStrip(None)), &corners, &draws).await
}

async fn a_viewport_counts_from_the_top_left(cx: &Cx) -> Outcome {
    let image = quarter(cx, &|pass| _ = pass.viewport(2.0, 1.0, 6.0, 4.0, 0.0..1.0)).await?;
    image.is(EXACT, |x, y| green_if((2..5).contains(&x) && (1..3).contains(&y)))
}

async fn a_viewport_may_reach_outside_the_target(cx: &Cx) -> Outcome {
    let image = quarter(cx, &|pass| _ = pass.viewport(-10.0, -3.0, 32.0, 16.0, 0.0..1.0)).await?;
    image.is(EXACT, |x, y| green_if(x < 6 && y < 5))
}

async fn a_scissor_counts_from_the_top_left(cx: &Cx) -> Outcome {
    let image = quarter(cx, &|pass| _ = pass.scissor(1, 2, 2, 6)).await?;
    image.is(EXACT, |x, y| green_if((1..3).contains(&x) && (2..4).contains(&y)))
}

async fn an_empty_scissor_draws_nothing(cx: &Cx) -> Outcome {
    quarter(cx, &|pass| _ = pass.scissor(8, 8, 0, 0).draw(0..4).scissor(0, 0, 0, 8)).await?.is_all(ZERO)
}

async fn an_empty_viewport_draws_nothing(cx: &Cx) -> Outcome {
    let set = |pass: &mut RenderPass| {
        pass.viewport(0.0, 0.0, 0.0, 8.0, 0.0..1.0).draw(0..4).viewport(0.0, 3.0, 8.0, 0.0, 0.0..1.0);
    };
    quarter(cx, &set).await?.is_all(ZERO)
}

async fn a_new_pass_resets_viewport_and_scissor(cx: &Cx) -> Outcome {
    let (pipeline, target) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(4, 4)?);
    let mut encoder = cx.encoder();
    encoder.render(target.loaded()).pipeline(&pipeline).viewport(0.0, 0.0, 1.0, 1.0, 0.0..1.0).scissor(0, 0, 1, 1);
    encoder.render(target.loaded()).pipeline(&pipeline).draw(0..3);
    cx.submit(encoder)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn varied(cx: &Cx, interpolation: &str, corners: &[Vertex]) -> Outcome<Image> {
    let shader = cx.shader(&format!(
        "struct Shaded {{ @builtin(position) at: vec4f, @location(0) @interpolate({interpolation}) color: vec4f }}
        @vertex fn vertex(@location(0) at: vec4f, @location(1) color: vec4f) -> Shaded {{ return Shaded(at, color); }}
        @fragment fn fragment(in: Shaded) -> @location(0) vec4f {{ return in.color; }}"
    ))?;
    let desc = RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm);
    picture(cx, &desc, corners, &|pass| _ = pass.draw(0..corners.len() as u32)).await
}

async fn varyings_interpolate_with_and_without_perspective(cx: &Cx) -> Outcome {
    // The right edge is red, and three times as far away.
    let corners = columns(0, 8, 0.0, BLACK).map(|[position, color]| match position[0] > 0.0 {
        true => [position.map(|axis| axis * 3.0), unit(RED)],
        false => [position, color],
    });
    for (interpolation, distance) in [("perspective", 3.0), ("linear", 1.0)] {
        varied(cx, interpolation, &corners).await?.is(within(1.0, "the result is rounded to 8 bits"), |x, _| {
            let across = (f64::from(x) + 0.5) / 8.0;
            [(255.0 * across / distance / (1.0 - across + across / distance)).round() as u8, 0, 0, 255]
        })?;
    }
    Ok(())
}

async fn a_flat_varying_comes_from_the_first_vertex(cx: &Cx) -> Outcome {
    let corners = [at(0.0, 0.0, 0.0, GREEN), at(0.0, 16.0, 0.0, RED), at(16.0, 0.0, 0.0, BLUE)];
    varied(cx, "flat", &corners).await?.is_all(GREEN)
}

async fn a_discarded_fragment_writes_nothing(cx: &Cx) -> Outcome {
    let fragment = "@fragment fn main(in: Cover) -> @location(0) vec4f {
        if in.position.x > in.position.y { discard; }
        return vec4f(0, 1, 0, 1);
    }";
    cx.run_fragment(fragment, 4, 4).await?.is(EXACT, |x, y| green_if(x <= y))
}

async fn derivatives_grow_to_the_right_and_down(cx: &Cx) -> Outcome {
    let fragment = "@fragment fn main(in: Cover) -> @location(0) vec4f {
        return vec4f(dpdx(in.uv.x), dpdy(in.uv.y), dpdx(in.uv.y), fwidth(in.uv.x + in.uv.y));
    }";
    cx.run_fragment(fragment, 5, 15).await?.is_all([51, 17, 0, 68])
}

const AVERAGED: Tolerance = within(1.0, "an average is rounded to 8 bits");

async fn resolved_edge(cx: &Cx, store: bool) -> Outcome<Texture> {
    let pipeline = cx.render_pipeline(&mesh(cx)?.samples(4).topology(Topology::TriangleStrip(None)))?;
    // Of the standard sample positions, one lies in each quarter of a pixel's width.
    let corners = vertices(cx, &green(&[(0.0, 0.0), (0.0, 8.0), (2.25, 0.0), (2.25, 8.0)]))?;
    let samples = cx.texture(&TextureDesc::target(Format::Rgba8Unorm, SIDE, SIDE).samples(4))?;
    let resolved = cx.target(SIDE, SIDE)?;
    let kept = samples.cleared(unit(BLACK)).resolve(&resolved);
    cx.render(if store { kept } else { kept.discard() }, |pass| {
        pass.pipeline(&pipeline).vertices(0, &corners).draw(0..4);
    })?;
    cx.image(&resolved).await?.is(AVERAGED, |x, _| [0, [255, 255, 64, 0][x.min(3) as usize], 0, 255])?;
    Ok(samples)
}

async fn a_resolve_weighs_an_edge_by_its_coverage(cx: &Cx) -> Outcome {
    resolved_edge(cx, true).await.map(drop)
}

async fn a_resolve_outlives_its_discarded_samples(cx: &Cx) -> Outcome {
    let (samples, again) = (resolved_edge(cx, false).await?, cx.target(SIDE, SIDE)?);
    cx.render(again.cleared(unit(RED)), |_| {})?;
    cx.render(samples.loaded().resolve(&again), |_| {})?;
    cx.image(&again).await?.is_all(ZERO)
}

/// The red of each sample of one pixel, out of 255, after a draw over zero.
async fn samples_of(cx: &Cx, desc: RenderPipelineDesc) -> Outcome<Vec<f64>> {
    let pipeline = cx.render_pipeline(&desc.color(Format::Rgba8Unorm).samples(4))?;
    let target = cx.texture(&TextureDesc::target(Format::Rgba8Unorm, 1, 1).samples(4))?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    let resources = [("var t: texture_multisampled_2d<f32>", (&target).into())];
    Ok(reds(&evaluate(cx, &resources, "f32", "textureLoad(t, vec2(0), i32(i))", 4).await?, 255.0))
}

fn red_with_alpha(alpha: f32) -> String {
    format!("@fragment fn main() -> @location(0) vec4f {{ return vec4f(1, 0, 0, {alpha}); }}")
}

async fn a_sample_mask_keeps_other_samples(cx: &Cx, mask: u32) -> Outcome {
    let samples = samples_of(cx, cx.cover_desc(&red_with_alpha(1.0))?.sample_mask(mask)).await?;
    close(&samples, &[0, 1, 2, 3].map(|sample| f64::from(mask >> sample & 1) * 255.0), SAME_BYTE)
}

async fn a_shader_can_run_for_each_sample(cx: &Cx) -> Outcome {
    let fragment = "@fragment fn main(@builtin(sample_index) sample: u32) -> @location(0) vec4f {
        return vec4f(f32(sample + 1) * 0.2);
    }";
    close(&samples_of(cx, cx.cover_desc(fragment)?).await?, &[51.0, 102.0, 153.0, 204.0], SAME_BYTE)
}

async fn a_shader_can_mask_samples(cx: &Cx) -> Outcome {
    let fragment = "struct Masked { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn main(@builtin(sample_mask) covered: u32) -> Masked { return Masked(vec4f(1), covered & 6); }";
    close(&samples_of(cx, cx.cover_desc(fragment)?.sample_mask(0b1101)).await?, &[0.0, 0.0, 255.0, 0.0], SAME_BYTE)
}

async fn alpha_becomes_coverage(cx: &Cx) -> Outcome {
    // Between the ends, which samples are covered and how many is the GPU's choice.
    for (alpha, allowed) in [(0.0, 0..=0), (0.5, 1..=3), (1.0, 4..=4)] {
        let samples = samples_of(cx, cx.cover_desc(&red_with_alpha(alpha))?.alpha_to_coverage()).await?;
        let covered = samples.iter().filter(|red| **red > 0.0).count();
        holds(allowed.contains(&covered), format_args!("alpha {alpha} covers {allowed:?} samples, not {covered}"))?;
    }
    Ok(())
}

async fn the_largest_index_is_a_vertex_in_a_list(cx: &Cx) -> Outcome {
    let quad = super::mesh::columns(0, 8, 0.0, GREEN);
    let mut corners = vec![quad[5]; 1 << 16];
    corners[..6].copy_from_slice(&quad);
    let indices = cx.buffer_from(rhi_core::BufferUsage::INDEX, &[0, 1, 2, 3, 4, u16::MAX])?;
    let draw = |pass: &mut rhi_core::RenderPass| _ = pass.indices(&indices, IndexFormat::Uint16).draw_indexed(0..6);
    picture(cx, &mesh(cx)?, &corners, &draw).await?.is_all(GREEN)
}
