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

    #[inline]
    pub fn is_word(self) -> bool {
        // Every mark is ASCII.
        self.text.as_bytes().first().is_some_and(|&byte| !byte.is_ascii() || is_word_part(byte.into()))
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
    // Most shaders have about one for every four bytes.
    let (mut tokens, mut at, bytes) = (Vec::with_capacity((text.len() / 3).min(1 << 12)), 0, text.as_bytes());
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        match first {
            b' ' | b'\t'..=b'\r' => continue,
            b'/' if matches!(bytes.get(at), Some(b'/' | b'*')) => {
                at = text.len() - after_comment(&text[start..]).len();
                continue;
            }
            _ if !first.is_ascii() || is_word_part(first.into()) => {
                let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
                at = start + bytes[start..].iter().take_while(is_plain).count();
                if bytes.get(at).is_some_and(|byte| !byte.is_ascii()) {
                    at = text.len() - text[at..].trim_start_matches(is_word_part).len();
                }
                if at == start {
                    at = text.len() - text[at..].trim_start_matches(is_blank).len();
                    continue;
                }
            }
            _ => {}
        }
        tokens.push(Token { text: &text[start..at], start: start as u32 });
        // naga reads string literals, and what looks like a comment inside one is none.
        if first == b'"' {
            at = text.len() - after_string(&text[at..]).len();
        }
    }
    tokens
}

fn after_comment(text: &str) -> &str {
    if text.starts_with("//") { text.trim_start_matches(|c| !is_line_break(c)) } else { after_block_comment(text) }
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

#[test]
fn blanks_comments_and_strings_part_tokens_in_any_script() {
    let text = "a_1\u{200e}\u{85}é+βx9\t/* /* ; */ */ 1.5f// ;\u{2028}\"/*\\\"\"/ yé\u{200f}/*";
    let tokens = tokenize(text);
    let texts: Vec<_> = tokens.iter().map(|token| token.text).collect();
    assert_eq!(texts, ["a_1", "é", "+", "βx9", "1", ".", "5f", "\"", "/", "yé"]);
    assert!(tokens.iter().all(|token| text[token.start as usize..].starts_with(token.text)));
}
