//! Programs that stop in the middle, hold too much, run out of memory or lose their device.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use rhi_core::backend::{Backend, BufferInfo, Object, RawBuffer};
use rhi_core::{BindGroup, BufferUsage, Error, Format, Result, Rule};

use super::shaders::{INCREMENT, SOLID_GREEN};
use crate::harness::lock;
use crate::hooks::Hooks;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_forgotten_render_pass_spoils_only_its_encoder,
        a_forgotten_compute_pass_spoils_only_its_encoder,
        a_read_in_an_encoder_that_is_dropped_is_an_error,
        encoders_submitted_in_reverse_keep_what_each_uses,
        ten_thousand_groups_live_and_a_churn_of_more_holds_no_more,
        a_loss_during_a_readback_is_one_error,
        freeing_a_resource_after_out_of_memory_lets_work_go_on,
        memory_filled_by_resources_that_were_never_submitted_comes_back,
    );
    #[cfg(panic = "unwind")]
    add!(group, a_panic_in_a_pass_runs_nothing_and_leaks_nothing);
}

async fn a_forgotten_render_pass_spoils_only_its_encoder(cx: &Cx) -> Outcome {
    let (green, target) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(2, 2)?);
    let mut encoder = cx.labeled_encoder("leaky");
    let mut pass = encoder.render(target.cleared(unit(RED)));
    pass.pipeline(&green).draw(0..3);
    std::mem::forget(pass);
    cx.refused(encoder.render(target.loaded()).end(), Rule::UnfinishedPass)?;
    cx.refused_naming(cx.submit(encoder), Rule::UnfinishedPass, &["leaky"])?;
    cx.image(&target).await?.is_all(ZERO)?;
    cx.still_works().await
}

async fn a_forgotten_compute_pass_spoils_only_its_encoder(cx: &Cx) -> Outcome {
    let (pipeline, count) = (cx.kernel(INCREMENT)?, cx.storage(&[1u32])?);
    let mut encoder = cx.encoder();
    let mut pass = encoder.compute();
    pass.pipeline(&pipeline).group(&pipeline.group(0).bind("count", &count).build()?).dispatch(1, 1, 1);
    std::mem::forget(pass);
    cx.refused(encoder.write_buffer(&count, 0, &[5u32]), Rule::UnfinishedPass)?;
    cx.refused(cx.submit(encoder), Rule::UnfinishedPass)?;
    same(count.read().values::<u32>().await?, [1])
}

async fn a_read_in_an_encoder_that_is_dropped_is_an_error(cx: &Cx) -> Outcome {
    let mut encoder = cx.encoder();
    let read = encoder.read_buffer(&cx.storage(&[1u32])?)?;
    drop(encoder);
    cx.still_works().await?;
    cx.refused(read.await, Rule::NotSubmitted)
}

async fn encoders_submitted_in_reverse_keep_what_each_uses(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let (last, each) = (cx.storage(&[0u32])?, cx.storage(&[0u32; 6])?);
    let mut encoders = Vec::new();
    for index in 0..6 {
        let (mut encoder, source) = (cx.encoder(), cx.storage(&[10 + index as u32])?);
        encoder.copy_buffer(&source, &last)?;
        encoder.copy_buffer(&source, each.slice(4 * index..))?;
        encoders.push(encoder);
    }
    for encoder in encoders.into_iter().rev() {
        cx.submit(encoder)?.await?;
        // It would take the memory of a source that was freed too early.
        drop(cx.storage(&[u32::MAX])?);
    }
    same(last.read().values::<u32>().await?, [10])?;
    same(each.read().values::<u32>().await?, [10, 11, 12, 13, 14, 15])?;
    cx.flush()?.await?;
    same(cx.statistics().buffer_bytes, 28)
}

#[cfg(panic = "unwind")]
async fn a_panic_in_a_pass_runs_nothing_and_leaks_nothing(cx: &Cx) -> Outcome {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    let cx = cx.fresh(|options| options).await?;
    let (green, target) = (cx.cover(SOLID_GREEN, Format::Rgba8Unorm)?, cx.target(2, 2)?);
    let unwound = catch_unwind(AssertUnwindSafe(|| -> Result<()> {
        let (mut encoder, buffer) = (cx.encoder(), cx.storage(&[0u8; 8192])?);
        encoder.write_buffer(&buffer, 0, &pattern(8192))?;
        encoder.push_debug_group("never closed")?;
        let mut pass = encoder.render(target.cleared(unit(RED)));
        pass.pipeline(&green).draw(0..3);
        resume_unwind(Box::new(()))
    }));
    holds(unwound.is_err(), "the recording ends in its panic")?;
    cx.image(&target).await?.is_all(ZERO)?;
    cx.flush()?.await?;
    let held = cx.statistics();
    same((held.open_encoders, held.deferred_frees, held.buffer_bytes), (0, 0, 0))?;
    cx.still_works().await
}

/// Counts the native groups that are alive.
#[derive(Clone, Default)]
struct Groups(Arc<AtomicU64>);

// SAFETY: every call is forwarded unchanged.
unsafe impl Hooks for Groups {
    fn called(&self, method: &'static str) {
        self.0.fetch_add((method == "create_group").into(), SeqCst);
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        self.0.fetch_sub(matches!(object, Object::Group(_)).into(), SeqCst);
        // SAFETY: the same contract.
        unsafe { inner.destroy(object) }
    }
}

