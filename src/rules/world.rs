//! What the config says of a world.

use std::sync::Arc;

use super::{Almanac, Calendar, ClockText, Region};
use crate::clock::{Daylight, Formula, GameTime, Period};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WorldSettings {
    pub formula: Formula,
    /// It mirrors another clock, so it keeps neither its time nor its date through an edit: `keep_time = false`.
    pub is_mirror: bool,
    pub text: ClockText,
    /// Before the seasons alter it.
    pub daylight: Daylight,
    /// `None` with no calendar, cycles, weather or events.
    pub almanac: Option<Arc<Almanac>>,
}

impl WorldSettings {
    /// The same settings for another world, which has weather of its own.
    pub fn for_world(&self, name: &str) -> Self {
        let own =
            |almanac: &Arc<Almanac>| Arc::new(Almanac::clone(almanac).with_regions(almanac.regions.clone(), name));
        Self { almanac: self.almanac.as_ref().map(own), is_mirror: false, ..self.clone() }
    }

    pub fn has_events(&self) -> bool {
        self.almanac.as_ref().is_some_and(|almanac| !almanac.events.is_empty())
    }

    pub fn regions(&self) -> &[Region] {
        self.almanac.as_ref().map_or(&[], |almanac| &almanac.regions)
    }

    pub fn calendar(&self) -> Option<&Arc<Calendar>> {
        self.almanac.as_ref()?.calendar.as_ref()
    }

    pub fn daylight_on(&self, day: i64) -> Daylight {
        self.almanac.as_ref().map_or(self.daylight, |almanac| almanac.daylight_on(day, self.daylight))
    }

    /// The first game time from `game` on that is in `period`.
    pub fn next_in(&self, period: Period, game: GameTime) -> GameTime {
        match self.daylight_on(game.day()).period(game.time_of_day()) == period {
            true => game,
            false => Daylight::next_start_of(period, game, |day| self.daylight_on(day)),
        }
    }
}
