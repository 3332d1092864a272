//! The dispatches and draws that make one texture's levels.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::kernel::{Job, Kernel, Reduction, SAMPLER, SOURCE, STORE_SIDE, TARGETS};
use super::route::has_true_views;
use super::schedule::{Dispatch, MOST_HALVINGS, TAPS_FROM, schedule};
use super::{CALL, MipDesc, MipFilter, Route, require_averageable};
use crate::backend::ViewInfo;
use crate::device::group::Owner;
use crate::device::lifetime::Shared;
use crate::device::pipeline::PipelineInner;
use crate::device::texture::TextureInner;
use crate::device::view::View;
use crate::device::{BindGroup, Buffer, ComputePipeline, Device, Encoder, Pipeline, RenderPassDesc, RenderPipeline};
use crate::device::{Texture, TextureView};
use crate::error::{Subject, error, require};
use crate::hazard::Listing;
use crate::{
    AdapterKind, Aspect, Color, Dimension, Encoding, Format, FormatCaps, Result, SamplerDesc, TextureUsage,
    ViewDimension,
};

/// Everything that one texture's levels need. It holds no `Device`, so it can wait
/// in the device's batch of new resources.
pub(crate) struct Chain(SmallVec<[Step; 3]>);

#[derive(Clone)]
pub(super) struct Step {
    pipeline: Shared<PipelineInner>,
    group: BindGroup,
    command: Command,
}

#[derive(Clone)]
pub(super) enum Command {
    Dispatch([u32; 3]),
    /// A pass on each layer or slice of one level.
    Draw(Shared<TextureInner>, Vec<Arc<View>>),
}

/// A level of a texture.
pub(super) type Level<'a> = (&'a Texture, u32);

/// Collects the steps of a chain. Every texture that it is given is the user's, or a scratch one
/// like it, with the levels that are named.
pub(super) struct Builder<'a> {
    pub device: &'a Device,
    pub steps: SmallVec<[Step; 3]>,
    route: Route,
    format: Format,
    /// How the shaders address the texture.
    dimension: ViewDimension,
}

impl Chain {
    pub fn new(texture: &Texture, desc: &MipDesc) -> Result<Self> {
        let (device, shape, subject) = (texture.device(), texture.shape(), Subject(CALL, texture.label()));
        let (gpu, format, mips) = (device.gpu(), shape.format, shape.mip_count);
        require_averageable(subject, shape)?;
        let filter = desc.filter.unwrap_or(texture.inner.mip_filter);
        filter.check(subject)?;
        let levels = desc.mips.clone().unwrap_or(1..mips);
        require!(0 < levels.start && levels.start <= levels.end && levels.end <= mips, OutOfBounds, subject,
            "levels {levels:?} were asked for, but the texture has {mips}.";
            "Name the levels to write, within 1..{mips}. They are made from the one before them.");
        if levels.is_empty() {
            return Ok(Self(SmallVec::new()));
        }
        let route = Route::of(gpu, format).ok_or_else(|| {
            error!(FormatUnsupported, subject, "this device cannot write the levels of {format:?}.";
                "Make them on the CPU, with `Device::texture_from` or `mip_chain`, or use a format that can be drawn to.")
        })?;

        let needed = route.usage() | crate::TextureUsage::SAMPLED;
        require!(texture.inner.native_usage.contains(needed), MissingUsage, subject,
            "the texture was imported with {:?}, and this needs {needed:?}.", texture.inner.native_usage;
            "Add that usage, or copy it to a texture that this device made.");

        let dimension = match texture.inner.view_dimension {
            ViewDimension::Cube | ViewDimension::CubeArray if has_true_views(gpu) => ViewDimension::D2Array,
            dimension => dimension,
        };
        let mut builder = Builder { device, steps: SmallVec::new(), route, format, dimension };
        match filter.for_format(format) {
            MipFilter::Cutout(threshold) => builder.cut_out(texture, levels, threshold)?,
            filter => builder.reduce((texture, levels.start - 1), texture, levels, filter.into())?,
        }
        Ok(Self(builder.steps))
    }

    /// As [`Chain::new`], but a texture keeps its whole chain, since a target needs it every frame.
    /// A cut-out's is not kept: it has scratch memory, and runs once.
    pub fn kept(texture: &Texture, desc: &MipDesc) -> Result<Arc<Self>> {
        let is_whole = desc.filter.is_none() && desc.mips.is_none();
        if !is_whole || matches!(texture.inner.mip_filter, MipFilter::Cutout(_)) {
            return Self::new(texture, desc).map(Arc::new);
        }
        if let Some(chain) = texture.owner.mips.get() {
            return Ok(chain.clone());
        }
        let chain = Arc::new(Self::new(texture, desc)?);
        Ok(texture.owner.mips.get_or_init(|| chain).clone())
    }

