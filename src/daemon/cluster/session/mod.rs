//! The work on one connection to NATS: keeping the writer and the bucket in step, and carrying commands.

mod commit;
mod notices;
mod sync;
mod worlds;

use std::sync::Arc;

use tokio::sync::watch;

use self::sync::MergedSync;
use super::bucket::Bucket;
use super::link::Link;
use super::nats_clock::NatsClock;
use super::stored_worlds::StoredWorlds;
use crate::clock::Monotonic;
use crate::config;
use crate::daemon::snapshot::SnapshotReader;
use crate::daemon::writer::WriterHandle;
use crate::state::Settings;
use crate::text::printable;

/// The first reading of NATS's clock is applied at once, so it is the best of this many probes.
const FIRST_PROBES: usize = 4;
/// If compare-and-set fails this often in a row, the cause is a fault and not a race.
const MAX_ATTEMPTS: usize = 16;

/// The daemon's side of each session.
pub struct Replica {
    pub id: u64,
    pub writer: WriterHandle,
    pub snapshots: SnapshotReader,
    pub link: watch::Sender<Link>,
}

pub struct Session<'a> {
    pub replica: &'a Replica,
    pub bucket: Bucket,
    opened_at: Monotonic,
    nats_clock: &'a mut NatsClock,
    merged_sync: Option<MergedSync>,
    worlds: StoredWorlds,
    /// The settings whose digest the link has.
    digested: Option<Arc<Settings>>,
    /// Whether we have stored anything that the next notice should announce.
    wrote: bool,
    /// False once NATS has failed a purge, as it does if we lack the permission.
    may_purge: bool,
}

impl<'a> Session<'a> {
    pub async fn open(
        settings: &config::Cluster,
        replica: &'a Replica,
        nats_clock: &'a mut NatsClock,
    ) -> anyhow::Result<Self> {
        let mut session = Self {
            replica,
            bucket: Bucket::open(settings).await?,
            opened_at: replica.snapshots.host.now(),
            nats_clock,
            merged_sync: None,
            worlds: StoredWorlds::default(),
            digested: None,
            wrote: false,
            may_purge: true,
        };
        // The exchange makes the last of these probes.
        for _ in 1..FIRST_PROBES {
            session.read_nats_clock().await?;
        }
        Ok(session)
    }

    /// Takes what is newer in the bucket, and stores what is newer here.
    pub async fn exchange(&mut self) -> anyhow::Result<()> {
        self.exchange_sync().await?;
        self.exchange_worlds().await?;
        self.announce().await?;
        self.expire_removed_worlds().await
    }

    fn now(&self) -> Monotonic {
        self.replica.snapshots.host.now()
    }
}

pub fn describe(error: &anyhow::Error) -> String {
    printable(&error.to_string())
}
