//! The bindings of a pipeline's stages taken together, and the layouts that follow from them.

use std::fmt;
use std::sync::Arc;

use crate::device::BindingKey;
use crate::device::gpu::{Gpu, within};
use crate::device::group::{Kind, Member};
use crate::device::layout::{Layout, MOST_GROUPS, Signature, check_counts};
use crate::error::{Subject, error, require, suggest};
use crate::reflect::{Binding, EntryPoint, Module};
use crate::sort::sort_by_rank;
use crate::{BindingType, Error, LayoutEntry, Result, SampleType, SamplerType, Stages};

/// A variable that one of the pipeline's shaders declares.
pub(crate) struct Declared {
    pub binding: Binding,
    /// The pipeline's stages that use it.
    pub stages: Stages,
    pub kind: Kind,
    /// Whether it is the first of its group with its number, and the first with its name.
    pub is_first: bool,
    file: Arc<str>,
}

impl Declared {
    fn slot(&self) -> (u32, u32) {
        (self.binding.group, self.binding.binding)
    }

    /// The type that takes every resource that could serve it.
    pub fn loosest_type(&self) -> BindingType {
        match self.binding.ty {
            BindingType::Texture { dimension, sample: SampleType::Float } => {
                BindingType::Texture { dimension, sample: SampleType::UnfilterableFloat }
            }
            BindingType::MultisampledTexture { sample: SampleType::Float } => {
                BindingType::MultisampledTexture { sample: SampleType::UnfilterableFloat }
            }
            ty => ty,
        }
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Binding { name, wgsl_type, line, .. } = &self.binding;
        write!(f, "`{name}` is {wgsl_type} in {}:{line}", self.file)
    }
}

/// A group and a binding.
type SlotId = (u32, u32);

/// The slots whose reflected type does not suit what is bound there: textures that cannot be
/// filtered, and storage buffers that take an offset.
pub(crate) type Adjustments = Vec<SlotId>;

pub(crate) struct Bindings {
    /// In rising order of slot. Within one slot, those in use come first.
    declared: Vec<Declared>,
    /// Where each group starts in `declared`, and where the last one ends.
    starts: [usize; MOST_GROUPS + 1],
    /// Each texture and sampler that are used together.
    sampling: Vec<(SlotId, SlotId)>,
    explicit: [Option<Arc<Layout>>; MOST_GROUPS],
    pub immediates: Vec<Binding>,
}

impl Bindings {
    pub fn new(
        gpu: &Gpu,
        subject: Subject,
        stages: &[(&Module, &EntryPoint)],
        layouts: &[(u32, Arc<Layout>)],
    ) -> Result<Self> {
        let (mut declared, mut sampling, mut immediates) = (Vec::<Declared>::new(), Vec::new(), Vec::new());
        let mut first = 0;
        for (position, &(module, entry)) in stages.iter().enumerate() {
            if position == 0 || !std::ptr::eq(module, stages[position - 1].0) {
                let file: Arc<str> = module.name().into();
                first = declared.len();
                let unused = |binding: &Binding| Declared {
                    binding: binding.clone(),
                    stages: Stages::empty(),
                    kind: Kind::new(binding.ty),
                    is_first: true,
                    file: file.clone(),
                };
                declared.extend(module.bindings().iter().map(unused));
            }
            entry.bindings.iter().for_each(|index| declared[first + index].stages |= entry.stage);
            let slot = |index: usize| declared[first + index].slot();
            sampling.extend(entry.sampling.iter().map(|&(texture, sampler)| (slot(texture), slot(sampler))));
            immediates.extend(entry.immediates.map(|index| module.immediates()[index].clone()));
        }
        sort_by_rank(&mut declared, |declared| {
            let (group, binding) = declared.slot();
            [u64::from(group) << 32 | u64::from(binding), declared.stages.is_empty().into()]
        });
        let (mut names, mut last_slot) = (hashbrown::HashSet::new(), None);
        for Declared { binding, is_first, .. } in &mut declared {
            let slot = Some((binding.group, binding.binding));
            *is_first =
                names.insert((binding.group, &binding.name)) & (std::mem::replace(&mut last_slot, slot) != slot);
        }
        drop(names);
        // The largest comes first, and is the one that `uniforms` hands out.
        sort_by_rank(&mut immediates, |binding| [u64::MAX - binding.min_size, 0]);

        for pair in declared.windows(2).filter(|pair| pair[0].slot() == pair[1].slot() && !pair[1].stages.is_empty()) {
            let (group, binding) = pair[0].slot();
            require!(pair[0].binding.ty == pair[1].binding.ty, BindingCollision, subject,
                "at @group({group}) @binding({binding}), {} and {}.", pair[0], pair[1]; "Give them one type, or two slots.");
        }
        let used =
            declared.iter().filter(|declared| !declared.stages.is_empty()).map(|declared| declared.binding.group);
        for group in used.chain(layouts.iter().map(|(group, _)| *group)) {
            within(
                subject,
                "one more than a group's index",
                u64::from(group) + 1,
                "max_groups",
                gpu.limits().max_groups,
            )?;
        }
        let mut explicit = [const { None }; MOST_GROUPS];
        for (group, layout) in layouts {
            gpu.require_own("layout", layout.device, "")?;
            explicit[*group as usize] = Some(layout.clone());
        }
        let starts =
            std::array::from_fn(|group| declared.partition_point(|declared| (declared.binding.group as usize) < group));
        Ok(Self { declared, starts, sampling, explicit, immediates })
    }

