//! The SPIR-V front end: naga's parser, behind checks that keep it from overflowing the stack.

use hashbrown::HashMap;
use naga::Span;
use naga::front::spv::{Frontend, Options};

use super::limits::{self, Limit};
use super::source::Source;
use super::{Module, on_compiler_stack};
use crate::Result;
use crate::error::{Subject, error, require};
use crate::pack::Identity;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

impl Module {
    /// Parses, validates and reflects a SPIR-V binary of either byte order.
    ///
    /// Clip space is WebGPU's, and textures and samplers are declared apart. A binding with no
    /// debug name takes that of its block, or else one such as `binding_0_2`.
    pub fn spirv(name: &str, bytes: &[u8]) -> Result<Self> {
        limits::check_size(name, bytes.len())?;
        let subject = Subject("shader", name);
        let (words, rest) = bytes.as_chunks::<4>();
        let orders: [fn([u8; 4]) -> u32; 2] = [u32::from_le_bytes, u32::from_be_bytes];
        let order = orders.into_iter().find(|order| words.len() >= HEADER_WORDS && order(words[0]) == MAGIC);
        let order = order.filter(|_| rest.is_empty()).ok_or_else(|| {
            error!(InvalidShader, subject, "its {} bytes are not whole words that start with SPIR-V's header.", bytes.len();
                "Give the compiler's binary output, unchanged.")
        })?;
        let words: Vec<u32> = words.iter().copied().map(order).collect();
        on_compiler_stack(subject, || {
            let mut source = Source::new(name, "");
            source.id = Identity::of((name, &words));
            check(&source, &words[HEADER_WORDS..])?;
            let options = Options { adjust_coordinate_space: false, ..Options::default() };
            let ir = Frontend::new(words.iter().copied(), &options).parse().map_err(|cause| {
                error!(InvalidShader, subject, "its SPIR-V cannot be read: {cause}.";
                    "Compile it for Vulkan 1.0 or 1.1, with textures and samplers declared apart.")
            })?;
            Self::reflect_foreign(source, ir)
        })
    }
}

/// Checks the limits, and refuses what would be read with a layout other than the one it declares.
fn check(source: &Source, mut words: &[u32]) -> Result<()> {
    const ROW_MAJOR: u32 = 4;

    // For each id: how deep its type or expression is, and how many items its constant has.
    let (mut depths, mut items) = (HashMap::<u32, usize>::new(), HashMap::<u32, usize>::new());
    let (mut functions, mut instructions, mut branches) = (0, 0, 0);
    let within = |limit: Limit, amount| limit.check(amount, source, Span::UNDEFINED);
    while let Some(&first) = words.first() {
        let (length, opcode) = ((first >> 16) as usize, first & 0xffff);
        require!((1..=words.len()).contains(&length), InvalidShader, source.subject(),
            "an instruction of {length} words starts {} words before the end.", words.len();
            "The file is cut off or damaged: compile it again.");
        let operands = &words[1..length];
        words = &words[length..];
        // A literal that is taken for an id can only make the bound deeper.
        let mut deepen = |result: u32, parts: &[u32]| {
            let depth = 1 + parts.iter().filter_map(|id| depths.get(id)).max().unwrap_or(&0);
            depths.insert(result, depth);
            depth
        };
        match (opcode, operands) {
            // OpTypeArray, OpTypeRuntimeArray and OpTypeStruct.
            (28..=30, [result, parts @ ..]) => {
                within(Limit::MEMBERS, parts.len())?;
                within(Limit::TYPES, deepen(*result, parts))?;
            }
            // OpConstantComposite and OpSpecConstantComposite.
            (44 | 51, [_, result, parts @ ..]) => {
                let size = parts.iter().map(|id| items.get(id).unwrap_or(&1)).sum();
                items.insert(*result, size);
                within(Limit::CONSTANT, size)?;
                within(Limit::TYPES, deepen(*result, parts))?;
            }
            // OpFunction.
            (54, _) => (functions, instructions, branches) = (functions + 1, 0, 0),
            // OpMemberDecorate.
            (72, [_, member, ROW_MAJOR]) => {
                return Err(
                    error!(InvalidLayout, source.subject(), "member {member} of a block is a row-major matrix.";
                    "Use column-major matrices, which HLSL calls `row_major`."),
                );
            }
            // OpExtInst, OpSpecConstantOp, OpAccessChain and the instructions that compute a value.
            (12 | 52 | 65 | 66 | 77..=98 | 100..=215, [_, result, parts @ ..]) => {
                within(Limit::RESULTS, deepen(*result, parts))?;
            }
            // OpLoopMerge, OpSelectionMerge, OpBranchConditional and OpSwitch.
            (246 | 247 | 250 | 251, _) => branches += 1,
            _ => {}
        }
        instructions += usize::from(functions > 0);
        within(Limit::DECLARATIONS, functions)?;
        within(Limit::INSTRUCTIONS, instructions)?;
        within(Limit::BRANCHES, branches)?;
    }
    Ok(())
}
