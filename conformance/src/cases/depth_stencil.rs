//! Depth and stencil: their formats, tests, operations and read-only use.

use rhi_core::{
    Aspect, Attachment, Compare, DepthStencil, Features, Format, FormatCaps, RenderPassDesc, RenderPipelineDesc,
    Result, SamplerDesc, StencilFace, StencilOp, Texture, TextureDesc, ViewDesc,
};

use super::mesh::*;
use super::probe::{evaluate, reds};
use super::raster::both_windings;
use crate::models::output::{COMPARES, STENCIL_OPS, passes, stencil};
use crate::*;

pub fn cases(group: &mut Group) {
    let those = |keep: fn(Format) -> bool| Format::ALL.iter().copied().filter(move |format| keep(*format));
    let (depths, stencils) = (|| those(Format::has_depth), || those(Format::has_stencil));
    group.each("the_nearest_fragment_wins", depths(), the_nearest_fragment_wins);
    group.each("a_shader_reads_drawn_depth", depths(), a_shader_reads_drawn_depth);
    group.each("each_sample_has_its_own_depth", depths(), each_sample_has_its_own_depth);
    group.each("read_only_depth_is_tested_while_sampled", depths(), read_only_depth_is_tested_while_sampled);
    group.each("a_copy_carries_every_aspect", those(|format| !format.is_color()), a_copy_carries_every_aspect);
    group.each("stencil_is_uploaded_and_read_back", stencils(), stencil_is_uploaded_and_read_back);
    group.each("a_shader_reads_drawn_stencil", stencils(), a_shader_reads_drawn_stencil);
    group.each("read_only_stencil_is_tested_while_sampled", stencils(), read_only_stencil_is_tested_while_sampled);
    group.each("depth_compares", COMPARES, depth_compares);
    group.each("stencil_compares", COMPARES, stencil_compares);
    group.each("a_sampler_compares", COMPARES, a_sampler_compares);
    let events = [Event::Fail, Event::DepthFail, Event::Pass].map(|event| STENCIL_OPS.map(|op| (event, op)));
    group.each("a_stencil_operation_applies_on", events.into_iter().flatten(), a_stencil_operation_applies_on);
    add!(
        group,
        depth16_is_uploaded_and_read_back,
        a_test_without_writes_keeps_depth,
        a_fragment_stage_sets_depth_and_discards_with_no_colour_target,
        a_viewport_maps_depth_to_its_range,
        written_depth_is_clamped_to_the_viewports_range,
        a_pipeline_that_writes_depth_clips_at_both_planes,
        depth_outside_the_range_is_clipped,
        depth_outside_the_range_is_clamped_on_request,
        a_constant_bias_counts_in_steps_of_the_format,
        a_slope_bias_grows_with_the_slope_up_to_its_clamp,
        each_face_has_its_own_stencil_operation,
        stencil_masks_limit_what_is_tested_and_written,
        the_stencil_reference_is_zero_in_each_pass,
        one_aspect_is_cleared_and_the_other_kept,
        a_discard_spares_a_read_only_aspect,
        stencil_is_written_beside_read_only_depth,
        a_linear_comparison_averages_its_results,
    );
}

const BOTH: Format = Format::Depth24PlusStencil8;
const ROUNDED: Tolerance = within(1.0 / 65535.0, "depth may be rounded to 16 bits");

fn cleared(texture: &Texture, depth: f32, stencil: u8) -> Attachment<'_> {
    let attachment = if texture.format().has_depth() { texture.cleared_depth(depth) } else { texture.loaded() };
    if texture.format().has_stencil() { attachment.cleared_stencil(stencil) } else { attachment }
}

fn depth_only(cx: &Cx, state: impl Into<DepthStencil>) -> Result<RenderPipelineDesc> {
    Ok(bare_mesh(cx)?.without_fragment().depth(state))
}

fn with_stencil(format: Format, face: StencilFace) -> DepthStencil {
    DepthStencil::new(format).compare(Compare::Always).read_only_depth().stencil(face, face)
}

