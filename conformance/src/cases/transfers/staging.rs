//! Staging stays within its budget, is reused, and goes away.

use std::sync::{Arc, Mutex};

use rhi_core::backend::{Backend, BufferInfo, Memory, Object, RawBuffer};
use rhi_core::{BufferUsage, Error, Format, Pitch, Result, Rule, TextureDesc};

use super::{MIB, long_pattern, same_bytes};
use crate::harness::lock;
use crate::hooks::Hooks;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        large_unaligned_transfers_keep_every_byte,
        a_large_strided_box_keeps_every_byte,
        a_read_sees_nothing_that_is_submitted_after_it,
        steady_transfers_create_nothing,
        large_writes_and_reads_in_turn_keep_every_byte,
        thousands_of_small_reads_share_a_few_chunks,
        a_write_that_gets_no_staging_writes_nothing,
        trimming_frees_all_idle_staging,
    );
    // A browser cannot wait for the GPU to give staging back, and has no threads.
    #[cfg(not(target_family = "wasm"))]
    add!(
        group,
        growing_uploads_stay_within_the_budget,
        a_texture_many_times_the_budget_passes_through_it,
        a_write_that_runs_out_of_memory_midway_still_completes,
        threads_that_transfer_at_once_keep_their_own_bytes,
        resources_that_are_made_and_dropped_without_a_submission_do_not_pile_up,
        idle_staging_is_freed_without_any_call,
    );
}

/// Watches the host-visible buffers of a device, and can refuse new ones.
#[derive(Clone, Default)]
pub(super) struct Chunks(Arc<Mutex<Books>>);

#[derive(Default)]
struct Books {
    live: Vec<(RawBuffer, u64)>,
    peak: u64,
    created: usize,
    /// How many more can be made, if that is limited.
    allowed: Option<usize>,
}

impl Chunks {
    pub fn allow(&self, count: Option<usize>) {
        lock(&self.0).allowed = count;
    }

    async fn watch(cx: &Cx, budget: usize) -> Outcome<(Cx, Self)> {
        // A slow machine must not make the pool look idle.
        let (chunks, hour) = (Self::default(), std::time::Duration::from_secs(3600));
        Ok((
            cx.fresh_with(|options| options.staging_budget(budget as u64).staging_idle(hour), chunks.clone()).await?,
            chunks,
        ))
    }

    fn created(&self) -> usize {
        lock(&self.0).created
    }

    #[cfg(not(target_family = "wasm"))]
    #[track_caller]
    fn stayed_within(&self, budget: usize) -> Outcome {
        let peak = lock(&self.0).peak;
        holds(0 < peak && peak <= budget as u64, format_args!("staging of {peak} bytes is within {budget}"))
    }
}

// SAFETY: every call is forwarded unchanged, or fails before it reaches the backend.
unsafe impl Hooks for Chunks {
    unsafe fn create_buffer(&self, inner: &dyn Backend, info: &BufferInfo) -> Result<RawBuffer> {
        let (mut books, is_chunk) = (lock(&self.0), info.memory != Memory::Device);
        if is_chunk && books.allowed == Some(0) {
            return Err(Error::new(Rule::OutOfMemory, "buffer", "the case allows no more.", "Free some."));
        }
        // SAFETY: the caller's contract is that of the method called.
        let buffer = unsafe { inner.create_buffer(info) }?;
        if is_chunk {
            books.allowed = books.allowed.map(|left| left - 1);
            books.created += 1;
            books.live.push((buffer, info.size));
            books.peak = books.peak.max(books.live.iter().map(|(_, size)| size).sum());
        }
        Ok(buffer)
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        lock(&self.0).live.retain(|(buffer, _)| object != Object::Buffer(*buffer));
        // SAFETY: the caller's contract is that of the method called.
        unsafe { inner.destroy(object) }
    }
}

async fn large_unaligned_transfers_keep_every_byte(cx: &Cx) -> Outcome {
    let (mut expected, data) = (vec![0xee; 5 * MIB + 9], long_pattern(5 * MIB + 1));
    let buffer = cx.storage(&expected)?;
    cx.submit_write_buffer(&buffer, 5, &data)?;
    expected[5..][..data.len()].copy_from_slice(&data);
    same_bytes(&buffer.read().await?, &expected)?;
    let read = cx.record(|encoder| {
        encoder.write_buffer(&buffer, 2, &data)?;
        encoder.read_buffer(buffer.slice(1..))
    })?;
    expected[2..][..data.len()].copy_from_slice(&data);
    same_bytes(&read.await?, &expected[1..])
}

