//! The list of deliberate faults.

macro_rules! faults {
    ($($fault:ident, $name:literal, $description:literal, $hints:expr;)+) => {
        /// One thing that a backend does wrong.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Fault {
            $($fault,)+
        }

        impl Fault {
            pub const ALL: &[Self] = &[$(Self::$fault),+];

            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub fn description(self) -> &'static str {
                [$($description),+][self as usize]
            }

            /// Text in the names of the cases to try first. It saves time, and rules no case out.
            pub fn hints(self) -> &'static [&'static str] {
                match self {
                    $(Self::$fault => &$hints,)+
                }
            }
        }
    };
}

faults! {
    DroppedBarriers, "dropped_barriers", "No barrier is recorded.", ["order::"];
    BarrierAfterTransfersOnly, "barrier_after_transfers_only",
        "A barrier waits for transfers, but not for dispatches or passes.", ["order::a_hundred", "order::"];
    LateBarrier, "late_barrier",
        "A barrier that belongs before a render pass comes after it.", ["order::a_pass", "order::"];
    EarlyFree, "early_free", "A buffer is freed once a copy from it is recorded.", ["order::a_copy"];
    EarlyCompletion, "early_completion",
        "Work counts as complete once it is submitted.", ["order::", "uniforms::frames"];
    ReversedSubmission, "reversed_submission", "The lists of one submission run in reverse.", ["order::encoders"];
    LeakedBuffers, "leaked_buffers", "No buffer is destroyed.", ["binds::repeated", "lifetime::"];
    LeakedViews, "leaked_views", "No texture view is destroyed.", ["binds::repeated", "lifetime::"];
    MissingBufferZeroing, "missing_buffer_zeroing", "Buffers are not cleared.", ["zeroing::a_new_buffer", "zeroing::"];
    MissingTextureZeroing, "missing_texture_zeroing",
        "New textures are not zeroed.", ["zeroing::an_unwritten", "zeroing::"];
    ShortClear, "short_clear", "Clearing a buffer leaves its last word.", ["order::reads", "zeroing::"];
    IgnoredWriteOffset, "ignored_write_offset",
        "An inline write goes to the start of its buffer.", ["programs::", "write"];
    IgnoredCopyOffset, "ignored_copy_offset",
        "A copy between buffers goes to the start of its destination.", ["rows::", "programs::"];
    WrongUploadPitch, "wrong_upload_pitch", "Rows are read from a buffer at half their pitch.", ["rows::"];
    WrongReadbackPitch, "wrong_readback_pitch", "Rows are written to a buffer at half their pitch.", ["rows::"];
    IgnoredTextureOrigin, "ignored_texture_origin",
        "An upload goes to the corner of its texture.", ["zeroing::writing", "rows::"];
    IgnoredCopyLayer, "ignored_copy_layer", "A copy between textures reads the first layer.", ["programs::", "copy"];
    FlippedY, "flipped_y", "Clip-space Y points down.", ["pictures::"];
    SwappedCubeFaces, "swapped_cube_faces", "Uploads swap the first two faces of a cube.", ["sampling::a_cube", "cube"];
    SrgbAsLinear, "srgb_as_linear", "An sRGB texture and its views are linear.", ["mips::srgb", "srgb"];
    SwappedRedAndBlue, "swapped_red_and_blue", "Clear colours have red and blue swapped.", ["order::"];
    IgnoredViewMip, "ignored_view_mip", "A sampled view starts at the first level.", ["mips::two_halves", "mips::"];
    IgnoredViewLayer, "ignored_view_layer", "A view of one layer shows the first.", ["reaches_only_its_level", "layer"];
    NearestFiltering, "nearest_filtering", "Every sampler takes the nearest texel.", ["a_linear_sampler", "sampling::"];
    ClampedAddressing, "clamped_addressing", "Every sampler clamps to the edge.", ["wraps", "sampling::"];
    IgnoredDynamicOffset, "ignored_dynamic_offset", "Dynamic offsets are all 0.", ["uniforms::"];
    IgnoredBindingOffset, "ignored_binding_offset",
        "A buffer binding starts at the buffer's first byte.", ["compute::a_bound"];
    StaleBindGroup, "stale_bind_group",
        "The first group that a pass binds at an index stays there.", ["binds::a_group"];
    StalePipeline, "stale_pipeline", "The first pipeline of a render pass stays set.", ["uniforms::a_value", "binds::"];
    IgnoredImmediates, "ignored_immediates", "Immediate data is all zeros.", ["stages::immediates", "immediate"];
    IgnoredVertexOffset, "ignored_vertex_offset", "A vertex buffer is bound from its first byte.", ["binds::another"];
    IgnoredIndexOffset, "ignored_index_offset",
        "An index buffer is bound from its first byte.", ["vertex_input::indices_choose", "programs::valid"];
    IgnoredBaseVertex, "ignored_base_vertex", "Indexed draws add nothing to their indices.", ["base_vertex", "index"];
    IgnoredFirstInstance, "ignored_first_instance", "Instances are numbered from 0.", ["a_first_instance_counts", "programs::valid"];
    IgnoredIndirectOffset, "ignored_indirect_offset",
        "Indirect arguments are read from the buffer's first byte.", ["indirect"];
    FlatDispatch, "flat_dispatch", "A dispatch has one layer of workgroups.", ["compute::every"];
    IgnoredScissor, "ignored_scissor", "The scissor covers the attachments.", ["uniforms::"];
    IgnoredViewport, "ignored_viewport", "The viewport covers the attachments.", ["raster::a_viewport"];
    IgnoredBlendConstant, "ignored_blend_constant", "The blend constant stays 0.", ["blending::the_constant", "blending::"];
    IgnoredStencilReference, "ignored_stencil_reference",
        "The stencil reference stays 0.", ["stencil_reference", "stencil"];
    IgnoredBlending, "ignored_blending", "Fragments replace what is there.", ["order::a_second", "blend"];
    IgnoredWriteMask, "ignored_write_mask", "Every channel is written.", ["blending::a_mask"];
    IgnoredCulling, "ignored_culling", "No face is culled.", ["cull"];
    IgnoredDepthTest, "ignored_depth_test", "The depth test always passes.", ["depth_stencil::"];
    IgnoredDepthBias, "ignored_depth_bias", "Depth has no bias.", ["bias"];
    LoadAsClear, "load_as_clear", "An attachment that should keep its texels starts as zero.", ["order::a_second"];
    MissingResolve, "missing_resolve", "Samples are not resolved.", ["raster::a_resolve", "resolve"];
}
