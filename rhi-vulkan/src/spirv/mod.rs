//! Corrections to the SPIR-V that naga writes.

mod indices;
mod outputs;
mod sample_mask;

pub use indices::bound_indices;
pub use outputs::discard_outputs;
pub use sample_mask::make_arrays;

const HEADER_WORDS: usize = 5;
/// The header's word that is one more than the largest id.
const BOUND: usize = 3;

const OP_ENTRY_POINT: u32 = 15;
const OP_TYPE_ARRAY: u32 = 28;
const OP_TYPE_POINTER: u32 = 32;
const OP_CONSTANT: u32 = 43;
const OP_VARIABLE: u32 = 59;
const OP_LOAD: u32 = 61;
const OP_STORE: u32 = 62;
const OP_ACCESS_CHAIN: u32 = 65;
const OP_DECORATE: u32 = 71;

/// The opcode and operands of each instruction.
fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let instruction = rest.split_off(..(first >> 16) as usize)?;
        Some((first & 0xffff, instruction.get(1..)?))
    })
}

fn emit(out: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | opcode);
    out.extend(operands);
}

/// The type that a variable of type `pointer` holds.
fn pointee(module: &[u32], pointer: u32) -> u32 {
    let found = instructions(module).find_map(|instruction| match instruction {
        (OP_TYPE_POINTER, &[id, _, pointee]) if id == pointer => Some(pointee),
        _ => None,
    });
    found.expect("a variable's type is a pointer")
}
