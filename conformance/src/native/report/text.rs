//! Keeps labels and driver messages as text, wherever they are shown.

/// `text`, with an escape such as `\u{1b}` for each character that a terminal obeys, that reorders
/// the text around it, or that XML cannot hold. Line ends and tabs stay.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        let hidden = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if hidden || (c.is_control() && c != '\n' && c != '\t') {
            out.extend(c.escape_unicode());
        } else {
            out.push(c);
        }
    }
    out
}

/// `text` as the content of an element or a double-quoted attribute, in HTML or XML.
pub fn markup(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_become_visible_text() {
        assert_eq!(markup("<b a=\"&amp;\">]]>"), "&lt;b a=&quot;&amp;amp;&quot;&gt;]]&gt;");
        assert_eq!(
            markup("é\0\x1b[2J\r\u{9b}\u{202e}\u{ffff}\n\t"),
            "é\\u{0}\\u{1b}[2J\\u{d}\\u{9b}\\u{202e}\\u{ffff}\n\t"
        );
    }
}
