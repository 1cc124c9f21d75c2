//! Builds a `Config` from its sources.

use super::keys::Keys;
use super::layers::Sources;
use super::model::Config;
use super::{sections, worlds};
use crate::diagnostics::Diagnostics;

impl Config {
    /// Reads every key, so that `diagnostics` gets every error. An invalid key gets its default.
    pub fn parse(sources: &Sources, file_text: &str, diagnostics: &mut Diagnostics) -> Self {
        let mut keys = Keys::new(sources, file_text, diagnostics);
        let worlds = worlds::read(&mut keys);
        let config = Self {
            server: sections::server(&mut keys),
            admin: sections::admin(&mut keys, &worlds),
            sync: sections::sync(&mut keys),
            locales: sections::locales(&mut keys),
            state_dir: keys.path("state.dir"),
            cluster: sections::cluster(&mut keys),
            worlds,
        };
        if config.server.listen == config.admin.listen && config.admin.listen.port() != 0 {
            keys.reject("admin.listen", "server.listen has that address; want one for each");
        }
        keys.reject_unknown();
        config
    }
}
