//! `streaming` on wgpu.
//!
//! Plainly, each frame starts with a `write_texture`. Tuned, a loader thread fills mappable buffers that it keeps,
//! and submits a quarter of the frame's bytes at a time.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Result, anyhow};
use wgpu::util::StagingBelt;
use wgpu::{BufferSize, TextureUsages};

use super::{Assets, Loader, SCREEN, frames};
use crate::setup::Size;
use crate::setup::wgpu::{Gpu, Target};

pub struct Streaming {
    gpu: Gpu,
    /// Tuned wgpu keeps it from one load to the next.
    belt: Option<StagingBelt>,
    target: Target,
    textures: Vec<wgpu::Texture>,
}

impl Streaming {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), belt: None, target: gpu.target(SCREEN), textures: Vec::new() }
    }

    fn draw(&self, submitted: impl FnOnce()) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        drop(self.target.begin_pass(&mut encoder));
        let submission = self.gpu.queue.submit([encoder.finish()]);
        submitted();
        self.gpu.wait_for(submission)
    }
}

fn texture(gpu: &Gpu, size: Size) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// The ends of a copy of band `index`, where each band has `bytes`.
fn band(
    texture: &wgpu::Texture,
    index: usize,
    bytes: usize,
) -> (wgpu::TexelCopyBufferLayout, wgpu::TexelCopyTextureInfo<'_>, wgpu::Extent3d) {
    let row = 4 * texture.width();
    let height = bytes as u32 / row;
    let origin = wgpu::Origin3d { x: 0, y: index as u32 * height, z: 0 };
    (
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None },
        wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
        wgpu::Extent3d { height, ..texture.size() },
    )
}

fn load_all(
    gpu: &Gpu,
    assets: &Assets,
    belt: &mut Option<StagingBelt>,
    frames: &Receiver<()>,
) -> Result<Vec<wgpu::Texture>> {
    let piece = assets.bytes_per_frame() / 4;
    let (size, alignment) = (BufferSize::try_from(piece as u64)?, BufferSize::try_from(512)?);
    let (belt, mut textures) =
        (belt.get_or_insert_with(|| StagingBelt::new(gpu.device.clone(), size.get())), Vec::new());
    for asset in assets.iter() {
        let mut made = None;
        for (index, data) in asset.as_ref().chunks(piece).enumerate() {
            if index % 4 == 0 {
                frames.recv()?;
                // A frame that was missed leaves no budget behind.
                frames.try_iter().for_each(drop);
            }
            // The driver holds up submissions while it allocates, so a texture is made just after one.
            let texture = made.get_or_insert_with(|| texture(gpu, assets.size));
            let (staging, mut encoder) = (belt.allocate(size, alignment), gpu.encoder());
            staging.get_mapped_range_mut()?.copy_from_slice(data);
            let (layout, texels, extent) = band(texture, index, piece);
            let layout = wgpu::TexelCopyBufferLayout { offset: staging.offset(), ..layout };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: staging.buffer(), layout },
                texels,
                extent,
            );
            belt.finish();
            gpu.submit(encoder);
            belt.recall();
        }
        textures.extend(made);
    }
    Ok(textures)
}

impl Loader for Streaming {
    fn unload(&mut self) -> Result<()> {
        self.textures.clear();
        self.gpu.wait()
    }

    fn load(&mut self, assets: &Assets) -> Result<Vec<Duration>> {
        if self.gpu.tuned {
            let ((started, starts), gpu, assets) = (mpsc::channel(), self.gpu.clone(), assets.clone());
            let mut belt = self.belt.take();
            let loader = std::thread::spawn(move || (load_all(&gpu, &assets, &mut belt, &starts), belt));
            let times = frames(|| self.draw(|| _ = started.send(())).map(|()| loader.is_finished()))?;
            let (textures, belt) = loader.join().map_err(|_| anyhow!("the loader panicked"))?;
            (self.textures, self.belt) = (textures?, belt);
            return Ok(times);
        }
        let (all, bytes, mut step) = (assets.iter().collect::<Vec<_>>(), assets.bytes_per_frame(), 0);
        frames(|| {
            let (index, half) = (step / 2, step % 2);
            if half == 0 {
                self.textures.push(texture(&self.gpu, assets.size));
            }
            let (layout, texels, extent) = band(&self.textures[index], half, bytes);
            self.gpu.queue.write_texture(texels, &all[index].as_ref()[half * bytes..][..bytes], layout, extent);
            step += 1;
            self.draw(|| {}).map(|()| step == 2 * all.len())
        })
    }

    fn read(&self, index: usize) -> Result<Vec<u8>> {
        self.gpu.read(&self.textures[index])
    }
}
