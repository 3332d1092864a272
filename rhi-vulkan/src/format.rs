//! The native format behind each of the core's, and what the adapter can do with it.

use ash::vk;
use rhi_core::{Features, Format, FormatCaps, VertexFormat};

use crate::adapter::Adapter;
use crate::instance::Instance;

/// Every format on one adapter.
pub struct Formats {
    /// In the order of [`Format::ALL`].
    rows: Vec<(vk::Format, FormatCaps)>,
}

impl Formats {
    pub fn new(instance: &Instance, adapter: &Adapter) -> Self {
        let row = |&format: &Format| {
            let mut rows = candidates(format).iter().map(|&raw| (raw, caps(instance, adapter, format, raw)));
            let first = rows.clone().find(|(_, caps)| !caps.is_empty());
            let adequate = rows.find(|(_, caps)| caps.contains(format.guaranteed_caps()));
            adequate.or(first).unwrap_or_default()
        };
        Self { rows: Format::ALL.iter().map(row).collect() }
    }

    pub fn native(&self, format: Format) -> vk::Format {
        self.rows[format as usize].0
    }

    pub fn caps(&self, format: Format) -> FormatCaps {
        self.rows[format as usize].1
    }

    /// The features that follow from what formats can do.
    pub fn features(&self) -> Features {
        let mut features = Features::empty();
        for feature in [Features::TEXTURE_NORM16, Features::DEPTH32_STENCIL8] {
            let mut formats = Format::ALL.iter().filter(|format| format.required_features() == feature);
            features.set(feature, formats.all(|&format| self.caps(format).contains(format.guaranteed_caps())));
        }
        let floats = [Format::R32Float, Format::Rg32Float, Format::Rgba32Float];
        let filterable = floats.into_iter().all(|format| self.caps(format).contains(FormatCaps::FILTER));
        features.set(Features::FLOAT32_FILTERABLE, filterable);
        features
    }
}

fn caps(instance: &Instance, adapter: &Adapter, format: Format, raw: vk::Format) -> FormatCaps {
    use vk::{FormatFeatureFlags as Can, ImageUsageFlags as Usage};
    // SAFETY: the adapter is this instance's, and the format is in Vulkan 1.0.
    let can = unsafe { instance.raw.get_physical_device_format_properties(adapter.raw, raw) }.optimal_tiling_features;
    let enabled = !format.is_compressed() || adapter.features().contains(format.required_features());
    if !enabled || !can.contains(Can::SAMPLED_IMAGE | Can::TRANSFER_SRC | Can::TRANSFER_DST) {
        return FormatCaps::empty();
    }

    // The shared exponent rules out masking channels, and WGSL has no storage format for it.
    let plain = format != Format::Rgb9e5Ufloat && !format.is_compressed();
    let render = plain && can.intersects(Can::COLOR_ATTACHMENT | Can::DEPTH_STENCIL_ATTACHMENT);
    let multisample = render && {
        let attachment = crate::convert::texture_usage(rhi_core::TextureUsage::RENDER, format);
        let usage = attachment | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let (ty, tiling, flags) = (vk::ImageType::TYPE_2D, vk::ImageTiling::OPTIMAL, vk::ImageCreateFlags::empty());
        // SAFETY: the adapter is this instance's.
        unsafe { instance.raw.get_physical_device_image_format_properties(adapter.raw, raw, ty, tiling, usage, flags) }
            .is_ok_and(|properties| properties.sample_counts.contains(vk::SampleCountFlags::TYPE_4))
    };
    // SPIR-V has no name for BGRA, so shaders write it as an image without a format.
    let named = format != Format::Bgra8Unorm;
    let declarable =
        plain && format.is_color() && !format.is_srgb() && (named || is_written_unnamed(instance, adapter, raw));

    let mut caps = FormatCaps::SAMPLE | FormatCaps::COPY_SOURCE;
    caps.set(FormatCaps::FILTER, can.contains(Can::SAMPLED_IMAGE_FILTER_LINEAR));
    caps.set(FormatCaps::RENDER, render);
    caps.set(FormatCaps::BLEND, can.contains(Can::COLOR_ATTACHMENT_BLEND));
    caps.set(FormatCaps::MULTISAMPLE | FormatCaps::RESOLVE, multisample);
    caps.set(FormatCaps::STORAGE | FormatCaps::STORAGE_READ_WRITE, declarable && can.contains(Can::STORAGE_IMAGE));
    caps
}

