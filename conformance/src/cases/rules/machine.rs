//! Failures of the machine, which no valid call can bring about.

use rhi_core::Error;
use rhi_core::backend::{Backend, BufferInfo, RawBuffer};

use super::*;
use crate::hooks::Hooks;

/// Fails to make any buffer, under a rule.
#[derive(Clone)]
struct Failing(Rule);

// SAFETY: a backend may fail to make a buffer, and all else is forwarded.
unsafe impl Hooks for Failing {
    unsafe fn create_buffer(&self, _: &dyn Backend, _: &BufferInfo) -> Result<RawBuffer> {
        Err(Error::new(self.0, "buffer", "it is injected.", "Go on."))
    }
}

pub fn rows(t: &mut Table) {
    let rules = [Rule::OutOfMemory, Rule::DeviceLost, Rule::Driver];
    t.0.each("a_backends_failure_reaches_the_caller", rules, async |cx, rule| {
        let failing = cx.fresh_with(|options| options, Failing(rule)).await?;
        same(buffer(&failing, 4).map_err(|error| error.rule()), Err(rule))?;
        same(failing.statistics().buffer_bytes, 0)
    });
}