async fn a_large_strided_box_keeps_every_byte(cx: &Cx) -> Outcome {
    let texture = cx.texture(&TextureDesc::volume(Format::Rgba8Uint, 700, 500, 4))?;
    let (region, data) = (texture.mip(0).rect(3, 5, 691, 490).layers(1..4), long_pattern(3 * 493 * 2801));
    cx.submit_write_texture_strided(region, &data, Pitch::new(2801).image_rows(493))?;
    let rows = data.chunks(493 * 2801).flat_map(|image| image.chunks(2801).take(490)).map(|row| &row[..4 * 691]);
    same_bytes(&region.read().await?, &rows.collect::<Vec<_>>().concat())
}

async fn a_read_sees_nothing_that_is_submitted_after_it(cx: &Cx) -> Outcome {
    let data = long_pattern(3 * MIB);
    for budget in [MIB, 16 * MIB] {
        let cx = cx.with(|options| options.staging_budget(budget as u64)).await?;
        let buffer = cx.storage(&data)?;
        let read = buffer.read();
        cx.record(|encoder| encoder.clear_buffer(&buffer))?;
        cx.flush()?.await?;
        same_bytes(&read.await?, &data)?;
    }
    Ok(())
}

async fn steady_transfers_create_nothing(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 128 * MIB).await?;
    let (texture, data, mut out) = (cx.target(1024, 1024)?, long_pattern(4 * MIB), vec![0u8; 4 * MIB]);
    for _ in 0..8 {
        cx.submit_write_texture(&texture, &data)?.await?;
        texture.read().copy_into(&mut out).await?;
    }
    same_bytes(&out, &data)?;
    holds(chunks.created() <= 8, format_args!("{} chunks are one for each of 4 pieces, each way", chunks.created()))
}

/// Each takes pieces of 4 MiB, and together they pass the budget. So chunks are freed, or change sides.
async fn large_writes_and_reads_in_turn_keep_every_byte(cx: &Cx) -> Outcome {
    let cx = cx.with(|options| options.staging_budget(16 * MIB as u64)).await?;
    let (buffer, data) = (cx.buffer(BufferUsage::empty(), 16 * MIB as u64)?, long_pattern(16 * MIB + 2));
    for turn in 0..3 {
        let data = &data[turn..][..16 * MIB];
        cx.submit_write_buffer(&buffer, 0, data)?;
        same_bytes(&buffer.read().await?, data)?;
    }
    Ok(())
}

async fn thousands_of_small_reads_share_a_few_chunks(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 128 * MIB).await?;
    let buffer = cx.storage(&(0..2000u32).collect::<Vec<_>>())?;
    let reads = cx.record(|encoder| {
        (0..2000).map(|index| encoder.read_buffer(buffer.slice(4 * index..4 * index + 4))).collect::<Result<Vec<_>>>()
    })?;
    for (read, index) in reads.into_iter().zip(0..) {
        same(read.values::<u32>().await?, [index])?;
    }
    holds(chunks.created() <= 10, format_args!("{} chunks are few", chunks.created()))
}

async fn a_write_that_gets_no_staging_writes_nothing(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 128 * MIB).await?;
    let (buffer, data) = (cx.buffer(BufferUsage::empty(), 5 * MIB as u64)?, long_pattern(5 * MIB));
    chunks.allow(Some(0));
    same(cx.submit_write_buffer(&buffer, 0, &data).err().map(|error| error.rule()), Some(Rule::OutOfMemory))?;
    chunks.allow(Some(1));
    let mut encoder = cx.encoder();
    same(encoder.write_buffer(&buffer, 0, &data).err().map(|error| error.rule()), Some(Rule::OutOfMemory))?;
    chunks.allow(None);
    cx.submit(encoder)?;
    same_bytes(&buffer.read().await?, &vec![0; 5 * MIB])
}

async fn trimming_frees_all_idle_staging(cx: &Cx) -> Outcome {
    let (cx, _) = Chunks::watch(cx, 128 * MIB).await?;
    cx.storage(&long_pattern(MIB))?.read().await?;
    holds(cx.statistics().staging_bytes >= 2 * MIB as u64, "staging is pooled")?;
    cx.trim_staging();
    same(cx.statistics().staging_bytes, 0)
}

