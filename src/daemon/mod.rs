//! The running daemon, apart from its ports.
//!
//! ```text
//! reports, commands, reloads ──> writer ──> snapshot ──> hub ──> subscribers
//! ```

mod backup;
mod cluster;
mod files;
mod hub;
mod metrics;
mod refusal;
mod reload;
mod secrets;
mod snapshot;
mod status;
mod tokens;
mod turns;
mod writer;

use std::sync::Arc;

use tracing_appender::non_blocking::ErrorCounter;

use self::cluster::Replica;
pub use self::files::LoadedFiles;
use self::hub::Hub;
pub use self::hub::{Frame, Interest, StreamKind, StreamLimit, StreamPermit, Subscription};
use self::metrics::Metrics;
pub use self::metrics::RejectReason;
pub use self::refusal::{NOTHING_CHANGED, Refusal};
use self::reload::{Part, Reloader};
pub use self::snapshot::SnapshotAt;
use self::snapshot::SnapshotReader;
pub use self::tokens::{Grant, read_tokens};
use self::turns::Turns;
use self::writer::{Committed, Writer, WriterHandle};
use crate::clock::SyncState;
use crate::config::Sources;
use crate::events::Cursor;
use crate::host::HostClock;
use crate::proto::{Forecast, ReloadResponse, watch_plan_response};
use crate::rules::Demand;
use crate::state::{Action, Caller, Report, Request};
use crate::store::{Database, OnDamage};

pub struct Daemon {
    pub snapshots: SnapshotReader,
    pub metrics: Arc<Metrics>,
    /// For clocks of other times than the present.
    pub other_times: Turns,
    hub: Hub,
    /// `None` in a daemon that runs alone.
    replica: Option<Arc<Replica>>,
    writer: WriterHandle,
    reloader: Arc<Reloader>,
}

impl Daemon {
    /// Takes the state folder and, in a cluster, catches up if NATS is there.
    pub async fn start(
        sources: Sources,
        files: LoadedFiles,
        dropped_log_lines: ErrorCounter,
        on_damage: OnDamage,
    ) -> anyhow::Result<Arc<Self>> {
        let cluster = files.config.cluster_name();
        let (database, saved) = Database::open(files.config.state_dir.as_deref(), cluster, on_damage)?;
        let metrics = Arc::new(Metrics::new(dropped_log_lines));
        let writer = Writer::new(Arc::new(files), database, saved, HostClock::start(), metrics.clone());
        let snapshots = writer.snapshots.clone();
        let writer = WriterHandle::spawn(writer)?;
        let replica = match &snapshots.files().config.cluster {
            Some(settings) => {
                Some(Replica::join(settings.clone(), writer.clone(), snapshots.clone(), metrics.clone()).await)
            }
            None => None,
        };
        let hub = Hub::new(snapshots.clone(), metrics.clone());
        let reloader =
            Arc::new(Reloader::new(sources, snapshots.clone(), writer.clone(), replica.clone(), metrics.clone()));
        reloader.watch_files()?;
        Ok(Arc::new(Self { snapshots, metrics, other_times: Turns::default(), hub, replica, writer, reloader }))
    }

    pub fn subscribe(&self, interest: Interest, cursor: Option<Cursor>) -> Result<Subscription, Refusal> {
        self.hub.subscribe(interest, cursor)
    }

    pub async fn forecast(&self, demand: Demand) -> Result<Option<Forecast>, Refusal> {
        match self.hub.forecasts.clone().get(demand, true).await?.frame.part() {
            Some(watch_plan_response::Part::Forecast(forecast)) => Ok(Some(forecast.clone())),
            _ => Ok(None),
        }
    }

    pub fn health(&self) -> Health {
        let now = self.snapshots.now();
        if !self.writer.is_alive() {
            Health::Stuck
        } else if now.is_draining {
            Health::ShuttingDown
        } else if now.snapshot.files.config.sync.required && now.sync_state() == SyncState::Local {
            Health::AwaitingReport
        } else if !now.snapshot.state.knows_all_times(now.server_time()) {
            Health::AwaitingNats
        } else {
            Health::Ready
        }
    }

    /// A report takes effect here at once, and reaches the cluster afterwards.
    pub async fn report(&self, caller: Caller, report: Report) -> Committed {
        let effects = self.writer.commit(Request { caller, action: Action::Report(report) }).await?;
        if let Some(replica) = &self.replica {
            replica.share_time(&effects).await;
        }
        Ok(effects)
    }

    /// Logs and counts a report that is too malformed to apply.
    pub fn log_refused_report(&self, caller: &Caller, error: &str) {
        writer::log_refused_report(&self.metrics, caller, error);
    }

    /// A command takes effect once it is stored: in NATS in a cluster, and otherwise on disk.
    pub async fn command(&self, request: Request) -> Committed {
        match &self.replica {
            Some(replica) => replica.commit(request).await,
            None => self.writer.commit(request).await,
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

/// Liveness and readiness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ready,
    AwaitingReport,
    AwaitingNats,
    ShuttingDown,
    /// The task that owns the clock has died or stalled.
    Stuck,
}

impl Health {
    pub fn is_ready(self) -> bool {
        self == Self::Ready
    }

    pub fn is_live(self) -> bool {
        self != Self::Stuck
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::AwaitingReport => "waiting for the first report of server time",
            Self::AwaitingNats => "waiting for NATS, which has the worlds' times",
            Self::ShuttingDown => "shutting down",
            Self::Stuck => "the task that owns the clock has died or stalled",
        }
    }
}
