//! The body of a render pass, kept as data to be played later.

use std::ops::Range;

use super::*;

/// One call inside a render pass. Its ranges index the tape's own lists.
#[derive(Clone)]
enum Op {
    Pipeline(RawRenderPipeline),
    Group { index: u32, group: RawGroup, offsets: Range<usize> },
    Immediates(Range<usize>),
    Vertices { slot: u32, buffer: RawBuffer, offset: u64, size: u64 },
    Indices(IndexInfo),
    State(DynamicState),
    Draw { vertices: Range<u32>, instances: Range<u32> },
    DrawIndexed { indices: Range<u32>, base_vertex: i32, instances: Range<u32> },
    DrawIndirect(usize),
    PushDebugGroup(Range<usize>),
    PopDebugGroup,
}

/// Takes the commands that are valid inside a render pass, and no others.
#[derive(Default)]
pub(crate) struct Tape {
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
    pub fn len(&self) -> usize {
        self.ops.len()
    }

    /// Forgets its commands, and keeps its memory.
    pub fn clear(&mut self) {
        self.ops.clear();
        self.offsets.clear();
        self.bytes.clear();
        self.text.clear();
        self.indirect.clear();
    }

    /// Repeats some of its commands.
    ///
    /// # Safety
    /// They are valid where `commands` now is, and their handles are alive.
    pub unsafe fn play(&self, range: Range<usize>, commands: &mut dyn Commands) {
        for op in &self.ops[range] {
            // SAFETY: the caller's promise.
            unsafe {
                match op {
                    Op::Pipeline(pipeline) => commands.set_render_pipeline(*pipeline),
                    Op::Group { index, group, offsets } => {
                        commands.set_group(*index, *group, &self.offsets[offsets.clone()]);
                    }
                    Op::Immediates(bytes) => commands.set_immediates(&self.bytes[bytes.clone()]),
                    Op::Vertices { slot, buffer, offset, size } => {
                        commands.set_vertices(*slot, *buffer, *offset, *size)
                    }
                    Op::Indices(indices) => commands.set_indices(indices),
                    Op::State(state) => commands.set_state(*state),
                    Op::Draw { vertices, instances } => commands.draw(vertices.clone(), instances.clone()),
                    Op::DrawIndexed { indices, base_vertex, instances } => {
                        commands.draw_indexed(indices.clone(), *base_vertex, instances.clone());
                    }
                    Op::DrawIndirect(index) => commands.draw_indirect(&self.indirect[*index]),
                    Op::PushDebugGroup(label) => commands.push_debug_group(&self.text[label.clone()]),
                    Op::PopDebugGroup => commands.pop_debug_group(),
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
        prepare_texture(RawTexture, bool);
        clear_buffer(RawBuffer, Range<u64>);
        update_buffer(RawBuffer, u64, &[u8]);
        copy_buffer(RawBuffer, u64, RawBuffer, u64, u64);
        copy_buffer_to_texture(&BufferRows, &TexturePlace, [u32; 3]);
        copy_texture_to_buffer(&TexturePlace, &BufferRows, [u32; 3]);
        copy_texture(&TexturePlace, &TexturePlace, [u32; 3]);
        copy_to_surface(RawTexture, super::RawSurface);
        begin_render(&RenderPassInfo);
        begin_compute(&str);
        set_compute_pipeline(RawComputePipeline);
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

    unsafe fn set_render_pipeline(&mut self, pipeline: RawRenderPipeline) {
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

    unsafe fn draw_indirect(&mut self, info: &IndirectInfo) {
        self.ops.push(Op::DrawIndirect(self.indirect.len()));
        self.indirect.push(*info);
    }
}
