//! Exchanging the worlds' records.

use anyhow::bail;
use tracing::warn;

use super::{MAX_ATTEMPTS, Session, describe};
use crate::daemon::cluster::peers::PEER_TIMEOUT;
use crate::daemon::refusal::Refusal;
use crate::state::{self, Request, Worlds};

impl Session<'_> {
    pub(super) async fn exchange_worlds(&mut self) -> anyhow::Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            let now = self.replica.snapshots.now().server_time();
            self.worlds.refresh(&self.bucket, now).await?;
            let Some(unshared) = self.merge_worlds().await? else { return Ok(()) };
            self.wrote = true;
            if self.worlds.replace(&self.bucket, unshared).await? {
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
        self.replica.writer.run(move |writer| writer.merge_worlds(&stored)).await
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
