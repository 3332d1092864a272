//! `upload` and `readback` on wgpu.
//!
//! Plainly, that is `write_texture`, and one copy to a buffer that is kept. Tuned, each piece has mappable buffers
//! and a submission of its own, threads fill or empty them, and no thread sleeps for the GPU.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use wgpu::{BufferUsages, MapMode, TextureFormat, TextureUsages};

use super::pieces::{Band, Mover, Piece, UNCACHED_FROM, copy_runs, cut};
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
    /// Whether each piece's read has been mapped.
    landed: Vec<Arc<AtomicBool>>,
    /// Only if it is tuned.
    mover: Option<Mover>,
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
        let mover = tuned.then(|| Mover::new(work)).transpose()?;
        let pieces = mover.as_ref().map_or_else(|| cut(work, usize::MAX), |mover| mover.pieces.clone());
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
            landed: Vec::new(),
            mover,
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

    /// The bytes of so many rows that can be copied at once, and the step between them in staging.
    fn runs(&self, rows: usize) -> (usize, usize) {
        let row = self.work.row_bytes();
        if row == self.pitch { (rows * row, rows * row) } else { (row, self.pitch) }
    }

    fn staged(&self, rows: &Range<usize>) -> Range<u64> {
        (rows.start * self.pitch) as u64..(rows.end * self.pitch) as u64
    }
}

impl Textures for Transfers {
    fn start_upload(&mut self, data: &[u8]) -> Result<()> {
        let Some(mover) = &self.mover else {
            let (bytes_per_row, rows_per_image) = (Some(self.work.row_bytes() as u32), Some(self.work.height));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
            for (texture, data) in self.textures.iter().zip(data.chunks(self.work.texture_bytes())) {
                self.gpu.queue.write_texture(texture.as_image_copy(), data, layout, texture.size());
            }
            self.gpu.queue.submit([]);
            return Ok(());
        };
        let fill = |piece: usize, rows: Range<usize>, data: &[u8]| {
            let mut view = self.uploads[piece].get_mapped_range_mut(self.staged(&rows))?;
            let (staging, (len, step)) = (view.slice(..).as_raw_element_ptr().as_ptr(), self.runs(rows.len()));
            let runs = data.chunks(len).enumerate().map(|(at, run)| (run.as_ptr(), staging.wrapping_add(at * step)));
            // SAFETY: the view holds these rows, and is this call's own.
            unsafe { copy_runs(runs, len, true) };
            Ok(())
        };
        mover.run(data, <[u8]>::split_at, fill, |piece| {
            let (piece, buffer) = (&self.pieces[piece], &self.uploads[piece]);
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
        if self.mover.is_none() {
            return self.gpu.wait();
        }
        while !self.gpu.device.poll(wgpu::PollType::Poll)?.is_queue_empty() {
            std::thread::yield_now();
        }
        Ok(())
    }

    fn start_readback(&mut self) -> Result<()> {
        self.landed.clear();
        for (piece, buffer) in self.pieces.iter().zip(&self.readbacks) {
            let (mut encoder, mapped) = (self.gpu.encoder(), Arc::<AtomicBool>::default());
            for band in &piece.bands {
                let (rows, texels, size) = self.ends(band, buffer);
                encoder.copy_texture_to_buffer(texels, rows, size);
            }
            self.gpu.submit(encoder);
            self.landed.push(mapped.clone());
            // A failure to map shows in `get_mapped_range`.
            buffer.map_async(MapMode::Read, .., move |_| mapped.store(true, Ordering::Release));
        }
        Ok(())
    }

    fn finish_readback(&mut self, out: &mut [u8]) -> Result<()> {
        let (uncached, polling) = (self.mover.is_some() && out.len() >= UNCACHED_FROM, Mutex::new(()));
        let empty = |piece: usize, rows: Range<usize>, out: &mut [u8]| {
            while !self.landed[piece].load(Ordering::Acquire) {
                if let Ok(_polling) = polling.try_lock() {
                    self.gpu.device.poll(wgpu::PollType::Poll)?;
                }
                std::thread::yield_now();
            }
            let (view, (len, step)) =
                (self.readbacks[piece].get_mapped_range(self.staged(&rows))?, self.runs(rows.len()));
            let runs = view.chunks(step).zip(out.chunks_mut(len)).map(|(run, out)| (run.as_ptr(), out.as_mut_ptr()));
            // SAFETY: both hold these rows.
            unsafe { copy_runs(runs, len, uncached) };
            Ok(())
        };
        let unmap = |piece: usize| {
            self.readbacks[piece].unmap();
            Ok(())
        };
        match &self.mover {
            Some(mover) => mover.run(out, <[u8]>::split_at_mut, empty, unmap),
            None => self.gpu.wait().and_then(|()| empty(0, 0..self.pieces[0].rows, out)).and_then(|()| unmap(0)),
        }
    }
}
