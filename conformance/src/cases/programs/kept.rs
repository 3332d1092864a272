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
        a_copy_waits_for_the_passes_of_an_earlier_encoder,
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

/// It is a race with lavapipe's drawing threads, so a pass proves little on an idle machine.
async fn a_copy_waits_for_the_passes_of_an_earlier_encoder(cx: &Cx) -> Outcome {
    let steps = vec![
        Texture { size: [6, 5, 2], mips: 3, usage: TextureUsage::SAMPLED | TextureUsage::RENDER, data: Some(145) },
        Buffer { size: 1092, storage: false, data: Some(3) },
        Record(
            2,
            Copy(
                Place::Texels(Texels { level: Level { texture: 0, mip: 0 }, origin: [1, 0, 1], size: [3, 5, 1] }),
                Place::Bytes(Bytes { buffer: 0, start: 12, len: 1036 }),
            ),
        ),
        Buffer { size: 1091, storage: true, data: None },
        Record(
            0,
            Copy(
                Place::Bytes(Bytes { buffer: 1, start: 0, len: 260 }),
                Place::Texels(Texels { level: Level { texture: 0, mip: 2 }, origin: [0, 0, 0], size: [1, 1, 2] }),
            ),
        ),
        Buffer { size: 1090, storage: true, data: None },
        Texture {
            size: [6, 2, 1],
            mips: 3,
            usage: TextureUsage::SAMPLED | TextureUsage::STORAGE | TextureUsage::RENDER,
            data: None,
        },
        Record(2, Write(Place::Bytes(Bytes { buffer: 0, start: 4, len: 12 }), 46)),
        Record(
            2,
            Copy(
                Place::Texels(Texels { level: Level { texture: 0, mip: 1 }, origin: [0, 0, 0], size: [3, 2, 2] }),
                Place::Bytes(Bytes { buffer: 2, start: 0, len: 780 }),
            ),
        ),
        Texture {
            size: [1, 4, 1],
            mips: 2,
            usage: TextureUsage::SAMPLED | TextureUsage::STORAGE | TextureUsage::RENDER,
            data: Some(203),
        },
        Record(
            0,
            Render {
                target: Level { texture: 2, mip: 0 },
                layer: 0,
                clear: Some([223, 224, 129, 81]),
                discard: false,
                draws: vec![
                    Draw {
                        inputs: Inputs {
                            source: Source::Storage(Window { buffer: 1, start: 256, dynamic: false }),
                            salt: Salt::PerDraw(2219360903),
                        },
                        scissor: [0, 0, 1, 4],
                        via: Via::Direct,
                    },
                    Draw {
                        inputs: Inputs {
                            source: Source::Texture(Level { texture: 0, mip: 0 }),
                            salt: Salt::Buffer(Window { buffer: 2, start: 1024, dynamic: true }),
                        },
                        scissor: [0, 2, 1, 1],
                        via: Via::Direct,
                    },
                    Draw {
                        inputs: Inputs {
                            source: Source::Texture(Level { texture: 0, mip: 1 }),
                            salt: Salt::Buffer(Window { buffer: 0, start: 0, dynamic: true }),
                        },
                        scissor: [0, 1, 1, 1],
                        via: Via::Direct,
                    },
                    Draw {
                        inputs: Inputs {
                            source: Source::Texture(Level { texture: 0, mip: 1 }),
                            salt: Salt::Buffer(Window { buffer: 0, start: 0, dynamic: true }),
                        },
                        scissor: [0, 0, 1, 3],
                        via: Via::Direct,
                    },
                ],
            },
        ),
        Record(
            0,
            Render {
                target: Level { texture: 0, mip: 0 },
                layer: 1,
                clear: Some([216, 122, 18, 148]),
                discard: false,
                draws: vec![Draw {
                    inputs: Inputs {
                        source: Source::Vertices { buffer: 2, start: 4, instance: 1 },
                        salt: Salt::Buffer(Window { buffer: 0, start: 0, dynamic: false }),
                    },
                    scissor: [1, 0, 2, 3],
                    via: Via::Direct,
                }],
            },
        ),
        Record(
            0,
            Render {
                target: Level { texture: 2, mip: 0 },
                layer: 0,
                clear: None,
                discard: false,
                draws: vec![
                    Draw {
                        inputs: Inputs {
                            source: Source::Storage(Window { buffer: 2, start: 0, dynamic: true }),
                            salt: Salt::PerDraw(3030529747),
                        },
                        scissor: [0, 2, 1, 2],
                        via: Via::Direct,
                    },
                    Draw {
                        inputs: Inputs {
                            source: Source::Storage(Window { buffer: 2, start: 0, dynamic: false }),
                            salt: Salt::PerDraw(2854377237),
                        },
                        scissor: [0, 0, 1, 4],
                        via: Via::Direct,
                    },
                    Draw {
                        inputs: Inputs {
                            source: Source::Uniform(Window { buffer: 1, start: 0, dynamic: true }),
                            salt: Salt::PerDraw(2854377237),
                        },
                        scissor: [0, 0, 1, 4],
                        via: Via::Direct,
                    },
                ],
            },
        ),
    ];
    check(&Kit::new(cx, None), Program(steps)).await
}
