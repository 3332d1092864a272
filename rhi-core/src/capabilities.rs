//! What a device can do: its features and limits.

bitflags::bitflags! {
    /// Optional capabilities. A device turns on all that its adapter has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u64 {
        /// The BC1 to BC7 formats.
        const TEXTURE_BC = 1 << 0;
        /// The ETC2 and EAC formats.
        const TEXTURE_ETC2 = 1 << 1;
        /// The ASTC formats.
        const TEXTURE_ASTC = 1 << 2;
        /// The 16-bit normalised formats.
        const TEXTURE_NORM16 = 1 << 3;
        /// `Depth32FloatStencil8`.
        const DEPTH32_STENCIL8 = 1 << 4;
        /// Linear filtering of 32-bit float formats.
        const FLOAT32_FILTERABLE = 1 << 5;
        /// Clamping depth instead of clipping it.
        const DEPTH_CLAMP = 1 << 6;
        /// Blend factors that read a second fragment output.
        const DUAL_SOURCE_BLENDING = 1 << 7;
        /// `f16` in shaders.
        const SHADER_F16 = 1 << 8;
        /// Subgroup operations in compute and fragment shaders.
        const SUBGROUPS = 1 << 9;
        /// `var<immediate>` in shaders.
        const IMMEDIATES = 1 << 10;
        /// A first instance other than 0 in indirect draws.
        const INDIRECT_FIRST_INSTANCE = 1 << 11;
        /// Draws past a count in a buffer are skipped. Without it they are still made, but are empty.
        const DRAW_INDIRECT_COUNT = 1 << 12;
        /// GPU times of passes.
        const TIMESTAMPS = 1 << 13;
        /// Views of a texture in its sRGB twin format. Part of WebGPU; OpenGL lacks it.
        const TWIN_VIEWS = 1 << 14;
        /// Cube array views. Part of WebGPU; older OpenGL lacks it.
        const CUBE_ARRAYS = 1 << 15;
        /// Binding some of a texture's layers, or all in another dimension than it was made with.
        /// Part of WebGPU; OpenGL lacks it.
        const LAYER_VIEWS = 1 << 16;
        /// Multisampled textures in shaders and copies. Part of WebGPU; OpenGL lacks it.
        const MULTISAMPLED_READS = 1 << 17;
        /// 1D textures in shaders. Part of WebGPU; OpenGL lacks it.
        const BINDING_1D = 1 << 18;
        /// 3D storage textures in shaders. Part of WebGPU; OpenGL lacks it.
        const STORAGE_3D = 1 << 19;
        /// Reading a `texture_depth` type without a comparison. Part of WebGPU; OpenGL lacks it.
        const DEPTH_READS = 1 << 20;
        /// Read-only depth and stencil attachments. Part of WebGPU; OpenGL lacks it.
        const READ_ONLY_ATTACHMENTS = 1 << 21;
        /// A pipeline's sample mask, and `sample_mask` in shaders. Part of WebGPU; OpenGL lacks it.
        const SAMPLE_MASK = 1 << 22;
        /// A depth bias with a clamp. Part of WebGPU; OpenGL lacks it.
        const DEPTH_BIAS_CLAMP = 1 << 23;
        /// Flat varyings from the first vertex. Part of WebGPU; OpenGL lacks it on Windows and as ES.
        const FLAT_FIRST = 1 << 24;
        /// Storage use of a texture that has several levels. Part of WebGPU; OpenGL lacks it.
        const STORAGE_MIPS = 1 << 25;
        /// Buffers laid out other than by std140 or std430, as with `@align`, `@size` or a two-row
        /// matrix in a uniform. Part of WebGPU; OpenGL lacks it.
        const WGSL_LAYOUT = 1 << 26;
        /// Cube views of a texture whose number of layers is no multiple of six. Part of WebGPU; wgpu
        /// lacks it on Vulkan and OpenGL.
        const CUBES_AMONG_LAYERS = 1 << 27;
        /// Sampling texels that the same render pass or dispatch reads as storage. Part of WebGPU; wgpu
        /// lacks it on Vulkan and Direct3D 12.
        const SAMPLED_WITH_STORAGE = 1 << 28;
        /// A vertex stride of 0. Part of WebGPU; Vulkan's portability subset lacks it.
        const ZERO_STRIDE = 1 << 29;
        /// Loops nested over 12 deep, counting through calls. Part of WebGPU; OpenGL lacks it, since
        /// Mesa's compiler takes exponential time and memory over them.
        const DEEP_LOOPS = 1 << 30;
    }
}

