//! The table of texture formats.

use super::NumberKind;
use crate::Features;

bitflags::bitflags! {
    /// What a format can do, beyond being loaded in a shader.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FormatCaps: u32 {
        /// Textures of it can be made and sampled.
        const SAMPLE = 1 << 0;
        /// Linear filtering.
        const FILTER = 1 << 1;
        /// Use as an attachment.
        const RENDER = 1 << 2;
        /// Blending.
        const BLEND = 1 << 3;
        /// Four samples a texel.
        const MULTISAMPLE = 1 << 4;
        /// Use as the target of a resolve.
        const RESOLVE = 1 << 5;
        /// Use as a write-only or read-only storage texture. `Bgra8Unorm` is only ever written.
        const STORAGE = 1 << 6;
        /// Use as a `read_write` storage texture.
        const STORAGE_READ_WRITE = 1 << 7;
        /// Being read back or copied from. Part of WebGPU; OpenGL lacks it for compressed, depth,
        /// stencil, signed normalised and shared-exponent formats.
        const COPY_SOURCE = 1 << 8;
    }
}

const FILTER: FormatCaps = FormatCaps::FILTER;
const RENDER: FormatCaps = FormatCaps::RENDER;
const STORE: FormatCaps = FormatCaps::STORAGE;
const MODIFY: FormatCaps = FormatCaps::STORAGE_READ_WRITE;
const TARGET: FormatCaps = RENDER.union(FormatCaps::MULTISAMPLE);
const COLOR: FormatCaps = TARGET.union(FILTER).union(FormatCaps::BLEND).union(FormatCaps::RESOLVE);

/// How a format's bits stand for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// 0 to 1.
    Unorm,
    /// 0 to 1, with the sRGB curve on all channels but alpha.
    Srgb,
    /// -1 to 1.
    Snorm,
    /// Floating point.
    Float,
    /// Unsigned integers.
    Uint,
    /// Signed integers.
    Sint,
    /// Depth alone.
    Depth,
    /// Stencil alone.
    Stencil,
    /// Depth and stencil.
    DepthStencil,
}

/// A part of each texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// Everything that the format has.
    #[default]
    All,
    /// Its depth.
    Depth,
    /// Its stencil.
    Stencil,
}

struct Row {
    bytes: u8,
    block: [u8; 2],
    channels: u8,
    encoding: Encoding,
    caps: FormatCaps,
    needs: Features,
    twin: Option<Format>,
}

macro_rules! formats {
    ($($name:ident: $bytes:literal, $width:literal x $height:literal, $channels:literal, $encoding:ident,
        [$($caps:ident)|+], [$($needs:ident)?], [$($twin:ident)?];)+) => {
        /// The format of a texture's texels. The names are WebGPU's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!(stringify!($encoding), ", in ", $bytes, " bytes for ", $width, "x", $height, " texels.")]
            $name,)+
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Format] = &[$(Format::$name),+];
        }

        static ROWS: &[Row] = &[$(Row {
            bytes: $bytes,
            block: [$width, $height],
            channels: $channels,
            encoding: Encoding::$encoding,
            caps: FormatCaps::SAMPLE.union(FormatCaps::COPY_SOURCE)$(.union($caps))+,
            needs: Features::empty()$(.union(Features::$needs))?,
            twin: [$(Some(Format::$twin),)? None][0],
        }),+];
    };
}

