//! The config as it was last read from disk, which is served only if it has no errors.

use crate::config::{Config, Sources};
use crate::diagnostics::Diagnostics;
use crate::stamp::Stamp;

#[derive(Clone)]
pub struct ConfigFile {
    pub diagnostics: Diagnostics,
    /// The files whose change calls for another reading.
    pub(super) stamps: Vec<Stamp>,
    /// Whether the file has no text.
    pub(super) is_blank: bool,
}

impl ConfigFile {
    pub(super) fn read(sources: &Sources) -> (Self, Config) {
        let mut diagnostics = Diagnostics::default();
        let stamps = sources.file.iter().map(Stamp::of).collect();
        let text = diagnostics.ok_or_record(sources.read_file()).unwrap_or_default();
        let config = Config::parse(sources, &text, &mut diagnostics);
        (Self { diagnostics, stamps, is_blank: text.trim().is_empty() }, config)
    }

    /// Like `read`, for a daemon that serves `running`.
    pub(super) fn read_again(&self, sources: &Sources, running: &Config) -> (Self, Config) {
        let (mut file, mut config) = Self::read(sources);
        if !file.is_usable() {
            return (file, config);
        }
        for key in config.keep_fixed_settings_of(running) {
            file.diagnostics.warn(format_args!("{key}: the change needs a restart"));
        }
        if config.admin.is_exposed() {
            let address = config.admin.listen;
            file.diagnostics.error(format_args!("admin.token_file: needed while the daemon listens on {address}"));
        }
        (file, config)
    }

    pub(super) fn is_usable(&self) -> bool {
        self.diagnostics.errors.is_empty()
    }
}