/// Draws all of `corners`, to depth and stencil alone or beside a colour target.
fn draw(cx: &Cx, desc: &RenderPipelineDesc, to: RenderPassDesc, corners: &[Vertex], mark: u8) -> Result<()> {
    let (pipeline, buffer) = (cx.render_pipeline(desc)?, vertices(cx, corners)?);
    cx.render(to, |pass| {
        pass.pipeline(&pipeline).vertices(0, &buffer).stencil_reference(mark).draw(0..corners.len() as u32);
    })
}

/// The depth of each column, as a shader reads it.
async fn depths_of(cx: &Cx, texture: &Texture) -> Outcome<Vec<f64>> {
    let nearest = cx.sampler(&SamplerDesc::nearest())?;
    let resources = [("var t: texture_depth_2d", texture.into()), ("var s: sampler", (&nearest).into())];
    let sample = "vec4(textureSampleLevel(t, s, vec2((f32(i) + 0.5) / 8, 0.45), 0))";
    Ok(reds(&evaluate(cx, &resources, "f32", sample, SIDE).await?, 1.0))
}

/// The 32-bit depth of each column, as it is read back.
async fn read_depths(cx: &Cx, texture: &Texture) -> Outcome<Vec<f32>> {
    cx.needs_format(texture.format(), FormatCaps::COPY_SOURCE)?;
    Ok(texture.read().values().await?[..SIDE as usize].to_vec())
}

/// The stencil of each column, as it is read back.
async fn stencils_of(cx: &Cx, texture: &Texture) -> Outcome<Vec<u8>> {
    cx.needs_format(texture.format(), FormatCaps::COPY_SOURCE)?;
    Ok(texture.mip(0).aspect(Aspect::Stencil).read().await?[..SIDE as usize].to_vec())
}

fn halves<T: Copy>(left: T, right: T) -> [T; 8] {
    std::array::from_fn(|x| if x < 4 { left } else { right })
}

async fn the_nearest_fragment_wins(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let (color, depth) = (cx.target(SIDE, SIDE)?, attachment(cx, format)?);
    let layers = [columns(2, 6, 0.5, RED), columns(0, 4, 0.25, GREEN), columns(0, 7, 0.75, BLUE)];
    draw(cx, &mesh(cx)?.depth(format), (color.loaded(), cleared(&depth, 1.0, 0)).into(), layers.as_flattened(), 0)?;
    cx.image(&color).await?.is(EXACT, |x, _| [GREEN, GREEN, GREEN, GREEN, RED, RED, BLUE, ZERO][x as usize])
}

async fn a_shader_reads_drawn_depth(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let depth = attachment(cx, format)?;
    draw(cx, &depth_only(cx, format)?, cleared(&depth, 0.75, 9).into(), &columns(0, 4, 0.25, ZERO), 0)?;
    close(&depths_of(cx, &depth).await?, &halves(0.25, 0.75), ROUNDED)?;
    let resources = [("var t: texture_2d<f32>", (&depth).into())];
    let as_float = evaluate(cx, &resources, "f32", "textureLoad(t, vec2(i, 0), 0)", SIDE).await?;
    close(&reds(&as_float, 1.0), &halves(0.25, 0.75), ROUNDED)
}

async fn each_sample_has_its_own_depth(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::MULTISAMPLE)?;
    let depth = cx.texture(&TextureDesc::target(format, SIDE, SIDE).samples(4))?;
    let desc = depth_only(cx, format)?.samples(4).sample_mask(0b0011);
    draw(cx, &desc, cleared(&depth, 0.75, 0).into(), &columns(0, 8, 0.25, ZERO), 0)?;
    let resources = [("var t: texture_multisampled_2d<f32>", (&depth).into())];
    let samples = evaluate(cx, &resources, "f32", "textureLoad(t, vec2(1), i32(i))", 4).await?;
    close(&reds(&samples, 1.0), &[0.25, 0.25, 0.75, 0.75], ROUNDED)
}

