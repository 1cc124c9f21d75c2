//! Reads a Fluent file into entries, and says in a translator's terms what is wrong with the broken ones.

mod blocks;
mod nesting;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::Path;

use fluent_syntax::parser::{ErrorKind, parse_runtime};

use self::blocks::{Block, defined_id, is_id_character, leading_word};
use super::messages::{is_clock_message, message_id};
use super::parsed_file::{Body, Entry, ParsedFile};
use crate::text::{NOT_UTF_8, line_at};

const MAX_ENTRIES: usize = 500_000;
/// Room for a template that spells out each minute of the day.
const MAX_ENTRY_KIB: usize = 256;

pub fn parse(path: &Path, text: &str) -> Result<ParsedFile, String> {
    let mut entries = Vec::new();
    for block in blocks::split(text) {
        entries.extend(BlockReader { path, block, id: defined_id(block.text) }.entries());
        if entries.len() > MAX_ENTRIES {
            return Err(format!("{}: more than the limit of {MAX_ENTRIES} messages", path.display()));
        }
    }
    Ok(ParsedFile::new(path, text, entries))
}

struct BlockReader<'a> {
    path: &'a Path,
    block: Block<'a>,
    /// `None` if the block starts with a comment or with stray text.
    id: Option<&'a str>,
}

impl BlockReader<'_> {
    /// The block's definition, and the first stray text after it.
    fn entries(&self) -> Vec<Entry> {
        let text = self.block.text;
        if let Some(body) = self.refusal_to_parse() {
            return vec![self.entry(self.id.unwrap_or_default(), 0, body)];
        }
        let mut definition = self.id.map(|id| self.entry(id, 0, Body::Fluent(text.to_owned())));
        let mut stray = None;
        let errors = parse_runtime(text).err().map_or_else(Vec::new, |(_, errors)| errors);
        for error in errors {
            let range = error.slice.unwrap_or(error.pos);
            let junk = Junk { start: range.start, text: text.get(range).unwrap_or_default(), error: error.kind };
            if junk.text.trim().is_empty() {
                continue;
            }
            match &mut definition {
                Some(entry) if junk.is_blank_message() => entry.body = Body::Blank,
                Some(entry) if junk.is_part_of_the_definition() => entry.body = self.syntax_error(&entry.id, &junk),
                _ => {
                    stray = Some(self.stray_entry(&junk));
                    break;
                }
            }
        }
        definition.into_iter().chain(stray).collect()
    }

    fn refusal_to_parse(&self) -> Option<Body> {
        let text = self.block.text;
        if let Some(offset) = text.find('\0') {
            return Some(self.broken(offset, NOT_UTF_8));
        }
        let id = self.id?;
        if text.len() > MAX_ENTRY_KIB << 10 {
            return Some(self.broken(0, format_args!("{id}: larger than the limit of {MAX_ENTRY_KIB} KiB")));
        }
        if nesting::is_too_deep(text) {
            return Some(self.broken(0, format_args!("{id}: more than {} brackets are open", nesting::MAX_DEPTH)));
        }
        None
    }

    /// Text that was meant as one of the clock's strings gets that id, so that it cannot go unnoticed.
    fn stray_entry(&self, junk: &Junk) -> Entry {
        let word = leading_word(junk.text.trim_start());
        let numbered_id = word.parse().map(message_id);
        match numbered_id {
            Ok(id) if is_clock_message(&id) => {
                let body = self.broken(junk.start, format_args!("an id cannot start with a digit: write {id}"));
                self.entry(&id, junk.start, body)
            }
            _ if is_clock_message(word) => self.entry(word, junk.start, self.syntax_error(word, junk)),
            _ => {
                let why = format_args!("syntax error: {}; want `id = text` or `# comment`", junk.error);
                self.entry("", junk.start, self.broken(junk.start, why))
            }
        }
    }

    fn syntax_error(&self, id: &str, junk: &Junk) -> Body {
        match junk.odd_space() {
            Some((offset, '\t')) => self.broken(offset, format_args!("{id}: a tab stands where Fluent wants spaces")),
            Some((offset, space)) => {
                let code = u32::from(space);
                self.broken(offset, format_args!("{id}: U+{code:04X} stands where Fluent wants spaces"))
            }
            None => self.broken(junk.start, format_args!("{id}: syntax error: {}", junk.error)),
        }
    }

    fn entry(&self, id: &str, offset: usize, body: Body) -> Entry {
        Entry { id: id.to_owned(), line: self.line_at(offset), body }
    }

    fn broken(&self, offset: usize, why: impl Display) -> Body {
        Body::Broken(format!("{}:{}: {why}", self.path.display(), self.line_at(offset)))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.block.first_line + line_at(self.block.text, offset) - 1
    }
}

/// Lines of a block that the parser skipped.
struct Junk<'a> {
    start: usize,
    text: &'a str,
    error: ErrorKind,
}

impl Junk<'_> {
    fn is_blank_message(&self) -> bool {
        let has_no_value = self.text.split_once('=').is_some_and(|(_, value)| value.trim().is_empty());
        has_no_value && matches!(self.error, ErrorKind::ExpectedMessageField { .. })
    }

    /// Fluent ends a message before a line that it cannot read, but an indented one was meant to continue it.
    fn is_part_of_the_definition(&self) -> bool {
        self.start == 0 || self.text.starts_with(char::is_whitespace)
    }

    /// The first tab or other odd space that indents a line or follows an id, and its offset in the block.
    fn odd_space(&self) -> Option<(usize, char)> {
        let mut offset = self.start;
        for line in self.text.split_inclusive('\n') {
            let first_other = line.chars().find(|&c| c != ' ' && !is_id_character(c));
            if let Some(space) = first_other.filter(|&c| c.is_whitespace() && c != '\n') {
                return Some((offset, space));
            }
            offset += line.len();
        }
        None
    }
}
