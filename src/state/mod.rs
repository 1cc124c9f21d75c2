//! The daemon's state and the rules for changing it. Everything here is pure: time comes in as an argument.
//!
//! [`apply`] is the one way that a request changes the state, alone or in a cluster. Between replicas, [`merge_sync`]
//! and [`merge_worlds`] decide whose state is newer.

mod adjustments;
mod apply;
mod command;
mod effect;
mod format1;
mod format2;
mod history;
mod holds;
mod jumps;
mod merge;
mod migration;
mod model;
mod notice;
mod records;
mod removal;
mod step_log;
mod stored;
#[cfg(test)]
pub mod tests;

pub use apply::{Rejection, Request, apply};
pub use command::Command;
pub use history::{Attribution, Listed};
pub use holds::{BadHold, HoldOrder, read_hold_id, write_hold_id};
pub use merge::{Merged, Proposal, SyncReading, merge_sync, merge_worlds, propose, unneeded_records};
pub use migration::AllWorlds;
pub use model::{Settings, State, UnknownWorld};
pub use notice::{Notice, SettingsDigest};
pub use records::{SavedState, SyncRecord, WorldRecord, Worlds};
pub use stored::{Stored, Unreadable};
