//! Keeps dropping a buffer from costing more with every other buffer that is alive.
//!
//! A `wgpu::Device` lists the buffers that it has made, and goes through the whole list whenever one is
//! dropped. The list only serves to unmap them. So buffers that are never mapped come from further
//! handles to the same device, each of which makes only so many.

use parking_lot::Mutex;

use crate::device::Context;

/// With far fewer, the growth of so many lists scatters wgpu's objects, and drawing slows by a tenth.
const BUFFERS_EACH: u32 = 512;

/// The handle in use, and how many more buffers it makes.
#[derive(Default)]
pub(crate) struct Fronts(Mutex<Option<(wgpu::Device, u32)>>);

impl Fronts {
    /// What to make the next such buffer with.
    pub fn next(&self, context: &Context) -> Context {
        let mut current = self.0.lock();
        current.take_if(|(_, left)| *left == 0);
        let another = || context.device.as_core().map_or_else(|| context.device.clone(), wgpu::Device::from_core);
        let (device, left) = current.get_or_insert_with(|| (another(), BUFFERS_EACH));
        *left -= 1;
        Context { device: device.clone(), faults: context.faults.clone() }
    }
}
