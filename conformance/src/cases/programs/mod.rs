//! Generated programs. Each runs on a CPU model and on the backend, and every read must agree.
//!
//! A program that finds a fault becomes a case of its own in `kept.rs`.

mod execute;
mod generate;
mod kept;
mod kit;
mod mistake;
mod model;
mod program;

use generate::{Mix, programs};
use kit::Kit;
use program::Program;

use crate::*;

pub fn cases(group: &mut Group) {
    add!(group, valid_programs_agree_with_the_model, refused_calls_change_nothing);
    kept::cases(group);
}

async fn valid_programs_agree_with_the_model(cx: &Cx) -> Outcome {
    let kit = Kit::new(cx, None);
    cx.property(programs(Mix::Valid, cx.features()), async |program| check(&kit, program).await).await
}

async fn refused_calls_change_nothing(cx: &Cx) -> Outcome {
    let portable = cx.portable().await?;
    let kit = Kit::new(&portable, Some(cx.storage(&[0u32; 4])?));
    portable
        .property(programs(Mix::WithMistakes, portable.features()), async |program| check(&kit, program).await)
        .await
}

async fn check(kit: &Kit<'_>, program: Program) -> Outcome {
    let steps = program.with_ending();
    let mut reads = execute::run(kit, &steps).await?;
    for (index, expected) in model::run(&steps) {
        let read = reads.remove(&index).expect("the model and the device run the same reads");
        let actual = read.await?;
        // Where the model leaves a byte some room, a value within it stands for the expected one.
        let nearest = |(at, byte): (usize, &model::Byte)| {
            actual.get(at).copied().filter(|it| byte.allows(*it)).unwrap_or(byte.value)
        };
        let expected: Vec<u8> = expected.iter().enumerate().map(nearest).collect();
        same_items(&actual, &expected).map_err(|stop| stop.about(format_args!("step {index}, {:?}", steps[index])))?;
    }
    Ok(())
}