/// Draws `value`, which reads `t`, over all of a new target, testing against `tested`.
async fn shade(
    cx: &Cx,
    ty: &str,
    value: &str,
    state: DepthStencil,
    t: &Texture,
    tested: Attachment<'_>,
) -> Outcome<Image> {
    let fragment = cx.shader(&format!(
        "@group(0) @binding(0) var t: {ty};
        @fragment fn main() -> @location(0) vec4f {{ return vec4f({value}); }}"
    ))?;
    let pipeline = cx.render_pipeline(&mesh(cx)?.fragment_shader(&fragment).depth(state))?;
    let (group, color) = (pipeline.group(0).bind("t", t).build()?, cx.target(SIDE, SIDE)?);
    let corners = vertices(cx, &columns(0, 8, 0.5, ZERO))?;
    cx.render((color.loaded(), tested), |pass| {
        pass.pipeline(&pipeline).group(&group).vertices(0, &corners).stencil_reference(51).draw(0..6);
    })?;
    cx.image(&color).await
}

const LOADED_DEPTH: &str = "textureLoad(t, vec2(7, 0), 0).r";

async fn read_only_depth_is_tested_while_sampled(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let depth = attachment(cx, format)?;
    draw(cx, &depth_only(cx, format)?, cleared(&depth, 0.8, 0).into(), &columns(0, 4, 0.25, ZERO), 0)?;
    let (state, tested) =
        (DepthStencil::new(format).read_only_depth(), depth.loaded().read_only_depth().read_only_stencil());
    let image = shade(cx, "texture_2d<f32>", LOADED_DEPTH, state, &depth, tested).await?;
    image.is(EXACT, |x, _| if x < 4 { ZERO } else { [204; 4] })?;
    close(&depths_of(cx, &depth).await?, &halves(0.25, 0.8), ROUNDED)
}

async fn stencil_is_written_beside_read_only_depth(cx: &Cx) -> Outcome {
    let both = attachment(cx, BOTH)?;
    draw(cx, &depth_only(cx, BOTH)?, cleared(&both, 0.8, 0).into(), &columns(0, 4, 0.25, ZERO), 0)?;
    let state = with_stencil(BOTH, REPLACE).compare(Compare::Less);
    let tested = both.loaded().read_only_depth().cleared_stencil(7);
    let image = shade(cx, "texture_2d<f32>", LOADED_DEPTH, state, &both, tested).await?;
    image.is(EXACT, |x, _| if x < 4 { ZERO } else { [204; 4] })?;
    same(stencils_of(cx, &both).await?, halves(7, 51))
}

const REPLACE: StencilFace = StencilFace::new(Compare::Always, StencilOp::Replace);

/// A texture whose stencil is 51 on the left and 200 on the right, at a depth of 0.75.
fn marked(cx: &Cx, format: Format) -> Outcome<Texture> {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let (texture, desc) = (attachment(cx, format)?, depth_only(cx, with_stencil(format, REPLACE))?);
    draw(cx, &desc, cleared(&texture, 0.75, 200).into(), &columns(0, 4, 0.5, ZERO), 51)?;
    Ok(texture)
}

async fn a_shader_reads_drawn_stencil(cx: &Cx, format: Format) -> Outcome {
    let texture = marked(cx, format)?;
    let view = texture.view(&ViewDesc::new().aspect(Aspect::Stencil))?;
    let loaded =
        evaluate(cx, &[("var t: texture_2d<u32>", (&view).into())], "u32", "textureLoad(t, vec2(i, 0), 0)", 8).await?;
    same(reds(&loaded, 1.0), halves(51.0, 200.0))
}

async fn read_only_stencil_is_tested_while_sampled(cx: &Cx, format: Format) -> Outcome {
    let texture = marked(cx, format)?;
    let state = with_stencil(format, StencilFace::new(Compare::Equal, StencilOp::Keep));
    let (value, tested) = ("f32(textureLoad(t, vec2(7, 0), 0).r) / 255", texture.loaded().read_only_stencil());
    let image = shade(cx, "texture_2d<u32>", value, state, &texture, tested.read_only_depth()).await?;
    image.is(EXACT, |x, _| if x < 4 { [200; 4] } else { ZERO })
}

