//! A world's calendar and cycles: the date, the season and the moon at any game time.

mod beginning;
mod calendar;
mod cycle;
mod leap_years;
mod season;
#[cfg(test)]
mod tests;
mod texts;
mod week;
mod year;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use beginning::Beginning;
pub use calendar::{BadCalendar, Calendar, CalendarRules, Date, Month};
pub use cycle::{Cycle, Phase};
pub use leap_years::LeapYears;
pub use season::{PartialDaylight, Season};
pub use texts::{AlmanacTexts, DateTexts, LocalizedAlmanac};

use super::daylight::Daylight;
use super::ids::mix;

/// Of months, of weekdays, of seasons, and of one cycle's phases.
pub const MAX_NAMES_IN_A_LIST: usize = 400;

/// A month, a weekday, a season or a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Its place in its list, from 0.
    pub index: usize,
    /// As it is configured.
    pub name: &'a str,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Almanac {
    pub calendar: Option<Arc<Calendar>>,
    /// In order of name.
    pub cycles: Arc<[Cycle]>,
    /// Differs when any rule or name does, and is the same in every release.
    pub digest: u64,
}

impl Almanac {
    pub const MAX_CYCLES: usize = 16;

    pub fn new(calendar: Option<Arc<Calendar>>, cycles: Arc<[Cycle]>) -> Self {
        let mut digests = vec![calendar.as_ref().map_or(-1, |calendar| calendar.digest.into())];
        digests.extend(cycles.iter().map(|cycle| i128::from(cycle.digest)));
        Self { calendar, cycles, digest: mix(&digests) }
    }

    pub fn has_seasons(&self) -> bool {
        self.calendar.as_ref().is_some_and(|calendar| !calendar.rules.seasons.is_empty())
    }

    /// `world` is the world's own daylight, which the seasons alter.
    pub fn daylight_on(&self, day: i64, world: Daylight) -> Daylight {
        self.calendar.as_ref().map_or(world, |calendar| calendar.daylight_on(day, world))
    }

    /// The names of all months, weekdays, seasons and phases, in that order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let in_calendar = self.calendar.iter().flat_map(|calendar| {
            let CalendarRules { months, weekdays, seasons, .. } = &calendar.rules;
            months.iter().map(|month| &month.name).chain(weekdays).chain(seasons.iter().map(|season| &season.name))
        });
        let phases = self.cycles.iter().flat_map(Cycle::phases).map(|phase| &phase.name);
        in_calendar.chain(phases).map(String::as_str)
    }
}

/// Each request hashes its world's settings, so this must not depend on the almanac's size.
impl Hash for Almanac {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}
