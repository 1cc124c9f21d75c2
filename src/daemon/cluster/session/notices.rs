//! Telling the other replicas of ourselves, and hearing of them.

use std::sync::Arc;

use super::Session;
use crate::state::{Notice, Settings, SettingsDigest, Stored};

impl Session<'_> {
    /// Returns whether it calls for an exchange at once.
    pub fn take_notice(&mut self, notice: Notice) -> bool {
        let wrote = notice.wrote;
        self.replica.link.send_modify(|link| link.peers.record(notice, self.now()));
        wrote
    }

    pub async fn announce(&mut self) -> anyhow::Result<()> {
        let replica = self.replica.id;
        let wrote = std::mem::take(&mut self.wrote);
        let settings = self.replica.snapshots.now().snapshot.state.settings.clone();
        let mut notice = Notice { replica, wrote, settings: self.digest_to_send(&settings) };
        let mut payload = self.bucket.check_size(notice.encode()?);
        if payload.is_err() {
            notice.settings.by_world = None;
            payload = self.bucket.check_size(notice.encode()?);
        }
        self.bucket.announce(payload?).await
    }

    fn digest_to_send(&mut self, settings: &Arc<Settings>) -> SettingsDigest {
        if !self.digested.as_ref().is_some_and(|digested| Arc::ptr_eq(digested, settings)) {
            let digest = SettingsDigest::of(&settings.worlds);
            self.replica.link.send_modify(|link| link.settings = digest);
            self.digested = Some(settings.clone());
        }
        let link = self.replica.link.borrow();
        if link.settings_differ(self.now()) {
            return link.settings.clone();
        }
        SettingsDigest { of_all: link.settings.of_all, by_world: None }
    }
}
