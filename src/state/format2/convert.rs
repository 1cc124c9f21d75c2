//! Between format 2 and today's types.

use std::collections::BTreeMap;

use super::{holds, schema};
use crate::clock::{Boot, Origin, Pace, Rate, Span, Stretch, WorldState};
use crate::state::adjustments::Adjustments;
use crate::state::format1::{OutOfRange, each_world, time_of_day, timestamp, unix_time};
use crate::state::notice::{Notice, SettingsDigest};
use crate::state::records::{OwnJump, SavedState, WorldRecord};
use crate::state::step_log::StepLog;

impl From<&SavedState> for schema::File {
    fn from(saved: &SavedState) -> Self {
        Self {
            cluster: saved.cluster.clone(),
            is_cut_off: saved.is_cut_off,
            saved_at: saved.saved_at.map(|time| time.0),
            boot: saved.boot.map(|boot| schema::Boot { id: boot.id, wall_time: boot.wall_time.0 }),
            is_final: saved.is_final,
            sync: (&saved.sync).into(),
            worlds: write_each(&saved.worlds, |record| record.into()),
            own_jumps: write_each(&saved.own_jumps, |&OwnJump { shared_id, id }| schema::OwnJump { shared_id, id }),
            removed_at: write_each(&saved.removed_at, |time| time.0),
            adjustments: saved.adjustments.recent.iter().map(Into::into).collect(),
            earlier_timebases: saved.adjustments.steps.earlier_timebases.clone(),
            steps_since_rewind: saved.adjustments.steps.steps_since_rewind.clone(),
        }
    }
}

impl TryFrom<schema::File> for SavedState {
    type Error = OutOfRange;

    fn try_from(stored: schema::File) -> Result<Self, OutOfRange> {
        let boot = |boot: schema::Boot| Ok(Boot { id: boot.id, wall_time: unix_time(boot.wall_time)? });
        Ok(Self {
            cluster: stored.cluster,
            is_cut_off: stored.is_cut_off,
            saved_at: stored.saved_at.map(unix_time).transpose()?,
            boot: stored.boot.map(boot).transpose()?,
            is_final: stored.is_final,
            sync: stored.sync.try_into()?,
            worlds: each_world(stored.worlds, WorldRecord::try_from)?,
            own_jumps: each_world(stored.own_jumps, |schema::OwnJump { shared_id, id }| Ok(OwnJump { shared_id, id }))?,
            removed_at: each_world(stored.removed_at, unix_time)?,
            adjustments: Adjustments {
                recent: stored.adjustments.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?,
                steps: StepLog {
                    earlier_timebases: stored.earlier_timebases,
                    steps_since_rewind: stored.steps_since_rewind,
                },
            },
        })
    }
}

impl From<&WorldRecord> for schema::World {
    fn from(record: &WorldRecord) -> Self {
        let formula = record.state.as_ref().map(|state| &state.formula);
        let stretches = formula.and_then(|formula| formula.rate.pace()).map_or(&[][..], Pace::stretches);
        let write = |stretch: &Stretch| schema::Stretch { start: stretch.start.to_string(), lasts: stretch.lasts.0 };
        Self {
            serial: record.serial,
            state: record.state.as_ref().map(Into::into),
            epoch: formula.and_then(|formula| formula.origin.epoch()).map(|epoch| epoch.0),
            pace: stretches.iter().map(write).collect(),
            holds: record.state.iter().flat_map(|state| &state.holds).map(Into::into).collect(),
            rewinds: record.rewinds,
            history: record.history.entries().iter().map(Into::into).collect(),
        }
    }
}

impl TryFrom<schema::World> for WorldRecord {
    type Error = OutOfRange;

    fn try_from(stored: schema::World) -> Result<Self, OutOfRange> {
        let history = stored.history.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
        let record = Self { serial: stored.serial, state: None, rewinds: stored.rewinds, history };
        let Some(state) = stored.state else { return Ok(record) };
        let mut state = WorldState { holds: holds::read(stored.holds)?, ..state.try_into()? };
        if let Some(nanos) = stored.epoch {
            state.formula.origin = Origin::Epoch(timestamp(nanos).map_err(|_| OutOfRange("an epoch"))?);
        }
        if !stored.pace.is_empty() {
            state.formula.rate = Rate::Paced(pace(stored.pace)?);
        }
        Ok(Self { state: Some(state), ..record })
    }
}

fn pace(stored: Vec<schema::Stretch>) -> Result<Pace, OutOfRange> {
    let read =
        |stretch: schema::Stretch| Ok(Stretch { start: time_of_day(stretch.start)?, lasts: Span(stretch.lasts) });
    Pace::new(stored.into_iter().map(read).collect::<Result<_, _>>()?).ok_or(OutOfRange("a pace"))
}

impl From<&Notice> for schema::Notice {
    fn from(Notice { replica, wrote, settings }: &Notice) -> Self {
        let world_digests = settings.by_world.clone();
        Self { replica: *replica, wrote: *wrote, settings_digest: settings.of_all, world_digests }
    }
}

impl From<schema::Notice> for Notice {
    fn from(stored: schema::Notice) -> Self {
        let settings = SettingsDigest { of_all: stored.settings_digest, by_world: stored.world_digests };
        Self { replica: stored.replica, wrote: stored.wrote, settings }
    }
}

fn write_each<T, S>(by_world: &BTreeMap<String, T>, write: fn(&T) -> S) -> BTreeMap<String, S> {
    by_world.iter().map(|(name, value)| (name.clone(), write(value))).collect()
}
