//! How this replica stands with NATS and the other replicas.

use super::peers::Peers;
use crate::clock::Monotonic;
use crate::diagnostics::Diagnostics;
use crate::state::SettingsDigest;

#[derive(Default)]
pub struct Link {
    /// `None` until the first exchange has ended.
    pub last_exchange: Option<Result<(), String>>,
    pub peers: Peers,
    /// Ours, as of the last notice.
    pub settings: SettingsDigest,
}

impl Link {
    pub fn is_connected(&self) -> bool {
        self.last_exchange == Some(Ok(()))
    }

    pub fn settings_differ(&self, now: Monotonic) -> bool {
        self.peers.differ_from(&self.settings, now)
    }

    pub fn warn(&self, diagnostics: &mut Diagnostics, now: Monotonic) {
        if let Some(Err(why)) = &self.last_exchange {
            diagnostics.warn(format_args!("NATS is unavailable, so commands fail: {why}"));
        }
        let worlds = self.peers.worlds_that_differ(&self.settings, now);
        if worlds.is_empty() && self.settings_differ(now) {
            diagnostics.warn("the worlds' settings differ between replicas");
        }
        for world in worlds {
            diagnostics.warn(format_args!("world {world}: its settings differ between replicas"));
        }
    }
}
