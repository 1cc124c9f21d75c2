//! What comes along when TOML is pasted from a web page, a chat or a word processor.

/// Each opening quote, the one that closes it, and the quote that TOML wants for both.
const QUOTES: [(char, char, char); 4] = [('"', '"', '"'), ('\'', '\'', '\''), ('“', '”', '"'), ('‘', '’', '\'')];

/// Drops Markdown's fences, and makes spaces and quotes plain. Strings and line numbers stay as they are.
pub fn as_plain_toml(text: &str) -> String {
    let plain = |line: &str| if line.trim_start().starts_with("```") { String::new() } else { plain_line(line) };
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

fn plain_line(line: &str) -> String {
    let mut plain = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let after_first = &rest[first.len_utf8()..];
        let Some((_, closing, quote)) = QUOTES.into_iter().find(|(opening, ..)| *opening == first) else {
            plain.push(if first.is_whitespace() { ' ' } else { first });
            rest = after_first;
            continue;
        };
        let Some((string, after_string)) = after_first.split_once(closing) else { break };
        plain.push_str(&format!("{quote}{string}{quote}"));
        rest = after_string;
    }
    // What follows an unclosed quote stays as it is.
    plain + rest
}
