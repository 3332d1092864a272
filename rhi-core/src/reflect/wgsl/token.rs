//! Splits WGSL into words and single marks, which is all that the checks before parsing need.

use naga::Span;

/// A name, a keyword, a run of digits and letters, or one mark.
#[derive(Clone, Copy)]
pub(in crate::reflect) struct Token<'a> {
    pub text: &'a str,
    pub start: u32,
}

impl Token<'_> {
    pub fn end(self) -> u32 {
        self.start + self.text.len() as u32
    }

    pub fn span(self) -> Span {
        Span::new(self.start, self.end())
    }

    pub fn is_word(self) -> bool {
        self.text.starts_with(is_word_part)
    }

    pub fn is_number(self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c))
}

pub(in crate::reflect) fn tokenize(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(is_blank);
        let Some(first) = rest.chars().next() else { return tokens };
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| !is_line_break(c));
        } else if rest.starts_with("/*") {
            rest = after_block_comment(rest);
        } else {
            let len = if is_word_part(first) { rest.find(|c| !is_word_part(c)).unwrap_or(rest.len()) } else { 1 };
            tokens.push(Token { text: &rest[..len], start: (text.len() - rest.len()) as u32 });
            // naga reads string literals, and what looks like a comment inside one is none.
            rest = if first == '"' { after_string(&rest[1..]) } else { &rest[len..] };
        }
    }
}

fn after_string(text: &str) -> &str {
    let mut escaped = false;
    let closes = |c| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    };
    text.split_once(closes).map_or("", |(_, after)| after)
}

fn after_block_comment(text: &str) -> &str {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2) {
            Some(b"/*") => (depth, at) = (depth + 1, at + 2),
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            Some(_) => at += 1,
            None => return "",
        }
    }
    &text[at..]
}
