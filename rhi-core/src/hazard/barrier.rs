//! What the planner asks a backend to record.

bitflags::bitflags! {
    /// Kinds of GPU work.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Work: u8 {
        /// Copies, updates, clears and the preparation of textures.
        const TRANSFER = 1 << 0;
        /// Dispatches, with the reading of their indirect arguments.
        const COMPUTE = 1 << 1;
        /// Render passes, with their loads, stores and resolves.
        const RENDER = 1 << 2;
    }
}

/// Orders everything after it behind some of the work before it, for all memory at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// The earlier work that finishes first, and whose writes become visible. Never empty.
    pub after: Work,
    /// Whether the host reads those writes once the submission completes.
    pub host_reads: bool,
    /// Whether later commands may read those writes as indirect arguments. That stalls a GPU's
    /// front end, and doubles the cost of a barrier on NVIDIA's.
    pub indirect_reads: bool,
}

impl Barrier {
    /// A barrier after `work` that serves every later command.
    pub const fn after(work: Work) -> Self {
        Self { after: work, host_reads: false, indirect_reads: true }
    }
}
