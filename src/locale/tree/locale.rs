//! One locale's files as they were last read, and the table that they give.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::file::StringFile;
use super::listing::{ListedFile, Listing};
use super::roots::Root;
use super::selection::Selection;
use super::{names, problems, same_tag};
use crate::diagnostics::Diagnostics;
use crate::locale::table::Table;
use crate::locale::tag::Tag;

pub struct Locale {
    pub roots: Vec<Root>,
    /// Its `files` have moved to the field below.
    pub listing: Listing,
    pub files: Vec<Arc<StringFile>>,
    /// With errors, the last good version. `None` if the files have none of the clock's strings.
    pub table: Option<Arc<Table>>,
    pub diagnostics: Diagnostics,
}

impl Locale {
    pub fn load(tag: &Tag, roots: &[Root], bidi_isolation: bool, previous: Option<&Self>) -> Self {
        let mut listing = Listing::read(roots);
        let known_files = previous.map_or(&[][..], |previous| &previous.files);
        let mut locale = Self {
            roots: roots.to_vec(),
            files: load_files(std::mem::take(&mut listing.files), known_files),
            listing,
            table: previous.and_then(|previous| previous.table.clone()),
            diagnostics: Diagnostics::default(),
        };
        match &locale.listing.error {
            None => locale.read_strings(tag, bidi_isolation),
            Some(why) if locale.table.is_some() || names::has_language_code(tag) => locale.diagnostics.error(why),
            Some(why) => locale.diagnostics.warn(why),
        }
        locale
    }

    fn read_strings(&mut self, tag: &Tag, bidi_isolation: bool) {
        let files = same_tag::files_to_read(tag, &self.roots, &self.files, &mut self.diagnostics);
        problems::record_errors(&files, self.table.as_deref(), &mut self.diagnostics);
        let selection = Selection::new(&files);
        self.diagnostics.extend_within_limit(&selection.diagnostics);
        if self.diagnostics.errors.is_empty() {
            self.update_table(tag, &selection, bidi_isolation);
        }
        if let Some(root) = self.roots.first() {
            problems::record_warnings(&root.path, &files, &selection, &mut self.diagnostics);
        }
    }

    fn update_table(&mut self, tag: &Tag, selection: &Selection, bidi_isolation: bool) {
        let is_origin = |root: &&Root| selection.uses(&root.path) && same_tag::has_clock_strings(root, &self.files);
        let Some(origin) = self.roots.iter().find(is_origin) else {
            self.table = None;
            return;
        };
        let origin = origin.path.display().to_string();
        let sources = selection.sources();
        let fingerprint = Table::fingerprint(tag, &sources, bidi_isolation);
        let compiled = match self.table.as_ref().filter(|table| table.fingerprint == fingerprint) {
            Some(unchanged) => Ok(unchanged.clone()),
            None => Table::compile(tag.clone(), origin, sources, bidi_isolation).map(Arc::new),
        };
        match compiled {
            Ok(table) => {
                self.diagnostics.extend_within_limit(&table.diagnostics);
                self.table = Some(table);
            }
            Err(diagnostics) => self.diagnostics.extend_within_limit(&diagnostics),
        }
    }
}

fn load_files(listed: Vec<ListedFile>, previous: &[Arc<StringFile>]) -> Vec<Arc<StringFile>> {
    let by_path: HashMap<&Path, _> = previous.iter().map(|file| (file.path(), file)).collect();
    let load = |file: ListedFile| {
        let previous = by_path.get(file.stamp.path.as_path()).copied();
        StringFile::load(file, previous)
    };
    listed.into_iter().map(load).collect()
}
