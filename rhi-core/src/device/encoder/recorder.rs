//! What lies behind an encoder: a native list and its books, reused from frame to frame.

mod lend;
mod splice;

use std::sync::Arc;

use parking_lot::Mutex;

use super::memory::{HostMemory, UniformArena};
use crate::backend::{Barrier, Commands, NullCommands, Tape, Work};
use crate::device::CommandCounts;
use crate::device::gpu::Gpu;
use crate::device::lifetime::Ticket;
use crate::device::pass::{DebugGroups, Scratch, Timer};
use crate::error::{Subject, error, require};
use crate::hazard::{Access, Accesses, Listing, Planner, Scope};
use crate::{Error, Result};

// The fields drop in this order, so the list goes before the backend that made it.
pub(crate) struct Recorder {
    pub commands: Box<dyn Commands>,
    pub state: RecorderState,
    /// Takes the commands of a pass that could not begin.
    pub sink: NullCommands,
    /// Holds the body of a render pass whose native pass has yet to begin.
    pub tape: Tape,
    /// Finished lists that run before this one, in order. None has any of its own.
    #[allow(clippy::vec_box, reason = "recorders move in and out, and are large")]
    pub earlier: Vec<Box<Recorder>>,
    /// Why there is no native list, in which case `commands` ignores everything.
    broken: Option<Error>,
    gpu: Arc<Gpu>,
}

#[derive(Clone, Default, PartialEq)]
enum Phase {
    #[default]
    Recording,
    InPass,
    Finished,
    Failed(Error),
}

#[derive(Default)]
pub(crate) struct RecorderState {
    pub label: String,
    pub memory: HostMemory,
    /// Takes the chunks of its uniforms in place of the pool, once its work is done.
    pub uniform_heir: Option<Arc<Mutex<UniformArena>>>,
    pub scratch: Scratch,
    pub timer: Option<Timer>,
    pub counts: CommandCounts,
    pub debug_groups: DebugGroups,
    /// What the open render pass has used.
    pub scope: Scope,
    /// Room for the accesses of one command.
    pub accesses: Vec<Access>,
    /// `None` where the backend places its own barriers.
    planner: Option<Planner>,
    phase: Phase,
    ticket: Option<Ticket>,
    /// Names the interruption that it is lent to, or is 0.
    loan: u64,
}

impl RecorderState {
    #[inline]
    pub fn require_recording(&self) -> Result<()> {
        if matches!(self.phase, Phase::Recording) { Ok(()) } else { Err(self.refusal()) }
    }

    #[cold]
    fn refusal(&self) -> Error {
        let subject = Subject("encoder", &self.label);
        match &self.phase {
            Phase::Failed(error) => error.clone(),
            Phase::InPass => {
                error!(UnfinishedPass, subject, "one of its passes was leaked."; "End or drop every pass.")
            }
            Phase::Recording | Phase::Finished => {
                error!(EncoderFinished, subject, "it has been finished."; "Submit it, and open another.")
            }
        }
    }

    /// Keeps alive all that `older` does, which was opened before it.
    pub fn share_ticket(&mut self, older: &Self) {
        self.ticket = older.ticket.as_ref().map(Ticket::twin);
    }

    pub fn enter_pass(&mut self) {
        self.phase = Phase::InPass;
    }

    /// Leaves a pass. Its failure becomes the encoder's.
    pub fn leave_pass(&mut self, outcome: &Result<()>) {
        self.phase = outcome.clone().err().map_or(Phase::Recording, Phase::Failed);
    }

    pub fn require_finishable(&self) -> Result<()> {
        let subject = Subject("encoder", &self.label);
        self.require_recording()?;
        require!(!self.is_lent(), UnfinishedPass, subject,
            "it is in the middle of an interrupted pass."; "Finish or submit it after that pass ends.");
        require!(self.debug_groups.depth() == 0, DebugGroup, subject,
            "{} debug groups are still open.", self.debug_groups.depth(); "Pop each group that you push.");
        Ok(())
    }

