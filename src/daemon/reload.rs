//! Reloading the config, the secrets and the locales.
//!
//! Each of the three has a lock of its own, so that a slow file holds up no other kind. A reload of the config also
//! takes that of the secrets, after its own. Everything here blocks.

use std::collections::HashSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, sleep};
use std::time::Duration;

use tokio::runtime::Handle;
use tracing::{error, info, warn};

use super::cluster::Replica;
use super::files::{ConfigFile, LoadedFiles};
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::secrets::Secrets;
use super::snapshot::SnapshotReader;
use super::status::live_diagnostics;
use super::writer::WriterHandle;
use crate::config::{Config, Sources};
use crate::diagnostics::Diagnostics;
use crate::locale::{Rescan, TreeWatcher};
use crate::lock::lock;
use crate::proto::ReloadResponse;
use crate::stamp::Stamp;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A save has finished when nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(120);
/// A file that is written all the time must not hold back the others.
const MAX_WAITS_FOR_QUIET: usize = 5;

pub enum Part {
    Config,
    Secrets,
    Locales(Rescan),
}

impl Part {
    /// The quickest first, so that it is live before a slow one is read.
    pub const ALL: [Self; 3] = [Self::Secrets, Self::Config, Self::Locales(Rescan::All)];
}

pub struct Reloader {
    sources: Sources,
    snapshots: SnapshotReader,
    writer: WriterHandle,
    replica: Option<Arc<Replica>>,
    metrics: Arc<Metrics>,
    runtime: Handle,
    reading_config: Mutex<()>,
    reading_locales: Mutex<()>,
    reading_secrets: Mutex<()>,
    installing: Mutex<()>,
}

/// A line for each thing that changed.
type Reloaded = Result<Vec<String>, Refusal>;

impl Reloader {
    pub fn new(
        sources: Sources,
        snapshots: SnapshotReader,
        writer: WriterHandle,
        replica: Option<Arc<Replica>>,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self {
            sources,
            snapshots,
            writer,
            replica,
            metrics,
            runtime: Handle::current(),
            reading_config: Mutex::default(),
            reading_locales: Mutex::default(),
            reading_secrets: Mutex::default(),
            installing: Mutex::default(),
        }
    }

    /// Polls the files, and reloads what has changed.
    ///
    /// Each part has a thread of its own, so that a slow file or file system holds up no other.
    pub fn watch_files(self: &Arc<Self>) -> io::Result<()> {
        self.watch("config", |files| have_changed(&files.config_file.stamps).then_some(Part::Config))?;

        let host = self.snapshots.host;
        self.watch("secrets", move |files| {
            let (secrets, now) = (&files.secrets, host.wall().time);
            let has_validity_changed = secrets.warnings_at(now) != secrets.diagnostics.warnings;
            (has_validity_changed || secrets.tokens.are_overdue(now) || have_changed(&secrets.stamps))
                .then_some(Part::Secrets)
        })?;

        let mut watcher = TreeWatcher::default();
        self.watch("locales", move |files| {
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
        self: &Arc<Self>,
        name: &'static str,
        mut find_change: impl FnMut(&LoadedFiles) -> Option<Part> + Send + 'static,
    ) -> io::Result<()> {
        let reloader = self.clone();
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

    /// What cannot be used keeps its last good version.
    pub fn reload(&self, parts: &[Part]) -> Result<ReloadResponse, Refusal> {
        let mut changed = Vec::new();
        for part in parts {
            changed.extend(match part {
                Part::Config => self.reload_config()?,
                Part::Secrets => self.reload_secrets()?,
                Part::Locales(rescan) => self.reload_locales(rescan)?,
            });
        }
        let diagnostics = self.diagnostics();
        for why in &diagnostics.errors {
            error!(error = %why, "the last good version stays");
        }
        self.metrics.count_reload(diagnostics.errors.is_empty());
        Ok(ReloadResponse { changed, errors: diagnostics.errors, warnings: diagnostics.warnings })
    }

    /// A new config goes live together with the secrets that it names. Its locales may be slow, so they follow.
    fn reload_config(&self) -> Reloaded {
        let _reading_config = lock(&self.reading_config);
        let (mut file, config) = ConfigFile::read(&self.sources, Some(&self.snapshots.files().config));
        if !file.is_usable() {
            return self.keep_last_good_config(file);
        }

        let _reading_secrets = lock(&self.reading_secrets);
        let secrets = self.read_secrets(&config);
        if secrets.is_unusable {
            file.diagnostics.extend(&secrets.diagnostics);
            file.stamps.extend(secrets.stamps);
            return self.keep_last_good_config(file);
        }
        self.install(|files| {
            files.config = Arc::new(config);
            files.config_file = Arc::new(file);
            files.secrets = Arc::new(secrets);
        })
    }

    fn keep_last_good_config(&self, refused: ConfigFile) -> Reloaded {
        self.install(|files| files.config_file = Arc::new(refused))
    }

    fn reload_secrets(&self) -> Reloaded {
        let _reading = lock(&self.reading_secrets);
        let secrets = self.read_secrets(&self.snapshots.files().config);
        self.install(|files| files.secrets = Arc::new(secrets))
    }

    fn read_secrets(&self, config: &Config) -> Secrets {
        Secrets::load(config, &self.snapshots.files().secrets, self.snapshots.host.wall().time)
    }

    fn reload_locales(&self, rescan: &Rescan) -> Reloaded {
        let _reading = lock(&self.reading_locales);
        let running = self.snapshots.files();
        let catalog = running.catalog.reload(&running.config.locales, rescan);
        self.install(|files| files.catalog = Arc::new(catalog))
    }

    fn diagnostics(&self) -> Diagnostics {
        let current = self.snapshots.now();
        let mut diagnostics = live_diagnostics(&current);
        diagnostics.extend(&current.snapshot.files.catalog.all_diagnostics());
        diagnostics
    }

    fn install(&self, replace_parts: impl FnOnce(&mut LoadedFiles)) -> Reloaded {
        let _installing = lock(&self.installing);
        let running = self.snapshots.files();
        let mut files = LoadedFiles::clone(&running);
        replace_parts(&mut files);
        let changes = files.changes_since(&running);
        if !changes.is_empty() {
            files.generation += 1;
            files.find_mismatches();
        }
        let known_warnings: HashSet<String> = self.diagnostics().warnings.into_iter().collect();
        self.runtime.block_on(self.writer.run(|writer| writer.install(Arc::new(files))))?;
        if let Some(replica) = &self.replica {
            self.runtime.block_on(replica.make_edits());
        }

        for what in &changes {
            info!(%what, "reloaded");
        }
        for warning in self.diagnostics().warnings.iter().filter(|warning| !known_warnings.contains(*warning)) {
            warn!(%warning, "a file needs attention");
        }
        Ok(changes)
    }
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
