//! Encoders, and their writes, reads, copies and clears.

use std::ops::Range;

use rhi_core::{Aspect, Pitch, TextureRegion};

use super::*;

fn copy(cx: &Cx, from: Range<u64>, to: Range<u64>) -> Result<()> {
    cx.record(|encoder| encoder.copy_buffer(buffer(cx, 16)?.slice(from), buffer(cx, 16)?.slice(to)))
}

fn clear(cx: &Cx, size: u64, range: Range<u64>) -> Result<()> {
    cx.record(|encoder| encoder.clear_buffer(buffer(cx, size)?.slice(range)))
}

fn read(cx: &Cx, region: TextureRegion) -> Result<()> {
    cx.record(|encoder| encoder.read_texture(region).map(drop))
}

/// Copies a region to some bytes of a buffer.
fn to_rows(cx: &Cx, region: TextureRegion, bytes: Range<u64>, pitch: Pitch) -> Result<()> {
    cx.record(|encoder| encoder.copy_texture_to_buffer(region, buffer(cx, bytes.end)?.slice(bytes), pitch))
}

fn between(cx: &Cx, from: TextureRegion, to: TextureRegion) -> Result<()> {
    cx.record(|encoder| encoder.copy_texture(from, to))
}

fn layers(cx: &Cx) -> Result<Texture> {
    cx.texture(&TextureDesc::array(RGBA, 4, 4, 2).mips())
}

