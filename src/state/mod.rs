//! The daemon's state, and how it is stored.

mod format1;
mod records;
mod stored;

pub use records::{Notice, SavedState, SyncRecord, Worlds};
pub use stored::{Stored, Unreadable};
