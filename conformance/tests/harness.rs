//! Each check that the harness makes can fail.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pollster::block_on;
use rhi_conformance::hooks::Hooks;
use rhi_conformance::*;
use rhi_core::backend::{Barrier, Commands, PrepareInfo, RawBuffer};
use rhi_core::{Features, Rule};

fn backend(name: &str) -> Candidate {
    Candidate::built_in().into_iter().find(|candidate| candidate.name() == name).unwrap()
}

fn open(candidate: Candidate) -> Arc<Session> {
    block_on(Session::open(candidate, Settings::default())).unwrap()
}

fn run(body: impl AsyncFn(&Cx) -> Outcome + Send + Sync + 'static) -> CaseResult {
    block_on(open(backend("vulkan")).run(&Case::new("trial", body)))
}

fn case(name: &str) -> Case {
    cases().into_iter().find(|case| case.name() == name).unwrap()
}

#[track_caller]
fn assert_fails(result: &CaseResult, words: &str) {
    assert!(result.outcome == Verdict::Fail && result.detail.contains(words), "{result:#?}");
}

#[derive(Clone)]
struct DropBarriers;

// SAFETY: the GPU's commands race only over the contents of buffers that stay allocated.
unsafe impl Hooks for DropBarriers {
    unsafe fn barrier(&mut self, _: &mut dyn Commands, _: Barrier) {}
}

#[test]
fn dropped_barriers_fail_through_synchronisation_validation() {
    let [sound, faulty] = [backend("vulkan").hooked(|| ()), backend("vulkan").hooked(|| DropBarriers)].map(open);
    for name in ["order::a_chain_of_copies_carries_a_value", "order::a_hundred_dispatches_each_see_the_last"] {
        assert_eq!(block_on(sound.run(&case(name))).outcome, Verdict::Pass);
        assert_fails(&block_on(faulty.run(&case(name))), "SYNC-HAZARD");
    }
}

#[test]
fn a_driver_message_from_a_second_device_fails_a_case_that_asserts_nothing() {
    let result = run(async |cx| {
        let cx = cx.fresh_with(|options| options, DropBarriers).await?;
        let (a, b) = (cx.storage(&[1u32])?, cx.storage(&[2u32])?);
        Ok(cx.record(|encoder| encoder.copy_buffer(&a, &b).and_then(|()| encoder.copy_buffer(&b, &a)))?)
    });
    assert_fails(&result, "SYNC-HAZARD");
}

#[derive(Clone)]
struct SkipZeroing;

// SAFETY: only the contents of the GPU's own memory change.
unsafe impl Hooks for SkipZeroing {
    unsafe fn clear_buffer(&mut self, _: &mut dyn Commands, _: RawBuffer, _: Range<u64>) {}

    unsafe fn prepare(&mut self, inner: &mut dyn Commands, info: PrepareInfo) {
        let info = if let PrepareInfo::Zeroed(texture) = info { PrepareInfo::Unwritten(texture) } else { info };
        // SAFETY: the caller's contract is that of the method called.
        unsafe { inner.prepare(info) }
    }
}

#[test]
fn the_zeroing_cases_see_memory_that_was_not_zeroed() {
    let faulty = open(backend("vulkan").hooked(|| SkipZeroing));
    for name in ["zeroing::a_new_buffer_is_zero::4096", "zeroing::an_unwritten_texture_samples_as_zero"] {
        assert_fails(&block_on(faulty.run(&case(name))), "differ");
    }
}

#[test]
fn a_panic_fails_only_its_case() {
    let cases = [
        Case::new("panics", async |cx| {
            let _open = cx.encoder();
            panic!("no luck")
        }),
        Case::new("passes", async |cx| cx.still_works().await),
    ];
    let results = run_all(&[open(backend("vulkan"))], &cases, NonZeroUsize::MIN, |_| {});
    assert_fails(&results[0], "no luck");
    assert_fails(&results[0], "harness.rs");
    assert_eq!(results[1].outcome, Verdict::Pass);
}

