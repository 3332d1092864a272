//! Bind group layouts. Equal layouts are one layout, which lives as long as its device.

use std::sync::Arc;

use hashbrown::HashMap;

use super::gpu::{Gpu, fresh_id, within};
use super::{Device, GroupBuilder};
use crate::backend::{LayoutInfo, RawLayout};
use crate::error::{Subject, require};
use crate::sort::sort_by_rank;
use crate::{
    BindingType, Features, Format, FormatCaps, LayoutEntry, Limits, Result, SampleType, Stages, StorageAccess,
    ViewDimension,
};

/// The most groups in a pipeline, and the most dynamic offsets in a group, on any device.
pub(crate) const MOST_GROUPS: usize = Limits::CEILING.max_groups as usize;
pub(crate) const MOST_OFFSETS: usize =
    (Limits::CEILING.max_dynamic_uniform_buffers + Limits::CEILING.max_dynamic_storage_buffers) as usize;

pub(crate) struct Layout {
    pub id: u64,
    pub device: u64,
    /// In rising order of binding.
    pub entries: Box<[LayoutEntry]>,
    /// The bindings that take a dynamic offset, in rising order.
    pub dynamic: Box<[u32]>,
}

impl Layout {
    pub fn entry(&self, binding: u32) -> Option<&LayoutEntry> {
        self.entries.binary_search_by_key(&binding, |entry| entry.binding).ok().map(|index| &self.entries[index])
    }
}

/// All that a pipeline asks of one group. A group that was checked against a signature serves every
/// pipeline that has it, so the check at a draw is a comparison of two ids.
pub(crate) struct Signature {
    /// It states the sizes too, which spares wgpu a check at every draw.
    pub raw: RawLayout,
    pub id: u64,
    pub layout: Arc<Layout>,
    /// The least bytes of each of the layout's entries.
    pub sizes: Box<[u64]>,
}

#[derive(Default)]
pub(crate) struct Layouts {
    layouts: HashMap<Box<[LayoutEntry]>, Arc<Layout>>,
    signatures: HashMap<(u64, Box<[u64]>), Arc<Signature>>,
}

impl Layouts {
    pub fn take_raw(&mut self) -> Vec<RawLayout> {
        self.signatures.drain().map(|(_, signature)| signature.raw).collect()
    }
}

impl Gpu {
    /// The layout with these entries, which are in rising order of binding.
    pub fn layout(&self, subject: Subject, entries: &[LayoutEntry]) -> Result<Arc<Layout>> {
        let mut layouts = self.layouts.lock();
        if let Some(layout) = layouts.layouts.get(entries) {
            return Ok(layout.clone());
        }
        for pair in entries.windows(2) {
            require!(pair[0].binding < pair[1].binding, DuplicateBinding, subject,
                "binding {} has two entries.", pair[0].binding; "Give each binding once.");
        }
        entries.iter().try_for_each(|entry| self.check_entry(subject, entry))?;
        check_counts(subject, self.limits(), &[entries])?;
        let dynamic = entries.iter().filter(|entry| entry.ty.is_dynamic()).map(|entry| entry.binding).collect();
        let layout = Arc::new(Layout { id: fresh_id(), device: self.id, entries: entries.into(), dynamic });
        layouts.layouts.insert(entries.into(), layout.clone());
        Ok(layout)
    }

    /// `sizes` has one for each entry, and each is within the limit of its kind of binding.
    pub fn signature(&self, layout: Arc<Layout>, sizes: Box<[u64]>) -> Result<Arc<Signature>> {
        let (mut layouts, key) = (self.layouts.lock(), (layout.id, sizes));
        if let Some(signature) = layouts.signatures.get(&key) {
            return Ok(signature.clone());
        }
        let info = LayoutInfo { entries: &layout.entries, sizes: &key.1 };
        // SAFETY: a layout's entries are in order and have passed WebGPU's rules.
        let raw = self.created(unsafe { self.backend.create_layout(&info) })?;
        let signature = Arc::new(Signature { raw, id: fresh_id(), layout, sizes: key.1.clone() });
        layouts.signatures.insert(key, signature.clone());
        Ok(signature)
    }

