//! How large and how deeply nested a shader can be. Past any of these comes
//! [`Rule::ShaderTooLarge`].
//!
//! Shader compilers recurse, so they run on a stack of their own that fits these limits, even in a
//! debug build. The parser also stops at 200 levels of blocks, brackets and pointer operators
//! together. Types have a limit too: [`Type::MAX_DEPTH`](crate::pack::Type::MAX_DEPTH).

use naga::{Span, Statement};

use super::source::Source;
use crate::error::{Subject, require};
use crate::{Result, Rule};

/// Bytes of source.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Module-scope declarations.
pub const MAX_DECLARATIONS: usize = 8192;
/// Names, numbers and marks in one function, whose parsing time grows with their square.
pub const MAX_FUNCTION_TOKENS: usize = 1 << 16;
/// Names, numbers and marks outside all functions.
pub const MAX_MODULE_SCOPE_TOKENS: usize = 1 << 17;
/// Elements and members in one `const`, with the constants that it names written out, and elements
/// of an array in a zero value such as `array<f32, 8>()`.
pub const MAX_CONSTANT_ITEMS: usize = 1 << 16;
/// Module-scope variables, bindings included.
pub const MAX_VARIABLES: usize = 2048;
/// Entry points.
pub const MAX_ENTRY_POINTS: usize = 1024;
/// Members of one struct.
pub const MAX_STRUCT_MEMBERS: usize = 4096;
/// Parentheses, square brackets and templates that are open at once, with any prefix operators in a row.
pub const MAX_BRACKET_DEPTH: usize = 64;
/// Levels of one expression. Each operator in a chain such as `a + b + c` or `-!a.x[0]` adds one.
/// Chromium stops at 512.
pub const MAX_EXPRESSION_DEPTH: usize = 500;
/// SPIR-V instructions in a chain where each uses the result of the next.
pub const MAX_INSTRUCTION_CHAIN: usize = 1024;
/// Braces that are open at once.
pub const MAX_BRACE_DEPTH: usize = MAX_STATEMENT_DEPTH / 2;
/// Levels of statements, as Chromium limits them. Each block adds two, for itself and its
/// statements, and each `else if` in a chain adds one.
pub const MAX_STATEMENT_DEPTH: usize = 127;
/// Module-scope declarations in a chain where each names the next.
pub const MAX_DECLARATION_CHAIN: usize = 1024;
/// Functions in a chain where each calls the next.
pub const MAX_CALL_DEPTH: usize = 64;
/// Tokens of GLSL, with its macros expanded.
pub const MAX_GLSL_TOKENS: usize = 1 << 18;
/// GLSL macros in a chain where each names the next, and parameters of one macro.
pub const MAX_MACRO_DEPTH: usize = 64;
/// Members in all of a GLSL shader's structs, with the structs that they name written out.
pub const MAX_GLSL_STRUCT_ITEMS: usize = 1 << 17;
/// Branches and merges in one SPIR-V function.
pub const MAX_SPIRV_BRANCHES: usize = 4096;

#[cfg(test)]
mod shapes;
#[cfg(test)]
mod tests;

pub(super) fn check_size(name: &str, bytes: usize) -> Result<()> {
    require!(bytes <= MAX_SOURCE_BYTES, ShaderTooLarge, Subject("shader", name),
        "it has {bytes} bytes of source, and the limit is {MAX_SOURCE_BYTES}.";
        "Split it into several shaders, and keep large tables in buffers.");
    Ok(())
}

/// One limit, with the words of its error.
pub(super) struct Limit {
    most: usize,
    counts: &'static str,
    fix: &'static str,
}

