//! Bounds zero values. naga spells `array<f32, 200000000>()` out element by element when a constant
//! expression looks into it, which would take most of a gigabyte for each.
//!
//! Lengths are estimated from the tokens: sums, products, quotients and shifts of literals and constants count
//! in full, and any other operator is taken to make a number no larger.

use hashbrown::HashMap;

use super::constants::Aggregates;
use super::declarations::Declaration;
use super::token::Token;
use crate::Result;
use crate::reflect::limits::{Limit, MAX_BRACKET_DEPTH};
use crate::reflect::source::Source;

/// The value of each constant, or the longest array in each type.
type Known<'a> = HashMap<&'a str, usize>;

/// Whether it calls, with no arguments, a type that may be or hold an array.
pub(super) fn may_have_any(declaration: &Declaration<'_>, aggregates: &Aggregates<'_>) -> bool {
    let is_empty_call = |call: &&[Token]| call[1].text == "(" && call[2].text == ")";
    declaration
        .tokens
        .windows(3)
        .filter(is_empty_call)
        .any(|call| call[0].text == ">" || aggregates.contains(call[0].text))
}

/// Checks every call with no arguments. `order` lists the declarations, each after those that it names.
pub(super) fn check(source: &Source, declarations: &[Declaration<'_>], order: &[usize]) -> Result<()> {
    let (mut numbers, mut types) = (Known::new(), Known::new());
    for declaration in order.iter().map(|&index| &declarations[index]) {
        let (tokens, mut longest, mut shadowed) = (declaration.tokens, 0, Vec::new());
        // For each open `<`: whether it is an array's, where its length starts, and the longest array in it.
        let mut open: Vec<(bool, Option<usize>, usize)> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let text = |offset: isize| tokens.get(at.wrapping_add_signed(offset)).map_or("", |token| token.text);
            let length = match token.text {
                "<" if text(1) != "<" && text(-1) != "<" => {
                    open.push((text(-1) == "array", None, 0));
                    0
                }
                "," => {
                    open.last_mut().map(|(_, start, _)| start.get_or_insert(at + 1));
                    0
                }
                ">" => match open.pop() {
                    Some((true, Some(start), inner)) => estimate(&mut tokens[start..at].iter(), &numbers, 0).max(inner),
                    other => other.map_or(0, |(_, _, inner)| inner),
                },
                ";" | "{" | "}" => {
                    open.clear();
                    0
                }
                "const" => {
                    let mut value = tokens[at + 1..].iter();
                    value.find(|token| matches!(token.text, "=" | ";" | "const"));
                    shadowed.push((text(1), numbers.insert(text(1), estimate(&mut value, &numbers, 0))));
                    0
                }
                name => types.get(name).copied().filter(|_| text(-1) != "fn").unwrap_or(0),
            };
            if (text(1), text(2)) == ("(", ")") {
                Limit::ZERO.check(length, source, token.span())?;
            }
            longest = longest.max(length);
            if let Some((_, _, inner)) = open.last_mut() {
                *inner = length.max(*inner);
            }
        }
        match declaration.keyword {
            "struct" | "alias" => _ = types.insert(declaration.name.text, longest),
            "fn" => shadowed.into_iter().rev().for_each(|(name, outer)| _ = numbers.insert(name, outer.unwrap_or(0))),
            _ => {}
        }
    }
    Ok(())
}

/// The value of the expression that `tokens` start with, which ends at `)` or `;`.
fn estimate(tokens: &mut std::slice::Iter<'_, Token<'_>>, numbers: &Known<'_>, depth: usize) -> usize {
    let (mut sum, mut term, mut operator) = (0_usize, 0_usize, "+");
    while let Some(token) = tokens.next() {
        let operand = match token.text {
            ")" | ";" | "{" | "}" | "const" => break,
            "(" if depth < MAX_BRACKET_DEPTH => estimate(tokens, numbers, depth + 1),
            text if token.is_number() => {
                let digits = text.trim_end_matches(['u', 'i']);
                let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
                usize::from_str_radix(hex.unwrap_or(digits), if hex.is_some() { 16 } else { 10 }).unwrap_or(1)
            }
            name if token.is_word() => match numbers.get(name) {
                Some(&value) => value,
                None => continue,
            },
            mark => {
                operator = mark;
                continue;
            }
        };
        match operator {
            "+" | "|" => (sum, term) = (sum.saturating_add(term), operand),
            "*" => term = term.saturating_mul(operand),
            "/" => term /= operand.max(1),
            "<" => (sum, term) = (0, sum.saturating_add(term).saturating_mul(1 << operand.min(31))),
            "," => term = term.max(operand),
            _ => {}
        }
    }
    sum.saturating_add(term)
}
