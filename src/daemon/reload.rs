//! Reloading the config, the secrets and the locales.
//!
//! Each of the three has a lock of its own, so that a slow file holds up no other kind. A reload of the config also
//! takes that of the secrets, after its own. Everything here blocks.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio::runtime::Handle;
use tracing::{error, info, warn};

use super::config_file::ConfigFile;
use super::files::LoadedFiles;
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::secrets::Secrets;
use super::snapshot::SnapshotReader;
use super::writer::WriterHandle;
use crate::config::{Config, Sources};
use crate::locale::Rescan;
use crate::lock::lock;
use crate::proto::ReloadResponse;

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
    pub(super) snapshots: SnapshotReader,
    writer: WriterHandle,
    metrics: Arc<Metrics>,
    runtime: Handle,
    reading_config: Mutex<()>,
    reading_locales: Mutex<()>,
    reading_secrets: Mutex<()>,
    installing: Mutex<()>,
}

/// A line for each thing that changed.
type Changes = Result<Vec<String>, Refusal>;

impl Reloader {
    pub fn new(sources: Sources, snapshots: SnapshotReader, writer: WriterHandle, metrics: Arc<Metrics>) -> Self {
        Self {
            sources,
            snapshots,
            writer,
            metrics,
            runtime: Handle::current(),
            reading_config: Mutex::default(),
            reading_locales: Mutex::default(),
            reading_secrets: Mutex::default(),
            installing: Mutex::default(),
        }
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
        let diagnostics = self.snapshots.files().diagnostics();
        for why in &diagnostics.errors {
            error!(error = %why, "the last good version stays");
        }
        self.metrics.count_reload(diagnostics.errors.is_empty());
        Ok(ReloadResponse { changed, errors: diagnostics.errors, warnings: diagnostics.warnings })
    }

    /// A new config goes live together with the secrets that it names. Its locales may be slow, so they follow.
    fn reload_config(&self) -> Changes {
        let _reading_config = lock(&self.reading_config);
        let running = self.snapshots.files();
        let (mut file, config) = running.config_file.read_again(&self.sources, &running.config);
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
            files.moved_worlds = Arc::new(files.moved_worlds.after_reload(&self.snapshots.now(), &config));
            files.config = Arc::new(config);
            files.config_file = Arc::new(file);
            files.secrets = Arc::new(secrets);
        })
    }

    fn keep_last_good_config(&self, refused: ConfigFile) -> Changes {
        self.install(|files| {
            files.config_file = Arc::new(ConfigFile { is_blank: files.config_file.is_blank, ..refused });
        })
    }

    fn reload_secrets(&self) -> Changes {
        let _reading = lock(&self.reading_secrets);
        let secrets = self.read_secrets(&self.snapshots.files().config);
        self.install(|files| files.secrets = Arc::new(secrets))
    }

    fn read_secrets(&self, config: &Config) -> Secrets {
        Secrets::load(config, &self.snapshots.files().secrets, self.snapshots.host.wall().time)
    }

    fn reload_locales(&self, rescan: &Rescan) -> Changes {
        let _reading = lock(&self.reading_locales);
        let running = self.snapshots.files();
        let catalog = running.catalog.reload(&running.config.locales, rescan);
        self.install(|files| files.catalog = Arc::new(catalog))
    }

    fn install(&self, replace_parts: impl FnOnce(&mut LoadedFiles)) -> Changes {
        let _installing = lock(&self.installing);
        let running = self.snapshots.files();
        let mut files = LoadedFiles::clone(&running);
        replace_parts(&mut files);
        let changes = files.changes_since(&running);
        if !changes.is_empty() {
            files.generation += 1;
        }
        let warnings = files.diagnostics().warnings;
        self.runtime.block_on(self.writer.run(|writer| writer.install(Arc::new(files))))??;

        for what in &changes {
            info!(%what, "reloaded");
        }
        let known_warnings: HashSet<String> = running.diagnostics().warnings.into_iter().collect();
        for warning in warnings.iter().filter(|warning| !known_warnings.contains(*warning)) {
            warn!(%warning, "a file needs attention");
        }
        Ok(changes)
    }
}
