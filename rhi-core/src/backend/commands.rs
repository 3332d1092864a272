//! The trait that records commands.

use std::any::Any;
use std::ops::Range;

use super::{
    Barrier, CopyInfo, DynamicState, IndexInfo, IndirectInfo, PassInfo, Position, PrepareInfo, RawBuffer, RawBundle,
    RawGroup, RawPipeline, RawQueries, RawSurface, RawTexture,
};
use crate::Result;

/// A reusable list of commands, used by one thread at a time.
///
/// The [module's contract](super) applies. In addition, commands come between
/// [`begin`](Self::begin) and [`finish`](Self::finish); passes do not nest; transfers come outside
/// passes; and each draw or dispatch has all the state that its pipeline uses. Recording cannot
/// fail: a list keeps its first failure for `finish`.
///
/// The size of a box of texels is in real texels, so it is not a whole number of blocks where it
/// reaches the edge of a small level. No range, box, draw or dispatch is empty.
#[allow(clippy::missing_safety_doc, reason = "the trait states one contract for all methods")]
pub trait Commands: Any + Send {
    /// Starts an empty list. The list is new or has been reset.
    unsafe fn begin(&mut self, label: &str) -> Result<()>;

    /// Ends the list, outside any pass and debug group. It may then be submitted once.
    unsafe fn finish(&mut self) -> Result<()>;

    /// Forgets everything recorded, in whatever state the list is, even inside a pass. None of its
    /// work is running.
    unsafe fn reset(&mut self);

    /// Records a barrier, outside any render pass.
    unsafe fn barrier(&mut self, barrier: Barrier);

    /// Moves the point of recording, outside any pass. What a render pass needs to have happened
    /// first is known only from its body, so the core steps back to add barriers and dispatches
    /// just after it ends a pass, and then returns to the end.
    unsafe fn seek(&mut self, position: Position);

    /// Opens a named group of commands for debuggers. Groups nest properly with passes.
    unsafe fn push_debug_group(&mut self, label: &str);

    /// Closes the innermost group.
    unsafe fn pop_debug_group(&mut self);

    /// Makes a new resource usable by transfers that follow at once, and by any work that follows a
    /// barrier after transfers. A buffer needs this only if it was filled aside.
    unsafe fn prepare(&mut self, info: PrepareInfo);

    /// Zeroes a range whose ends are multiples of 4.
    unsafe fn clear_buffer(&mut self, buffer: RawBuffer, range: Range<u64>);

    /// Writes a copy of some bytes, whose length and offset are multiples of 4. Called only up to
    /// [`Properties::max_inline_write`](super::Properties::max_inline_write) bytes.
    unsafe fn update_buffer(&mut self, _buffer: RawBuffer, _offset: u64, _data: &[u8]) {
        unreachable!("a backend that takes inline writes records them")
    }

    /// Copies between buffers and textures.
    unsafe fn copy(&mut self, copy: &CopyInfo);

    /// Copies a sampled texture to the acquired image of a surface, which was renewed with its size and format.
    /// A list does this at most once, and is then the only one in its submission that does.
    unsafe fn copy_to_surface(&mut self, texture: RawTexture, surface: RawSurface);

    /// Begins a pass with nothing bound. A render pass starts with a viewport and scissor that cover
    /// the attachments, and a blend constant and stencil reference of 0.
    unsafe fn begin_pass(&mut self, info: &PassInfo);

    /// Ends the open pass.
    unsafe fn end_pass(&mut self);

    /// Sets a pipeline of the pass's kind. Groups stay bound below the first index at which its
    /// layouts differ from the last pipeline's, if both have the same size of immediates. The core
    /// binds the other groups again, and sets the immediates again.
    unsafe fn set_pipeline(&mut self, pipeline: RawPipeline);

    /// Binds a group that has the current pipeline's layout at `index`, with one offset for each
    /// dynamic entry, in the order of their binding numbers.
    unsafe fn set_group(&mut self, index: u32, group: RawGroup, offsets: &[u32]);

    /// Sets all of the current pipeline's immediate data.
    unsafe fn set_immediates(&mut self, data: &[u8]);

    /// Binds a vertex buffer. Indices that reach past the range read nothing outside the buffer.
    unsafe fn set_vertices(&mut self, slot: u32, buffer: RawBuffer, offset: u64, size: u64);

    /// Binds the index buffer.
    unsafe fn set_indices(&mut self, indices: &IndexInfo);

    /// Sets render state that lasts until the pass ends.
    unsafe fn set_state(&mut self, state: DynamicState);

    /// Draws.
    unsafe fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);

    /// Draws through the index buffer.
    unsafe fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);

    /// Draws with arguments from a buffer. Unless the backend is managed, they have been checked.
    unsafe fn draw_indirect(&mut self, info: &IndirectInfo);

    /// Runs a bundle from [`Backend::create_bundle`](super::Backend::create_bundle) that suits the
    /// pass. Afterwards nothing is bound, and the dynamic state is as it was.
    unsafe fn run_bundle(&mut self, _bundle: RawBundle) {
        unreachable!("a backend that makes bundles runs them")
    }

    /// Copies the first `count` queries, which passes before it in this submission wrote, as `u64`s.
    /// It is a transfer that needs no barrier after those passes. The buffer has both storage and
    /// indirect usage, and the offset is a multiple of 256.
    unsafe fn resolve_queries(&mut self, queries: RawQueries, count: u32, buffer: RawBuffer, offset: u64);

    /// Dispatches workgroups.
    unsafe fn dispatch(&mut self, groups: [u32; 3]);

    /// Dispatches with counts from a buffer. Unless the backend is managed, they have been checked.
    unsafe fn dispatch_indirect(&mut self, buffer: RawBuffer, offset: u64);
}

/// Gives the macro `$then` the signature of every method of [`Commands`], for lists that treat them
/// all alike. The types that they name, `Range` and `Result` included, must be in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! with_command_signatures {
    ($then:ident! { $($first:tt)* }) => {
        $then! {
            $($first)*
            begin(label: &str) -> Result<()>;
            finish() -> Result<()>;
            reset();
            barrier(barrier: Barrier);
            seek(position: Position);
            push_debug_group(label: &str);
            pop_debug_group();
            prepare(info: PrepareInfo);
            clear_buffer(buffer: RawBuffer, range: Range<u64>);
            update_buffer(buffer: RawBuffer, offset: u64, data: &[u8]);
            copy(copy: &CopyInfo);
            copy_to_surface(texture: RawTexture, surface: RawSurface);
            begin_pass(info: &PassInfo);
            end_pass();
            set_pipeline(pipeline: RawPipeline);
            set_group(index: u32, group: RawGroup, offsets: &[u32]);
            set_immediates(data: &[u8]);
            set_vertices(slot: u32, buffer: RawBuffer, offset: u64, size: u64);
            set_indices(indices: &IndexInfo);
            set_state(state: DynamicState);
            draw(vertices: Range<u32>, instances: Range<u32>);
            draw_indexed(indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
            draw_indirect(info: &IndirectInfo);
            run_bundle(bundle: RawBundle);
            resolve_queries(queries: RawQueries, count: u32, buffer: RawBuffer, offset: u64);
            dispatch(groups: [u32; 3]);
            dispatch_indirect(buffer: RawBuffer, offset: u64);
        }
    };
}
