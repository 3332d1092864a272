//! The core's own dispatches, which go straight to the backend so that they fit anywhere in a list.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::Result;
use crate::backend::{Bound, Commands};
use crate::device::encoder::RecorderState;
use crate::device::lifetime::Shared;
use crate::device::pipeline::PipelineInner;
use crate::device::{ComputePipelineDesc, Device};

/// An entry point of `kernels.wgsl`.
#[derive(Clone, Copy)]
pub(super) enum Kernel {
    CheckDraws,
    CheckDispatch,
    MarkVisible,
}

const ENTRY_POINTS: [&str; 3] = ["check_draws", "check_dispatch", "mark_visible"];
const WORKGROUP_SIZE: u32 = 64;

/// The pipelines made so far. They hold no `Device`, which holds them.
#[derive(Default)]
pub(crate) struct Kernels([OnceLock<Shared<PipelineInner>>; ENTRY_POINTS.len()]);

/// One dispatch, in the terms of `kernels.wgsl`.
pub(super) struct Launch<'a> {
    pub kernel: Kernel,
    pub threads: u32,
    pub header: [u32; 3],
    pub items: &'a [u32],
    pub source: Bound,
    pub counters: Bound,
    pub output: Bound,
}

impl Kernel {
    fn pipeline(self, device: &Device) -> Result<&PipelineInner> {
        let (cell, entry) = (&device.0.kernels.0[self as usize], ENTRY_POINTS[self as usize]);
        if let Some(pipeline) = cell.get() {
            return Ok(pipeline);
        }
        let shader = device.labeled_shader("kernels.wgsl", include_str!("kernels.wgsl"))?;
        let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&shader).entry(entry).label(entry))?;
        Ok(cell.get_or_init(|| pipeline.inner.clone()))
    }
}

impl Launch<'_> {
    /// Records it. This replaces the pipeline and group 0, and may move the arena to a new chunk.
    ///
    /// # Safety
    /// A compute pass is open. The bindings are valid storage, and any barrier that they need is placed.
    pub unsafe fn record(&self, device: &Device, commands: &mut dyn Commands, state: &mut RecorderState) -> Result<()> {
        let compiled = &self.kernel.pipeline(device)?.base;
        let signature = compiled.groups[0].as_ref().expect("each kernel has one group");
        let bindings = [self.upload_input(device, state)?, self.source, self.counters, self.output];
        let entries = signature.layout.entries.iter();
        let resources: SmallVec<[_; 4]> = entries.map(|entry| bindings[entry.binding as usize]).collect();
        // SAFETY: there is one valid range for each entry, and the group lasts as long as the list.
        unsafe {
            let group = device.gpu().created(device.gpu().backend.create_group("", signature.raw, &resources))?;
            state.scratch.adopt_group(group);
            commands.set_pipeline(compiled.raw);
            commands.set_group(0, group, &[]);
            commands.dispatch([self.threads.div_ceil(WORKGROUP_SIZE), 1, 1]);
        }
        Ok(())
    }

    fn upload_input(&self, device: &Device, state: &mut RecorderState) -> Result<Bound> {
        // A binding holds at least one element of its array.
        let items = if self.items.is_empty() { &[0] } else { self.items };
        let (header, items): (&[u8], &[u8]) = (bytemuck::cast_slice(&self.header), bytemuck::cast_slice(items));
        let (arena, size) = (&mut state.memory.uniforms, header.len() + items.len());
        loop {
            if let Some(offset) = arena.push(header, device.limits().storage_alignment as usize)
                && arena.push(items, 4).is_some()
                && let Some(chunk) = arena.chunk()
            {
                return Ok(Bound::Buffer { buffer: chunk.raw, offset: offset.into(), size: size as u64 });
            }
            arena.roll_over(device, &mut [], size)?;
        }
    }
}
