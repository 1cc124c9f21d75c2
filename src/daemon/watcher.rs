//! Polls the files that the files was read from, and reloads what has changed.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::Duration;

use tracing::error;

use super::files::LoadedFiles;
use super::reload::{Part, Reloader};
use crate::locale::{Rescan, TreeWatcher};
use crate::stamp::Stamp;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A save has finished when nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(120);
/// A file that is written all the time must not hold back the others.
const MAX_WAITS_FOR_QUIET: usize = 5;

/// Each part has a thread of its own, so that a slow file or file system holds up no other.
pub fn start(reloader: &Arc<Reloader>) -> io::Result<()> {
    watch("config", reloader, |files| have_changed(&files.config_file.stamps).then_some(Part::Config))?;

    let host = reloader.snapshots.host;
    watch("secrets", reloader, move |files| {
        let secrets = &files.secrets;
        let has_validity_changed = secrets.warnings_at(host.wall().time) != secrets.diagnostics.warnings;
        (has_validity_changed || have_changed(&secrets.stamps)).then_some(Part::Secrets)
    })?;

    let mut watcher = TreeWatcher::default();
    watch("locales", reloader, move |files| {
        if files.catalog.settings != files.config.locales {
            return Some(Part::Locales(Rescan::All));
        }
        let tree = files.catalog.tree.as_ref()?;
        let changes = watcher.poll(tree);
        if changes.is_empty() {
            return None;
        }
        let changes = wait_for_quiet(changes, |seen| watcher.look_again(tree, seen));
        Some(Part::Locales(changes.rescan()))
    })
}

fn watch(
    name: &'static str,
    reloader: &Arc<Reloader>,
    mut find_change: impl FnMut(&LoadedFiles) -> Option<Part> + Send + 'static,
) -> io::Result<()> {
    let reloader = reloader.clone();
    let mut poll = move || {
        let Some(part) = find_change(&reloader.snapshots.files()) else { return };
        if let Err(refusal) = reloader.reload(&[part]) {
            error!(files = name, error = %refusal, "the files cannot be reloaded");
        }
    };
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        loop {
            sleep(POLL_INTERVAL);
            // A panic has been printed, and the next save may mend its cause.
            _ = catch_unwind(AssertUnwindSafe(&mut poll));
        }
    })?;
    Ok(())
}

/// If one of the files has changed, this waits for its save to finish.
fn have_changed(stamps: &[Stamp]) -> bool {
    let look = || stamps.iter().map(|stamp| Stamp::of(&stamp.path)).collect::<Vec<_>>();
    let seen = look();
    if seen == stamps {
        return false;
    }
    wait_for_quiet(seen, |_| look());
    true
}

/// Returns what was seen last.
fn wait_for_quiet<T: PartialEq>(mut seen: T, mut look_again: impl FnMut(&T) -> T) -> T {
    for _ in 0..MAX_WAITS_FOR_QUIET {
        sleep(QUIET);
        let latest = look_again(&seen);
        if latest == seen {
            break;
        }
        seen = latest;
    }
    seen
}
