//! A string file as entries that stand on their own, so that a fault in one spoils no other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::messages::near_miss;

pub struct ParsedFile {
    pub path: PathBuf,
    /// Differs when the file's text does.
    pub digest: u64,
    /// Whether its Fluent was converted from an .stf table.
    pub is_converted: bool,
    /// By id, and then in the file's order.
    entries: Vec<Entry>,
}

/// A message, a term, or a piece of text that is neither.
pub struct Entry {
    /// A term's starts with `-`. Stray text has an empty one.
    pub id: String,
    pub line: usize,
    pub body: Body,
}

pub enum Body {
    /// The entry's source, from its id on.
    Fluent(String),
    /// `id =`. Fluent has no way to say "left blank", but that is what a translator means by it.
    Blank,
    /// What is wrong, with the file and the line.
    Broken(String),
}

impl Entry {
    pub fn fault(&self) -> Option<&str> {
        match &self.body {
            Body::Broken(why) => Some(why),
            Body::Fluent(_) | Body::Blank => None,
        }
    }
}

impl ParsedFile {
    pub fn new(path: &Path, text: &str, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.id.cmp(&b.id));
        Self { path: path.to_owned(), digest: digest(text), is_converted: false, entries }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entries_of(&self, id: &str) -> &[Entry] {
        let start = self.entries.partition_point(|entry| entry.id.as_str() < id);
        let end = self.entries.partition_point(|entry| entry.id.as_str() <= id);
        &self.entries[start..end]
    }

    pub fn has_messages(&self) -> bool {
        self.entries.iter().any(|entry| entry.fault().is_none())
    }

    /// What to say if it has no entries.
    pub fn describe_emptiness(&self) -> String {
        let path = self.path.display();
        if self.is_converted {
            format!("{path}: the table has none of the clock's strings, 604 and 1330-1341")
        } else {
            format!("{path}: the file is empty: it has no messages")
        }
    }

    /// Describes the first entry that is broken, or whose id is nearly one of ours.
    pub fn first_problem(&self) -> Option<String> {
        let problem = |entry: &Entry| match entry.fault() {
            Some(why) => Some(why.to_owned()),
            None => near_miss(&entry.id).map(|wanted| format!("{} is not read; want {wanted}", self.place_of(entry))),
        };
        let suspects = self.entries.iter().filter(|entry| entry.fault().is_some() || near_miss(&entry.id).is_some());
        problem(suspects.min_by_key(|entry| entry.line)?)
    }

    /// `file:line: id`.
    pub fn place_of(&self, entry: &Entry) -> String {
        format!("{}:{}: {}", self.path.display(), entry.line, entry.id)
    }
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
