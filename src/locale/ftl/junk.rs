//! The lines that Fluent's parser skips, and what their writer probably meant.

use fluent_syntax::parser::{ErrorKind, ParserError, parse_runtime};

use super::blocks::{is_id_character, leading_word};
use crate::locale::messages::{is_clock_message, message_id};

pub struct Junk<'a> {
    /// Its offset in the block.
    pub start: usize,
    text: &'a str,
    error: ErrorKind,
}

impl<'a> Junk<'a> {
    pub fn all_in(block: &'a str) -> impl Iterator<Item = Self> {
        let errors = parse_runtime(block).err().map_or_else(Vec::new, |(_, errors)| errors);
        let skipped = move |error: ParserError| {
            let range = error.slice.unwrap_or(error.pos);
            Some(Self { start: range.start, text: block.get(range)?, error: error.kind })
        };
        errors.into_iter().filter_map(skipped).filter(Self::has_text)
    }

    pub fn lines(&self) -> impl Iterator<Item = Self> {
        let mut next_start = self.start;
        let line = move |text: &'a str| {
            let start = next_start;
            next_start += text.len();
            Self { start, text, error: self.error.clone() }
        };
        self.text.split_inclusive('\n').map(line).filter(Self::has_text)
    }

    fn has_text(&self) -> bool {
        !self.text.trim().is_empty()
    }

    pub fn describe(&self) -> String {
        match self.error {
            // The parser's own message says the opposite.
            ErrorKind::TermAttributeAsPlaceable => "a term's attribute can be used only as a selector".to_owned(),
            ErrorKind::ForbiddenCallee => "the only function is NUMBER, in capitals".to_owned(),
            ref other => other.to_string(),
        }
    }

    pub fn is_blank_message(&self) -> bool {
        let has_no_value = self.text.split_once('=').is_some_and(|(_, value)| value.trim().is_empty());
        has_no_value && matches!(self.error, ErrorKind::ExpectedMessageField { .. })
    }

    /// Fluent ends a message before a line that it cannot read, but an indented one was meant to continue it.
    pub fn is_part_of_the_definition(&self) -> bool {
        self.start == 0 || self.text.starts_with(char::is_whitespace)
    }

    /// Whether it goes on with the line above: that one ends at its `=`, or this one has a variable.
    pub fn lacks_only_its_indent(&self, block: &str) -> bool {
        let line_above = block[..self.start].lines().next_back().unwrap_or_default().trim();
        let line = self.text.lines().next().unwrap_or_default();
        let is_text = line.starts_with(char::is_alphanumeric) && !line.contains('=') && self.clock_id().is_none();
        is_text && !line_above.is_empty() && (line_above.ends_with('=') || line.contains('$'))
    }

    /// `table-604`, if it starts with that.
    pub fn clock_id(&self) -> Option<&'a str> {
        Some(leading_word(self.text.trim_start())).filter(|word| is_clock_message(word))
    }

    /// `table-604`, if it starts with `604 =`.
    pub fn numbered_id(&self) -> Option<String> {
        let (number, _) = self.text.split_once('=')?;
        Some(message_id(number.trim().parse().ok()?)).filter(|id| is_clock_message(id))
    }

    /// The first tab or other odd space that indents a line or follows an id, and that line's offset in the block.
    pub fn odd_space(&self) -> Option<(usize, char)> {
        self.lines().find_map(|line| {
            let first_other = line.text.chars().find(|&c| c != ' ' && !is_id_character(c))?;
            (first_other.is_whitespace() && first_other != '\n').then_some((line.start, first_other))
        })
    }
}
