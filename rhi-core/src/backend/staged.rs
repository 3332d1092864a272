//! Copies out of upload memory, as values, for backends that run them on a transfer queue.

use super::{BufferRows, Commands, RawBuffer, RawTexture, TexturePlace};

/// A buffer or a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawResource {
    /// A buffer.
    Buffer(RawBuffer),
    /// A texture.
    Texture(RawTexture),
}

/// The arguments of a copy into a buffer or a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StagedCopy {
    /// Those of [`Commands::copy_buffer`].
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
    /// Those of [`Commands::copy_buffer_to_texture`].
    Texture {
        /// The source.
        src: BufferRows,
        /// The destination's corner.
        dst: TexturePlace,
        /// The destination's size.
        size: [u32; 3],
    },
}

impl StagedCopy {
    /// What it writes.
    pub fn destination(&self) -> RawResource {
        match *self {
            Self::Buffer { dst, .. } => RawResource::Buffer(dst),
            Self::Texture { dst, .. } => RawResource::Texture(dst.texture),
        }
    }

    /// Records it.
    ///
    /// # Safety
    /// As for the method whose arguments these are.
    #[inline]
    pub unsafe fn record(&self, commands: &mut dyn Commands) {
        // SAFETY: the caller's promise.
        unsafe {
            match *self {
                Self::Buffer { src, src_offset, dst, dst_offset, size } => {
                    commands.copy_buffer(src, src_offset, dst, dst_offset, size);
                }
                Self::Texture { src, dst, size } => commands.copy_buffer_to_texture(&src, &dst, size),
            }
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
