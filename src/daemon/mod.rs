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
mod state_file;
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

use self::cluster::Cluster;
use self::hub::Hub;
use self::reload::Reloader;
use self::state_file::StateFile;
use self::writer::Writer;
use crate::clock::{Command, Outcome, Report, Span};
use crate::config::Sources;
use crate::host::HostClock;
use crate::proto::ReloadResponse;

pub struct Daemon {
    pub view: View,
    pub metrics: Arc<Metrics>,
    hub: Arc<Hub>,
    writer: writer::Handle,
    reloader: Reloader,
    cluster: Option<Cluster>,
}

impl Daemon {
    /// Takes the state folder and, in a cluster, catches up if NATS is there.
    pub async fn start(sources: Sources, setup: Setup) -> anyhow::Result<Arc<Self>> {
        let (file, saved) = StateFile::open(setup.config.state_dir.as_deref())?;
        let (metrics, cluster_settings) = (Arc::new(Metrics::default()), setup.config.cluster.clone());
        let writer = Writer::new(HostClock::start(), Arc::new(setup), file, saved, metrics.clone());
        let view = writer.view();
        let writer = writer::Handle::spawn(writer)?;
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

    /// Also returns the estimate of server time minus the host's clock.
    pub async fn report(&self, report: Report) -> Result<(Outcome, Span), Refusal> {
        let bias = self.view.now().snapshot.timebase.bias();
        let taken = self.writer.run(move |writer| writer.report(&report)).await??;
        match &self.cluster {
            Some(cluster) if taken.0 == Outcome::Stepped || report.bias.is_some_and(|new| new != bias) => {
                cluster.share_now().await;
            }
            Some(cluster) => cluster.share_soon(),
            None => {}
        }
        Ok(taken)
    }

    pub async fn command(&self, world: String, command: Command) -> Result<(), Refusal> {
        match &self.cluster {
            Some(cluster) => cluster.command(world, command).await,
            None => self.writer.run(move |writer| writer.command(&world, command)).await?,
        }
    }

    pub async fn reset_sync(&self) -> Result<(), Refusal> {
        match &self.cluster {
            Some(cluster) => cluster.reset_sync().await,
            None => self.writer.run(Writer::reset_sync).await?,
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
        _ = self.writer.run(Writer::save_or_warn).await;
    }
}
