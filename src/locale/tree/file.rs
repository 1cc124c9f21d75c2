//! One string file. Of a file that the clock does not use, only the hashes of its ids stay in memory.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::links;
use super::listing::ListedFile;
use super::names::{self, Format};
use crate::locale::messages::{is_clock_message, is_minimap_message};
use crate::locale::parsed_file::{ParsedFile, digest};
use crate::locale::{ftl, stf};
use crate::text;

pub struct StringFile {
    pub listed: ListedFile,
    pub problem: Option<Problem>,
    /// Any message of ours.
    pub has_clock_strings: bool,
    pub has_minimap_strings: bool,
    /// Sorted.
    id_hashes: Box<[u64]>,
    /// Set once the file is in use.
    parsed: OnceLock<Result<Arc<ParsedFile>, String>>,
}

pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    SomeBadEntries,
    Empty,
    /// It cannot be read, or all its entries are broken.
    NoGoodMessages,
}

impl StringFile {
    /// `previous` is the file at the same path in the last load.
    pub fn load(listed: ListedFile, previous: Option<&Arc<Self>>) -> Arc<Self> {
        if let Some(previous) = previous.filter(|previous| previous.can_stand_for(&listed)) {
            return previous.clone();
        }
        let in_use = previous.and_then(|previous| previous.parsed.get());
        let parsed = read(&listed, in_use.and_then(|parsed| parsed.as_ref().ok()));
        let entries = parsed.as_deref().map_or(&[][..], ParsedFile::entries);
        let mut id_hashes: Box<[u64]> = entries.iter().map(|entry| digest(&entry.id)).collect();
        id_hashes.sort_unstable();
        let has_clock_strings = entries.iter().any(|entry| is_clock_message(&entry.id));
        let has_minimap_strings = entries.iter().any(|entry| is_minimap_message(&entry.id));
        let problem = Problem::of(&parsed);

        let is_in_use = in_use.is_some() || has_clock_strings || names::is_meant_for_the_clock(&listed.stamp.path);
        let parsed = if is_in_use { OnceLock::from(parsed) } else { OnceLock::new() };
        Arc::new(Self { listed, problem, has_clock_strings, has_minimap_strings, id_hashes, parsed })
    }

    /// A file in use is always read again, because two quick saves may leave the same stamp. So is one that could
    /// not be read, since that may have been the host's fault.
    fn can_stand_for(&self, listed: &ListedFile) -> bool {
        let was_unreadable = self.problem.as_ref().is_some_and(|problem| problem.kind == ProblemKind::NoGoodMessages);
        self.listed == *listed && !self.is_in_use() && !was_unreadable
    }

    pub fn path(&self) -> &Path {
        &self.listed.stamp.path
    }

    /// Whether it holds or feeds the clock's strings, or once did.
    pub fn is_in_use(&self) -> bool {
        self.parsed.get().is_some()
    }

    /// Whether the two are one file, reached by way of a link.
    pub fn is_alias_of(&self, other: &Self) -> bool {
        self.path() != other.path() && links::is_same(self.path(), other.path())
    }

    pub fn may_define(&self, id: &str) -> bool {
        self.id_hashes.binary_search(&digest(id)).is_ok()
    }

    /// Its entries. From now on the file is in use.
    pub fn open(&self) -> Result<&Arc<ParsedFile>, &String> {
        self.parsed.get_or_init(|| read(&self.listed, None)).as_ref()
    }
}

impl Problem {
    fn of(parsed: &Result<Arc<ParsedFile>, String>) -> Option<Self> {
        let file = match parsed {
            Ok(file) => file,
            Err(why) => return Some(Self { kind: ProblemKind::NoGoodMessages, message: why.clone() }),
        };
        if file.entries().is_empty() {
            return Some(Self { kind: ProblemKind::Empty, message: file.describe_emptiness() });
        }
        let kind = if file.has_messages() { ProblemKind::SomeBadEntries } else { ProblemKind::NoGoodMessages };
        Some(Self { kind, message: file.first_problem()? })
    }
}

/// Parses the file only if its text differs from `known`.
fn read(listed: &ListedFile, known: Option<&Arc<ParsedFile>>) -> Result<Arc<ParsedFile>, String> {
    if let Some(why) = &listed.listing_error {
        return Err(why.clone());
    }
    let path = &listed.stamp.path;
    let text = text::read_file_leniently(path)?;
    if let Some(known) = known.filter(|known| known.digest == digest(&text)) {
        return Ok(known.clone());
    }
    let parsed = match listed.rank.format {
        Format::Ftl => ftl::parse(path, &text)?,
        Format::Stf => stf::parse(path, &text)?,
    };
    Ok(Arc::new(parsed))
}
