//! The trait that records commands.

use std::any::Any;
use std::ops::Range;

use super::{
    Barrier, BufferRows, DynamicState, IndexInfo, IndirectInfo, PassQueries, Position, RawBuffer, RawBundle,
    RawComputePipeline, RawGroup, RawQueries, RawRenderPipeline, RawSurface, RawTexture, RenderPassInfo, TexturePlace,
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

    /// Makes a new texture usable by transfers that follow at once, and by any work that follows a
    /// barrier after transfers. With `zero`, it also writes zero to every level, layer, aspect and
    /// sample, as a transfer.
    unsafe fn prepare_texture(&mut self, texture: RawTexture, zero: bool);

    /// Takes over a resource whose last [copy aside](super::Backend::copy_aside) is complete, outside
    /// any pass. All work after this sees those copies, and a texture counts as prepared.
    unsafe fn adopt(&mut self, _resource: super::RawResource) {}

    /// Zeroes a range whose ends are multiples of 4.
    unsafe fn clear_buffer(&mut self, buffer: RawBuffer, range: Range<u64>);

    /// Writes a copy of `data`, whose length and offset are multiples of 4. Called only up to
    /// [`Properties::max_inline_write`](super::Properties::max_inline_write) bytes.
    unsafe fn update_buffer(&mut self, buffer: RawBuffer, offset: u64, data: &[u8]);

    /// Copies between two different buffers. From [`Memory::Upload`](super::Memory::Upload) the
    /// offsets and size may be any bytes, with both offsets equal modulo 4; otherwise all three
    /// are multiples of 4.
    unsafe fn copy_buffer(&mut self, src: RawBuffer, src_offset: u64, dst: RawBuffer, dst_offset: u64, size: u64);

    /// Copies rows of a buffer into a box of texels.
    unsafe fn copy_buffer_to_texture(&mut self, src: &BufferRows, dst: &TexturePlace, size: [u32; 3]);

    /// Copies a box of texels into rows of a buffer, leaving the bytes between rows as they are.
    unsafe fn copy_texture_to_buffer(&mut self, src: &TexturePlace, dst: &BufferRows, size: [u32; 3]);

    /// Copies a box of texels between textures whose formats are equal or twins.
    unsafe fn copy_texture(&mut self, src: &TexturePlace, dst: &TexturePlace, size: [u32; 3]);

    /// Copies a sampled texture of the configured size and format to the acquired image of a surface.
    /// A list does this at most once, and is then the only one in its submission that does.
    unsafe fn copy_to_surface(&mut self, texture: RawTexture, surface: RawSurface);

    /// Begins a render pass with nothing bound, a viewport and scissor that cover the attachments,
    /// and a blend constant and stencil reference of 0.
    unsafe fn begin_render(&mut self, info: &RenderPassInfo);

    /// Begins a compute pass with nothing bound.
    unsafe fn begin_compute(&mut self, label: &str);

    /// Ends the open pass.
    unsafe fn end_pass(&mut self);

    /// Sets the pipeline of a render pass. Groups stay bound below the first index at which its
    /// layouts differ from the last pipeline's, if both have the same size of immediates. The core
    /// binds the other groups again, and sets the immediates again.
    unsafe fn set_render_pipeline(&mut self, pipeline: RawRenderPipeline);

    /// Sets the pipeline of a compute pass, as [`set_render_pipeline`](Self::set_render_pipeline).
    unsafe fn set_compute_pipeline(&mut self, pipeline: RawComputePipeline);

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
    unsafe fn run_bundle(&mut self, bundle: RawBundle);

    /// Gives queries to the pass that the next command begins.
    unsafe fn query_next_pass(&mut self, queries: PassQueries);

    /// Begins an occlusion query. A pass's indices count up from 0, and each query ends before the
    /// next one begins and before the pass ends.
    unsafe fn begin_query(&mut self, index: u32);

    /// Ends the open occlusion query.
    unsafe fn end_query(&mut self);

    /// Copies the first `count` queries, which passes before it in this submission wrote, as `u64`s.
    /// It is a transfer that needs no barrier after those passes. The buffer has both storage and
    /// indirect usage, and the offset is a multiple of 256.
    unsafe fn resolve_queries(&mut self, queries: RawQueries, count: u32, buffer: RawBuffer, offset: u64);

    /// Dispatches workgroups.
    unsafe fn dispatch(&mut self, groups: [u32; 3]);

    /// Dispatches with counts from a buffer. Unless the backend is managed, they have been checked.
    unsafe fn dispatch_indirect(&mut self, buffer: RawBuffer, offset: u64);
}
