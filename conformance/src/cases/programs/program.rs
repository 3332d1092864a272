//! What a program is made of. Buffers and textures are numbered apart, in the order they are made.

use std::fmt;

use rhi_core::TextureUsage;

use super::mistake::Mistake;
use crate::Rgba;

/// How many encoders can be open at once.
pub const ENCODERS: usize = 3;
/// The row pitch of copies between buffers and textures, and what bindings' offsets are multiples of.
pub const PITCH: u32 = 256;
/// The bytes of a buffer that a shader sees.
pub const WINDOW: u32 = 16;

#[derive(Clone)]
pub struct Program(pub Vec<Step>);

#[derive(Clone, Debug)]
pub enum Step {
    /// A buffer that holds the [`noise`] of `data`, or zeros.
    Buffer {
        size: u32,
        storage: bool,
        data: Option<u8>,
    },
    /// An RGBA8 texture, which is an array if it has several layers.
    Texture {
        size: [u32; 3],
        mips: u32,
        usage: TextureUsage,
        data: Option<u8>,
    },
    DropBuffer(usize),
    DropTexture(usize),
    /// Records in an encoder, which is opened if need be.
    Record(usize, Command),
    /// Has the device submit a write by itself.
    Upload(Place, u8),
    Submit(Vec<usize>),
    /// Drops an encoder unsubmitted.
    Abandon(usize),
    /// Waits for all that has been submitted.
    Wait,
    /// Makes an invalid call in an encoder.
    Refused(usize, Mistake),
}

#[derive(Clone, Debug)]
pub enum Command {
    Write(Place, u8),
    Read(Place),
    Clear(Bytes),
    /// From the first to the second. Bytes that meet texels hold rows at [`PITCH`].
    Copy(Place, Place),
    Mips(usize),
    Compute(Vec<Dispatch>),
    Render {
        target: Level,
        layer: u32,
        clear: Option<Rgba>,
        discard: bool,
        draws: Vec<Draw>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Bytes(Bytes),
    Texels(Texels),
}

#[derive(Clone, Copy, Debug)]
pub struct Bytes {
    pub buffer: usize,
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Texels {
    pub level: Level,
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

/// One level of a texture, with every layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub texture: usize,
    pub mip: u32,
}

/// [`WINDOW`] bytes of a buffer, reached by a slice or by a dynamic offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub buffer: usize,
    pub start: u32,
    pub dynamic: bool,
}

/// What a draw or dispatch reads. Invocation (x, y, z) adds word `x + 3y + 5z` of the source, which
/// wraps round, to the salt, byte by byte. What equals the last call's is left bound.
#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    pub source: Source,
    pub salt: Salt,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Storage(Window),
    Uniform(Window),
    Texture(Level),
    /// One word, as an attribute of the instance drawn.
    Vertices {
        buffer: usize,
        start: u32,
        instance: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Salt {
    PerDraw(u32),
    Buffer(Window),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    /// Its words are added to.
    Buffer(Window),
    /// Its texels are replaced.
    Texture(Level),
}

/// Where a call's counts come from. Indices and arguments are written just before the pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Via {
    Direct,
    Indices,
    Indirect,
}

#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub inputs: Inputs,
    pub sink: Sink,
    pub groups: [u32; 3],
    pub via: Via,
}

#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub inputs: Inputs,
    pub scissor: [u32; 4],
    pub via: Via,
}

/// `len` bytes that depend on `seed`.
pub fn noise(seed: u8, len: u32) -> Vec<u8> {
    (0..len).map(|index| ((index + 1 + u32::from(seed) * 4099).wrapping_mul(0x9e37_79b1) >> 24) as u8).collect()
}

/// The width, height and layers of a level.
pub fn level_size([width, height, layers]: [u32; 3], mip: u32) -> [u32; 3] {
    [(width >> mip).max(1), (height >> mip).max(1), layers]
}

impl Place {
    /// How many bytes it holds.
    pub fn len(self) -> u32 {
        match self {
            Self::Bytes(bytes) => bytes.len,
            Self::Texels(texels) => texels.size.iter().product::<u32>() * 4,
        }
    }
}

impl Program {
    /// Its steps, and then those that submit every encoder and read all that is left.
    pub fn with_ending(self) -> Vec<Step> {
        let (mut buffers, mut textures) = (Vec::new(), Vec::new());
        for step in &self.0 {
            match *step {
                Step::Buffer { size, .. } => {
                    buffers.push(vec![Place::Bytes(Bytes { buffer: buffers.len(), start: 0, len: size })]);
                }
                Step::Texture { size, mips, .. } => {
                    let texture = textures.len();
                    let whole =
                        |mip| Texels { level: Level { texture, mip }, origin: [0; 3], size: level_size(size, mip) };
                    textures.push((0..mips).map(whole).map(Place::Texels).collect());
                }
                Step::DropBuffer(buffer) => buffers[buffer] = Vec::new(),
                Step::DropTexture(texture) => textures[texture] = Vec::new(),
                _ => {}
            }
        }
        let mut steps = self.0;
        steps.push(Step::Submit((0..ENCODERS).collect()));
        steps.extend(buffers.into_iter().chain(textures).flatten().map(|place| Step::Record(0, Command::Read(place))));
        steps.push(Step::Submit(vec![0]));
        steps
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Program(vec![")?;
        self.0.iter().enumerate().try_for_each(|(index, step)| writeln!(f, "    /* {index} */ {step:?},"))?;
        write!(f, "])")
    }
}
