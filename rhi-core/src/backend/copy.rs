//! Copies between buffers and textures.

use super::{BufferRows, RawBuffer, RawTexture, TexturePlace};

/// A buffer or a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawResource {
    /// A buffer.
    Buffer(RawBuffer),
    /// A texture.
    Texture(RawTexture),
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
