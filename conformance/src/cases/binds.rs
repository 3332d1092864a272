//! Redundant binds never reach the backend, and needed ones always do.

use rhi_core::{BufferUsage, Format, RenderPipelineDesc};

use super::shaders::{BLIT, COVERING, GREEN_MESH, PAINT};
use crate::hooks::Calls;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        repeated_binds_reach_the_backend_once,
        a_group_that_returns_is_bound_again,
        a_new_pass_binds_everything_again,
        a_group_returns_after_a_pipeline_with_another_layout,
        another_slice_of_a_bound_vertex_buffer_is_bound,
        equal_resources_give_the_same_group,
    );
}

async fn repeated_binds_reach_the_backend_once(cx: &Cx) -> Outcome {
    let calls = Calls::default();
    let cx = cx.fresh_with(|options| options, calls.clone()).await?;
    let shader = cx.shader(&format!(
        "@vertex fn vertex(@location(0) position: vec3f) -> @builtin(position) vec4f {{ return vec4f(position, 1); }}
        {PAINT}"
    ))?;
    let pipeline = cx.render_pipeline(&RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm))?;
    let (vertices, target) = (cx.buffer_from(BufferUsage::VERTEX, &COVERING)?, cx.target(1, 1)?);
    let group = pipeline.group(0).bind("paint", &cx.buffer_from(BufferUsage::UNIFORM, &unit(RED))?).build()?;
    cx.render(target.loaded(), |pass| {
        for _ in 0..10 {
            pass.pipeline(&pipeline).group(&group).vertices(0, &vertices).draw(0..3);
        }
    })?;
    same(["set_pipeline", "set_group", "set_vertices", "draw"].map(|method| calls.of(method)), [1, 1, 1, 10])?;
    let counts = cx.statistics().commands;
    same([counts.pipeline_binds, counts.group_binds, counts.buffer_binds, counts.draws], [1, 1, 1, 10])?;
    cx.image(&target).await?.is_all(RED)
}

async fn a_group_that_returns_is_bound_again(cx: &Cx) -> Outcome {
    let (pipeline, target) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(3, 1)?);
    let paint = |color| pipeline.group(0).bind("paint", &cx.buffer_from(BufferUsage::UNIFORM, &unit(color))?).build();
    let (red, green) = (paint(RED)?, paint(GREEN)?);
    cx.render(target.loaded(), |pass| {
        for (x, group) in (0..).zip([&red, &green, &red]) {
            pass.pipeline(&pipeline).group(group).scissor(x, 0, 1, 1).draw(0..3);
        }
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN, RED][x as usize])
}

async fn a_new_pass_binds_everything_again(cx: &Cx) -> Outcome {
    let (pipeline, targets) = (cx.cover(PAINT, Format::Rgba8Unorm)?, [cx.target(1, 1)?, cx.target(1, 1)?]);
    let group = pipeline.group(0).bind("paint", &cx.buffer_from(BufferUsage::UNIFORM, &unit(RED))?).build()?;
    let mut encoder = cx.encoder();
    for target in &targets {
        encoder.render(target.loaded()).pipeline(&pipeline).group(&group).draw(0..3);
    }
    cx.submit(encoder)?;
    cx.image(&targets[1]).await?.is_all(RED)
}

async fn a_group_returns_after_a_pipeline_with_another_layout(cx: &Cx) -> Outcome {
    // The two differ in group 0, which in Vulkan also unbinds the group 1 that they share.
    let tinted = |first: &str, value: &str| {
        let fragment = format!(
            "@group(0) @binding(0) {first};
            @group(1) @binding(0) var<uniform> extra: vec4f;
            @fragment fn main() -> @location(0) vec4f {{ return {value} + extra; }}"
        );
        cx.cover(&fragment, Format::Rgba8Unorm)
    };
    let plain = tinted("var<uniform> base: vec4f", "base")?;
    let textured = tinted("var base: texture_2d<f32>", "textureLoad(base, vec2u(), 0)")?;
    let red = plain.group(0).bind("base", &cx.buffer_from(BufferUsage::UNIFORM, &unit(RED))?).build()?;
    let green = textured.group(0).bind("base", &cx.texture_of(&Image::from_fn([1, 1], |_, _| GREEN))?).build()?;
    let extra = plain.group(1).bind("extra", &cx.buffer_from(BufferUsage::UNIFORM, &unit([0, 0, 9, 0]))?).build()?;
    let target = cx.target(3, 1)?;
    cx.render(target.loaded(), |pass| {
        pass.group(&extra);
        for (x, (pipeline, base)) in (0..).zip([(&plain, &red), (&textured, &green), (&plain, &red)]) {
            pass.pipeline(pipeline).group(base).scissor(x, 0, 1, 1).draw(0..3);
        }
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| if x == 1 { [0, 255, 9, 255] } else { [255, 0, 9, 255] })
}

async fn another_slice_of_a_bound_vertex_buffer_is_bound(cx: &Cx) -> Outcome {
    let mesh = cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm))?;
    let (vertices, target) = (cx.buffer_from(BufferUsage::VERTEX, &[[[0.0; 3]; 3], COVERING])?, cx.target(1, 1)?);
    cx.render(target.loaded(), |pass| {
        pass.pipeline(&mesh).vertices(0, vertices.slice(..36)).draw(0..3);
        pass.vertices(0, vertices.slice(36..)).draw(0..3);
    })?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn equal_resources_give_the_same_group(cx: &Cx) -> Outcome {
    let (blit, source) = (cx.cover(BLIT, Format::Rgba8Unorm)?, cx.target(1, 1)?);
    let _first = blit.group(0).bind("source", &source).build()?;
    let before = cx.statistics();
    let _second = blit.group(0).bind(0, &source).build()?;
    let after = cx.statistics();
    same((after.group_cache_hits, after.objects_created), (before.group_cache_hits + 1, before.objects_created))
}
