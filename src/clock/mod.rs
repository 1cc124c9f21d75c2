//! The pure clock. Nothing here reads a clock or does I/O: time comes in as an argument.

mod bias;
mod daylight;
mod labels;
mod scale;
mod time;

pub use bias::Bias;
pub use daylight::{Daylight, Period};
pub use labels::{BRANCHES, builtin_text};
pub use scale::TimeScale;
pub use time::{ClockSample, GameTime, Monotonic, Span, TimeOfDay, UnixTime};

#[cfg(feature = "daemon")]
mod ids;
#[cfg(feature = "daemon")]
mod report;
#[cfg(feature = "daemon")]
mod sync;
#[cfg(feature = "daemon")]
mod timeline;
#[cfg(feature = "daemon")]
mod world;

#[cfg(feature = "daemon")]
pub use {
    ids::mix,
    report::Report,
    sync::{Checkpoint, Outcome, Reported, StepTooLarge, SyncState, Timebase, Uncertainty},
    timeline::Timeline,
    world::{DEFAULT_WORLD, Formula, Override, Transition, World, WorldSettings, WorldState, default_first},
};
