//! Carrying a caller's request through the bucket.

use tokio::time::{Instant, timeout_at};

use super::sync::MergedSync;
use super::{Session, describe};
use crate::daemon::cluster::job::Answer;
use crate::daemon::refusal::Refusal;
use crate::daemon::writer::Accepted;
use crate::state::{Proposal, Request, SyncReading, SyncRecord, WorldRecord, Worlds};

impl Session<'_> {
    pub async fn share_time(&mut self, deadline: Instant) -> Answer {
        refuse_after(deadline, self.exchange_sync()).await.map(|_| Accepted::CarriedOut)
    }

    /// Applies `request` to the bucket's newest state, and starts over whenever another replica writes first.
    pub async fn commit(&mut self, request: &Request, deadline: Instant) -> Answer {
        loop {
            let sync = refuse_after(deadline, self.catch_up_on_sync()).await?;
            refuse_after(deadline, self.exchange_worlds()).await?;
            let proposed = request.clone();
            let proposing = self.replica.writer.run(move |writer| writer.propose(&proposed, &sync.reading));
            // The writer may be waiting for the disk.
            let proposal = timeout_at(deadline, proposing).await.map_err(|_| Refusal::TooLate)??;
            let is_done = match proposal? {
                Proposal::Nothing => return Ok(Accepted::Repeated),
                Proposal::Sync(record) => self.commit_sync(record, sync).await?,
                Proposal::World(name, record) => self.commit_world(name, record).await?,
            };
            if is_done {
                return Ok(Accepted::CarriedOut);
            }
        }
    }

    async fn commit_sync(&mut self, record: SyncRecord, sync: MergedSync) -> Result<bool, Refusal> {
        let is_stored = self.replace_sync(&record, sync.revision).await.map_err(refusal_of_write)?;
        if is_stored {
            let reading = SyncReading { stored: Some(record), ..sync.reading };
            self.replica.writer.run(move |writer| writer.merge_sync(&reading)).await?;
        }
        Ok(is_stored)
    }

    async fn commit_world(&mut self, name: String, record: WorldRecord) -> Result<bool, Refusal> {
        let written = self.worlds.replace(&self.bucket, Worlds::from([(name, record)])).await;
        let is_stored = written.map_err(refusal_of_write)?;
        if is_stored {
            self.wrote = true;
            self.merge_worlds().await?;
        }
        Ok(is_stored)
    }
}

fn refusal_of_write(error: anyhow::Error) -> Refusal {
    Refusal::Unconfirmed(describe(&error))
}

/// For the reading that comes before a command is sent. If it fails, nothing has changed.
async fn refuse_after<T>(deadline: Instant, reading: impl Future<Output = anyhow::Result<T>>) -> Result<T, Refusal> {
    match timeout_at(deadline, reading).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(Refusal::Unsent(describe(&error))),
        Err(_) => Err(Refusal::TooLate),
    }
}
