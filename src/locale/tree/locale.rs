//! One locale's files as they were last read, and the table that they give.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::file::{Extent, StringFile};
use super::listing::{ListedFile, Listing};
use super::names;
use super::roots::Root;
use super::selection::Selection;
use crate::findings::Findings;
use crate::locale::source::Source;
use crate::locale::table::Table;
use crate::locale::tag::Tag;
use crate::stamp::Stamp;

/// A status lists the warnings of all locales, and must fit in one message.
const MAX_FILE_WARNINGS: usize = 20;

pub struct Locale {
    pub roots: Vec<Root>,
    /// With errors, the last good version. `None` if the files have none of the clock's strings.
    pub table: Option<Arc<Table>>,
    pub findings: Findings,
    /// How many files and folders a listing looks at.
    pub entry_count: usize,
    files: Vec<Arc<StringFile>>,
    listing_digest: u64,
    /// Renewed without a reload when a folder has changed but no string file has.
    folders: Mutex<Vec<Stamp>>,
}

impl Locale {
    pub fn load(tag: &Tag, roots: &[Root], bidi_isolation: bool, previous: Option<&Self>) -> Self {
        let listing = Listing::read(roots);
        let files = load_files(&listing.files, previous.map_or(&[], |previous| &previous.files));
        let mut locale = Self {
            roots: roots.to_vec(),
            table: previous.and_then(|previous| previous.table.clone()),
            findings: Findings::default(),
            entry_count: listing.entry_count,
            files: files.clone(),
            listing_digest: listing.digest(),
            folders: Mutex::new(listing.folders),
        };
        if let Some(why) = listing.error {
            locale.findings.error(why);
        }
        if !locale.check_for_two_folders(tag) {
            return locale;
        }
        locale.check_files_that_must_give_messages();
        let selection = Selection::new(&files);
        locale.findings.merge(&selection.findings);
        if locale.findings.errors.is_empty() {
            locale.update_table(tag, selection.sources(), bidi_isolation);
        }
        locale.warn_of_files(&selection);
        locale
    }

    /// Returns false if two folders, such as `pt-BR` and `pt_BR`, both have clock strings.
    fn check_for_two_folders(&mut self, tag: &Tag) -> bool {
        let folders = self.roots_with_clock_strings().filter(|root| root.is_folder);
        let names: Vec<String> = folders.map(|root| root.path.display().to_string()).collect();
        if names.len() > 1 {
            self.findings.error(format_args!("{} are the same locale, {tag}; keep one", names.join(" and ")));
        }
        names.len() <= 1
    }

    fn roots_with_clock_strings(&self) -> impl Iterator<Item = &Root> {
        let has_clock_strings =
            |root: &&Root| self.files.iter().any(|file| file.has_clock_strings && file.path().starts_with(&root.path));
        self.roots.iter().filter(has_clock_strings)
    }

    /// Editors truncate a file before they write it, so an empty one must not take away the strings that it held.
    fn check_files_that_must_give_messages(&mut self) {
        for file in &self.files {
            let Some(problem) = &file.problem else { continue };
            let fed_the_last_good = self.table.as_ref().is_some_and(|table| table.is_fed_by(file.path()));
            let is_error = match problem.extent {
                Extent::Partial => false,
                Extent::Empty => fed_the_last_good,
                Extent::Unreadable => fed_the_last_good || names::is_meant_for_the_clock(file.path()),
            };
            if is_error {
                self.findings.error(&problem.message);
            }
        }
    }

    fn update_table(&mut self, tag: &Tag, sources: Vec<Source>, bidi_isolation: bool) {
        let feeds = |root: &&Root| sources.iter().any(|source| source.file.path.starts_with(&root.path));
        let Some(origin) = self.roots_with_clock_strings().find(feeds) else {
            self.table = None;
            return;
        };
        let fingerprint = Table::fingerprint(tag, &sources, bidi_isolation);
        let compiled = match self.table.as_ref().filter(|table| table.fingerprint == fingerprint) {
            Some(unchanged) => Ok(unchanged.clone()),
            None => {
                Table::compile(tag.clone(), origin.path.display().to_string(), sources, bidi_isolation).map(Arc::new)
            }
        };
        match compiled {
            Ok(table) => {
                self.findings.merge(&table.findings);
                self.table = Some(table);
            }
            Err(findings) => self.findings.merge(&findings),
        }
    }

    /// Gives each file at most one warning.
    fn warn_of_files(&mut self, selection: &Selection) {
        let others = self.files.iter().filter(|file| !selection.overridden.contains_key(file.path()));
        let mut with_problems: Vec<_> = others.filter_map(|file| Some((file, file.problem.as_ref()?))).collect();
        with_problems.retain(|(_, problem)| !self.findings.has_error(&problem.message));
        // The limit must not hide a warning about one of our own files.
        with_problems.sort_by_key(|(file, _)| !file.is_in_use());

        let problems = with_problems.into_iter().map(|(_, problem)| &problem.message);
        let mut warnings = selection.overridden.values().chain(problems);
        for warning in warnings.by_ref().take(MAX_FILE_WARNINGS) {
            self.findings.warn(warning);
        }
        if let (more @ 1.., Some(root)) = (warnings.count(), self.roots.first()) {
            self.findings.warn(format_args!("{}: {more} more files have warnings", root.path.display()));
        }
    }

    /// A quick look at the folders and the files in use. It sees every change but a save in place of another file.
    pub fn may_have_changed(&self) -> bool {
        let mut files_in_use = self.files.iter().filter(|file| file.is_in_use());
        self.folders().iter().any(Stamp::is_outdated) || files_in_use.any(|file| file.listed.stamp.is_outdated())
    }

    /// Looks at every file. Returns the digest of their listing, if it differs from the one that was loaded.
    pub fn look_for_changes(&self) -> Option<u64> {
        let listing = Listing::read(&self.roots);
        let digest = listing.digest();
        if digest != self.listing_digest {
            return Some(digest);
        }
        *self.folders() = listing.folders;
        None
    }

    fn folders(&self) -> MutexGuard<'_, Vec<Stamp>> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn load_files(listed: &[ListedFile], previous: &[Arc<StringFile>]) -> Vec<Arc<StringFile>> {
    let previous: HashMap<&Path, _> = previous.iter().map(|file| (file.path(), file)).collect();
    let load = |file: &ListedFile| StringFile::load(file.clone(), previous.get(file.stamp.path.as_path()).copied());
    listed.iter().map(load).collect()
}
