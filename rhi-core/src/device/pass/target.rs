//! A render pass's attachments, checked under WebGPU's rules.

use std::sync::Arc;

use smallvec::SmallVec;

use super::attachment::{Attachment, Color, RenderPassDesc, Start, Target};
use super::binder::usage_conflict;
use crate::backend::{AttachmentsInfo, ColorInfo, DepthStencilInfo, Ops, PassInfo, RawView};
use crate::device::ViewDesc;
use crate::device::gpu::Gpu;
use crate::device::pipeline::{Targets, without_trailing_gaps};
use crate::device::view::View;
use crate::error::{Named, Subject, require};
use crate::hazard::{Access, Role, Scope, Span};
use crate::{Aspect, Dimension, Encoding, Format, FormatCaps, Result, TextureUsage, ViewDimension};

#[derive(Clone, Default)]
pub(super) struct Framebuffer {
    pub size: [u32; 2],
    pub targets: Targets,
    colors: SmallVec<[Option<ColorInfo>; 2]>,
    depth_stencil: Option<DepthStencilInfo>,
    /// The views of transient textures among them.
    transient: SmallVec<[RawView; 2]>,
}

/// An attachment's width and height, and its sample count.
type Extent = ([u32; 2], u32);

fn named(target: Target<'_>) -> Named<'_> {
    Named("texture", target.texture().label())
}

/// Checks attachments one by one against the first.
struct Checker<'a> {
    gpu: &'a Gpu,
    subject: Subject<'a>,
    scope: &'a mut Scope,
    first: Option<Extent>,
    transient: &'a mut SmallVec<[RawView; 2]>,
}

impl Framebuffer {
    /// Checks a description, adds its attachments to `scope`, and takes them. It has none so far.
    pub fn attach(&mut self, gpu: &Gpu, desc: &RenderPassDesc, scope: &mut Scope) -> Result<()> {
        let subject = Subject("render pass", desc.label);
        let mut checker = Checker { gpu, subject, scope, first: None, transient: &mut self.transient };
        for color in without_trailing_gaps(&desc.colors) {
            self.colors.push(color.as_ref().map(|color| checker.color(color)).transpose()?);
        }
        if let Some(attachment) = &desc.depth_stencil {
            self.depth_stencil = Some(checker.depth_stencil(attachment)?);
        }
        require!(checker.first.is_some(), InvalidAttachment, subject, "it has no attachment."; "Add one with `color` or `depth`.");
        let (size, samples) = checker.first.unwrap_or_default();
        let formats = self.colors.iter().map(|color| color.as_ref().map(|color| color.format));
        self.targets = Targets::new(gpu, subject, formats, self.depth_stencil.map(|info| info.format), samples)?;
        self.size = size;
        Ok(())
    }

    pub fn info<'a>(&'a self, label: &'a str) -> PassInfo<'a> {
        PassInfo::render(
            label,
            AttachmentsInfo { size: self.size, colors: &self.colors, depth_stencil: self.depth_stencil },
        )
    }

    /// Stands for the attachments of any pass that has these targets.
    pub fn unattached(targets: Targets) -> Self {
        Self { targets, ..Self::default() }
    }

    /// Checks that a pipeline or bundle can draw here. `writes` is of depth, then stencil.
    #[inline]
    pub fn require_suited(&self, subject: Subject, what: &str, targets: &Targets, writes: [bool; 2]) -> Result<()> {
        require!(*targets == self.targets, TargetMismatch, subject,
            "the {what} is for {targets}, but the pass has {}.", self.targets;
            "Make the {what} with the formats and samples of the pass's attachments.");
        let read_only = self.depth_stencil.map_or([false; 2], |info| [info.depth.is_none(), info.stencil.is_none()]);
        require!(!(writes[0] && read_only[0] || writes[1] && read_only[1]), TargetMismatch, subject,
            "the {what} writes depth or stencil that is read-only in the pass.";
            "Turn its writes off, or make the attachment writable.");
        Ok(())
    }

    pub fn has_transient(&self) -> bool {
        !self.transient.is_empty()
    }

    pub fn resolves(&self) -> bool {
        self.colors.iter().flatten().any(|color| color.resolve.is_some())
    }

    /// Whether the last native pass ends in another way than the ones before it.
    pub fn has_ending(&self) -> bool {
        self.resolves() || self.discards()
    }

    fn discards(&self) -> bool {
        let stores = |info: &DepthStencilInfo| {
            info.depth.is_none_or(|ops| ops.store) && info.stencil.is_none_or(|ops| ops.store)
        };
        !(self.colors.iter().flatten().all(|color| color.ops.store) && self.depth_stencil.iter().all(stores))
    }

