//! All that decides one world's clock in one list of locales. The daemon and the Rust follower both read it.

use std::sync::Arc;

use super::almanac::{LocalizedAlmanac, Schedule};
use super::bias::Bias;
use super::daylight::{Daylight, Period};
use super::labels::Labels;
use super::time::{GameTime, UnixTime};
use super::timeline::Timeline;

#[derive(Clone, Debug)]
pub struct Plan {
    pub world: String,
    pub locale: String,
    pub timeline: Timeline,
    /// The timeline says nothing of earlier times. `None` if the world has never changed course.
    pub start: Option<UnixTime>,
    /// Before the seasons alter it.
    pub daylight: Daylight,
    pub labels: Arc<Labels>,
    pub almanac: Option<LocalizedAlmanac>,
    pub bias: Bias,
    pub sync_state: SyncState,
    /// Differs after each discontinuity of this world's time.
    pub jump_id: u64,
    /// Differs after anything that alters the coming clocks.
    pub revision: u64,
    /// Differs after each step of server time.
    pub step_id: u64,
}

/// Where the daemon's server time comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncState {
    /// The host's wall clock, since no report has come.
    Local,
    /// Reports, of which one is recent.
    Synced,
    /// Reports, of which none is recent.
    Holdover,
}

impl Plan {
    pub fn daylight_on(&self, day: i64) -> Daylight {
        self.almanac.as_ref().map_or(self.daylight, |almanac| almanac.rules.daylight_on(day, self.daylight))
    }

    /// `None` in a world with no events.
    pub fn schedule(&self) -> Option<Schedule<'_>> {
        let almanac = &*self.almanac.as_ref()?.rules;
        (!almanac.events.is_empty()).then_some(Schedule { almanac, daylight: &self.daylight })
    }

    /// The first instant after `time` with another text, hour, period, date, phase, rate or set of events.
    pub fn next_change(&self, time: UnixTime) -> Option<UnixTime> {
        let game = self.timeline.game_at(time);
        // A new date, and a daily cycle's new phase, come with a new hour.
        let display_change = next_display_change(game, &self.labels, &self.daylight_on(game.day()));
        let cycles = self.almanac.iter().flat_map(|almanac| almanac.rules.cycles.iter());
        let phase_changes = cycles.filter(|cycle| !cycle.is_daily).filter_map(|cycle| cycle.next_change(game));
        let next_edge = self.schedule().map(|schedule| schedule.interval_at(game).times.end);
        let change =
            phase_changes.chain(next_edge).chain(self.timeline.next_stretch(time)).fold(display_change, GameTime::min);
        self.timeline.next_stop(time, change).filter(|&time| time < UnixTime::END)
    }

    /// The first game time after `game` at which `period` begins.
    pub fn next_start_of(&self, period: Period, game: GameTime) -> GameTime {
        Daylight::next_start_of(period, game, |day| self.daylight_on(day))
    }
}

/// The first game time after `game` with another text, hour or period.
pub fn next_display_change(game: GameTime, labels: &Labels, daylight: &Daylight) -> GameTime {
    let time = game.time_of_day();
    let text_change = labels.next_change(time, daylight.period(time));
    let period_starts = Period::ALL.map(|period| daylight.start_of(period));
    let changes = period_starts.into_iter().chain(text_change).map(|change| game.next(change));
    changes.fold(game.next(time.next_hour()), GameTime::min)
}