#[test]
fn a_device_is_used_again_only_after_a_pass() {
    let opened = Arc::new(AtomicUsize::new(0));
    let counter = opened.clone();
    let session = open(backend("vulkan").hooked(move || _ = counter.fetch_add(1, Relaxed)));
    let counts = [true, true, false, true].map(|passes| {
        block_on(session.run(&Case::new("trial", async move |_| holds(passes, "it passes"))));
        opened.load(Relaxed)
    });
    assert_eq!(counts, [1, 1, 1, 2]);
}

#[test]
fn a_refused_valid_call_fails_at_its_line() {
    let line = line!() + 1;
    let result = run(async |cx| same(cx.target(0, 0)?.width(), 0));
    assert_fails(&result, &format!("harness.rs:{line}:"));
}

#[test]
fn a_refusal_needs_an_error_with_its_rule_and_words() {
    assert_fails(&run(async |cx| cx.refused(cx.target(1, 1), Rule::InvalidSize)), "the call passed");
    assert_fails(&run(async |cx| cx.refused(cx.target(0, 0), Rule::Misaligned)), "under Misaligned");
    assert_fails(&run(async |cx| cx.refused_naming(cx.target(0, 0), Rule::InvalidSize, &["zebra"]).map(drop)), "zebra");
}

#[test]
fn errors_that_differ_between_backends_fail() {
    let case =
        Case::new("trial", async |cx| cx.refused(cx.labeled_shader(cx.adapter().backend, "?"), Rule::InvalidShader));
    let results = run_all(&[open(backend("vulkan")), open(backend("wgpu"))], &[case], NonZeroUsize::MIN, |_| {});
    assert_eq!(results[0].outcome, Verdict::Pass);
    assert_fails(&results[1], "errors differ");
}

#[test]
fn a_skip_names_the_missing_feature() {
    let result =
        run(async |cx| cx.with(|options| options.without(Features::SHADER_F16)).await?.needs(Features::SHADER_F16));
    assert_eq!((result.outcome, &*result.detail), (Verdict::Skip, "needs SHADER_F16"));
}

#[test]
fn a_snapshot_fails_if_it_differs_or_is_new() {
    let session = open(backend("vulkan"));
    let wrong = async |cx: &Cx| {
        cx.snapshot(Image::from_fn([2, 1], |_, _| RED));
        Ok(())
    };
    let changed = block_on(session.run(&Case::new("uniforms::two_draws_around_a_set_see_two_values", wrong)));
    assert_fails(&changed, "expected ff0000ff 00ff00ff");
    assert_fails(&block_on(session.run(&Case::new("trial", wrong))), "not been accepted");
}

#[test]
fn a_property_shrinks_a_failure_and_a_panic_to_the_least_input() {
    let failing = run(async |cx| cx.property(0..10_000, async |n| holds(n < 137, "it is small")).await);
    assert_fails(&failing, "shrinks to 137:");
    let panicking =
        run(async |cx| cx.property(0..10_000, async |n| if n < 41 { Ok(()) } else { panic!("large") }).await);
    assert_fails(&panicking, "shrinks to 41:");
}

#[test]
fn the_seed_alone_decides_a_propertys_inputs() {
    let inputs = |seed| {
        let mut settings = Settings::default();
        (settings.seed, settings.inputs) = (seed, 5);
        let session = block_on(Session::open(backend("vulkan"), settings)).unwrap();
        let case = Case::new("trial", async |cx| {
            let note = async |input: u32| {
                cx.snapshot(input);
                Ok(())
            };
            cx.property(0..u32::MAX, note).await
        });
        block_on(session.run(&case)).snapshots.into_iter().map(|snapshot| snapshot.text).collect::<Vec<_>>()
    };
    let first = inputs(1);
    assert_eq!(first.len(), 5);
    assert_eq!(first, inputs(1));
    assert_ne!(first, inputs(2));
}