    /// The attachments of one native pass: only the first clears, and only the last resolves and discards.
    pub fn segment(&self, resumed: bool, is_last: bool) -> Self {
        fn adjust<T>(ops: Ops<T>, resumed: bool, is_last: bool) -> Ops<T> {
            Ops { clear: ops.clear.filter(|_| !resumed), store: ops.store || !is_last }
        }
        let mut segment = self.clone();
        for color in segment.colors.iter_mut().flatten() {
            (color.ops, color.resolve) = (adjust(color.ops, resumed, is_last), color.resolve.filter(|_| is_last));
        }
        if let Some(info) = &mut segment.depth_stencil {
            info.depth = info.depth.map(|ops| adjust(ops, resumed, is_last));
            info.stencil = info.stencil.map(|ops| adjust(ops, resumed, is_last));
        }
        segment
    }

    /// The attachments that are discarded, set to be cleared to zero and stored.
    pub fn discarded(&self, with_transient: bool) -> Option<Self> {
        if !self.discards() {
            return None;
        }
        let counts = |view: RawView| with_transient || !self.transient.contains(&view);
        fn zeroed<T: Default>(ops: Ops<T>) -> Option<Ops<T>> {
            (!ops.store).then(|| Ops { clear: Some(T::default()), store: true })
        }
        let colors = self.colors.iter().flatten().filter(|color| counts(color.view));
        let colors: SmallVec<_> = colors
            .filter_map(|color| Some(Some(ColorInfo { ops: zeroed(color.ops)?, resolve: None, ..*color })))
            .collect();
        let depth_stencil = self
            .depth_stencil
            .filter(|info| counts(info.view))
            .map(|info| DepthStencilInfo {
                depth: info.depth.and_then(zeroed),
                stencil: info.stencil.and_then(zeroed),
                ..info
            })
            .filter(|info| info.depth.is_some() || info.stencil.is_some());
        (!colors.is_empty() || depth_stencil.is_some()).then_some(Self {
            colors,
            depth_stencil,
            transient: SmallVec::new(),
            ..*self
        })
    }
}