    fn check_entry(&self, subject: Subject, entry: &LayoutEntry) -> Result<()> {
        let LayoutEntry { binding, stages, ty } = *entry;
        let most = self.limits().max_bindings_per_group;
        within(subject, "one more than a binding number", u64::from(binding) + 1, "max_bindings_per_group", most)?;
        require!(!stages.is_empty() && Stages::all().contains(stages), LayoutMismatch, subject,
            "binding {binding} is for no stage, or an unknown one."; "Name the stages that use it.");
        require!(!(ty.is_writable() && stages.contains(Stages::VERTEX)), VertexStageWrites, subject,
            "binding {binding} is writable and visible to the vertex stage."; "Make it read-only, or leave that stage out.");
        match ty {
            BindingType::StorageTexture { dimension, format, access } => {
                require!(!matches!(dimension, ViewDimension::Cube | ViewDimension::CubeArray), BindingType, subject,
                    "binding {binding} is a storage texture of dimension {dimension:?}."; "Use a 2D array.");
                // SPIR-V has no name for BGRA, and naga declares only that it writes such an image.
                require!(format != Format::Bgra8Unorm || access == StorageAccess::Write, FormatUnsupported, subject,
                    "binding {binding} reads Bgra8Unorm as storage."; "Declare it `write`, and read it as a `texture_2d<f32>`.");
                let mut needed = FormatCaps::STORAGE;
                needed.set(FormatCaps::STORAGE_READ_WRITE, access == StorageAccess::ReadWrite);
                self.require_caps(subject, format, needed)
            }
            BindingType::Texture { dimension, sample } => {
                require!(sample != SampleType::Depth || !matches!(dimension, ViewDimension::D1 | ViewDimension::D3),
                    BindingType, subject, "binding {binding} is a depth texture of dimension {dimension:?}."; "Use a 2D one.");
                let needed =
                    if dimension == ViewDimension::CubeArray { Features::CUBE_ARRAYS } else { Features::empty() };
                self.require_features(subject, needed, "a cube array")
            }
            _ => Ok(()),
        }
    }
}

/// Checks the numbers of each kind of binding in a group, or in all of a pipeline's.
pub(crate) fn check_counts(subject: Subject, limits: &Limits, groups: &[&[LayoutEntry]]) -> Result<()> {
    let check = |stages: Stages, what: &str, name: &str, limit: u32, counts: fn(&BindingType) -> bool| {
        let alike =
            groups.iter().copied().flatten().filter(|entry| entry.stages.intersects(stages) && counts(&entry.ty));
        within(subject, what, alike.count() as u64, name, limit)
    };
    macro_rules! check {
        ($stages:expr, $what:literal, $limit:ident, $pattern:pat) => {
            check($stages, concat!("the number of ", $what), stringify!($limit), limits.$limit, |ty| {
                matches!(ty, $pattern)
            })?;
        };
    }
    use BindingType::*;
    check!(Stages::all(), "dynamic uniform buffers", max_dynamic_uniform_buffers, Uniform { dynamic: true });
    check!(Stages::all(), "dynamic storage buffers", max_dynamic_storage_buffers, Storage { dynamic: true, .. });
    for stage in Stages::all() {
        check!(stage, "uniform buffers in a stage", max_uniform_buffers_per_stage, Uniform { .. });
        check!(stage, "storage buffers in a stage", max_storage_buffers_per_stage, Storage { .. });
        check!(
            stage,
            "textures in a stage",
            max_sampled_textures_per_stage,
            Texture { .. } | MultisampledTexture { .. }
        );
        check!(stage, "storage textures in a stage", max_storage_textures_per_stage, StorageTexture { .. });
        check!(stage, "samplers in a stage", max_samplers_per_stage, Sampler(_));
    }
    Ok(())
}

/// The bindings of one group. Pipelines reflect theirs, so most programs never make one.
#[derive(Clone)]
pub struct GroupLayout {
    pub(super) inner: Arc<Layout>,
    pub(super) device: Device,
}

impl Device {
    /// The layout with these entries, in any order. Equal layouts are one layout.
    pub fn group_layout(&self, entries: &[LayoutEntry]) -> Result<GroupLayout> {
        let mut entries = entries.to_vec();
        sort_by_rank(&mut entries, |entry| [entry.binding.into(), 0]);
        for entry in &mut entries {
            if let BindingType::MultisampledTexture { sample: sample @ SampleType::Float } = &mut entry.ty {
                *sample = SampleType::UnfilterableFloat;
            }
        }
        Ok(GroupLayout { inner: self.gpu().layout(Subject("create layout", ""), &entries)?, device: self.clone() })
    }
}

impl GroupLayout {
    /// Its bindings, in rising order.
    pub fn entries(&self) -> &[LayoutEntry] {
        &self.inner.entries
    }

    /// Starts a bind group of this layout, for `@group(index)`. It is filled by binding number.
    pub fn group(&self, index: u32) -> GroupBuilder<'_> {
        GroupBuilder::for_layout(self, index)
    }
}

impl PartialEq for GroupLayout {
    fn eq(&self, other: &Self) -> bool {
        self.inner.id == other.inner.id
    }
}

impl Eq for GroupLayout {}

impl std::fmt::Debug for GroupLayout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("GroupLayout").field(&self.entries()).finish()
    }
}
