//! Telling the other replicas of ourselves, and hearing of them.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::Session;
use crate::clock::Span;
use crate::state::{FirstReleaseNotice, Notice, Sender, Settings, SettingsDigest, Stored};

/// Each replica sends a notice a second after its last exchange has ended.
const FIRST_NOTICE_WAIT: Span = Span::millis(1_300);

impl Session<'_> {
    /// Returns whether it calls for an exchange at once.
    pub fn take_notice(&mut self, notice: Notice) -> bool {
        let needs_a_copy = notice.sender == Sender::FirstRelease && !self.has_first_release_peer();
        let wrote = notice.wrote;
        self.replica.link.send_modify(|link| link.peers.record(notice, self.now()));
        wrote || needs_a_copy
    }

    /// A replica of the first release sees only commands that go through its key. So where that key exists, a new
    /// session gives no command until it has heard such a replica, or has listened for long enough.
    pub(super) async fn listen_for_first_release(&mut self) {
        let time_left = (self.opened_at + FIRST_NOTICE_WAIT - self.now()).to_duration();
        let deadline = Instant::now() + time_left;
        while self.worlds.first_release.exists() && !self.has_first_release_peer() {
            let Ok(Some(notice)) = timeout_at(deadline, self.bucket.next_notice()).await else { return };
            self.take_notice(notice);
        }
    }

    pub async fn announce(&mut self) -> anyhow::Result<()> {
        let replica = self.replica.id;
        let wrote = std::mem::take(&mut self.wrote);
        let settings = self.replica.snapshots.now().snapshot.state.settings.clone();
        let mut notice = Notice { replica, wrote, settings: self.digest_to_send(&settings), sender: Sender::Later };
        let mut payload = self.bucket.check_size(notice.encode()?);
        if payload.is_err() {
            notice.settings.by_world = None;
            payload = self.bucket.check_size(notice.encode()?);
        }
        self.bucket.announce(payload?).await?;

        if self.has_first_release_peer() {
            let notice = FirstReleaseNotice { replica, wrote, worlds: settings.worlds.clone() };
            // Without it, that release still finds each change at its next exchange.
            if let Ok(payload) = self.bucket.check_size(notice.encode()?) {
                self.bucket.announce(payload).await?;
            }
        }
        Ok(())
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
