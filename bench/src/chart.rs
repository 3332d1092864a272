//! The results as a picture: each contender's speed over that of the best hand-written wgpu.

use std::fmt::Write;

use crate::contender::Contender::{self, Ash, Blade, RhiVulkan, RhiWgpu, WgpuTuned};
use crate::goals::GOALS;
use crate::report::Report;
use crate::workloads::WORKLOADS;

const BARS: [(Contender, &str); 4] =
    [(RhiVulkan, "#1f6fd6"), (RhiWgpu, "#7fb2f0"), (Blade, "#d9a441"), (Ash, "#8a8f98")];
/// Where a ratio of 1 is, and how far each doubling reaches.
const AXIS: f64 = 330.0;
const DOUBLING: f64 = 62.0;

/// An SVG with a row for each workload that has a goal against that wgpu, on a logarithmic scale.
pub fn draw(report: &Report) -> String {
    let (mut body, mut y) = (String::new(), 62);
    for ((contender, color), x) in BARS.into_iter().zip((16..).step_by(110)) {
        _ = write!(
            body,
            r#"<rect x="{x}" y="32" width="12" height="12" fill="{color}"/><text x="{}" y="42">{contender}</text>"#,
            x + 17
        );
    }
    for workload in
        WORKLOADS.iter().filter(|workload| GOALS.iter().any(|goal| goal.0 == workload.name && goal.2 == WgpuTuned))
    {
        let time = |contender| report.time(workload.name, contender, workload.clock);
        let Some(peer) = time(WgpuTuned) else { continue };
        _ = write!(body, r#"<text x="16" y="{}" font-weight="bold">{}</text>"#, y + 10, workload.name);
        for (ratio, color) in BARS.into_iter().filter_map(|(contender, color)| Some((peer / time(contender)?, color))) {
            let end = AXIS + ratio.log2().clamp(-3.5, 6.0) * DOUBLING;
            let (left, width, label) = (end.min(AXIS), (end - AXIS).abs().max(1.0), end.max(AXIS) + 5.0);
            _ = write!(body, r#"<rect x="{left:.0}" y="{y}" width="{width:.0}" height="11" fill="{color}"/>"#);
            _ = writeln!(body, r#"<text x="{label:.0}" y="{}">{ratio:.2}x</text>"#, y + 10);
            y += 13;
        }
        y += 9;
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{y}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/><path d="M{AXIS} 56V{y}" stroke="#444"/>
<text x="16" y="20" font-weight="bold">Speed over tuned wgpu, on a logarithmic scale. To the right is faster.</text>
{body}</svg>
"##
    )
}
