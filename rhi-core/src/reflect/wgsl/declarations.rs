//! Finds the module-scope declarations, and bounds the chains in which each names the next.

use hashbrown::HashMap;

use super::token::Token;
use crate::Result;
use crate::reflect::limits::{Limit, MAX_DECLARATION_CHAIN};
use crate::reflect::source::Source;
use crate::sort::sort_by_rank;

/// One module-scope declaration.
pub(super) struct Declaration<'a> {
    /// `fn`, `struct`, `const`, `var`, `override` or `alias`.
    pub keyword: &'a str,
    pub name: Token<'a>,
    /// All of it, from its first attribute.
    pub tokens: &'a [Token<'a>],
}

pub(super) fn split<'a>(tokens: &'a [Token<'a>]) -> Vec<Declaration<'a>> {
    let mut braces = 0_usize;
    let ends = |token: &Token<'_>| {
        match token.text {
            "{" => braces += 1,
            "}" => braces = braces.saturating_sub(1),
            _ => {}
        }
        braces == 0 && matches!(token.text, "}" | ";")
    };
    let named = |tokens: &'a [Token<'a>]| {
        let is_keyword =
            |token: &Token<'_>| matches!(token.text, "fn" | "struct" | "const" | "var" | "override" | "alias");
        let at = tokens.iter().position(is_keyword)?;
        Some(Declaration { keyword: tokens[at].text, name: declared_name(&tokens[at + 1..])?, tokens })
    };
    tokens.split_inclusive(ends).filter_map(named).collect()
}

/// The name that follows a keyword, past any address space.
fn declared_name<'a>(after_keyword: &[Token<'a>]) -> Option<Token<'a>> {
    let skipped = match after_keyword.first()?.text {
        "<" => after_keyword.iter().position(|token| token.text == ">")? + 1,
        _ => 0,
    };
    after_keyword.get(skipped).copied()
}

/// The words that may name a declaration: not members, and not names that are being declared.
pub(super) fn mentions<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a str> {
    let is_struct = tokens.first().is_some_and(|first| first.text == "struct");
    let mention = move |window: &'a [Token<'a>]| {
        let (before, word, after) = (window[0].text, window[1], window[2].text);
        (word.is_word() && before != "." && !(is_struct && after == ":")).then_some(word.text)
    };
    tokens.windows(3).filter_map(mention)
}

pub(super) fn check(source: &Source, declarations: &[Declaration<'_>]) -> Result<()> {
    let mut module_scope = 0;
    for (index, declaration) in declarations.iter().enumerate() {
        if declaration.keyword == "fn" {
            Limit::FUNCTION.check(declaration.tokens.len(), source, declaration.name.span())?;
        } else {
            module_scope += declaration.tokens.len();
            Limit::MODULE_SCOPE.check(module_scope, source, declaration.name.span())?;
        }
        Limit::DECLARATIONS.check(index + 1, source, declaration.name.span())?;
        if declaration.keyword == "struct" {
            let members = declaration.tokens.iter().filter(|token| token.text == ":").count();
            Limit::MEMBERS.check(members, source, declaration.name.span())?;
        }
    }
    // Most shaders can break none of the limits that follow.
    let aggregates = super::constants::aggregates(declarations);
    let expands = |declaration: &Declaration| {
        super::zeros::may_have_any(declaration, &aggregates) || super::constants::may_have_any(declaration, &aggregates)
    };
    if declarations.len() <= MAX_DECLARATION_CHAIN && !declarations.iter().any(expands) {
        return Ok(());
    }
    let index_of: HashMap<&str, usize> =
        declarations.iter().map(|declaration| declaration.name.text).zip(0..).collect();
    let edges: Vec<Vec<usize>> = (declarations.iter())
        .map(|declaration| mentions(declaration.tokens).filter_map(|name| index_of.get(name).copied()).collect())
        .collect();
    let chains = longest_chains(&edges);
    for (declaration, &chain) in declarations.iter().zip(&chains) {
        Limit::CHAIN.check(chain, source, declaration.name.span())?;
    }
    let mut order: Vec<usize> = (0..declarations.len()).collect();
    sort_by_rank(&mut order, |&index| [chains[index] as u64, 0]);
    super::zeros::check(source, declarations, &order)?;
    super::constants::check(source, declarations, &order, &aggregates)
}

/// For each node, a bound on the nodes of any path from it that repeats none.
///
/// The graph can have cycles, as the shader may be invalid or a local may shadow a declaration.
/// Tarjan's algorithm finds each strongly connected component, which counts for its whole size.
fn longest_chains(edges: &[Vec<usize>]) -> Vec<usize> {
    // A chain of 0 marks a node whose component is not finished.
    let mut chains = vec![0; edges.len()];
    // The earliest position in `open` that each visited node reaches.
    let mut reach: Vec<Option<usize>> = vec![None; edges.len()];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in 0..edges.len() {
        let mut entering = reach[root].is_none().then_some(root);
        loop {
            if let Some(node) = entering.take() {
                reach[node] = Some(open.len());
                path.push((node, open.len(), edges[node].iter()));
                open.push(node);
            }
            let Some((node, position, targets)) = path.last_mut() else { break };
            entering = targets.find(|&&target| reach[target].is_none()).copied();
            if entering.is_some() {
                continue;
            }
            let (node, position) = (*node, *position);
            path.pop();
            let unfinished = edges[node].iter().filter(|&&target| chains[target] == 0);
            reach[node] = unfinished.map(|&target| reach[target]).fold(reach[node], Ord::min);
            if reach[node] == Some(position) {
                let component = open.split_off(position);
                let beyond = component.iter().flat_map(|&member| &edges[member]).map(|&target| chains[target]).max();
                for &member in &component {
                    chains[member] = component.len() + beyond.unwrap_or(0);
                }
            }
        }
    }
    chains
}
