//! The parts of the state that leave the process, for the state file or for other replicas.

use std::collections::BTreeMap;

use super::adjustments::Adjustments;
use super::history::History;
use crate::clock::{Boot, Checkpoint, Span, UnixTime, WorldState};

/// A wall clock that is behind the last save by no more than this has only been corrected.
const MAX_WALL_CORRECTION: Span = Span::SECOND;

/// What the state file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedState {
    /// The cluster in which the serials count.
    pub cluster: Option<String>,
    /// Whether the replica was serving without NATS, and so may have shown a time that the others did not.
    pub is_cut_off: bool,
    /// By the wall clock. Format 1 has neither this nor `boot`.
    pub saved_at: Option<UnixTime>,
    pub boot: Option<Boot>,
    /// Whether it was saved at a shutdown. Otherwise the daemon may have shown times long after `saved_at`.
    pub is_final: bool,
    pub sync: SyncRecord,
    pub worlds: Worlds,
    pub own_jumps: BTreeMap<String, OwnJump>,
    pub removed_at: BTreeMap<String, UnixTime>,
    pub adjustments: Adjustments,
}

/// What is known of how the wall clock was set since a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WallStep {
    /// The host has not restarted, so its uptime tells.
    Exactly(Span),
    /// It may now be before a time that was shown. The span is how far it is before the save.
    AtLeast(Span),
    Unknown,
}

impl WallStep {
    pub fn span(self) -> Span {
        match self {
            Self::Exactly(span) | Self::AtLeast(span) => span,
            Self::Unknown => Span::ZERO,
        }
    }
}

impl SavedState {
    pub fn wall_step(&self, wall: UnixTime, boot: Option<Boot>) -> WallStep {
        match (self.boot, boot, self.saved_at) {
            (Some(then), Some(now), _) if then.id == now.id => WallStep::Exactly(now.wall_time - then.wall_time),
            (.., Some(saved_at)) if saved_at - wall > MAX_WALL_CORRECTION => WallStep::AtLeast(wall - saved_at),
            (Some(_), Some(_), _) if !self.is_final => WallStep::AtLeast(Span::ZERO),
            _ => WallStep::Unknown,
        }
    }
}

/// The timebase as of its last change, which is a report or a reset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SyncRecord {
    /// Identifies the change among all replicas' changes. It is 0 before the first.
    pub change_id: u64,
    /// Greater than that of every change known to have come before.
    pub serial: u64,
    /// By the checkpoint's reference clock.
    pub change_time: UnixTime,
    pub checkpoint: Checkpoint,
}

/// Only worlds that have had a command.
pub type Worlds = BTreeMap<String, WorldRecord>;

/// What commands have done to one world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldRecord {
    /// Grows with each change. In a cluster it keeps up with NATS's clock, in microseconds, so that a command
    /// outranks older ones even if NATS had lost those.
    pub serial: u64,
    /// `None` once it is dropped. The record stays, so that an outdated replica cannot bring the state back.
    pub state: Option<WorldState>,
    /// How often a change of the state may have taken the world back.
    pub rewinds: u64,
    pub history: History,
}

impl WorldRecord {
    /// The serial of a record that was made alone or in another cluster, until this cluster's bucket has been read.
    pub(super) const FOREIGN: u64 = 0;

    pub(super) fn has_content(&self) -> bool {
        self.state.is_some() || !self.history.entries().is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.amend(None);
        self.history = History::default();
    }

    /// For a change that each replica makes by itself. It outranks this record, but no later command.
    pub(super) fn amend(&mut self, state: Option<WorldState>) {
        self.state = state;
        if self.serial != Self::FOREIGN {
            self.serial = self.serial.saturating_add(1);
        }
    }
}

/// A jump that only this replica's subscribers saw, because it took a command late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnJump {
    /// `id` stands in for this one, until the next jump that all replicas share.
    pub shared_id: u64,
    pub id: u64,
}