async fn a_copy_carries_every_aspect(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER | FormatCaps::COPY_SOURCE)?;
    let (source, copy) = (attachment(cx, format)?, cx.texture(&TextureDesc::new(format, SIDE, SIDE))?);
    cx.render(cleared(&source, 0.25, 77), |_| {})?;
    cx.record(|encoder| encoder.copy_texture(&source, &copy))?;
    if format.has_stencil() {
        same(stencils_of(cx, &copy).await?, [77; 8])?;
    }
    if format.has_depth() {
        close(&depths_of(cx, &copy).await?, &[0.25; 8], ROUNDED)?;
    }
    Ok(())
}

async fn stencil_is_uploaded_and_read_back(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::COPY_SOURCE)?;
    let texture = cx.texture(&TextureDesc::new(format, 5, 3))?;
    let stencil = texture.mip(0).aspect(Aspect::Stencil);
    cx.submit_write_texture(stencil, &pattern(15))?;
    same_items(&stencil.read().await?, &pattern(15))
}

async fn depth16_is_uploaded_and_read_back(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Depth16Unorm, FormatCaps::COPY_SOURCE)?;
    let codes = [0u16, 1, 255, 256, 0x7fff, 0x8000, 0xfffe, 0xffff];
    let texture = cx.texture_from(&TextureDesc::new(Format::Depth16Unorm, SIDE, 1), &codes)?;
    close(&depths_of(cx, &texture).await?, &codes.map(|code| f64::from(code) / 65535.0), ROUNDED)?;
    same(texture.read().values::<u16>().await?, codes)
}

const TRIED: [f32; 3] = [0.25, 0.5, 0.75];

async fn depth_compares(cx: &Cx, compare: Compare) -> Outcome {
    let (color, depth) = (cx.target(SIDE, SIDE)?, attachment(cx, Format::Depth32Float)?);
    let corners = [0, 1, 2].map(|x| columns(x, x + 1, TRIED[x as usize], GREEN));
    let desc = mesh(cx)?.depth(DepthStencil::new(Format::Depth32Float).compare(compare));
    draw(cx, &desc, (color.loaded(), depth.cleared_depth(0.5)).into(), corners.as_flattened(), 0)?;
    let passed = |x: u32| TRIED.get(x as usize).copied().filter(|new| passes(compare, *new, 0.5));
    cx.image(&color).await?.is(EXACT, |x, _| green_if(passed(x).is_some()))?;
    same_items(&read_depths(cx, &depth).await?[..3], &[0, 1, 2].map(|x| passed(x).unwrap_or(0.5)))
}

async fn stencil_compares(cx: &Cx, compare: Compare) -> Outcome {
    let (color, stored) = (cx.target(SIDE, SIDE)?, attachment(cx, BOTH)?);
    let pipeline =
        cx.render_pipeline(&mesh(cx)?.depth(with_stencil(BOTH, StencilFace::new(compare, StencilOp::Keep))))?;
    let corners = vertices(cx, &columns(0, 8, 0.5, GREEN))?;
    cx.render((color.loaded(), cleared(&stored, 1.0, 128)), |pass| {
        pass.pipeline(&pipeline).vertices(0, &corners);
        (0..SIDE).for_each(|x| _ = pass.scissor(x, 0, 1, SIDE).stencil_reference(124 + x as u8).draw(0..6));
    })?;
    cx.image(&color).await?.is(EXACT, |x, _| green_if(passes(compare, (124 + x) as f32, 128.0)))
}

async fn compared(cx: &Cx, depth: &Texture, sampler: SamplerDesc, reference: &str, count: u32) -> Outcome<Vec<f64>> {
    let sampler = cx.sampler(&sampler)?;
    let resources = [("var t: texture_depth_2d", depth.into()), ("var s: sampler_comparison", (&sampler).into())];
    let sample = format!("vec4(textureSampleCompareLevel(t, s, vec2(0.5), {reference}))");
    Ok(reds(&evaluate(cx, &resources, "f32", &sample, count).await?, 1.0))
}