#[cfg(not(target_family = "wasm"))]
async fn growing_uploads_stay_within_the_budget(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 128 * MIB).await?;
    let size = |frame| MIB + 4096 * frame;
    let (buffer, data) = (cx.buffer(BufferUsage::empty(), size(999) as u64)?, long_pattern(size(999) + 999));
    for frame in 0..1000 {
        cx.record(|encoder| encoder.write_buffer(&buffer, 0, &data[frame..][..size(frame)]))?;
    }
    same_bytes(&buffer.read().await?, &data[999..])?;
    chunks.stayed_within(128 * MIB)
}

#[cfg(not(target_family = "wasm"))]
async fn a_texture_many_times_the_budget_passes_through_it(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 2 * MIB).await?;
    let data = long_pattern(4 * 2047 * 2049);
    let texture = cx.texture_from(&TextureDesc::new(Format::Rgba8Unorm, 2047, 2049), &data)?;
    same_bytes(&texture.read().await?, &data)?;
    chunks.stayed_within(2 * MIB)
}

#[cfg(not(target_family = "wasm"))]
async fn a_write_that_runs_out_of_memory_midway_still_completes(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 128 * MIB).await?;
    let (buffer, data) = (cx.buffer(BufferUsage::empty(), 7 * MIB as u64)?, long_pattern(7 * MIB));
    chunks.allow(Some(2));
    cx.submit_write_buffer(&buffer, 0, &data)?;
    chunks.allow(None);
    same_bytes(&buffer.read().await?, &data)
}

#[cfg(not(target_family = "wasm"))]
async fn threads_that_transfer_at_once_keep_their_own_bytes(cx: &Cx) -> Outcome {
    let cx = cx.with(|options| options.staging_budget(4 * MIB as u64)).await?;
    let (device, data): (&rhi_core::Device, _) = (&cx, &long_pattern(6 * MIB));
    let round_trip = |start| {
        let own = &data[start..][..(2 + start) * MIB];
        Ok::<_, Error>(device.buffer_from(BufferUsage::empty(), own)?.read().wait()? == own)
    };
    let kept = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|start| scope.spawn(move || round_trip(start))).map(|it| it.join().ok())
    });
    same(kept, [const { Some(Ok(true)) }; 4])
}

#[cfg(not(target_family = "wasm"))]
async fn resources_that_are_made_and_dropped_without_a_submission_do_not_pile_up(cx: &Cx) -> Outcome {
    let (cx, chunks) = Chunks::watch(cx, 4 * MIB).await?;
    let mut most = 0;
    for _ in 0..100 {
        // Its rows take 256 times their size in staging.
        cx.texture_from(&TextureDesc::new(Format::R8Unorm, 1, 1000), &[1u8; 1000])?;
    }
    for _ in 0..100 {
        cx.buffer_from(BufferUsage::empty(), &[1u8; 8])?;
        cx.buffer(BufferUsage::empty(), 4 * MIB as u64)?;
        most = most.max(cx.statistics().buffer_bytes);
    }
    holds(most <= 200 * MIB as u64, format_args!("{most} bytes of the 400 MiB were held at once"))?;
    chunks.stayed_within(4 * MIB)
}

#[cfg(not(target_family = "wasm"))]
async fn idle_staging_is_freed_without_any_call(cx: &Cx) -> Outcome {
    use std::time::{Duration, Instant};

    let cx = cx.fresh(|options| options.staging_idle(Duration::from_millis(20))).await?;
    let (buffer, data) = (cx.buffer(BufferUsage::empty(), MIB as u64)?, long_pattern(MIB));
    // The second turn shows that the clock starts again. Nothing waits for either write.
    for _ in 0..2 {
        let (start, mut encoder) = (Instant::now(), cx.encoder());
        encoder.write_buffer(&buffer, 0, &data)?;
        holds(cx.statistics().staging_bytes > 0, "the write takes staging")?;
        cx.submit(encoder)?;
        while cx.statistics().staging_bytes > 0 {
            holds(start.elapsed() < Duration::from_secs(30), "idle staging is freed")?;
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    same_bytes(&buffer.read().await?, &data)
}
