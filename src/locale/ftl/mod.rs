//! Reads a Fluent file into entries, and says in a translator's terms what is wrong with the broken ones.

mod blocks;
mod junk;
mod prescan;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::Path;

use self::blocks::{Block, defined_id, indented_clock_id};
use self::junk::Junk;
use super::messages::is_clock_file;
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
    /// The block's definition, the first stray text after it, and any that was meant as one of the clock's strings.
    fn entries(&self) -> Vec<Entry> {
        let text = self.block.text;
        if let Some(id) = indented_clock_id(text) {
            return vec![self.entry(
                id,
                0,
                self.broken(0, format_args!("{id}: it is indented; start it at the margin")),
            )];
        }
        if let Some(body) = self.refusal_to_parse() {
            return vec![self.entry(self.id.unwrap_or_default(), 0, body)];
        }
        let mut definition = self.id.map(|id| self.entry(id, 0, Body::Fluent(text.to_owned())));
        let mut strays = Vec::new();
        for junk in Junk::all_in(text) {
            match &mut definition {
                Some(entry) if junk.is_blank_message() => entry.body = Body::Blank,
                Some(entry) if entry.fault().is_some() => self.add_strays(&junk, &mut strays),
                Some(entry) if junk.is_part_of_the_definition() => entry.body = self.syntax_error(&entry.id, &junk),
                Some(entry) if junk.lacks_only_its_indent(text) => {
                    entry.body = self.broken(junk.start, format_args!("{}: indent this line with spaces", entry.id));
                }
                _ => self.add_strays(&junk, &mut strays),
            }
        }
        definition.into_iter().chain(strays).collect()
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
        let fault = prescan::check(text).err()?;
        Some(self.broken(fault.offset(), format_args!("{id}: {fault}")))
    }

    /// A line that was meant as one of the clock's strings gets that id, so that it cannot go unnoticed.
    fn add_strays(&self, junk: &Junk, strays: &mut Vec<Entry>) {
        for line in junk.lines() {
            let numbered_id = line.numbered_id();
            let id = match &numbered_id {
                // In another file it may be a number of the studio's own.
                Some(id) if is_clock_file(self.path) => id,
                _ => line.clock_id().unwrap_or_default(),
            };
            if strays.iter().any(|known| known.id == id) {
                continue;
            }
            let body = match &numbered_id {
                Some(id) => self.broken(line.start, format_args!("an id cannot start with a digit: write {id}")),
                None if id.is_empty() => self.broken(line.start, "syntax error; want `id = text` or `# comment`"),
                None => self.syntax_error(id, &line),
            };
            strays.push(self.entry(id, line.start, body));
        }
    }

    fn syntax_error(&self, id: &str, junk: &Junk) -> Body {
        match junk.odd_space() {
            Some((offset, '\t')) => self.broken(offset, format_args!("{id}: a tab stands where Fluent wants spaces")),
            Some((offset, space)) => {
                let code = u32::from(space);
                self.broken(offset, format_args!("{id}: U+{code:04X} stands where Fluent wants spaces"))
            }
            None => self.broken(junk.start, format_args!("{id}: syntax error: {}", junk.describe())),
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
