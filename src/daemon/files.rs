//! Everything that is read from files, as one immutable whole.

use std::sync::Arc;

use super::config_file::ConfigFile;
use super::secrets::Secrets;
use crate::config::{Config, Sources};
use crate::diagnostics::Diagnostics;
use crate::host::HostClock;
use crate::locale::Catalog;

#[derive(Clone)]
pub struct LoadedFiles {
    /// If the file has errors, the last good one.
    pub config: Arc<Config>,
    pub(super) config_file: Arc<ConfigFile>,
    pub secrets: Arc<Secrets>,
    pub catalog: Arc<Catalog>,
    /// Grows whenever the config, a secret or a locale changes.
    pub generation: u64,
}

impl LoadedFiles {
    /// The result is fit to serve only if `config_diagnostics` has no errors.
    pub fn load(sources: &Sources) -> Self {
        let (config_file, config) = ConfigFile::read(sources);
        let now = HostClock::start().wall().time;
        Self {
            config_file: Arc::new(config_file),
            secrets: Arc::new(Secrets::load(&config, &Secrets::default(), now)),
            catalog: Arc::new(Catalog::load(&config.locales)),
            config: Arc::new(config),
            generation: 0,
        }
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

    /// About the config and the secrets that it names, as they are on disk.
    pub fn config_diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.config_file.diagnostics.clone();
        diagnostics.extend_within_limit(&self.secrets.diagnostics);
        diagnostics
    }

    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.config_diagnostics();
        diagnostics.extend(&self.catalog.all_diagnostics());
        diagnostics
    }
}
