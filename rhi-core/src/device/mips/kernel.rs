//! Assembles the shaders of mip generation, and keeps their pipelines.

use std::fmt::Write;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::schedule::{INVOCATIONS, Tiling};
use super::texel::Codec;
use super::{CALL, MipFilter, cutout};
use crate::device::lifetime::Shared;
use crate::device::pipeline::PipelineInner;
use crate::device::{ComputePipelineDesc, Device, Pipeline, RenderPipelineDesc};
use crate::{Format, Result, ViewDimension};

pub(super) const SOURCE: u32 = 0;
pub(super) const SAMPLER: u32 = 1;
/// The first of the levels that are stored to.
pub(super) const TARGETS: u32 = 2;
/// The side of a workgroup in which each invocation stores one texel.
pub(super) const STORE_SIDE: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Job {
    /// Makes several levels of a 2D texture.
    Tile { tiling: Tiling, taps: bool },
    /// Makes one level, from the one `span` above it.
    Level { span: u32 },
    /// Runs this entry point of the search for a cut-out's cuts.
    FindCut(&'static str),
    /// Copies one level, with its alpha adjusted to its cut.
    ApplyCut,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reduction {
    Average,
    Weighted,
    Min,
    Max,
}

impl From<MipFilter> for Reduction {
    fn from(filter: MipFilter) -> Self {
        match filter {
            MipFilter::Average => Self::Average,
            MipFilter::StraightAlpha | MipFilter::Cutout(_) => Self::Weighted,
            MipFilter::Min => Self::Min,
            MipFilter::Max => Self::Max,
        }
    }
}

/// All that tells one pipeline from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kernel {
    pub job: Job,
    pub reduction: Reduction,
    pub format: Format,
    /// The format of its storage textures. Without one it draws.
    pub stored: Option<Format>,
    pub dimension: ViewDimension,
}

/// The pipelines made so far. They hold no `Device`, which holds them.
#[derive(Default)]
pub(crate) struct Kernels(Mutex<HashMap<Kernel, Shared<PipelineInner>>>);

impl Kernel {
    pub fn pipeline(self, device: &Device) -> Result<Pipeline> {
        let kernels = &device.0.mips.0;
        let known = kernels.lock().get(&self).cloned();
        let inner = match known {
            Some(inner) => inner,
            // Compiling is slow, so it holds up no thread that wants another pipeline.
            None => {
                let compiled = self.compile(device)?;
                kernels.lock().entry(self).or_insert(compiled.inner).clone()
            }
        };
        Ok(Pipeline::unlisted(inner, device))
    }

    fn compile(self, device: &Device) -> Result<Pipeline> {
        let shader = device.labeled_shader("mips.wgsl", &self.wgsl())?;
        let compute = ComputePipelineDesc::new(&shader).label(CALL);
        Ok(match (self.job, self.stored) {
            (Job::FindCut(entry), _) => device.compute_pipeline(&compute.entry(entry))?.0,
            (_, Some(_)) => device.compute_pipeline(&compute)?.0,
            (_, None) => device.render_pipeline(&RenderPipelineDesc::new(&shader).label(CALL).color(self.format))?.0,
        })
    }

    fn wgsl(self) -> String {
        let mut text = self.constants() + &self.source() + include_str!("wgsl/filter.wgsl");
        let writer = match self.stored {
            Some(_) => self.targets(1) + include_str!("wgsl/store.wgsl"),
            None => include_str!("wgsl/draw.wgsl").into(),
        };
        match self.job {
            Job::Tile { tiling: Tiling { tile: [width, height], levels, even }, taps } => {
                let strip =
                    if taps { include_str!("wgsl/strip_taps.wgsl") } else { include_str!("wgsl/strip_loads.wgsl") };
                _ = writeln!(text, "const TILE = vec2u({width}, {height});");
                _ = writeln!(text, "const LEVELS = {levels}u;\nconst EVEN = {even}u;");
                text.extend([&self.targets(levels), strip, include_str!("wgsl/tile.wgsl")]);
            }
            Job::Level { span } => {
                text.extend([&format!("const SPAN = {span}u;\n"), include_str!("wgsl/level.wgsl"), &writer])
            }
            Job::FindCut(_) => text.extend([include_str!("wgsl/cut.wgsl"), include_str!("wgsl/cut_find.wgsl")]),
            Job::ApplyCut => text.extend([include_str!("wgsl/cut.wgsl"), include_str!("wgsl/cut_apply.wgsl"), &writer]),
        }
        text
    }

    fn constants(self) -> String {
        let codec = Codec::new(self.format);
        let list = |values: [u32; 4]| values.map(|value| value.to_string()).join(", ");
        let constants = [
            ("MIN", (self.reduction == Reduction::Min).to_string()),
            ("MAX", (self.reduction == Reduction::Max).to_string()),
            ("WEIGHTED", (self.reduction == Reduction::Weighted).to_string()),
            ("SRGB", self.format.is_srgb().to_string()),
            ("DRAWN", self.stored.is_none().to_string()),
            ("VOLUME", (self.dimension == ViewDimension::D3).to_string()),
            ("STEPS", format!("vec4f({})", list(codec.steps()))),
            ("SPARE_BITS", format!("vec4u({})", list(codec.spare_bits()))),
            ("INVOCATIONS", format!("{INVOCATIONS}u")),
            ("STORE_SIDE", format!("{STORE_SIDE}u")),
            ("RUN", format!("{}u", cutout::RUN)),
        ];
        constants.map(|(name, value)| format!("const {name} = {value};\n")).concat()
    }

    /// Declares the source, with `extent`, `fetch` and `tap` to read it. In `at`, z is the layer or slice.
    fn source(self) -> String {
        const SIZE: &str = "vec3u(textureDimensions(source), 1)";
        let (ty, extent, fetch, tap) = match self.dimension {
            ViewDimension::D1 | ViewDimension::D2 => ("2d", SIZE, "textureLoad(source, at.xy, level)", Some("at")),
            ViewDimension::D2Array => ("2d_array", SIZE, "textureLoad(source, at.xy, at.z, level)", Some("at, layer")),
            ViewDimension::D3 => ("3d", "textureDimensions(source)", "textureLoad(source, at, level)", None),
            ViewDimension::Cube => {
                ("cube", SIZE, "textureSampleLevel(source, reader, direction(at, level), f32(level))", None)
            }
            ViewDimension::CubeArray => {
                let fetch = "textureSampleLevel(source, reader, direction(at, level), at.z / 6, f32(level))";
                ("cube_array", SIZE, fetch, None)
            }
        };
        let tap = tap.map_or(String::new(), |place| {
            format!(
                "fn tap(at: vec2f, layer: u32) -> vec4f {{ return textureSampleLevel(source, reader, {place}, 0); }}"
            )
        });
        let cube = if self.samples_cube() { include_str!("wgsl/cube.wgsl") } else { "" };
        format!(
            "@group(0) @binding({SOURCE}) var source: texture_{ty}<f32>;
            @group(0) @binding({SAMPLER}) var reader: sampler;
            fn extent() -> vec3u {{ return {extent}; }}
            fn fetch(at: vec3u, level: u32) -> vec4f {{ return {fetch}; }}
            {tap}\n{cube}"
        )
    }

    /// Declares `level1` and up as storage textures, with `store` to write them.
    fn targets(self, count: u32) -> String {
        let format = format!("{:?}", self.stored.unwrap_or(self.format)).to_lowercase();
        let (ty, place) = match self.dimension {
            ViewDimension::D2 => ("2d", "at.xy"),
            ViewDimension::D3 => ("3d", "at"),
            _ => ("2d_array", "at.xy, at.z"),
        };
        let (mut text, mut stores) = (String::new(), String::new());
        for (level, binding) in (1..=count).zip(TARGETS..) {
            _ = writeln!(
                text,
                "@group(0) @binding({binding}) var level{level}: texture_storage_{ty}<{format}, write>;"
            );
            _ = writeln!(stores, "if level == {level} {{ textureStore(level{level}, {place}, value); }}");
        }
        format!("{text}fn store(level: u32, at: vec3u, value: vec4f) {{\n{stores}}}\n")
    }

    pub fn samples_cube(self) -> bool {
        matches!(self.dimension, ViewDimension::Cube | ViewDimension::CubeArray)
    }
}
