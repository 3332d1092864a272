//! The tables of vertex and index formats.

use super::{Encoding, NumberKind};

macro_rules! vertex_formats {
    ($($name:ident: $bytes:literal, $components:literal, $encoding:ident;)+) => {
        /// The format of a vertex attribute in its buffer. The names are WebGPU's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum VertexFormat {
            $(#[doc = concat!($components, " x ", stringify!($encoding), ", in ", $bytes, " bytes.")]
            $name,)+
        }

        impl VertexFormat {
            /// Every format.
            pub const ALL: &[VertexFormat] = &[$(VertexFormat::$name),+];
        }

        static ROWS: &[(u32, u32, Encoding)] = &[$(($bytes, $components, Encoding::$encoding)),+];
    };
}

// Bytes, components, encoding.
vertex_formats! {
    Uint8: 1, 1, Uint;
    Uint8x2: 2, 2, Uint;
    Uint8x4: 4, 4, Uint;
    Sint8: 1, 1, Sint;
    Sint8x2: 2, 2, Sint;
    Sint8x4: 4, 4, Sint;
    Unorm8: 1, 1, Unorm;
    Unorm8x2: 2, 2, Unorm;
    Unorm8x4: 4, 4, Unorm;
    Snorm8: 1, 1, Snorm;
    Snorm8x2: 2, 2, Snorm;
    Snorm8x4: 4, 4, Snorm;
    Uint16: 2, 1, Uint;
    Uint16x2: 4, 2, Uint;
    Uint16x4: 8, 4, Uint;
    Sint16: 2, 1, Sint;
    Sint16x2: 4, 2, Sint;
    Sint16x4: 8, 4, Sint;
    Unorm16: 2, 1, Unorm;
    Unorm16x2: 4, 2, Unorm;
    Unorm16x4: 8, 4, Unorm;
    Snorm16: 2, 1, Snorm;
    Snorm16x2: 4, 2, Snorm;
    Snorm16x4: 8, 4, Snorm;
    Float16: 2, 1, Float;
    Float16x2: 4, 2, Float;
    Float16x4: 8, 4, Float;
    Float32: 4, 1, Float;
    Float32x2: 8, 2, Float;
    Float32x3: 12, 3, Float;
    Float32x4: 16, 4, Float;
    Uint32: 4, 1, Uint;
    Uint32x2: 8, 2, Uint;
    Uint32x3: 12, 3, Uint;
    Uint32x4: 16, 4, Uint;
    Sint32: 4, 1, Sint;
    Sint32x2: 8, 2, Sint;
    Sint32x3: 12, 3, Sint;
    Sint32x4: 16, 4, Sint;
    Unorm10_10_10_2: 4, 4, Unorm;
    Unorm8x4Bgra: 4, 4, Unorm;
}

impl VertexFormat {
    /// The plain format with so many components of so many `bytes` each, if there is one.
    pub fn find(encoding: Encoding, components: u32, bytes: u32) -> Option<Self> {
        let row = (components.checked_mul(bytes)?, components, encoding);
        ROWS.iter().position(|known| *known == row).map(|index| Self::ALL[index])
    }

    /// Bytes in one attribute.
    pub fn size(self) -> u32 {
        ROWS[self as usize].0
    }

    /// The number of components.
    pub fn components(self) -> u32 {
        ROWS[self as usize].1
    }

    /// How its bits stand for values.
    pub fn encoding(self) -> Encoding {
        ROWS[self as usize].2
    }

    /// What a shader reads from it.
    pub fn kind(self) -> NumberKind {
        match self.encoding() {
            Encoding::Uint => NumberKind::Uint,
            Encoding::Sint => NumberKind::Sint,
            _ => NumberKind::Float,
        }
    }
}

/// The width of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexFormat {
    /// `u16`.
    Uint16,
    /// `u32`.
    Uint32,
}

impl IndexFormat {
    /// Bytes in one index.
    pub fn size(self) -> u32 {
        match self {
            Self::Uint16 => 2,
            Self::Uint32 => 4,
        }
    }
}
