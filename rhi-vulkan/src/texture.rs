//! Textures and their views.

use std::any::Any;

use ash::vk;
use gpu_allocator::vulkan::Allocation;
use rhi_core::backend::{TextureInfo, ViewInfo};
use rhi_core::{Aspect, Dimension, Result, Rule, TextureShape, TextureUsage, ViewDimension};

use crate::convert;
use crate::device::Gpu;
use crate::failure::Call;

/// An image with its memory.
pub struct Texture {
    pub raw: vk::Image,
    pub shape: TextureShape,
    /// Every aspect of the native format, which may have depth where the shape's has only stencil.
    pub aspects: vk::ImageAspectFlags,
    allocation: Allocation,
    /// What frees an image that was made elsewhere, when it is dropped.
    owner: Option<Box<dyn Any + Send + Sync>>,
}

impl Texture {
    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn new(gpu: &Gpu, info: &TextureInfo) -> Result<Self> {
        let call = Call("texture", info.label);
        let shape = info.shape;
        let [width, height, depth] = shape.size;
        let format = gpu.formats.native(shape.format);
        let (ty, depth) = match shape.dimension {
            Dimension::D1 => (vk::ImageType::TYPE_1D, 1),
            Dimension::D2 => (vk::ImageType::TYPE_2D, 1),
            Dimension::D3 => (vk::ImageType::TYPE_3D, depth),
        };
        let mut flags = vk::ImageCreateFlags::empty();
        if shape.dimension == Dimension::D2 && width == height && shape.samples == 1 && shape.layer_count() >= 6 {
            flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        if shape.dimension == Dimension::D3 && info.usage.contains(TextureUsage::RENDER) {
            flags |= vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE;
        }
        let copies = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let mut create = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(ty)
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(shape.mip_count)
            .array_layers(shape.layer_count())
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(convert::texture_usage(info.usage, shape.format) | copies);

        // Naming the only two formats lets a driver keep the image compressed.
        let twin = shape.format.twin().filter(|_| info.twin_views);
        let formats = [format, twin.map_or(format, |twin| gpu.formats.native(twin))];
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        if twin.is_some() {
            create = create.flags(flags | vk::ImageCreateFlags::MUTABLE_FORMAT).push_next(&mut list);
        }
        let Some(most) = max_bytes(gpu, &create) else {
            let problem = format_args!("this adapter cannot make {shape:?} for {:?}.", info.usage);
            return Err(call.error(Rule::FormatUnsupported, problem, "Use another format, dimension or usage."));
        };
        let least = shape.tight_bytes();
        if least > most {
            return Err(call.out_of_memory(format_args!("it needs {least} bytes, and one texture holds {most}.")));
        }

        let aspects = every_aspect(gpu, shape);
        // SAFETY: the adapter supports the image, and no one else has it yet.
        unsafe {
            let raw = call.check(gpu.raw.create_image(&create, None))?;
            let mut texture = Self { raw, shape, aspects, allocation: Allocation::default(), owner: None };
            if let Err(error) = texture.bind(gpu, call) {
                texture.destroy(gpu);
                return Err(error);
            }
            gpu.labels.name(raw, info.label);
            Ok(texture)
        }
    }

    /// Wraps an image that lives as long as `owner`.
    pub fn foreign(gpu: &Gpu, raw: vk::Image, shape: TextureShape, owner: Box<dyn Any + Send + Sync>) -> Self {
        Self { raw, shape, aspects: every_aspect(gpu, shape), allocation: Allocation::default(), owner: Some(owner) }
    }

    /// Gives a new image its memory.
    fn bind(&mut self, gpu: &Gpu, call: Call) -> Result<()> {
        let mut dedicated = vk::MemoryDedicatedRequirements::default();
        let mut needs = vk::MemoryRequirements2::default().push_next(&mut dedicated);
        let image = vk::ImageMemoryRequirementsInfo2::default().image(self.raw);
        // SAFETY: the image is this device's.
        unsafe { gpu.raw.get_image_memory_requirements2(&image, &mut needs) };
        let needs = needs.memory_requirements;
        self.allocation = gpu.heaps.for_image(call, self.raw, needs, &dedicated)?;
        // SAFETY: the image is unbound, and the allocation meets its requirements.
        call.check(unsafe { gpu.raw.bind_image_memory(self.raw, self.allocation.memory(), self.allocation.offset()) })
    }

    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn view(&self, gpu: &Gpu, info: &ViewInfo) -> Result<vk::ImageView> {
        let ty = match info.dimension {
            ViewDimension::D1 => vk::ImageViewType::TYPE_1D,
            ViewDimension::D2 => vk::ImageViewType::TYPE_2D,
            ViewDimension::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
            ViewDimension::Cube => vk::ImageViewType::CUBE,
            ViewDimension::CubeArray => vk::ImageViewType::CUBE_ARRAY,
            ViewDimension::D3 => vk::ImageViewType::TYPE_3D,
        };
        let range = vk::ImageSubresourceRange {
            aspect_mask: convert::aspects(info.format, info.aspect),
            base_mip_level: info.mips.start,
            level_count: info.mips.end - info.mips.start,
            base_array_layer: info.layers.start,
            layer_count: info.layers.end - info.layers.start,
        };
        // A twin format may lack some of the image's usage, as sRGB lacks storage.
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(convert::texture_usage(info.usage, info.format));
        let create = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(ty)
            .format(gpu.formats.native(info.format))
            .subresource_range(range)
            .push_next(&mut usage);
        // SAFETY: the caller's promise.
        Call("view", "").check(unsafe { gpu.raw.create_image_view(&create, None) })
    }

    /// # Safety
    /// It is `gpu`'s, and no unfinished work uses it.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        if self.owner.is_some() {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe { gpu.raw.destroy_image(self.raw, None) };
        gpu.heaps.free(self.allocation);
    }
}

/// The most bytes in such an image, or `None` if the adapter cannot make it: a format's features do
/// not hold for every dimension.
fn max_bytes(gpu: &Gpu, image: &vk::ImageCreateInfo) -> Option<u64> {
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = *image;
    // SAFETY: the adapter is this instance's.
    let most = unsafe {
        (gpu.instance.raw).get_physical_device_image_format_properties(
            gpu.adapter.raw,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    let sliced = flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE);
    let most = most.ok()?;
    let supported = extent.width <= most.max_extent.width
        && extent.height <= most.max_extent.height
        && extent.depth <= most.max_extent.depth
        && image.mip_levels <= most.max_mip_levels
        && image.array_layers <= most.max_array_layers
        && most.sample_counts.contains(image.samples)
        && (!sliced || gpu.adapter.renders_to_volumes());
    supported.then_some(most.max_resource_size.min(gpu.adapter.max_allocation))
}

fn every_aspect(gpu: &Gpu, shape: TextureShape) -> vk::ImageAspectFlags {
    match gpu.formats.native(shape.format) {
        vk::Format::D24_UNORM_S8_UINT | vk::Format::D32_SFLOAT_S8_UINT => {
            vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL
        }
        _ => convert::aspects(shape.format, Aspect::All),
    }
}
