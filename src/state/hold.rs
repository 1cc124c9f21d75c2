//! Holds, which keep a world at one time of day for a while.

use std::ops::Range;

use crate::clock::{GameTime, Leg, Period, Span, TimeOfDay, Timeline, UnixTime};
use crate::format::write_time;

/// From `start` the world runs forward to `time` and stands. From `end` it rejoins the time that it would otherwise
/// show, or runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold {
    pub id: u64,
    pub time: TimeOfDay,
    /// If it was ordered for a period, `time` is worked out from this until it starts.
    pub period: Option<Period>,
    pub start: UnixTime,
    /// When it reaches `time`. A hold that is cancelled on the way there ends before this.
    pub arrival: UnixTime,
    pub end: UnixTime,
    /// How long a rejoin takes.
    pub transition: Span,
    pub rejoins: bool,
    /// Where the world was at an edit during the hold. The edit changes the time that the world would otherwise show,
    /// so that no longer tells where the hold began.
    pub pinned: Option<(UnixTime, GameTime)>,
}

impl Hold {
    pub const MAX_PER_WORLD: usize = 16;

    /// When it is over.
    pub fn rejoined_at(&self) -> UnixTime {
        if self.rejoins { self.end + self.transition } else { self.end }
    }

    pub(super) fn transition_times(&self) -> [Range<UnixTime>; 2] {
        [self.start..self.arrival.min(self.end), self.end..self.rejoined_at()]
    }

    /// Lays the way to `time` and the standing over a timeline. Returns where and when the world leaves the hold.
    pub(super) fn lay_over(&self, timeline: &mut Timeline) -> (GameTime, UnixTime) {
        let (since, from) = self.pinned.unwrap_or_else(|| (self.start, timeline.game_at(self.start)));
        let is_on_its_way = since < self.arrival.min(self.end);
        let held = if is_on_its_way { from.forward_to(self.time) } else { from };
        let standing_at = |game| Leg { anchor: self.arrival, game_at_anchor: game, rate: None }.into();
        if self.pinned.is_some() {
            *timeline = standing_at(from);
        }
        timeline.replace_from(since, Leg::between((since, from), (self.arrival, held)).into());
        timeline.replace_from(self.arrival, standing_at(held));
        (timeline.game_at(self.end), self.end.max(since))
    }

    /// Puts this among `holds`, which are in order.
    pub(super) fn place_among(self, holds: &mut Vec<Self>) -> Result<(), BadHold> {
        let overlaps = |other: &&Self| self.start < other.rejoined_at() && other.start < self.rejoined_at();
        if let Some(&other) = holds.iter().find(overlaps) {
            return Err(BadHold::Overlap(other.into()));
        }
        if holds.len() >= Self::MAX_PER_WORLD {
            return Err(BadHold::TooMany);
        }
        holds.insert(holds.partition_point(|other| other.start < self.start), self);
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadHold {
    #[error("the hold would end at {}, which has passed", write_time(*.0))]
    EndsInThePast(UnixTime),
    #[error("the hold would end after the year 9999")]
    EndsTooLate,
    #[error(
        "it overlaps the hold {}, which lasts from {} until it has rejoined at {}",
        write_hold_id(.0.id), write_time(.0.start), write_time(.0.rejoined_at())
    )]
    Overlap(Box<Hold>),
    #[error(
        "the hold {} is under way until {}; to end it with this command, set end_hold (--end-hold)",
        write_hold_id(.0.id), write_time(.0.rejoined_at())
    )]
    UnderWay(Box<Hold>),
    #[error("this world has {} holds, which is the limit", Hold::MAX_PER_WORLD)]
    TooMany,
    #[error("this world has no such hold under way or to come; the status lists those that it has")]
    Unknown,
}

pub fn write_hold_id(id: u64) -> String {
    format!("{id:016x}")
}

pub fn read_hold_id(text: &str) -> Result<u64, BadHold> {
    u64::from_str_radix(text.trim(), 16).map_err(|_| BadHold::Unknown)
}
