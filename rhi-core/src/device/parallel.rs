//! Spreads large copies over the cores, where there are threads.

use crate::Result;

/// Calls `job` for each item until one fails, on rayon's pool if there is more than one.
pub(crate) fn for_each<T: Send>(items: Vec<T>, job: impl Fn(T) -> Result<()> + Send + Sync) -> Result<()> {
    #[cfg(not(target_family = "wasm"))]
    if items.len() > 1 {
        use rayon::iter::{ParallelBridge, ParallelIterator};
        // A bridge hands the items out in order, so the first pieces reach the GPU first.
        return items.into_iter().par_bridge().try_for_each(job);
    }
    items.into_iter().try_for_each(job)
}
