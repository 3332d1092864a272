//! The core's plain values, as wgpu spells them.

use std::fmt::Debug;

use rhi_core::{
    Aspect, BlendFactor, Compare, Dimension, Encoding, Error, Format, IndexFormat, Result, Rule, StencilOp,
    TextureUsage, VertexFormat, ViewDimension,
};

/// Matches variants to those of the same name in one of wgpu's enums.
macro_rules! same_names {
    ($value:expr, $from:ident => $to:ident: $($name:ident)+ $(; _ => $other:expr)?) => {
        match $value {
            $($from::$name => wgpu::$to::$name,)+
            $(_ => $other,)?
        }
    };
}

/// The error for a variant that a newer core has added.
#[cold]
pub(crate) fn unknown(value: impl Debug) -> Error {
    let problem = format!("this version of rhi-wgpu does not know {value:?}.");
    Error::new(Rule::MissingFeature, "wgpu", problem, "Update rhi-wgpu to the version of rhi-core.")
}

pub(crate) fn label(label: &str) -> Option<&str> {
    (!label.is_empty()).then_some(label)
}

pub(crate) fn format(format: Format) -> Result<wgpu::TextureFormat> {
    Ok(same_names! { format, Format => TextureFormat:
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint Rgba8Unorm Rgba8UnormSrgb Rgba8Snorm Rgba8Uint
        Rgba8Sint Bgra8Unorm Bgra8UnormSrgb R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm Rg16Snorm Rg16Uint
        Rg16Sint Rg16Float Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float R32Uint R32Sint R32Float Rg32Uint
        Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float Rgb10a2Unorm Rgb10a2Uint Rg11b10Ufloat Rgb9e5Ufloat
        Stencil8 Depth16Unorm Depth24Plus Depth24PlusStencil8 Depth32Float Depth32FloatStencil8 Bc1RgbaUnorm
        Bc1RgbaUnormSrgb Bc2RgbaUnorm Bc2RgbaUnormSrgb Bc3RgbaUnorm Bc3RgbaUnormSrgb Bc4RUnorm Bc4RSnorm Bc5RgUnorm
        Bc5RgSnorm Bc6hRgbUfloat Bc6hRgbFloat Bc7RgbaUnorm Bc7RgbaUnormSrgb Etc2Rgb8Unorm Etc2Rgb8UnormSrgb
        Etc2Rgb8A1Unorm Etc2Rgb8A1UnormSrgb Etc2Rgba8Unorm Etc2Rgba8UnormSrgb EacR11Unorm EacR11Snorm EacRg11Unorm
        EacRg11Snorm;
        _ => astc(format).ok_or_else(|| unknown(format))?
    })
}

fn astc(format: Format) -> Option<wgpu::TextureFormat> {
    use wgpu::AstcBlock::*;

    if format.required_features() != rhi_core::Features::TEXTURE_ASTC {
        return None;
    }
    let channel = match format.encoding() {
        Encoding::Unorm => wgpu::AstcChannel::Unorm,
        Encoding::Srgb => wgpu::AstcChannel::UnormSrgb,
        _ => return None,
    };
    [B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10, B12x10, B12x12]
        .into_iter()
        .map(|block| wgpu::TextureFormat::Astc { block, channel })
        .find(|theirs| theirs.block_dimensions() == format.block_size().into())
}

pub(crate) fn vertex_format(format: VertexFormat) -> Result<wgpu::VertexFormat> {
    Ok(same_names! { format, VertexFormat => VertexFormat:
        Uint8 Uint8x2 Uint8x4 Sint8 Sint8x2 Sint8x4 Unorm8 Unorm8x2 Unorm8x4 Snorm8 Snorm8x2 Snorm8x4 Uint16 Uint16x2
        Uint16x4 Sint16 Sint16x2 Sint16x4 Unorm16 Unorm16x2 Unorm16x4 Snorm16 Snorm16x2 Snorm16x4 Float16 Float16x2
        Float16x4 Float32 Float32x2 Float32x3 Float32x4 Uint32 Uint32x2 Uint32x3 Uint32x4 Sint32 Sint32x2 Sint32x3
        Sint32x4 Unorm10_10_10_2 Unorm8x4Bgra;
        _ => return Err(unknown(format))
    })
}

