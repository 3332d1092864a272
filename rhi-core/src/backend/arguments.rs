//! The arguments of commands and submissions. Every value here has passed validation.

use super::{RawBuffer, RawQueries, RawResource, RawTexture, RawView};
use crate::{Format, IndexFormat};

/// What a pass does with one aspect of an attachment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ops<T> {
    /// The value it starts with, or `None` to keep what is there.
    pub clear: Option<T>,
    /// Whether the result is kept.
    pub store: bool,
}

/// A colour attachment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorInfo {
    /// A 2D view of one level and layer.
    pub view: RawView,
    /// Its format, which says whether the clear value is read as floats or integers.
    pub format: Format,
    /// How it starts and ends.
    pub ops: Ops<[f64; 4]>,
    /// The view that receives the average of its samples.
    pub resolve: Option<RawView>,
}

/// A depth and stencil attachment. An aspect that the format has but that has no [`Ops`] is
/// read-only: shaders may sample it during the pass, so it must not even be stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthStencilInfo {
    /// A 2D view of one level and layer, with every aspect.
    pub view: RawView,
    /// Its format.
    pub format: Format,
    /// How depth starts and ends.
    pub depth: Option<Ops<f32>>,
    /// How stencil starts and ends.
    pub stencil: Option<Ops<u8>>,
}

/// A pass to begin.
#[derive(Clone, Copy, Debug)]
pub struct PassInfo<'a> {
    /// Its name in debuggers.
    pub label: &'a str,
    /// The queries that it writes.
    pub queries: PassQueries,
    /// What a render pass draws to. A compute pass has none.
    pub attachments: Option<AttachmentsInfo<'a>>,
    /// Whether [`Position::BeforePass`] may be sought once this render pass has ended.
    pub may_step_back: bool,
}

impl<'a> PassInfo<'a> {
    /// A compute pass with no queries.
    pub fn compute(label: &'a str) -> Self {
        Self { label, queries: PassQueries::default(), attachments: None, may_step_back: false }
    }

    /// A render pass with no queries.
    pub fn render(label: &'a str, attachments: AttachmentsInfo<'a>) -> Self {
        Self { attachments: Some(attachments), ..Self::compute(label) }
    }
}

/// The attachments of a render pass.
#[derive(Clone, Copy, Debug)]
pub struct AttachmentsInfo<'a> {
    /// The width and height of every attachment.
    pub size: [u32; 2],
    /// Its colour attachments, by location.
    pub colors: &'a [Option<ColorInfo>],
    /// Its depth and stencil attachment.
    pub depth_stencil: Option<DepthStencilInfo>,
}

/// A piece of render state that is not part of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DynamicState {
    /// Maps clip space, whose Y points up, to pixels, whose Y points down.
    Viewport {
        /// Left, top, width and height. Neither side is 0.
        rect: [f32; 4],
        /// The depths that 0 and 1 map to.
        depth: [f32; 2],
    },
    /// Left, top, width and height of the pixels that can be written.
    Scissor([u32; 4]),
    /// The colour of [`BlendFactor::Constant`](crate::BlendFactor::Constant).
    BlendConstant([f32; 4]),
    /// The reference of the stencil test.
    StencilReference(u8),
    /// Begins an occlusion query, or with `None` ends the open one. A pass's indices count up from 0,
    /// and each query ends before the next one begins and before the pass ends.
    OcclusionQuery(Option<u32>),
}

/// A range of a buffer that holds indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexInfo {
    /// The buffer.
    pub buffer: RawBuffer,
    /// The range's first byte.
    pub offset: u64,
    /// Its length.
    pub size: u64,
    /// The width of an index.
    pub format: IndexFormat,
}

/// Draws whose tightly packed arguments are in a buffer: 16 bytes each, or 20 when indexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectInfo {
    /// Whether they use the index buffer.
    pub indexed: bool,
    /// The buffer of arguments.
    pub buffer: RawBuffer,
    /// Where the first draw's arguments start.
    pub offset: u64,
    /// How many there are, or the most there can be with `count_from`. It is 1 to 65,535.
    pub count: u32,
    /// The buffer and offset of a `u32` that says how many to draw, which is at most `count`. Only
    /// with [`Features::DRAW_INDIRECT_COUNT`](crate::Features::DRAW_INDIRECT_COUNT).
    pub count_from: Option<(RawBuffer, u64)>,
}

/// The queries that one pass writes. Whatever they held before is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassQueries {
    /// The pool of a render pass's occlusion queries.
    pub occlusion: Option<RawQueries>,
    /// A pool and the query that takes the time at the pass's start. The next takes it at its end.
    pub timestamps: Option<(RawQueries, u32)>,
}

/// A new resource, and what it holds when it is [prepared](super::Commands::prepare).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrepareInfo {
    /// A texture that holds anything until it is written.
    Unwritten(RawTexture),
    /// A texture whose every level, layer, aspect and sample is to be zeroed, as a transfer. It is
    /// compressed only if the backend is [managed](super::Properties::managed).
    Zeroed(RawTexture),
    /// A resource whose last [copy aside](super::Backend::copy_aside) is complete. All later work
    /// sees those copies.
    FilledAside(RawResource),
}

/// Where in a command list recording goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before the render pass that ended last, which was begun with [`PassInfo::may_step_back`].
    BeforePass,
    /// After everything recorded.
    End,
}

/// A host-visible buffer that a submission uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostUse {
    /// The buffer.
    pub buffer: RawBuffer,
    /// How many bytes from its start matter: a multiple of 4, and not 0.
    pub len: u64,
}