// Bytes a block, block size, channels, encoding, what WebGPU guarantees, feature needed, sRGB twin.
formats! {
    R8Unorm: 1, 1 x 1, 1, Unorm, [COLOR], [], [];
    R8Snorm: 1, 1 x 1, 1, Snorm, [FILTER], [], [];
    R8Uint: 1, 1 x 1, 1, Uint, [TARGET], [], [];
    R8Sint: 1, 1 x 1, 1, Sint, [TARGET], [], [];
    Rg8Unorm: 2, 1 x 1, 2, Unorm, [COLOR], [], [];
    Rg8Snorm: 2, 1 x 1, 2, Snorm, [FILTER], [], [];
    Rg8Uint: 2, 1 x 1, 2, Uint, [TARGET], [], [];
    Rg8Sint: 2, 1 x 1, 2, Sint, [TARGET], [], [];
    Rgba8Unorm: 4, 1 x 1, 4, Unorm, [COLOR | STORE], [], [Rgba8UnormSrgb];
    Rgba8UnormSrgb: 4, 1 x 1, 4, Srgb, [COLOR], [], [Rgba8Unorm];
    Rgba8Snorm: 4, 1 x 1, 4, Snorm, [FILTER | STORE], [], [];
    Rgba8Uint: 4, 1 x 1, 4, Uint, [TARGET | STORE], [], [];
    Rgba8Sint: 4, 1 x 1, 4, Sint, [TARGET | STORE], [], [];
    Bgra8Unorm: 4, 1 x 1, 4, Unorm, [COLOR], [], [Bgra8UnormSrgb];
    Bgra8UnormSrgb: 4, 1 x 1, 4, Srgb, [COLOR], [], [Bgra8Unorm];
    R16Unorm: 2, 1 x 1, 1, Unorm, [FILTER], [TEXTURE_NORM16], [];
    R16Snorm: 2, 1 x 1, 1, Snorm, [FILTER], [TEXTURE_NORM16], [];
    R16Uint: 2, 1 x 1, 1, Uint, [TARGET], [], [];
    R16Sint: 2, 1 x 1, 1, Sint, [TARGET], [], [];
    R16Float: 2, 1 x 1, 1, Float, [COLOR], [], [];
    Rg16Unorm: 4, 1 x 1, 2, Unorm, [FILTER], [TEXTURE_NORM16], [];
    Rg16Snorm: 4, 1 x 1, 2, Snorm, [FILTER], [TEXTURE_NORM16], [];
    Rg16Uint: 4, 1 x 1, 2, Uint, [TARGET], [], [];
    Rg16Sint: 4, 1 x 1, 2, Sint, [TARGET], [], [];
    Rg16Float: 4, 1 x 1, 2, Float, [COLOR], [], [];
    Rgba16Unorm: 8, 1 x 1, 4, Unorm, [FILTER], [TEXTURE_NORM16], [];
    Rgba16Snorm: 8, 1 x 1, 4, Snorm, [FILTER], [TEXTURE_NORM16], [];
    Rgba16Uint: 8, 1 x 1, 4, Uint, [TARGET | STORE], [], [];
    Rgba16Sint: 8, 1 x 1, 4, Sint, [TARGET | STORE], [], [];
    Rgba16Float: 8, 1 x 1, 4, Float, [COLOR | STORE], [], [];
    R32Uint: 4, 1 x 1, 1, Uint, [RENDER | STORE | MODIFY], [], [];
    R32Sint: 4, 1 x 1, 1, Sint, [RENDER | STORE | MODIFY], [], [];
    R32Float: 4, 1 x 1, 1, Float, [TARGET | STORE | MODIFY], [], [];
    Rg32Uint: 8, 1 x 1, 2, Uint, [RENDER | STORE], [], [];
    Rg32Sint: 8, 1 x 1, 2, Sint, [RENDER | STORE], [], [];
    Rg32Float: 8, 1 x 1, 2, Float, [RENDER | STORE], [], [];
    Rgba32Uint: 16, 1 x 1, 4, Uint, [RENDER | STORE], [], [];
    Rgba32Sint: 16, 1 x 1, 4, Sint, [RENDER | STORE], [], [];
    Rgba32Float: 16, 1 x 1, 4, Float, [RENDER | STORE], [], [];
    Rgb10a2Unorm: 4, 1 x 1, 4, Unorm, [COLOR], [], [];
    Rgb10a2Uint: 4, 1 x 1, 4, Uint, [TARGET], [], [];
    Rg11b10Ufloat: 4, 1 x 1, 3, Float, [FILTER], [], [];
    Rgb9e5Ufloat: 4, 1 x 1, 3, Float, [FILTER], [], [];
    Stencil8: 1, 1 x 1, 1, Stencil, [TARGET], [], [];
    Depth16Unorm: 2, 1 x 1, 1, Depth, [TARGET], [], [];
    Depth24Plus: 4, 1 x 1, 1, Depth, [TARGET], [], [];
    Depth24PlusStencil8: 4, 1 x 1, 2, DepthStencil, [TARGET], [], [];
    Depth32Float: 4, 1 x 1, 1, Depth, [TARGET], [], [];
    Depth32FloatStencil8: 8, 1 x 1, 2, DepthStencil, [TARGET], [DEPTH32_STENCIL8], [];
    Bc1RgbaUnorm: 8, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_BC], [Bc1RgbaUnormSrgb];
    Bc1RgbaUnormSrgb: 8, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_BC], [Bc1RgbaUnorm];
    Bc2RgbaUnorm: 16, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_BC], [Bc2RgbaUnormSrgb];
    Bc2RgbaUnormSrgb: 16, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_BC], [Bc2RgbaUnorm];
    Bc3RgbaUnorm: 16, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_BC], [Bc3RgbaUnormSrgb];
    Bc3RgbaUnormSrgb: 16, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_BC], [Bc3RgbaUnorm];
    Bc4RUnorm: 8, 4 x 4, 1, Unorm, [FILTER], [TEXTURE_BC], [];
    Bc4RSnorm: 8, 4 x 4, 1, Snorm, [FILTER], [TEXTURE_BC], [];
    Bc5RgUnorm: 16, 4 x 4, 2, Unorm, [FILTER], [TEXTURE_BC], [];
    Bc5RgSnorm: 16, 4 x 4, 2, Snorm, [FILTER], [TEXTURE_BC], [];
    Bc6hRgbUfloat: 16, 4 x 4, 3, Float, [FILTER], [TEXTURE_BC], [];
    Bc6hRgbFloat: 16, 4 x 4, 3, Float, [FILTER], [TEXTURE_BC], [];
    Bc7RgbaUnorm: 16, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_BC], [Bc7RgbaUnormSrgb];
    Bc7RgbaUnormSrgb: 16, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_BC], [Bc7RgbaUnorm];
    Etc2Rgb8Unorm: 8, 4 x 4, 3, Unorm, [FILTER], [TEXTURE_ETC2], [Etc2Rgb8UnormSrgb];
    Etc2Rgb8UnormSrgb: 8, 4 x 4, 3, Srgb, [FILTER], [TEXTURE_ETC2], [Etc2Rgb8Unorm];
    Etc2Rgb8A1Unorm: 8, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_ETC2], [Etc2Rgb8A1UnormSrgb];
    Etc2Rgb8A1UnormSrgb: 8, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_ETC2], [Etc2Rgb8A1Unorm];
    Etc2Rgba8Unorm: 16, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_ETC2], [Etc2Rgba8UnormSrgb];
    Etc2Rgba8UnormSrgb: 16, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_ETC2], [Etc2Rgba8Unorm];
    EacR11Unorm: 8, 4 x 4, 1, Unorm, [FILTER], [TEXTURE_ETC2], [];
    EacR11Snorm: 8, 4 x 4, 1, Snorm, [FILTER], [TEXTURE_ETC2], [];
    EacRg11Unorm: 16, 4 x 4, 2, Unorm, [FILTER], [TEXTURE_ETC2], [];
    EacRg11Snorm: 16, 4 x 4, 2, Snorm, [FILTER], [TEXTURE_ETC2], [];
    Astc4x4Unorm: 16, 4 x 4, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc4x4UnormSrgb];
    Astc4x4UnormSrgb: 16, 4 x 4, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc4x4Unorm];
    Astc5x4Unorm: 16, 5 x 4, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc5x4UnormSrgb];
    Astc5x4UnormSrgb: 16, 5 x 4, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc5x4Unorm];
    Astc5x5Unorm: 16, 5 x 5, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc5x5UnormSrgb];
    Astc5x5UnormSrgb: 16, 5 x 5, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc5x5Unorm];
    Astc6x5Unorm: 16, 6 x 5, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc6x5UnormSrgb];
    Astc6x5UnormSrgb: 16, 6 x 5, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc6x5Unorm];
    Astc6x6Unorm: 16, 6 x 6, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc6x6UnormSrgb];
    Astc6x6UnormSrgb: 16, 6 x 6, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc6x6Unorm];
    Astc8x5Unorm: 16, 8 x 5, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc8x5UnormSrgb];
    Astc8x5UnormSrgb: 16, 8 x 5, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc8x5Unorm];
    Astc8x6Unorm: 16, 8 x 6, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc8x6UnormSrgb];
    Astc8x6UnormSrgb: 16, 8 x 6, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc8x6Unorm];
    Astc8x8Unorm: 16, 8 x 8, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc8x8UnormSrgb];
    Astc8x8UnormSrgb: 16, 8 x 8, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc8x8Unorm];
    Astc10x5Unorm: 16, 10 x 5, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc10x5UnormSrgb];
    Astc10x5UnormSrgb: 16, 10 x 5, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc10x5Unorm];
    Astc10x6Unorm: 16, 10 x 6, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc10x6UnormSrgb];
    Astc10x6UnormSrgb: 16, 10 x 6, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc10x6Unorm];
    Astc10x8Unorm: 16, 10 x 8, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc10x8UnormSrgb];
    Astc10x8UnormSrgb: 16, 10 x 8, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc10x8Unorm];
    Astc10x10Unorm: 16, 10 x 10, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc10x10UnormSrgb];
    Astc10x10UnormSrgb: 16, 10 x 10, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc10x10Unorm];
    Astc12x10Unorm: 16, 12 x 10, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc12x10UnormSrgb];
    Astc12x10UnormSrgb: 16, 12 x 10, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc12x10Unorm];
    Astc12x12Unorm: 16, 12 x 12, 4, Unorm, [FILTER], [TEXTURE_ASTC], [Astc12x12UnormSrgb];
    Astc12x12UnormSrgb: 16, 12 x 12, 4, Srgb, [FILTER], [TEXTURE_ASTC], [Astc12x12Unorm];
}

