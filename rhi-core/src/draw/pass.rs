//! Draws.
//!
//! A pass remembers the inputs of its last draw. A draw with the same program and inputs has
//! nothing to look up or check: it copies the uniforms that changed, and draws. Any other goes
//! through [`Pass::bind`] first.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use smallvec::SmallVec;

use super::inputs::{Input, Key, Name, Sink, Value};
use super::uploads::Uploads;
use super::variant::Variant;
use super::{Inputs, Program};
use crate::{Indirect, RenderPass, Result};

/// The inputs that fit without an allocation.
pub(super) const USUAL_INPUTS: usize = 24;

/// Where the value of a variable goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The stages do not use it, or the input is not a variable.
    Nowhere,
    Binding(u32, u32),
    Immediates,
}

/// One input of the last draw.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub key: Key,
    pub variable: usize,
    pub place: Place,
    /// The revision of uniforms that the pass has, if it has any.
    pub revision: u64,
}

impl Seen {
    pub const NO_REVISION: u64 = u64::MAX;
}

/// What the last draw drew.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub range: Range<u32>,
    pub instances: Range<u32>,
    pub indexed: bool,
}

/// Records draws to one set of attachments. It ends when it is dropped.
pub struct Pass<'f> {
    pub(super) raw: RenderPass<'f>,
    pub(super) uploads: &'f mut Uploads,
    /// The id of the program that `seen`, `call` and `variant` are bound for, or 0.
    pub(super) program: u64,
    pub(super) seen: SmallVec<[Seen; USUAL_INPUTS]>,
    pub(super) call: Call,
    pub(super) variant: Option<Arc<Variant>>,
}

impl<'f> Pass<'f> {
    pub(super) fn new(raw: RenderPass<'f>, uploads: &'f mut Uploads) -> Result<Self> {
        raw.status()?;
        Ok(Self { raw, uploads, program: 0, seen: SmallVec::new(), call: Call::default(), variant: None })
    }

    /// Draws with a program and all that it uses: see [`Inputs`]. Nothing carries over from
    /// earlier draws, and whatever the shader declares but does not use may be left out.
    ///
    /// The draw sees the values that were set before it. One that is refused draws nothing, and
    /// the pass carries on.
    #[inline(always)]
    pub fn draw<'a>(&mut self, program: &Program, inputs: impl Inputs<'a>) -> Result<&mut Self> {
        let mut compare = Compare { program, seen: self.seen.iter(), same: self.program == program.id };
        inputs.clone().give(&mut compare);
        if !compare.same || compare.seen.len() != 0 {
            self.rebind(program, inputs.clone())?;
        }

        let mut feed = Feed { raw: &mut self.raw, seen: self.seen.iter_mut(), indirect: None };
        inputs.give(&mut feed);
        let Call { range, instances, indexed } = self.call.clone();
        match (feed.indirect, indexed) {
            (None, false) => self.raw.draw_instanced(range, instances),
            (None, true) => self.raw.draw_indexed_instanced(range, 0, instances),
            (Some(arguments), false) => self.raw.draw_indirect(arguments),
            (Some(arguments), true) => self.raw.draw_indexed_indirect(arguments),
        };
        Ok(self)
    }

    #[inline(never)]
    fn rebind<'a>(&mut self, program: &Program, inputs: impl Inputs<'a>) -> Result<()> {
        let mut list = SmallVec::new();
        inputs.give(&mut list);
        self.bind(program, &list)
    }

    /// The device layer's pass, for scissors, viewports and draws of its own. Those draws set their
    /// own pipeline, groups and buffers.
    pub fn raw(&mut self) -> &mut RenderPass<'f> {
        self.program = 0;
        &mut self.raw
    }

    /// Ends the pass, and returns any error that the device layer found, such as a target that is
    /// also sampled. Submitting the frame returns that too.
    pub fn end(self) -> Result<()> {
        self.raw.end()
    }
}

impl<'a> Sink<'a> for SmallVec<[Input<'a>; USUAL_INPUTS]> {
    #[inline]
    fn take(&mut self, input: Input<'a>) {
        self.push(input);
    }
}

/// Finds out whether the inputs are those of the last draw.
struct Compare<'s> {
    program: &'s Program,
    seen: slice::Iter<'s, Seen>,
    same: bool,
}

impl<'a> Sink<'a> for Compare<'_> {
    #[inline(always)]
    fn take(&mut self, input: Input<'a>) {
        let (true, Some(seen)) = (self.same, self.seen.next()) else { return self.same = false };
        self.same = seen.key.is(input.key())
            && match input {
                Input::Variable(Name::Slot(slot), _) if slot.program == self.program.id => {
                    slot.variable == seen.variable
                }
                Input::Variable(Name::Slot(slot), _) => {
                    self.program.variables[seen.variable].declared.name == *slot.name
                }
                Input::Variable(Name::Text(name), _) => self.program.variables[seen.variable].declared.name == name,
                _ => true,
            };
    }
}

/// Copies the uniforms that have changed.
struct Feed<'s, 'f, 'a> {
    raw: &'s mut RenderPass<'f>,
    seen: slice::IterMut<'s, Seen>,
    indirect: Option<Indirect<'a>>,
}

impl<'a> Sink<'a> for Feed<'_, '_, 'a> {
    #[inline(always)]
    fn take(&mut self, input: Input<'a>) {
        match (input, self.seen.next()) {
            (Input::Variable(_, Value::Uniforms(uniforms)), Some(seen)) if seen.revision != uniforms.revision() => {
                seen.revision = uniforms.revision();
                match seen.place {
                    Place::Binding(group, binding) => _ = self.raw.uniforms_to(group, binding, uniforms),
                    Place::Immediates => _ = self.raw.immediates(0, uniforms.bytes()),
                    Place::Nowhere => {}
                }
            }
            (Input::Indirect(indirect), _) => self.indirect = Some(indirect),
            _ => {}
        }
    }
}

impl std::fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pass").field(&self.raw).finish()
    }
}
