//! Bounds the size of constants. naga spells each one out in full, so thirty lines that each put
//! the one before into an array twice would take gigabytes.

use hashbrown::{HashMap, HashSet};

use super::declarations::{Declaration, mentions};
use super::token::Token;
use crate::Result;
use crate::reflect::limits::Limit;
use crate::reflect::source::Source;

/// The names of the types that can hold arrays, apart from `array` itself.
pub(super) type Aggregates<'a> = HashSet<&'a str>;

pub(super) fn aggregates<'a>(declarations: &[Declaration<'a>]) -> Aggregates<'a> {
    let types = declarations.iter().filter(|declaration| matches!(declaration.keyword, "struct" | "alias"));
    types.map(|declaration| declaration.name.text).collect()
}

/// Whether it has a constant that is made of items.
pub(super) fn may_have_any(declaration: &Declaration<'_>, aggregates: &Aggregates<'_>) -> bool {
    declaration.tokens.iter().any(|token| token.text == "const")
        && constants(declaration).any(|tokens| names_aggregate(tokens, aggregates))
}

/// The tokens of each of its constants, from the name on.
fn constants<'a>(declaration: &Declaration<'a>) -> impl Iterator<Item = &'a [Token<'a>]> {
    let statements = declaration.tokens.split_inclusive(|token| matches!(token.text, ";" | "{" | "}"));
    statements.filter_map(|tokens| Some(&tokens[tokens.iter().position(|token| token.text == "const")? + 1..]))
}

fn names_aggregate(tokens: &[Token<'_>], aggregates: &Aggregates<'_>) -> bool {
    mentions(tokens).any(|name| name == "array" || aggregates.contains(name))
}

/// Checks every `const`. `order` lists the declarations, each after those that it names.
pub(super) fn check(
    source: &Source,
    declarations: &[Declaration<'_>],
    order: &[usize],
    aggregates: &Aggregates<'_>,
) -> Result<()> {
    let mut global = HashMap::new();
    for declaration in order.iter().map(|&index| &declarations[index]) {
        let mut local = HashMap::new();
        for tokens in constants(declaration) {
            let [name, ..] = tokens else { continue };
            let size_of = |name: &str| local.get(name).max(global.get(name)).copied().unwrap_or(0);
            let size = expanded_size(tokens, aggregates, size_of);
            Limit::CONSTANT.check(size, source, name.span())?;
            let scope = if declaration.keyword == "const" { &mut global } else { &mut local };
            let known = scope.entry(name.text).or_insert(0);
            *known = size.max(*known);
        }
    }
    Ok(())
}

fn expanded_size(tokens: &[Token<'_>], aggregates: &Aggregates<'_>, size_of: impl Fn(&str) -> usize) -> usize {
    let sizes = mentions(tokens).map(size_of);
    if names_aggregate(tokens, aggregates) {
        let items = tokens.iter().filter(|token| token.text == ",").count() + 1;
        sizes.fold(items, usize::saturating_add)
    } else {
        // Arithmetic folds to a value that is no larger than its largest operand.
        sizes.max().unwrap_or(0)
    }
}
