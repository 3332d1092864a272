//! The plain values that describe buffers, textures and samplers.

use crate::{Compare, Format};

bitflags::bitflags! {
    /// What a buffer is for. Every buffer can also be written, copied and read back.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct BufferUsage: u32 {
        /// Vertex attributes.
        const VERTEX = 1 << 0;
        /// Indices.
        const INDEX = 1 << 1;
        /// `var<uniform>`.
        const UNIFORM = 1 << 2;
        /// `var<storage>`.
        const STORAGE = 1 << 3;
        /// Arguments of indirect draws and dispatches.
        const INDIRECT = 1 << 4;
    }
}

bitflags::bitflags! {
    /// What a texture is for. Every texture can also be written, copied and read back, as far as
    /// its format and sample count allow.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TextureUsage: u32 {
        /// Sampling and loading in shaders.
        const SAMPLED = 1 << 0;
        /// Use as a storage texture.
        const STORAGE = 1 << 1;
        /// Use as an attachment.
        const RENDER = 1 << 2;
        /// With `RENDER` alone: an attachment that lasts for one pass, such as depth or samples to
        /// resolve. It starts each pass cleared or as zero, and cannot be written, copied or read.
        const TRANSIENT = 1 << 3;
    }
}

/// How many axes a texture's texels lie along. Arrays and cubes are 2D textures with layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// One row.
    D1,
    /// One or more layers of rows.
    D2,
    /// A volume.
    D3,
}

/// How a shader addresses a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViewDimension {
    /// `texture_1d`.
    D1,
    /// `texture_2d`.
    D2,
    /// `texture_2d_array`.
    D2Array,
    /// `texture_cube`: six layers, in the order +X, -X, +Y, -Y, +Z, -Z.
    Cube,
    /// `texture_cube_array`.
    CubeArray,
    /// `texture_3d`.
    D3,
}

impl ViewDimension {
    /// The dimension of the textures that have such views.
    pub(crate) fn texture_dimension(self) -> Dimension {
        match self {
            Self::D1 => Dimension::D1,
            Self::D3 => Dimension::D3,
            Self::D2 | Self::D2Array | Self::Cube | Self::CubeArray => Dimension::D2,
        }
    }
}

/// The format and sizes of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TextureShape {
    /// The format of its texels.
    pub format: Format,
    /// Its axes.
    pub dimension: Dimension,
    /// Its width, its height, and its depth or number of layers.
    pub size: [u32; 3],
    /// The number of mip levels.
    pub mip_count: u32,
    /// Samples in each texel: 1 or 4.
    pub samples: u32,
}

impl TextureShape {
    /// A shape with one level and one sample.
    pub fn new(format: Format, dimension: Dimension, size: [u32; 3]) -> Self {
        Self { format, dimension, size, mip_count: 1, samples: 1 }
    }

    /// The number of array layers, which is 1 for a volume.
    pub fn layer_count(&self) -> u32 {
        if self.dimension == Dimension::D3 { 1 } else { self.size[2] }
    }

    /// The size of level `mip`, in texels. Layers do not shrink; a volume's depth does.
    pub fn mip_size(&self, mip: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|side| side.checked_shr(mip).unwrap_or(0).max(1));
        [width, height, if self.dimension == Dimension::D3 { depth } else { self.size[2] }]
    }

    /// The bytes in every level, layer and sample, before a driver pads them.
    pub fn tight_bytes(&self) -> u64 {
        let [block_width, block_height] = self.format.block_size();
        let blocks = (0..self.mip_count).map(|mip| self.mip_size(mip)).map(|[width, height, depth]| {
            u64::from(width.div_ceil(block_width)) * u64::from(height.div_ceil(block_height)) * u64::from(depth)
        });
        blocks.sum::<u64>() * u64::from(self.format.block_bytes() * self.samples)
    }

    /// The number of levels in a full chain.
    pub fn full_mip_count(&self) -> u32 {
        let [width, height, depth] = self.size;
        let longest = match self.dimension {
            Dimension::D1 => 1,
            Dimension::D2 => width.max(height),
            Dimension::D3 => width.max(height).max(depth),
        };
        longest.max(1).ilog2() + 1
    }
}

/// What a sampler does outside the range 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// Repeats the edge texel.
    #[default]
    Clamp,
    /// Tiles the texture.
    Repeat,
    /// Tiles the texture, flipping every other tile.
    Mirror,
}

/// How a sampler combines neighbouring texels or levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Takes the nearest.
    #[default]
    Nearest,
    /// Blends by distance.
    Linear,
}

/// Describes a sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// Wrapping along U, V and W.
    pub wrap: [Wrap; 3],
    /// The filter where a texel covers more than a pixel.
    pub mag: Filter,
    /// The filter where a texel covers less than a pixel.
    pub min: Filter,
    /// The filter between levels.
    pub mip: Filter,
    /// The least and greatest level of detail.
    pub lod: [f32; 2],
    /// The most anisotropy, from 1 to 16.
    pub anisotropy: u16,
    /// The test of a `sampler_comparison`.
    pub compare: Option<Compare>,
}

impl SamplerDesc {
    /// Takes the nearest texel of the nearest level, and clamps.
    pub fn nearest() -> Self {
        Self::filtered(Filter::Nearest)
    }

    /// Blends texels and levels, and clamps.
    pub fn linear() -> Self {
        Self::filtered(Filter::Linear)
    }

    fn filtered(filter: Filter) -> Self {
        let wrap = [Wrap::Clamp; 3];
        Self { wrap, mag: filter, min: filter, mip: filter, lod: [0.0, 32.0], anisotropy: 1, compare: None }
    }

    /// Wraps all three axes alike.
    pub fn wrap(self, wrap: Wrap) -> Self {
        self.wrap_axes([wrap; 3])
    }

    /// Wraps U, V and W each their own way.
    pub fn wrap_axes(self, wrap: [Wrap; 3]) -> Self {
        Self { wrap, ..self }
    }

    /// Sets the magnification, minification and mip filters.
    pub fn filters(self, mag: Filter, min: Filter, mip: Filter) -> Self {
        Self { mag, min, mip, ..self }
    }

    /// Clamps the level of detail.
    pub fn lod(self, least: f32, greatest: f32) -> Self {
        Self { lod: [least, greatest], ..self }
    }

    /// Allows anisotropic filtering, for which all three filters are linear.
    pub fn anisotropy(self, anisotropy: u16) -> Self {
        Self { anisotropy, ..self }
    }

    /// Makes it a `sampler_comparison`.
    pub fn compare(self, compare: Compare) -> Self {
        Self { compare: Some(compare), ..self }
    }

    /// Whether any of its filters is linear.
    pub(crate) fn is_filtering(&self) -> bool {
        [self.mag, self.min, self.mip].contains(&Filter::Linear)
    }
}