async fn ten_thousand_groups_live_and_a_churn_of_more_holds_no_more(cx: &Cx) -> Outcome {
    const LIVE: u64 = 10_000;
    const BATCH: u64 = 1000;
    let native = Groups::default();
    let cx = cx.fresh_with(|options| options, native.clone()).await?;
    let (pipeline, step) = (cx.kernel(INCREMENT)?, u64::from(cx.limits().storage_alignment));
    // Each group adds 1 to a count of its own, and every hundredth is checked.
    let run = async |count: u64| -> Outcome<Vec<BindGroup>> {
        let counts = cx.buffer(BufferUsage::STORAGE, count * step)?;
        let group = |index| pipeline.group(0).bind("count", counts.slice(index * step..index * step + 4)).build();
        let groups = (0..count).map(group).collect::<Result<Vec<_>>>()?;
        cx.compute(|pass| {
            pass.pipeline(&pipeline);
            groups.iter().step_by(100).for_each(|group| _ = pass.group(group).dispatch(1, 1, 1));
        })?;
        let counts: Vec<u32> = counts.read().values::<u32>().await?.into_iter().step_by(step as usize / 4).collect();
        same_items(&counts, &(0..count).map(|index| u32::from(index % 100 == 0)).collect::<Vec<_>>())?;
        Ok(groups)
    };
    let live = run(LIVE).await?;
    for _ in 0..4 {
        drop(run(BATCH).await?);
        cx.flush()?.await?;
        same(native.0.load(SeqCst), LIVE)?;
    }
    drop(live);
    cx.flush()?.await?;
    same(native.0.load(SeqCst), 0)
}

/// Loses the device at the moment when its work would be reported as complete.
#[derive(Clone, Default)]
struct Unplugged(Arc<AtomicBool>);

// SAFETY: work is never reported complete early, and a wait still lasts until it is.
unsafe impl Hooks for Unplugged {
    fn wait(&self, inner: &dyn Backend, serial: u64) -> Result<u64> {
        let completed = inner.wait(serial)?;
        let lost = Error::new(Rule::DeviceLost, "device", "it was unplugged.", "Open a new device.");
        if self.0.load(SeqCst) { Err(lost) } else { Ok(completed) }
    }
}

async fn a_loss_during_a_readback_is_one_error(cx: &Cx) -> Outcome {
    let unplugged = Unplugged::default();
    let cx = cx.fresh_with(|options| options, unplugged.clone()).await?;
    let buffer = cx.storage(&pattern(4096))?;
    let parked = cx.encoder();
    let [first, second] = [buffer.read(), buffer.read()];
    unplugged.0.store(true, SeqCst);
    let error = cx.refused_naming(first.await, Rule::DeviceLost, &["unplugged"])?;
    let later = [second.await.err(), cx.submit(parked).err(), buffer.read().await.err(), cx.target(1, 1).err()];
    same(later, [(); 4].map(|()| Some(error.clone())))
}

/// Gives buffers 8 MiB between them.
#[derive(Clone, Default)]
struct Scarce(Arc<Mutex<Vec<(RawBuffer, u64)>>>);

const MIB: u64 = 1 << 20;

// SAFETY: every call is forwarded unchanged, or fails as it may.
unsafe impl Hooks for Scarce {
    unsafe fn create_buffer(&self, inner: &dyn Backend, info: &BufferInfo) -> Result<RawBuffer> {
        let mut buffers = lock(&self.0);
        if buffers.iter().map(|(_, size)| size).sum::<u64>() + info.size > 8 * MIB {
            return Err(Error::new(Rule::OutOfMemory, "buffer", "there is no room.", "Drop one."));
        }
        // SAFETY: the same contract.
        unsafe { inner.create_buffer(info) }.inspect(|&buffer| buffers.push((buffer, info.size)))
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        lock(&self.0).retain(|&(buffer, _)| Object::from(buffer) != object);
        // SAFETY: the same contract.
        unsafe { inner.destroy(object) }
    }
}

/// The texts of these errors quote memory in use, which differs between backends.
fn out_of_memory<T>(result: Result<T>) -> Outcome {
    same(result.err().map(|error| error.rule()), Some(Rule::OutOfMemory))
}

async fn freeing_a_resource_after_out_of_memory_lets_work_go_on(cx: &Cx) -> Outcome {
    let cx = cx.fresh_with(|options| options, Scarce::default()).await?;
    let (kept, hog) = (cx.storage(&pattern(64))?, cx.buffer(BufferUsage::STORAGE, 5 * MIB)?);
    cx.flush()?.await?;
    out_of_memory(cx.buffer(BufferUsage::STORAGE, 5 * MIB))?;
    let parked = cx.encoder();
    drop(hog);
    out_of_memory(cx.buffer(BufferUsage::STORAGE, 5 * MIB))?;
    drop(parked);
    same(cx.buffer(BufferUsage::STORAGE, 5 * MIB)?.slice(..4).read().await?, [0; 4])?;
    same_items(&kept.read().await?, &pattern(64))
}

async fn memory_filled_by_resources_that_were_never_submitted_comes_back(cx: &Cx) -> Outcome {
    let cx = cx.fresh_with(|options| options, Scarce::default()).await?;
    let (kept, hog) = (cx.storage(&pattern(16384))?, cx.buffer(BufferUsage::STORAGE, 8 * MIB - 16384)?);
    // Nothing is left to stage `kept` through, so the batch that holds both cannot be submitted.
    out_of_memory(cx.flush())?;
    drop(hog);
    same_items(&kept.read().await?, &pattern(16384))
}
