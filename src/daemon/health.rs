//! Liveness and readiness.

use super::Daemon;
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

impl Daemon {
    pub fn health(&self) -> Health {
        let moment = self.view.now();
        if !self.writer.is_alive() {
            Health::Stuck
        } else if moment.is_draining {
            Health::ShuttingDown
        } else if moment.snapshot.setup.config.sync.required && moment.sync_state() == SyncState::Local {
            Health::AwaitingReport
        } else {
            Health::Ready
        }
    }
}
