//! Uploads in the background keep to their budget, and are never seen in part.

use rhi_core::{BufferUsage, Format, FormatCaps, PixelLayout, Pixels, Rule, Streamer, TextureDesc, TextureOptions};

use super::staging::Chunks;
use super::{MIB, long_pattern, same_bytes};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_stream_sends_one_budget_in_each_frame,
        a_streamed_texture_that_is_used_early_is_whole,
        a_streamed_cube_gets_its_mips,
        streamed_compressed_levels_arrive,
        a_dropped_stream_gives_its_turn_to_the_next,
        dropping_the_streamer_lets_the_rest_through,
        a_stream_that_fails_says_so_and_can_be_finished,
        a_stream_with_bad_input_is_refused_at_once,
    );
    group.each("a_streamed_buffer_has_its_bytes", [0, 3, 4, 1001, 3 * MIB + 2], async |cx: &Cx, size: usize| {
        let data = long_pattern(size);
        let streamed = cx.streamer(u64::MAX)?.buffer_from(BufferUsage::VERTEX, data.clone())?;
        same_bytes(&streamed.get().await?.read().await?, &data)
    });
    #[cfg(not(target_family = "wasm"))]
    add!(group, threads_stream_while_frames_are_drawn);
}

/// Waits until exactly `bytes` are left, and fails if the streamer goes past that.
async fn rests_at(cx: &Cx, streamer: &Streamer, bytes: usize) -> Outcome {
    #[cfg(not(target_family = "wasm"))]
    for _ in 0..30_000 {
        let arrived = streamer.pending_bytes() <= bytes as u64;
        std::thread::sleep(std::time::Duration::from_millis(if arrived { 20 } else { 1 }));
        if arrived {
            break;
        }
    }
    cx.flush()?.await?;
    same(streamer.pending_bytes(), bytes as u64)
}

fn square(side: u32) -> TextureDesc<'static> {
    TextureDesc::new(Format::Rgba8Unorm, side, side)
}

async fn a_stream_sends_one_budget_in_each_frame(cx: &Cx) -> Outcome {
    let (streamer, data) = (cx.streamer(MIB as u64)?, long_pattern(4 * MIB));
    let streamed = streamer.texture_from(&square(1024), data.clone())?;
    for left in [3, 2, 1] {
        rests_at(cx, &streamer, left * MIB).await?;
        same(streamed.try_get()?, None)?;
        streamer.next_frame();
    }
    let texture = streamed.get().await?;
    same((streamed.try_get()?, streamer.pending_bytes()), (Some(texture), 0))?;
    same_bytes(&texture.read().await?, &data)
}

async fn a_streamed_texture_that_is_used_early_is_whole(cx: &Cx) -> Outcome {
    let (streamer, data) = (cx.streamer(100_000)?, long_pattern(4 * 333 * 333));
    let (ahead, streamed) =
        (streamer.texture_from(&square(512), vec![1u8; MIB])?, streamer.texture_from(&square(333), data.clone())?);
    let copy = "@group(0) @binding(0) var source: texture_2d<f32>;
        @fragment fn copy(at: Cover) -> @location(0) vec4f { return textureLoad(source, vec2u(at.position.xy), 0); }";
    let (pipeline, target) = (cx.cover(copy, Format::Rgba8Unorm)?, cx.target(333, 333)?);
    let mut encoder = cx.encoder();
    let group = pipeline.group(0).bind("source", streamed.hurry()?).build()?;
    encoder.render(target.loaded()).pipeline(&pipeline).group(&group).draw(0..3);
    cx.submit(encoder)?;
    same_bytes(&target.read().await?, &data)?;
    // The one ahead of it in line has had only the first frame, and is taken over midway.
    same(ahead.is_ready()?, false)?;
    same_bytes(&ahead.hurry()?.read().await?, &vec![1; MIB])
}

async fn a_streamed_cube_gets_its_mips(cx: &Cx) -> Outcome {
    let faces = [10u8, 50, 90, 130, 170, 210];
    let data = faces.map(|value| [value].repeat(4 * 128 * 128)).concat();
    let streamer = cx.streamer(u64::MAX)?;
    let cube = streamer.texture_from(&TextureDesc::cube(Format::Rgba8UnormSrgb, 128).mips(), data)?;
    let image = streamer
        .texture_from_image(Pixels::new(2, 1, PixelLayout::Gray, &[100u8, 200]), TextureOptions::data().mips())?;
    let last = cube.get().await?.mip(7).read().await?;
    close(&last, faces.map(|value| [value; 4]).as_flattened(), within(1.0, "sRGB is decoded and encoded"))?;
    same(image.get().await?.mip(1).read().await?, [150, 150, 150, 255])
}

