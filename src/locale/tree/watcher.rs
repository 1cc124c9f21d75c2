//! Finds the locales whose files have changed, at a cost that does not grow with the files that we do not use.
//!
//! Each poll looks at the folders, which shows new, removed and renamed files, and at the files in use. Only a save
//! in place of another file waits for the sweep.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::listing::Listing;
use super::locale::Locale;
use super::roots::Roots;
use super::snapshot::{Rescan, Tree};
use crate::locale::tag::Tag;
use crate::stamp::Stamp;

const ENTRIES_SWEPT_PER_POLL: usize = 500;
/// Someone is probably working on these, and a new file is often filled only after we have seen it empty.
const RECENT_LOCALES: usize = 3;
const POLLS_WHILE_RECENT: usize = 60;

#[derive(Default)]
pub struct TreeWatcher {
    /// The locales that changed last. All their files are looked at in each poll.
    recent: VecDeque<Tag>,
    polls_since_a_change: usize,
    /// The digest of a locale's listing, and its folders when they last gave that listing. A leftover changes a
    /// folder's stamp without a reload.
    folders: HashMap<Tag, (u64, Vec<Stamp>)>,
    /// The position of the locale that the sweep comes to next.
    next_to_sweep: usize,
    /// The sweep takes whole locales, so one poll may do the work of the next few.
    entries_swept_ahead: usize,
}

/// How the disk differs from a tree that was loaded. Two of them are equal if nothing was saved in between.
#[derive(Default, PartialEq, Eq)]
pub struct TreeChanges {
    roots: Option<Result<Roots, String>>,
    /// The digest of each changed locale's listing.
    locales: BTreeMap<Tag, u64>,
}

impl TreeWatcher {
    /// This blocks on the disk.
    pub fn poll(&mut self, tree: &Tree) -> TreeChanges {
        let mut suspects = self.advance_sweep(tree);
        suspects.extend(self.recent.iter().cloned());
        let changes = self.find_changes(tree, &suspects);
        self.update_recent(&changes);
        changes
    }

    /// Looks at the locales of `changes` again, and takes a quick look at the others. This blocks on the disk.
    pub fn look_again(&mut self, tree: &Tree, changes: &TreeChanges) -> TreeChanges {
        self.find_changes(tree, &changes.tags())
    }

    fn update_recent(&mut self, changes: &TreeChanges) {
        self.polls_since_a_change += 1;
        for tag in changes.locales.keys() {
            self.polls_since_a_change = 0;
            self.recent.retain(|known| known != tag);
            self.recent.push_front(tag.clone());
            self.recent.truncate(RECENT_LOCALES);
        }
        if self.polls_since_a_change == POLLS_WHILE_RECENT {
            self.recent.clear();
        }
    }

    fn advance_sweep(&mut self, tree: &Tree) -> BTreeSet<Tag> {
        let count = tree.locales.len();
        let mut swept = BTreeSet::new();
        for (position, (tag, locale)) in tree.locales.iter().enumerate().cycle().skip(self.next_to_sweep).take(count) {
            if self.entries_swept_ahead >= ENTRIES_SWEPT_PER_POLL {
                break;
            }
            self.entries_swept_ahead += locale.listing.entry_count;
            self.next_to_sweep = position + 1;
            swept.insert(tag.clone());
        }
        self.entries_swept_ahead = self.entries_swept_ahead.saturating_sub(ENTRIES_SWEPT_PER_POLL);
        swept
    }

    /// Looks at every file of `suspects`, and takes a quick look at the other locales.
    fn find_changes(&mut self, tree: &Tree, suspects: &BTreeSet<Tag>) -> TreeChanges {
        self.folders.retain(|tag, _| tree.locales.contains_key(tag));
        let roots = Roots::list(&tree.dir);
        let mut locales = BTreeMap::new();
        for (tag, roots) in roots.iter().flat_map(|roots| &roots.by_tag) {
            let loaded = tree.locales.get(tag).filter(|locale| locale.roots == *roots);
            if !suspects.contains(tag) && loaded.is_some_and(|locale| self.looks_unchanged(tag, locale)) {
                continue;
            }
            let listing = Listing::read(roots);
            if loaded.is_some_and(|locale| locale.listing.digest == listing.digest) {
                self.folders.insert(tag.clone(), (listing.digest, listing.folders));
            } else {
                locales.insert(tag.clone(), listing.digest);
            }
        }
        TreeChanges { roots: (roots != tree.roots).then_some(roots), locales }
    }

    /// A quick look at the folders and the files in use.
    pub(super) fn looks_unchanged(&self, tag: &Tag, locale: &Locale) -> bool {
        let folders = match self.folders.get(tag) {
            Some((digest, folders)) if *digest == locale.listing.digest => folders,
            _ => &locale.listing.folders,
        };
        let files_in_use = locale.files.iter().filter(|file| file.is_in_use()).map(|file| &file.listed.stamp);
        !folders.iter().chain(files_in_use).any(Stamp::is_outdated)
    }
}

impl TreeChanges {
    pub fn is_empty(&self) -> bool {
        self.roots.is_none() && self.locales.is_empty()
    }

    pub fn rescan(&self) -> Rescan {
        Rescan::Only(self.tags())
    }

    fn tags(&self) -> BTreeSet<Tag> {
        self.locales.keys().cloned().collect()
    }
}
