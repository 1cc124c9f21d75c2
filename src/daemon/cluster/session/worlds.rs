//! Exchanging the worlds' records.

use anyhow::bail;
use tracing::warn;

use super::{MAX_ATTEMPTS, Session, describe};
use crate::daemon::cluster::bucket::TooLarge;
use crate::daemon::cluster::peers::PEER_TIMEOUT;
use crate::daemon::refusal::Refusal;
use crate::state::{self, Request, Worlds};

impl Session<'_> {
    pub(super) async fn exchange_worlds(&mut self) -> anyhow::Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            self.worlds.refresh(&self.bucket).await?;
            if let Some(unshared) = self.merge_worlds().await? {
                self.wrote = true;
                if !self.worlds.replace(&self.bucket, unshared).await? {
                    continue;
                }
            }
            if self.update_first_release_key().await? {
                return Ok(());
            }
        }
        // Other replicas are storing the same records, or newer ones. If ours are in, nothing is left to do.
        if self.merge_worlds().await?.is_some() {
            bail!("the bucket keeps refusing our worlds");
        }
        Ok(())
    }

    /// Returns the records that the bucket lacks, if any.
    pub(super) async fn merge_worlds(&mut self) -> Result<Option<Worlds>, Refusal> {
        let stored = self.worlds.records.clone();
        let imported = self.worlds.first_release.imported.clone();
        self.replica.writer.run(move |writer| writer.merge_worlds(&stored, &imported)).await
    }

    /// Returns false if another replica has written first.
    async fn update_first_release_key(&mut self) -> anyhow::Result<bool> {
        let replacement = self.worlds.first_release.replacement(&self.worlds.records, self.has_first_release_peer());
        let mut fault = None;
        if let Some(worlds) = replacement {
            match self.worlds.replace_first_release_key(&self.bucket, worlds).await {
                Ok(true) => self.wrote = true,
                Ok(false) => return Ok(false),
                Err(error) if error.is::<TooLarge>() => {
                    fault = Some(Refusal::FirstReleaseCannotFollow(error.to_string()))
                }
                Err(error) => return Err(error),
            }
        }
        self.replica.link.send_modify(|link| link.first_release_fault = fault.as_ref().map(Refusal::to_string));
        Ok(true)
    }

    /// A world counts as removed only while no replica has it.
    pub(super) async fn expire_removed_worlds(&mut self) -> anyhow::Result<()> {
        let has_heard_all = self.now() - self.opened_at >= PEER_TIMEOUT;
        if !has_heard_all {
            return Ok(());
        }
        if self.replica.link.borrow().settings_differ(self.now()) {
            self.replica.writer.run(|writer| writer.commit(&Request::KeepRemovedWorlds)).await??;
            return Ok(());
        }
        self.replica.writer.run(|writer| writer.commit(&Request::ExpireRemovedWorlds)).await??;
        let snapshot = self.replica.snapshots.now().snapshot;
        let unneeded = state::unneeded_records(&snapshot.state, &self.worlds.records).cloned().collect();
        if self.may_purge
            && let Err(error) = self.worlds.purge(&self.bucket, unneeded).await
        {
            warn!(error = describe(&error), "the keys of removed worlds stay in the bucket");
            self.may_purge = false;
        }
        Ok(())
    }
}
