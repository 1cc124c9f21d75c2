//! The running daemon, apart from its ports.
//!
//! ```text
//! reports, commands, reloads ──> writer ──> snapshot ──> hub ──> subscribers
//! ```

mod cluster;
mod health;
mod hub;
mod metrics;
mod refusal;
mod reload;
mod renderer;
mod secrets;
mod setup;
mod snapshot;
mod status;
mod watcher;
mod writer;

use std::sync::Arc;

pub use health::Health;
pub use hub::{Frame, Interest, StreamLimit, StreamPermit, Subscription};
pub use metrics::{Metrics, RejectReason};
pub use refusal::Refusal;
pub use renderer::ClockRenderer;
pub use secrets::{Role, read_secret};
pub use setup::Setup;
pub use snapshot::{Moment, View};
pub use writer::{Receipt, Submission};

use self::cluster::Cluster;
use self::hub::Hub;
use self::reload::Reloader;
use self::writer::{StateFile, Writer, WriterHandle};
use crate::clock::Report;
use crate::config::Sources;
use crate::proto::ReloadResponse;
use crate::state::Request;

pub struct Daemon {
    pub view: View,
    pub metrics: Arc<Metrics>,
    hub: Arc<Hub>,
    writer: WriterHandle,
    reloader: Reloader,
    cluster: Option<Cluster>,
}

impl Daemon {
    /// Takes the state folder and, in a cluster, catches up if NATS is there.
    pub async fn start(sources: Sources, setup: Setup) -> anyhow::Result<Arc<Self>> {
        let (file, saved) = StateFile::open(setup.config.state_dir.as_deref())?;
        let (metrics, cluster_settings) = (Arc::new(Metrics::default()), setup.config.cluster.clone());
        let writer = Writer::new(Arc::new(setup), file, saved, metrics.clone())?;
        let view = writer.view.clone();
        let writer = WriterHandle::spawn(writer)?;
        let cluster = match cluster_settings {
            Some(settings) => Some(Cluster::join(settings, writer.clone(), view.clone()).await),
            None => None,
        };
        let hub = Hub::new(view.clone(), metrics.clone());
        let daemon = Arc::new(Self { view, metrics, hub, writer, reloader: Reloader::new(sources), cluster });
        tokio::spawn(watcher::reload_on_change(daemon.clone()));
        Ok(daemon)
    }

    pub fn subscribe(&self, interest: Interest) -> Result<Subscription, Refusal> {
        self.hub.subscribe(interest)
    }

    /// A report takes effect here at once, and reaches the cluster afterwards.
    pub async fn report(&self, caller: String, report: Report) -> Result<Receipt, Refusal> {
        let submission = Submission { caller, request: Request::Report(report) };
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

    /// Runs to its end even if the caller leaves, so that the next reload starts from this one's result.
    pub async fn reload(self: &Arc<Self>) -> Result<ReloadResponse, Refusal> {
        let daemon = self.clone();
        let reloading = async move { daemon.reloader.reload(&daemon.view, &daemon.writer, &daemon.metrics).await };
        tokio::spawn(reloading).await.map_err(|_| Refusal::Dead)?
    }

    /// Turns health to "not serving", ends every stream, and saves the state.
    pub async fn drain(&self) {
        self.view.begin_draining();
        _ = self.writer.run(Writer::save_now).await;
    }
}