    /// Records the first step of every chain, then the second, so that they share their barriers.
    /// A failure is a pass's, so it spoils the encoder and no part of a chain runs.
    pub fn record<'a>(chains: impl Iterator<Item = &'a Self> + Clone, encoder: &mut Encoder) -> Result<()> {
        let longest = chains.clone().map(|chain| chain.0.len()).max().unwrap_or(0);
        let mut stages = (0..longest).flat_map(|index| chains.clone().filter_map(move |chain| chain.0.get(index)));
        Self::record_steps(&mut stages, encoder)
    }

    fn record_steps(steps: &mut dyn Iterator<Item = &Step>, encoder: &mut Encoder) -> Result<()> {
        let device = encoder.device().clone();
        let pipeline = |step: &Step| Pipeline::unlisted(step.pipeline.clone(), &device);
        let mut steps = steps.peekable();
        while let Some(step) = steps.peek() {
            if let Command::Draw(texture, views) = &step.command {
                let texture = Texture { inner: texture.clone(), owner: Owner::new(&device) };
                let pipeline = RenderPipeline(pipeline(step));
                for (view, z) in views.iter().zip(0..) {
                    let target = TextureView { texture: texture.clone(), inner: view.clone() };
                    let mut pass = encoder.render(RenderPassDesc::from(target.cleared(Color::TRANSPARENT)).label(CALL));
                    pass.listing = Listing::Complete;
                    pass.pipeline(&pipeline).group(&step.group).draw(3 * z..3 * z + 3);
                    pass.end()?;
                }
                steps.next();
            } else {
                let mut pass = encoder.labeled_compute(CALL);
                pass.listing = Listing::Complete;
                while let Some(step @ &&Step { command: Command::Dispatch([x, y, z]), .. }) = steps.peek() {
                    pass.pipeline(&ComputePipeline(pipeline(step))).group(&step.group).dispatch(x, y, z);
                    steps.next();
                }
                pass.end()?;
            }
        }
        Ok(())
    }
}

