//! What the core tells a backend. Every value here has passed validation.

use std::ops::Range;

use super::{RawBuffer, RawLayout, RawQueries, RawSampler, RawTexture, RawView, Tape};
use crate::{
    Aspect, BufferUsage, ColorTarget, DepthStencil, Format, IndexFormat, LayoutEntry, Multisample, Primitive,
    TextureShape, TextureUsage, VertexLayout, ViewDimension,
};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// On the GPU. It is a source and a destination of copies, besides its usage.
    Device,
    /// Written by the host, and read by the GPU as the source of copies.
    Upload,
    /// Written by the host, and read by the GPU directly as its usage says.
    Stream,
    /// Written by copies, and read by the host, so it is cached there.
    Readback,
}

/// A buffer to create.
#[derive(Clone, Copy, Debug)]
pub struct BufferInfo<'a> {
    /// Its name in debuggers. It may be empty, and may hold any character.
    pub label: &'a str,
    /// Its size in bytes: a multiple of 4, and not 0.
    pub size: u64,
    /// What it is for.
    pub usage: BufferUsage,
    /// Where it lives.
    pub memory: Memory,
}

/// A texture to create. It is also a source and a destination of copies.
///
/// A 2D texture that is square, with one sample and at least six layers, can be viewed as a cube.
#[derive(Clone, Copy, Debug)]
pub struct TextureInfo<'a> {
    /// Its name in debuggers.
    pub label: &'a str,
    /// Its format and sizes.
    pub shape: TextureShape,
    /// What it is for. The shape's format supports all of it.
    pub usage: TextureUsage,
    /// How shaders mostly address it, for APIs that must know in advance.
    pub view_dimension: ViewDimension,
    /// Whether it is also viewed in its format's [twin](Format::twin).
    pub twin_views: bool,
}

/// A view to create.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ViewInfo {
    /// The texture's format or its twin. For one aspect of depth and stencil it names both.
    pub format: Format,
    /// How it is addressed. A 2D view of a volume is only an attachment, and `layers` is its slice.
    pub dimension: ViewDimension,
    /// Its aspect. Anything but `All` means one of the two in a combined format.
    pub aspect: Aspect,
    /// Its levels.
    pub mips: Range<u32>,
    /// Its layers.
    pub layers: Range<u32>,
    /// The part of the texture's usage that it is for. Never empty.
    pub usage: TextureUsage,
}

/// A resource in a bind group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// A range of a buffer, to which any dynamic offset is added.
    Buffer {
        /// The buffer.
        buffer: RawBuffer,
        /// The range's first byte.
        offset: u64,
        /// Its length, which is not 0.
        size: u64,
    },
    /// A sampled or storage texture.
    View(RawView),
    /// A sampler.
    Sampler(RawSampler),
}

/// A bind group layout to create.
#[derive(Clone, Copy, Debug)]
pub struct LayoutInfo<'a> {
    /// Its bindings, in rising order. It may have none.
    pub entries: &'a [LayoutEntry],
    /// For each entry, the least bytes that are bound to it, or 0 where that is unknown or it is no buffer.
    pub sizes: &'a [u64],
}

/// One stage of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct StageInfo<'a> {
    /// The name of the entry point.
    pub entry: &'a str,
    /// A module with that one entry point, its overrides applied and unused globals removed.
    pub module: &'a naga::Module,
    /// The result of validating `module`.
    pub info: &'a naga::valid::ModuleInfo,
    /// The WGSL that the module came from, if it did, for APIs that compile WGSL themselves.
    pub wgsl: Option<&'a str>,
    /// The overrides to apply to `wgsl`, keyed as WebGPU keys them.
    pub constants: &'a [(String, f64)],
}

/// What a pipeline has bound to it.
#[derive(Clone, Copy, Debug)]
pub struct InterfaceInfo<'a> {
    /// The layout of each group up to the last one used. Nothing is ever bound to an empty one.
    pub groups: &'a [RawLayout],
    /// Bytes of immediate data, a multiple of 4, which all stages see.
    pub immediate_size: u32,
}

/// A pipeline to create.
#[derive(Clone, Copy, Debug)]
pub enum PipelineInfo<'a> {
    /// One that draws.
    Render(&'a RenderPipelineInfo<'a>),
    /// One that dispatches.
    Compute(&'a ComputePipelineInfo<'a>),
}

