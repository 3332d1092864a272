//! Removes the fragment outputs that have no attachment.
//!
//! Vulkan says that they are discarded, but under dynamic rendering NVIDIA's driver then gives the
//! attachments after a gap the wrong values.

use super::*;

const LOCATION: u32 = 30;
const OUTPUT: u32 = 3;
const PRIVATE: u32 = 6;

/// Makes each output at a location without a target a private variable. `module` is SPIR-V 1.3 from
/// naga, which lists no private variable in an entry point, and only ever stores an output whole.
pub fn discard_outputs(module: Vec<u32>, has_target: impl Fn(u32) -> bool) -> Vec<u32> {
    let is_output =
        |id| instructions(&module).any(|found| matches!(found, (OP_VARIABLE, &[_, own, OUTPUT]) if own == id));
    let stray = instructions(&module).filter_map(|instruction| match instruction {
        (OP_DECORATE, &[variable, LOCATION, location]) if !has_target(location) && is_output(variable) => {
            Some(variable)
        }
        _ => None,
    });
    let stray: Vec<u32> = stray.collect();
    if stray.is_empty() {
        return module;
    }

    let mut out = module[..HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(&module) {
        match (opcode, operands) {
            (OP_DECORATE, [variable, ..]) if stray.contains(variable) => {}
            (OP_ENTRY_POINT, [_, _, rest @ ..]) => {
                // The name comes before the variables, and its last word ends in a zero byte.
                let name = rest.iter().position(|word| word >> 24 == 0).map_or(rest.len(), |last| last + 1);
                let (head, variables) = operands.split_at(2 + name);
                let kept = head.iter().chain(variables.iter().filter(|variable| !stray.contains(variable)));
                emit(&mut out, opcode, &kept.copied().collect::<Vec<_>>());
            }
            (OP_VARIABLE, &[pointer, variable, OUTPUT]) if stray.contains(&variable) => {
                let private = out[BOUND];
                out[BOUND] += 1;
                emit(&mut out, OP_TYPE_POINTER, &[private, PRIVATE, pointee(&module, pointer)]);
                emit(&mut out, OP_VARIABLE, &[private, variable, PRIVATE]);
            }
            _ => emit(&mut out, opcode, operands),
        }
    }
    out
}
