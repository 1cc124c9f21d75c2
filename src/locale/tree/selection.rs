//! Picks the clock's messages, and all that they refer to, out of a locale's files.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use super::file::StringFile;
use crate::diagnostics::Diagnostics;
use crate::locale::messages::{is_almanac_message, message_id, table_ids};
use crate::locale::parsed_file::{Body, Entry, ParsedFile};
use crate::locale::reference::Reference;
use crate::locale::source::Source;

const MAX_REFERENCES: usize = 1_000;
const MAX_NAMES: usize = 10_000;

pub struct Selection<'a> {
    /// Those that win come first.
    files: &'a [Arc<StringFile>],
    /// Each id that was looked for.
    chosen: BTreeMap<String, Option<Source>>,
    /// A warning for each file that lost an id to another.
    pub overridden: BTreeMap<&'a Path, String>,
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    file: &'a StringFile,
    parsed: &'a Arc<ParsedFile>,
    entry: &'a Entry,
}

impl<'a> Selection<'a> {
    pub fn new(files: &'a [Arc<StringFile>]) -> Self {
        let mut selection =
            Self { files, chosen: BTreeMap::new(), overridden: BTreeMap::new(), diagnostics: Diagnostics::default() };
        let almanac_ids = selection.almanac_ids();
        let max_known = MAX_REFERENCES + almanac_ids.len();
        let ids = table_ids().map(message_id).chain(almanac_ids);
        let mut queue: VecDeque<_> = ids.map(|id| Reference::message(&id, None)).collect();
        let mut known: HashSet<_> = queue.iter().cloned().collect();
        while let Some(reference) = queue.pop_front() {
            let Some(source) = selection.source_of(&reference.id) else { continue };
            let Some(pattern) = source.pattern(reference.attribute.as_deref()) else { continue };
            queue.extend(Reference::all_in(pattern).into_iter().filter(|next| known.insert(next.clone())));
            if known.len() > max_known {
                let place = source.place();
                selection
                    .diagnostics
                    .error(format_args!("{place}: more than the limit of {MAX_REFERENCES} references"));
                break;
            }
        }
        selection
    }

    /// The date template and the names that the files have.
    fn almanac_ids(&mut self) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        for file in self.files.iter().filter(|file| file.has_clock_strings) {
            let Ok(parsed) = file.open() else { continue };
            ids.extend(parsed.entries().iter().map(|entry| &entry.id).filter(|id| is_almanac_message(id)).cloned());
            if ids.len() > MAX_NAMES {
                let path = file.path().display();
                self.diagnostics.error(format_args!("{path}: the locale has more than the limit of {MAX_NAMES} names"));
                return BTreeSet::new();
            }
        }
        ids
    }

    pub fn sources(&self) -> Vec<Source> {
        self.chosen.values().flatten().cloned().collect()
    }

    /// Whether the file defines one of the clock's strings or what they refer to, and wins.
    pub fn uses(&self, path: &Path) -> bool {
        self.chosen.values().flatten().any(|source| source.file.path.starts_with(path))
    }

    fn source_of(&mut self, id: &str) -> Option<Source> {
        if let Some(source) = self.chosen.get(id) {
            return source.clone();
        }
        let source = self.choose(id);
        self.chosen.insert(id.to_owned(), source.clone());
        source
    }

    fn choose(&mut self, id: &str) -> Option<Source> {
        let definitions = self.definitions_of(id);
        let (&winner, others) = definitions.split_first()?;
        if let Some(why) = winner.entry.fault() {
            self.diagnostics.error(why);
        }
        for &other in others.iter().filter(|other| !other.file.is_alias_of(winner.file)) {
            self.report_conflict(winner, other);
        }
        Source::new(winner.parsed, winner.entry)
    }

    /// A message that is left blank counts as missing.
    fn definitions_of(&mut self, id: &str) -> Vec<Definition<'a>> {
        let mut definitions = Vec::new();
        for file in self.files.iter().filter(|file| file.may_define(id)) {
            let Some(parsed) = self.diagnostics.ok_or_record(file.open()) else { continue };
            let entries = parsed.entries_of(id).iter().filter(|entry| !matches!(entry.body, Body::Blank));
            definitions.extend(entries.map(|entry| Definition { file, parsed, entry }));
        }
        definitions
    }

    fn report_conflict(&mut self, winner: Definition<'a>, other: Definition<'a>) {
        let winning_path = winner.file.path().display();
        if other.file.listed.rank == winner.file.listed.rank {
            let place = other.parsed.place_of(other.entry);
            self.diagnostics
                .error(format_args!("{place}: duplicate id; it is also at {winning_path}:{}", winner.entry.line));
            return;
        }
        self.overridden.entry(other.file.path()).or_insert_with(|| {
            let extension = other.file.listed.rank.format.extension();
            let place = other.parsed.place_of(other.entry);
            format!("{place} is not used; {winning_path} wins over the .{extension} messages that it repeats")
        });
    }
}
