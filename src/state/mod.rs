//! The daemon's state and the rules for changing it. Everything here is pure: time comes in as an argument.
//!
//! [`apply`] is the one way that a request changes the state, alone or in a cluster. Between replicas, [`merge_sync`]
//! and [`merge_worlds`] decide whose state is newer.

mod apply;
mod command;
mod format1;
mod merge;
mod model;
mod records;
mod stored;
#[cfg(test)]
mod tests;

pub use apply::{Rejection, Request, apply};
pub use command::Command;
pub use merge::{Exchange, Merged, Proposal, merge_sync, merge_worlds, propose};
pub use model::{Settings, State, UnknownWorld};
pub use records::{Notice, SavedState, SyncRecord, Worlds};
pub use stored::{Stored, Unreadable};
