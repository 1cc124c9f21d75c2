//! Everything that is read from files, as one immutable whole.

use super::secrets::Secrets;
use crate::config::{Config, Sources};
use crate::findings::Findings;
use crate::locale::{Catalog, Rescan};
use crate::stamp::Stamp;

pub struct Setup {
    pub config: Config,
    pub secrets: Secrets,
    pub catalog: Catalog,
    /// The findings about the config as it is on disk. With errors, `config` is the last good one.
    pub config_findings: Findings,
    /// Grows whenever the config or a locale changes.
    pub generation: u64,
    /// Of the config and the secrets. The catalog has its own.
    pub(super) stamps: Vec<Stamp>,
    config_is_blank: bool,
}

impl Setup {
    /// The result is fit to serve only if `config_findings` has no errors.
    pub fn load(sources: &Sources) -> Self {
        Self::read(sources, None, &Rescan::All)
    }

    /// Reads the files again, keeping the last good version of what cannot be used. Also lists what changed.
    pub fn reload(&self, sources: &Sources, rescan: &Rescan) -> (Self, Vec<String>) {
        let mut next = Self::read(sources, Some(self), rescan);
        let mut changed = Vec::new();
        if next.config != self.config {
            changed.push("config".to_owned());
        }
        if next.secrets != self.secrets {
            changed.push("tokens or certificates".to_owned());
        }
        changed.extend(next.catalog.changes_since(&self.catalog));
        next.generation = if changed.is_empty() { self.generation } else { self.generation + 1 };
        (next, changed)
    }

    fn read(sources: &Sources, running: Option<&Self>, rescan: &Rescan) -> Self {
        let mut findings = Findings::default();
        let mut stamps: Vec<Stamp> = sources.file.iter().map(Stamp::of).collect();
        let text = findings.ok_or_record(sources.read_file()).unwrap_or_default();
        let mut config_is_blank = text.trim().is_empty();
        let mut config = Config::parse(sources, &text, &mut findings);
        if let Some(running) = running
            && findings.errors.is_empty()
        {
            // Editors truncate a file before they write it.
            if config_is_blank && !running.config_is_blank {
                findings.error(format_args!("{}: the file is empty", sources.file_name()));
            } else {
                keep_what_needs_a_restart(&mut config, &running.config, &mut findings);
            }
        }
        stamps.extend(Secrets::files(&config).map(Stamp::of));
        let mut secrets = Secrets::load(&config, &mut findings);
        if let Some(running) = running
            && !findings.errors.is_empty()
        {
            config = running.config.clone();
            config_is_blank = running.config_is_blank;
            // Read the last good config's secrets again, so that a mistake in the config cannot keep a revoked token
            // working.
            let mut secret_findings = Findings::default();
            stamps.extend(Secrets::files(&config).map(Stamp::of));
            let fresh = Secrets::load(&config, &mut secret_findings);
            secrets = if secret_findings.errors.is_empty() { fresh } else { running.secrets.clone() };
        }
        let catalog = match running {
            Some(running) => running.catalog.reload(&config.locales, rescan),
            None => Catalog::load(&config.locales),
        };
        Self { config, secrets, catalog, config_findings: findings, generation: 0, stamps, config_is_blank }
    }

    pub fn findings(&self) -> Findings {
        let mut findings = self.config_findings.clone();
        findings.extend(&self.catalog.all_findings());
        findings
    }
}

fn keep_what_needs_a_restart(config: &mut Config, running: &Config, findings: &mut Findings) {
    for key in config.keep_fixed_settings_of(running) {
        findings.warn(format_args!("{key}: the change needs a restart"));
    }
    if config.admin.is_exposed() {
        findings.error(format_args!("admin.token_file: needed while the daemon listens on {}", config.admin.listen));
    }
}