    #[inline]
    pub fn in_group(&self, group: u32) -> &[Declared] {
        match self.starts.get(group as usize..) {
            Some([start, end, ..]) => &self.declared[*start..*end],
            _ => &[],
        }
    }

    /// The variable at a slot, preferring one that is used.
    pub fn at(&self, group: u32, binding: u32) -> Option<&Declared> {
        self.find(group, BindingKey::Number(binding))
    }

    pub fn find(&self, group: u32, key: BindingKey) -> Option<&Declared> {
        self.in_group(group).iter().find(|declared| key.names(declared))
    }

    /// The variable with this name in any group, preferring one that is used.
    pub fn named(&self, name: &str) -> Option<&Declared> {
        self.declared
            .iter()
            .filter(|declared| declared.binding.name == name)
            .min_by_key(|declared| declared.stages.is_empty())
    }

    pub fn declared(&self) -> &[Declared] {
        &self.declared
    }

    #[inline]
    pub fn explicit(&self, group: u32) -> Option<&Arc<Layout>> {
        self.explicit.get(group as usize)?.as_ref()
    }

    pub fn immediate_size(&self) -> u32 {
        self.immediates.first().map_or(0, |binding| binding.min_size.next_multiple_of(4) as u32)
    }

    #[cold]
    pub fn unknown(&self, subject: Subject, group: u32, key: BindingKey) -> Error {
        let all = self.in_group(group);
        match key {
            BindingKey::Name(name) => {
                let fix = match self.named(name) {
                    Some(other) => format!("It is in @group({}).", other.binding.group),
                    None => suggest(name, all.iter().map(|declared| &*declared.binding.name)),
                };
                error!(UnknownBinding, subject, "@group({group}) has no binding `{name}`."; "{fix}")
            }
            BindingKey::Number(number) => {
                let numbers: Vec<u32> = all.iter().map(|declared| declared.binding.binding).collect();
                error!(UnknownBinding, subject, "@group({group}) has no @binding({number})."; "Use one of {numbers:?}.")
            }
        }
    }

    fn used(&self) -> impl Iterator<Item = &Declared> {
        self.declared.iter().filter(|declared| !declared.stages.is_empty())
    }

