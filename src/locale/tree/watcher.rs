//! Finds the locales whose files have changed, at a cost that does not grow with the files that we do not use.
//!
//! Each poll looks at the folders, which shows new, removed and renamed files, and at the files in use. Only a save
//! in place of another file waits for the sweep.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::listing::Listing;
use super::roots::Roots;
use super::snapshot::{Rescan, Tree};
use crate::locale::tag::Tag;

const ENTRIES_SWEPT_PER_POLL: usize = 500;
/// Someone is probably working on these, and a new file is often filled only after we have seen it empty.
const RECENT_LOCALES: usize = 3;

#[derive(Default)]
pub struct TreeWatcher {
    /// The locales that changed last. All their files are looked at in each poll.
    recent: VecDeque<Tag>,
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
        let changes = TreeChanges::find(tree, &suspects);
        for tag in changes.locales.keys() {
            self.recent.retain(|known| known != tag);
            self.recent.push_front(tag.clone());
            self.recent.truncate(RECENT_LOCALES);
        }
        changes
    }

    fn advance_sweep(&mut self, tree: &Tree) -> BTreeSet<Tag> {
        let count = tree.locales.len();
        let mut swept = BTreeSet::new();
        for (position, (tag, locale)) in tree.locales.iter().enumerate().cycle().skip(self.next_to_sweep).take(count) {
            if self.entries_swept_ahead >= ENTRIES_SWEPT_PER_POLL {
                break;
            }
            self.entries_swept_ahead += locale.entry_count;
            self.next_to_sweep = position + 1;
            swept.insert(tag.clone());
        }
        self.entries_swept_ahead = self.entries_swept_ahead.saturating_sub(ENTRIES_SWEPT_PER_POLL);
        swept
    }
}

impl TreeChanges {
    /// Looks at every file of `suspects`, and takes a quick look at the other locales.
    fn find(tree: &Tree, suspects: &BTreeSet<Tag>) -> Self {
        let roots = Roots::list(&tree.dir);
        let mut locales = BTreeMap::new();
        for (tag, roots) in roots.iter().flat_map(|roots| &roots.by_tag) {
            let digest = match tree.locales.get(tag).filter(|locale| locale.roots == *roots) {
                None => Some(Listing::read(roots).digest()),
                Some(locale) if suspects.contains(tag) || locale.may_have_changed() => locale.look_for_changes(),
                Some(_) => None,
            };
            if let Some(digest) = digest {
                locales.insert(tag.clone(), digest);
            }
        }
        Self { roots: (roots != tree.roots).then_some(roots), locales }
    }

    /// Looks again. This blocks on the disk.
    pub fn renewed(&self, tree: &Tree) -> Self {
        Self::find(tree, &self.tags())
    }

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
