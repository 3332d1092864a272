//! Lending a recorder to a user's closure in the middle of a pass.
//!
//! The closure has a `&mut Encoder`, so it can swap that for another, or panic. Until the recorder
//! is back, the pass therefore holds a stand-in that has failed and keeps the same objects alive.

use super::{Phase, Recorder, RecorderState};
use crate::backend::{NullCommands, Tape};
use crate::device::Encoder;
use crate::device::gpu::fresh_id;
use crate::device::lifetime::Ticket;
use crate::error::{Subject, error};

impl RecorderState {
    /// Whether its commands interrupt a render pass.
    pub fn is_lent(&self) -> bool {
        self.loan != 0
    }
}

/// What [`Recorder::take_back`] needs.
pub(crate) struct Loan {
    id: u64,
    /// The loan that this one is nested in, or 0.
    outer: u64,
}

impl Recorder {
    /// Moves everything into a recorder that cannot be finished, and becomes the stand-in.
    pub fn lend(&mut self) -> (Box<Self>, Loan) {
        let error = error!(UnfinishedPass, Subject("encoder", &self.state.label),
            "it was replaced or dropped while it interrupted a pass."; "Only record commands in `interrupt`.");
        let (phase, ticket) = (Phase::Failed(error.clone()), self.state.ticket.as_ref().map(Ticket::twin));
        let stand_in = Self {
            commands: Box::new(NullCommands::default()),
            state: RecorderState { phase, ticket, ..RecorderState::default() },
            sink: NullCommands::default(),
            tape: Tape::default(),
            earlier: Vec::new(),
            broken: Some(error),
            gpu: self.gpu.clone(),
        };
        let (mut lent, id) = (Box::new(std::mem::replace(self, stand_in)), fresh_id());
        let outer = std::mem::replace(&mut lent.state.loan, id);
        (lent, Loan { id, outer })
    }

    /// Takes everything back, if `encoder` still has it.
    pub fn take_back(&mut self, mut encoder: Encoder, loan: Loan) {
        if encoder.parts().1.state.loan == loan.id {
            *self = *encoder.into_recorder();
            self.state.loan = loan.outer;
        }
    }
}
