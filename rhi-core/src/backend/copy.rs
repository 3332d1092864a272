//! Copies between buffers and textures.

use super::{RawBuffer, RawTexture};
use crate::Aspect;

/// A buffer or a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawResource {
    /// A buffer.
    Buffer(RawBuffer),
    /// A texture.
    Texture(RawTexture),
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

/// A copy. A `size` in texels is that of the box on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyInfo {
    /// Between two different buffers. From one that the host [writes](super::Memory), the offsets and
    /// size may be any bytes, with both offsets equal modulo 4; otherwise all three are multiples of 4.
    Buffer {
        /// The source.
        src: RawBuffer,
        /// Its first byte.
        src_offset: u64,
        /// The destination.
        dst: RawBuffer,
        /// Its first byte.
        dst_offset: u64,
        /// How many bytes.
        size: u64,
    },
    /// From rows of a buffer into a box of texels.
    BufferToTexture {
        /// The source.
        src: BufferRows,
        /// The destination.
        dst: TexturePlace,
        /// How many texels.
        size: [u32; 3],
    },
    /// From a box of texels into rows of a buffer, leaving the bytes between rows as they are.
    TextureToBuffer {
        /// The source.
        src: TexturePlace,
        /// The destination.
        dst: BufferRows,
        /// How many texels.
        size: [u32; 3],
    },
    /// Between textures whose formats are equal or twins.
    Texture {
        /// The source.
        src: TexturePlace,
        /// The destination.
        dst: TexturePlace,
        /// How many texels.
        size: [u32; 3],
    },
}

impl CopyInfo {
    /// What it writes.
    pub fn destination(&self) -> RawResource {
        match *self {
            Self::Buffer { dst, .. } => RawResource::Buffer(dst),
            Self::TextureToBuffer { dst, .. } => RawResource::Buffer(dst.buffer),
            Self::BufferToTexture { dst, .. } | Self::Texture { dst, .. } => RawResource::Texture(dst.texture),
        }
    }
}

/// Where a copy comes among those that fill one resource. The only one is both first and last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// Whether it is the first.
    pub first: bool,
    /// Whether it is the last.
    pub last: bool,
}