async fn streamed_compressed_levels_arrive(cx: &Cx) -> Outcome {
    cx.needs_format(Format::Bc1RgbaUnorm, FormatCaps::COPY_SOURCE)?;
    let bytes = |mip: u32| 8 * (1020u32 >> mip).div_ceil(4).pow(2) as usize;
    let levels: Vec<_> = (0..10).map(bytes).map(long_pattern).collect();
    let desc = TextureDesc::new(Format::Bc1RgbaUnorm, 1020, 1020).mips();
    let streamed = cx.streamer(256 << 10)?.texture_from_mips(&desc, levels.clone())?;
    for (level, mip) in levels.iter().zip(0..) {
        same_bytes(&streamed.get().await?.mip(mip).read().await?, level)?;
    }
    Ok(())
}

async fn a_dropped_stream_gives_its_turn_to_the_next(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let streamer = cx.streamer(MIB as u64)?;
    let dropped = streamer.texture_from(&square(1024), vec![1u8; 4 * MIB])?;
    let kept = streamer.buffer_from(BufferUsage::empty(), [7u32, 8])?;
    rests_at(&cx, &streamer, 3 * MIB + 8).await?;
    drop(dropped);
    streamer.next_frame();
    same(kept.get().await?.read().values::<u32>().await?, [7, 8])?;
    same((streamer.pending_bytes(), cx.statistics().texture_bytes), (0, 0))
}

async fn dropping_the_streamer_lets_the_rest_through(cx: &Cx) -> Outcome {
    let (streamer, data) = (cx.streamer(1)?, long_pattern(4 * 300 * 300));
    let streamed = streamer.texture_from(&square(300), data.clone())?;
    drop(streamer);
    same_bytes(&streamed.get().await?.read().await?, &data)
}

async fn a_stream_that_fails_says_so_and_can_be_finished(cx: &Cx) -> Outcome {
    let (chunks, data) = (Chunks::default(), long_pattern(4 * MIB));
    let cx = cx.fresh_with(|options| options, chunks.clone()).await?;
    let streamer = cx.streamer(MIB as u64)?;
    let streamed = streamer.texture_from(&square(1024), data.clone())?;
    rests_at(&cx, &streamer, 3 * MIB).await?;
    cx.trim_staging();
    chunks.allow(Some(0));
    streamer.next_frame();
    same(streamed.get().await.err().map(|error| error.rule()), Some(Rule::OutOfMemory))?;
    holds(streamed.try_get().is_err() && streamed.hurry().is_err(), "a part of it is never handed out")?;
    chunks.allow(None);
    same_bytes(&streamed.hurry()?.read().await?, &data)?;
    same(streamed.is_ready()?, true)
}

async fn a_stream_with_bad_input_is_refused_at_once(cx: &Cx) -> Outcome {
    cx.refused(cx.streamer(0), Rule::InvalidSize)?;
    let streamer = cx.streamer(1)?;
    cx.refused_naming(streamer.texture_from(&square(2), [0u8; 15]), Rule::DataSize, &["16", "15"])?;
    cx.refused(streamer.texture_from_mips(&square(2).mips(), [[0; 16]]), Rule::DataSize)?;
    same(streamer.pending_bytes(), 0)
}

#[cfg(not(target_family = "wasm"))]
async fn threads_stream_while_frames_are_drawn(cx: &Cx) -> Outcome {
    let (streamer, data, target) = (cx.streamer(MIB as u64)?, long_pattern(MIB + 8), cx.target(8, 8)?);
    let load = |start: usize| {
        let (streamer, own) = (streamer.clone(), data[start..][..MIB].to_vec());
        std::thread::spawn(move || {
            let streamed = streamer.texture_from(&square(512), own)?;
            if start < 2 { streamed.hurry() } else { pollster::block_on(streamed.get()) }.cloned()
        })
    };
    let loaders: Vec<_> = (0..6).map(load).collect();
    while !loaders.iter().all(|loader| loader.is_finished()) {
        streamer.next_frame();
        cx.render(target.cleared(unit(GREEN)), |_| {})?;
        cx.flush()?.await?;
    }
    for (loader, start) in loaders.into_iter().zip(0..) {
        let Ok(texture) = loader.join() else { return fail("a loader panicked") };
        same_bytes(&texture?.read().await?, &data[start..][..MIB])?;
    }
    Ok(())
}