impl Builder<'_> {
    /// Makes `levels` of `target`, the first from `source` and each other from the one before.
    pub fn reduce(&mut self, source: Level, target: &Texture, levels: Range<u32>, reduction: Reduction) -> Result<()> {
        let above = |level: u32| if level == levels.start { source } else { (target, level - 1) };
        // SwiftShader takes seconds to compile each tile shader, for its barriers. Mesa's rasteriser does not.
        let adapter = self.device.adapter();
        let avoids_tiles = adapter.kind == AdapterKind::Software && !adapter.name.contains("llvmpipe");
        if self.route == Route::Draw || self.dimension == ViewDimension::D3 || avoids_tiles {
            return self.reduce_singly(source, target, levels, reduction);
        }

        let [width, height, layers] = source.0.shape().mip_size(source.1);
        let mut taps = reduction == Reduction::Average
            && (width | height) % 2 == 0
            && u64::from(width) * u64::from(height) >= TAPS_FROM
            && self.filters_well();
        let (mut level, most) = (levels.start, self.device.limits().max_storage_textures_per_stage);
        for Dispatch { tiling, groups: [x, y] } in schedule([width, height], layers, levels.len() as u32, most) {
            let job = Job::Tile { tiling, taps: std::mem::take(&mut taps) };
            let stored = (level..level + tiling.levels).map(|level| self.storage((target, level)));
            let stored: SmallVec<[_; 6]> = stored.collect::<Result<_>>()?;
            let read = self.sampled(above(level), 1)?;
            self.push(self.kernel(job, reduction), &read, &stored, &[], Command::Dispatch([x, y, layers]))?;
            level += tiling.levels;
        }
        Ok(())
    }

    /// Makes one level a step. Were each read from the one before, their rounding would add up.
    /// So all but the first, which is the costly one, are read from as far up as is cheap.
    fn reduce_singly(
        &mut self,
        source: Level,
        target: &Texture,
        levels: Range<u32>,
        reduction: Reduction,
    ) -> Result<()> {
        let axes = if self.dimension == ViewDimension::D3 { 3 } else { 2 };
        let (mut from, mut span) = (source, 0);
        for level in levels.clone() {
            span += 1;
            self.write_level(self.kernel(Job::Level { span }, reduction), from, (target, level), &[])?;
            let shrinking = from.0.shape().mip_size(from.1)[..axes].iter().filter(|side| **side > 1).count() as u32;
            if level == levels.start || (span + 1) * shrinking > MOST_HALVINGS {
                (from, span) = ((target, level), 0);
            }
        }
        Ok(())
    }

    /// Whether a sampler's blend is as precise as the format. It may keep only 8 bits or a half float.
    fn filters_well(&self) -> bool {
        let bits = 8 * self.format.block_bytes() / self.format.channels();
        self.device.format_caps(self.format).contains(FormatCaps::FILTER)
            && self.format != Format::Rgb10a2Unorm
            && bits <= if self.format.encoding() == Encoding::Float { 16 } else { 8 }
    }

    pub fn kernel(&self, job: Job, reduction: Reduction) -> Kernel {
        let stored = if let Route::Store(stored) = self.route { Some(stored) } else { None };
        Kernel { job, reduction, format: self.format, stored, dimension: self.dimension }
    }

    /// Writes one level with a kernel that gives one texel at a time.
    pub fn write_level(&mut self, kernel: Kernel, from: Level, to: Level, buffers: &[(u32, &Buffer)]) -> Result<()> {
        let (source, [width, height, depth]) = (self.sampled(from, 1)?, to.0.shape().mip_size(to.1));
        if self.route == Route::Draw {
            let slice = |z| self.view(to, 1, self.format, ViewDimension::D2, Some(z), TextureUsage::RENDER);
            let views = (0..depth).map(|z| slice(z).map(|view| view.inner)).collect::<Result<_>>()?;
            self.push(kernel, &source, &[], buffers, Command::Draw(to.0.inner.clone(), views))
        } else {
            let groups = [width.div_ceil(STORE_SIDE), height.div_ceil(STORE_SIDE), depth];
            self.push(kernel, &source, &[self.storage(to)?], buffers, Command::Dispatch(groups))
        }
    }

    pub fn push(
        &mut self,
        kernel: Kernel,
        source: &TextureView,
        targets: &[TextureView],
        buffers: &[(u32, &Buffer)],
        command: Command,
    ) -> Result<()> {
        let pipeline = kernel.pipeline(self.device)?;
        let sampler = match kernel.job {
            Job::Tile { taps: true, .. } => Some(self.device.sampler(&SamplerDesc::linear())?),
            _ if kernel.samples_cube() => Some(self.device.sampler(&SamplerDesc::nearest())?),
            _ => None,
        };
        let mut group = pipeline.group(0);
        group.bind(SOURCE, source);
        if let Some(sampler) = &sampler {
            group.bind(SAMPLER, sampler);
        }
        for (target, binding) in targets.iter().zip(TARGETS..) {
            group.bind(binding, target);
        }
        for &(binding, buffer) in buffers {
            group.bind(binding, buffer);
        }
        self.steps.push(Step { pipeline: pipeline.inner.clone(), group: group.build()?, command });
        Ok(())
    }

    pub fn sampled(&self, first: Level, count: u32) -> Result<TextureView> {
        self.view(first, count, self.format, self.dimension, None, TextureUsage::SAMPLED)
    }

    fn storage(&self, level: Level) -> Result<TextureView> {
        let Route::Store(format) = self.route else { unreachable!("only dispatches store") };
        self.view(level, 1, format, self.dimension, None, TextureUsage::STORAGE)
    }

    /// A view that passes list, whatever the user's usage. Without `layer`, it has them all.
    fn view(
        &self,
        (texture, first): Level,
        count: u32,
        format: Format,
        dimension: ViewDimension,
        layer: Option<u32>,
        usage: TextureUsage,
    ) -> Result<TextureView> {
        debug_assert!(first + count <= texture.shape().mip_count && texture.shape().dimension != Dimension::D1);
        let layers = layer.map_or(0..texture.shape().layer_count(), |layer| layer..layer + 1);
        let info = ViewInfo { format, dimension, aspect: Aspect::All, mips: first..first + count, layers, usage };
        // SAFETY: the texture has these levels and layers, and `Route::equip` gave it this usage and format.
        let inner = unsafe { texture.inner.native_view(self.device.gpu(), info, true) }?;
        Ok(TextureView { texture: texture.clone(), inner })
    }
}
