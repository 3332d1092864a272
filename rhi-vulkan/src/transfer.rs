//! Preparing, zeroing and copying textures.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use parking_lot::Mutex;
use rhi_core::backend::{BufferInfo, BufferRows, Memory, TexturePlace};
use rhi_core::{Aspect, BufferUsage, Dimension, Result};

use crate::buffer::Buffer;
use crate::commands::List;
use crate::convert;
use crate::device::Gpu;
use crate::texture::Texture;

/// The layout of every prepared image.
pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A buffer of zeros for compressed textures, which cannot be cleared. It is made on first use.
#[derive(Default)]
pub struct Zeros(Mutex<Option<Buffer>>);

impl Zeros {
    /// Holds at least four rows of blocks of the widest texture.
    const SIZE: u32 = 1 << 20;

    fn get(&self, gpu: &Gpu) -> Result<vk::Buffer> {
        let mut slot = self.0.lock();
        if let Some(buffer) = &*slot {
            return Ok(buffer.raw);
        }
        let size = Self::SIZE.into();
        let info = BufferInfo { label: "zeros", size, usage: BufferUsage::empty(), memory: Memory::Upload };
        // SAFETY: the size is within every adapter's limits, and the new mapping is that long.
        unsafe {
            let buffer = Buffer::new(gpu, &info)?;
            match buffer.mapped() {
                Ok(bytes) => bytes.write_bytes(0, Self::SIZE as usize),
                Err(error) => {
                    buffer.destroy(gpu);
                    return Err(error);
                }
            }
            Ok(slot.insert(buffer).raw)
        }
    }

    /// # Safety
    /// No unfinished work uses it.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        if let Some(buffer) = self.0.into_inner() {
            // SAFETY: the caller's promise.
            unsafe { buffer.destroy(gpu) };
        }
    }
}

/// A box of texels as Vulkan names it.
pub struct Region<'a> {
    texture: &'a Texture,
    aspect: Aspect,
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl<'a> Region<'a> {
    /// # Safety
    /// The texture lives as long as the region.
    pub unsafe fn at(place: &TexturePlace, size: [u32; 3]) -> Self {
        // SAFETY: the caller's promise, and every texture's data is a `Texture`.
        Self::new(unsafe { place.texture.data() }, place.mip, place.aspect, place.origin, size)
    }

    fn new(texture: &'a Texture, mip: u32, aspect: Aspect, [x, y, z]: [u32; 3], size: [u32; 3]) -> Self {
        let shape = &texture.shape;
        let [width, height, _] = size;
        let ((z, depth), (base_array_layer, layer_count)) =
            if shape.dimension == Dimension::D3 { ((z, size[2]), (0, 1)) } else { ((0, 1), (z, size[2])) };
        let aspect_mask = convert::aspects(shape.format, aspect);
        Self {
            texture,
            aspect,
            layers: vk::ImageSubresourceLayers { aspect_mask, mip_level: mip, base_array_layer, layer_count },
            offset: vk::Offset3D { x: x.cast_signed(), y: y.cast_signed(), z: z.cast_signed() },
            extent: vk::Extent3D { width, height, depth },
        }
    }

    /// A copy to or from tightly packed rows at the start of a buffer.
    fn packed(&self) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .image_subresource(self.layers)
            .image_offset(self.offset)
            .image_extent(self.extent)
    }

    /// A copy to or from `rows`.
    pub fn with_rows(&self, rows: &BufferRows) -> vk::BufferImageCopy {
        let format = self.texture.shape.format;
        let [block_width, block_height] = format.block_size();
        let block_bytes = format.copy_bytes(self.aspect).unwrap_or(format.block_bytes());
        let mut copy = self.packed().buffer_offset(rows.offset);
        // A pitch that is never stepped over may be too large to count in texels.
        let several_images = self.extent.depth > 1 || self.layers.layer_count > 1;
        if several_images || self.extent.height > block_height {
            copy.buffer_row_length = rows.row_pitch / block_bytes * block_width;
        }
        if several_images {
            copy.buffer_image_height = rows.image_rows * block_height;
        }
        copy
    }
}

impl List {
    /// # Safety
    /// As [`Commands::prepare_texture`](rhi_core::backend::Commands::prepare_texture).
    pub unsafe fn prepare(&self, texture: &Texture, zero: bool) -> Result<()> {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(texture.aspects)
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS);
        let ready = vk::ImageMemoryBarrier2::default()
            .dst_stage_mask(Stage::ALL_TRANSFER)
            .dst_access_mask(Access::TRANSFER_READ | Access::TRANSFER_WRITE)
            .new_layout(GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(texture.raw)
            .subresource_range(range);
        let (device, format) = (&self.gpu.raw, texture.shape.format);
        // SAFETY: the caller's promise. Every image is a destination of transfers.
        unsafe {
            self.depend(vk::DependencyInfo::default().image_memory_barriers(&[ready]));
            if !zero {
                return Ok(());
            }
            if format.is_compressed() {
                self.copy_zeros(texture)?;
            } else if format.is_color() {
                device.cmd_clear_color_image(self.current, texture.raw, GENERAL, &Default::default(), &[range]);
            } else {
                device.cmd_clear_depth_stencil_image(self.current, texture.raw, GENERAL, &Default::default(), &[range]);
            }
            let zeroed = ready.src_stage_mask(Stage::ALL_TRANSFER).src_access_mask(Access::TRANSFER_WRITE);
            self.depend(vk::DependencyInfo::default().image_memory_barriers(&[zeroed.old_layout(GENERAL)]));
        }
        Ok(())
    }

    /// Zeroes a texture in boxes as large as the buffer of zeros: several images, or a band of one.
    unsafe fn copy_zeros(&self, texture: &Texture) -> Result<()> {
        let zeros = self.gpu.zeros.get(&self.gpu)?;
        let shape = &texture.shape;
        let [block_width, block_height] = shape.format.block_size();
        let mut copies = Vec::new();
        for mip in 0..shape.mip_count {
            let [width, height, depth] = shape.mip_size(mip);
            let rows = Zeros::SIZE / (width.div_ceil(block_width) * shape.format.block_bytes());
            let (band, images) = (rows * block_height, (rows / height.div_ceil(block_height)).max(1));
            for z in (0..depth).step_by(images as usize) {
                for y in (0..height).step_by(band as usize) {
                    let size = [width, band.min(height - y), images.min(depth - z)];
                    copies.push(Region::new(texture, mip, Aspect::All, [0, y, z], size).packed());
                }
            }
        }
        // SAFETY: the boxes do not overlap, and each lies in the texture and fits in the buffer.
        unsafe { self.gpu.raw.cmd_copy_buffer_to_image(self.current, zeros, texture.raw, GENERAL, &copies) };
        Ok(())
    }

    /// # Safety
    /// As [`Commands::copy_texture`](rhi_core::backend::Commands::copy_texture).
    pub unsafe fn copy_regions(&self, src: &Region, dst: &Region) {
        let copy = vk::ImageCopy {
            src_subresource: src.layers,
            src_offset: src.offset,
            dst_subresource: dst.layers,
            dst_offset: dst.offset,
            // Between a volume and layers, the depth is the volume's.
            extent: src.extent.depth(src.extent.depth.max(dst.extent.depth)),
        };
        // SAFETY: the caller's promise.
        unsafe {
            self.gpu.raw.cmd_copy_image(self.current, src.texture.raw, GENERAL, dst.texture.raw, GENERAL, &[copy])
        };
    }
}
