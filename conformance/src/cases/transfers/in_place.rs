//! Staging that the caller fills, and results that it reads, with no copy in between.

use rhi_core::{Error, Format, Rule, TextureDesc};

use super::{MIB, long_pattern, same_bytes};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        what_a_fill_leaves_out_is_zero_and_not_an_earlier_transfer,
        a_fill_is_given_each_row_of_each_layer_in_turn,
        a_fill_that_fails_writes_nothing_and_the_encoder_carries_on,
        the_slices_of_a_read_are_its_rows_without_padding,
        the_slices_of_a_large_buffer_read_follow_each_other,
    );
    #[cfg(panic = "unwind")]
    add!(group, a_fill_that_panics_writes_nothing_and_the_encoder_carries_on);
}

async fn what_a_fill_leaves_out_is_zero_and_not_an_earlier_transfer(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let (buffer, texture) = (cx.storage(&[9u8; 60_000])?, cx.texture_of(&Image::from_fn([3, 2], |_, _| RED))?);
    cx.flush()?.await?;
    cx.submit_write_buffer(&buffer, 0, &[9u8; 60_000])?.await?;
    let mut seen = Vec::new();
    let mut mark = |bytes: &mut [u8]| {
        seen.extend_from_slice(bytes);
        bytes[1] = 5;
        Ok::<_, Error>(())
    };
    cx.record(|encoder| {
        encoder.write_buffer_with(buffer.slice(1..6), &mut mark)?;
        encoder.write_texture_with(&texture, |_, row| mark(row))
    })?;
    same(seen, [0; 5 + 24])?;
    same(buffer.slice(..8).read().await?, [9, 0, 5, 0, 0, 0, 9, 9])?;
    same(texture.read().await?, [0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0].repeat(2))
}

async fn a_fill_is_given_each_row_of_each_layer_in_turn(cx: &Cx) -> Outcome {
    let cx = cx.with(|options| options.staging_budget(MIB as u64)).await?;
    let (texture, data) = (cx.texture(&TextureDesc::array(Format::R8Uint, 1001, 300, 2))?, long_pattern(1001 * 600));
    cx.record(|encoder| {
        encoder.write_texture_with(&texture, |index, row| {
            row.copy_from_slice(&data[index as usize * 1001..][..1001]);
            Ok(())
        })
    })?;
    same_bytes(&texture.read().await?, &data)
}

/// Runs a fill whose second row ends in `stop`, and then a write that does work, in one encoder.
async fn survives(cx: &Cx, guard: impl Fn(&mut dyn FnMut() -> bool) -> bool, stop: fn() -> Outcome) -> Outcome {
    let (texture, buffer) = (cx.texture_of(&Image::from_fn([2, 2], |_, _| RED))?, cx.storage(&[1u32, 2])?);
    let mut encoder = cx.encoder();
    let fill = |index, row: &mut [u8]| {
        row.fill(7);
        if index == 1 { stop() } else { Ok(()) }
    };
    holds(guard(&mut || encoder.write_texture_with(&texture, fill).is_err()), "the texture's fill stops")?;
    holds(
        guard(&mut || encoder.write_buffer_with(&buffer, |bytes| fill(1, bytes)).is_err()),
        "the buffer's fill stops",
    )?;
    encoder.write_buffer(&buffer, 4, &[3u32])?;
    cx.submit(encoder)?;
    same(buffer.read().values::<u32>().await?, [1, 3])?;
    cx.image(&texture).await?.is_all(RED)
}

async fn a_fill_that_fails_writes_nothing_and_the_encoder_carries_on(cx: &Cx) -> Outcome {
    survives(cx, |write| write(), || fail("the decoder gave up")).await?;
    let buffer = cx.storage(&[0u32])?;
    cx.refused(cx.encoder().write_buffer_with(buffer.slice(2..5), |_| Ok(())), Rule::OutOfBounds)
}

#[cfg(panic = "unwind")]
async fn a_fill_that_panics_writes_nothing_and_the_encoder_carries_on(cx: &Cx) -> Outcome {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    survives(cx, |write| catch_unwind(AssertUnwindSafe(write)).is_err(), || resume_unwind(Box::new(()))).await
}

async fn the_slices_of_a_read_are_its_rows_without_padding(cx: &Cx) -> Outcome {
    let data = pattern(260 * 3 * 2);
    let read = cx.texture_from(&TextureDesc::array(Format::Rgba8Unorm, 65, 3, 2), &data)?.read();
    same(read.slices().await?.collect::<Vec<_>>(), data.chunks(260).collect::<Vec<_>>())?;
    same_items(&read.await?, &data)?;

    let (buffer, mut encoder) = (cx.storage(&data)?, cx.encoder());
    cx.refused(encoder.read_buffer(&buffer)?.slices().await, Rule::NotSubmitted)
}

async fn the_slices_of_a_large_buffer_read_follow_each_other(cx: &Cx) -> Outcome {
    let data = long_pattern(3 * MIB + 3);
    let read = cx.storage(&data)?.slice(1..).read();
    same_bytes(&read.slices().await?.collect::<Vec<_>>().concat(), &data[1..])
}
