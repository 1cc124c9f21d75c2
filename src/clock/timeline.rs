//! Game time as a function of server time.

use super::rate::Rate;
use super::rate::TimeScale;
use super::time::{GameTime, Span, UnixTime};

/// Game time that runs at one rate or pace, through an anchor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leg {
    pub anchor: UnixTime,
    pub game_at_anchor: GameTime,
    /// `None`: time stands still.
    pub rate: Option<Rate>,
}

impl Leg {
    /// Runs at one rate from one point to another. It stands still if their game times are the same.
    pub fn between((start, from): (UnixTime, GameTime), (end, to): (UnixTime, GameTime)) -> Self {
        Self { anchor: end, game_at_anchor: to, rate: TimeScale::covering(to - from, end - start).map(Rate::Steady) }
    }

    /// Rounded down to the nanosecond.
    pub fn game_at(&self, time: UnixTime) -> GameTime {
        match &self.rate {
            Some(rate) => rate.game_after(self.game_at_anchor, time - self.anchor),
            None => self.game_at_anchor,
        }
    }

    /// The first instant at which the leg has reached `goal`. `None` if that is never, or after the year 9999.
    fn reaches(&self, goal: GameTime) -> Option<UnixTime> {
        let rate = self.rate.as_ref()?;
        // Checked first, since the way to a more distant goal could overflow.
        if goal > self.game_at(UnixTime::END) {
            return None;
        }
        Some(self.anchor + rate.real_between(self.game_at_anchor, goal))
    }
}

/// Legs, each in force from its start until the next one's. The first has no start, and the last has no end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub first: Leg,
    /// The other legs with their starts, in order.
    pub later: Vec<(UnixTime, Leg)>,
}

impl From<Leg> for Timeline {
    fn from(only: Leg) -> Self {
        Self { first: only, later: Vec::new() }
    }
}

impl Timeline {
    /// The leg in force at `time`, and its end.
    fn leg_at(&self, time: UnixTime) -> (&Leg, Option<UnixTime>) {
        let (started, coming) = self.later.split_at(self.later.partition_point(|&(start, _)| start <= time));
        let leg = started.last().map_or(&self.first, |(_, leg)| leg);
        (leg, coming.first().map(|&(start, _)| start))
    }

    /// Follows `other` from `time` on.
    pub fn replace_from(&mut self, time: UnixTime, other: Self) {
        let (in_force, _) = other.leg_at(time);
        self.later.retain(|&(start, _)| start < time);
        self.later.push((time, in_force.clone()));
        self.later.extend(other.later.into_iter().filter(|&(start, _)| start > time));
    }

    /// Drops the legs that are over at `time`. Returns the start of the leg that is then the first, if any were.
    pub fn drop_before(&mut self, time: UnixTime) -> Option<UnixTime> {
        let started = self.later.partition_point(|&(start, _)| start <= time);
        let (start, in_force) = self.later.drain(..started).next_back()?;
        self.first = in_force;
        Some(start)
    }

    pub fn game_at(&self, time: UnixTime) -> GameTime {
        let (leg, _) = self.leg_at(time);
        leg.game_at(time)
    }

    pub fn rate_at(&self, time: UnixTime) -> f64 {
        let (leg, _) = self.leg_at(time);
        leg.rate.as_ref().map_or(0.0, |rate| rate.at(leg.game_at(time)))
    }

    /// The next game time at which the leg in force at `time` changes its rate, if it has a pace.
    pub fn next_stretch(&self, time: UnixTime) -> Option<GameTime> {
        let (leg, _) = self.leg_at(time);
        Some(leg.rate.as_ref()?.pace()?.next_start(leg.game_at(time)))
    }

    /// The first instant after `time` at which the leg ends or game time has reached `goal`, which lies ahead.
    pub fn next_stop(&self, time: UnixTime, goal: GameTime) -> Option<UnixTime> {
        let (leg, end) = self.leg_at(time);
        [leg.reaches(goal), end].into_iter().flatten().min()
    }

    /// Converts a game time to the server time at which the clock first shows it.
    ///
    /// Returns `None` if it never does in the years 1 to 9999, as in a world that is paused before `goal`.
    pub fn server_time_of(&self, goal: GameTime) -> Option<UnixTime> {
        let earliest = UnixTime::RANGE.start;
        if self.game_at(earliest) >= goal { None } else { self.reaches(earliest, goal) }
    }

    /// When the clock reaches `goal`, as seen at `now`. The legs may jump back, so for a game time that has passed, it is
    /// the last time that they did.
    ///
    /// Returns `None` if that is not in the years 1970 to 9999.
    pub fn find(&self, goal: GameTime, now: UnixTime) -> Option<UnixTime> {
        let starts = self.later.iter().rev().map(|&(start, _)| start).filter(|&start| start <= now);
        let before_1970 = UnixTime(-1);
        let candidates = [now].into_iter().chain(starts.flat_map(|start| [start, start - Span(1)]));
        let mut candidates = candidates.take_while(|&time| time > before_1970).chain([before_1970]);
        self.reaches(candidates.find(|&time| self.game_at(time) < goal)?, goal)
    }

    /// The first instant after `time` at which game time has reached `goal`, which lies ahead. `None` if that is
    /// never, or after the year 9999.
    pub fn reaches(&self, mut time: UnixTime, goal: GameTime) -> Option<UnixTime> {
        let reached = loop {
            let (leg, end) = self.leg_at(time);
            if leg.game_at(time) >= goal {
                break time;
            }
            match leg.reaches(goal) {
                Some(reached) if end.is_none_or(|end| reached < end) => break reached,
                _ => time = end?,
            }
        };
        (reached < UnixTime::END).then_some(reached)
    }
}
