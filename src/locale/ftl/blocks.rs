//! Cuts a Fluent file before each `id =` and each comment. No entry runs past such a line, so each piece can be
//! parsed alone.

use crate::locale::messages::is_clock_message;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub text: &'a str,
    pub first_line: usize,
}

pub fn split(text: &str) -> impl Iterator<Item = Block<'_>> {
    let mut rest = text;
    let mut next_line = 1;
    std::iter::from_fn(move || {
        let mut lines = rest.split_inclusive('\n');
        let mut length = lines.next()?.len();
        let first_line = next_line;
        next_line += 1;
        for line in lines.take_while(|line| !starts_a_block(line)) {
            length += line.len();
            next_line += 1;
        }
        let text;
        (text, rest) = rest.split_at(length);
        Some(Block { text, first_line })
    })
}

/// To Fluent an indented `table-604 =` is more text for the message above, but nobody means that.
fn starts_a_block(line: &str) -> bool {
    line.starts_with('#') || defined_id(line).is_some() || indented_clock_id(line).is_some()
}

pub fn indented_clock_id(text: &str) -> Option<&str> {
    let unindented = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    defined_id(unindented).filter(|id| unindented.len() < text.len() && is_clock_message(id))
}

/// The id of the message or term whose definition starts `text`.
pub fn defined_id(text: &str) -> Option<&str> {
    let id = leading_word(text);
    let starts_with_a_letter = id.strip_prefix('-').unwrap_or(id).starts_with(|c: char| c.is_ascii_alphabetic());
    let has_equals_sign = text[id.len()..].trim_start_matches(' ').starts_with('=');
    (starts_with_a_letter && has_equals_sign).then_some(id)
}

pub fn leading_word(text: &str) -> &str {
    text.split(|c| !is_id_character(c)).next().unwrap_or(text)
}

pub fn is_id_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}
