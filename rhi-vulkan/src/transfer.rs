//! Preparing, zeroing and copying textures.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use rhi_core::backend::{BufferRows, TexturePlace};
use rhi_core::{Aspect, Dimension};

use crate::commands::List;
use crate::convert;
use crate::texture::Texture;

/// The layout of every prepared image.
pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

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
        let texture: &Texture = unsafe { place.texture.data() };
        let TexturePlace { mip, aspect, origin: [x, y, z], .. } = *place;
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

    /// A copy to or from `rows`.
    pub fn with_rows(&self, rows: &BufferRows) -> vk::BufferImageCopy {
        let format = self.texture.shape.format;
        let [block_width, block_height] = format.block_size();
        let block_bytes = format.copy_bytes(self.aspect).unwrap_or(format.block_bytes());
        let mut copy = vk::BufferImageCopy::default()
            .image_subresource(self.layers)
            .image_offset(self.offset)
            .image_extent(self.extent)
            .buffer_offset(rows.offset);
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
    /// As [`Commands::prepare`](rhi_core::backend::Commands::prepare).
    pub unsafe fn prepare_image(&self, texture: &Texture, zero: bool) {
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
                return;
            }
            if format.is_color() {
                device.cmd_clear_color_image(self.current, texture.raw, GENERAL, &Default::default(), &[range]);
            } else {
                device.cmd_clear_depth_stencil_image(self.current, texture.raw, GENERAL, &Default::default(), &[range]);
            }
            let zeroed = ready.src_stage_mask(Stage::ALL_TRANSFER).src_access_mask(Access::TRANSFER_WRITE);
            self.depend(vk::DependencyInfo::default().image_memory_barriers(&[zeroed.old_layout(GENERAL)]));
        }
    }

    /// # Safety
    /// As [`Commands::copy`](rhi_core::backend::Commands::copy).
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
