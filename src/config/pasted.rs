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
        rest = &rest[first.len_utf8()..];
        if let Some((quote, string, after)) = split_string(first, rest) {
            plain.push_str(&format!("{quote}{string}{quote}"));
            rest = after;
        } else if first.is_whitespace() {
            plain.push(' ');
        } else {
            plain.push(first);
        }
    }
    plain
}

/// If `first` opens a string that closes in `rest`: its plain quote, its content, and what follows it.
fn split_string(first: char, rest: &str) -> Option<(char, &str, &str)> {
    let (_, closing, plain) = QUOTES.into_iter().find(|(opening, ..)| *opening == first)?;
    let (string, after) = rest.split_once(closing)?;
    Some((plain, string, after))
}
