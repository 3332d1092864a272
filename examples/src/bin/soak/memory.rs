//! What the process holds, on the host and on the GPU.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use rhi_core::{AdapterKind, Device, Options, Statistics};
use rhi_vulkan::interop::ash::{ext, vk};

const MIB: u64 = 1024;

/// Each measure, and how far it may rise in the second half: a pool can still reach a new high when
/// the threads fall in a new way. One leaked block a frame passes the first in 1,000 frames.
const MEASURES: [(&str, u64); 5] = [
    ("heap blocks", 900),
    ("heap KiB", 4 * MIB),
    ("resident KiB", 16 * MIB),
    ("staging KiB", 8 * MIB),
    ("video KiB", 16 * MIB),
];

static BLOCKS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BLOCKS.fetch_add(1, Relaxed);
        BYTES.fetch_add(layout.size() as u64, Relaxed);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BLOCKS.fetch_sub(1, Relaxed);
        BYTES.fetch_sub(layout.size() as u64, Relaxed);
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The [`MEASURES`] at one time, where this machine gives them.
pub struct Sample([Option<u64>; 5]);

impl Sample {
    pub fn headings() -> String {
        MEASURES.map(|(name, _)| format!("{name:>13}")).concat()
    }
}

impl std::fmt::Display for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|value| write!(f, "{:>13}", value.map_or("-".into(), |value| value.to_string())))
    }
}

/// Holds an idle Vulkan device on the same GPU, whose driver reports what the whole process uses
/// there. A software adapter's memory is the process's resident memory instead.
pub struct Gauge(Option<Device>);

impl Gauge {
    pub fn new(device: &Device) -> Self {
        let open = || rhi_vulkan::open(&Options::default().adapter(&device.adapter().name)).ok();
        Self((device.adapter().kind != AdapterKind::Software).then(open).flatten())
    }

    pub fn sample(&self, held: &Statistics) -> Sample {
        let (blocks, heap) = (BLOCKS.load(Relaxed), BYTES.load(Relaxed) >> 10);
        Sample([Some(blocks), Some(heap), resident_kib(), Some(held.staging_bytes >> 10), self.video_kib()])
    }

    fn video_kib(&self) -> Option<u64> {
        // SAFETY: the handles are only queried, with a structure that the adapter knows.
        unsafe {
            let handles = rhi_vulkan::interop::handles(self.0.as_ref()?).ok()?;
            let offered = handles.instance.enumerate_device_extension_properties(handles.physical_device).ok()?;
            offered.iter().find(|offer| offer.extension_name_as_c_str() == Ok(ext::memory_budget::NAME))?;
            let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
            let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            handles.instance.get_physical_device_memory_properties2(handles.physical_device, &mut properties);
            Some(budget.heap_usage.iter().sum::<u64>() >> 10)
        }
    }
}

fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?.parse().ok()
}

/// Fails if a measure ends further above its highest in the first half than it may.
pub fn require_flat(samples: &[Sample]) -> Result<()> {
    for (index, (name, slack)) in MEASURES.into_iter().enumerate() {
        let warm = samples[..samples.len() / 2].iter().filter_map(|sample| sample.0[index]).max();
        if let Some((warm, end)) = warm.zip(samples.last().and_then(|sample| sample.0[index])) {
            ensure!(end <= warm + slack, "{name} grew from {warm} to {end} in the second half");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_leaked_in_each_of_2000_frames_is_not_flat_and_a_pool_that_fills_is() {
        let run = |blocks: fn(u64) -> u64| {
            Vec::from_iter((1..=10).map(|round| Sample([Some(blocks(200 * round)), None, None, None, None])))
        };
        assert!(require_flat(&run(|frames| frames)).is_err());
        assert!(require_flat(&run(|frames| 10 * frames.min(800))).is_ok());
    }
}
