//! The daemon's parts, started and joined together.

use std::sync::Arc;

use tracing_appender::non_blocking::ErrorCounter;

use super::cluster::Cluster;
use super::files::LoadedFiles;
use super::health::Health;
use super::hub::{Hub, Interest, Subscription};
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::reload::{Part, Reloader};
use super::snapshot::SnapshotReader;
use super::watcher;
use super::writer::{Receipt, StateFile, Submission, Writer, WriterHandle};
use crate::config::Sources;
use crate::events::Cursor;
use crate::host::HostClock;
use crate::proto::ReloadResponse;

pub struct Daemon {
    pub snapshots: SnapshotReader,
    pub metrics: Arc<Metrics>,
    pub(super) hub: Hub,
    pub(super) cluster: Option<Cluster>,
    writer: WriterHandle,
    reloader: Arc<Reloader>,
}

impl Daemon {
    /// Takes the state folder and, in a cluster, catches up if NATS is there.
    pub async fn start(
        sources: Sources,
        files: LoadedFiles,
        dropped_log_lines: ErrorCounter,
    ) -> anyhow::Result<Arc<Self>> {
        let (file, saved) = StateFile::open(files.config.state_dir.as_deref())?;
        let metrics = Arc::new(Metrics::new(dropped_log_lines));
        let writer = Writer::new(Arc::new(files), file, saved, HostClock::start(), metrics.clone())?;
        let snapshots = writer.snapshots.clone();
        let writer = WriterHandle::spawn(writer)?;
        let cluster = match &snapshots.files().config.cluster {
            Some(settings) => Some(Cluster::join(settings.clone(), writer.clone(), snapshots.clone()).await),
            None => None,
        };
        let hub = Hub::new(snapshots.clone(), metrics.clone());
        let reloader = Arc::new(Reloader::new(sources, snapshots.clone(), writer.clone(), metrics.clone()));
        watcher::start(&reloader)?;
        Ok(Arc::new(Self { snapshots, metrics, hub, cluster, writer, reloader }))
    }

    pub fn subscribe(&self, interest: Interest, cursor: Option<Cursor>) -> Result<Subscription, Refusal> {
        self.hub.subscribe(interest, cursor)
    }

    pub fn health(&self) -> Health {
        if self.writer.is_alive() { Health::at(&self.snapshots.now()) } else { Health::Stuck }
    }

    /// A report takes effect here at once, and reaches the cluster afterwards.
    pub async fn report(&self, submission: Submission) -> Result<Receipt, Refusal> {
        let receipt = self.writer.run(move |writer| writer.submit(&submission)).await??;
        match &self.cluster {
            Some(cluster) if receipt.has_stepped => cluster.share_time_now().await,
            Some(cluster) => cluster.share_time_soon(),
            None => {}
        }
        Ok(receipt)
    }

    /// For a report that is too malformed to submit.
    pub fn log_refused_report(&self, caller: &str, reason: &str) {
        self.writer.log.record_refused_report(caller, reason);
    }

    /// A command takes effect once it is stored: in NATS in a cluster, and otherwise in the state file.
    pub async fn command(&self, submission: Submission) -> Result<(), Refusal> {
        match &self.cluster {
            Some(cluster) => cluster.submit(submission).await,
            None => self.writer.run(move |writer| writer.submit(&submission)).await?.map(drop),
        }
    }

    /// Runs to its end even if the caller leaves.
    pub async fn reload(&self) -> Result<ReloadResponse, Refusal> {
        let reloader = self.reloader.clone();
        tokio::task::spawn_blocking(move || reloader.reload(&Part::ALL)).await.map_err(|_| Refusal::Dead)?
    }

    /// Turns health to "not serving", ends every stream, and saves the state.
    pub async fn drain(&self) {
        self.snapshots.begin_draining();
        _ = self.writer.run(Writer::save_at_shutdown).await;
    }
}
