//! Runs a program on the CPU, one command after another, in one array of bytes.

use super::program::*;

/// A byte that is known to within `slack`, counting round from 255 to 0. Only mips give any slack.
#[derive(Clone, Copy, Default)]
pub struct Byte {
    pub value: u8,
    slack: u8,
}

impl Byte {
    fn exact(value: u8) -> Self {
        Self { value, slack: 0 }
    }

    pub fn allows(self, actual: u8) -> bool {
        actual.wrapping_sub(self.value).min(self.value.wrapping_sub(actual)) <= self.slack
    }

    /// The least and the greatest value that it may have.
    fn bounds(self) -> [f64; 2] {
        let ends = self.value.checked_sub(self.slack).zip(self.value.checked_add(self.slack));
        ends.map_or([0.0, 255.0], |(least, greatest)| [least.into(), greatest.into()])
    }
}

type Word = [Byte; 4];

fn add(a: Word, b: Word) -> Word {
    [0, 1, 2, 3]
        .map(|i| Byte { value: a[i].value.wrapping_add(b[i].value), slack: a[i].slack.saturating_add(b[i].slack) })
}

#[derive(Default)]
struct Model {
    memory: Vec<Byte>,
    /// Where each buffer starts.
    buffers: Vec<usize>,
    /// Where each level of each texture starts, and its size.
    textures: Vec<Vec<(usize, [u32; 3])>>,
}

/// What each read that is submitted must give, by the index of its step.
pub fn run(steps: &[Step]) -> Vec<(usize, Vec<Byte>)> {
    let (mut model, mut reads) = (Model::default(), Vec::new());
    let mut encoders: [Vec<(usize, &Command)>; ENCODERS] = Default::default();
    for (index, step) in steps.iter().enumerate() {
        match *step {
            Step::Buffer { size, data, .. } => {
                let start = model.allocate(size, data);
                model.buffers.push(start);
            }
            Step::Texture { size, mips, data, .. } => {
                let level = |mip| {
                    let size = level_size(size, mip);
                    (model.allocate(size.iter().product::<u32>() * 4, data), size)
                };
                let levels = (0..mips).map(level).collect();
                model.textures.push(levels);
                if data.is_some() {
                    model.mips(model.textures.len() - 1);
                }
            }
            Step::Record(encoder, ref command) => encoders[encoder].push((index, command)),
            Step::Upload(place, seed) => _ = model.command(&Command::Write(place, seed)),
            Step::Submit(ref order) => {
                for (index, command) in order.iter().flat_map(|&encoder| std::mem::take(&mut encoders[encoder])) {
                    reads.extend(model.command(command).map(|bytes| (index, bytes)));
                }
            }
            Step::Abandon(encoder) => encoders[encoder].clear(),
            Step::Refused(encoder, mistake) if mistake.spoils_its_encoder() => encoders[encoder].clear(),
            Step::Refused(..) | Step::DropBuffer(_) | Step::DropTexture(_) | Step::Wait => {}
        }
    }
    reads
}