impl Checker<'_> {
    /// The view of a target, with its size and sample count.
    fn view(&self, target: Target) -> Result<(Arc<View>, Extent)> {
        let texture = &*target.texture().inner;
        self.gpu.require_own(self.subject.0, texture.device, &texture.label)?;
        let view = match target {
            Target::Texture(_) => {
                texture.require_usage(self.subject, TextureUsage::RENDER)?;
                texture.view(self.gpu, &ViewDesc::new().mip(0))?
            }
            Target::View(view) => view.inner.clone(),
        };
        let info = &view.info;
        if !info.usage.contains(TextureUsage::RENDER) {
            texture.require_usage(self.subject, TextureUsage::RENDER)?;
        }
        require!(info.usage.contains(TextureUsage::RENDER) && info.dimension == ViewDimension::D2 && info.mips.len() == 1 && info.aspect == Aspect::All,
            InvalidAttachment, self.subject,
            "{} is given as a {:?} view of levels {:?} and aspect {:?}.", named(target), info.dimension, info.mips, info.aspect;
            "Draw to a 2D view of one level with all aspects: `view(&ViewDesc::new().layer(0).mip(0))`.");
        self.gpu.require_caps(self.subject, info.format, FormatCaps::RENDER)?;
        let [width, height, _] = texture.shape.mip_size(info.mips.start);
        Ok((view, ([width, height], texture.shape.samples)))
    }

    fn attached(&mut self, target: Target) -> Result<Arc<View>> {
        let (view, (size, samples)) = self.view(target)?;
        let (first_size, first_samples) = *self.first.get_or_insert((size, samples));
        let named = named(target);
        require!(size == first_size, InvalidAttachment, self.subject,
            "{named} is {size:?}, but the first attachment is {first_size:?}."; "Give all attachments one size.");
        require!(samples == first_samples, SampleCount, self.subject,
            "{named} has {samples} samples, but the first attachment has {first_samples}."; "Give all attachments one count.");
        if target.is_transient() {
            self.transient.push(view.raw);
        }
        Ok(view)
    }

    fn add(&mut self, target: Target, view: &View, aspect: Aspect, role: Role) -> Result<()> {
        let span = Span::texels(view.info.format, aspect, view.info.mips.clone(), view.info.layers.clone());
        let added = self.scope.add(Access { span, role, ..view.read });
        added.map_err(|earlier| usage_conflict(self.subject.0, target.texture().label(), earlier, role))
    }

    fn color(&mut self, attachment: &Attachment) -> Result<ColorInfo> {
        let Attachment { target, color, depth, stencil, store, resolve } = *attachment;
        let (view, named, format) = (self.attached(target)?, named(target), target.format());
        require!(format.is_color(), InvalidAttachment, self.subject,
            "{named} is {format:?}, but is given as colour."; "Give it to `depth`, or second in a pair.");
        require!(depth == Start::Load && stencil == Start::Load, InvalidAttachment, self.subject,
            "{named} is {format:?}, but has settings for depth or stencil."; "Start it with `cleared` or `loaded`.");
        if let Some(Color(channels)) = color {
            require!(holds(format, channels), InvalidPassState, self.subject,
                "{named} is {format:?}, which cannot be cleared to {channels:?}."; "Use finite values, and whole ones in range for integers.");
        }
        self.add(target, &view, Aspect::All, Role::Attachment)?;

        let resolve = resolve.map(|into| {
            let (resolved, shape) = self.view(into)?;
            let (size, samples) = self.first.unwrap_or_default();
            require!(samples > 1 && shape.1 == 1, SampleCount, self.subject,
                "{named} has {samples} samples and resolves into a texture with {}.", shape.1; "Resolve from 4 samples into 1.");
            require!(shape.0 == size && into.format() == format, InvalidAttachment, self.subject,
                "{named} is {size:?} {format:?}, but resolves into {:?} {:?}.", shape.0, into.format(); "Give both one size and format.");
            require!(!into.is_transient(), InvalidAttachment, self.subject,
                "{named} resolves into {}, which is transient.", Named("texture", into.texture().label()); "Resolve into a texture that is kept.");
            require!(into.texture().shape().dimension == Dimension::D2, InvalidAttachment, self.subject,
                "{named} resolves into a slice of a volume."; "Resolve into a 2D texture, and copy that to the slice.");
            self.gpu.require_caps(self.subject, format, FormatCaps::RESOLVE)?;
            self.add(into, &resolved, Aspect::All, Role::Attachment).map(|()| resolved.raw)
        });
        let ops = ops(target, color.map(|color| color.0), store);
        Ok(ColorInfo { view: view.raw, format, ops, resolve: resolve.transpose()? })
    }

    fn depth_stencil(&mut self, attachment: &Attachment) -> Result<DepthStencilInfo> {
        let Attachment { target, color, depth, stencil, store, resolve } = *attachment;
        let (view, named, format) = (self.attached(target)?, named(target), target.format());
        require!(!format.is_color(), InvalidAttachment, self.subject,
            "{named} is {format:?}, but is given as depth."; "Give it to `color`, or first in a pair.");
        require!(color.is_none(), InvalidAttachment, self.subject,
            "{named} is {format:?}, but is cleared to a colour."; "Use `cleared_depth` or `cleared_stencil`.");
        require!(resolve.is_none(), InvalidAttachment, self.subject,
            "{named} is {format:?}, and only colour can be resolved."; "Read its samples in a shader instead.");
        if let Start::Clear(depth) = depth {
            require!((0.0..=1.0).contains(&depth), InvalidPassState, self.subject,
                "{named} is cleared to a depth of {depth}."; "Use 0 to 1.");
        }
        let depth = self.aspect(target, &view, Aspect::Depth, depth, store)?;
        let stencil = self.aspect(target, &view, Aspect::Stencil, stencil, store)?;
        Ok(DepthStencilInfo { view: view.raw, format, depth, stencil })
    }

    fn aspect<T: Default>(
        &mut self,
        target: Target,
        view: &View,
        aspect: Aspect,
        start: Start<T>,
        store: bool,
    ) -> Result<Option<Ops<T>>> {
        let format = target.format();
        if !format.has(aspect) {
            require!(!matches!(start, Start::Clear(_)), InvalidAttachment, self.subject,
                "the {aspect:?} of {} is cleared, but {format:?} has none.", named(target); "Leave that clear out.");
            return Ok(None);
        }
        let ops = match start {
            Start::Load => Some(ops(target, None, store)),
            Start::Clear(value) => Some(ops(target, Some(value), store)),
            Start::ReadOnly => None,
        };
        require!(ops.is_some() || !target.is_transient(), InvalidAttachment, self.subject,
            "{:?} is transient, so it holds no {aspect:?} to read.", target.texture().label(); "Clear it, or use a texture that is kept.");
        if ops.is_none() {
            self.gpu.require_features(
                self.subject,
                crate::Features::READ_ONLY_ATTACHMENTS,
                "a read-only attachment",
            )?;
        }
        self.add(target, view, aspect, if ops.is_some() { Role::Attachment } else { Role::Read })?;
        Ok(ops)
    }
}

/// How an aspect starts and ends. A transient one is never loaded or kept, so it needs no zeroing.
fn ops<T: Default>(target: Target, clear: Option<T>, store: bool) -> Ops<T> {
    if target.is_transient() {
        Ops { clear: Some(clear.unwrap_or_default()), store: false }
    } else {
        Ops { clear, store }
    }
}

/// Whether `format` can be cleared to these values.
fn holds(format: Format, channels: [f64; 4]) -> bool {
    channels.into_iter().zip(0..format.channels()).all(|(value, channel)| {
        let count = || match format {
            Format::Rgb10a2Uint => [1024.0, 1024.0, 1024.0, 4.0][channel as usize],
            _ => f64::from(format.block_bytes() * 8 / format.channels()).exp2(),
        };
        match format.encoding() {
            Encoding::Uint => value.fract() == 0.0 && (0.0..count()).contains(&value),
            Encoding::Sint => value.fract() == 0.0 && (-count() / 2.0..count() / 2.0).contains(&value),
            _ => (value as f32).is_finite(),
        }
    }) && channels.iter().all(|value| value.is_finite())
}
