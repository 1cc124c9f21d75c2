//! The parts of the state that leave the process, for the state file or for other replicas.

use std::collections::BTreeMap;

use crate::clock::{Checkpoint, UnixTime, WorldSettings, WorldState};

/// What the state file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedState {
    /// The cluster in which the serials count.
    pub cluster: Option<String>,
    pub sync: SyncRecord,
    pub worlds: Worlds,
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

/// What commands have done to the worlds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worlds {
    /// Grows with each change. In a cluster it keeps up with NATS's clock, in microseconds, so that a command
    /// outranks older ones even if NATS had lost those.
    pub serial: u64,
    /// Only worlds that have had a command.
    pub states: BTreeMap<String, WorldState>,
}

/// What each replica tells the others every second.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub replica: u64,
    /// Whether the sender has just stored something. If the notice is lost, the others find it at their next exchange.
    pub wrote: bool,
    pub worlds: BTreeMap<String, WorldSettings>,
}