/// A render pipeline to create.
#[derive(Clone, Copy, Debug)]
pub struct RenderPipelineInfo<'a> {
    /// Its name in debuggers.
    pub label: &'a str,
    /// Its groups and immediates.
    pub interface: InterfaceInfo<'a>,
    /// The vertex stage.
    pub vertex: StageInfo<'a>,
    /// The fragment stage, if it has one.
    pub fragment: Option<StageInfo<'a>>,
    /// What it reads from each vertex buffer slot.
    pub vertex_layouts: &'a [VertexLayout],
    /// Assembly and rasterisation.
    pub primitive: Primitive,
    /// Its colour outputs, by location.
    pub colors: &'a [Option<ColorTarget>],
    /// Its depth and stencil tests.
    pub depth_stencil: Option<DepthStencil>,
    /// Its sample state.
    pub multisample: Multisample,
}

/// A compute pipeline to create.
#[derive(Clone, Copy, Debug)]
pub struct ComputePipelineInfo<'a> {
    /// Its name in debuggers.
    pub label: &'a str,
    /// Its groups and immediates.
    pub interface: InterfaceInfo<'a>,
    /// The compute stage.
    pub compute: StageInfo<'a>,
}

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
}

impl<'a> PassInfo<'a> {
    /// A compute pass with no queries.
    pub fn compute(label: &'a str) -> Self {
        Self { label, queries: PassQueries::default(), attachments: None }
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

/// A bundle to create.
#[derive(Clone, Copy)]
pub struct BundleInfo<'a> {
    /// Its name in debuggers.
    pub label: &'a str,
    /// The colour formats of the passes that run it, by location.
    pub colors: &'a [Option<Format>],
    /// Their depth and stencil format.
    pub depth_stencil: Option<Format>,
    /// Their sample count.
    pub samples: u32,
    /// Whether any of its pipelines writes depth.
    pub writes_depth: bool,
    /// Whether any of its pipelines writes stencil.
    pub writes_stencil: bool,
    /// Its commands, which start with nothing bound. None sets dynamic state or runs a bundle.
    pub tape: &'a Tape,
}

/// What the queries of a pool measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryKind {
    /// Whether any sample passes: 0 if none does.
    Occlusion,
    /// The GPU's clock, in [ticks](super::Properties::timestamp_period).
    Timestamp,
}

/// The queries that one pass writes. Whatever they held before is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassQueries {
    /// The pool of a render pass's occlusion queries.
    pub occlusion: Option<RawQueries>,
    /// A pool and the query that takes the time at the pass's start. The next takes it at its end.
    pub timestamps: Option<(RawQueries, u32)>,
}

/// The corner of a box in one level of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexturePlace {
    /// The texture.
    pub texture: RawTexture,
    /// The level.
    pub mip: u32,
    /// X and Y in texels, at a block's corner, then the layer or slice.
    pub origin: [u32; 3],
    /// The aspect. Anything but `All` means one of the two in a combined format.
    pub aspect: Aspect,
}

/// Where the rows of a box of texels lie in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRows {
    /// The buffer.
    pub buffer: RawBuffer,
    /// The first row's first byte: a multiple of the block's bytes, and of 4 for depth and stencil.
    pub offset: u64,
    /// Bytes from one row of blocks to the next: a multiple of 256, and at least a row.
    pub row_pitch: u32,
    /// Rows of blocks from one layer or slice to the next: at least the box's.
    pub image_rows: u32,
}

bitflags::bitflags! {
    /// Kinds of GPU work.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Work: u8 {
        /// Copies, updates, clears and the preparation of textures.
        const TRANSFER = 1 << 0;
        /// Dispatches, with the reading of their indirect arguments.
        const COMPUTE = 1 << 1;
        /// Render passes, with their loads, stores and resolves.
        const RENDER = 1 << 2;
    }
}

/// Orders everything after it behind some of the work before it, for all memory at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// The earlier work that finishes first, and whose writes become visible. Never empty.
    pub after: Work,
    /// Whether the host reads those writes once the submission completes.
    pub host_reads: bool,
    /// Whether later commands may read those writes as indirect arguments. That stalls a GPU's
    /// front end, and doubles the cost of a barrier on NVIDIA's.
    pub indirect_reads: bool,
}

impl Barrier {
    /// A barrier after `work` that serves every later command.
    pub const fn after(work: Work) -> Self {
        Self { after: work, host_reads: false, indirect_reads: true }
    }
}

/// Where in a command list recording goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before the render pass that ended last.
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
