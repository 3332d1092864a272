//! Each draw sees what was set before it, and changes cost no new objects.

use rhi_core::draw::{Frame, Image, Indices, Pass, Program, Vertices};
use rhi_core::{Blend, Color, Result, Sampler, SamplerDesc, TextureOptions, Uniforms};

use super::{Row, row_of};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        each_draw_of_a_pass_sees_what_was_set_before_it,
        frames_recorded_together_see_their_own_values_in_either_order,
        an_abandoned_or_failed_frame_loses_no_change,
        a_resource_dropped_after_its_draw_is_still_drawn,
        one_mesh_is_rewritten_for_each_of_thousands_of_draws,
        one_uniforms_object_serves_a_hundred_thousand_draws,
        uniforms_that_do_not_change_are_not_bound_again,
        a_steady_frame_creates_no_object,
        dropping_frees,
    );
    #[cfg(not(target_family = "wasm"))]
    add!(group, threads_record_frames_that_share_changed_resources);
}

/// Takes red from a vertex, green from the vertex that the indices choose, blue from a texture,
/// and alpha from uniforms.
const MIXED: &str = "
    @group(0) @binding(0) var<uniform> alpha: f32;
    @group(0) @binding(1) var picture: texture_2d<f32>;
    @group(0) @binding(2) var taps: sampler;
    struct Out { @builtin(position) clip: vec4f, @location(0) @interpolate(flat, either) color: vec2f }
    @vertex fn vs(@builtin(vertex_index) index: u32, @location(0) position: vec2f, @location(1) red: f32) -> Out {
        return Out(vec4f(position, 0, 1), vec2f(red, f32(index / 3)) / 255);
    }
    @fragment fn fs(in: Out) -> @location(0) vec4f {
        return vec4f(in.color, textureSample(picture, taps, vec2f()).b, alpha / 255);
    }";

/// One resource of every kind, which together paint pixel `n - 1` with `n` in every channel.
struct Mixed {
    program: Program,
    mesh: Vertices,
    indices: Indices,
    picture: Image,
    alpha: Uniforms,
    taps: Sampler,
}

impl Mixed {
    fn new(row: &Row) -> Result<Self> {
        let program = row.gpu.program(MIXED)?;
        Ok(Self {
            mesh: program.vertices(),
            indices: row.gpu.indices(&[0; 3])?,
            picture: row.gpu.empty_image(TextureOptions::data().mips())?,
            alpha: program.uniforms("alpha")?,
            taps: row.gpu.sampler(&SamplerDesc::nearest())?,
            program,
        })
    }

    fn set(&mut self, row: &Row, n: u8) -> Result<&Self> {
        self.mesh.set("position", &row.over([u32::from(n) - 1; 8]))?.set("red", &[f32::from(n); 24])?;
        self.indices.set(&[3 * n, 3 * n + 1, 3 * n + 2])?;
        self.picture.set(row_of(&[[0, 0, n, 255]; 2]))?;
        self.alpha.set(.., f32::from(n))?;
        Ok(self)
    }

    fn draw(&self, pass: &mut Pass) -> Result<()> {
        let material = (("picture", &self.picture), ("taps", &self.taps));
        pass.draw(&self.program, (&self.mesh, &self.indices, &self.alpha, material)).map(drop)
    }

    fn draw_in(&self, row: &Row, frame: &mut Frame) -> Result<()> {
        self.draw(&mut frame.load(&row.target)?)
    }
}

async fn each_draw_of_a_pass_sees_what_was_set_before_it(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 4)?;
    let mut mixed = Mixed::new(&row)?;
    for order in [[1, 2, 3], [3, 1, 2], [2, 3, 1]] {
        row.draw(|pass| {
            order.into_iter().try_for_each(|n| mixed.set(&row, n)?.draw(pass))?;
            Ok(_ = mixed.set(&row, 4)?)
        })?;
        row.shows(cx, &[[1; 4], [2; 4], [3; 4], ZERO]).await?;
        row.draw(|pass| Ok(mixed.draw(pass)?))?;
        row.shows(cx, &[ZERO, ZERO, ZERO, [4; 4]]).await?;
    }
    Ok(())
}