/// Every point of a box, with x the fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl Model {
    fn allocate(&mut self, len: u32, data: Option<u8>) -> usize {
        let start = self.memory.len();
        self.memory.extend(data.into_iter().flat_map(|seed| noise(seed, len)).map(Byte::exact));
        self.memory.resize(start + len as usize, Byte::default());
        start
    }

    fn byte(&self, buffer: usize, offset: u32) -> usize {
        self.buffers[buffer] + offset as usize
    }

    fn size(&self, level: Level) -> [u32; 3] {
        self.textures[level.texture][level.mip as usize].1
    }

    fn texel(&self, level: Level, [x, y, layer]: [u32; 3]) -> usize {
        let (start, [width, height, _]) = self.textures[level.texture][level.mip as usize];
        start + ((layer * height + y) * width + x) as usize * 4
    }

    fn word(&self, at: usize) -> Word {
        [0, 1, 2, 3].map(|i| self.memory[at + i])
    }

    fn set_word(&mut self, at: usize, word: Word) {
        self.memory[at..at + 4].copy_from_slice(&word);
    }

    /// Where each byte of `place` is, when it is copied to or from `other`.
    fn addresses(&self, place: Place, other: Place) -> Vec<usize> {
        let words: Vec<usize> = match (place, other) {
            (Place::Bytes(bytes), Place::Bytes(_)) => {
                return (bytes.start..bytes.start + bytes.len).map(|at| self.byte(bytes.buffer, at)).collect();
            }
            (Place::Bytes(bytes), Place::Texels(Texels { size, .. })) => points(size)
                .map(|[x, y, z]| self.byte(bytes.buffer, bytes.start + (z * size[1] + y) * PITCH + x * 4))
                .collect(),
            (Place::Texels(Texels { level, origin, size }), _) => {
                points(size).map(|[x, y, z]| self.texel(level, [origin[0] + x, origin[1] + y, origin[2] + z])).collect()
            }
        };
        words.into_iter().flat_map(|at| at..at + 4).collect()
    }

    fn load(&self, place: Place, other: Place) -> Vec<Byte> {
        self.addresses(place, other).into_iter().map(|at| self.memory[at]).collect()
    }

    fn store(&mut self, place: Place, other: Place, bytes: impl IntoIterator<Item = Byte>) {
        self.addresses(place, other).into_iter().zip(bytes).for_each(|(at, byte)| self.memory[at] = byte);
    }

    /// Runs a command, and returns what it reads back.
    fn command(&mut self, command: &Command) -> Option<Vec<Byte>> {
        match *command {
            Command::Read(place) => return Some(self.load(place, place)),
            Command::Write(to, seed) => self.store(to, to, noise(seed, to.len()).into_iter().map(Byte::exact)),
            Command::Clear(bytes) => {
                self.store(Place::Bytes(bytes), Place::Bytes(bytes), std::iter::repeat(Byte::default()))
            }
            Command::Copy(from, to) => self.store(to, from, self.load(from, to)),
            Command::Mips(texture) => self.mips(texture),
            Command::Compute(ref dispatches) => dispatches.iter().for_each(|dispatch| self.dispatch(dispatch)),
            Command::Render { target, layer, clear, discard, ref draws } => {
                let [width, height, _] = self.size(target);
                let fill = |model: &mut Self, color: [u8; 4]| {
                    for [x, y, _] in points([width, height, 1]) {
                        model.set_word(model.texel(target, [x, y, layer]), color.map(Byte::exact));
                    }
                };
                clear.into_iter().for_each(|color| fill(self, color));
                for &Draw { inputs, scissor: [left, top, width, height], .. } in draws {
                    for [x, y] in points([width, height, 1]).map(|[x, y, _]| [left + x, top + y]) {
                        self.set_word(self.texel(target, [x, y, layer]), self.shade(inputs, [x, y, 0]));
                    }
                }
                if discard {
                    fill(self, [0; 4]);
                }
            }
        }
        None
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        for id in points(dispatch.groups) {
            let word = self.shade(dispatch.inputs, id);
            match dispatch.sink {
                Sink::Texture(level) => self.set_word(self.texel(level, id), word),
                Sink::Buffer(window) => {
                    let at = self.byte(window.buffer, window.start + id[0] * 4);
                    self.set_word(at, add(self.word(at), word));
                }
            }
        }
    }

    fn shade(&self, inputs: Inputs, [x, y, z]: [u32; 3]) -> Word {
        let index = x + 3 * y + 5 * z;
        let source = match inputs.source {
            Source::Storage(window) | Source::Uniform(window) => self.byte(window.buffer, window.start + index % 4 * 4),
            Source::Vertices { buffer, start, instance } => self.byte(buffer, start + instance * 4),
            Source::Texture(level) => {
                let [width, height, layers] = self.size(level);
                self.texel(level, [index % width, index / width % height, index % layers])
            }
        };
        let salt = match inputs.salt {
            Salt::PerDraw(value) => value.to_le_bytes().map(Byte::exact),
            Salt::Buffer(window) => self.word(self.byte(window.buffer, window.start)),
        };
        add(self.word(source), salt)
    }

    /// Makes each level the area-weighted average of the one above, rounded either way.
    fn mips(&mut self, texture: usize) {
        // The share of texel `to` of `after` that texel `from` of `before` covers.
        let share = |from: u32, before: u32, to: u32, after: u32| {
            let overlap = ((from + 1) * after).min((to + 1) * before).saturating_sub((from * after).max(to * before));
            f64::from(overlap) / f64::from(before)
        };
        for mip in 1..self.textures[texture].len() as u32 {
            let (above, level) = (Level { texture, mip: mip - 1 }, Level { texture, mip });
            let (before, after) = (self.size(above), self.size(level));
            for [x, y, layer] in points(after) {
                let mut sums = [[0.0; 2]; 4];
                for [u, v, _] in points([before[0], before[1], 1]) {
                    let weight = share(u, before[0], x, after[0]) * share(v, before[1], y, after[1]);
                    if weight > 0.0 {
                        for (sum, byte) in sums.iter_mut().zip(self.word(self.texel(above, [u, v, layer]))) {
                            let [least, greatest] = byte.bounds();
                            *sum = [sum[0] + least * weight, sum[1] + greatest * weight];
                        }
                    }
                }
                let word = sums.map(|[least, greatest]| {
                    let (least, greatest) = ((least + 1e-6).floor() as u8, (greatest - 1e-6).ceil() as u8);
                    Byte { value: least.midpoint(greatest), slack: (greatest - least).div_ceil(2) }
                });
                self.set_word(self.texel(level, [x, y, layer]), word);
            }
        }
    }
}
