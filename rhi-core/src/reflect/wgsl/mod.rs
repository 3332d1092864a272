//! The WGSL front end: naga's parser, behind checks that keep it from overflowing the stack.

mod attributes;
mod constants;
mod declarations;
pub(super) mod nesting;
pub(super) mod token;
mod zeros;

use super::source::Source;
use super::types::StructAttributes;
use crate::{Result, Rule};

pub(super) fn parse(source: &Source) -> Result<(naga::Module, StructAttributes)> {
    let tokens = token::tokenize(&source.text);
    nesting::check(source, &tokens)?;
    let declarations = declarations::split(&tokens);
    declarations::check(source, &declarations)?;
    check_slots(source, &tokens)?;
    let ir = lower(source, &source.text)?;
    Ok((ir, attributes::read(source, &declarations)?))
}

/// Refuses `@group` or `@binding` on anything but a variable, which naga reports with no place.
fn check_slots(source: &Source, tokens: &[token::Token<'_>]) -> Result<()> {
    let is_inside = |token: &&token::Token| !matches!(token.text, ";" | "{" | "}");
    let mut checked = 0;
    for (at, pair) in tokens.windows(2).enumerate() {
        if pair[0].text != "@" || !matches!(pair[1].text, "group" | "binding") || at < checked {
            continue;
        }
        let start = at - tokens[..at].iter().rev().take_while(is_inside).count();
        checked = at + tokens[at..].iter().take_while(is_inside).count();
        if !tokens[start..checked].iter().any(|token| token.text == "var") {
            let problem = format_args!("`@{}` is not followed by `var`.", pair[1].text);
            let fix = "Declare a variable, as in `@group(0) @binding(0) var<uniform> tint: vec4f;`.";
            return Err(source.error(Rule::InvalidShader, pair[1].span(), problem, fix));
        }
    }
    Ok(())
}

/// Runs naga's front end on `text`, which starts with the source.
fn lower(source: &Source, text: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        // The parser's own limit is on brackets and braces together, so it can come before ours.
        if error
            .notes()
            .chain([error.message()])
            .any(|text| text.contains("recursion limit") || text.contains("nesting limit"))
        {
            let (problem, fix) = (
                "blocks, brackets and pointer operators together nest too deep.",
                "Move the inner parts to functions.",
            );
            return source.labelled_error(Rule::ShaderTooLarge, &mut error.labels(), &problem, &fix);
        }
        let notes: Vec<&str> = error.notes().collect();
        let fix = if notes.is_empty() { "Correct the shader at the marked place.".into() } else { notes.join("\n") };
        source.labelled_error(Rule::InvalidShader, &mut error.labels(), &error.message(), &fix)
    })
}
