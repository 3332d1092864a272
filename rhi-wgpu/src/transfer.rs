//! Copies, including those that wgpu has no single call for.

use rhi_core::backend::{BufferRows, TexturePlace};
use rhi_core::{Dimension, Result, ViewDimension};

use crate::buffer::Buffer;
use crate::convert;
use crate::device::Context;
use crate::texture::Texture;

const WORD: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// A place in a buffer.
pub(crate) type Bytes<'a> = (&'a wgpu::Buffer, u64);

/// Records copies for all the lists of a device.
pub(crate) struct Copier {
    /// Four one-byte texels, in which part of a word is replaced: only copies with a texture can
    /// address single bytes. Each use starts by filling it, so lists can share it.
    word: wgpu::Texture,
    opengl: bool,
}

impl Copier {
    pub fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            word: scratch(context, wgpu::TextureFormat::R8Unorm, convert::extent([WORD as u32, 1, 1]))?,
            opengl: crate::opengl::drives(&context.device),
        })
    }

    /// Copies any bytes between offsets that are equal modulo 4.
    #[inline]
    pub fn copy_buffer(&self, encoder: &mut wgpu::CommandEncoder, src: Bytes, dst: Bytes, size: u64) {
        let head = (dst.1.wrapping_neg() % WORD).min(size);
        let tail = (size - head) % WORD;
        let body = size - head - tail;
        if body > 0 {
            encoder.copy_buffer_to_buffer(src.0, src.1 + head, dst.0, dst.1 + head, body);
        }
        for (skip, len) in [(0, head), (head + body, tail)] {
            if len > 0 {
                self.patch_word(encoder, (src.0, src.1 + skip), (dst.0, dst.1 + skip), len as u32);
            }
        }
    }

    /// Copies `len` bytes that all land in one word.
    #[cold]
    fn patch_word(&self, encoder: &mut wgpu::CommandEncoder, src: Bytes, dst: Bytes, len: u32) {
        let row = |(buffer, offset)| wgpu::TexelCopyBufferInfo {
            buffer,
            layout: wgpu::TexelCopyBufferLayout { offset, bytes_per_row: None, rows_per_image: None },
        };
        let inside = dst.1 % WORD;
        let (word, whole) = (row((dst.0, dst.1 - inside)), self.word.as_image_copy());
        let part = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: inside as u32, y: 0, z: 0 }, ..whole };
        encoder.copy_buffer_to_texture(word, whole, self.word.size());
        encoder.copy_buffer_to_texture(row(src), part, convert::extent([len, 1, 1]));
        encoder.copy_texture_to_buffer(whole, word, self.word.size());
    }

    pub fn copy_texture_to_buffer(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        src: Texels,
        dst: wgpu::TexelCopyBufferInfo,
        size: [u32; 3],
    ) -> Result<()> {
        let extent = src.extent(size);
        // wgpu's OpenGL reads nothing from a cube, and the wrong slices of a volume unless it starts at 0.
        let cube = matches!(src.texture.view_dimension, ViewDimension::Cube | ViewDimension::CubeArray);
        let deep = src.texture.shape.dimension == Dimension::D3 && src.info.origin.z > 0;
        if self.opengl && (cube || deep) {
            let layers = scratch(context, src.texture.raw.format(), extent)?;
            copy_texture(encoder, src.info, layers.as_image_copy(), extent);
            encoder.copy_texture_to_buffer(layers.as_image_copy(), dst, extent);
        } else {
            encoder.copy_texture_to_buffer(src.info, dst, extent);
        }
        Ok(())
    }
}

/// Copies a box of texels. wgpu has room for two barriers before a copy, and panics if its layers
/// are in more states than that, so each layer of an array has a copy of its own.
pub(crate) fn copy_texture(
    encoder: &mut wgpu::CommandEncoder,
    mut src: wgpu::TexelCopyTextureInfo,
    mut dst: wgpu::TexelCopyTextureInfo,
    size: wgpu::Extent3d,
) {
    if [src, dst].iter().all(|side| side.texture.dimension() == wgpu::TextureDimension::D3) {
        return encoder.copy_texture_to_texture(src, dst, size);
    }
    for _ in 0..size.depth_or_array_layers {
        encoder.copy_texture_to_texture(src, dst, wgpu::Extent3d { depth_or_array_layers: 1, ..size });
        src.origin.z += 1;
        dst.origin.z += 1;
    }
}

/// Records the barrier after which the host can read what was copied to `buffers`.
pub(crate) fn show_to_host(encoder: &mut wgpu::CommandEncoder, buffers: &[wgpu::Buffer]) {
    if !buffers.is_empty() {
        let state = wgpu::BufferUses::MAP_READ;
        let transitions = buffers.iter().map(|buffer| wgpu::BufferTransition { buffer, state });
        encoder.transition_resources(transitions, std::iter::empty());
    }
}

fn scratch(context: &Context, format: wgpu::TextureFormat, size: wgpu::Extent3d) -> Result<wgpu::Texture> {
    let desc = wgpu::TextureDescriptor {
        label: Some("copy scratch"),
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    context.faults.catch("copy", "", || context.device.create_texture(&desc))
}

/// A place in a texture.
#[derive(Clone, Copy)]
pub(crate) struct Texels<'a> {
    texture: &'a Texture,
    pub info: wgpu::TexelCopyTextureInfo<'a>,
}

impl<'a> Texels<'a> {
    /// # Safety
    /// This backend made the texture, and it is alive.
    pub unsafe fn at(place: &'a TexturePlace) -> Self {
        // SAFETY: the caller's promise.
        let texture = unsafe { Texture::of(place.texture) };
        let [x, y, z] = place.origin;
        let info = wgpu::TexelCopyTextureInfo {
            texture: &texture.raw,
            mip_level: place.mip,
            origin: wgpu::Origin3d { x, y, z },
            aspect: convert::aspect(place.aspect),
        };
        Self { texture, info }
    }

    /// A size in real texels, as the whole blocks that WebGPU copies.
    pub fn extent(&self, [width, height, depth]: [u32; 3]) -> wgpu::Extent3d {
        let [block_width, block_height] = self.texture.shape.format.block_size();
        convert::extent([width.next_multiple_of(block_width), height.next_multiple_of(block_height), depth])
    }
}

/// # Safety
/// This backend made the buffer, and it is alive.
pub(crate) unsafe fn rows(rows: &BufferRows) -> wgpu::TexelCopyBufferInfo<'_> {
    wgpu::TexelCopyBufferInfo {
        // SAFETY: the caller's promise.
        buffer: &unsafe { Buffer::of(rows.buffer) }.raw,
        layout: wgpu::TexelCopyBufferLayout {
            offset: rows.offset,
            bytes_per_row: Some(rows.row_pitch),
            rows_per_image: Some(rows.image_rows),
        },
    }
}