    /// The barrier behind all work so far, and behind `unplanned` work that it was not told of.
    pub fn wait_for_all(&mut self, unplanned: Work) -> Option<Barrier> {
        let after = self.planner.as_mut()?.drain().map_or(unplanned, |planned| planned.after | unplanned);
        self.counts.barriers += 1;
        Some(Barrier::after(after))
    }

    /// Notes a command, and returns the barrier that must come before it.
    #[inline(always)]
    pub fn plan(&mut self, work: Work, listing: Listing, accesses: impl Accesses) -> Option<Barrier> {
        let barrier = self.planner.as_mut()?.admit(work, listing, accesses)?;
        self.counts.barriers += 1;
        Some(barrier)
    }
}

impl Recorder {
    pub fn new(gpu: &Arc<Gpu>) -> Box<Self> {
        let (commands, broken) = match gpu.created(gpu.backend.create_commands()) {
            Ok(commands) => (commands, None),
            Err(error) => (Box::new(NullCommands::default()) as _, Some(error)),
        };
        let planner = (!gpu.properties.managed).then(Planner::default);
        let state = RecorderState { planner, ..RecorderState::default() };
        Box::new(Self {
            commands,
            state,
            sink: NullCommands::default(),
            tape: Tape::default(),
            earlier: Vec::new(),
            broken,
            gpu: gpu.clone(),
        })
    }

    /// Starts recording. It is new or has been closed.
    pub fn open(&mut self, label: &str) {
        self.state.label.push_str(label);
        self.state.ticket = Some(Ticket::new(&self.gpu));
        // SAFETY: the list is new, or `close` has reset it.
        self.broken = self.broken.take().or_else(|| unsafe { self.commands.begin(label) }.err());
        self.state.phase =
            self.broken.clone().map_or(Phase::Recording, |error| Phase::Failed(self.gpu.note_loss(error)));
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.state.phase == Phase::Finished {
            return Ok(());
        }
        self.state.require_finishable()?;
        self.finish_list().inspect(|()| self.state.phase = Phase::Finished)
    }

    /// Ends the native list, which is recording outside any pass and debug group.
    fn finish_list(&mut self) -> Result<()> {
        let state = &mut self.state;
        // SAFETY: the list is recording, outside any pass and debug group.
        let finished = unsafe {
            // This is what lets the next encoder start with nothing outstanding.
            if let Some(barrier) = state.planner.as_mut().and_then(Planner::drain) {
                self.commands.barrier(Barrier { host_reads: state.memory.has_landings(), ..barrier });
            }
            self.commands.finish()
        };
        finished
            .map_err(|error| self.gpu.note_loss(error))
            .inspect_err(|error| state.phase = Phase::Failed(error.clone()))
    }

    /// Lets go of everything, once none of its work can run. Returns whether it can be reused.
    pub fn close(&mut self) -> bool {
        // SAFETY: none of its work is running.
        unsafe { self.commands.reset() };
        let state = &mut self.state;
        if let Some(heir) = state.uniform_heir.take() {
            *heir.lock() = std::mem::take(&mut state.memory.uniforms);
        }
        state.memory.release();
        // SAFETY: the list has been reset, and any earlier ones before it.
        unsafe { state.scratch.release(&self.gpu) };
        state.timer = None;
        state.planner.as_mut().map(Planner::drain);
        state.scope.clear();
        state.label.clear();
        state.counts = CommandCounts::default();
        state.debug_groups.clear();
        state.loan = 0;
        state.ticket = None;
        self.broken.is_none()
    }

    /// Places any barrier that a transfer with these accesses needs. The list is recording.
    pub fn before_transfer(&mut self, accesses: &[Access]) {
        if let Some(barrier) = self.state.plan(Work::TRANSFER, Listing::Complete, accesses) {
            // SAFETY: the list is recording, outside any pass.
            unsafe { self.commands.barrier(barrier) };
        }
    }
}
