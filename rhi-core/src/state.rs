//! The fixed-function state of a render pipeline. Meanings and defaults are WebGPU's.

use crate::{Format, IndexFormat, VertexFormat};

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point, one pixel wide.
    Points,
    /// Each two vertices are a line.
    Lines,
    /// Each vertex extends a line. With an index format, its largest index restarts the strip.
    LineStrip(Option<IndexFormat>),
    /// Each three vertices are a triangle.
    #[default]
    Triangles,
    /// Each vertex adds a triangle. With an index format, its largest index restarts the strip.
    TriangleStrip(Option<IndexFormat>),
}

/// The winding of a front face, with clip-space Y up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Winding {
    /// Counter-clockwise.
    #[default]
    Ccw,
    /// Clockwise.
    Cw,
}

/// Which triangles are dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// None.
    #[default]
    None,
    /// Front faces.
    Front,
    /// Back faces.
    Back,
}

/// A test of a new value against a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Never passes.
    Never,
    /// New < stored.
    Less,
    /// New == stored.
    Equal,
    /// New <= stored.
    LessEqual,
    /// New > stored.
    Greater,
    /// New != stored.
    NotEqual,
    /// New >= stored.
    GreaterEqual,
    /// Always passes.
    Always,
}

/// What a blend multiplies one side by. `Src` is the fragment's output and `Dst` the target's texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendFactor {
    /// 0.
    Zero,
    /// 1.
    One,
    /// The source.
    Src,
    /// 1 - the source.
    OneMinusSrc,
    /// The source's alpha.
    SrcAlpha,
    /// 1 - the source's alpha.
    OneMinusSrcAlpha,
    /// The destination.
    Dst,
    /// 1 - the destination.
    OneMinusDst,
    /// The destination's alpha.
    DstAlpha,
    /// 1 - the destination's alpha.
    OneMinusDstAlpha,
    /// The lesser of the source's alpha and 1 - the destination's; 1 for alpha itself.
    SrcAlphaSaturated,
    /// The pass's blend constant.
    Constant,
    /// 1 - the pass's blend constant.
    OneMinusConstant,
    /// The second source.
    Src1,
    /// 1 - the second source.
    OneMinusSrc1,
    /// The second source's alpha.
    Src1Alpha,
    /// 1 - the second source's alpha.
    OneMinusSrc1Alpha,
}

/// How a blend combines source and destination, each multiplied by its factor in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendOp {
    /// Source + destination.
    Add(BlendFactor, BlendFactor),
    /// Source - destination.
    Subtract(BlendFactor, BlendFactor),
    /// Destination - source.
    ReverseSubtract(BlendFactor, BlendFactor),
    /// The lesser, with no factors.
    Min,
    /// The greater, with no factors.
    Max,
}

impl BlendOp {
    /// The source and destination factors.
    pub fn factors(self) -> [BlendFactor; 2] {
        match self {
            Self::Add(src, dst) | Self::Subtract(src, dst) | Self::ReverseSubtract(src, dst) => [src, dst],
            Self::Min | Self::Max => [BlendFactor::One; 2],
        }
    }
}

/// How a fragment is combined with its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendOp,
    /// For alpha.
    pub alpha: BlendOp,
}

impl Blend {
    /// Lays colour with straight alpha over the target.
    pub const ALPHA: Self =
        Self { color: BlendOp::Add(BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha), ..Self::PREMULTIPLIED };
    /// Lays premultiplied colour over the target.
    pub const PREMULTIPLIED: Self = Self::both(BlendOp::Add(BlendFactor::One, BlendFactor::OneMinusSrcAlpha));
    /// Adds to the target.
    pub const ADD: Self = Self::both(BlendOp::Add(BlendFactor::One, BlendFactor::One));

    /// Blends colour and alpha alike.
    pub const fn both(op: BlendOp) -> Self {
        Self { color: op, alpha: op }
    }
}

bitflags::bitflags! {
    /// A set of colour channels.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Channels: u8 {
        /// Red.
        const R = 1 << 0;
        /// Green.
        const G = 1 << 1;
        /// Blue.
        const B = 1 << 2;
        /// Alpha.
        const A = 1 << 3;
    }
}

/// One colour output of a pipeline. A [`Format`] converts into one that replaces every channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ColorTarget {
    /// The attachment's format.
    pub format: Format,
    /// How fragments are combined with it.
    pub blend: Option<Blend>,
    /// The channels that are written.
    pub channels: Channels,
}

impl ColorTarget {
    /// Replaces every channel.
    pub fn new(format: Format) -> Self {
        Self { format, blend: None, channels: Channels::all() }
    }

    /// Blends instead of replacing.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }

    /// Writes only `channels`.
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }
}

impl From<Format> for ColorTarget {
    fn from(format: Format) -> Self {
        Self::new(format)
    }
}

