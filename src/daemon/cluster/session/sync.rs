//! Exchanging the estimate of server time.

use anyhow::bail;

use super::{MAX_ATTEMPTS, Session};
use crate::clock::ClockSample;
use crate::daemon::cluster::bucket::History;
use crate::state::{SyncReading, SyncRecord};

const KEY: &str = "sync";

/// The bucket's time, as the writer last merged it.
#[derive(Clone, Copy)]
pub struct MergedSync {
    pub reading: SyncReading,
    pub revision: u64,
}

impl Session<'_> {
    pub(super) async fn exchange_sync(&mut self) -> anyhow::Result<MergedSync> {
        // After one write we only read back. Reports may keep coming, and they must not keep us here.
        let mut has_replaced = false;
        for _ in 0..MAX_ATTEMPTS {
            // The clock is read second, so that a step of it is seen before any record dated after that step is used.
            let entry = self.bucket.read::<SyncRecord>(KEY).await?;
            let nats_clock = self.read_nats_clock().await?;
            let reading = SyncReading { stored: entry.value, nats_clock, nats_clock_stepped: self.nats_clock.stepped };
            let replacement = self.replica.writer.run(move |writer| writer.merge_sync(&reading)).await?;
            let Some(replacement) = replacement.filter(|_| !has_replaced) else {
                self.nats_clock.stepped = false;
                return Ok(*self.merged_sync.insert(MergedSync { reading, revision: entry.revision }));
            };
            has_replaced = self.replace_sync(&replacement, entry.revision).await?;
            if has_replaced {
                self.nats_clock.stepped = false;
            }
        }
        bail!("the bucket keeps refusing our time")
    }

    /// A command counts from the current time, and news of a step may still be on its way to us.
    pub(super) async fn catch_up_on_sync(&mut self) -> anyhow::Result<MergedSync> {
        let revision = self.bucket.read::<SyncRecord>(KEY).await?.revision;
        match self.merged_sync {
            Some(merged) if merged.revision == revision => Ok(merged),
            _ => self.exchange_sync().await,
        }
    }

    /// Returns false if another replica has written since `revision`.
    pub(super) async fn replace_sync(&mut self, record: &SyncRecord, revision: u64) -> anyhow::Result<bool> {
        let has_replaced = self.bucket.replace(KEY, record, revision, History::Keep).await?.is_some();
        self.wrote |= has_replaced;
        Ok(has_replaced)
    }

    pub(super) async fn read_nats_clock(&mut self) -> anyhow::Result<ClockSample> {
        let probe = self.bucket.probe(self.replica.snapshots.host).await?;
        Ok(self.nats_clock.observe(probe))
    }
}
