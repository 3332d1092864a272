//! `upload` and `readback` on raw Vulkan. Each piece has tight staging and a submission of its own, and threads fill
//! or empty them. Small textures go up from video memory, and all else passes through cached host memory. Every frame
//! is waited for, so frames need no barrier between them.

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use ash::vk::{self, BufferUsageFlags, ImageLayout, ImageUsageFlags};
use gpu_allocator::MemoryLocation;

use super::pieces::{Band, Mover, PIECE, Piece, UNCACHED_FROM, copy_runs};
use super::{Texel, Textures, Work};
use crate::setup::ash::{Commands, Gpu, Scope};

pub struct Transfers {
    _scope: Scope,
    gpu: Arc<Gpu>,
    width: u32,
    row_bytes: usize,
    images: Vec<vk::Image>,
    lanes: Vec<Lane>,
    mover: Mover,
}

struct Lane {
    commands: Commands,
    up: Staging,
    down: Staging,
}

struct Staging {
    raw: vk::Buffer,
    mapped: AtomicPtr<u8>,
}

impl Transfers {
    pub fn new(gpu: &Arc<Gpu>, work: Work) -> Result<Self> {
        let mut scope = Scope::new(gpu);
        let info = vk::ImageCreateInfo::default()
            .flags(if work.layers == 6 { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(vk::ImageType::TYPE_2D)
            .format(match work.texel {
                Texel::Linear => vk::Format::R8G8B8A8_UNORM,
                Texel::Srgb => vk::Format::R8G8B8A8_SRGB,
                Texel::Half => vk::Format::R16G16B16A16_SFLOAT,
            })
            .extent(vk::Extent3D { width: work.width, height: work.height, depth: 1 })
            .mip_levels(1)
            .array_layers(work.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(ImageUsageFlags::SAMPLED | ImageUsageFlags::TRANSFER_SRC | ImageUsageFlags::TRANSFER_DST);
        let images = (0..work.textures).map(|_| scope.image(&info)).collect::<Result<Vec<_>>>()?;
        let lane = |piece: &Piece| {
            let mut staging = |usage, location| {
                let buffer = scope.buffer(piece.host.len(), usage, location)?;
                anyhow::Ok(Staging { raw: buffer.raw, mapped: AtomicPtr::new(buffer.mapped()?.as_ptr()) })
            };
            let source = if work.texture_bytes() < PIECE { MemoryLocation::CpuToGpu } else { MemoryLocation::GpuToCpu };
            let up = staging(BufferUsageFlags::TRANSFER_SRC, source)?;
            let down = staging(BufferUsageFlags::TRANSFER_DST, MemoryLocation::GpuToCpu)?;
            Ok(Lane { commands: Commands::new(&mut scope)?, up, down })
        };
        let mover = Mover::new(work)?;
        let lanes = mover.pieces.iter().map(lane).collect::<Result<Vec<_>>>()?;

        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1);
        let ready = vk::ImageMemoryBarrier2::default()
            .dst_stage_mask(vk::PipelineStageFlags2::COPY)
            .dst_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .new_layout(ImageLayout::GENERAL)
            .subresource_range(range.layer_count(work.layers));
        let (barriers, commands) =
            (images.iter().map(|image| ready.image(*image)).collect::<Vec<_>>(), &lanes[0].commands);
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, and the images are new.
        unsafe { gpu.device.cmd_pipeline_barrier2(commands.begin()?, &dependency) };
        commands.submit()?;
        commands.wait()?;
        Ok(Self {
            _scope: scope,
            gpu: gpu.clone(),
            width: work.width,
            row_bytes: work.row_bytes(),
            images,
            lanes,
            mover,
        })
    }
}

fn region(band: &Band, width: u32, row_bytes: usize) -> [vk::BufferImageCopy; 1] {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    [vk::BufferImageCopy::default()
        .buffer_offset((band.first_row * row_bytes) as u64)
        .image_subresource(layers.base_array_layer(band.layer))
        .image_offset(vk::Offset3D { x: 0, y: band.top.cast_signed(), z: 0 })
        .image_extent(vk::Extent3D { width, height: band.height, depth: 1 })]
}

impl Textures for Transfers {
    fn start_upload(&mut self, data: &[u8]) -> Result<()> {
        let (Self { gpu, images, width, row_bytes, lanes, mover, .. }, queue) = (&*self, Mutex::new(()));
        let fill = |piece: usize, rows: Range<usize>, data: &[u8]| {
            let staging = lanes[piece].up.mapped.load(Relaxed).wrapping_add(rows.start * row_bytes);
            // SAFETY: the staging is as long as the piece and idle, and only this call has these rows.
            unsafe { copy_runs([(data.as_ptr(), staging)].into_iter(), data.len(), true) };
            Ok(())
        };
        mover.run(data, <[u8]>::split_at, fill, |piece| {
            let (lane, commands) = (&lanes[piece], lanes[piece].commands.begin()?);
            for band in &mover.pieces[piece].bands {
                let (image, region) = (images[band.texture], region(band, *width, *row_bytes));
                // SAFETY: the band lies in its image and in the staging.
                unsafe {
                    gpu.device.cmd_copy_buffer_to_image(commands, lane.up.raw, image, ImageLayout::GENERAL, &region);
                }
            }
            let (ended, _queue) = (lane.commands.end()?, queue.lock());
            lane.commands.submit_all(&[ended])
        })
    }

    fn finish_upload(&mut self) -> Result<()> {
        self.lanes.iter().try_for_each(|lane| lane.commands.spin().and_then(|()| lane.commands.wait()))
    }

    fn start_readback(&mut self) -> Result<()> {
        for (lane, piece) in self.lanes.iter().zip(&self.mover.pieces) {
            let commands = lane.commands.begin()?;
            for band in &piece.bands {
                let (image, region) = (self.images[band.texture], region(band, self.width, self.row_bytes));
                // SAFETY: the band lies in its image and in the staging, which is idle.
                unsafe {
                    self.gpu.device.cmd_copy_image_to_buffer(
                        commands,
                        image,
                        ImageLayout::GENERAL,
                        lane.down.raw,
                        &region,
                    );
                }
            }
            lane.commands.show_copies_to_host();
            lane.commands.submit()?;
        }
        Ok(())
    }

    fn finish_readback(&mut self, out: &mut [u8]) -> Result<()> {
        let (Self { row_bytes, lanes, mover, .. }, uncached) = (&*self, out.len() >= UNCACHED_FROM);
        let empty = |piece: usize, rows: Range<usize>, out: &mut [u8]| {
            lanes[piece].commands.spin()?;
            let staging = lanes[piece].down.mapped.load(Relaxed).wrapping_add(rows.start * row_bytes);
            // SAFETY: the staging is as long as the piece, and the GPU's writes to it are visible to the host.
            unsafe { copy_runs([(staging.cast_const(), out.as_mut_ptr())].into_iter(), out.len(), uncached) };
            Ok(())
        };
        mover.run(out, <[u8]>::split_at_mut, empty, |piece| lanes[piece].commands.wait())
    }
}
