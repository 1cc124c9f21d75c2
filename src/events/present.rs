//! One world's events at one instant, as all its consumers on a replica share them.

use std::sync::Arc;

use super::cursor::{Cursor, Position, WorldVersion};
use crate::clock::{
    Almanac, Daylight, GameTime, Interval, Schedule, Timeline, UnixTime, stable_hash, stable_hash_text,
};
use crate::state::{State, UnknownWorld};

/// It holds until the end of `interval`, or until the state changes.
pub struct EventSnapshot {
    pub version: WorldVersion,
    pub interval: Arc<Interval>,
    pub(super) game: GameTime,
    pub(super) timeline: Timeline,
    pub(super) jump_id: u64,
    /// The game time to which the last command took the world.
    pub(super) destination: Option<GameTime>,
    world: String,
    almanac: Arc<Almanac>,
    daylight: Daylight,
    state: State,
}

impl EventSnapshot {
    pub fn of(state: &State, name: &str, now: UnixTime) -> Result<Self, UnknownWorld> {
        let world = state.world(name)?;
        let timeline = world.timeline();
        let game = timeline.game_at(now);
        let almanac = world.settings.almanac.clone().unwrap_or_default();
        let schedule = Schedule { almanac: &almanac, daylight: &world.settings.daylight };
        let record = state.records.get(name);
        let version = WorldVersion {
            world: stable_hash_text(name),
            rules: stable_hash(&[stable_hash(&world.settings.formula.numbers()).into(), schedule.digest().into()]),
            serial: record.map_or(0, |record| record.serial),
            rewinds: record.map_or(0, |record| record.rewinds),
            timebase_id: state.timebase.id(),
            sync_serial: state.sync_serial(),
        };
        Ok(Self {
            version,
            interval: schedule.interval_at(game),
            game,
            timeline,
            jump_id: state.jump_id(name, &world),
            destination: world.overridden().map(|overridden| overridden.game_time),
            world: name.to_owned(),
            daylight: world.settings.daylight,
            almanac,
            state: state.clone(),
        })
    }

    /// The server time of the next edge or midnight.
    pub fn valid_until(&self, now: UnixTime) -> Option<UnixTime> {
        self.timeline.reaches(now, self.interval.times.end)
    }

    /// Where a consumer is that has had every edge.
    pub(super) fn cursor(&self) -> Cursor {
        Cursor { version: self.version, position: Position::before(self.interval.times.end) }
    }

    /// Whether `theirs` comes from a replica that has heard of a command or a step that this one has not.
    pub(super) fn is_older_than(&self, theirs: &WorldVersion) -> bool {
        let knows_their_timebase = self.has_stepped_back_since(theirs).is_some();
        theirs.serial > self.version.serial || (!knows_their_timebase && theirs.sync_serial > self.version.sync_serial)
    }

    pub(super) fn has_rewound_since(&self, theirs: &WorldVersion) -> bool {
        theirs.rewinds != self.version.rewinds || self.has_stepped_back_since(theirs) == Some(true)
    }

    /// `None` if this replica has never had their timebase.
    fn has_stepped_back_since(&self, theirs: &WorldVersion) -> Option<bool> {
        if theirs.timebase_id == self.version.timebase_id {
            return Some(false);
        }
        self.state.adjustments.has_rewound_since(theirs.timebase_id, &self.world)
    }

    pub(super) fn is_in_a_cluster(&self) -> bool {
        self.state.settings.cluster.is_some()
    }

    pub(super) fn schedule(&self) -> Schedule<'_> {
        Schedule { almanac: &self.almanac, daylight: &self.daylight }
    }
}