async fn a_sampler_compares(cx: &Cx, compare: Compare) -> Outcome {
    let depth = attachment(cx, Format::Depth32Float)?;
    cx.render(depth.cleared_depth(0.5), |_| {})?;
    let results = compared(cx, &depth, SamplerDesc::nearest().compare(compare), "f32(i + 1) / 4", 3).await?;
    same(results, TRIED.map(|reference| f64::from(passes(compare, reference, 0.5))))
}

async fn a_linear_comparison_averages_its_results(cx: &Cx) -> Outcome {
    let (depth, desc) = (attachment(cx, Format::Depth32Float)?, depth_only(cx, Format::Depth32Float)?);
    draw(cx, &desc, depth.cleared_depth(0.75).into(), &columns(0, 4, 0.25, ZERO), 0)?;
    let results = compared(cx, &depth, SamplerDesc::linear().compare(Compare::Less), "f32(i) * 0.4", 3).await?;
    close(&results, &[1.0, 0.5, 0.0], within(1.0 / 256.0, "weights may have only 8 bits"))
}

/// What becomes of a fragment in the stencil and depth tests.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Fail,
    DepthFail,
    Pass,
}

async fn a_stencil_operation_applies_on(cx: &Cx, (event, op): (Event, StencilOp)) -> Outcome {
    // The other events get an operation with other results, so that a mix-up shows.
    let other = if op == StencilOp::Invert { StencilOp::Keep } else { StencilOp::Invert };
    let [fail, depth_fail, pass] =
        [Event::Fail, Event::DepthFail, Event::Pass].map(|e| if e == event { op } else { other });
    let test = |fails| if event == fails { Compare::Never } else { Compare::Always };
    let face = StencilFace { compare: test(Event::Fail), fail, depth_fail, pass };
    let pipeline = cx.render_pipeline(&depth_only(cx, with_stencil(BOTH, face).compare(test(Event::DepthFail)))?)?;
    let (stored, corners) = (attachment(cx, BOTH)?, vertices(cx, &columns(0, 4, 0.5, ZERO))?);
    for before in [0, 90, 255] {
        cx.render(cleared(&stored, 1.0, before), |pass| {
            pass.pipeline(&pipeline).vertices(0, &corners).stencil_reference(33).draw(0..6);
        })?;
        same(stencils_of(cx, &stored).await?, halves(stencil(op, before, 33), before))?;
    }
    Ok(())
}

/// The depth of each column after a draw over 1.
async fn depth_after(cx: &Cx, desc: &RenderPipelineDesc, corners: &[Vertex]) -> Outcome<Vec<f32>> {
    let depth = attachment(cx, Format::Depth32Float)?;
    draw(cx, desc, depth.cleared_depth(1.0).into(), corners, 0)?;
    read_depths(cx, &depth).await
}

async fn a_test_without_writes_keeps_depth(cx: &Cx) -> Outcome {
    let desc = depth_only(cx, DepthStencil::new(Format::Depth32Float).read_only_depth())?;
    same(depth_after(cx, &desc, &columns(0, 8, 0.5, ZERO)).await?, [1.0; 8])
}

async fn a_fragment_stage_sets_depth_and_discards_with_no_colour_target(cx: &Cx) -> Outcome {
    let fragment = cx.shader(
        "@fragment fn main(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
            if at.x > 7 { discard; }
            return (floor(at.x) - 2) / 8;
        }",
    )?;
    let desc = bare_mesh(cx)?.fragment_shader(&fragment).depth(Format::Depth32Float);
    same(depth_after(cx, &desc, &columns(0, 8, 0.9, ZERO)).await?, [0.0, 0.0, 0.0, 0.125, 0.25, 0.375, 0.5, 1.0])
}

