//! Bounds the size of constants. naga spells each one out in full, so thirty lines that each put
//! the one before into an array twice would take gigabytes.

use hashbrown::{HashMap, HashSet};

use super::declarations::{Declaration, mentions};
use super::token::Token;
use crate::Result;
use crate::reflect::limits::Limit;
use crate::reflect::source::Source;

/// Checks every `const`. `order` lists the declarations, each after those that it names.
pub(super) fn check(source: &Source, declarations: &[Declaration<'_>], order: &[usize]) -> Result<()> {
    let types = declarations.iter().filter(|declaration| matches!(declaration.keyword, "struct" | "alias"));
    let aggregates: HashSet<&str> = types.map(|declaration| declaration.name.text).chain(["array"]).collect();
    let mut global = HashMap::new();
    for declaration in order.iter().map(|&index| &declarations[index]) {
        let mut local = HashMap::new();
        for statement in declaration.tokens.split_inclusive(|token| matches!(token.text, ";" | "{" | "}")) {
            let Some(at) = statement.iter().position(|token| token.text == "const") else { continue };
            let [name, ..] = statement[at + 1..] else { continue };
            let size_of = |name: &str| local.get(name).max(global.get(name)).copied().unwrap_or(0);
            let size = expanded_size(&statement[at + 1..], &aggregates, size_of);
            Limit::CONSTANT.check(size, source, name.span())?;
            let scope = if declaration.keyword == "const" { &mut global } else { &mut local };
            let known = scope.entry(name.text).or_insert(0);
            *known = size.max(*known);
        }
    }
    Ok(())
}

fn expanded_size(tokens: &[Token<'_>], aggregates: &HashSet<&str>, size_of: impl Fn(&str) -> usize) -> usize {
    let sizes = mentions(tokens).map(size_of);
    if mentions(tokens).any(|name| aggregates.contains(name)) {
        let items = tokens.iter().filter(|token| token.text == ",").count() + 1;
        sizes.fold(items, usize::saturating_add)
    } else {
        // Arithmetic folds to a value that is no larger than its largest operand.
        sizes.max().unwrap_or(0)
    }
}
