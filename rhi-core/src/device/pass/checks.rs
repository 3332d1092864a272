//! Checks the arguments of indirect draws on the GPU, before the pass that draws them.
//!
//! The pass draws from a copy in scratch memory, in which a draw that is out of range is all zeros.
//! Nothing in a pass can write the arguments that it reads, so all of its copies can be made first,
//! in one dispatch for each buffer of arguments.

use hashbrown::HashMap;

use super::kernels::{Kernel, Launch};
use super::scratch::{LARGEST_BLOCK, Region, Scratch};
use crate::backend::{Bound, Commands, IndirectInfo, PassInfo, Properties, RawBuffer};
use crate::device::Device;
use crate::device::buffer::BufferInner;
use crate::device::encoder::RecorderState;
use crate::{Features, Result};

/// Which arguments the core must check itself.
pub(crate) struct CheckPolicy {
    pub draws: bool,
    pub dispatches: bool,
}

impl CheckPolicy {
    /// A managed backend checks against its own properties, of which the device's may be narrower.
    pub fn new(backend: &Properties, device: &Properties) -> Self {
        // A browser makes reads past a vertex buffer harmless, but still draws with what they give.
        let leaves_draws_out = backend.managed && !cfg!(target_family = "wasm");
        Self {
            draws: !leaves_draws_out
                || (backend.features - device.features).contains(Features::INDIRECT_FIRST_INSTANCE),
            dispatches: !backend.managed
                || backend.limits.max_workgroups_per_axis != device.limits.max_workgroups_per_axis,
        }
    }
}

/// A buffer may be too large for one binding, so a kernel sees twice this much, from a multiple of it.
const WINDOW: u64 = 32 << 20;

/// An offset in a buffer of arguments.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub buffer: RawBuffer,
    pub offset: u64,
    id: u64,
    buffer_size: u64,
}

impl Place {
    pub fn new(buffer: &BufferInner, offset: u64) -> Self {
        Self { buffer: buffer.raw, offset, id: buffer.id, buffer_size: buffer.padded_size() }
    }

    /// The binding that shows it to a kernel.
    pub fn window(self) -> Bound {
        let offset = self.offset / WINDOW * WINDOW;
        Bound::Buffer { buffer: self.buffer, offset, size: (self.buffer_size - offset).min(2 * WINDOW) }
    }

    /// Its word in that binding.
    pub fn word(self) -> u32 {
        (self.offset % WINDOW / 4) as u32
    }

    fn key(self) -> [u64; 2] {
        [self.id, self.offset / WINDOW]
    }
}

/// Indirect draws that one native call can make, and the ranges that they must keep to.
#[derive(Clone, Copy)]
pub(super) struct Draws {
    pub indexed: bool,
    pub arguments: Place,
    pub count: u32,
    pub counter: Option<Place>,
    /// How many draws of the same call came before these, and so use up the counter.
    pub earlier: u32,
    /// How many indices are bound, or else how many vertices.
    pub most_elements: u32,
    pub most_instances: u32,
}

impl Draws {
    /// The bytes of one draw's arguments.
    pub fn stride(indexed: bool) -> u64 {
        if indexed { 20 } else { 16 }
    }

    /// The native call that reads the user's own buffer. There is no counter.
    pub fn unchecked(&self) -> IndirectInfo {
        let Place { buffer, offset, .. } = self.arguments;
        IndirectInfo { indexed: self.indexed, buffer, offset, count: self.count, count_from: None }
    }
}

/// As in `kernels.wgsl`.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Run {
    first_thread: u32,
    draws: u32,
    words: u32,
    source: u32,
    output: u32,
    most_elements: u32,
    most_instances: u32,
    counter: u32,
    earlier_draws: u32,
}

const NO_COUNTER: u32 = u32::MAX;

impl Run {
    fn continues(&self, last: &Self) -> bool {
        let (first_thread, length) = (last.first_thread + last.draws, last.draws * last.words);
        let next = Self { first_thread, source: last.source + length, output: last.output + length, ..*last };
        self.counter == NO_COUNTER && *self == Self { draws: self.draws, earlier_draws: self.earlier_draws, ..next }
    }
}