pub fn rows(t: &mut Table) {
    t.refuses("a_command_after_finish", Rule::EncoderFinished, "finished", |cx| {
        cx.record(|encoder| encoder.finish().and_then(|()| encoder.clear_buffer(&buffer(cx, 4)?)))
    });
    t.refuses("a_pass_after_finish", Rule::EncoderFinished, "finished", |cx| {
        cx.record(|encoder| encoder.finish().and_then(|()| encoder.compute().end()))
    });
    t.refuses("an_encoder_with_a_leaked_pass", Rule::UnfinishedPass, "leaked", |cx| {
        let mut encoder = cx.encoder();
        std::mem::forget(encoder.render(target(cx, RGBA)?.loaded()));
        cx.submit(encoder).map(drop)
    });
    t.refuses("a_pop_with_no_group", Rule::DebugGroup, "no debug group", |cx| cx.encoder().pop_debug_group());
    t.refuses("an_encoder_with_an_open_group", Rule::DebugGroup, "still open", |cx| {
        cx.record(|encoder| encoder.push_debug_group("a"))
    });
    t.refuses("a_result_before_its_submission", Rule::NotSubmitted, "not been submitted", |cx| {
        cx.encoder().read_buffer(&buffer(cx, 4)?)?.is_ready().map(drop)
    });
    t.accepts("a_label_with_a_nul_or_nothing", |cx| {
        cx.texture(&TextureDesc::new(RGBA, 1, 1).label("a\0b"))?;
        cx.record(|encoder| {
            encoder.push_debug_group("a\0b")?;
            encoder.labeled_compute("\0").push_debug_group("").pop_debug_group();
            encoder.pop_debug_group()
        })
    });

    t.refuses("a_copy_within_one_buffer", Rule::InvalidCopy, "one buffer", |cx| {
        let buffer = buffer(cx, 16)?;
        cx.encoder().copy_buffer(buffer.slice(..4), buffer.slice(8..))
    });
    t.refuses("a_copy_from_past_the_end", Rule::OutOfBounds, "8..20", |cx| copy(cx, 8..20, 0..16));
    t.refuses("a_copy_into_too_little", Rule::OutOfBounds, "do not fit", |cx| copy(cx, 0..16, 4..16));
    t.refuses("a_range_that_runs_backwards", Rule::OutOfBounds, "8..4", |cx| {
        copy(cx, Range { start: 8, end: 4 }, 0..16)
    });
    t.refuses("a_copy_to_the_middle_of_a_word", Rule::Misaligned, "destination offset", |cx| copy(cx, 0..4, 2..16));
    t.refuses("a_copy_of_part_of_a_word", Rule::Misaligned, "the size", |cx| copy(cx, 0..6, 0..16));
    t.refuses("a_clear_from_the_middle_of_a_word", Rule::Misaligned, "the offset", |cx| clear(cx, 16, 2..6));
    t.refuses("a_clear_of_part_of_a_word", Rule::Misaligned, "the size", |cx| clear(cx, 16, 0..6));
    t.refuses("a_clear_past_the_end", Rule::OutOfBounds, "0..8", |cx| clear(cx, 6, 0..8));
    t.accepts("an_empty_copy_or_clear_at_the_end", |cx| copy(cx, 16..16, 16..16).and(clear(cx, 16, 16..16)));
    t.accepts("a_clear_to_the_end_of_an_odd_buffer", |cx| clear(cx, 7, 4..7));

    t.refuses("a_region_in_a_missing_level", Rule::OutOfBounds, "level 3", |cx| read(cx, layers(cx)?.mip(3)));
    t.refuses("a_region_past_its_levels_edge", Rule::OutOfBounds, "do not fit", |cx| {
        read(cx, layers(cx)?.mip(1).rect(1, 0, 2, 2))
    });
    t.refuses("a_region_whose_end_overflows", Rule::OutOfBounds, "do not fit", |cx| {
        read(cx, layers(cx)?.mip(0).rect(u32::MAX, 0, 2, 2))
    });
    t.refuses("a_region_past_the_last_layer", Rule::OutOfBounds, "do not fit", |cx| {
        read(cx, layers(cx)?.mip(0).layer(2))
    });
    t.refuses("a_region_of_a_missing_aspect", Rule::InvalidView, "no Depth", |cx| {
        read(cx, layers(cx)?.mip(0).aspect(Aspect::Depth))
    });
    t.refuses("part_of_a_depth_layer", Rule::InvalidCopy, "whole layer", |cx| {
        read(cx, target(cx, DEPTH)?.mip(0).rect(0, 0, 2, 2))
    });
    t.refuses("a_read_of_two_aspects", Rule::InvalidCopy, "Depth24PlusStencil8", |cx| {
        read(cx, target(cx, BOTH)?.mip(0))
    });
    t.refuses("a_read_of_24_bit_depth", Rule::InvalidCopy, "Depth24Plus", |cx| {
        read(cx, target(cx, Format::Depth24Plus)?.mip(0))
    });
    t.refuses("a_read_of_samples", Rule::SampleCount, "4 samples", |cx| read(cx, samples(cx, RGBA)?.mip(0)));
    t.refuses("a_write_of_float_depth", Rule::InvalidCopy, "from bytes", |cx| {
        cx.encoder().write_texture(&target(cx, DEPTH)?, &[0f32; 16])
    });
    t.refuses("a_pitch_shorter_than_a_row", Rule::Pitch, "12", |cx| {
        cx.encoder().write_texture_strided(&target(cx, RGBA)?, &[0u8; 64], Pitch::new(12))
    });
    t.refuses("an_image_of_too_few_rows", Rule::Pitch, "image_rows", |cx| {
        to_rows(cx, layers(cx)?.mip(0), 0..4096, Pitch::new(256).image_rows(3))
    });
    t.refuses("rows_at_an_odd_pitch", Rule::Misaligned, "row pitch", |cx| {
        to_rows(cx, layers(cx)?.mip(0), 0..4096, Pitch::new(128))
    });
    t.refuses("rows_that_start_within_a_texel", Rule::Misaligned, "the offset", |cx| {
        to_rows(cx, target(cx, Format::Rg32Uint)?.mip(0), 4..4096, Pitch::new(256))
    });
    t.0.add("Misaligned::stencil_rows_that_start_within_a_word_is_refused", async |cx| {
        cx.needs_format(BOTH, rhi_core::FormatCaps::COPY_SOURCE)?;
        let copy = to_rows(cx, target(cx, BOTH)?.mip(0).aspect(Aspect::Stencil), 1..4096, Pitch::new(256));
        cx.refused_naming(copy, Rule::Misaligned, &["the offset"])?;
        cx.still_works().await
    });
    t.refuses("rows_one_byte_too_long", Rule::DataSize, "784", |cx| {
        to_rows(cx, target(cx, RGBA)?.mip(0), 0..783, Pitch::new(256))
    });
    t.accepts("rows_that_just_fit_from_an_odd_byte", |cx| {
        to_rows(cx, target(cx, Format::R8Unorm)?.mip(0), 1..773, Pitch::new(256))
    });
    t.refuses("rows_too_far_apart", Rule::LimitExceeded, "268435456 bytes apart", |cx| {
        to_rows(cx, target(cx, RGBA)?.mip(0), 0..4096, Pitch::new(1 << 28))
    });
    t.accepts("one_row_at_a_huge_pitch", |cx| {
        to_rows(cx, layers(cx)?.mip(2).layer(1), 0..4, Pitch::new((1 << 31) - 256).image_rows(u32::MAX))
    });
    t.accepts("an_empty_region_at_the_edge", |cx| {
        let (from, to) = (layers(cx)?, layers(cx)?);
        read(cx, from.mip(0).rect(4, 4, 0, 0))?;
        to_rows(cx, from.mip(0).layers(2..2), 0..0, Pitch::new(256))?;
        between(cx, from.mip(0).rect(4, 0, 0, 4), to.mip(0).rect(0, 0, 0, 4))
    });

    t.refuses("a_copy_between_formats", Rule::InvalidCopy, "Bgra8Unorm", |cx| {
        between(cx, target(cx, RGBA)?.mip(0), target(cx, Format::Bgra8Unorm)?.mip(0))
    });
    t.refuses("a_copy_between_sample_counts", Rule::SampleCount, "4 samples", |cx| {
        between(cx, samples(cx, RGBA)?.mip(0), target(cx, RGBA)?.mip(0))
    });
    t.refuses("a_copy_between_sizes", Rule::InvalidCopy, "[2, 2, 2]", |cx| {
        between(cx, layers(cx)?.mip(0), layers(cx)?.mip(1))
    });
    t.refuses("a_copy_of_one_aspect", Rule::InvalidCopy, "together", |cx| {
        between(cx, target(cx, BOTH)?.mip(0).aspect(Aspect::Depth), target(cx, BOTH)?.mip(0).aspect(Aspect::Depth))
    });
    t.refuses("a_copy_within_one_layer", Rule::InvalidCopy, "share", |cx| {
        let texture = target(cx, RGBA)?;
        between(cx, texture.mip(0).rect(0, 0, 1, 1), texture.mip(0).rect(2, 2, 1, 1))
    });
    t.refuses("a_copy_between_slices_of_one_volume", Rule::InvalidCopy, "share", |cx| {
        let texture = cx.texture(&TextureDesc::volume(RGBA, 4, 4, 2))?;
        between(cx, texture.mip(0).layer(0), texture.mip(0).layer(1))
    });
    t.accepts("a_copy_between_layers_or_levels_of_one_texture", |cx| {
        let texture = layers(cx)?;
        between(cx, texture.mip(0).layer(0), texture.mip(0).layer(1))?;
        between(cx, texture.mip(0).rect(1, 1, 2, 2), texture.mip(1))
    });
}
