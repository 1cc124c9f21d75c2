//! How far a consumer has come, in a form that any replica can take up.

use std::fmt;

use crate::clock::{GameTime, Span, stable_hash};
use crate::rules::{Edge, Moment};

/// No world comes near this, and further minutes could overflow a count of days.
const MAX_MINUTES: u64 = 1 << 50;

/// Consumers store its text, so a later release must go on reading that.
///
/// Format 1 has the game's mark in whole minutes. Format 2 adds its nanoseconds, and the mark in real time. A cursor
/// has format 2 only if it needs that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub version: WorldVersion,
    /// For each axis. With no events in real time, the second is all zeros.
    pub marks: [Mark; 2],
}

/// What a replica knows of a world, apart from the time. Game time alone cannot tell a replica that is behind with the
/// news from a world that has jumped back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldVersion {
    /// A hash of its name, and for a created world of its birth.
    pub world: u64,
    /// Of its record.
    pub serial: u64,
    pub rewinds: u64,
    pub timebase_id: u64,
    /// Of the last report of server time.
    pub sync_serial: u64,
}

/// How far a consumer has come on one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// A hash of the events there. In game time it also covers the formula that the world last showed bare.
    pub rules: u64,
    pub position: Position,
}

/// All edges before `time` have been sent, and the first `rank` of those at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub time: Moment,
    pub rank: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCursor {
    #[error("the cursor is damaged: want one just as a response had it, or none to start afresh")]
    Damaged,
    #[error("the cursor is of another world, or of an earlier one with this name")]
    OtherWorld,
}

impl Position {
    pub(super) fn before(time: Moment) -> Self {
        Self { time, rank: 0 }
    }

    /// `edge` is the first from here on.
    pub(super) fn after(self, edge: Edge) -> Self {
        let earlier_at_that_time = if edge.time() == self.time { self.rank } else { 0 };
        Self { time: edge.time(), rank: earlier_at_that_time + 1 }
    }
}

impl Cursor {
    pub fn read(text: &str, world_id: u64) -> Result<Self, BadCursor> {
        let cursor = Self::parse(text.trim()).ok_or(BadCursor::Damaged)?;
        if cursor.version.world == world_id { Ok(cursor) } else { Err(BadCursor::OtherWorld) }
    }

    /// Whether a consumer may be given this in place of `newer`. Any report under one timebase tells as much as a later one.
    pub fn can_stand_for(self, newer: Self) -> bool {
        self.marks == newer.marks
            && WorldVersion { sync_serial: newer.version.sync_serial, ..self.version } == newer.version
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers = text.split('.').skip(1).take(15).map(|field| u64::from_str_radix(field, 16).ok());
        let numbers = numbers.collect::<Option<Vec<_>>>()?;
        let (&[world, rules, serial, rewinds, timebase_id, sync_serial, minutes, rank], rest) =
            numbers.split_first_chunk()?;
        let &[nanos, real_rules, real_minutes, real_nanos, real_rank] = rest.first_chunk().unwrap_or(&[0; 5]);
        let mark = |rules, minutes: u64, nanos: u64, rank| {
            let minutes = Some(minutes.cast_signed()).filter(|minutes| minutes.unsigned_abs() < MAX_MINUTES)?;
            let time = GameTime(nanos.into()) + Span::MINUTE * minutes.into();
            Some(Mark { rules, position: Position { time, rank: u16::try_from(rank).ok()?.into() } })
        };
        let cursor = Self {
            version: WorldVersion { world, serial, rewinds, timebase_id, sync_serial },
            marks: [mark(rules, minutes, nanos, rank)?, mark(real_rules, real_minutes, real_nanos, real_rank)?],
        };
        // This compares the format and the checksum too.
        (cursor.to_string() == text).then_some(cursor)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WorldVersion { world, serial, rewinds, timebase_id, sync_serial } = self.version;
        let [[rules, minutes, nanos, rank], real] =
            self.marks.map(|Mark { rules, position: Position { time, rank } }| {
                [rules, time.0.div_euclid(Span::MINUTE.0) as u64, time.0.rem_euclid(Span::MINUTE.0) as u64, rank as u64]
            });
        let mut numbers = vec![world, rules, serial, rewinds, timebase_id, sync_serial, minutes, rank];
        let format = if nanos == 0 && real == [0; 4] { 1 } else { 2 };
        if format == 2 {
            numbers.extend([nanos].into_iter().chain(real));
        }
        let checksum = stable_hash(&Vec::from_iter(numbers.iter().map(|&number| i128::from(number))));
        write!(f, "{format}")?;
        numbers.into_iter().chain([checksum]).try_for_each(|number| write!(f, ".{number:x}"))
    }
}
