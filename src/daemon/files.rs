//! Everything that is read from files, as one immutable whole.

use std::sync::Arc;

use super::secrets::Secrets;
use crate::config::{Config, Sources};
use crate::diagnostics::Diagnostics;
use crate::host::HostClock;
use crate::locale::Catalog;
use crate::stamp::Stamp;

#[derive(Clone)]
pub struct LoadedFiles {
    /// The last config that had no errors.
    pub config: Arc<Config>,
    pub(super) config_file: Arc<ConfigFile>,
    pub secrets: Arc<Secrets>,
    pub catalog: Arc<Catalog>,
    /// Warnings of where the locales do not fit the config. Finding them walks all names, so they are kept.
    pub(super) mismatches: Arc<Diagnostics>,
    /// Grows whenever the config, a secret or a locale changes.
    pub generation: u64,
}

impl LoadedFiles {
    /// The result is fit to serve only if `config_diagnostics` has no errors.
    pub fn load(sources: &Sources) -> Self {
        let (config_file, config) = ConfigFile::read(sources, None);
        let now = HostClock::start().wall().time;
        let mut files = Self {
            config_file: Arc::new(config_file),
            secrets: Arc::new(Secrets::load(&config, &Secrets::default(), now)),
            catalog: Arc::new(Catalog::load(&config.locales)),
            config: Arc::new(config),
            mismatches: Arc::default(),
            generation: 0,
        };
        // A config with errors lacks some of its names.
        if files.config_file.is_usable() {
            files.find_mismatches();
        }
        files
    }

    pub(super) fn find_mismatches(&mut self) {
        let mut mismatches = Diagnostics::default();
        self.catalog.mismatches_with(&self.config.worlds).iter().for_each(|(_, warning)| mismatches.warn(warning));
        self.mismatches = Arc::new(mismatches);
    }

    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.config != earlier.config {
            changes.push("config".to_owned());
        }
        if self.secrets.differ_from(&earlier.secrets) {
            changes.push("tokens or certificates".to_owned());
        }
        changes.extend(self.catalog.changes_since(&earlier.catalog));
        changes
    }

    /// What is wrong with the config and the secrets that it names, as they are on disk, and where the locales do not fit it.
    pub fn config_diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.config_file.diagnostics.clone();
        diagnostics.extend_within_limit(&self.secrets.diagnostics);
        diagnostics.extend(&self.mismatches);
        diagnostics
    }

    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.config_diagnostics();
        diagnostics.extend(&self.catalog.all_diagnostics());
        diagnostics
    }
}

/// How the config was when it was last read from disk. It is served only if it has no errors.
pub(super) struct ConfigFile {
    pub diagnostics: Diagnostics,
    /// The files whose change calls for another reading.
    pub stamps: Vec<Stamp>,
}

impl ConfigFile {
    pub fn read(sources: &Sources, running: Option<&Config>) -> (Self, Config) {
        let mut diagnostics = Diagnostics::default();
        let stamps = sources.file.iter().map(Stamp::of).collect();
        let text = diagnostics.ok_or_record(sources.read_file()).unwrap_or_default();
        let config = Config::parse_after(running, sources, &text, &mut diagnostics);
        (Self { diagnostics, stamps }, config)
    }

    pub fn is_usable(&self) -> bool {
        self.diagnostics.errors.is_empty()
    }
}