impl Format {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Bytes in one block, which is one texel unless the format is compressed. For depth and
    /// stencil this is nominal: see [`Format::copy_bytes`].
    pub fn block_bytes(self) -> u32 {
        self.row().bytes.into()
    }

    /// The width and height of a block, in texels.
    pub fn block_size(self) -> [u32; 2] {
        self.row().block.map(u32::from)
    }

    /// The number of channels.
    pub fn channels(self) -> u32 {
        self.row().channels.into()
    }

    /// How its bits stand for values.
    pub fn encoding(self) -> Encoding {
        self.row().encoding
    }

    /// What every WebGPU device with [`Format::required_features`] can do with it.
    pub fn guaranteed_caps(self) -> FormatCaps {
        self.row().caps
    }

    /// The features without which a device has no such textures.
    pub fn required_features(self) -> Features {
        self.row().needs
    }

    /// The format with the same bits and the sRGB curve added or removed.
    pub fn twin(self) -> Option<Format> {
        self.row().twin
    }

    /// Whether a block holds more than one texel.
    pub fn is_compressed(self) -> bool {
        self.row().block != [1, 1]
    }

    /// Whether it stores colour with the sRGB curve.
    pub fn is_srgb(self) -> bool {
        self.encoding() == Encoding::Srgb
    }

