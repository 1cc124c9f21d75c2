//! Liveness and readiness.

use super::snapshot::SnapshotAt;
use crate::clock::SyncState;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ready,
    AwaitingReport,
    ShuttingDown,
    /// The task that owns the clock has died or stalled.
    Stuck,
}

impl Health {
    /// The health of a daemon whose writer is alive.
    pub(super) fn at(moment: &SnapshotAt) -> Self {
        if moment.is_draining {
            Self::ShuttingDown
        } else if moment.snapshot.files.config.sync.required && moment.sync_state() == SyncState::Local {
            Self::AwaitingReport
        } else {
            Self::Ready
        }
    }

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
            Self::ShuttingDown => "shutting down",
            Self::Stuck => "the task that owns the clock has died or stalled",
        }
    }
}
