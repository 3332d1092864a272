//! The WGSL front end: naga's parser, behind checks that keep it from overflowing the stack.

mod attributes;
mod declarations;
mod nesting;
mod token;

use super::source::Source;
use super::types::StructAttributes;
use crate::{Result, Rule};

pub(super) fn parse(source: &Source) -> Result<(naga::Module, StructAttributes)> {
    let tokens = token::tokenize(&source.text);
    nesting::check(source, &tokens)?;
    let declarations = declarations::split(&tokens);
    declarations::check(source, &declarations)?;
    let ir = lower(source, &source.text)?;
    Ok((ir, attributes::read(source, &declarations)?))
}

/// Runs naga's front end on `text`, which starts with the source.
fn lower(source: &Source, text: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        let notes: Vec<&str> = error.notes().collect();
        let fix = if notes.is_empty() { "Correct the shader at the marked place.".into() } else { notes.join("\n") };
        source.labelled_error(Rule::InvalidShader, error.labels(), error.message(), fix)
    })
}
