//! Keeping server time from the game server's reports.

mod arrivals;
mod checkpoint;
mod estimate;
mod recent_reports;
mod slew;
#[cfg(test)]
mod tests;
mod timebase;

pub use arrivals::Arrivals;
pub use checkpoint::{Boot, Checkpoint, Reported};
pub use estimate::Uncertainty;
pub use recent_reports::RecentReports;
pub use timebase::{Outcome, StepTooLarge, SyncState, Timebase};