async fn frames_recorded_together_see_their_own_values_in_either_order(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 4)?;
    let mut mixed = Mixed::new(&row)?;
    for reversed in [false, true, false, true] {
        row.draw(|_| Ok(()))?;
        let (mut first, mut second) = (row.gpu.frame(), row.gpu.frame());
        mixed.set(&row, 1)?.draw_in(&row, &mut second)?;
        mixed.draw_in(&row, &mut first)?;
        mixed.set(&row, 2)?.draw_in(&row, &mut first)?;
        mixed.set(&row, 3)?.draw_in(&row, &mut second)?;
        mixed.draw_in(&row, &mut first)?;
        let (early, mut late) = if reversed { (second, first) } else { (first, second) };
        early.submit()?;
        // Only what the later frame draws is left to see.
        row.draw(|_| Ok(()))?;
        let mut between = row.gpu.frame();
        mixed.set(&row, 4)?.draw_in(&row, &mut between)?;
        between.submit()?;
        mixed.draw_in(&row, &mut late)?;
        late.submit()?;
        row.shows(cx, &[[1; 4], if reversed { [2; 4] } else { ZERO }, [3; 4], [4; 4]]).await?;
    }
    Ok(())
}

#[cfg(not(target_family = "wasm"))]
async fn threads_record_frames_that_share_changed_resources(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 4)?;
    let mut mixed = Mixed::new(&row)?;
    let (mut frames, targets) = ([(); 4].map(|()| row.gpu.frame()), [(); 4].map(|()| cx.target(4, 1)));
    let targets = targets.into_iter().collect::<Result<Vec<_>>>()?;
    for n in 1..=4 {
        let mixed = mixed.set(&row, n)?;
        std::thread::scope(|scope| {
            let jobs = frames.iter_mut().zip(&targets);
            let threads: Vec<_> =
                jobs.map(|(frame, target)| scope.spawn(|| mixed.draw(&mut frame.render(target.loaded())?))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("drawing does not panic"))
        })?;
    }
    for (frame, target) in frames.into_iter().zip(&targets).rev() {
        frame.submit()?;
        cx.image(target).await?.is(EXACT, |x, _| [x as u8 + 1; 4])?;
    }
    Ok(())
}

async fn an_abandoned_or_failed_frame_loses_no_change(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    let mut mixed = Mixed::new(&row)?;
    for (sets, fails) in [(&[1, 2][..], false), (&[1], false), (&[2], true), (&[2, 1], true)] {
        let mut lost = row.gpu.frame();
        sets.iter().try_for_each(|&n| mixed.set(&row, n)?.draw_in(&row, &mut lost))?;
        if fails {
            lost.load(&row.target)?.raw().scissor(0, 0, 9, 9);
            holds(lost.submit().is_err(), "the frame fails")?;
        } else {
            drop(lost);
        }
        row.draw(|pass| Ok(mixed.draw(pass)?))?;
        row.shows(cx, &[1, 2].map(|n| if sets.last() == Some(&n) { [n; 4] } else { ZERO })).await?;
    }
    Ok(())
}

async fn a_resource_dropped_after_its_draw_is_still_drawn(cx: &Cx) -> Outcome {
    let row = Row::new(cx, 2)?;
    row.draw(|pass| {
        let mut mixed = Mixed::new(&row)?;
        mixed.set(&row, 2)?;
        Ok([1, 2].into_iter().try_for_each(|n| mixed.set(&row, n)?.draw(pass))?)
    })?;
    row.shows(cx, &[[1; 4], [2; 4]]).await
}

async fn one_mesh_is_rewritten_for_each_of_thousands_of_draws(cx: &Cx) -> Outcome {
    const WIDTH: u32 = 2048;
    let cx = cx.fresh(|options| options).await?;
    let row = Row::new(&cx, WIDTH)?;
    let color = |x: u32| [x as u8, (x >> 8) as u8, 0, 255];
    let mut mesh = row.mesh(&[ZERO])?;
    row.draw(|pass| {
        // Eight triangles each, so that the data fills several chunks.
        for x in 0..WIDTH {
            pass.draw(&row.colored, &*mesh.set("position", &row.over([x; 8]))?.set("color", &[color(x); 24])?)?;
        }
        Ok(())
    })?;
    let done = cx.statistics();
    holds(
        done.commands.pipeline_binds == 1 && done.objects_created < 50,
        format_args!("the pass is not broken: {done:?}"),
    )?;
    cx.image(row.target.texture()).await?.is(EXACT, |x, _| color(x))
}

