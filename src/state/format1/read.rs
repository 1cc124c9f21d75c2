//! From format 1 to today's types. Each range is checked, so that no stored value can overflow the arithmetic.

use std::collections::BTreeMap;

use super::schema::{self, Fraction, HourAndMinute, Nanos};
use crate::clock::{
    Bias, Checkpoint, Formula, GameTime, Origin, Override, Rate, Reported, Span, TimeOfDay, TimeScale, Transition,
    Uncertainty, UnixTime, WorldState,
};
use crate::state::migration::AllWorlds;
use crate::state::records::{SavedState, SyncRecord};

/// About 3,000 years.
const REAL_NANOS_LIMIT: u128 = 10_u128.pow(20);
const GAME_NANOS_LIMIT: u128 = 10_u128.pow(25);

#[derive(Debug, thiserror::Error)]
#[error("{0} is out of range")]
pub struct OutOfRange(pub &'static str);

type Result<T> = std::result::Result<T, OutOfRange>;

impl TryFrom<schema::File> for SavedState {
    type Error = OutOfRange;

    fn try_from(stored: schema::File) -> Result<Self> {
        let worlds = AllWorlds::try_from(stored.worlds)?.into_records();
        Ok(Self { cluster: stored.cluster, sync: stored.sync.try_into()?, worlds, ..Self::default() })
    }
}

impl TryFrom<schema::Sync> for SyncRecord {
    type Error = OutOfRange;

    fn try_from(stored: schema::Sync) -> Result<Self> {
        Ok(Self {
            change_id: stored.change_id,
            serial: stored.serial,
            change_time: unix_time(stored.change_time)?,
            checkpoint: checkpoint(stored.checkpoint)?,
        })
    }
}

impl TryFrom<schema::Worlds> for AllWorlds {
    type Error = OutOfRange;

    fn try_from(stored: schema::Worlds) -> Result<Self> {
        Ok(Self { serial: stored.serial, states: each_world(stored.states, WorldState::try_from)?, ..Self::default() })
    }
}

impl TryFrom<schema::WorldState> for WorldState {
    type Error = OutOfRange;

    fn try_from(stored: schema::WorldState) -> Result<Self> {
        Ok(Self {
            formula: formula(stored.formula)?,
            jump_salt: stored.jump_salt,
            overridden: stored.r#override.map(overridden).transpose()?,
            holds: Vec::new(),
        })
    }
}

pub fn each_world<S, T>(stored: BTreeMap<String, S>, read: fn(S) -> Result<T>) -> Result<BTreeMap<String, T>> {
    stored.into_iter().map(|(name, value)| Ok((name, read(value)?))).collect()
}

fn checkpoint(stored: schema::Checkpoint) -> Result<Checkpoint> {
    Ok(Checkpoint {
        step_id: stored.step_id,
        bias: bias(stored.bias_minutes)?,
        reported: stored.reported.map(reported).transpose()?,
    })
}

fn reported(stored: schema::Reported) -> Result<Reported> {
    let least_shortfall = stored.doubt.least_shortfall.map(span).transpose()?;
    Ok(Reported {
        reference_time: unix_time(stored.reference_time)?,
        server_time: unix_time(stored.server_time)?,
        correction: span(stored.correction)?,
        uncertainty: Uncertainty { weight: stored.doubt.weight, least_shortfall },
        last_report_time: stored.last_report_time.map(unix_time).transpose()?,
    })
}

fn overridden(stored: schema::Override) -> Result<Override> {
    Ok(Override {
        // A world that is whole days ahead of its formula has the anchor of that, which may be any epoch.
        local_time: timestamp(stored.local_time).or_else(|_| unix_time(stored.local_time))?,
        game_time: game_time(stored.game_time)?,
        time_scale: time_scale(stored.time_scale)?,
        paused: stored.paused,
        transition: stored.transition.map(transition).transpose()?,
    })
}

fn transition(stored: schema::Transition) -> Result<Transition> {
    Ok(Transition {
        duration: span(stored.duration)?,
        time_scale: time_scale(stored.time_scale)?,
        step_generation: stored.epoch,
    })
}

fn formula(stored: schema::Formula) -> Result<Formula> {
    Ok(Formula {
        rate: Rate::Steady(time_scale(stored.time_scale)?),
        origin: stored.timezone_bias.map(bias).transpose()?.map_or(Origin::ReportedBias, Origin::Bias),
        game_offset: within(GAME_NANOS_LIMIT, stored.game_offset, "a game offset").map(Span)?,
        frozen_at: stored.frozen_at.map(time_of_day).transpose()?,
    })
}

fn within(limit: u128, nanos: Nanos, what: &'static str) -> Result<i128> {
    if nanos.unsigned_abs() < limit { Ok(nanos) } else { Err(OutOfRange(what)) }
}

pub fn span(nanos: Nanos) -> Result<Span> {
    within(REAL_NANOS_LIMIT, nanos, "a duration").map(Span)
}

pub fn unix_time(nanos: Nanos) -> Result<UnixTime> {
    within(REAL_NANOS_LIMIT, nanos, "a time").map(UnixTime)
}

/// In the years 1 to 9999.
pub fn timestamp(nanos: Nanos) -> Result<UnixTime> {
    Some(UnixTime(nanos)).filter(|time| UnixTime::RANGE.contains(time)).ok_or(OutOfRange("a time"))
}

pub fn game_time(nanos: Nanos) -> Result<GameTime> {
    within(GAME_NANOS_LIMIT, nanos, "a game time").map(GameTime)
}

fn bias(minutes: i32) -> Result<Bias> {
    Bias::new(minutes.into()).map_err(|_| OutOfRange("a bias"))
}

pub fn time_of_day(text: HourAndMinute) -> Result<TimeOfDay> {
    text.parse().map_err(|_| OutOfRange("a time of day"))
}

fn time_scale((game, real): Fraction) -> Result<TimeScale> {
    TimeScale::ratio(Span(game), Span(real)).ok_or(OutOfRange("a time scale"))
}
