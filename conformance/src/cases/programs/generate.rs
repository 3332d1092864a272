//! Makes programs from random numbers.
//!
//! Each number seeds the dice of one step, which picks among a few live resources and makes one
//! where none suits. So any list of numbers is a valid program, and shrinking leaves numbers out.

use proptest::prelude::*;
use rhi_core::{Features, TextureUsage};

use super::mistake::{Mistake, Slip};
use super::program::*;

/// How many buffers are live at once, and how many textures. With so few, most commands meet.
const SLOTS: usize = 3;
/// The least size of a buffer, which holds five rows at [`PITCH`].
const BUFFER_SIZE: u32 = 4 * PITCH + 64;
const EVERY_USAGE: TextureUsage = TextureUsage::SAMPLED.union(TextureUsage::RENDER).union(TextureUsage::STORAGE);

#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    Valid,
    WithMistakes,
}

pub fn programs(mix: Mix, features: Features) -> impl Strategy<Value = Program> {
    prop::collection::vec((any::<u64>().no_shrink(), 0..=5u32), 1..=32).prop_map(move |seeds| {
        let mut author = Author { stores_to_mips: features.contains(Features::STORAGE_MIPS), ..Author::default() };
        for (seed, calls) in seeds {
            author.dice = seed;
            let step = author.step(mix, calls);
            author.steps.extend(step);
            author.steps.append(&mut author.drops);
        }
        Program(author.steps)
    })
}

#[derive(Default)]
struct Author {
    steps: Vec<Step>,
    /// Of the resources that have made room for others, which the current step may still use.
    drops: Vec<Step>,
    dice: u64,
    /// Whether a storage texture may have several levels.
    stores_to_mips: bool,
    /// The size of each buffer, and whether it is storage.
    buffers: Vec<(u32, bool)>,
    /// The size, levels and usage of each texture.
    textures: Vec<([u32; 3], u32, TextureUsage)>,
    live_buffers: [Option<usize>; SLOTS],
    live_textures: [Option<usize>; SLOTS],
}

