//! Draws whose arguments are in a buffer.

use bytemuck::{Pod, Zeroable};

use super::RenderPass;
use super::binder::usage_conflict;
use super::checks::{Draws, Place};
use super::segment::Route;
use crate::device::Buffer;
use crate::device::gpu::{Gpu, aligned};
use crate::hazard::{Access, Role};
use crate::{BufferUsage, Result};

/// The most draws in one native call.
const MOST_AT_ONCE: u32 = 65_535;

/// One draw of [`RenderPass::draw_indirect`], as it lies in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawArgs {
    /// How many vertices to draw.
    pub vertex_count: u32,
    /// How many instances to draw.
    pub instance_count: u32,
    /// The first vertex.
    pub first_vertex: u32,
    /// The first instance. Any but 0 needs [`INDIRECT_FIRST_INSTANCE`](crate::Features::INDIRECT_FIRST_INSTANCE).
    pub first_instance: u32,
}

/// One draw of [`RenderPass::draw_indexed_indirect`], as it lies in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawIndexedArgs {
    /// How many indices to draw.
    pub index_count: u32,
    /// How many instances to draw.
    pub instance_count: u32,
    /// The first index.
    pub first_index: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    /// As [`DrawArgs::first_instance`].
    pub first_instance: u32,
}

/// Where the arguments of indirect draws are. A `&Buffer` converts into one draw at its start.
#[derive(Clone, Copy, Debug)]
pub struct Indirect<'a> {
    pub(super) buffer: &'a Buffer,
    pub(super) offset: u64,
    pub(super) count: u32,
    pub(super) counter: Option<(&'a Buffer, u64)>,
}

impl<'a> Indirect<'a> {
    /// One draw, at an offset that is a multiple of 4.
    pub fn at(buffer: &'a Buffer, offset: u64) -> Self {
        Self { buffer, offset, count: 1, counter: None }
    }

    /// Makes it `count` draws, whose arguments are tightly packed.
    pub fn count(self, count: u32) -> Self {
        Self { count, counter: None, ..self }
    }

    /// Makes it as many draws as the `u32` at `offset` in `buffer` says, but no more than `most`.
    pub fn count_from(self, buffer: &'a Buffer, offset: u64, most: u32) -> Self {
        Self { count: most, counter: Some((buffer, offset)), ..self }
    }
}

impl<'a> From<&'a Buffer> for Indirect<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::at(buffer, 0)
    }
}

/// Checks `size` bytes of arguments, and gives the use to list if a shader can write them.
#[inline(always)]
pub(super) fn locate(
    gpu: &Gpu,
    call: &str,
    buffer: &Buffer,
    offset: u64,
    size: u64,
) -> Result<(Place, Option<Access>)> {
    let slice = buffer.slice(offset..offset.saturating_add(size));
    let inner = slice.check(gpu, call, BufferUsage::INDIRECT)?;
    aligned(slice.subject(call), "the offset", offset, 4)?;
    // The kernel that checks them binds more of the buffer than it reads.
    Ok((Place::new(inner, offset), inner.is_watched().then(|| inner.access(0..inner.padded_size(), Role::Read))))
}

impl RenderPass<'_> {
    /// Draws with [`DrawArgs`] from a buffer that has [`BufferUsage::INDIRECT`].
    ///
    /// A draw that reaches past its vertex buffers, or has a first instance that the device does not
    /// allow, draws nothing. The others are not affected.
    pub fn draw_indirect<'a>(&mut self, arguments: impl Into<Indirect<'a>>) -> &mut Self {
        self.indirect(false, arguments.into())
    }

    /// Draws with [`DrawIndexedArgs`], as [`draw_indirect`](Self::draw_indirect) does. A draw that
    /// reaches past the index buffer draws nothing.
    pub fn draw_indexed_indirect<'a>(&mut self, arguments: impl Into<Indirect<'a>>) -> &mut Self {
        self.indirect(true, arguments.into())
    }

    pub(super) fn indirect(&mut self, indexed: bool, indirect: Indirect) -> &mut Self {
        let result = self.try_indirect(indexed, indirect);
        self.binder.keep(result);
        self
    }

    fn try_indirect(&mut self, indexed: bool, Indirect { buffer, offset, count, counter }: Indirect) -> Result<()> {
        let stride = Draws::stride(indexed);
        let mut arguments = self.read_arguments(buffer, offset, u64::from(count) * stride)?;
        let counter = counter.map(|(buffer, offset)| self.read_arguments(buffer, offset, 4)).transpose()?;
        let checked = counter.is_some() || self.binder.device.gpu().check_policy.draws;
        if checked {
            self.make_room_for_checks()?;
        }
        if !self.binder.flush("draw") {
            return Ok(());
        }
        let Some([most_elements, most_instances]) = self.draw_limits(indexed)? else { return Ok(()) };
        let (mut earlier, total) = (0, count);
        while earlier < total {
            let count = MOST_AT_ONCE.min(total - earlier);
            let draws = Draws { indexed, arguments, count, counter, earlier, most_elements, most_instances };
            self.count_draw();
            if !checked {
                // SAFETY: the pipeline has all that it uses, and the backend checks the arguments.
                unsafe { self.binder.commands.draw_indirect(&draws.unchecked()) };
            } else if self.segments.deferred.is_some() {
                self.with_recorder(|segments, recorder| {
                    segments.deferred.get_or_insert_default().push((recorder.tape.len(), draws));
                });
            } else {
                // SAFETY: the pipeline has all that it uses, and the limits are those of its buffers.
                unsafe { self.draw_checked(&draws) }?;
            }
            arguments.offset += u64::from(count) * stride;
            earlier += count;
        }
        Ok(())
    }

    #[inline(always)]
    fn read_arguments(&mut self, buffer: &Buffer, offset: u64, size: u64) -> Result<Place> {
        const CALL: &str = "draw indirect";
        let (place, access) = locate(self.binder.device.gpu(), CALL, buffer, offset, size)?;
        let added = access.map_or(Ok(()), |access| self.binder.state.scope.add(access));
        added.map(|()| place).map_err(|earlier| usage_conflict(CALL, buffer.label(), earlier, Role::Read))
    }

    /// Makes sure that a dispatch can still be put before the native pass. A managed backend cannot
    /// step back, so there the rest of the pass goes on the tape.
    pub(super) fn make_room_for_checks(&mut self) -> Result<()> {
        if self.segments.route == Route::Direct && self.binder.device.gpu().properties.managed {
            let bookmark = self.suspend()?;
            self.segments.taped = true;
            self.resume(bookmark)?;
        }
        Ok(())
    }

    /// # Safety
    /// There is room for checks, and the backend has all that the draws use, within their limits.
    pub(super) unsafe fn draw_checked(&mut self, draws: &Draws) -> Result<()> {
        let info = self.segments.checks.add(self.binder.device, &mut self.binder.state.scratch, draws)?;
        // SAFETY: the caller's promise, and the checked copy is made before the pass runs.
        unsafe { self.binder.commands.draw_indirect(&info) };
        Ok(())
    }
}
