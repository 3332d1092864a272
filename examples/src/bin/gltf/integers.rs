//! glTF lets an integer be written as `80.0` or `8e1`, which the `gltf` crate refuses.

/// `json` with each whole number in digits alone. Lines stay as they are, for the parser's errors.
pub fn in_digits(json: &[u8]) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::with_capacity(json.len()), json);
    while let Some(first) = rest.first() {
        let len = match first {
            b'"' => string_len(rest),
            b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count(),
            _ => 1,
        };
        let token;
        (token, rest) = rest.split_at(len);
        match whole_number(token) {
            Some(number) => out.extend(number.to_string().bytes()),
            None => out.extend_from_slice(token),
        }
    }
    out
}

/// The bytes of the string that starts `json`, with its quotes.
fn string_len(json: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = json.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            return at;
        }
    }
    json.len()
}

fn whole_number(token: &[u8]) -> Option<u32> {
    token.first().filter(|first| first.is_ascii_digit())?;
    let number: f64 = serde_json::from_slice(token).ok()?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}
