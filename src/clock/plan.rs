//! All that decides one world's clock in one list of locales. The daemon and the Rust follower both read it.

use std::sync::Arc;

use super::bias::Bias;
use super::daylight::{Daylight, Period};
use super::labels::Labels;
use super::sync::SyncState;
use super::time::{GameTime, TimeOfDay, UnixTime};
use super::timeline::Timeline;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub world: String,
    pub locale: String,
    pub timeline: Timeline,
    pub daylight: Daylight,
    pub labels: Arc<Labels>,
    pub bias: Bias,
    pub sync_state: SyncState,
    /// Differs after each discontinuity of this world's time.
    pub jump_id: u64,
    /// Differs after anything that alters the coming clocks.
    pub revision: u64,
    /// Differs after each step of server time.
    pub step_id: u64,
}

impl Plan {
    pub fn text(&self, time: TimeOfDay) -> &str {
        self.labels.text(time, self.daylight.period(time))
    }

    /// The first instant after `time` with another text, hour, period or rate.
    pub fn next_change(&self, time: UnixTime) -> Option<UnixTime> {
        let display_change = next_display_change(self.timeline.game_at(time), &self.labels, &self.daylight);
        let change = self.timeline.next_stretch(time).into_iter().fold(display_change, GameTime::min);
        self.timeline.next_stop(time, change).filter(|&time| time < UnixTime::END)
    }

    /// The first instant after `time` at which `period` begins.
    pub fn next_start_of(&self, period: Period, time: UnixTime) -> Option<UnixTime> {
        let start = self.timeline.game_at(time).next(self.daylight.start_of(period));
        self.timeline.reaches(time, start).filter(|&time| time < UnixTime::END)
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
