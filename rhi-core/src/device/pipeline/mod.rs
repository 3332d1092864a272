//! Render and compute pipelines.

mod bindings;
mod cache;
mod compute;
#[cfg(not(target_family = "wasm"))]
mod disk;
mod pending;
mod render;
mod stage;
mod targets;
mod vertex;

use std::sync::Arc;

pub(crate) use bindings::{Bindings, Declared};
pub(crate) use cache::PipelineCache;
pub use compute::{ComputePipeline, ComputePipelineDesc};
#[cfg(not(target_family = "wasm"))]
pub(crate) use disk::DiskCache;
use parking_lot::{Mutex, MutexGuard};
pub use pending::Pending;
pub use render::{RenderPipeline, RenderPipelineDesc};
pub(crate) use render::{RenderRecipe, without_trailing_gaps};
use smallvec::SmallVec;
pub(crate) use targets::Targets;
pub use vertex::VertexBufferDesc;
pub(crate) use vertex::VertexNeed;

use self::bindings::Adjustments;
use super::gpu::Gpu;
use super::group::Member;
use super::layout::{MOST_GROUPS, Signature};
use super::lifetime::{Release, Shared};
use super::{Device, GroupLayout, Uniforms, handle_traits};
use crate::Result;
use crate::backend::{ComputePipelineInfo, InterfaceInfo, PipelineInfo, RawPipeline};
use crate::error::Subject;
use crate::reflect::{Binding, Program, on_compiler_stack};

/// What render and compute pipelines have in common. Both dereference to it.
#[derive(Clone)]
pub struct Pipeline {
    pub(super) inner: Shared<PipelineInner>,
    _listing: Option<Arc<cache::Listing>>,
    pub(super) device: Device,
}

handle_traits!(Pipeline);

/// A native pipeline, and what it asks of each group.
pub(crate) struct Compiled {
    pub raw: RawPipeline,
    pub groups: [Option<Arc<Signature>>; MOST_GROUPS],
    pub immediate_size: u32,
}

/// All that it takes to compile a pipeline, apart from its layouts.
pub(crate) enum Recipe {
    Render(Box<RenderRecipe>),
    Compute(Box<Program>),
}

pub(crate) struct PipelineInner {
    pub device: u64,
    pub base: Compiled,
    pub recipe: Recipe,
    pub bindings: Bindings,
    pub label: Box<str>,
    /// Each stays where it is for as long as the pipeline lives.
    variants: Mutex<Vec<(Adjustments, Arc<Compiled>)>>,
}

impl Recipe {
    fn compile(&self, gpu: &Gpu, label: &str, bindings: &Bindings, adjustments: &[(u32, u32)]) -> Result<Compiled> {
        let subject = Subject("create pipeline", label);
        let groups = bindings.signatures(gpu, subject, adjustments)?;
        let count = groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let layouts = groups[..count].iter().map(|signature| match signature {
            Some(signature) => Ok(signature.raw),
            None => Ok(gpu.signature(gpu.layout(subject, &[])?, Box::default())?.raw),
        });
        let layouts: SmallVec<[_; MOST_GROUPS]> = layouts.collect::<Result<_>>()?;
        let interface = InterfaceInfo { groups: &layouts, immediate_size: bindings.immediate_size() };
        // SAFETY: a recipe has passed WebGPU's rules, and the layouts cover what its stages use.
        let raw = on_compiler_stack(subject, || unsafe {
            match self {
                Self::Render(recipe) => {
                    gpu.backend.create_pipeline(PipelineInfo::Render(&recipe.info(label, interface)))
                }
                Self::Compute(program) => {
                    let info = ComputePipelineInfo { label, interface, compute: program.stage_info() };
                    gpu.backend.create_pipeline(PipelineInfo::Compute(&info))
                }
            }
        });
        Ok(Compiled { raw: gpu.created(raw)?, groups, immediate_size: interface.immediate_size })
    }
}

impl PipelineInner {
    /// The native pipeline that takes the resources that `member` finds by group and binding.
    ///
    /// A shader does not say whether its `texture_2d<f32>` can be filtered, or whether its storage
    /// buffer moves, but a layout must. So those cases compile the pipeline again, once.
    pub fn variant<'m>(&self, gpu: &Gpu, member: &dyn Fn(u32, u32) -> Option<&'m Member>) -> Result<&Compiled> {
        let adjustments = self.bindings.adjustments(gpu, member);
        if adjustments.is_empty() {
            return Ok(&self.base);
        }
        let find =
            |variants: &[(Adjustments, Arc<Compiled>)]| variants.iter().position(|(known, _)| *known == adjustments);
        let mut variants = self.variants.lock();
        let position = match find(&variants) {
            Some(position) => position,
            None => {
                // Other threads go on drawing with the variants that exist.
                let compile = || self.recipe.compile(gpu, &self.label, &self.bindings, &adjustments);
                let compiled = MutexGuard::unlocked(&mut variants, compile)?;
                // A thread that loses a race adds an equal variant, which is never found.
                variants.push((adjustments.clone(), Arc::new(compiled)));
                find(&variants).expect("it has just been added")
            }
        };
        // SAFETY: no variant is dropped before `self` is.
        Ok(unsafe { &*Arc::as_ptr(&variants[position].1) })
    }
}

impl Release for PipelineInner {
    unsafe fn release(&mut self, gpu: &Gpu) {
        for compiled in self.variants.get_mut().iter().map(|(_, compiled)| &**compiled).chain([&self.base]) {
            // SAFETY: the caller's promise.
            unsafe { gpu.destroy(compiled.raw) };
        }
    }
}

impl Device {
    fn pipeline(&self, label: &str, recipe: Recipe, bindings: Bindings) -> Result<Shared<PipelineInner>> {
        let gpu = self.gpu();
        let base = recipe.compile(gpu, label, &bindings, &[])?;
        let inner =
            PipelineInner { device: gpu.id, base, recipe, bindings, label: label.into(), variants: Mutex::default() };
        Ok(Shared::new(gpu, inner))
    }
}

impl Pipeline {
    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        &self.inner.label
    }

    /// The device that made it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The layout of `@group(index)`, or `None` if its stages use nothing there.
    ///
    /// A reflected layout has the bindings that the stages use, each visible to those that use it.
    pub fn layout(&self, index: u32) -> Option<GroupLayout> {
        let signature = self.inner.base.groups.get(index as usize)?.as_ref()?;
        Some(GroupLayout { inner: signature.layout.clone(), device: self.device.clone() })
    }

    /// Every binding that its shaders declare, in order, with those of its stages that use it.
    pub fn bindings(&self) -> impl Iterator<Item = (&Binding, crate::Stages)> {
        self.inner.bindings.declared().iter().map(|declared| (&declared.binding, declared.stages))
    }

    /// A zeroed value for the `var<uniform>` or `var<immediate>` called `name`, to give to a pass.
    pub fn uniforms(&self, name: &str) -> Result<Uniforms> {
        let bindings = &self.inner.bindings;
        // Where two shaders declare the name, the one that is used comes first.
        let declared = bindings
            .named(name)
            .into_iter()
            .chain(bindings.declared().iter().filter(|other| other.binding.name != name));
        let declared = declared.map(|declared| &declared.binding);
        Uniforms::find(Subject("pipeline", self.label()), name, declared, &bindings.immediates)
    }
}
