//! The stable names of everything that can be refused.

macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $rule:ident,)+) => {
        /// Why a call was refused. These names are stable; the text of an [`Error`](crate::Error) is not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $doc])+ $rule,)+
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$rule),+];
        }
    };
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

rules! {
    // The machine.
    /// No driver is installed, or no adapter is usable or matches the options.
    NoAdapter,
    /// Driver validation was asked for, but its layer is not installed.
    NoValidationLayer,
    /// Host or GPU memory ran out. The device stays usable.
    OutOfMemory,
    /// The GPU was reset or removed. Open a new device.
    DeviceLost,
    /// The driver failed a call that broke no rule.
    Driver,
    /// The device lacks a feature that the call needs.
    MissingFeature,
    /// A size or count is past one of the device's limits.
    LimitExceeded,
    /// An object belongs to another device.
    ForeignObject,
    /// A file cannot be read or written.
    Io,
    /// A window gives no handle, or the adapter cannot present to it.
    UnusableWindow,

    // Shaders.
    /// A shader does not parse or validate.
    InvalidShader,
    /// A shader is past the limits on source size or nesting.
    ShaderTooLarge,
    /// No entry point, or more than one, fits the stage and name.
    EntryPoint,
    /// An entry point uses two variables at one group and binding.
    BindingCollision,
    /// A vertex stage uses writable storage.
    VertexStageWrites,
    /// An override is unknown, has no value or cannot hold the value given.
    Override,

    // Packing.
    /// A path names no field.
    UnknownField,
    /// A value's type or length is not that of its field.
    FieldType,
    /// A type cannot be laid out under the chosen rules.
    InvalidLayout,

    // Resources.
    /// A size is zero, overflows or does not suit the dimension or format.
    InvalidSize,
    /// A resource was made without the usage that the call needs, or with none.
    MissingUsage,
    /// A format cannot be used that way on this device.
    FormatUnsupported,
    /// A sample count is unsupported, or does not suit the call.
    SampleCount,
    /// A range of bytes, texels, levels or layers lies outside its resource.
    OutOfBounds,
    /// An offset, size or pitch is not a multiple of the required alignment.
    Misaligned,
    /// A view's dimension, format or aspect does not suit its texture or its use.
    InvalidView,
    /// A sampler's settings contradict each other.
    InvalidSampler,
    /// A mip filter's threshold is out of range.
    InvalidMipFilter,

    // Transfers.
    /// A slice is too short or too long for what it is written to or read from.
    DataSize,
    /// A row pitch is shorter than a row, or an image has too few rows.
    Pitch,
    /// A copy's two sides overlap or differ in size or format, or its aspect cannot be copied.
    InvalidCopy,
    /// A readback is asked for before its encoder is submitted.
    NotSubmitted,
    /// An image or KTX2 file is cut off, damaged or of an unknown kind.
    InvalidFile,

    // Layouts and bind groups.
    /// A name or number is not a binding of the shader or layout.
    UnknownBinding,
    /// A binding has no resource.
    MissingBinding,
    /// A binding was given twice.
    DuplicateBinding,
    /// A resource is not of the type that its binding declares.
    BindingType,
    /// A bound buffer range is smaller than the shader's type.
    BindingSize,
    /// A texture that cannot be filtered meets a filtering sampler.
    Unfilterable,
    /// An explicit layout does not cover what the shader uses.
    LayoutMismatch,
    /// The dynamic offsets given are not one for each dynamic binding.
    DynamicOffsetCount,

    // Pipelines.
    /// Vertex buffers do not supply the shader's inputs.
    VertexLayout,
    /// The fragment stage reads something that the vertex stage does not write.
    StageInterface,
    /// Fragment outputs do not suit the colour or depth targets.
    FragmentOutput,
    /// A pipeline's fixed-function settings contradict each other.
    InvalidPipelineState,

    // Passes.
    /// A pass has no attachment, or its attachments differ in size or do not suit their role.
    InvalidAttachment,
    /// A pipeline's targets are not those of the pass.
    TargetMismatch,
    /// A draw or dispatch has no pipeline.
    MissingPipeline,
    /// A draw lacks a vertex or index buffer, or has indices of the wrong format.
    MissingBuffer,
    /// A draw reads past the end of a vertex or index buffer.
    DrawRange,
    /// A viewport, scissor, clear value or immediate is out of range.
    InvalidPassState,
    /// One render pass or dispatch writes a resource and also uses it another way.
    UsageConflict,
    /// An occlusion query has no buffer for its result, or is not ended exactly once.
    OcclusionQuery,
    /// A pass was leaked instead of ended.
    UnfinishedPass,
    /// An encoder is given a command after `finish`.
    EncoderFinished,
    /// Debug groups are popped more or fewer times than they are pushed.
    DebugGroup,
}
