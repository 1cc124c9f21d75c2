//! What readers see: an immutable snapshot, and the instant at which they look.

use std::sync::Arc;

use tokio::sync::watch;

use super::{Refusal, Setup};
use crate::clock::{ClockSample, Command, Monotonic, Span, SyncState, Timebase, UnixTime, World};
use crate::host::HostClock;
use crate::state::Worlds;

/// A slow disk holds time still for no longer than this.
const LONGEST_HOLD: Span = Span::millis(250);

#[derive(Clone)]
pub struct Snapshot {
    pub timebase: Timebase,
    pub worlds: Arc<Worlds>,
    pub setup: Arc<Setup>,
}

impl Snapshot {
    pub fn world(&self, name: &str) -> Result<World, Refusal> {
        let config = &self.setup.config;
        let settings = config.worlds.get(name).ok_or_else(|| Refusal::UnknownWorld {
            asked: name.chars().take(80).collect(),
            known: config.worlds_in_order().take(20).map(|(name, _)| name).collect::<Vec<_>>().join(", "),
        })?;
        Ok(World::new(*settings, self.worlds.states.get(name), &self.timebase))
    }

    /// The worlds after `command`, or `None` if it has nothing to do.
    pub fn after_command(&self, name: &str, command: Command, at: Monotonic) -> Result<Option<Worlds>, Refusal> {
        Ok(self.world(name)?.apply(command, self.timebase.time_at(at))?.map(|state| {
            let mut states = self.worlds.states.clone();
            states.insert(name.to_owned(), state);
            Worlds { serial: self.worlds.serial.saturating_add(1), states }
        }))
    }
}

pub struct Moment {
    pub snapshot: Arc<Snapshot>,
    pub at: Monotonic,
    pub draining: bool,
}

impl Moment {
    pub fn server_time(&self) -> UnixTime {
        self.snapshot.timebase.time_at(self.at)
    }

    pub fn sync_state(&self) -> SyncState {
        self.snapshot.timebase.state(self.at, self.snapshot.setup.config.sync.stale_after)
    }

    /// The time until the sync goes stale, if it is fresh.
    pub fn until_stale(&self) -> Option<Span> {
        let stale_at = self.snapshot.timebase.last_report()? + self.snapshot.setup.config.sync.stale_after;
        (stale_at > self.at).then(|| stale_at - self.at)
    }
}

struct Published {
    snapshot: Arc<Snapshot>,
    /// The instant as of which a change is being committed.
    hold: Option<Monotonic>,
    draining: bool,
}

/// The writer's published state.
#[derive(Clone)]
pub struct View {
    pub host: HostClock,
    published: watch::Sender<Published>,
}

/// Wakes its owner when there is a new snapshot.
pub struct Changes(watch::Receiver<Published>);

impl Changes {
    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

impl View {
    pub(super) fn new(host: HostClock, snapshot: Snapshot) -> Self {
        Self {
            host,
            published: watch::Sender::new(Published { snapshot: Arc::new(snapshot), hold: None, draining: false }),
        }
    }

    pub fn now(&self) -> Moment {
        let published = self.published.borrow();
        let now = self.host.now();
        let at = published.hold.filter(|&hold| now - hold < LONGEST_HOLD).unwrap_or(now);
        Moment { snapshot: published.snapshot.clone(), at, draining: published.draining }
    }

    pub fn setup(&self) -> Arc<Setup> {
        self.published.borrow().snapshot.setup.clone()
    }

    pub fn changes(&self) -> Changes {
        Changes(self.published.subscribe())
    }

    /// Keeps readers at this instant until `release`. Otherwise they would run on while a pause is being saved,
    /// and then see time go back.
    pub(super) fn hold(&self) -> ClockSample {
        let mut wall = self.host.wall();
        self.published.send_if_modified(|published| {
            wall = self.host.wall();
            published.hold = Some(wall.at);
            false
        });
        wall
    }

    pub(super) fn release(&self, changed: Option<Snapshot>) {
        self.published.send_if_modified(|published| {
            published.hold = None;
            changed.map(|snapshot| published.snapshot = Arc::new(snapshot)).is_some()
        });
    }

    pub(super) fn begin_draining(&self) {
        self.published.send_modify(|published| published.draining = true);
    }
}