impl Author {
    /// SplitMix64's next number, below `bound`.
    fn below(&mut self, bound: u32) -> u32 {
        self.dice = self.dice.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.dice ^ self.dice >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * u64::from(bound)) >> 32) as u32
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.below(times) == 0
    }

    fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn seed(&mut self) -> u8 {
        self.below(256) as u8
    }

    fn step(&mut self, mix: Mix, calls: u32) -> Option<Step> {
        // Most commands share an encoder, where the barriers between them are planned.
        let encoder = self.among(&[0, 0, 0, 0, 1, 2]);
        if mix == Mix::WithMistakes && self.one_in(6) {
            return Some(Step::Refused(encoder, self.mistake()));
        }
        let command = match self.below(50) {
            0..2 => {
                let slot = self.below(SLOTS as u32) as usize;
                return match self.one_in(2) {
                    true => self.live_buffers[slot].take().map(Step::DropBuffer),
                    false => self.live_textures[slot].take().map(Step::DropTexture),
                };
            }
            2..4 => return Some(Step::Submit(vec![encoder])),
            4 => return Some(Step::Submit(self.among::<&[usize]>(&[&[0, 1], &[1, 0], &[2, 1], &[1, 2, 0]]).to_vec())),
            5 => return Some(if self.one_in(2) { Step::Abandon(encoder) } else { Step::Wait }),
            6 => return Some(Step::Upload(self.place(), self.seed())),
            7..14 => Command::Write(self.place(), self.seed()),
            14..18 => Command::Read(self.place()),
            18..20 => Command::Clear(self.bytes(4, None)),
            20..29 => self.copy(),
            29..32 => Command::Mips(self.level(TextureUsage::SAMPLED, None).texture),
            32..41 => self.compute(calls),
            _ => self.render(calls),
        };
        Some(Step::Record(encoder, command))
    }

    /// A live buffer, which is not `other`, and is storage if asked.
    fn buffer(&mut self, storage: bool, other: Option<usize>) -> usize {
        let first = self.below(SLOTS as u32) as usize;
        let slots = (first..first + SLOTS).map(|slot| self.live_buffers[slot % SLOTS]);
        let found = slots.map_while(|it| it).find(|&it| Some(it) != other && (self.buffers[it].1 || !storage));
        found.unwrap_or_else(|| {
            let (size, storage) = (BUFFER_SIZE + self.below(5), storage || self.one_in(2));
            let data = (!self.one_in(4)).then(|| self.seed());
            self.steps.push(Step::Buffer { size, storage, data });
            self.drops.extend(settle(&mut self.live_buffers, first, self.buffers.len()).map(Step::DropBuffer));
            self.buffers.push((size, storage));
            self.buffers.len() - 1
        })
    }

    /// A level of a live texture with `usage`, which is not `other`.
    fn level(&mut self, usage: TextureUsage, other: Option<Level>) -> Level {
        let (first, mip) = (self.below(SLOTS as u32) as usize, self.among(&[0, 0, 0, 1, 1, 2, 3]));
        let slots = (first..first + SLOTS).map_while(|slot| self.live_textures[slot % SLOTS]);
        let mut levels = slots.map(|texture| Level { texture, mip: mip % self.textures[texture].1 });
        let found = levels.find(|&it| Some(it) != other && self.textures[it.texture].2.contains(usage));
        found.unwrap_or_else(|| {
            let size = [1 + self.below(8), 1 + self.below(6), self.among(&[1, 1, 2, 3])];
            let most = size[0].max(size[1]).ilog2() + 1;
            let mips = most.min(self.among(&[1, 2, most, most]));
            let extra = [TextureUsage::SAMPLED, TextureUsage::RENDER, TextureUsage::STORAGE, EVERY_USAGE];
            let usage = usage | TextureUsage::SAMPLED | self.among(&extra);
            let mips = if self.stores_to_mips || !usage.contains(TextureUsage::STORAGE) { mips } else { 1 };
            let data = (!self.one_in(4)).then(|| self.seed());
            self.steps.push(Step::Texture { size, mips, usage, data });
            self.drops.extend(settle(&mut self.live_textures, first, self.textures.len()).map(Step::DropTexture));
            self.textures.push((size, mips, usage));
            Level { texture: self.textures.len() - 1, mip: mip % mips }
        })
    }

    fn size(&self, level: Level) -> [u32; 3] {
        level_size(self.textures[level.texture].0, level.mip)
    }

    /// A range whose ends are multiples of `step`. Most lie on a window that shaders see.
    fn bytes(&mut self, step: u32, other: Option<usize>) -> Bytes {
        let buffer = self.buffer(false, other);
        let start = self.among(&[0, 0, 0, 1, 4]) * PITCH + self.among(&[0, 0, 1, 2, 3, 4, 6, 12]);
        let (start, room) = (start / step * step, self.buffers[buffer].0 - start);
        let most = self.among(&[8, 24, 24, 24, 2 * PITCH, 100 * PITCH]);
        Bytes { buffer, start, len: self.below(most).min(room) / step * step }
    }

    /// A box in `level` of at most `most`.
    fn texels(&mut self, level: Level, most: [u32; 3]) -> Texels {
        let (whole, is_part) = (self.size(level), self.one_in(2));
        let size =
            [0, 1, 2].map(|axis| most[axis].min(if is_part { 1 + self.below(whole[axis]) } else { whole[axis] }));
        Texels { level, origin: [0, 1, 2].map(|axis| self.below(whole[axis] - size[axis] + 1)), size }
    }

    fn place(&mut self) -> Place {
        if self.one_in(2) {
            let step = self.among(&[1, 4]);
            return Place::Bytes(self.bytes(step, None));
        }
        let level = self.level(TextureUsage::SAMPLED, None);
        Place::Texels(self.texels(level, [u32::MAX; 3]))
    }

    fn copy(&mut self) -> Command {
        let kind = self.below(4);
        if kind == 0 {
            let from = self.bytes(4, None);
            let to = self.bytes(4, Some(from.buffer));
            let len = from.len.min(BUFFER_SIZE - to.start);
            return Command::Copy(Place::Bytes(Bytes { len, ..from }), Place::Bytes(Bytes { len, ..to }));
        }
        let level = self.level(TextureUsage::SAMPLED, None);
        if kind == 1 {
            let other = self.level(TextureUsage::SAMPLED, Some(level));
            let from = self.texels(level, self.size(other));
            let to = self.texels(other, from.size);
            return Command::Copy(Place::Texels(Texels { size: to.size, ..from }), Place::Texels(to));
        }
        let most = self.among(&[[8, 5, 1], [8, 2, 2], [8, 1, 3]]);
        let texels = self.texels(level, most);
        let len = (texels.size[1] * texels.size[2] - 1) * PITCH + texels.size[0] * 4;
        let rows = Place::Bytes(Bytes { buffer: self.buffer(false, None), start: self.among(&[0, 0, 4, 12]), len });
        if kind == 2 { Command::Copy(rows, Place::Texels(texels)) } else { Command::Copy(Place::Texels(texels), rows) }
    }

    fn window(&mut self, storage: bool, other: Option<usize>) -> Window {
        let buffer = self.buffer(storage, other);
        Window { buffer, start: self.among(&[0, 0, 0, 1, 4]) * PITCH, dynamic: self.one_in(2) }
    }

    /// Inputs that leave alone what `written` is, and often keep some of the `last` ones.
    fn inputs(&mut self, written: Sink, last: Option<Inputs>, can_draw: bool) -> Inputs {
        let (buffer, level) = match written {
            Sink::Buffer(window) => (Some(window.buffer), None),
            Sink::Texture(level) => (None, Some(level)),
        };
        let source = last.map(|last| last.source).filter(|source| match *source {
            Source::Storage(window) | Source::Uniform(window) => Some(window.buffer) != buffer,
            Source::Texture(read) => Some(read) != level,
            Source::Vertices { .. } => false,
        });
        let source = match (source, self.below(if can_draw { 7 } else { 6 })) {
            (Some(source), _) if self.one_in(3) => self.moved(source),
            (_, 0 | 1) => Source::Storage(self.window(true, buffer)),
            (_, 2) => Source::Uniform(self.window(false, buffer)),
            (_, 3..6) => Source::Texture(self.level(TextureUsage::SAMPLED, level)),
            _ => {
                Source::Vertices { buffer: self.buffer(false, None), start: self.below(3) * 4, instance: self.below(3) }
            }
        };
        let salt =
            last.map(|last| last.salt).filter(|salt| !matches!(salt, Salt::Buffer(it) if Some(it.buffer) == buffer));
        let salt = match (salt, self.below(3)) {
            (Some(salt), _) if self.one_in(2) => salt,
            (_, 0) => Salt::Buffer(self.window(false, buffer)),
            _ => Salt::PerDraw(self.below(u32::MAX)),
        };
        Inputs { source, salt }
    }

    /// The same source, or the same buffer at another offset.
    fn moved(&mut self, mut source: Source) -> Source {
        if let Source::Storage(window) | Source::Uniform(window) = &mut source {
            window.start = self.among(&[window.start, 0, PITCH]);
        }
        source
    }

    fn compute(&mut self, calls: u32) -> Command {
        let mut dispatches: Vec<Dispatch> = Vec::new();
        for _ in 0..calls {
            let last = dispatches.last().copied();
            let sink = match (last, self.one_in(3)) {
                (Some(last), _) if self.one_in(3) => last.sink,
                (_, true) => Sink::Texture(self.level(TextureUsage::STORAGE, None)),
                (_, false) => Sink::Buffer(self.window(true, None)),
            };
            let groups = match sink {
                Sink::Buffer(_) => [self.among(&[0, 1, 2, 3, 4, 4, 4]), 1, 1],
                Sink::Texture(level) => self.texels(level, [u32::MAX; 3]).size,
            };
            let inputs = self.inputs(sink, last.map(|last| last.inputs), false);
            let via = if self.one_in(8) { Via::Indirect } else { Via::Direct };
            dispatches.push(Dispatch { inputs, sink, groups, via });
        }
        Command::Compute(dispatches)
    }

    fn render(&mut self, calls: u32) -> Command {
        let target = self.level(TextureUsage::RENDER, None);
        let (layer, discard) = (self.below(self.size(target)[2]), self.one_in(12));
        let clear = self.one_in(3).then(|| self.below(u32::MAX).to_le_bytes());
        let mut draws: Vec<Draw> = Vec::new();
        for _ in 0..calls {
            let mut inputs = self.inputs(Sink::Texture(target), draws.last().map(|last| last.inputs), true);
            let Texels { origin: [x, y, _], size: [width, height, _], .. } = self.texels(target, [4; 3]);
            let via = if self.one_in(6) { self.among(&[Via::Indices, Via::Indirect]) } else { Via::Direct };
            if let (Source::Vertices { instance, .. }, Via::Indirect) = (&mut inputs.source, via) {
                *instance = 0;
            }
            draws.push(Draw { inputs, scissor: [x, y, width, height], via });
        }
        Command::Render { target, layer, clear, discard, draws }
    }

    fn mistake(&mut self) -> Mistake {
        // A slip in a pass throws away its whole encoder, so those are the rarer.
        let slips = [self.among(Slip::ALL), self.among(Slip::ALL)];
        let slip = if slips[0] < slips[1] { slips[0] } else { slips[1] };
        let first = self.buffer(true, None);
        let buffers = [first, self.buffer(true, Some(first))];
        let excess = self.among(&[1, 1, 4, 1 << 16, 1 << 31, u32::MAX.into(), 1 << 32, 1 << 63, u64::MAX]);
        Mistake { slip, buffers, texture: self.level(EVERY_USAGE, None).texture, excess }
    }
}

/// Puts `new` in the first empty slot from `first` on, or else in `first`, whose owner it returns.
fn settle(slots: &mut [Option<usize>; SLOTS], first: usize, new: usize) -> Option<usize> {
    let empty = (first..first + SLOTS).map(|slot| slot % SLOTS).find(|&slot| slots[slot].is_none());
    slots[empty.unwrap_or(first)].replace(new)
}
