//! Keeps the byte offset of every access to a storage buffer below 2^32.
//!
//! Robust buffer access checks an offset, but Vulkan leaves one that has wrapped around undefined.
//! Each index is therefore lowered to a constant. That of the outermost array is past the array's
//! end, so that the driver still drops the write, or reads zero.

use std::collections::HashMap;

use super::*;

const OP_EXT_INST_IMPORT: u32 = 11;
const OP_EXT_INST: u32 = 12;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_VECTOR: u32 = 23;
const OP_TYPE_MATRIX: u32 = 24;
const OP_TYPE_RUNTIME_ARRAY: u32 = 29;
const OP_TYPE_STRUCT: u32 = 30;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_PARAMETER: u32 = 55;

const ARRAY_STRIDE: u32 = 6;
const STORAGE_BUFFER: u32 = 12;
const GLSL_U_MIN: u32 = 38;

/// More than any binding holds, and little enough that an offset within a binding can be added to it.
const PAST_ANY_BINDING: u32 = 1 << 31;
const _: () = assert!(rhi_core::Limits::CEILING.max_storage_binding_size <= PAST_ANY_BINDING as u64);

/// What a module declares, by id.
#[derive(Default)]
struct Declared<'a> {
    /// The opcode and the other operands of each type.
    types: HashMap<u32, (u32, &'a [u32])>,
    strides: HashMap<u32, u32>,
    constants: HashMap<u32, u32>,
    /// The type of each value that may be a pointer.
    pointers: HashMap<u32, u32>,
    glsl: u32,
    uint: u32,
}

impl<'a> Declared<'a> {
    fn of(module: &'a [u32]) -> Self {
        let mut all = Self::default();
        for (opcode, operands) in instructions(module) {
            match (opcode, operands) {
                (OP_EXT_INST_IMPORT, &[id, name, ..]) if name.to_le_bytes() == *b"GLSL" => all.glsl = id,
                (OP_DECORATE, &[id, ARRAY_STRIDE, stride]) => _ = all.strides.insert(id, stride),
                (OP_TYPE_INT, &[id, 32, 0]) => all.uint = id,
                (OP_TYPE_VECTOR..=OP_TYPE_POINTER, [id, rest @ ..]) => _ = all.types.insert(*id, (opcode, rest)),
                (OP_CONSTANT, &[_, id, value]) => _ = all.constants.insert(id, value),
                (OP_VARIABLE | OP_FUNCTION_PARAMETER | OP_ACCESS_CHAIN, &[ty, id, ..]) => {
                    all.pointers.insert(id, ty);
                }
                _ => {}
            }
        }
        all
    }

    /// The type that `pointer` points to, if that is in a storage buffer.
    fn stored(&self, pointer: u32) -> Option<u32> {
        match *self.types.get(self.pointers.get(&pointer)?)? {
            (OP_TYPE_POINTER, &[STORAGE_BUFFER, pointee]) => Some(pointee),
            _ => None,
        }
    }

    /// The type that `index` selects in `ty`, and the most that the index may be.
    fn step(&self, ty: u32, index: u32, is_in_array: &mut bool) -> (u32, u32) {
        match self.types[&ty] {
            (OP_TYPE_STRUCT, members) => (members[self.constants[&index] as usize], u32::MAX),
            (OP_TYPE_RUNTIME_ARRAY, &[element]) => {
                *is_in_array = true;
                (element, PAST_ANY_BINDING / self.strides[&ty])
            }
            (OP_TYPE_ARRAY, &[element, length]) => {
                (element, self.constants[&length] - u32::from(std::mem::replace(is_in_array, true)))
            }
            (OP_TYPE_VECTOR | OP_TYPE_MATRIX, &[part, count]) => (part, count - 1),
            _ => unreachable!("only composite types are indexed"),
        }
    }
}

/// Bounds each index into a storage buffer in a module from naga.
pub fn bound_indices(module: Vec<u32>) -> Vec<u32> {
    let declared = Declared::of(&module);
    let (mut head, mut functions) = (module[..HEADER_WORDS].to_vec(), Vec::new());
    for (opcode, operands) in instructions(&module) {
        if functions.is_empty() && opcode != OP_FUNCTION {
            emit(&mut head, opcode, operands);
        } else if let (OP_ACCESS_CHAIN, &[_, _, base, ..]) = (opcode, operands)
            && let Some(mut ty) = declared.stored(base)
        {
            let (mut operands, mut is_in_array) = (operands.to_vec(), false);
            for index in &mut operands[3..] {
                let most;
                (ty, most) = declared.step(ty, *index, &mut is_in_array);
                if declared.constants.get(index).is_none_or(|&value| value > most) {
                    let (limit, bounded) = (head[BOUND], head[BOUND] + 1);
                    head[BOUND] += 2;
                    emit(&mut head, OP_CONSTANT, &[declared.uint, limit, most]);
                    let call = [declared.uint, bounded, declared.glsl, GLSL_U_MIN, *index, limit];
                    emit(&mut functions, OP_EXT_INST, &call);
                    *index = bounded;
                }
            }
            emit(&mut functions, opcode, &operands);
        } else {
            emit(&mut functions, opcode, operands);
        }
    }
    head.append(&mut functions);
    head
}

#[cfg(test)]
mod tests {
    use crate::{BufferUsage, ComputePipelineDesc, Options, Result};

    #[test]
    fn an_index_whose_offset_would_wrap_does_not_reach_the_start_of_its_array() -> Result<()> {
        let device = crate::open(&Options::default().driver_validation())?;
        let shader = device.shader(
            "struct Data { far: u32, fixed: array<u32, 3>, rows: array<array<u32, 2>> }
            @group(0) @binding(0) var<storage, read_write> data: Data;
            @compute @workgroup_size(1) fn main() {
                let far = data.far;
                data.fixed[far] = 7;
                data.rows[i32(far)][0] = 8;
                data.rows[0x40000000][0] = 9;
                data.rows[1][far] = 6;
            }",
        )?;
        let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&shader))?;
        let buffer = device.buffer_from(BufferUsage::STORAGE, &[1u32 << 30, 0, 0, 0, 0, 0, 0, 0, 0, 0])?;
        let group = pipeline.group(0).bind("data", &buffer).build()?;
        let mut encoder = device.encoder();
        encoder.compute().pipeline(&pipeline).group(&group).dispatch(1, 1, 1);
        device.submit(encoder)?;
        let words: Vec<u32> = buffer.read().wait_values()?;
        // The first of `fixed`, and of the second row. One past `fixed` is the first row, which may get its 7.
        assert_eq!([words[1], words[6]], [0, 0]);
        assert!([0, 7].contains(&words[4]), "{words:?}");
        assert_eq!(device.take_driver_messages(), [""; 0]);
        Ok(())
    }
}
