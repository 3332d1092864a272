//! Gives `@builtin(sample_mask)` the type that Vulkan requires.
//!
//! WGSL's mask is one `u32` and naga writes it so, but SPIR-V's must be an array. A module with the
//! scalar is invalid, and what a driver makes of it is undefined.

use super::*;

const BUILT_IN: u32 = 11;
const SAMPLE_MASK: u32 = 20;

/// Makes each mask of a module from naga an array of one, whose element is then loaded and stored.
pub fn make_arrays(module: Vec<u32>) -> Vec<u32> {
    let mask = |instruction: (u32, &[u32])| match instruction {
        (OP_DECORATE, &[variable, BUILT_IN, SAMPLE_MASK]) => Some(variable),
        _ => None,
    };
    let masks: Vec<u32> = instructions(&module).filter_map(mask).collect();
    masks.into_iter().fold(module, |module, mask| make_array(&module, mask))
}

fn make_array(module: &[u32], mask: u32) -> Vec<u32> {
    let mut out = module[..HEADER_WORDS].to_vec();
    let mut emit = |opcode: u32, operands: &[u32]| emit(&mut out, opcode, operands);
    let [zero, one, array, array_pointer, mut next_id] = std::array::from_fn(|index| module[BOUND] + index as u32);
    let mut word_pointer = 0;
    for (opcode, operands) in instructions(module) {
        match (opcode, operands) {
            (OP_VARIABLE, &[pointer, variable, class, ..]) if variable == mask => {
                let word = pointee(module, pointer);
                word_pointer = pointer;
                emit(OP_CONSTANT, &[word, zero, 0]);
                emit(OP_CONSTANT, &[word, one, 1]);
                emit(OP_TYPE_ARRAY, &[array, word, one]);
                emit(OP_TYPE_POINTER, &[array_pointer, class, array]);
                emit(OP_VARIABLE, &[array_pointer, mask, class]);
            }
            (OP_LOAD, &[_, _, pointer]) | (OP_STORE, &[pointer, _]) if pointer == mask => {
                emit(OP_ACCESS_CHAIN, &[word_pointer, next_id, mask, zero]);
                emit(opcode, &operands.iter().map(|&id| if id == mask { next_id } else { id }).collect::<Vec<_>>());
                next_id += 1;
            }
            _ => emit(opcode, operands),
        }
    }
    out[BOUND] = next_id;
    out
}