impl Features {
    /// What WebGPU requires of every implementation.
    pub const PORTABLE: Self = Self::TWIN_VIEWS
        .union(Self::CUBE_ARRAYS)
        .union(Self::LAYER_VIEWS)
        .union(Self::MULTISAMPLED_READS)
        .union(Self::BINDING_1D)
        .union(Self::STORAGE_3D)
        .union(Self::DEPTH_READS)
        .union(Self::READ_ONLY_ATTACHMENTS)
        .union(Self::SAMPLE_MASK)
        .union(Self::DEPTH_BIAS_CLAMP)
        .union(Self::FLAT_FIRST)
        .union(Self::STORAGE_MIPS)
        .union(Self::WGSL_LAYOUT)
        .union(Self::CUBES_AMONG_LAYERS)
        .union(Self::SAMPLED_WITH_STORAGE)
        .union(Self::ZERO_STRIDE)
        .union(Self::DEEP_LOOPS);
}

macro_rules! limits {
    ($($(#[doc = $doc:literal])+ $name:ident: $ty:ty = $webgpu:expr, $weaker:ident $most:expr;)+) => {
        /// The sizes and counts that a device accepts. The default is WebGPU's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Limits {
            $($(#[doc = $doc])+ pub $name: $ty,)+
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $webgpu,)+ }
            }
        }

        impl Limits {
            /// The best that the core makes use of, whatever the adapter reports.
            pub const CEILING: Self = Self { $($name: $most,)+ };

            /// The limits that both `self` and `other` meet.
            pub fn intersection(&self, other: &Self) -> Self {
                Self { $($name: self.$name.$weaker(other.$name),)+ }
            }
        }
    };
}

// Each row: WebGPU's default, which of two values is the weaker, and the ceiling.
limits! {
    /// Width of a 1D texture.
    max_texture_size_1d: u32 = 8192, min 1 << 16;
    /// Width and height of a 2D texture.
    max_texture_size_2d: u32 = 8192, min 1 << 16;
    /// Each side of a 3D texture.
    max_texture_size_3d: u32 = 2048, min 1 << 14;
    /// Layers of an array texture.
    max_texture_layers: u32 = 256, min 1 << 12;
    /// Bytes in a buffer.
    max_buffer_size: u64 = 256 << 20, min 1 << 40;
    /// Bind groups in a pipeline.
    max_groups: u32 = 4, min 8;
    /// One more than the largest binding number.
    max_bindings_per_group: u32 = 1000, min 1000;
    /// Uniform buffers with dynamic offsets in a pipeline.
    max_dynamic_uniform_buffers: u32 = 8, min 8;
    /// Storage buffers with dynamic offsets in a pipeline.
    max_dynamic_storage_buffers: u32 = 4, min 4;
    /// Sampled textures in a stage.
    max_sampled_textures_per_stage: u32 = 16, min 128;
    /// Samplers in a stage.
    max_samplers_per_stage: u32 = 16, min 32;
    /// Uniform buffers in a stage.
    max_uniform_buffers_per_stage: u32 = 12, min 16;
    /// Storage buffers in a stage.
    max_storage_buffers_per_stage: u32 = 8, min 64;
    /// Storage textures in a stage.
    max_storage_textures_per_stage: u32 = 4, min 32;
    /// Bytes in a uniform binding.
    max_uniform_binding_size: u64 = 64 << 10, min 64 << 10;
    /// Bytes in a storage binding.
    max_storage_binding_size: u64 = 128 << 20, min (1 << 31) - 256;
    /// What the offset of a uniform binding is a multiple of.
    uniform_alignment: u32 = 256, max 16;
    /// What the offset of a storage binding is a multiple of.
    storage_alignment: u32 = 256, max 16;
    /// Vertex buffers in a pipeline.
    max_vertex_buffers: u32 = 8, min 16;
    /// Vertex attributes in a pipeline.
    max_vertex_attributes: u32 = 16, min 32;
    /// Bytes from one vertex to the next.
    max_vertex_stride: u32 = 2048, min 2048;
    /// Variables passed from the vertex to the fragment stage.
    max_inter_stage_variables: u32 = 16, min 28;
    /// Colour attachments of a pass.
    max_color_attachments: u32 = 8, min 8;
    /// Bytes of one sample across a pass's colour attachments.
    max_color_bytes_per_sample: u32 = 32, min 128;
    /// Bytes of workgroup memory.
    max_workgroup_storage: u32 = 16384, min 1 << 16;
    /// Invocations in a workgroup.
    max_workgroup_invocations: u32 = 256, min 1024;
    /// Width of a workgroup.
    max_workgroup_size_x: u32 = 256, min 1024;
    /// Height of a workgroup.
    max_workgroup_size_y: u32 = 256, min 1024;
    /// Depth of a workgroup.
    max_workgroup_size_z: u32 = 64, min 1024;
    /// Workgroups along each axis of a dispatch.
    max_workgroups_per_axis: u32 = 65535, min 65535;
    /// Bytes of `var<immediate>` data.
    max_immediate_size: u32 = 0, min 256;
}