    /// Whether it has depth.
    pub fn has_depth(self) -> bool {
        matches!(self.encoding(), Encoding::Depth | Encoding::DepthStencil)
    }

    /// Whether it has stencil.
    pub fn has_stencil(self) -> bool {
        matches!(self.encoding(), Encoding::Stencil | Encoding::DepthStencil)
    }

    /// Whether it has neither depth nor stencil.
    pub fn is_color(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    /// Whether it has that aspect.
    pub fn has(self, aspect: Aspect) -> bool {
        match aspect {
            Aspect::All => true,
            Aspect::Depth => self.has_depth(),
            Aspect::Stencil => self.has_stencil(),
        }
    }

    /// What a shader reads from it, or from its depth where it has depth and stencil.
    pub fn kind(self) -> NumberKind {
        match self.encoding() {
            Encoding::Uint | Encoding::Stencil => NumberKind::Uint,
            Encoding::Sint => NumberKind::Sint,
            _ => NumberKind::Float,
        }
    }

    /// Bytes that one block of `aspect` takes in a buffer, or `None` where it has no defined bits:
    /// 24-bit depth, and depth with stencil together.
    pub fn copy_bytes(self, aspect: Aspect) -> Option<u32> {
        match (self, aspect) {
            _ if !self.has(aspect) => None,
            (_, Aspect::Stencil) => Some(1),
            (Self::Depth32FloatStencil8, Aspect::Depth) => Some(4),
            (Self::Depth24Plus | Self::Depth24PlusStencil8 | Self::Depth32FloatStencil8, _) => None,
            _ => Some(self.block_bytes()),
        }
    }

    /// The alignment and size that count towards `Limits::max_color_bytes_per_sample`.
    pub(crate) fn attachment_cost(self) -> (u32, u32) {
        match self {
            Self::Rgb10a2Unorm | Self::Rgb10a2Uint | Self::Rg11b10Ufloat => (4, 8),
            Self::Rgba8Unorm | Self::Rgba8UnormSrgb | Self::Rgba8Snorm => (1, 8),
            Self::Bgra8Unorm | Self::Bgra8UnormSrgb => (1, 8),
            _ => (self.block_bytes() / self.channels(), self.block_bytes()),
        }
    }
}