/// One dispatch. Each has an output of its own, so none needs a barrier after another.
struct Batch {
    key: [[u64; 2]; 2],
    source: Bound,
    counters: Bound,
    output: Region,
    used: u64,
    threads: u32,
    runs: Vec<Run>,
}

/// The checks that a native pass is waiting for.
#[derive(Default)]
pub(super) struct Checks {
    batches: Vec<Batch>,
    /// The latest batch for each pair of windows.
    latest: HashMap<[[u64; 2]; 2], usize>,
}

impl Checks {
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Adds draws, and returns the native call that reads their checked copy.
    pub fn add(&mut self, device: &Device, scratch: &mut Scratch, draws: &Draws) -> Result<IndirectInfo> {
        let &Draws { indexed, arguments, count, counter, earlier, most_elements, most_instances } = draws;
        let stride = Draws::stride(indexed);
        let length = u64::from(count) * stride;
        // The count follows the arguments, cut down to their number.
        let size = length + if counter.is_some() { 4 } else { 0 };
        let batch = self.batch_with_room(device, scratch, arguments, counter.unwrap_or(arguments), size)?;
        let run = Run {
            first_thread: batch.threads,
            draws: count,
            words: stride as u32 / 4,
            source: arguments.word(),
            output: (batch.used / 4) as u32,
            most_elements,
            most_instances,
            counter: counter.map_or(NO_COUNTER, Place::word),
            earlier_draws: earlier,
        };
        match batch.runs.last_mut() {
            Some(last) if run.continues(last) => last.draws += count,
            _ => batch.runs.push(run),
        }
        let (buffer, offset) = (batch.output.buffer, batch.output.offset + batch.used);
        batch.threads += count;
        batch.used += size;
        let counts_natively = counter.is_some() && device.gpu().has(Features::DRAW_INDIRECT_COUNT);
        Ok(IndirectInfo {
            indexed,
            buffer,
            offset,
            count,
            count_from: counts_natively.then_some((buffer, offset + length)),
        })
    }

    fn batch_with_room(
        &mut self,
        device: &Device,
        scratch: &mut Scratch,
        arguments: Place,
        counter: Place,
        size: u64,
    ) -> Result<&mut Batch> {
        let (key, mut room) = ([arguments.key(), counter.key()], size);
        let last = self.batches.len().checked_sub(1).filter(|&last| self.batches[last].key == key);
        if let Some(index) = last.or_else(|| self.latest.get(&key).copied()) {
            let Batch { output, used, .. } = &mut self.batches[index];
            if *used + size <= output.size || scratch.extend(output, *used + size) {
                return Ok(&mut self.batches[index]);
            }
            // Doubling keeps the dispatches few when draws alternate between buffers.
            room = size.max(LARGEST_BLOCK.min(2 * output.size));
        }
        let (source, counters, output) = (arguments.window(), counter.window(), scratch.take(device, room)?);
        let index = self.batches.len();
        self.latest.insert(key, index);
        self.batches.push(Batch { key, source, counters, output, used: 0, threads: 0, runs: Vec::new() });
        Ok(&mut self.batches[index])
    }

    /// Records the dispatches as a compute pass, and forgets them.
    ///
    /// # Safety
    /// The list is recording outside any pass, and whatever wrote the arguments has its barrier.
    pub unsafe fn record(
        &mut self,
        device: &Device,
        commands: &mut dyn Commands,
        state: &mut RecorderState,
    ) -> Result<()> {
        let has_first_instance = device.gpu().has(Features::INDIRECT_FIRST_INSTANCE);
        self.latest.clear();
        // SAFETY: the caller's promise. A batch fills at most one block, so its workgroups are few.
        unsafe {
            commands.begin_pass(&PassInfo::compute("check indirect draws"));
            let recorded =
                self.batches.drain(..).try_for_each(|Batch { source, counters, output, threads, runs, .. }| {
                    let (header, items) =
                        ([threads, runs.len() as u32, has_first_instance.into()], bytemuck::cast_slice(&runs));
                    Launch {
                        kernel: Kernel::CheckDraws,
                        threads,
                        header,
                        items,
                        source,
                        counters,
                        output: output.bound(),
                    }
                    .record(device, commands, state)
                });
            commands.end_pass();
            recorded
        }
    }
}
