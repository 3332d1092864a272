//! Reads `@align` and `@size` from the source, as naga's IR does not keep them.

use std::fmt::Write;

use hashbrown::HashMap;

use super::declarations::Declaration;
use super::token::Token;
use crate::reflect::source::Source;
use crate::reflect::types::StructAttributes;
use crate::{Result, Rule};

/// One attribute of one member.
struct Written<'a> {
    structure: &'a str,
    member: &'a str,
    attribute: Token<'a>,
    /// Its argument, with any trailing comma.
    argument: &'a str,
}

/// Reads the attributes of a source that naga has parsed.
pub(super) fn read(source: &Source, declarations: &[Declaration<'_>]) -> Result<StructAttributes> {
    let structs = declarations.iter().filter(|declaration| declaration.keyword == "struct");
    let written: Vec<Written<'_>> = structs.flat_map(|declaration| find(source, declaration)).collect();
    let literals: Option<Vec<u32>> = written.iter().map(|written| written.argument.trim().parse().ok()).collect();
    let values = literals.map_or_else(|| evaluate(source, declarations, &written), Ok)?;

    let mut all = StructAttributes::new();
    for (written, value) in written.iter().zip(values) {
        let member = all.entry_ref(written.structure).or_default().entry_ref(written.member).or_default();
        *if written.attribute.text == "align" { &mut member.align } else { &mut member.size } = Some(value);
    }
    Ok(all)
}

fn find<'a>(source: &'a Source, declaration: &Declaration<'a>) -> Vec<Written<'a>> {
    let (tokens, structure) = (declaration.tokens, declaration.name.text);
    let (mut found, mut named) = (Vec::<Written<'a>>::new(), 0);
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Token { text: "@", .. }, attribute @ Token { text: "align" | "size", .. }, open, ref rest @ ..] => {
                let mut depth = 1;
                let close = rest.iter().find(|token| {
                    depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                    depth == 0
                });
                let argument = close.map_or("", |close| &source.text[open.end() as usize..close.start as usize]);
                found.push(Written { structure, member: "", attribute, argument });
            }
            [name, Token { text: ":", .. }, ..] => {
                found[named..].iter_mut().for_each(|written| written.member = name.text);
                named = found.len();
            }
            _ => {}
        }
    }
    found
}

/// Has naga evaluate the arguments, which can be any constant expressions, by declaring each as a
/// constant in a copy of the source.
fn evaluate(source: &Source, declarations: &[Declaration<'_>], written: &[Written<'_>]) -> Result<Vec<u32>> {
    let is_free = |prefix: &String| !declarations.iter().any(|declaration| declaration.name.text.starts_with(prefix));
    let prefix = (0_u32..).map(|attempt| format!("attribute{attempt}_")).find(is_free).unwrap_or_default();
    let mut text = source.text.clone();
    for (index, Written { argument, .. }) in written.iter().enumerate() {
        // The call gives an abstract integer a type, and allows the trailing comma.
        let _ = write!(text, "\nconst {prefix}{index} = u32({argument});");
    }
    let ir = super::lower(source, &text)?;
    let values: HashMap<usize, u32> = (ir.constants.iter())
        .filter_map(|(_, constant)| {
            let index = constant.name.as_deref()?.strip_prefix(&prefix)?.parse().ok()?;
            match ir.global_expressions[constant.init] {
                naga::Expression::Literal(naga::Literal::U32(value)) => Some((index, value)),
                _ => None,
            }
        })
        .collect();
    let value_of = |(index, written): (usize, &Written<'_>)| {
        values.get(&index).copied().ok_or_else(|| {
            source.error(
                Rule::InvalidShader,
                written.attribute.span(),
                "this attribute has no value.",
                "Use a literal.",
            )
        })
    };
    written.iter().enumerate().map(value_of).collect()
}