/// Whether a shader can write `format` without naming it. The feature promises that only for formats
/// that have a name, and before Vulkan 1.3 there is no asking about the others.
fn is_written_unnamed(instance: &Instance, adapter: &Adapter, format: vk::Format) -> bool {
    let mut properties = vk::FormatProperties3::default();
    if adapter.is_1_3 && adapter.enabled.v1_0.shader_storage_image_write_without_format == vk::TRUE {
        let mut chain = vk::FormatProperties2::default().push_next(&mut properties);
        // SAFETY: the adapter is this instance's, and its version has the structure.
        unsafe { instance.raw.get_physical_device_format_properties2(adapter.raw, format, &mut chain) };
    }
    properties.optimal_tiling_features.contains(vk::FormatFeatureFlags2::STORAGE_WRITE_WITHOUT_FORMAT)
}

macro_rules! candidates {
    ($($format:ident: $($native:ident)|+;)+) => {
        /// The native formats that can stand for `format`, the best first.
        fn candidates(format: Format) -> &'static [vk::Format] {
            match format {
                $(Format::$format => &[$(vk::Format::$native),+],)+
                _ => &[],
            }
        }
    };
}

candidates! {
    R8Unorm: R8_UNORM;
    R8Snorm: R8_SNORM;
    R8Uint: R8_UINT;
    R8Sint: R8_SINT;
    Rg8Unorm: R8G8_UNORM;
    Rg8Snorm: R8G8_SNORM;
    Rg8Uint: R8G8_UINT;
    Rg8Sint: R8G8_SINT;
    Rgba8Unorm: R8G8B8A8_UNORM;
    Rgba8UnormSrgb: R8G8B8A8_SRGB;
    Rgba8Snorm: R8G8B8A8_SNORM;
    Rgba8Uint: R8G8B8A8_UINT;
    Rgba8Sint: R8G8B8A8_SINT;
    Bgra8Unorm: B8G8R8A8_UNORM;
    Bgra8UnormSrgb: B8G8R8A8_SRGB;
    R16Unorm: R16_UNORM;
    R16Snorm: R16_SNORM;
    R16Uint: R16_UINT;
    R16Sint: R16_SINT;
    R16Float: R16_SFLOAT;
    Rg16Unorm: R16G16_UNORM;
    Rg16Snorm: R16G16_SNORM;
    Rg16Uint: R16G16_UINT;
    Rg16Sint: R16G16_SINT;
    Rg16Float: R16G16_SFLOAT;
    Rgba16Unorm: R16G16B16A16_UNORM;
    Rgba16Snorm: R16G16B16A16_SNORM;
    Rgba16Uint: R16G16B16A16_UINT;
    Rgba16Sint: R16G16B16A16_SINT;
    Rgba16Float: R16G16B16A16_SFLOAT;
    R32Uint: R32_UINT;
    R32Sint: R32_SINT;
    R32Float: R32_SFLOAT;
    Rg32Uint: R32G32_UINT;
    Rg32Sint: R32G32_SINT;
    Rg32Float: R32G32_SFLOAT;
    Rgba32Uint: R32G32B32A32_UINT;
    Rgba32Sint: R32G32B32A32_SINT;
    Rgba32Float: R32G32B32A32_SFLOAT;
    Rgb10a2Unorm: A2B10G10R10_UNORM_PACK32;
    Rgb10a2Uint: A2B10G10R10_UINT_PACK32;
    Rg11b10Ufloat: B10G11R11_UFLOAT_PACK32;
    Rgb9e5Ufloat: E5B9G9R9_UFLOAT_PACK32;
    Stencil8: S8_UINT | D24_UNORM_S8_UINT | D32_SFLOAT_S8_UINT;
    Depth16Unorm: D16_UNORM;
    Depth24Plus: X8_D24_UNORM_PACK32 | D32_SFLOAT;
    Depth24PlusStencil8: D24_UNORM_S8_UINT | D32_SFLOAT_S8_UINT;
    Depth32Float: D32_SFLOAT;
    Depth32FloatStencil8: D32_SFLOAT_S8_UINT;
    Bc1RgbaUnorm: BC1_RGBA_UNORM_BLOCK;
    Bc1RgbaUnormSrgb: BC1_RGBA_SRGB_BLOCK;
    Bc2RgbaUnorm: BC2_UNORM_BLOCK;
    Bc2RgbaUnormSrgb: BC2_SRGB_BLOCK;
    Bc3RgbaUnorm: BC3_UNORM_BLOCK;
    Bc3RgbaUnormSrgb: BC3_SRGB_BLOCK;
    Bc4RUnorm: BC4_UNORM_BLOCK;
    Bc4RSnorm: BC4_SNORM_BLOCK;
    Bc5RgUnorm: BC5_UNORM_BLOCK;
    Bc5RgSnorm: BC5_SNORM_BLOCK;
    Bc6hRgbUfloat: BC6H_UFLOAT_BLOCK;
    Bc6hRgbFloat: BC6H_SFLOAT_BLOCK;
    Bc7RgbaUnorm: BC7_UNORM_BLOCK;
    Bc7RgbaUnormSrgb: BC7_SRGB_BLOCK;
    Etc2Rgb8Unorm: ETC2_R8G8B8_UNORM_BLOCK;
    Etc2Rgb8UnormSrgb: ETC2_R8G8B8_SRGB_BLOCK;
    Etc2Rgb8A1Unorm: ETC2_R8G8B8A1_UNORM_BLOCK;
    Etc2Rgb8A1UnormSrgb: ETC2_R8G8B8A1_SRGB_BLOCK;
    Etc2Rgba8Unorm: ETC2_R8G8B8A8_UNORM_BLOCK;
    Etc2Rgba8UnormSrgb: ETC2_R8G8B8A8_SRGB_BLOCK;
    EacR11Unorm: EAC_R11_UNORM_BLOCK;
    EacR11Snorm: EAC_R11_SNORM_BLOCK;
    EacRg11Unorm: EAC_R11G11_UNORM_BLOCK;
    EacRg11Snorm: EAC_R11G11_SNORM_BLOCK;
    Astc4x4Unorm: ASTC_4X4_UNORM_BLOCK;
    Astc4x4UnormSrgb: ASTC_4X4_SRGB_BLOCK;
    Astc5x4Unorm: ASTC_5X4_UNORM_BLOCK;
    Astc5x4UnormSrgb: ASTC_5X4_SRGB_BLOCK;
    Astc5x5Unorm: ASTC_5X5_UNORM_BLOCK;
    Astc5x5UnormSrgb: ASTC_5X5_SRGB_BLOCK;
    Astc6x5Unorm: ASTC_6X5_UNORM_BLOCK;
    Astc6x5UnormSrgb: ASTC_6X5_SRGB_BLOCK;
    Astc6x6Unorm: ASTC_6X6_UNORM_BLOCK;
    Astc6x6UnormSrgb: ASTC_6X6_SRGB_BLOCK;
    Astc8x5Unorm: ASTC_8X5_UNORM_BLOCK;
    Astc8x5UnormSrgb: ASTC_8X5_SRGB_BLOCK;
    Astc8x6Unorm: ASTC_8X6_UNORM_BLOCK;
    Astc8x6UnormSrgb: ASTC_8X6_SRGB_BLOCK;
    Astc8x8Unorm: ASTC_8X8_UNORM_BLOCK;
    Astc8x8UnormSrgb: ASTC_8X8_SRGB_BLOCK;
    Astc10x5Unorm: ASTC_10X5_UNORM_BLOCK;
    Astc10x5UnormSrgb: ASTC_10X5_SRGB_BLOCK;
    Astc10x6Unorm: ASTC_10X6_UNORM_BLOCK;
    Astc10x6UnormSrgb: ASTC_10X6_SRGB_BLOCK;
    Astc10x8Unorm: ASTC_10X8_UNORM_BLOCK;
    Astc10x8UnormSrgb: ASTC_10X8_SRGB_BLOCK;
    Astc10x10Unorm: ASTC_10X10_UNORM_BLOCK;
    Astc10x10UnormSrgb: ASTC_10X10_SRGB_BLOCK;
    Astc12x10Unorm: ASTC_12X10_UNORM_BLOCK;
    Astc12x10UnormSrgb: ASTC_12X10_SRGB_BLOCK;
    Astc12x12Unorm: ASTC_12X12_UNORM_BLOCK;
    Astc12x12UnormSrgb: ASTC_12X12_SRGB_BLOCK;
}

