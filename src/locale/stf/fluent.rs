//! Writes text as a Fluent pattern that gives exactly that text back.

use std::fmt::Write;

use super::value::Piece;

pub fn pattern(pieces: &[Piece]) -> String {
    let mut written = String::new();
    for piece in pieces {
        match piece {
            Piece::Variable(name) => _ = write!(written, "{{ ${name} }}"),
            Piece::Text(text) => write_text(text, &mut written),
        }
    }
    // Fluent trims the ends of a pattern, so spaces there must be quoted.
    let leading = written.len() - written.trim_start_matches(' ').len();
    let trimmed = written.trim_matches(' ');
    let trailing = written.len() - leading - trimmed.len();
    format!("{}{trimmed}{}", quoted_spaces(leading), quoted_spaces(trailing))
}

fn quoted_spaces(count: usize) -> String {
    if count == 0 { String::new() } else { format!("{{ \"{}\" }}", " ".repeat(count)) }
}

fn write_text(text: &str, written: &mut String) {
    let is_syntax = |c: char| c == '{' || c == '}' || c.is_control();
    let chars: Vec<char> = text.chars().collect();
    for run in chars.chunk_by(|&a, &b| is_syntax(a) == is_syntax(b)) {
        if run.iter().copied().all(is_syntax) {
            let escapes: String = run.iter().map(|&c| format!("\\u{:04X}", u32::from(c))).collect();
            _ = write!(written, "{{ \"{escapes}\" }}");
        } else {
            written.extend(run);
        }
    }
}
