//! Bounds the depth of GLSL's syntax tree, and the size of its types and constants, from the tokens
//! that the preprocessor gives.

use hashbrown::HashMap;
use naga::Span;
use pp_rs::pp::Preprocessor;
use pp_rs::token::{Punct, TokenValue};

use crate::reflect::limits::Limit;
use crate::reflect::source::Source;
use crate::reflect::wgsl::nesting::check_expressions;
use crate::reflect::wgsl::token::Token;
use crate::{Result, Rule};

pub(super) fn check(source: &Source) -> Result<()> {
    let (mut expanded, mut reached) = (Vec::new(), 0);
    for token in Preprocessor::new(&source.text) {
        let token = token.map_err(|(cause, at)| {
            // A stray character comes with no place, and is the first after the tokens so far.
            let rest = source.text.get(reached..).unwrap_or_default();
            let stray = rest.find(|c: char| !c.is_ascii_whitespace() && !c.is_ascii_graphic());
            let next = source.text.len() - rest.len() + stray.unwrap_or(rest.len() - rest.trim_ascii_start().len());
            let start = if at.end > 0 { at.start } else { next as u32 };
            let found = source.text.get(start as usize..).and_then(|rest| rest.chars().next());
            let span = Span::new(start, start + found.map_or(1, char::len_utf8) as u32);
            // It may look like a space, or like nothing.
            let problem = match found.filter(|found| !found.is_ascii_whitespace() && !found.is_ascii_graphic()) {
                Some(stray) => format!("the character U+{:04X} is not allowed here.", u32::from(stray)),
                None => format!("the preprocessor stopped with {cause:?}."),
            };
            source.error(Rule::InvalidShader, span, problem, "Correct the shader at the marked place.")
        })?;
        reached = reached.max(token.location.end as usize);
        expanded.push(token);
        Limit::GLSL.check(expanded.len(), source, Span::UNDEFINED)?;
    }
    let tokens: Vec<_> =
        expanded.iter().map(|token| Token { text: spelling(&token.value), start: token.location.start }).collect();
    check_expressions(source, &tokens)?;
    check_statements(source, &tokens)?;
    check_aggregates(source, &tokens)
}

/// A token as WGSL's check of expressions knows it. Every operator adds a level, so all are `+`.
fn spelling(value: &TokenValue) -> &str {
    match value {
        TokenValue::Ident(name) => name,
        TokenValue::Punct(Punct::LeftBrace) => "{",
        TokenValue::Punct(Punct::RightBrace) => "}",
        TokenValue::Punct(Punct::LeftParen) => "(",
        TokenValue::Punct(Punct::RightParen) => ")",
        TokenValue::Punct(Punct::LeftBracket) => "[",
        TokenValue::Punct(Punct::RightBracket) => "]",
        TokenValue::Punct(Punct::Semicolon) => ";",
        TokenValue::Punct(Punct::Comma) => ",",
        TokenValue::Punct(_) => "+",
        _ => "0",
    }
}

/// A statement can hold another without braces, so each keyword opens a level until its statement ends.
fn check_statements(source: &Source, tokens: &[Token<'_>]) -> Result<()> {
    let (mut outer, mut depth, mut open, mut parentheses) = (Vec::new(), 0, 0, 0_usize);
    let (mut declared, mut declarations) = (0, 0);
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "if" | "for" | "while" | "do" => open += 1,
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            "{" => {
                outer.push((depth, open));
                (depth, open) = (depth + open.max(1), 0);
            }
            "}" => (depth, open) = outer.pop().unwrap_or_default(),
            _ => {}
        }
        if matches!(token.text, ";" | "}") && parentheses == 0 {
            if tokens.get(index + 1).is_none_or(|next| next.text != "else") {
                open = 0;
            }
            if outer.is_empty() {
                (declared, declarations) = (index, declarations + 1);
            }
        }
        Limit::BRACES.check(outer.len(), source, token.span())?;
        Limit::STATEMENTS.check(depth + open, source, token.span())?;
        Limit::FUNCTION.check(index - declared, source, token.span())?;
        Limit::DECLARATIONS.check(declarations, source, token.span())?;
    }
    Ok(())
}

/// naga walks a struct, and copies a constant, in full at each mention.
fn check_aggregates(source: &Source, tokens: &[Token<'_>]) -> Result<()> {
    let (mut structs, mut constants) = (HashMap::<&str, usize>::new(), HashMap::<&str, usize>::new());
    let (mut open, mut walked) = (Vec::new(), 0_usize);
    for statement in tokens.split_inclusive(|token| token.text == ";") {
        let items = statement.iter().filter(|token| token.text == ",").count() + 1;
        let mut largest_struct = 0;
        for (index, token) in statement.iter().enumerate() {
            match (token.text, &statement[..index]) {
                ("{", [.., keyword, name]) if keyword.text == "struct" => open.push(Some((name.text, 1))),
                ("{", _) => open.push(None),
                ("}", _) => {
                    if let Some((name, size)) = open.pop().flatten() {
                        structs.insert(name, size);
                        largest_struct = largest_struct.max(size);
                    }
                }
                (name, _) => largest_struct = largest_struct.max(structs.get(name).copied().unwrap_or(0)),
            }
        }
        if let Some(Some((_, size))) = open.last_mut() {
            *size += items * largest_struct.max(1);
            walked += items * largest_struct.max(1);
            Limit::STRUCT_ITEMS.check(walked, source, statement[0].span())?;
        }

        let Some(at) = statement.iter().position(|token| token.text == "const") else { continue };
        let rest = &statement[at + 1..];
        let sizes = rest.iter().filter_map(|token| constants.get(token.text).copied());
        // Indexing follows a constant's name, where a constructor follows a type's.
        let builds = |pair: &[Token<'_>]| matches!((pair[0].text, pair[1].text), ("]", "(") | ("+", "{"));
        let is_aggregate = largest_struct > 0 || rest.windows(2).any(builds);
        let size = if is_aggregate { sizes.fold(items, usize::saturating_add) } else { sizes.max().unwrap_or(0) };
        Limit::CONSTANT.check(size, source, statement[at].span())?;
        let before_value = rest.iter().take_while(|token| !matches!(token.text, "+" | "(" | "{"));
        if let Some(name) = before_value.filter(|token| token.is_word() && !token.is_number()).nth(1) {
            constants.insert(name.text, size);
        }
    }
    Ok(())
}
