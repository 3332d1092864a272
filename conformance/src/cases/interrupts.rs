//! Encoder commands in the middle of a render pass, and attachments that are not kept.

use rhi_core::{
    Blend, BufferUsage, ColorTarget, Format, IndexFormat, RenderPipelineDesc, Rule, Texture, TextureDesc, TextureUsage,
};

use super::shaders::{COVERING, GREEN_MESH, PAINT};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        draws_around_an_interruption_see_two_values,
        buffers_scissor_and_debug_groups_survive,
        uniforms_survive_a_pass_that_fills_their_chunk,
        a_refused_command_leaves_the_pass_going,
        a_replaced_encoder_fails_and_never_runs,
        a_transient_attachment_starts_as_zero_in_each_pass,
        a_pass_that_interrupts_another_discards_their_transient_attachment,
        a_transient_texture_is_only_drawn_to,
    );
    let usages = [TextureUsage::RENDER, TextureUsage::RENDER | TextureUsage::TRANSIENT];
    group.each("samples_are_resolved_and_discarded_only_at_the_end", usages, resolved_at_the_end);
}

async fn draws_around_an_interruption_see_two_values(cx: &Cx) -> Outcome {
    let (pipeline, target, copy) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(3, 1)?, cx.target(3, 1)?);
    let paint = cx.buffer_from(BufferUsage::UNIFORM, &unit(RED))?;
    let group = pipeline.group(0).bind("paint", &paint).build()?;
    cx.record(|encoder| {
        let mut pass = encoder.render(target.cleared(unit(BLUE)));
        pass.pipeline(&pipeline).group(&group).scissor(0, 0, 1, 1).draw(0..3);
        pass.interrupt(|encoder| {
            encoder.copy_texture(&target, &copy)?;
            encoder.write_buffer(&paint, 0, &unit(GREEN))
        })?;
        pass.scissor(1, 0, 1, 1).draw(0..3);
        pass.end()
    })?;
    cx.image(&copy).await?.is(EXACT, |x, _| [RED, BLUE, BLUE][x as usize])?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN, BLUE][x as usize])
}

async fn buffers_scissor_and_debug_groups_survive(cx: &Cx) -> Outcome {
    let mesh = cx.render_pipeline(&RenderPipelineDesc::new(&cx.shader(GREEN_MESH)?).color(Format::Rgba8Unorm))?;
    let (corners, target) = (cx.buffer(BufferUsage::VERTEX, 36)?, cx.target(2, 1)?);
    let indices = cx.buffer_from(BufferUsage::INDEX, &[0u16, 1, 2])?;
    cx.record(|encoder| {
        let mut pass = encoder.render(target.cleared(unit(RED)));
        pass.pipeline(&mesh).vertices(0, &corners).indices(&indices, IndexFormat::Uint16);
        pass.scissor(1, 0, 1, 1).push_debug_group("outer").push_debug_group("inner");
        pass.interrupt(|encoder| encoder.write_buffer(&corners, 0, &COVERING))?;
        pass.draw_indexed(0..3).pop_debug_group().pop_debug_group();
        pass.end()
    })?;
    cx.image(&target).await?.is(EXACT, |x, _| [RED, GREEN][x as usize])
}

async fn uniforms_survive_a_pass_that_fills_their_chunk(cx: &Cx) -> Outcome {
    let (pipeline, target, other) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(1, 1)?, cx.target(1, 1)?);
    let mut paint = pipeline.uniforms("paint")?;
    cx.record(|encoder| {
        let mut pass = encoder.render(target.loaded());
        paint.set(.., unit(GREEN))?;
        pass.pipeline(&pipeline).uniforms(&paint);
        pass.interrupt(|encoder| {
            let mut inner = encoder.render(other.loaded());
            paint.set(.., unit(RED))?;
            (0..20_000).for_each(|_| _ = inner.uniforms(&paint));
            inner.pipeline(&pipeline).draw(0..3);
            inner.end()
        })?;
        pass.draw(0..3);
        pass.end()
    })?;
    cx.image(&other).await?.is_all(RED)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn a_refused_command_leaves_the_pass_going(cx: &Cx) -> Outcome {
    let (target, small) = (cx.target(1, 1)?, cx.storage(&[0u32])?);
    let mut encoder = cx.encoder();
    let mut pass = encoder.render(target.cleared(unit(GREEN)));
    cx.refused(pass.interrupt(|encoder| encoder.write_buffer(&small, 4, &[1u32])), Rule::OutOfBounds)?;
    cx.refused(pass.interrupt(|encoder| encoder.finish()), Rule::UnfinishedPass)?;
    pass.end()?;
    cx.submit(encoder)?;
    cx.image(&target).await?.is_all(GREEN)
}

