//! `dispatch` on blade, which places no barrier within a pass.

use std::sync::Arc;

use anyhow::Result;
use blade_graphics::{self as blade, ShaderBindable, ShaderData};

use super::{Counter, SHADER, counters};
use crate::setup::blade::Scope;
use crate::workloads::Job;

struct Bound(blade::BufferPiece);

impl ShaderData for Bound {
    fn layout() -> blade::ShaderDataLayout {
        blade::ShaderDataLayout { bindings: vec![("counter", blade::ShaderBinding::Buffer)] }
    }

    fn fill(&self, mut context: blade::PipelineContext) {
        self.0.bind_to(&mut context, 0);
    }
}

pub struct Dispatch {
    scope: Scope,
    buffers: Vec<Bound>,
}

impl Dispatch {
    pub fn new(context: &Arc<blade::Context>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(context);
        scope.add_compute_pipeline(SHADER, &[&Bound::layout()])?;
        Ok(Self {
            buffers: counters(items, 0).map(|counter| Bound(scope.buffer_from(&counter).into())).collect(),
            scope,
        })
    }
}

impl Job for Dispatch {
    fn advance(&mut self, _frame: u32) {}

    fn submit(&mut self) -> Result<()> {
        self.scope.encoder.start();
        {
            let mut pass = self.scope.encoder.compute("");
            let mut pass = pass.with(&self.scope.kernels[0]);
            for buffer in &self.buffers {
                pass.bind(0, buffer);
                pass.dispatch([1; 3]);
            }
        }
        self.scope.submit();
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.scope.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        // SAFETY: each buffer is mapped and as long as a counter, and the GPU has finished with it.
        let read = |buffer: &Bound| unsafe { buffer.0.data().cast::<Counter>().read_unaligned() };
        Ok(bytemuck::cast_slice(&self.buffers.iter().map(read).collect::<Vec<_>>()).to_vec())
    }
}
