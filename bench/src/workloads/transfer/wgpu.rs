//! `upload` and `readback` on wgpu.
//!
//! Plainly, that is `write_texture`, and one copy to a buffer that is kept. Tuned, each piece has mappable buffers
//! and a submission of its own, and threads fill or empty them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use wgpu::{BufferUsages, MapMode, TextureFormat, TextureUsages};

use super::pieces::{Band, PIECE, Piece, Threads, cut};
use super::{Texel, Textures, Work};
use crate::setup::wgpu::Gpu;

pub struct Transfers {
    gpu: Gpu,
    work: Work,
    pitch: usize,
    textures: Vec<wgpu::Texture>,
    pieces: Vec<Piece>,
    /// One for each piece if it is tuned, and otherwise none.
    uploads: Vec<wgpu::Buffer>,
    readbacks: Vec<wgpu::Buffer>,
    /// Each piece's read, and whether its buffer has been mapped.
    reads: Vec<(Option<wgpu::SubmissionIndex>, Arc<AtomicBool>)>,
    threads: Threads,
}

impl Transfers {
    pub fn new(gpu: &Gpu, work: Work, tuned: bool) -> Result<Self> {
        let desc = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: work.width, height: work.height, depth_or_array_layers: work.layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: match work.texel {
                Texel::Linear => TextureFormat::Rgba8Unorm,
                Texel::Srgb => TextureFormat::Rgba8UnormSrgb,
                Texel::Half => TextureFormat::Rgba16Float,
            },
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let pitch = work.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let pieces = cut(work, if tuned { PIECE } else { usize::MAX });
        let buffers = |usage: BufferUsages| {
            let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
            pieces.iter().map(move |piece| {
                let size = (piece.rows * pitch) as u64;
                gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation })
            })
        };
        Ok(Self {
            textures: (0..work.textures).map(|_| gpu.device.create_texture(&desc)).collect(),
            uploads: if tuned { buffers(BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC).collect() } else { vec![] },
            readbacks: buffers(BufferUsages::MAP_READ | BufferUsages::COPY_DST).collect(),
            reads: Vec::new(),
            threads: Threads::new()?,
            gpu: gpu.clone(),
            work,
            pitch,
            pieces,
        })
    }

    fn ends<'a>(
        &'a self,
        band: &Band,
        buffer: &'a wgpu::Buffer,
    ) -> (wgpu::TexelCopyBufferInfo<'a>, wgpu::TexelCopyTextureInfo<'a>, wgpu::Extent3d) {
        let (offset, bytes_per_row) = ((band.first_row * self.pitch) as u64, Some(self.pitch as u32));
        let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
        let origin = wgpu::Origin3d { x: 0, y: band.top, z: band.layer };
        (
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::TexelCopyTextureInfo { origin, ..self.textures[band.texture].as_image_copy() },
            wgpu::Extent3d { width: self.work.width, height: band.height, depth_or_array_layers: 1 },
        )
    }

    /// The bytes that can be copied at once, and the step between them in staging.
    fn runs(&self, piece: &Piece) -> (usize, usize) {
        let row = self.work.row_bytes();
        if row == self.pitch { (piece.host.len(), piece.host.len()) } else { (row, self.pitch) }
    }
}

impl Textures for Transfers {
    fn start_upload(&mut self, data: &[u8]) -> Result<()> {
        if self.uploads.is_empty() {
            let (bytes_per_row, rows_per_image) = (Some(self.work.row_bytes() as u32), Some(self.work.height));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
            for (texture, data) in self.textures.iter().zip(data.chunks(self.work.texture_bytes())) {
                self.gpu.queue.write_texture(texture.as_image_copy(), data, layout, texture.size());
            }
            self.gpu.queue.submit([]);
            return Ok(());
        }
        self.threads.run(self.pieces.iter().zip(&self.uploads), |(piece, buffer)| {
            let (mut view, (len, step)) = (buffer.get_mapped_range_mut(..)?, self.runs(piece));
            for (index, run) in data[piece.host.clone()].chunks(len).enumerate() {
                view.slice(index * step..index * step + len).copy_from_slice(run);
            }
            drop(view);
            buffer.unmap();
            let mut encoder = self.gpu.encoder();
            for band in &piece.bands {
                let (rows, texels, size) = self.ends(band, buffer);
                encoder.copy_buffer_to_texture(rows, texels, size);
            }
            self.gpu.submit(encoder);
            // A failure to map shows in the next frame's `get_mapped_range_mut`.
            buffer.map_async(MapMode::Write, .., drop);
            Ok(())
        })
    }

    fn finish_upload(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn start_readback(&mut self) -> Result<()> {
        self.reads.clear();
        for (piece, buffer) in self.pieces.iter().zip(&self.readbacks) {
            let (mut encoder, mapped) = (self.gpu.encoder(), Arc::<AtomicBool>::default());
            for band in &piece.bands {
                let (rows, texels, size) = self.ends(band, buffer);
                encoder.copy_texture_to_buffer(texels, rows, size);
            }
            self.reads.push((self.gpu.queue.submit([encoder.finish()]), mapped.clone()));
            // A failure to map shows in `get_mapped_range`.
            buffer.map_async(MapMode::Read, .., move |_| mapped.store(true, Ordering::Release));
        }
        Ok(())
    }

    fn finish_readback(&mut self, out: &mut [u8]) -> Result<()> {
        self.threads.run(out.chunks_mut(self.pieces[0].host.len()).enumerate(), |(index, out)| {
            let ((submission, mapped), buffer) = (&self.reads[index], &self.readbacks[index]);
            // Another thread's poll may be the one that runs the callback.
            while !mapped.load(Ordering::Acquire) {
                let submission_index = submission.clone();
                self.gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None })?;
            }
            let (view, (len, step)) = (buffer.get_mapped_range(..)?, self.runs(&self.pieces[index]));
            out.chunks_mut(len).zip(view.chunks(step)).for_each(|(out, run)| out.copy_from_slice(&run[..len]));
            drop(view);
            buffer.unmap();
            Ok(())
        })
    }
}
