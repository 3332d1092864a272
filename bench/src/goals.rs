//! The speed goals, as ratios between two contenders in one run.

use crate::contender::Contender::{
    self, Ash, Blade, Encase, RhiNames, RhiResolved, RhiVulkan, RhiWgpu, Wgpu, WgpuTuned,
};
use Bound::{Faster, Within};

/// A goal: the workload, our contender, the peer, and how their times compare on the workload's clock.
pub struct Goal(pub &'static str, pub Contender, pub Contender, pub Bound);

/// The goals, which are set for an NVIDIA H100.
pub const GOALS: &[Goal] = &[
    Goal("draw", RhiVulkan, WgpuTuned, Faster(7.0)),
    Goal("draw", RhiVulkan, Blade, Faster(2.0)),
    Goal("draw", RhiVulkan, Ash, Within(1.4)),
    Goal("draw", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("objects", RhiVulkan, WgpuTuned, Faster(3.5)),
    Goal("objects", RhiVulkan, Blade, Faster(2.5)),
    Goal("objects", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("objects", RhiWgpu, Wgpu, Faster(6.0)),
    Goal("objects", RhiNames, WgpuTuned, Faster(1.0)),
    Goal("objects", RhiResolved, RhiVulkan, Within(1.3)),
    Goal("objects-bundled", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("objects-bundled", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("draw-threads", RhiVulkan, WgpuTuned, Faster(5.0)),
    Goal("draw-threads", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("dispatch", RhiVulkan, WgpuTuned, Faster(2.5)),
    Goal("dispatch", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("bind-groups", RhiVulkan, WgpuTuned, Faster(5.0)),
    Goal("bind-groups", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("passes", RhiVulkan, WgpuTuned, Faster(2.0)),
    Goal("passes", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("scene", RhiVulkan, WgpuTuned, Faster(4.0)),
    Goal("scene", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("bundles", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("bundles", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("indirect", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("indirect", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("small-writes", RhiVulkan, WgpuTuned, Faster(15.0)),
    Goal("small-writes", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("upload", RhiVulkan, Wgpu, Faster(5.0)),
    Goal("upload", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("upload", RhiWgpu, Wgpu, Faster(2.0)),
    Goal("readback", RhiVulkan, Wgpu, Faster(3.0)),
    Goal("readback", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("streaming", RhiVulkan, Wgpu, Faster(4.0)),
    Goal("streaming", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("mips", RhiVulkan, Ash, Faster(10.0)),
    Goal("mips", RhiWgpu, WgpuTuned, Within(1.15)),
    Goal("mips", RhiWgpu, Wgpu, Faster(15.0)),
    Goal("api-open", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-buffer", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-drop", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-texture", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-shader", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-shader-scene", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-pipeline", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-pipeline-cached", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-submit", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("api-round-trip", RhiVulkan, WgpuTuned, Faster(1.0)),
    Goal("pack", RhiVulkan, Encase, Faster(1.0)),
    Goal("pack", RhiVulkan, Contender::Copy, Within(1.5)),
];

/// The goals that have no peer: a workload, our contender, and the nanoseconds that an item stays under.
pub const TIME_GOALS: &[(&str, Contender, f64)] = &[
    ("set-vec3", RhiVulkan, 5.0),
    ("set-mat3", RhiVulkan, 5.0),
    ("set-mat4", RhiVulkan, 5.0),
    ("group-lookup", RhiVulkan, 50.0),
    ("group-lookup", RhiWgpu, 50.0),
];

/// A goal that a contender's time for an item on one workload is at most so many times that on another.
pub struct Flat(pub &'static str, pub Contender, pub &'static str, pub f64);

/// The goals for growth.
pub const FLAT: &[Flat] =
    &[Flat("scale-1m", RhiNames, "scale-1k", 1.3), Flat("scale-1m", RhiResolved, "scale-1k", 1.3)];

/// The workloads that come in other sizes and formats, whose names they begin. On each of those,
/// `rhi-wgpu` takes at most 1.15 times as long as tuned wgpu.
pub const SIZED: [&str; 3] = ["upload", "readback", "mips"];

/// The ends of the large ones' names, with their bytes over those of the plain workload. On each,
/// `rhi-vulkan` takes at most twice as long for a byte.
pub const LARGE: [(&str, f64); 5] = [
    ("-4095", (4095.0 / 4096.0) * (4095.0 / 4096.0)),
    ("-1080p", (1920.0 / 4096.0) * (1080.0 / 4096.0)),
    ("-srgb", 1.0),
    ("-rgba16f", 2.0),
    ("-cube", 1.5),
];

/// How our time compares with a peer's.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// At least this many times the peer's speed.
    Faster(f64),
    /// At most this many times the peer's time.
    Within(f64),
}

impl Bound {
    /// The ratio that two times reach, and whether it meets the bound.
    pub fn judge(self, ours: f64, peer: f64) -> (f64, bool) {
        match self {
            Faster(least) => (peer / ours, peer / ours >= least),
            Within(most) => (ours / peer, ours / peer <= most),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_is_met_at_its_bound_and_missed_past_it() {
        assert_eq!(Faster(2.0).judge(50.0, 100.0), (2.0, true));
        assert_eq!(Faster(2.0).judge(80.0, 100.0), (1.25, false));
        assert_eq!(Within(1.5).judge(150.0, 100.0), (1.5, true));
        assert_eq!(Within(1.5).judge(175.0, 100.0), (1.75, false));
    }
}
