//! The date and the cycles of a reading.

use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use super::reading::{Reading, to_system_time};
use crate::clock::{self, LocalizedAlmanac, Name};

/// A day of the world's calendar.
///
/// ```no_run
/// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
/// let now = follower.now();
/// if let Some(date) = now.date() {
///     let is_winter = date.season().is_some_and(|season| season.name() == "winter");
///     println!("{} (snow: {is_winter})", date.text());
/// }
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Date<'a> {
    pub(super) almanac: &'a LocalizedAlmanac,
    pub(super) date: clock::Date<'a>,
}

impl<'a> Date<'a> {
    /// It may be 0 or negative.
    pub fn year(&self) -> i64 {
        self.date.year
    }

    /// The month.
    pub fn month(&self) -> Named<'a> {
        Named::new(self.almanac, self.date.month)
    }

    /// The day of the month, from 1.
    pub fn day(&self) -> u32 {
        self.date.day
    }

    /// `None` if the calendar has no week, or on a day outside it.
    pub fn weekday(&self) -> Option<Named<'a>> {
        Some(Named::new(self.almanac, self.date.weekday?))
    }

    /// `None` if the calendar has no seasons.
    pub fn season(&self) -> Option<Named<'a>> {
        Some(Named::new(self.almanac, self.date.season?))
    }

    /// The localized date. It is plain text, never markup.
    ///
    /// The daemon sends it for at least 32 game days ahead. Any other date is its day, month and year, joined anew at
    /// each call.
    pub fn text(&self) -> Cow<'a, str> {
        self.almanac.date_text(&self.date)
    }
}

impl fmt::Debug for Date<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date.fmt(f)
    }
}

/// A month, a weekday, a season, a phase or an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Named<'a> {
    name: Name<'a>,
    text: &'a str,
}

impl<'a> Named<'a> {
    pub(super) fn of_event(almanac: &'a LocalizedAlmanac, place: usize) -> Self {
        let name = almanac.rules.event_name(place);
        Self { name, text: almanac.event_text(name) }
    }

    fn new(almanac: &'a LocalizedAlmanac, name: Name<'a>) -> Self {
        Self { name, text: almanac.name_text(name.name) }
    }

    /// Its place in its list, from 1.
    pub fn number(&self) -> u32 {
        self.name.index as u32 + 1
    }

    /// As it is configured, and so the same in every locale.
    pub fn name(&self) -> &'a str {
        self.name.name
    }

    /// Localized. It is plain text, never markup.
    pub fn text(&self) -> &'a str {
        self.text
    }
}

/// Where one of the world's cycles stands.
///
/// ```no_run
/// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
/// let now = follower.now();
/// if let Some(moon) = now.cycle("moon") {
///     println!("{}, {:.0}% through", moon.phase().text(), moon.progress() * 100.0);
/// }
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Cycle<'a> {
    pub(super) reading: &'a Reading,
    pub(super) almanac: &'a LocalizedAlmanac,
    pub(super) rules: &'a clock::Cycle,
}

impl<'a> Cycle<'a> {
    /// As it is configured.
    pub fn name(&self) -> &'a str {
        &self.rules.name
    }

    /// The phase that it is in.
    pub fn phase(&self) -> Named<'a> {
        Named::new(self.almanac, self.rules.phase_at(self.reading.game))
    }

    /// How far it is through the whole cycle, in [0, 1). 0 is the start of the first phase.
    pub fn progress(&self) -> f64 {
        self.rules.progress_at(self.reading.game)
    }

    /// The server time of the next phase. `None` while that will not come, as in a paused world.
    pub fn next_change_time(&self) -> Option<SystemTime> {
        let change = self.rules.next_change(self.reading.game)?;
        self.reading.plan.timeline.reaches(self.reading.server_time, change).map(to_system_time)
    }
}

impl fmt::Debug for Cycle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cycle").field("name", &self.name()).field("phase", &self.phase()).finish_non_exhaustive()
    }
}
