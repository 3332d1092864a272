//! `mips` on raw Vulkan: a blit for each level, between optimal layouts. A batch shares each level's barrier.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, AccessFlags2, ImageLayout, PipelineStageFlags2};
use gpu_allocator::MemoryLocation;

use super::image::{Encoding, Image};
use super::{Chains, Work};
use crate::setup::ash::{Buffer, Commands, Gpu, Scope};

const READ: ImageLayout = ImageLayout::TRANSFER_SRC_OPTIMAL;
const WRITTEN: ImageLayout = ImageLayout::TRANSFER_DST_OPTIMAL;

/// Between submissions, every level that has been written is in the layout `READ`.
pub struct Mips {
    scope: Scope,
    commands: Commands,
    work: Work,
    images: Vec<vk::Image>,
    upload: Buffer,
    readback: Buffer,
}

impl Mips {
    pub fn new(gpu: &Arc<Gpu>, work: Work) -> Result<Self> {
        let (mut scope, Image { encoding, width, height, layers }) = (Scope::new(gpu), work.image);
        let info = vk::ImageCreateInfo::default()
            .flags(if layers == 6 { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(vk::ImageType::TYPE_2D)
            .format(match encoding {
                Encoding::Linear => vk::Format::R8G8B8A8_UNORM,
                Encoding::Srgb => vk::Format::R8G8B8A8_SRGB,
                Encoding::Half => vk::Format::R16G16B16A16_SFLOAT,
            })
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(work.image.levels())
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(
                vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST,
            );
        let output = work.image.chain_bytes() * work.textures as usize;
        Ok(Self {
            images: (0..work.textures).map(|_| scope.image(&info)).collect::<Result<_>>()?,
            upload: scope.buffer(
                work.image.level_bytes(0),
                vk::BufferUsageFlags::TRANSFER_SRC,
                MemoryLocation::CpuToGpu,
            )?,
            readback: scope.buffer(output, vk::BufferUsageFlags::TRANSFER_DST, MemoryLocation::GpuToCpu)?,
            commands: Commands::new(&mut scope)?,
            scope,
            work,
        })
    }

    fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        let color = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        color.mip_level(level).layer_count(self.work.image.layers)
    }

    /// Moves some levels of every image to another layout, between transfers.
    fn transition(&self, buffer: vk::CommandBuffer, levels: Range<u32>, from: ImageLayout, to: ImageLayout) {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .base_mip_level(levels.start)
            .level_count(levels.len() as u32)
            .layer_count(self.work.image.layers);
        let barrier = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(PipelineStageFlags2::ALL_TRANSFER)
            .src_access_mask(if from == WRITTEN { AccessFlags2::TRANSFER_WRITE } else { AccessFlags2::NONE })
            .dst_stage_mask(PipelineStageFlags2::ALL_TRANSFER)
            .dst_access_mask(if to == WRITTEN { AccessFlags2::TRANSFER_WRITE } else { AccessFlags2::TRANSFER_READ })
            .old_layout(from)
            .new_layout(to)
            .subresource_range(range);
        let barriers: Vec<_> = self.images.iter().map(|image| barrier.image(*image)).collect();
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, and the levels are in the layout `from`.
        unsafe { self.scope.gpu.device.cmd_pipeline_barrier2(buffer, &info) };
    }
}

impl Chains for Mips {
    fn write(&mut self, rows: u32, data: &[u8]) -> Result<()> {
        let (image, buffer) = (self.work.image, self.commands.begin()?);
        let extent = vk::Extent3D { width: image.width, height: rows, depth: 1 };
        let region = vk::BufferImageCopy::default().image_subresource(self.level(0)).image_extent(extent);
        self.transition(buffer, 0..1, if rows == image.height { ImageLayout::UNDEFINED } else { READ }, WRITTEN);
        // SAFETY: the idle buffer holds a whole level, and `data` fills the region.
        unsafe {
            self.upload.mapped()?.as_ptr().copy_from_nonoverlapping(data.as_ptr(), data.len());
            for image in &self.images {
                self.scope.gpu.device.cmd_copy_buffer_to_image(buffer, self.upload.raw, *image, WRITTEN, &[region]);
            }
        }
        self.transition(buffer, 0..1, WRITTEN, READ);
        self.commands.submit()?;
        self.commands.wait()
    }

    fn submit(&mut self) -> Result<()> {
        let (image, buffer, device) = (self.work.image, self.commands.begin()?, &self.scope.gpu.device);
        let corners = |level| {
            let [x, y] = image.size(level).map(|side| side as i32);
            [vk::Offset3D::default(), vk::Offset3D { x, y, z: 1 }]
        };
        for _ in 0..self.work.repeats {
            self.transition(buffer, 1..image.levels(), ImageLayout::UNDEFINED, WRITTEN);
            for level in 1..image.levels() {
                let blit = vk::ImageBlit::default()
                    .src_subresource(self.level(level - 1))
                    .src_offsets(corners(level - 1))
                    .dst_subresource(self.level(level))
                    .dst_offsets(corners(level));
                for &image in &self.images {
                    // SAFETY: the levels are in these layouts, and every device blits and filters these formats.
                    unsafe { device.cmd_blit_image(buffer, image, READ, image, WRITTEN, &[blit], vk::Filter::LINEAR) };
                }
                self.transition(buffer, level..level + 1, WRITTEN, READ);
            }
        }
        self.commands.submit()
    }

    fn wait(&mut self) -> Result<()> {
        self.commands.wait()
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let (image, buffer, device) = (self.work.image, self.commands.begin()?, &self.scope.gpu.device);
        let mut end = 0;
        for (raw, level) in self.images.iter().flat_map(|raw| (1..image.levels()).map(move |level| (*raw, level))) {
            let [width, height] = image.size(level);
            let region = vk::BufferImageCopy::default()
                .buffer_offset(end as u64)
                .image_subresource(self.level(level))
                .image_extent(vk::Extent3D { width, height, depth: 1 });
            // SAFETY: the level is in this layout, and the buffer holds every chain.
            unsafe { device.cmd_copy_image_to_buffer(buffer, raw, READ, self.readback.raw, &[region]) };
            end += image.level_bytes(level);
        }
        let to_host = [vk::MemoryBarrier2::default()
            .src_stage_mask(PipelineStageFlags2::COPY)
            .src_access_mask(AccessFlags2::TRANSFER_WRITE)
            .dst_stage_mask(PipelineStageFlags2::HOST)
            .dst_access_mask(AccessFlags2::HOST_READ)];
        // SAFETY: the buffer is recording.
        unsafe { device.cmd_pipeline_barrier2(buffer, &vk::DependencyInfo::default().memory_barriers(&to_host)) };
        self.commands.submit()?;
        self.commands.wait()?;
        // SAFETY: the buffer is this long, and the GPU's writes to it are visible to the host.
        Ok(unsafe { std::slice::from_raw_parts(self.readback.mapped()?.as_ptr(), end) }.to_vec())
    }
}