/// The native format of a vertex attribute. Vulkan requires every one of these.
pub fn vertex(format: VertexFormat) -> Option<vk::Format> {
    Some(match format {
        VertexFormat::Uint8 => vk::Format::R8_UINT,
        VertexFormat::Uint8x2 => vk::Format::R8G8_UINT,
        VertexFormat::Uint8x4 => vk::Format::R8G8B8A8_UINT,
        VertexFormat::Sint8 => vk::Format::R8_SINT,
        VertexFormat::Sint8x2 => vk::Format::R8G8_SINT,
        VertexFormat::Sint8x4 => vk::Format::R8G8B8A8_SINT,
        VertexFormat::Unorm8 => vk::Format::R8_UNORM,
        VertexFormat::Unorm8x2 => vk::Format::R8G8_UNORM,
        VertexFormat::Unorm8x4 => vk::Format::R8G8B8A8_UNORM,
        VertexFormat::Snorm8 => vk::Format::R8_SNORM,
        VertexFormat::Snorm8x2 => vk::Format::R8G8_SNORM,
        VertexFormat::Snorm8x4 => vk::Format::R8G8B8A8_SNORM,
        VertexFormat::Uint16 => vk::Format::R16_UINT,
        VertexFormat::Uint16x2 => vk::Format::R16G16_UINT,
        VertexFormat::Uint16x4 => vk::Format::R16G16B16A16_UINT,
        VertexFormat::Sint16 => vk::Format::R16_SINT,
        VertexFormat::Sint16x2 => vk::Format::R16G16_SINT,
        VertexFormat::Sint16x4 => vk::Format::R16G16B16A16_SINT,
        VertexFormat::Unorm16 => vk::Format::R16_UNORM,
        VertexFormat::Unorm16x2 => vk::Format::R16G16_UNORM,
        VertexFormat::Unorm16x4 => vk::Format::R16G16B16A16_UNORM,
        VertexFormat::Snorm16 => vk::Format::R16_SNORM,
        VertexFormat::Snorm16x2 => vk::Format::R16G16_SNORM,
        VertexFormat::Snorm16x4 => vk::Format::R16G16B16A16_SNORM,
        VertexFormat::Float16 => vk::Format::R16_SFLOAT,
        VertexFormat::Float16x2 => vk::Format::R16G16_SFLOAT,
        VertexFormat::Float16x4 => vk::Format::R16G16B16A16_SFLOAT,
        VertexFormat::Float32 => vk::Format::R32_SFLOAT,
        VertexFormat::Float32x2 => vk::Format::R32G32_SFLOAT,
        VertexFormat::Float32x3 => vk::Format::R32G32B32_SFLOAT,
        VertexFormat::Float32x4 => vk::Format::R32G32B32A32_SFLOAT,
        VertexFormat::Uint32 => vk::Format::R32_UINT,
        VertexFormat::Uint32x2 => vk::Format::R32G32_UINT,
        VertexFormat::Uint32x3 => vk::Format::R32G32B32_UINT,
        VertexFormat::Uint32x4 => vk::Format::R32G32B32A32_UINT,
        VertexFormat::Sint32 => vk::Format::R32_SINT,
        VertexFormat::Sint32x2 => vk::Format::R32G32_SINT,
        VertexFormat::Sint32x3 => vk::Format::R32G32B32_SINT,
        VertexFormat::Sint32x4 => vk::Format::R32G32B32A32_SINT,
        VertexFormat::Unorm10_10_10_2 => vk::Format::A2B10G10R10_UNORM_PACK32,
        VertexFormat::Unorm8x4Bgra => vk::Format::B8G8R8A8_UNORM,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_of_the_core_has_a_native_one() {
        assert_eq!(Format::ALL.iter().find(|&&format| candidates(format).is_empty()), None);
        assert_eq!(VertexFormat::ALL.iter().find(|&&format| vertex(format).is_none()), None);
    }
}
