//! The objects that the core asks a backend to create. Every value here has passed validation.

use std::ops::Range;

use super::{RawBuffer, RawLayout, RawSampler, RawView, StageInfo, Tape};
use crate::{
    Aspect, BufferUsage, ColorTarget, Cull, DepthStencil, Format, LayoutEntry, TextureShape, TextureUsage, Topology,
    VertexLayout, ViewDimension, Winding,
};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// On the GPU. It is a source and a destination of copies, besides its usage.
    Device,
    /// Written by the host, and read by the GPU as the source of copies.
    Upload,
    /// Written by the host, and read by the GPU directly as its usage says, or as the source of copies.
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

/// How primitives are assembled and rasterised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Primitive {
    /// How vertices form primitives.
    pub topology: Topology,
    /// The winding of a front face.
    pub front: Winding,
    /// Which triangles are dropped.
    pub cull: Cull,
    /// Clamps depth to the viewport's range instead of clipping.
    pub depth_clamp: bool,
}

/// How a pipeline covers the samples of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Multisample {
    /// Samples in each pixel: 1 or 4.
    pub samples: u32,
    /// The samples that can be written.
    pub mask: u32,
    /// Turns the first output's alpha into coverage.
    pub alpha_to_coverage: bool,
}

impl Default for Multisample {
    fn default() -> Self {
        Self { samples: 1, mask: u32::MAX, alpha_to_coverage: false }
    }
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