/// What becomes of a stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StencilOp {
    /// It stays.
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the reference.
    Replace,
    /// Its bits flip.
    Invert,
    /// It rises by 1, stopping at 255.
    IncrementClamp,
    /// It falls by 1, stopping at 0.
    DecrementClamp,
    /// It rises by 1, from 255 to 0.
    IncrementWrap,
    /// It falls by 1, from 0 to 255.
    DecrementWrap,
}

/// The stencil test for one side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// Tests the reference against the stored value.
    pub compare: Compare,
    /// Applied when the stencil test fails.
    pub fail: StencilOp,
    /// Applied when the stencil test passes and the depth test fails.
    pub depth_fail: StencilOp,
    /// Applied when both pass.
    pub pass: StencilOp,
}

impl StencilFace {
    /// Always passes and changes nothing.
    pub const IGNORE: Self = Self::new(Compare::Always, StencilOp::Keep);

    /// Applies `pass` where both tests pass, and keeps the value elsewhere.
    pub const fn new(compare: Compare, pass: StencilOp) -> Self {
        Self { compare, fail: StencilOp::Keep, depth_fail: StencilOp::Keep, pass }
    }
}

/// An offset added to the depth of triangles.
#[derive(Clone, Copy, Debug, Default)]
pub struct DepthBias {
    /// In units of the format's smallest step.
    pub constant: i32,
    /// Times the triangle's steepest depth slope.
    pub slope: f32,
    /// The largest offset, or 0 for no bound.
    pub clamp: f32,
}

impl DepthBias {
    fn bits(&self) -> (i32, u32, u32) {
        (self.constant, self.slope.to_bits(), self.clamp.to_bits())
    }
}

// Compared by bits, so that a pipeline's description can be a key.
impl PartialEq for DepthBias {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for DepthBias {}

impl std::hash::Hash for DepthBias {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

/// The depth and stencil tests of a pipeline. A [`Format`] converts into [`DepthStencil::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DepthStencil {
    /// The attachment's format.
    pub format: Format,
    /// The depth test.
    pub compare: Compare,
    /// Whether passing fragments store their depth.
    pub write: bool,
    /// The offset added to depth.
    pub bias: DepthBias,
    /// The stencil test for front faces, points and lines.
    pub front: StencilFace,
    /// The stencil test for back faces.
    pub back: StencilFace,
    /// The stencil bits that are tested.
    pub stencil_read_mask: u8,
    /// The stencil bits that are written.
    pub stencil_write_mask: u8,
}

impl DepthStencil {
    /// Keeps and stores the nearest fragment where the format has depth, and ignores stencil.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            compare: if format.has_depth() { Compare::Less } else { Compare::Always },
            write: format.has_depth(),
            bias: DepthBias::default(),
            front: StencilFace::IGNORE,
            back: StencilFace::IGNORE,
            stencil_read_mask: u8::MAX,
            stencil_write_mask: u8::MAX,
        }
    }

    /// Sets the depth test.
    pub fn compare(self, compare: Compare) -> Self {
        Self { compare, ..self }
    }

    /// Tests depth, but does not store it.
    pub fn read_only_depth(self) -> Self {
        Self { write: false, ..self }
    }

    /// Offsets depth: see [`DepthBias`].
    pub fn bias(self, constant: i32, slope: f32, clamp: f32) -> Self {
        Self { bias: DepthBias { constant, slope, clamp }, ..self }
    }

    /// Sets the stencil tests for front and back faces.
    pub fn stencil(self, front: StencilFace, back: StencilFace) -> Self {
        Self { front, back, ..self }
    }

    /// Sets the stencil bits that are tested and written.
    pub fn stencil_masks(self, read: u8, write: u8) -> Self {
        Self { stencil_read_mask: read, stencil_write_mask: write, ..self }
    }

    /// Whether the stencil test does anything.
    pub fn uses_stencil(&self) -> bool {
        self.front != StencilFace::IGNORE || self.back != StencilFace::IGNORE
    }
}

impl From<Format> for DepthStencil {
    fn from(format: Format) -> Self {
        Self::new(format)
    }
}

/// When a vertex buffer moves to its next element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VertexStep {
    /// For each vertex.
    #[default]
    Vertex,
    /// For each instance.
    Instance,
}

/// Where a pipeline reads one vertex input from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// The input's name in the shader.
    pub name: String,
    /// Its `@location`.
    pub location: u32,
    /// Its format in the buffer.
    pub format: VertexFormat,
    /// Bytes from the start of the element.
    pub offset: u32,
}

/// What a pipeline reads from one vertex buffer slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexLayout {
    /// Bytes from one element to the next. With 0, every vertex reads the first.
    pub stride: u32,
    /// When it moves to the next element.
    pub step: VertexStep,
    /// The inputs that it supplies.
    pub attributes: Vec<VertexAttribute>,
}
