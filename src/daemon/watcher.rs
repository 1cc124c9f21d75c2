//! Polls the files that a setup was read from.

use std::thread::sleep;
use std::time::Duration;

use super::setup::Setup;
use crate::locale::{Rescan, Tree, TreeChanges, TreeWatcher};
use crate::stamp::Stamp;

/// A save has finished when nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(120);
/// A file that is written all the time must not hold back the others.
const MAX_WAITS_FOR_QUIET: usize = 5;

#[derive(Default)]
pub struct Watcher {
    locales: TreeWatcher,
}

/// What one look at the disk showed.
#[derive(PartialEq, Eq)]
struct Observation {
    stamps: Vec<Stamp>,
    locale_changes: TreeChanges,
}

impl Watcher {
    /// If a file has changed, waits for the save to finish and says which locales to read again. This blocks.
    pub fn poll(&mut self, setup: &Setup) -> Option<Rescan> {
        let mut seen = Observation::take(setup, |tree| self.locales.poll(tree));
        if seen.stamps == setup.stamps && seen.locale_changes.is_empty() {
            return None;
        }
        for _ in 0..MAX_WAITS_FOR_QUIET {
            sleep(QUIET);
            let latest = Observation::take(setup, |tree| self.locales.look_again(tree, &seen.locale_changes));
            if latest == seen {
                break;
            }
            seen = latest;
        }
        Some(seen.locale_changes.rescan())
    }
}

impl Observation {
    fn take(setup: &Setup, look_at_locales: impl FnOnce(&Tree) -> TreeChanges) -> Self {
        Self {
            stamps: setup.stamps.iter().map(|stamp| Stamp::of(&stamp.path)).collect(),
            locale_changes: setup.catalog.tree.as_ref().map(look_at_locales).unwrap_or_default(),
        }
    }
}
