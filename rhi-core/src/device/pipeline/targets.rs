//! The formats that a pipeline draws to, and WebGPU's rules for its outputs.

use std::fmt;

use crate::backend::{Multisample, Primitive};
use crate::device::gpu::{Gpu, within};
use crate::error::{Subject, require};
use crate::reflect::EntryPoint;
use crate::{
    BlendFactor, ColorTarget, DepthBias, DepthStencil, Features, Format, FormatCaps, Limits, Result, Topology,
};

pub(crate) const MOST_COLORS: usize = Limits::CEILING.max_color_attachments as usize;

/// What must be equal in a pipeline and the pass that uses it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Targets {
    pub colors: [Option<Format>; MOST_COLORS],
    pub depth_stencil: Option<Format>,
    pub samples: u32,
}

impl Targets {
    /// Checks the number of colours and their total size.
    pub fn new(
        gpu: &Gpu,
        subject: Subject,
        colors: impl ExactSizeIterator<Item = Option<Format>>,
        depth_stencil: Option<Format>,
        samples: u32,
    ) -> Result<Self> {
        let limits = gpu.limits();
        within(
            subject,
            "the number of colour targets",
            colors.len() as u64,
            "max_color_attachments",
            limits.max_color_attachments,
        )?;
        let mut targets = Self { colors: [None; MOST_COLORS], depth_stencil, samples };
        targets.colors.iter_mut().zip(colors).for_each(|(slot, format)| *slot = format);
        let costs = targets.colors.iter().flatten().map(|format| format.attachment_cost());
        let bytes = costs.fold(0u32, |total, (alignment, size)| total.next_multiple_of(alignment) + size);
        within(
            subject,
            "the bytes of one sample",
            bytes.into(),
            "max_color_bytes_per_sample",
            limits.max_color_bytes_per_sample,
        )?;
        Ok(targets)
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |format: &Option<Format>| format.map_or("none".into(), |format| format!("{format:?}"));
        let count = self.colors.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let colors: Vec<String> = self.colors[..count].iter().map(name).collect();
        write!(f, "colours [{}], depth {} and {} samples", colors.join(", "), name(&self.depth_stencil), self.samples)
    }
}

/// A render pipeline's fixed-function state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct FixedState {
    pub primitive: Primitive,
    pub colors: Vec<Option<ColorTarget>>,
    pub depth_stencil: Option<DepthStencil>,
    pub multisample: Multisample,
}

impl FixedState {
    pub fn check(&self, gpu: &Gpu, subject: Subject, fragment: Option<&EntryPoint>) -> Result<Targets> {
        let Multisample { samples, alpha_to_coverage, .. } = self.multisample;
        require!(samples == 1 || samples == 4, SampleCount, subject, "it has {samples} samples."; "Use 1 or 4.");
        require!(self.colors.iter().any(Option::is_some) || self.depth_stencil.is_some(), InvalidPipelineState, subject,
            "it has no target."; "Add one with `color` or `depth`.");
        if self.primitive.depth_clamp {
            gpu.require_features(subject, Features::DEPTH_CLAMP, "`depth_clamp`")?;
        }
        let mut caps = FormatCaps::RENDER;
        caps.set(FormatCaps::MULTISAMPLE, samples > 1);
        for (target, location) in self.colors.iter().zip(0..) {
            if let Some(target) = target {
                self.check_color(gpu, subject, target, location, caps, fragment)?;
            }
        }
        if let Some(depth_stencil) = &self.depth_stencil {
            self.check_depth_stencil(gpu, subject, depth_stencil, caps)?;
        }

        let depth_format = self.depth_stencil.map(|state| state.format);
        if let Some(fragment) = fragment {
            require!(!fragment.writes_depth || depth_format.is_some_and(Format::has_depth), FragmentOutput, subject,
                "`{}` writes `frag_depth`, but there is no depth target.", fragment.name; "Add one with `depth`.");
            require!(self.colors.len() <= 1 || !fragment.outputs.iter().any(|output| output.second_source),
                FragmentOutput, subject, "`{}` has `@blend_src` outputs, but there are {} colour targets.", fragment.name, self.colors.len();
                "Dual-source blending has one target.");
        }
        if alpha_to_coverage {
            let first = self.colors.first().copied().flatten().map(|target| target.format);
            let has_alpha =
                first.is_some_and(|format| format.channels() == 4 && gpu.caps(format).contains(FormatCaps::BLEND));
            let writes_alpha = fragment.is_some_and(|fragment| {
                !fragment.writes_sample_mask && fragment.outputs.iter().any(|output| output.location == 0)
            });
            require!(samples > 1 && has_alpha && writes_alpha, InvalidPipelineState, subject,
                "alpha to coverage is on, with {samples} samples and a first target of {first:?}.";
                "It needs 4 samples, a first target that blends and has alpha, and a shader that writes no `sample_mask`.");
        }
        let every_sample = (1 << samples) - 1;
        if self.multisample.mask & every_sample != every_sample {
            gpu.require_features(subject, Features::SAMPLE_MASK, "a sample mask")?;
        }
        let formats = self.colors.iter().map(|target| target.map(|target| target.format));
        Targets::new(gpu, subject, formats, depth_format, samples)
    }

