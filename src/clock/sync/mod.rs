//! Keeping server time from the game server's reports.

mod estimate;
#[cfg(test)]
mod tests;
mod timebase;

pub use estimate::{RecentReports, Uncertainty};
pub use timebase::{Arrivals, Boot, Checkpoint, Outcome, Reported, StepTooLarge, SyncState, Timebase};
