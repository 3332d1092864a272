//! Programs that have found faults, as they shrank.

use rhi_core::TextureUsage;

use super::check;
use super::kit::Kit;
use super::program::Command::*;
use super::program::Step::*;
use super::program::*;
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_copy_spans_layers_that_were_last_used_in_different_ways,
        a_write_recorded_before_a_discard_and_run_after_it_stays,
        a_dispatch_stores_to_a_level_that_was_not_the_last_one_sampled,
    );
}

fn target(size: [u32; 3], data: u8) -> Step {
    Texture { size, mips: 1, usage: TextureUsage::SAMPLED | TextureUsage::RENDER, data: Some(data) }
}

fn level(texture: usize) -> Level {
    Level { texture, mip: 0 }
}

fn texels(texture: usize, origin: [u32; 3], size: [u32; 3]) -> Place {
    Place::Texels(Texels { level: level(texture), origin, size })
}

async fn a_copy_spans_layers_that_were_last_used_in_different_ways(cx: &Cx) -> Outcome {
    let steps = vec![
        target([7, 1, 3], 26),
        target([1, 1, 3], 95),
        Record(0, Write(texels(1, [0, 0, 2], [1, 1, 1]), 76)),
        Record(0, Write(texels(0, [4, 0, 1], [2, 1, 1]), 195)),
        Record(0, Render { target: level(0), layer: 2, clear: Some(RED), discard: false, draws: vec![] }),
        Record(0, Copy(texels(0, [3, 0, 0], [1, 1, 3]), texels(1, [0; 3], [1, 1, 3]))),
    ];
    check(&Kit::new(cx, None), Program(steps)).await
}

async fn a_write_recorded_before_a_discard_and_run_after_it_stays(cx: &Cx) -> Outcome {
    let steps = vec![
        target([4, 2, 1], 101),
        Record(1, Write(texels(0, [0; 3], [4, 2, 1]), 28)),
        Wait,
        Record(0, Render { target: level(0), layer: 0, clear: Some(RED), discard: true, draws: vec![] }),
    ];
    check(&Kit::new(cx, None), Program(steps)).await
}

async fn a_dispatch_stores_to_a_level_that_was_not_the_last_one_sampled(cx: &Cx) -> Outcome {
    let source = Source::Storage(Window { buffer: 0, start: 0, dynamic: false });
    let inputs = Inputs { source, salt: Salt::PerDraw(7) };
    let steps = vec![
        // Making its mips samples level 1 last.
        Texture { size: [2, 4, 1], mips: 3, usage: TextureUsage::SAMPLED | TextureUsage::STORAGE, data: Some(98) },
        Buffer { size: WINDOW, storage: true, data: Some(231) },
        Record(
            0,
            Compute(vec![Dispatch { inputs, sink: Sink::Texture(level(0)), groups: [1, 4, 1], via: Via::Direct }]),
        ),
    ];
    check(&Kit::new(cx, None), Program(steps)).await
}