    fn check_color(
        &self,
        gpu: &Gpu,
        subject: Subject,
        target: &ColorTarget,
        location: u32,
        mut caps: FormatCaps,
        fragment: Option<&EntryPoint>,
    ) -> Result<()> {
        use BlendFactor::*;
        let format = target.format;
        require!(format.is_color(), InvalidPipelineState, subject, "colour target {location} is {format:?}."; "Give it to `depth`.");
        caps.set(FormatCaps::BLEND, target.blend.is_some());
        gpu.require_caps(subject, format, caps)?;
        require!(fragment.is_some(), FragmentOutput, subject, "it has a colour target but no fragment stage."; "Give it one.");
        require!(crate::Channels::all().contains(target.channels), InvalidPipelineState, subject,
            "colour target {location} has unknown channels."; "Use R, G, B and A.");

        let outputs =
            || fragment.iter().flat_map(|fragment| &fragment.outputs).filter(|output| output.location == location);
        let mut factors = target.blend.iter().flat_map(|blend| [blend.color, blend.alpha]).flat_map(|op| op.factors());
        if factors.any(|factor| matches!(factor, Src1 | OneMinusSrc1 | Src1Alpha | OneMinusSrc1Alpha)) {
            gpu.require_features(subject, Features::DUAL_SOURCE_BLENDING, "a `Src1` blend factor")?;
            require!(outputs().any(|output| output.second_source), FragmentOutput, subject,
                "colour target {location} blends with a second source that the shader does not write.";
                "Write `@location(0) @blend_src(1)`, and blend the first target.");
        }
        let Some(output) = outputs().next() else {
            require!(target.channels.is_empty(), FragmentOutput, subject,
                "colour target {location} is written, but the shader has no output at that location.";
                "Add the output, or give the target no channels.");
            return Ok(());
        };
        let reads_alpha = target.blend.iter().flat_map(|blend| blend.color.factors()).any(|factor| {
            matches!(factor, SrcAlpha | OneMinusSrcAlpha | SrcAlphaSaturated | Src1Alpha | OneMinusSrc1Alpha)
        });
        let needed = if reads_alpha { 4 } else { format.channels() };
        require!(output.kind == format.kind() && output.components >= needed, FragmentOutput, subject,
            "colour target {location} is {format:?} and needs {needed} x {:?}, but the shader writes {} x {:?}.",
            format.kind(), output.components, output.kind; "Change the output's type, or the target's format.");
        Ok(())
    }

    fn check_depth_stencil(&self, gpu: &Gpu, subject: Subject, state: &DepthStencil, caps: FormatCaps) -> Result<()> {
        let DepthStencil { format, compare, write, bias, .. } = *state;
        require!(!format.is_color(), InvalidPipelineState, subject, "the depth target is {format:?}."; "Give it to `color`.");
        gpu.require_caps(subject, format, caps)?;
        require!(format.has_depth() || (!write && compare == crate::Compare::Always), InvalidPipelineState, subject,
            "depth is tested or written, but {format:?} has none."; "Use a format with depth.");
        require!(format.has_stencil() || !state.uses_stencil(), InvalidPipelineState, subject,
            "stencil is tested or written, but {format:?} has none."; "Use a format with stencil.");
        let triangles = matches!(self.primitive.topology, Topology::Triangles | Topology::TriangleStrip(_));
        require!(bias.slope.is_finite() && bias.clamp.is_finite() && (triangles || bias == DepthBias::default()),
            InvalidPipelineState, subject, "it has {bias:?} and draws {:?}.", self.primitive.topology;
            "A bias is finite, and only for triangles.");
        if bias.clamp != 0.0 {
            gpu.require_features(subject, Features::DEPTH_BIAS_CLAMP, "a depth bias with a clamp")?;
        }
        Ok(())
    }
}