pub(crate) fn blend_factor(factor: BlendFactor) -> Result<wgpu::BlendFactor> {
    Ok(same_names! { factor, BlendFactor => BlendFactor:
        Zero One Src OneMinusSrc SrcAlpha OneMinusSrcAlpha Dst OneMinusDst DstAlpha OneMinusDstAlpha
        SrcAlphaSaturated Constant OneMinusConstant Src1 OneMinusSrc1 Src1Alpha OneMinusSrc1Alpha;
        _ => return Err(unknown(factor))
    })
}

pub(crate) fn index_format(format: IndexFormat) -> wgpu::IndexFormat {
    same_names! { format, IndexFormat => IndexFormat: Uint16 Uint32 }
}

pub(crate) fn compare(compare: Compare) -> wgpu::CompareFunction {
    same_names! { compare, Compare => CompareFunction: Never Less Equal LessEqual Greater NotEqual GreaterEqual Always }
}

pub(crate) fn stencil_op(op: StencilOp) -> wgpu::StencilOperation {
    same_names! { op, StencilOp => StencilOperation:
        Keep Zero Replace Invert IncrementClamp DecrementClamp IncrementWrap DecrementWrap
    }
}

pub(crate) fn dimension(dimension: Dimension) -> wgpu::TextureDimension {
    same_names! { dimension, Dimension => TextureDimension: D1 D2 D3 }
}

pub(crate) fn view_dimension(dimension: ViewDimension) -> wgpu::TextureViewDimension {
    same_names! { dimension, ViewDimension => TextureViewDimension: D1 D2 D2Array Cube CubeArray D3 }
}

pub(crate) fn aspect(aspect: Aspect) -> wgpu::TextureAspect {
    match aspect {
        Aspect::All => wgpu::TextureAspect::All,
        Aspect::Depth => wgpu::TextureAspect::DepthOnly,
        Aspect::Stencil => wgpu::TextureAspect::StencilOnly,
        other => unreachable!("{other:?} belongs to no format that this backend knows"),
    }
}

pub(crate) fn texture_usage(usage: TextureUsage) -> wgpu::TextureUsages {
    let mut theirs = wgpu::TextureUsages::empty();
    theirs.set(wgpu::TextureUsages::TEXTURE_BINDING, usage.contains(TextureUsage::SAMPLED));
    theirs.set(wgpu::TextureUsages::STORAGE_BINDING, usage.contains(TextureUsage::STORAGE));
    theirs.set(wgpu::TextureUsages::RENDER_ATTACHMENT, usage.contains(TextureUsage::RENDER));
    theirs
}

pub(crate) fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

pub(crate) fn color([r, g, b, a]: [f64; 4]) -> wgpu::Color {
    wgpu::Color { r, g, b, a }
}

/// The core's format that `theirs` stands for, if it has one.
pub(crate) fn core_format(theirs: wgpu::TextureFormat) -> Option<Format> {
    Format::ALL.iter().copied().find(|&ours| format(ours) == Ok(theirs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_the_same_blocks_in_wgpu() {
        for &ours in Format::ALL {
            let theirs = format(ours).unwrap();
            assert_eq!(theirs.block_dimensions(), ours.block_size().into(), "{ours:?}");
            assert_eq!(theirs.block_copy_size(None), ours.copy_bytes(Aspect::All), "{ours:?}");
            assert_eq!(theirs.remove_srgb_suffix() != theirs, ours.is_srgb(), "{ours:?}");
        }
        for &ours in VertexFormat::ALL {
            assert_eq!(vertex_format(ours).unwrap().size(), u64::from(ours.size()), "{ours:?}");
        }
    }
}