async fn a_replaced_encoder_fails_and_never_runs(cx: &Cx) -> Outcome {
    let (pipeline, target) = (cx.cover(PAINT, Format::Rgba8Unorm)?, cx.target(1, 1)?);
    let paint = pipeline.uniforms("paint")?;
    let mut encoder = cx.encoder();
    let mut pass = encoder.render(target.cleared(unit(RED)));
    pass.pipeline(&pipeline).uniforms(&paint).draw(0..3);
    let mut submitted = Ok(());
    let interrupted = pass.interrupt(|encoder| {
        submitted = cx.submit(std::mem::replace(encoder, cx.encoder())).map(drop);
        Ok(())
    });
    cx.refused(submitted, Rule::UnfinishedPass)?;
    cx.refused(interrupted, Rule::UnfinishedPass)?;
    pass.uniforms(&paint).scissor(0, 0, 1, 1).draw(0..3);
    drop(pass);
    cx.refused(cx.submit(encoder), Rule::UnfinishedPass)?;
    cx.image(&target).await?.is_all(ZERO)
}

fn multisampled(cx: &Cx, usage: TextureUsage) -> rhi_core::Result<Texture> {
    cx.texture(&TextureDesc::target(Format::Rgba8Unorm, 2, 2).samples(4).usage(usage))
}

async fn resolved_at_the_end(cx: &Cx, usage: TextureUsage) -> Outcome {
    let add = cx.cover_desc(PAINT)?.color(ColorTarget::new(Format::Rgba8Unorm).blend(Blend::ADD)).samples(4);
    let (add, samples) = (cx.render_pipeline(&add)?, multisampled(cx, usage)?);
    let (target, midway) = (cx.target(2, 2)?, cx.target(2, 2)?);
    let mut paint = add.uniforms("paint")?;
    paint.set(.., unit(GREEN))?;
    cx.record(|encoder| {
        let mut pass = encoder.render(samples.cleared(unit(RED)).resolve(&target).discard());
        pass.interrupt(|encoder| encoder.copy_texture(&target, &midway))?;
        pass.pipeline(&add).uniforms(&paint).draw(0..3);
        pass.end()
    })?;
    cx.image(&midway).await?.is_all(ZERO)?;
    cx.image(&target).await?.is_all([255, 255, 0, 255])
}

async fn a_transient_attachment_starts_as_zero_in_each_pass(cx: &Cx) -> Outcome {
    let samples = multisampled(cx, TextureUsage::RENDER | TextureUsage::TRANSIENT)?;
    let (first, second) = (cx.target(2, 2)?, cx.target(2, 2)?);
    cx.render(samples.cleared(unit(RED)).resolve(&first), |_| {})?;
    cx.render(samples.loaded().resolve(&second), |_| {})?;
    cx.image(&first).await?.is_all(RED)?;
    cx.image(&second).await?.is_all(ZERO)
}

async fn a_pass_that_interrupts_another_discards_their_transient_attachment(cx: &Cx) -> Outcome {
    let samples = multisampled(cx, TextureUsage::RENDER | TextureUsage::TRANSIENT)?;
    let (outer, inner) = (cx.target(2, 2)?, cx.target(2, 2)?);
    cx.render(samples.cleared(unit(RED)).resolve(&outer), |pass| {
        _ = pass.interrupt(|encoder| encoder.render(samples.cleared(unit(GREEN)).resolve(&inner)).end());
    })?;
    cx.image(&inner).await?.is_all(GREEN)?;
    cx.image(&outer).await?.is_all(ZERO)
}

async fn a_transient_texture_is_only_drawn_to(cx: &Cx) -> Outcome {
    let (desc, usage) = (TextureDesc::target(Format::Rgba8Unorm, 2, 2), TextureUsage::RENDER | TextureUsage::TRANSIENT);
    cx.refused(cx.texture(&desc.usage(usage | TextureUsage::SAMPLED)), Rule::MissingUsage)?;
    cx.refused(cx.texture(&desc.usage(usage).mips()), Rule::MissingUsage)?;
    let transient = cx.texture(&desc.usage(usage))?;
    cx.refused(transient.read().await, Rule::MissingUsage)?;
    let samples = multisampled(cx, TextureUsage::RENDER)?;
    cx.refused(cx.render(samples.loaded().resolve(&transient), |_| {}), Rule::InvalidAttachment)?;
    let depth = cx.texture(&TextureDesc::target(Format::Depth32Float, 2, 2).usage(usage))?;
    cx.refused(cx.render(depth.loaded().read_only_depth(), |_| {}), Rule::InvalidAttachment)
}