async fn a_viewport_maps_depth_to_its_range(cx: &Cx) -> Outcome {
    let (pipeline, depth) =
        (cx.render_pipeline(&depth_only(cx, Format::Depth32Float)?)?, attachment(cx, Format::Depth32Float)?);
    let corners = vertices(cx, [columns(0, 4, 0.0, ZERO), columns(4, 8, 0.5, ZERO)].as_flattened())?;
    cx.render(depth.cleared_depth(1.0), |pass| {
        pass.pipeline(&pipeline).vertices(0, &corners).viewport(0.0, 0.0, 8.0, 8.0, 0.25..0.5).draw(0..12);
    })?;
    same(read_depths(cx, &depth).await?, halves(0.25, 0.375))
}

async fn written_depth_is_clamped_to_the_viewports_range(cx: &Cx) -> Outcome {
    let fragment = cx.shader(
        "@fragment fn main(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 { return floor(at.x) / 8; }",
    )?;
    let pipeline = cx.render_pipeline(&bare_mesh(cx)?.fragment_shader(&fragment).depth(Format::Depth32Float))?;
    // The last column is still clipped.
    let corners = vertices(cx, [columns(0, 7, 0.5, ZERO), columns(7, 8, 1.5, ZERO)].as_flattened())?;
    let depth = attachment(cx, Format::Depth32Float)?;
    cx.render(depth.cleared_depth(1.0), |pass| {
        pass.pipeline(&pipeline).vertices(0, &corners).viewport(0.0, 0.0, 8.0, 8.0, 0.25..0.5).draw(0..12);
    })?;
    same(read_depths(cx, &depth).await?, [0.25, 0.25, 0.25, 0.375, 0.5, 0.5, 0.5, 1.0])
}

async fn a_pipeline_that_writes_depth_clips_at_both_planes(cx: &Cx) -> Outcome {
    // Depth runs from -0.5 at the left edge to 1.5 at the right, and every w is 2.
    let shader = cx.shader(
        "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            let x = f32(i / 2) * 4 - 1;
            return 2 * vec4f(x, f32(i % 2) * 4 - 1, x + 0.5, 1);
        }
        @fragment fn write() -> @builtin(frag_depth) f32 { return 0.125; }",
    )?;
    let pipeline = cx.render_pipeline(&rhi_core::RenderPipelineDesc::new(&shader).depth(Format::Depth32Float))?;
    let depth = attachment(cx, Format::Depth32Float)?;
    cx.render(depth.cleared_depth(1.0), |pass| {
        pass.pipeline(&pipeline).viewport(0.0, 0.0, 8.0, 8.0, 0.25..0.5).draw(0..3);
    })?;
    same(read_depths(cx, &depth).await?, [1.0, 1.0, 0.25, 0.25, 0.25, 0.25, 1.0, 1.0])
}

async fn outside_the_range(cx: &Cx, clamp: bool) -> Outcome<Vec<f32>> {
    let (depth, state) = (attachment(cx, Format::Depth32Float)?, DepthStencil::new(Format::Depth32Float));
    let desc = depth_only(cx, state.compare(Compare::Always))?;
    let desc = if clamp { desc.depth_clamp() } else { desc };
    let corners = [columns(0, 4, -0.5, ZERO), columns(4, 8, 1.5, ZERO)];
    draw(cx, &desc, depth.cleared_depth(0.5).into(), corners.as_flattened(), 0)?;
    read_depths(cx, &depth).await
}

async fn depth_outside_the_range_is_clipped(cx: &Cx) -> Outcome {
    same(outside_the_range(cx, false).await?, [0.5; 8])
}

async fn depth_outside_the_range_is_clamped_on_request(cx: &Cx) -> Outcome {
    cx.needs(Features::DEPTH_CLAMP)?;
    same(outside_the_range(cx, true).await?, halves(0.0, 1.0))
}

async fn a_constant_bias_counts_in_steps_of_the_format(cx: &Cx) -> Outcome {
    // At 0.25 the step of a 32-bit float is 2^-25.
    let desc = depth_only(cx, DepthStencil::new(Format::Depth32Float).bias(1 << 22, 0.0, 0.0))?;
    same(depth_after(cx, &desc, &columns(0, 4, 0.25, ZERO)).await?, halves(0.375, 1.0))
}

