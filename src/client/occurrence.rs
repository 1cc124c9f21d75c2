//! The events of a reading.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::almanac::Named;
use super::reading::{Reading, to_system_time};
use crate::clock::{self, GameTime, LocalizedAlmanac};

/// An event on one game day.
///
/// ```no_run
/// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
/// let now = follower.now();
/// for occurrence in now.events() {
///     println!("{} is on, and ends in {:?}", occurrence.event().text(), occurrence.ends_in());
/// }
/// if let Some(next) = now.next_event() {
///     println!("{} starts in {:?}", next.event().text(), next.starts_in());
/// }
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    reading: &'a Reading,
    almanac: &'a LocalizedAlmanac,
    occurrence: clock::Occurrence,
}

impl<'a> Occurrence<'a> {
    pub(super) fn new(reading: &'a Reading, occurrence: clock::Occurrence) -> Option<Self> {
        Some(Self { reading, almanac: reading.plan.almanac.as_ref()?, occurrence })
    }

    /// The event's name and the game day of the start, such as `night-market/412`.
    pub fn id(&self) -> String {
        self.occurrence.id(self.almanac.rules.event_name(self.occurrence.event).name)
    }

    /// The event.
    pub fn event(&self) -> Named<'a> {
        Named::of_event(self.almanac, self.occurrence.event)
    }

    /// The game day of its start.
    pub fn day(&self) -> i64 {
        self.occurrence.start.day()
    }

    /// In server time. `None` if a standing clock will not reach it, or already stood past it.
    pub fn start_time(&self) -> Option<SystemTime> {
        self.reading.plan.timeline.time_of(self.occurrence.start).map(to_system_time)
    }

    /// In server time. `None` if a standing clock will not reach it.
    pub fn end_time(&self) -> Option<SystemTime> {
        self.reading.plan.timeline.time_of(self.occurrence.end).map(to_system_time)
    }

    /// The real time until it starts, which is zero if it has. `None` if a standing clock will not reach it.
    pub fn starts_in(&self) -> Option<Duration> {
        self.time_until(self.occurrence.start)
    }

    /// The real time until it ends. `None` if a standing clock will not reach it.
    pub fn ends_in(&self) -> Option<Duration> {
        self.time_until(self.occurrence.end)
    }

    fn time_until(&self, edge: GameTime) -> Option<Duration> {
        let Reading { plan, server_time, game, .. } = self.reading;
        if edge <= *game {
            return Some(Duration::ZERO);
        }
        Some((plan.timeline.reaches(*server_time, edge)? - *server_time).to_duration())
    }
}

impl fmt::Debug for Occurrence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Occurrence").field("id", &self.id()).finish_non_exhaustive()
    }
}
