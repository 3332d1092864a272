//! Draws that are checked once and run many times.
//!
//! A bundle is made by an ordinary render pass that records onto a tape, so it has the same rules,
//! and the tape holds only the native calls that are not redundant.

mod encoder;

use std::sync::Arc;

pub use encoder::BundleEncoder;
use parking_lot::Mutex;

use self::encoder::Call;
use super::RenderPass;
use super::binder::usage_conflict;
use super::checks::Draws;
use super::scratch::Owned;
use super::segment::Segments;
use super::target::Framebuffer;
use crate::Result;
use crate::backend::{BundleInfo, RawBundle, Tape};
use crate::device::encoder::UniformArena;
use crate::device::gpu::Gpu;
use crate::device::lifetime::{Release, Shared};
use crate::device::pipeline::{Targets, without_trailing_gaps};
use crate::device::{CommandCounts, Device};
use crate::error::{Subject, require};
use crate::hazard::Access;

/// Draws to run in any pass that suits their pipelines, on any thread. Clones are the same bundle.
///
/// It keeps its resources alive, and sees what they hold each time that it runs.
#[derive(Clone)]
pub struct RenderBundle(Arc<BundleInner>);

struct BundleInner {
    device: u64,
    label: Box<str>,
    /// `None` if it has no pipeline, and so no draw.
    targets: Option<Targets>,
    writes_depth: bool,
    writes_stencil: bool,
    tape: Tape,
    /// The indirect draws that the core checks, each with its place on the tape.
    checked: Vec<(usize, Draws)>,
    accesses: Box<[Access]>,
    counts: CommandCounts,
    native: Option<Shared<Owned<RawBundle>>>,
    _uniforms: Option<Shared<Chunks>>,
    calls: Vec<Call>,
}

/// The chunks with a bundle's uniforms, which arrive when the encoder that uploads them is done.
struct Chunks(#[expect(dead_code, reason = "they are held only to be dropped")] Arc<Mutex<UniformArena>>);

impl Release for Chunks {
    unsafe fn release(&mut self, _: &Gpu) {}
}

impl RenderBundle {
    fn new(device: &Device, label: Box<str>, mut calls: Vec<Call>) -> Result<Self> {
        let (gpu, alignment) = (device.gpu(), device.limits().uniform_alignment as usize);
        let (mut targets, mut writes_depth, mut writes_stencil, mut uniform_bytes) = (None, false, false, 0);
        for call in &calls {
            match call {
                Call::Pipeline(pipeline) => {
                    let recipe = pipeline.inner.recipe.render();
                    let first = *targets.get_or_insert(recipe.targets);
                    require!(recipe.targets == first, TargetMismatch, Subject("bundle", &label),
                        "its first pipeline is for {first}, but {:?} is for {}.", pipeline.label(), recipe.targets;
                        "Make one bundle for each set of formats and samples.");
                    writes_depth |= recipe.writes_depth;
                    writes_stencil |= recipe.writes_stencil;
                }
                Call::Uniforms(uniforms) if uniforms.is_bound() => {
                    uniform_bytes += uniforms.bytes().len().next_multiple_of(alignment);
                }
                _ => {}
            }
        }

        let mut encoder = device.labeled_encoder(&label);
        let (_, recorder) = encoder.ready()?;
        if uniform_bytes != 0 {
            recorder.state.memory.uniforms.reserve(device, uniform_bytes)?;
        }
        let framebuffer = Framebuffer::unattached(targets.unwrap_or_default());
        let segments = Segments { taped: true, deferred: Some(Vec::new()), framebuffer, ..Segments::default() };
        let mut pass = RenderPass::new(device, recorder, segments, Ok(()));
        calls.iter().for_each(|call| call.make(&mut pass));
        // Only the binder ends, so no native pass is recorded.
        pass.binder.end();
        let checked = pass.segments.deferred.take().unwrap_or_default();
        pass.end()?;

        let (tape, counts) = (std::mem::take(&mut recorder.tape), std::mem::take(&mut recorder.state.counts));
        let native = match &targets {
            Some(Targets { colors, depth_stencil, samples }) if checked.is_empty() => {
                let (colors, depth_stencil, samples) = (without_trailing_gaps(colors), *depth_stencil, *samples);
                let info = BundleInfo {
                    label: &label,
                    colors,
                    depth_stencil,
                    samples,
                    writes_depth,
                    writes_stencil,
                    tape: &tape,
                };
                // SAFETY: a pass with these targets recorded the tape, and `calls` keeps its objects alive.
                unsafe { gpu.backend.create_bundle(&info) }.transpose().map(|raw| gpu.created(raw)).transpose()?
            }
            _ => None,
        };
        let native = native.map(|raw| Shared::new(gpu, Owned(raw, 0)));
        let (accesses, mut uniforms) = (recorder.state.scope.accesses().collect(), None);
        if uniform_bytes != 0 {
            let heir = recorder.state.uniform_heir.insert(Arc::default());
            uniforms = Some(Shared::new(gpu, Chunks(heir.clone())));
            // The list is empty, but submitting it is what shows the chunks to the GPU.
            device.submit(encoder)?;
        }
        calls.retain(Call::holds_an_object);
        calls.shrink_to_fit();
        let (device, _uniforms) = (gpu.id, uniforms);
        Ok(Self(Arc::new(BundleInner {
            device,
            label,
            targets,
            writes_depth,
            writes_stencil,
            tape,
            checked,
            accesses,
            counts,
            native,
            _uniforms,
            calls,
        })))
    }

    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        &self.0.label
    }
}