    /// What must change for the pipeline to take the resources that `member` finds by slot.
    pub fn adjustments<'m>(&self, gpu: &Gpu, member: &dyn Fn(u32, u32) -> Option<&'m Member>) -> Adjustments {
        let needs = |declared: &&Declared| {
            let slot @ (group, binding) = declared.slot();
            self.explicit(group).is_none()
                && member(group, binding).is_some_and(|member| match declared.binding.ty {
                    BindingType::Storage { .. } => member.identity.is_dynamic(),
                    BindingType::Texture { sample: SampleType::Float, .. } => {
                        member.is_unfilterable(gpu) && self.is_sampled(slot)
                    }
                    _ => false,
                })
        };
        self.used().filter(needs).map(Declared::slot).collect()
    }

    fn is_sampled(&self, texture: SlotId) -> bool {
        self.sampling.iter().any(|(sampled, _)| *sampled == texture)
    }

    /// The type that the layout gives a texture that is in use.
    fn texture_type(&self, declared: &Declared, adjustments: &[SlotId]) -> BindingType {
        let slot @ (group, binding) = declared.slot();
        match self.explicit(group).and_then(|layout| layout.entry(binding)) {
            Some(entry) => entry.ty,
            None if self.is_sampled(slot) && !adjustments.contains(&slot) => declared.binding.ty,
            None => declared.loosest_type(),
        }
    }

    /// A texture that `sampler` meets and that cannot be filtered.
    fn unfilterable_partner(&self, sampler: SlotId, adjustments: &[SlotId]) -> Option<&Declared> {
        let partners = self.sampling.iter().filter(|(_, other)| *other == sampler);
        partners.filter_map(|((group, binding), _)| self.at(*group, *binding)).find(|texture| {
            !matches!(self.texture_type(texture, adjustments), BindingType::Texture { sample: SampleType::Float, .. })
        })
    }

    /// What the pipeline asks of each group that it uses.
    pub fn signatures(
        &self,
        gpu: &Gpu,
        subject: Subject,
        adjustments: &[SlotId],
    ) -> Result<[Option<Arc<Signature>>; MOST_GROUPS]> {
        for declared in self.used() {
            let limits = gpu.limits();
            let (name, most) = match declared.binding.ty {
                BindingType::Uniform { .. } => ("max_uniform_binding_size", limits.max_uniform_binding_size),
                _ => ("max_storage_binding_size", limits.max_storage_binding_size),
            };
            within(
                subject,
                &format!("the size of `{}`", declared.binding.name),
                declared.binding.min_size,
                name,
                most,
            )?;
        }

        // Any uniform can be given for each draw, so all are dynamic as far as the limit goes. The
        // last groups come first, since by convention they change most often.
        let explicit = self.explicit.iter().flatten().flat_map(|layout| &layout.entries);
        let taken = explicit.filter(|entry| entry.ty == BindingType::Uniform { dynamic: true }).count();
        let mut dynamic_left = (gpu.limits().max_dynamic_uniform_buffers as usize).saturating_sub(taken);

        let mut signatures = [const { None }; MOST_GROUPS];
        for group in (0..MOST_GROUPS as u32).rev() {
            let used: Vec<&Declared> =
                self.in_group(group).iter().filter(|declared| !declared.stages.is_empty()).collect();
            if used.is_empty() {
                continue;
            }
            let layout = if let Some(layout) = self.explicit(group) {
                used.iter().try_for_each(|declared| self.check_explicit(subject, layout, declared, adjustments))?;
                layout.clone()
            } else {
                let entry = |sharing: &[&Declared]| {
                    let (declared, slot) = (sharing[0], sharing[0].slot());
                    let ty = match declared.binding.ty {
                        BindingType::Uniform { .. } => {
                            let dynamic = dynamic_left > 0;
                            dynamic_left -= usize::from(dynamic);
                            BindingType::Uniform { dynamic }
                        }
                        BindingType::Storage { writable, .. } => {
                            BindingType::Storage { writable, dynamic: adjustments.contains(&slot) }
                        }
                        BindingType::Sampler(SamplerType::Filtering)
                            if self.unfilterable_partner(slot, adjustments).is_some() =>
                        {
                            BindingType::Sampler(SamplerType::NonFiltering)
                        }
                        _ => self.texture_type(declared, adjustments),
                    };
                    LayoutEntry::new(slot.1, sharing.iter().map(|declared| declared.stages).collect(), ty)
                };
                gpu.layout(subject, &used.chunk_by(|a, b| a.slot() == b.slot()).map(entry).collect::<Vec<_>>())?
            };
            let least = |entry: &LayoutEntry| {
                let sharing = used.iter().filter(|declared| declared.binding.binding == entry.binding);
                sharing.map(|declared| declared.binding.min_size).max().unwrap_or(0)
            };
            let sizes = layout.entries.iter().map(least).collect();
            signatures[group as usize] = Some(gpu.signature(layout, sizes)?);
        }

        let groups = signatures.each_ref().map(|signature| signature.as_ref().map_or(&[][..], |it| &it.layout.entries));
        check_counts(subject, gpu.limits(), &groups)?;
        Ok(signatures)
    }

    fn check_explicit(
        &self,
        subject: Subject,
        layout: &Layout,
        declared: &Declared,
        adjustments: &[SlotId],
    ) -> Result<()> {
        let slot @ (group, binding) = declared.slot();
        let entry = layout.entry(binding).ok_or_else(|| {
            error!(LayoutMismatch, subject, "{declared}, but the layout of group {group} has no binding {binding}."; "Add an entry for it.")
        })?;
        require!(entry.stages.contains(declared.stages), LayoutMismatch, subject,
            "{declared} and is used in {:?}, but its entry is for {:?}.", declared.stages, entry.stages; "Add those stages to the entry.");
        let suits = match (declared.binding.ty, entry.ty) {
            (BindingType::Uniform { .. }, BindingType::Uniform { .. }) => true,
            (BindingType::Storage { writable, .. }, BindingType::Storage { writable: given, .. }) => writable == given,
            (BindingType::Sampler(SamplerType::Filtering), BindingType::Sampler(SamplerType::NonFiltering)) => true,
            (ty, given) => given == ty || given == declared.loosest_type(),
        };
        require!(suits, LayoutMismatch, subject, "{declared}, but its entry is {:?}.", entry.ty;
            "Make the entry {:?}.", declared.binding.ty);
        match self.unfilterable_partner(slot, adjustments) {
            Some(texture) if entry.ty == BindingType::Sampler(SamplerType::Filtering) => {
                Err(error!(Unfilterable, subject,
                "{declared} and its entry is filtering, but {texture} and cannot be filtered."; "Make the entry `NonFiltering`."))
            }
            _ => Ok(()),
        }
    }
}
