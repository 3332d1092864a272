//! Bounds what GLSL's macros expand to, before the preprocessor expands any. Thirty lines that each
//! name the one before twice would otherwise take gigabytes.

use hashbrown::HashMap;
use naga::Span;

use crate::reflect::limits::Limit;
use crate::reflect::source::Source;
use crate::reflect::wgsl::token::tokenize;
use crate::{Result, Rule};

struct Definition<'a> {
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// Bounds on a run of tokens once it is expanded.
#[derive(Clone, Copy, Default)]
struct Cost {
    tokens: usize,
    /// How often the parameters of its macro appear in it.
    copies: usize,
    /// How many macros deep it goes.
    depth: usize,
}

struct Macros<'a> {
    source: &'a Source,
    /// Every definition of each name, whichever branch it is in.
    defined: &'a HashMap<&'a str, Vec<Definition<'a>>>,
    costs: HashMap<&'a str, Cost>,
}

pub(super) fn check(source: &Source) -> Result<()> {
    // The preprocessor recurses for each line that holds only a backslash.
    let continued = source.text.split('\n').scan(0, |run, line| {
        *run = if line == "\\" { *run + 1 } else { 0 };
        Some(*run)
    });
    Limit::CONTINUATIONS.check(continued.max().unwrap_or(0), source, Span::UNDEFINED)?;

    let text = without_comments(&source.text.replace("\\\n", ""));
    let (mut defined, mut conditions, mut code) = (HashMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
    for line in text.split('\n') {
        let tokens = tokenize(line);
        let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        match words[..] {
            ["#", "define", name, ref rest @ ..] => {
                let takes_arguments = rest.first() == Some(&"(") && tokens[3].start == tokens[2].end();
                let close = rest.iter().position(|word| *word == ")").filter(|_| takes_arguments);
                let parameters =
                    close.map(|close| rest[1..close].iter().copied().filter(|word| *word != ",").collect());
                let body = rest[close.map_or(0, |close| close + 1)..].to_vec();
                defined.entry(name).or_default().push(Definition { parameters, body });
            }
            ["#", "if" | "elif" | "line", ..] => conditions.push(words),
            ["#", ..] => {}
            _ => code.extend(words),
        }
    }
    let mut macros = Macros { source, defined: &defined, costs: HashMap::new() };
    for condition in conditions {
        Limit::CONDITION.check(macros.weigh(&condition, None, 0)?.tokens, source, Span::UNDEFINED)?;
    }
    Limit::GLSL.check(macros.weigh(&code, None, 0)?.tokens, source, Span::UNDEFINED)
}

impl<'a> Macros<'a> {
    /// Weighs `words`, which are the body of the macro `within` if there is one.
    fn weigh(&mut self, words: &[&'a str], within: Option<(&str, &[&str])>, level: usize) -> Result<Cost> {
        Limit::MACROS.check(level, self.source, Span::UNDEFINED)?;
        let (own_name, parameters) = within.unwrap_or_default();
        Limit::PARAMETERS.check(parameters.len(), self.source, Span::UNDEFINED)?;
        // For each open parenthesis, how many copies are made of what is in it, and in how many calls it is.
        let (mut cost, mut open, mut pending) = (Cost::default(), Vec::new(), None);
        for (index, &word) in words.iter().enumerate() {
            let (copies, calls): (usize, usize) = open.last().copied().unwrap_or((1, 0));
            cost.tokens = cost.tokens.saturating_add(copies);
            match word {
                "(" => open.push(pending.take().unwrap_or((copies, calls))),
                ")" if open.pop().is_none() && within.is_some() => return Err(self.indirect(own_name)),
                _ if parameters.contains(&word) => cost.copies = cost.copies.saturating_add(copies),
                _ if word == own_name || matches!(words[..index], [.., "defined"] | [.., "defined", "("]) => {}
                _ => {
                    let Some((inner, takes_arguments)) = self.cost_of(word, level)? else { continue };
                    cost.tokens = cost.tokens.saturating_add(copies.saturating_mul(inner.tokens));
                    cost.depth = cost.depth.max(calls + inner.depth + 1);
                    Limit::MACROS.check(cost.depth, self.source, Span::UNDEFINED)?;
                    match words.get(index + 1) {
                        Some(&"(") => pending = Some((copies.saturating_mul(inner.copies.max(1)), calls + 1)),
                        _ if takes_arguments => return Err(self.indirect(word)),
                        _ => {}
                    }
                }
            }
        }
        if within.is_some() && !open.is_empty() { Err(self.indirect(own_name)) } else { Ok(cost) }
    }

    /// The cost of the macro `name`, if there is one, and whether it uses arguments.
    fn cost_of(&mut self, name: &'a str, level: usize) -> Result<Option<(Cost, bool)>> {
        let Some(definitions) = self.defined.get(name) else { return Ok(None) };
        if !self.costs.contains_key(name) {
            let mut most = Cost::default();
            for Definition { parameters, body } in definitions {
                let cost = self.weigh(body, Some((name, parameters.as_deref().unwrap_or_default())), level + 1)?;
                most.tokens = most.tokens.max(cost.tokens);
                (most.copies, most.depth) = (most.copies.max(cost.copies), most.depth.max(cost.depth));
            }
            self.costs.insert(name, most);
        }
        // A macro that copies none of its arguments cannot multiply them.
        Ok(Some((self.costs[name], self.costs[name].copies > 0)))
    }

    fn indirect(&self, name: &str) -> crate::Error {
        let problem =
            format_args!("the macro `{name}` is part of a call that other macros complete, whose size has no bound.");
        let fix = "Follow a macro's name with its arguments, and close each parenthesis in the macro that opens it.";
        self.source.error(Rule::ShaderTooLarge, Span::UNDEFINED, problem, fix)
    }
}

/// Replaces each comment with a space. Quotes go too: GLSL has no strings, so none may hide a token.
fn without_comments(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('/') {
        plain.push_str(before);
        let (kept, rest) = match after.as_bytes().first() {
            Some(b'/') => (' ', after.trim_start_matches(|c| c != '\n')),
            Some(b'*') => (' ', after[1..].split_once("*/").map_or("", |(_, rest)| rest)),
            _ => ('/', after),
        };
        plain.push(kept);
        text = rest;
    }
    (plain + text).replace('"', " ")
}
