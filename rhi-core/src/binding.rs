//! What a shader can have bound to it.

use crate::{Format, ViewDimension};

bitflags::bitflags! {
    /// A set of shader stages.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Stages: u32 {
        /// The vertex stage.
        const VERTEX = 1 << 0;
        /// The fragment stage.
        const FRAGMENT = 1 << 1;
        /// The compute stage.
        const COMPUTE = 1 << 2;
    }
}

/// The type of one binding. Each variant holds only what means something for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingType {
    /// `var<uniform>`.
    Uniform {
        /// Whether an offset can be added each time it is bound.
        dynamic: bool,
    },
    /// `var<storage>`.
    Storage {
        /// Whether it is `read_write`.
        writable: bool,
        /// Whether an offset can be added each time it is bound.
        dynamic: bool,
    },
    /// A sampled or depth texture.
    Texture {
        /// The dimension of its view.
        dimension: ViewDimension,
        /// What it yields.
        sample: SampleType,
    },
    /// A multisampled texture, which is 2D and never filtered: both float types mean the same.
    MultisampledTexture {
        /// What it yields.
        sample: SampleType,
    },
    /// A storage texture.
    StorageTexture {
        /// The dimension of its view.
        dimension: ViewDimension,
        /// Its format.
        format: Format,
        /// What the shader does with it.
        access: StorageAccess,
    },
    /// A sampler.
    Sampler(SamplerType),
}

impl BindingType {
    /// Whether a shader can write through it.
    pub fn is_writable(self) -> bool {
        match self {
            Self::Storage { writable, .. } => writable,
            Self::StorageTexture { access, .. } => access != StorageAccess::Read,
            _ => false,
        }
    }

    /// Whether it takes a dynamic offset.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::Uniform { dynamic: true } | Self::Storage { dynamic: true, .. })
    }
}

/// What sampling a texture yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SampleType {
    /// `f32`, from a format that can be filtered.
    Float,
    /// `f32`, from any float or depth format, through no filtering sampler.
    UnfilterableFloat,
    /// Depth.
    Depth,
    /// `u32`.
    Uint,
    /// `i32`.
    Sint,
}

/// Which samplers a binding takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplerType {
    /// Any that does not compare.
    Filtering,
    /// One that does not compare, and whose three filters are all nearest.
    NonFiltering,
    /// One that compares.
    Comparison,
}

/// What a shader does with a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StorageAccess {
    /// `read`.
    Read,
    /// `write`.
    Write,
    /// `read_write`.
    ReadWrite,
}

/// One binding of a group layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LayoutEntry {
    /// Its `@binding` number.
    pub binding: u32,
    /// The stages that see it.
    pub stages: Stages,
    /// Its type.
    pub ty: BindingType,
}

impl LayoutEntry {
    /// Describes a binding.
    pub fn new(binding: u32, stages: Stages, ty: BindingType) -> Self {
        Self { binding, stages, ty }
    }
}
