//! Reads a Fluent file into entries, and says in a translator's terms what is wrong with the broken ones.

use std::fmt::Display;
use std::path::Path;

use fluent_syntax::parser::{ErrorKind, ParserError, parse_runtime};

use super::ftl_guard;
use super::ids::{is_clock_message, message_id};
use super::parsed::{EntryBody, ParsedEntry, ParsedFile, at_line};
use crate::text::{NOT_UTF_8, line_at};

const MAX_ENTRIES: usize = 500_000;
/// Leaves room for a template that spells out each minute of the day.
const MAX_ENTRY_KIB: usize = 256;

/// Whether the file is named `clock.ftl`, which says that it is meant to hold the clock's strings.
pub fn is_clock_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("clock.ftl"))
}

pub fn parse(path: &Path, text: &str) -> Result<ParsedFile, String> {
    let mut entries = Vec::new();
    for block in blocks(path, text) {
        entries.extend(block.entries());
        if entries.len() > MAX_ENTRIES {
            return Err(format!("{}: more than the limit of {MAX_ENTRIES} messages", path.display()));
        }
    }
    Ok(ParsedFile::new(path, text, entries))
}

/// Cuts a file before each `id =` and each comment. No entry runs past such a line, so each block parses alone.
fn blocks<'a>(path: &'a Path, text: &'a str) -> impl Iterator<Item = Block<'a>> {
    // To Fluent an indented `table-604 =` is more text for the message above, but nobody means that.
    let starts_a_block = |line: &str| line.starts_with('#') || defined_id(line).or(indented_clock_id(line)).is_some();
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
        Some(Block { path, text, first_line })
    })
}

/// A definition or a comment, with any stray text that follows it.
struct Block<'a> {
    path: &'a Path,
    text: &'a str,
    first_line: usize,
}