impl Limit {
    pub const DECLARATIONS: Self = Self::new(MAX_DECLARATIONS, "module-scope declarations", "Split the shader.");
    pub const VARIABLES: Self = Self::new(MAX_VARIABLES, "module-scope variables", "Group them in structs or arrays.");
    pub const ENTRY_POINTS: Self = Self::new(MAX_ENTRY_POINTS, "entry points", "Split the shader.");
    pub const MEMBERS: Self = Self::new(MAX_STRUCT_MEMBERS, "members in one struct", "Use arrays or nested structs.");
    pub const FUNCTION: Self = Self::new(MAX_FUNCTION_TOKENS, "tokens in one function", "Split the function.");
    pub const MODULE_SCOPE: Self =
        Self::new(MAX_MODULE_SCOPE_TOKENS, "tokens outside functions", "Keep large tables in buffers.");
    pub const CONSTANT: Self = Self::new(MAX_CONSTANT_ITEMS, "items in one constant", "Keep large tables in buffers.");
    pub const ZERO: Self =
        Self::new(MAX_CONSTANT_ITEMS, "elements in a zero value", "Use a `var`, which starts as zero.");
    pub const BRACES: Self = Self::new(MAX_BRACE_DEPTH, "nested braces", "Move the inner blocks to a function.");
    pub const BRACKETS: Self = Self::new(MAX_BRACKET_DEPTH, "nested brackets", "Name the inner parts with `let`.");
    pub const EXPRESSION: Self =
        Self::new(MAX_EXPRESSION_DEPTH, "chained or nested operators", "Name parts of the expression with `let`.");
    #[cfg(feature = "spirv")]
    pub const RESULTS: Self =
        Self::new(MAX_INSTRUCTION_CHAIN, "chained or nested operators", "Keep parts of the expression in variables.");
    pub const STATEMENTS: Self = Self::new(
        MAX_STATEMENT_DEPTH,
        "nested blocks and `else if` branches",
        "Use `switch`, or move the inner blocks to a function.",
    );
    pub const CHAIN: Self =
        Self::new(MAX_DECLARATION_CHAIN, "declarations that each depend on the next", "Shorten the chain.");
    pub const CALLS: Self = Self::new(MAX_CALL_DEPTH, "nested calls", "Merge some of the functions.");

    const fn new(most: usize, counts: &'static str, fix: &'static str) -> Self {
        Self { most, counts, fix }
    }

    #[inline]
    pub fn check(&self, amount: usize, source: &Source, span: Span) -> Result<()> {
        if amount <= self.most {
            return Ok(());
        }
        let problem = format_args!("there are more than {} {}.", self.most, self.counts);
        Err(source.error(Rule::ShaderTooLarge, span, problem, self.fix))
    }
}

#[cfg(feature = "glsl")]
impl Limit {
    pub const GLSL: Self = Self::new(MAX_GLSL_TOKENS, "tokens once macros are expanded", "Split the shader.");
    pub const MACROS: Self = Self::new(MAX_MACRO_DEPTH, "nested macros", "Use functions or constants.");
    pub const PARAMETERS: Self = Self::new(MAX_MACRO_DEPTH, "parameters of one macro", "Use a function.");
    pub const CONDITION: Self = Self::new(MAX_EXPRESSION_DEPTH, "tokens in one directive", "Split the condition.");
    pub const CONTINUATIONS: Self = Self::new(MAX_EXPRESSION_DEPTH, "empty continued lines in a row", "Remove them.");
    pub const STRUCT_ITEMS: Self = Self::new(MAX_GLSL_STRUCT_ITEMS, "members in nested structs", "Use arrays.");
}

#[cfg(feature = "spirv")]
impl Limit {
    pub const TYPES: Self =
        Self::new(crate::pack::Type::MAX_DEPTH as usize, "nested arrays and structs", "Flatten some of the levels.");
    pub const INSTRUCTIONS: Self =
        Self::new(MAX_FUNCTION_TOKENS, "instructions in one function", "Split the function.");
    pub const BRANCHES: Self = Self::new(MAX_SPIRV_BRANCHES, "branches in one function", "Split the function.");
}

/// Checks the limits that later passes rely on, whatever language the module came from.
pub(super) fn check_ir(source: &Source, ir: &naga::Module) -> Result<()> {
    // The validator keeps a table of functions by variables, which these counts bound.
    Limit::VARIABLES.check(ir.global_variables.len(), source, Span::UNDEFINED)?;
    Limit::ENTRY_POINTS.check(ir.entry_points.len(), source, Span::UNDEFINED)?;

    // A function comes after those that it calls.
    let mut call_depths: Vec<usize> = Vec::with_capacity(ir.functions.len());
    let functions = ir.functions.iter().map(|(_, function)| function);
    for function in functions.chain(ir.entry_points.iter().map(|entry| &entry.function)) {
        let (mut calls, mut blocks) = (1, vec![(&function.body, 1)]);
        while let Some((block, depth)) = blocks.pop() {
            for (statement, &span) in block.span_iter() {
                Limit::STATEMENTS.check(depth, source, span)?;
                let deeper = |block| (block, depth + 1);
                match statement {
                    Statement::Block(inner) => blocks.push(deeper(inner)),
                    Statement::If { accept, reject, .. } => blocks.extend([accept, reject].map(deeper)),
                    Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing].map(deeper)),
                    Statement::Switch { cases, .. } => blocks.extend(cases.iter().map(|case| deeper(&case.body))),
                    Statement::Call { function, .. } => {
                        calls = calls.max(call_depths.get(function.index()).map_or(0, |depth| depth + 1));
                        Limit::CALLS.check(calls, source, span)?;
                    }
                    _ => {}
                }
            }
        }
        call_depths.push(calls);
    }
    Ok(())
}
