//! Bounds the depth of the syntax tree from the tokens alone, before any recursive pass builds it.
//!
//! The bound errs on the deep side: an expression is taken to be as deep as all of its operators
//! in a row, on top of its deepest bracket.

use super::token::Token;
use crate::Result;
use crate::reflect::limits::Limit;
use crate::reflect::source::Source;

pub(super) fn check(source: &Source, tokens: &[Token<'_>]) -> Result<()> {
    check_expressions(source, tokens)?;
    check_statements(source, tokens)
}

/// The inside of one pair of brackets.
#[derive(Default)]
struct Group {
    /// Operators in the current item of the list.
    operators: usize,
    /// The depth of the deepest bracket in the current item.
    inner: usize,
    /// The depth of the deepest earlier item.
    earlier: usize,
    /// How many `<` may have opened a template, inside which a comma does not end the item.
    templates: usize,
}

impl Group {
    fn depth(&self) -> usize {
        self.earlier.max(self.operators + self.inner)
    }
}

pub(in crate::reflect) fn check_expressions(source: &Source, tokens: &[Token<'_>]) -> Result<()> {
    let (mut outer, mut group) = (Vec::<Group>::new(), Group::default());
    let mut prefixes = 0usize;
    for (index, token) in tokens.iter().enumerate() {
        if token.is_word() {
            prefixes = 0;
            continue;
        }
        // Parsers recurse for each as they do for a bracket. The first of a run may be a binary operator.
        prefixes = if matches!(token.text, "-" | "!" | "~" | "*" | "&") { prefixes + 1 } else { 0 };
        let previous = index.checked_sub(1).map(|index| tokens[index]);
        let touching = previous.filter(|previous| previous.end() == token.start);
        let doubled = touching.is_some_and(|previous| previous.text == token.text);
        let next = tokens.get(index + 1).filter(|next| next.start == token.end());
        match token.text {
            ";" | "{" | "}" => {
                outer.clear();
                group = Group::default();
                continue;
            }
            "(" | "[" => {
                group.operators += usize::from(token.text == "[");
                outer.push(std::mem::take(&mut group));
            }
            ")" | "]" => {
                let depth = group.depth() + 1;
                group = outer.pop().unwrap_or_default();
                group.inner = group.inner.max(depth);
            }
            "," if group.templates == 0 => group = Group { earlier: group.depth(), ..Group::default() },
            "<" => {
                let compound = next.is_some_and(|next| matches!(next.text, "<" | "="));
                group.templates += usize::from(!compound && previous.is_some_and(Token::is_word));
                group.operators += usize::from(!doubled);
            }
            ">" if group.templates > 0 => group.templates -= 1,
            // The second mark of `&&` or `||` is counted. Only in a run of unary `&` is there a third.
            "&" | "|" if !doubled && next.is_some_and(|next| next.text == token.text) => group.templates = 0,
            "." if touching.is_some_and(Token::is_number)
                && next.is_none_or(|next| !next.is_word() || next.is_number()) => {}
            "=" | "!" if next.is_some_and(|next| next.text == "=") => group.operators += 1,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "!" | "~" | ">" | "." => group.operators += 1,
            _ => continue,
        }
        Limit::BRACKETS.check(outer.len() + group.templates + prefixes.saturating_sub(1), source, token.span())?;
        Limit::EXPRESSION.check(group.depth(), source, token.span())?;
    }
    Ok(())
}

fn check_statements(source: &Source, tokens: &[Token<'_>]) -> Result<()> {
    // Each `else if` sits inside the branch before it. `chain` counts them in the current block.
    let (mut outer, mut depth, mut chain) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        let next = || tokens.get(index + 1).map(|next| next.text);
        match token.text {
            "{" => {
                outer.push((depth, chain));
                (depth, chain) = (depth + chain + 2, 0);
                Limit::BRACES.check(outer.len(), source, token.span())?;
                Limit::STATEMENTS.check(depth, source, token.span())?;
            }
            "}" => {
                (depth, chain) = outer.pop().unwrap_or_default();
                if next() != Some("else") {
                    chain = 0;
                }
            }
            "else" if next() == Some("if") => chain += 1,
            _ => {}
        }
    }
    Ok(())
}