impl Block<'_> {
    /// Returns the definition, the first stray line, and each stray line that was meant as one of the clock's strings.
    fn entries(&self) -> Vec<ParsedEntry> {
        let text = self.text;
        if let Some(id) = indented_clock_id(text) {
            let body = self.broken(0, format_args!("{id}: it is indented; start it at the margin"));
            return vec![self.entry(id, 0, body)];
        }
        if let Some(body) = self.refusal_to_parse() {
            return vec![self.entry(defined_id(text).unwrap_or_default(), 0, body)];
        }
        let mut definition = defined_id(text).map(|id| self.entry(id, 0, EntryBody::Fluent(text.to_owned())));
        let mut strays = Vec::new();
        for junk in Junk::all_in(text) {
            match &mut definition {
                Some(entry) if junk.is_blank_message() => entry.body = EntryBody::Blank,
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

    /// Says why the block must not be given to Fluent's parser, if it must not.
    fn refusal_to_parse(&self) -> Option<EntryBody> {
        let text = self.text;
        if let Some(offset) = text.find('\0') {
            return Some(self.broken(offset, NOT_UTF_8));
        }
        let id = defined_id(text)?;
        if text.len() > MAX_ENTRY_KIB << 10 {
            return Some(self.broken(0, format_args!("{id}: larger than the limit of {MAX_ENTRY_KIB} KiB")));
        }
        let hazard = ftl_guard::check(text).err()?;
        Some(self.broken(hazard.offset(), format_args!("{id}: {hazard}")))
    }

    /// A line that was meant as one of the clock's strings gets that id, so that it cannot go unnoticed.
    fn add_strays(&self, junk: &Junk, strays: &mut Vec<ParsedEntry>) {
        for line in junk.lines() {
            let numbered_id = line.numbered_id();
            let id = match &numbered_id {
                // Outside clock.ftl, `1337 =` may be a number of the studio's own.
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

    fn syntax_error(&self, id: &str, junk: &Junk) -> EntryBody {
        match junk.odd_space() {
            Some((offset, '\t')) => self.broken(offset, format_args!("{id}: a tab stands where Fluent wants spaces")),
            Some((offset, space)) => {
                let code = u32::from(space);
                self.broken(offset, format_args!("{id}: U+{code:04X} stands where Fluent wants spaces"))
            }
            None => self.broken(junk.start, format_args!("{id}: syntax error: {}", junk.describe())),
        }
    }

    fn entry(&self, id: &str, offset: usize, body: EntryBody) -> ParsedEntry {
        ParsedEntry { id: id.to_owned(), line: self.line_at(offset), body }
    }

    fn broken(&self, offset: usize, why: impl Display) -> EntryBody {
        EntryBody::Broken(at_line(self.path, self.line_at(offset), why))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.first_line + line_at(self.text, offset) - 1
    }
}

/// Lines that Fluent's parser skips. Its methods guess what their writer meant.
struct Junk<'a> {
    /// Its offset in the block.
    start: usize,
    text: &'a str,
    error: ErrorKind,
}

impl<'a> Junk<'a> {
    fn all_in(block: &'a str) -> impl Iterator<Item = Self> {
        let errors = parse_runtime(block).err().map_or_else(Vec::new, |(_, errors)| errors);
        let skipped = move |error: ParserError| {
            let range = error.slice.unwrap_or(error.pos);
            Some(Self { start: range.start, text: block.get(range)?, error: error.kind })
        };
        errors.into_iter().filter_map(skipped).filter(Self::has_text)
    }

    fn lines(&self) -> impl Iterator<Item = Self> {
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

    fn describe(&self) -> String {
        match self.error {
            // The parser's own message says the opposite.
            ErrorKind::TermAttributeAsPlaceable => "a term's attribute can be used only as a selector".to_owned(),
            ErrorKind::ForbiddenCallee => "the only function is NUMBER, in capitals".to_owned(),
            ref other => other.to_string(),
        }
    }

    fn is_blank_message(&self) -> bool {
        let has_no_value = self.text.split_once('=').is_some_and(|(_, value)| value.trim().is_empty());
        has_no_value && matches!(self.error, ErrorKind::ExpectedMessageField { .. })
    }

    /// Fluent ends a message before a line that it cannot read, but an indented one was meant to continue it.
    fn is_part_of_the_definition(&self) -> bool {
        self.start == 0 || self.text.starts_with(char::is_whitespace)
    }

    /// Whether it seems to continue the line above, because that line ends at its `=` or this one has a variable.
    fn lacks_only_its_indent(&self, block: &str) -> bool {
        let line_above = block[..self.start].lines().next_back().unwrap_or_default().trim();
        let line = self.text.lines().next().unwrap_or_default();
        let is_text = line.starts_with(char::is_alphanumeric) && !line.contains('=') && self.clock_id().is_none();
        is_text && !line_above.is_empty() && (line_above.ends_with('=') || line.contains('$'))
    }

    /// The id that it starts with, if that is one of the clock's.
    fn clock_id(&self) -> Option<&'a str> {
        Some(leading_word(self.text.trim_start())).filter(|word| is_clock_message(word))
    }

    /// The id that was meant by a bare number: `table-604` if it starts with `604 =`.
    fn numbered_id(&self) -> Option<String> {
        let (number, _) = self.text.split_once('=')?;
        Some(message_id(number.trim().parse().ok()?)).filter(|id| is_clock_message(id))
    }

    /// The first tab or other odd space that indents a line or follows an id, and that line's offset in the block.
    fn odd_space(&self) -> Option<(usize, char)> {
        self.lines().find_map(|line| {
            let first_other = line.text.chars().find(|&c| c != ' ' && !is_id_character(c))?;
            (first_other.is_whitespace() && first_other != '\n').then_some((line.start, first_other))
        })
    }
}

fn indented_clock_id(text: &str) -> Option<&str> {
    let unindented = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    defined_id(unindented).filter(|id| unindented.len() < text.len() && is_clock_message(id))
}

/// The id of the message or term whose definition starts `text`.
fn defined_id(text: &str) -> Option<&str> {
    let id = leading_word(text);
    let starts_with_a_letter = id.strip_prefix('-').unwrap_or(id).starts_with(|c: char| c.is_ascii_alphabetic());
    let has_equals_sign = text[id.len()..].trim_start_matches(' ').starts_with('=');
    (starts_with_a_letter && has_equals_sign).then_some(id)
}

fn leading_word(text: &str) -> &str {
    text.split(|c| !is_id_character(c)).next().unwrap_or(text)
}

fn is_id_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

#[cfg(test)]
mod tests {
    use fluent_syntax::ast;
    use proptest::prelude::*;

    use super::*;

    fn fault_of(id: &str, text: &str) -> Option<String> {
        let file = parse(Path::new("a.ftl"), text).unwrap();
        file.entries_of(id)[0].fault().map(str::to_owned)
    }

    fn definitions(text: &str) -> Vec<ast::Entry<&str>> {
        let resource = parse_runtime(text).unwrap_or_else(|(partial, _)| partial);
        resource.body.into_iter().filter(|entry| !matches!(entry, ast::Entry::Junk { .. })).collect()
    }

    #[test]
    fn brackets_in_text_and_strings_neither_open_nor_close() {
        let sad_variants = "[1] :( \"\n".repeat(100);
        for shallow in [format!("{{ $n ->\n{sad_variants} *[other] x\n }}"), "{ \"{(\\\"\" }".repeat(100)] {
            assert_eq!(fault_of("a", &format!("a = {shallow}")), None);
        }
        for opening in ["{", "{ $n ->\n *[other] ) ", "{ F(\"})\", ", "{ $n ->\n *[other] \" ", "{ -term("] {
            let fault = fault_of("a", &format!("a = {}", opening.repeat(5_000))).unwrap();
            assert_eq!(fault, "a.ftl:1: a: more than 64 brackets are open", "{opening}");
        }
    }

    #[test]
    fn an_escape_that_lacks_digits_is_named_with_its_line() {
        for short in [r#"{ "\u00Aч" }"#, r#"{ "\U01F6時" }"#, r#"{ F(x: "\\\ué") }"#, r#"{ "\u12" }"#, r#"{ "\u"#] {
            let fault = fault_of("a", &format!("a = one\n  {short}")).unwrap();
            assert_eq!(fault, r"a.ftl:2: a: syntax error: want 4 hex digits after \u, and 6 after \U", "{short}");
        }
        for valid in [r#"{ "\u00A0ч\U01F319時" }"#, r#"{ "\\uч" }"#, r#""C:\uч""#, "{ $n ->\n *[other] \"\\uч\"\n }"]
        {
            assert_eq!(fault_of("a", &format!("a = {valid}")), None, "{valid}");
        }
    }

    #[test]
    fn a_fault_spoils_only_its_own_entry() {
        for before in ["b = {", "b = \0", "# \0", "stray text", "b =\n\ttab", "404 = x"] {
            assert_eq!(fault_of("a", &format!("{before}\na = x\nstray text\n{before}")), None, "{before}");
        }
        assert_eq!(fault_of("a", "a = x\n\t\nb = y"), None);
    }

    #[test]
    fn odd_spaces_are_named_with_their_line() {
        for (text, expected) in [
            ("table-604 = { $hour ->\n\t[1] a\n\t*[other] b\n}", "a.ftl:2: table-604: a tab"),
            ("table-604 =\n\t{ $hour }", "a.ftl:2: table-604: a tab"),
            ("\ntable-604 = one\n  two\n\tthree", "a.ftl:4: table-604: a tab"),
            ("a = b\ntable-604\t= x", "a.ftl:2: table-604: a tab"),
            ("table-604 = one\n\u{3000}two", "a.ftl:2: table-604: U+3000"),
        ] {
            assert_eq!(fault_of("table-604", text), Some(format!("{expected} stands where Fluent wants spaces")));
        }
    }

    #[test]
    fn a_slip_in_a_clock_string_is_that_strings_fault() {
        for (text, expected) in [
            ("table-604 =\nStunde", "a.ftl:2: table-604: indent this line"),
            ("table-604 = Stunde\ndes { $branch }", "a.ftl:2: table-604: indent this line"),
            ("ok = OK\n table-604 = x", "a.ftl:2: table-604: it is indented"),
            ("ok = OK\n// Vorlage\nmehr\ntable-604: { $hour }", "a.ftl:4: table-604: syntax error"),
            ("ok = {\ntext\ntable-604: x", "a.ftl:3: table-604: syntax error"),
            ("table-604 = { -game.short }", "a.ftl:1: table-604: syntax error: a term's attribute can be used only"),
        ] {
            let fault = fault_of("table-604", text).unwrap();
            assert!(fault.starts_with(expected), "{fault}");
        }
    }

    #[test]
    fn a_studios_own_numbers_are_not_taken_for_ours() {
        let file = parse(Path::new("badges.ftl"), "a = b\n1337 = Leet\n604 Main Street").unwrap();
        assert_eq!(Vec::from_iter(file.entries().iter().map(|entry| entry.id.as_str())), ["", "a"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, ..crate::testing::seeded() })]

        #[test]
        fn blocks_give_all_that_the_whole_file_gives_and_more_only_after_an_error(
            text in r#"(\na = |\n-b =|\n# |\n \.c = |\n|\n |\t|\{ \$n ->\n|\*\[x\]|\[1\]|\{ a \}|F\(|[{}()"=xé ]){0,24}"#,
        ) {
            let by_blocks: Vec<_> = blocks(Path::new("a.ftl"), &text).flat_map(|block| definitions(block.text)).collect();
            let whole = definitions(&text);
            prop_assert!(whole.iter().all(|definition| by_blocks.contains(definition)));
            prop_assert!(by_blocks == whole || parse_runtime(text.as_str()).is_err());
            prop_assert!(parse(Path::new("a.ftl"), &text).is_ok());
        }
    }
}
