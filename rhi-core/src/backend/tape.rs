//! The body of a render pass, kept as data to be played later.

use std::ops::Range;

use super::*;

/// One call inside a render pass, with the arguments of its method in [`Commands`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each field is the argument of that name")]
pub enum Command<'a> {
    /// [`Commands::set_pipeline`].
    Pipeline(RawPipeline),
    /// [`Commands::set_group`].
    Group { index: u32, group: RawGroup, offsets: &'a [u32] },
    /// [`Commands::set_immediates`].
    Immediates(&'a [u8]),
    /// [`Commands::set_vertices`].
    Vertices { slot: u32, buffer: RawBuffer, offset: u64, size: u64 },
    /// [`Commands::set_indices`].
    Indices(&'a IndexInfo),
    /// [`Commands::set_state`].
    State(DynamicState),
    /// [`Commands::draw`].
    Draw { vertices: Range<u32>, instances: Range<u32> },
    /// [`Commands::draw_indexed`].
    DrawIndexed { indices: Range<u32>, base_vertex: i32, instances: Range<u32> },
    /// [`Commands::draw_indirect`].
    DrawIndirect(&'a IndirectInfo),
    /// [`Commands::run_bundle`].
    Bundle(RawBundle),
    /// [`Commands::push_debug_group`].
    PushDebugGroup(&'a str),
    /// [`Commands::pop_debug_group`].
    PopDebugGroup,
}

/// A [`Command`] whose slices are ranges of the tape's own lists.
enum Op {
    Pipeline(RawPipeline),
    Group { index: u32, group: RawGroup, offsets: Range<usize> },
    Immediates(Range<usize>),
    Vertices { slot: u32, buffer: RawBuffer, offset: u64, size: u64 },
    Indices(IndexInfo),
    State(DynamicState),
    Draw { vertices: Range<u32>, instances: Range<u32> },
    DrawIndexed { indices: Range<u32>, base_vertex: i32, instances: Range<u32> },
    DrawIndirect(usize),
    Bundle(RawBundle),
    PushDebugGroup(Range<usize>),
    PopDebugGroup,
}

/// Commands of a render pass. It takes those that are valid inside one, and no others.
#[derive(Default)]
pub struct Tape {
    ops: Vec<Op>,
    offsets: Vec<u32>,
    bytes: Vec<u8>,
    text: String,
    indirect: Vec<IndirectInfo>,
}

fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Range<usize> {
    let start = list.len();
    list.extend_from_slice(items);
    start..list.len()
}

impl Tape {
    /// How many commands it holds.
    pub(crate) fn len(&self) -> usize {
        self.ops.len()
    }

    /// Forgets its commands, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.ops.clear();
        self.offsets.clear();
        self.bytes.clear();
        self.text.clear();
        self.indirect.clear();
    }

    /// Its commands, in order.
    pub fn commands(&self) -> impl Iterator<Item = Command<'_>> {
        self.ops.iter().map(|op| self.command(op))
    }

    #[inline(always)]
    fn command<'a>(&'a self, op: &'a Op) -> Command<'a> {
        match *op {
            Op::Pipeline(pipeline) => Command::Pipeline(pipeline),
            Op::Group { index, group, ref offsets } => {
                Command::Group { index, group, offsets: &self.offsets[offsets.clone()] }
            }
            Op::Immediates(ref bytes) => Command::Immediates(&self.bytes[bytes.clone()]),
            Op::Vertices { slot, buffer, offset, size } => Command::Vertices { slot, buffer, offset, size },
            Op::Indices(ref indices) => Command::Indices(indices),
            Op::State(state) => Command::State(state),
            Op::Draw { ref vertices, ref instances } => {
                Command::Draw { vertices: vertices.clone(), instances: instances.clone() }
            }
            Op::DrawIndexed { ref indices, base_vertex, ref instances } => {
                Command::DrawIndexed { indices: indices.clone(), base_vertex, instances: instances.clone() }
            }
            Op::DrawIndirect(index) => Command::DrawIndirect(&self.indirect[index]),
            Op::Bundle(bundle) => Command::Bundle(bundle),
            Op::PushDebugGroup(ref label) => Command::PushDebugGroup(&self.text[label.clone()]),
            Op::PopDebugGroup => Command::PopDebugGroup,
        }
    }

    /// Repeats some of its commands.
    ///
    /// # Safety
    /// They are valid where `commands` now is, and their handles are alive.
    pub(crate) unsafe fn play(&self, range: Range<usize>, commands: &mut dyn Commands) {
        for op in &self.ops[range] {
            // SAFETY: the caller's promise.
            unsafe {
                match self.command(op) {
                    Command::Pipeline(pipeline) => commands.set_pipeline(pipeline),
                    Command::Group { index, group, offsets } => commands.set_group(index, group, offsets),
                    Command::Immediates(data) => commands.set_immediates(data),
                    Command::Vertices { slot, buffer, offset, size } => {
                        commands.set_vertices(slot, buffer, offset, size)
                    }
                    Command::Indices(indices) => commands.set_indices(indices),
                    Command::State(state) => commands.set_state(state),
                    Command::Draw { vertices, instances } => commands.draw(vertices, instances),
                    Command::DrawIndexed { indices, base_vertex, instances } => {
                        commands.draw_indexed(indices, base_vertex, instances)
                    }
                    Command::DrawIndirect(info) => commands.draw_indirect(info),
                    Command::Bundle(bundle) => commands.run_bundle(bundle),
                    Command::PushDebugGroup(label) => commands.push_debug_group(label),
                    Command::PopDebugGroup => commands.pop_debug_group(),
                }
            }
        }
    }
}

macro_rules! outside_render_passes {
    ($($method:ident($($ty:ty),*) $(-> $result:ty)?;)+) => {
        $(unsafe fn $method(&mut self, $(_: $ty),*) $(-> $result)? {
            unreachable!("the contract keeps this command out of render passes")
        })+
    };
}

impl Commands for Tape {
    outside_render_passes! {
        begin(&str) -> Result<()>;
        finish() -> Result<()>;
        reset();
        barrier(Barrier);
        seek(Position);
        prepare(PrepareInfo);
        clear_buffer(RawBuffer, Range<u64>);
        update_buffer(RawBuffer, u64, &[u8]);
        copy(&CopyInfo);
        copy_to_surface(RawTexture, RawSurface);
        begin_pass(&PassInfo);
        resolve_queries(RawQueries, u32, RawBuffer, u64);
        dispatch([u32; 3]);
        dispatch_indirect(RawBuffer, u64);
    }

    // Whoever plays the tape begins and ends the pass around it.
    unsafe fn end_pass(&mut self) {}

    unsafe fn push_debug_group(&mut self, label: &str) {
        self.text.push_str(label);
        self.ops.push(Op::PushDebugGroup(self.text.len() - label.len()..self.text.len()));
    }

    unsafe fn pop_debug_group(&mut self) {
        self.ops.push(Op::PopDebugGroup);
    }

    unsafe fn set_pipeline(&mut self, pipeline: RawPipeline) {
        self.ops.push(Op::Pipeline(pipeline));
    }

    unsafe fn set_group(&mut self, index: u32, group: RawGroup, offsets: &[u32]) {
        self.ops.push(Op::Group { index, group, offsets: append(&mut self.offsets, offsets) });
    }

    unsafe fn set_immediates(&mut self, data: &[u8]) {
        self.ops.push(Op::Immediates(append(&mut self.bytes, data)));
    }

    unsafe fn set_vertices(&mut self, slot: u32, buffer: RawBuffer, offset: u64, size: u64) {
        self.ops.push(Op::Vertices { slot, buffer, offset, size });
    }

    unsafe fn set_indices(&mut self, indices: &IndexInfo) {
        self.ops.push(Op::Indices(*indices));
    }

    unsafe fn set_state(&mut self, state: DynamicState) {
        self.ops.push(Op::State(state));
    }

    unsafe fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.ops.push(Op::Draw { vertices, instances });
    }

    unsafe fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.ops.push(Op::DrawIndexed { indices, base_vertex, instances });
    }

    unsafe fn run_bundle(&mut self, bundle: RawBundle) {
        self.ops.push(Op::Bundle(bundle));
    }

    unsafe fn draw_indirect(&mut self, info: &IndirectInfo) {
        self.ops.push(Op::DrawIndirect(self.indirect.len()));
        self.indirect.push(*info);
    }
}