impl std::fmt::Debug for RenderBundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RenderBundle").field(&self.label()).finish()
    }
}

impl RenderPass<'_> {
    /// Runs a bundle's draws, with this pass's viewport, scissor, blend constant and stencil
    /// reference. The bundle sees nothing that the pass has bound, and changes none of it.
    pub fn bundle(&mut self, bundle: &RenderBundle) -> &mut Self {
        let result = self.try_bundle(&bundle.0);
        self.binder.keep(result);
        self
    }

    fn try_bundle(&mut self, bundle: &BundleInner) -> Result<()> {
        const CALL: &str = "run bundle";
        self.binder.outcome()?;
        self.binder.device.gpu().require_own(CALL, bundle.device, &bundle.label)?;
        let Some(targets) = &bundle.targets else { return Ok(()) };
        let writes = [bundle.writes_depth, bundle.writes_stencil];
        self.segments.framebuffer.require_suited(Subject(CALL, &bundle.label), "bundle", targets, writes)?;
        for access in &bundle.accesses {
            self.binder.state.scope.add(*access).map_err(|earlier| {
                let label = bundle.calls.iter().find_map(|call| call.label_of(access.resource));
                usage_conflict(CALL, label.unwrap_or_default(), earlier, access.role)
            })?;
        }
        if !bundle.checked.is_empty() {
            self.make_room_for_checks()?;
        }

        if self.binder.state.counts.draws + bundle.counts.draws >= self.segments.long_from {
            self.treat_as_long();
        }

        let bookmark = self.binder.bookmark();
        // SAFETY: the bundle suits the pass and binds all that it uses. What it keeps alive now, the
        // encoder's ticket keeps from here on.
        unsafe {
            if let Some(native) = &bundle.native {
                self.binder.commands.run_bundle(native.0);
            } else {
                let mut played = 0;
                for (position, draws) in &bundle.checked {
                    bundle.tape.play(std::mem::replace(&mut played, *position)..*position, self.binder.commands);
                    self.draw_checked(draws)?;
                }
                bundle.tape.play(played..bundle.tape.len(), self.binder.commands);
            }
        }
        self.binder.state.counts.add(&bundle.counts);
        self.rebind(bookmark);
        Ok(())
    }
}