async fn a_slope_bias_grows_with_the_slope_up_to_its_clamp(cx: &Cx) -> Outcome {
    // Depth rises by 1/16 from each column to the next.
    let ramp = columns(0, 8, 0.0, ZERO).map(|[[x, y, _, w], color]| [[x, y, (x + 1.0) / 4.0, w], color]);
    for (clamp, offset) in [(0.0, 0.25), (0.125, 0.125)] {
        let desc = depth_only(cx, DepthStencil::new(Format::Depth32Float).bias(0, 4.0, clamp))?;
        let expected: Vec<f32> = (0..8).map(|x| (x as f32 + 0.5) / 16.0 + offset).collect();
        close(&depth_after(cx, &desc, &ramp).await?, &expected, within(1e-5, "depth is interpolated in floats"))?;
    }
    Ok(())
}

async fn each_face_has_its_own_stencil_operation(cx: &Cx) -> Outcome {
    let [front, back] =
        [StencilOp::IncrementWrap, StencilOp::DecrementWrap].map(|op| StencilFace::new(Compare::Always, op));
    let (stored, desc) = (attachment(cx, BOTH)?, depth_only(cx, with_stencil(BOTH, front).stencil(front, back))?);
    draw(cx, &desc, cleared(&stored, 1.0, 10).into(), &both_windings(), 0)?;
    same(stencils_of(cx, &stored).await?, halves(11, 9))
}

async fn stencil_masks_limit_what_is_tested_and_written(cx: &Cx) -> Outcome {
    let face = StencilFace::new(Compare::Equal, StencilOp::Replace);
    // 51 is 0x33 and 200 is 0xc8, so only the left half has the reference's low bits.
    for (read, write, expected) in [(0x0f, 0xc0, halves(0xb3, 0xc8)), (0, 0x01, halves(0x33, 0xc9))] {
        let (stored, desc) = (marked(cx, BOTH)?, depth_only(cx, with_stencil(BOTH, face).stencil_masks(read, write))?);
        draw(cx, &desc, stored.loaded().into(), &columns(0, 8, 0.5, ZERO), 0xa3)?;
        same(stencils_of(cx, &stored).await?, expected)?;
    }
    Ok(())
}

async fn the_stencil_reference_is_zero_in_each_pass(cx: &Cx) -> Outcome {
    let (stored, pipeline) =
        (attachment(cx, BOTH)?, cx.render_pipeline(&depth_only(cx, with_stencil(BOTH, REPLACE))?)?);
    let corners = vertices(cx, [columns(0, 4, 0.5, ZERO), columns(4, 8, 0.5, ZERO)].as_flattened())?;
    let mut encoder = cx.encoder();
    encoder.render(cleared(&stored, 1.0, 9)).stencil_reference(5).pipeline(&pipeline).vertices(0, &corners).draw(0..6);
    encoder.render(stored.loaded()).pipeline(&pipeline).vertices(0, &corners).draw(6..12);
    cx.submit(encoder)?;
    same(stencils_of(cx, &stored).await?, halves(5, 0))
}

async fn a_discard_spares_a_read_only_aspect(cx: &Cx) -> Outcome {
    let (first, second) = (marked(cx, BOTH)?, marked(cx, BOTH)?);
    cx.render(first.loaded().read_only_depth().discard(), |_| {})?;
    cx.render(second.loaded().read_only_stencil().discard(), |_| {})?;
    same([stencils_of(cx, &first).await?, stencils_of(cx, &second).await?], [[0; 8], halves(51, 200)])?;
    close(
        &[depths_of(cx, &first).await?, depths_of(cx, &second).await?].concat(),
        [[0.75; 8], [0.0; 8]].as_flattened(),
        ROUNDED,
    )
}

async fn one_aspect_is_cleared_and_the_other_kept(cx: &Cx) -> Outcome {
    let both = marked(cx, BOTH)?;
    cx.render(both.cleared_depth(0.25), |_| {})?;
    same(stencils_of(cx, &both).await?, halves(51, 200))?;
    cx.render(both.loaded().cleared_stencil(3), |_| {})?;
    close(&depths_of(cx, &both).await?, &[0.25; 8], ROUNDED)
}