async fn one_uniforms_object_serves_a_hundred_thousand_draws(cx: &Cx) -> Outcome {
    let gpu = rhi_core::draw::Renderer::new(cx);
    let target = gpu.target(&rhi_core::draw::TargetDesc::new(400, 250).format(rhi_core::Format::Rgba8Unorm))?;
    let program = gpu.program(
        "@group(0) @binding(0) var<uniform> number: u32;
        @vertex fn vs() -> @builtin(position) vec4f {
            return vec4f((vec2f(f32(number % 400), f32(number / 400)) + 0.5) / vec2f(200, -125) + vec2f(-1, 1), 0, 1);
        }
        @fragment fn fs() -> @location(0) vec4f { return unpack4x8unorm(number); }",
    )?;
    let program = program.topology(rhi_core::Topology::Points);
    let (mut number, mut frame) = (program.uniforms("number")?, gpu.frame());
    frame.clear(&target, Color::WHITE)?;
    // Mesa 26's lavapipe maps memory for each dynamic offset in a pass, and Linux allows 65,530 maps.
    for half in [0..50_000u32, 50_000..100_000] {
        let mut pass = frame.load(&target)?;
        for value in half {
            number.set(.., value)?;
            pass.draw(&program, (&number, 0..1))?;
        }
    }
    frame.submit()?;
    cx.image(target.texture()).await?.is(EXACT, |x, y| (y * 400 + x).to_le_bytes())
}

async fn uniforms_that_do_not_change_are_not_bound_again(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let row = Row::new(&cx, 1)?;
    let (mut mixed, other) = (Mixed::new(&row)?, row.gpu.indices(&[3, 4, 5])?);
    mixed.program = mixed.program.blend(Blend::ADD);
    mixed.set(&row, 1)?;
    row.draw(|pass| Ok(mixed.draw(pass)?))?;
    let before = cx.statistics().commands;
    row.draw(|pass| {
        for indices in [&mixed.indices, &mixed.indices, &other, &mixed.indices] {
            pass.draw(
                &mixed.program,
                (&mixed.mesh, indices, &mixed.alpha, ("picture", &mixed.picture), ("taps", &mixed.taps)),
            )?;
        }
        Ok(())
    })?;
    same(cx.statistics().commands.group_binds - before.group_binds, 1)?;
    row.shows(&cx, &[[4; 4]]).await
}

async fn a_steady_frame_creates_no_object(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let row = Row::new(&cx, 3)?;
    let (mut mixed, mut created) = (Mixed::new(&row)?, Vec::new());
    for _ in 0..40 {
        row.draw(|pass| Ok([1, 2, 3].into_iter().try_for_each(|n| mixed.set(&row, n)?.draw(pass))?))?;
        cx.flush()?.await?;
        created.push(cx.statistics().objects_created);
    }
    same(created[39], created[9])?;
    row.shows(&cx, &[[1; 4], [2; 4], [3; 4]]).await
}

async fn dropping_frees(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let row = Row::new(&cx, 2)?;
    let held = async || -> Result<_> {
        cx.flush()?.await?;
        cx.flush()?.await?;
        Ok((cx.statistics().buffer_bytes, cx.statistics().texture_bytes))
    };
    let before = held().await?;
    let mut mixed = Mixed::new(&row)?;
    row.draw(|pass| Ok([1, 2, 1].into_iter().try_for_each(|n| mixed.set(&row, n)?.draw(pass))?))?;
    let during = held().await?;
    holds(during.0 > before.0 && during.1 > before.1, "the resources take memory")?;
    drop(mixed);
    same(held().await?.1, before.1)?;
    // The room for changes within a frame goes once frames stop needing it.
    (0..20).try_for_each(|_| row.draw(|_| Ok(())))?;
    same(held().await?, before)
}
