//! The state as bytes: JSON that names its format. Every format that was ever released is still read.

mod migration;
mod schema;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::migration::AllWorlds;
use self::schema::Nanos;
use super::history::{Adjustment, Adjustments, Attribution, CommandLog, HistoryEntry};
use super::peers::{Notice, SettingsDigest};
use super::{OwnJump, SavedState, SyncRecord, WorldRecord};
use crate::clock::{Bias, Boot, Formula, GameTime, Origin, Pace, Rate, Span, Stretch, TimeOfDay, TimeScale, UnixTime};
use crate::state::estimate::Uncertainty;
use crate::state::timebase::{Checkpoint, ReportedTime};
use crate::state::world::{Hold, Override, Transition, WorldState};

/// The whole content of the state file, of one of the bucket's keys, or of a message between replicas.
pub trait Stored: Sized {
    fn encode(&self) -> serde_json::Result<Vec<u8>>;

    fn decode(bytes: &[u8]) -> Result<Self>;
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it has format {found}, from a newer shichen; this one reads up to {known}")]
    Newer { found: u64, known: u64 },
    #[error("it is damaged: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it is damaged: {0} is out of range")]
    OutOfRange(&'static str),
}

type Result<T> = std::result::Result<T, Unreadable>;

/// A row's key, and its new value. `None` deletes it.
pub type RowChange = (String, Option<Vec<u8>>);

impl SavedState {
    pub fn rows(&self) -> Vec<(String, Vec<u8>)> {
        Vec::from_iter(self.encode().map(|bytes| ("state".to_owned(), bytes)))
    }

    pub fn changes_since(&self, _earlier: &Self) -> Vec<RowChange> {
        self.rows().into_iter().map(|(key, value)| (key, Some(value))).collect()
    }

    pub fn from_rows(rows: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self> {
        rows.into_iter().next().map_or(Ok(Self::default()), |(_, bytes)| Self::decode(&bytes))
    }

    pub fn from_json_file(bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes)
    }
}

impl Stored for SavedState {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        encode(2, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        if format_of(bytes, 2)? == 2 {
            return decode(2, bytes);
        }
        let schema::FileOfFormat1 { cluster, sync, worlds } = serde_json::from_slice::<Envelope<_>>(bytes)?.state;
        Ok(Self { cluster, sync: read(sync)?, records: AllWorlds::read(worlds)?.into_records(), ..Self::default() })
    }
}

/// Format 2 left this as it was.
impl Stored for SyncRecord {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        encode(1, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(1, bytes)
    }
}

impl Stored for WorldRecord {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        encode(2, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(2, bytes)
    }
}

impl Stored for Notice {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        encode(2, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(2, bytes)
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u64,
    state: T,
}

fn encode(format: u64, value: &impl Schema) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&Envelope { format, state: value.write() })
}

fn decode<T: Schema>(newest_format: u64, bytes: &[u8]) -> Result<T> {
    format_of(bytes, newest_format)?;
    read(serde_json::from_slice::<Envelope<_>>(bytes)?.state)
}

/// Reads only the format, since the rest of a newer one may have any shape.
fn format_of(bytes: &[u8], known: u64) -> Result<u64> {
    #[derive(Deserialize)]
    struct Header {
        format: u64,
    }
    let Header { format } = serde_json::from_slice(bytes)?;
    if format > known { Err(Unreadable::Newer { found: format, known }) } else { Ok(format) }
}

/// Converts between one of today's types and its stored form.
///
/// Reading checks each range, so that no stored value can overflow the clock's arithmetic.
trait Schema: Sized {
    type Form: Serialize + DeserializeOwned;

    fn write(&self) -> Self::Form;

    fn read(form: Self::Form) -> Result<Self>;
}

fn read<T: Schema>(form: T::Form) -> Result<T> {
    T::read(form)
}

impl Schema for SavedState {
    type Form = schema::File;

    fn write(&self) -> Self::Form {
        schema::File {
            cluster: self.cluster.clone(),
            is_cut_off: self.is_cut_off,
            saved_at: self.saved_at.write(),
            boot: self.boot.map(|boot| schema::Boot { id: boot.id, wall_time: boot.wall_time.0 }),
            is_final: self.is_final,
            sync: self.sync.write(),
            worlds: self.records.write(),
            own_jumps: self.own_jumps.write(),
            removed_at: self.removed_at.write(),
            adjustments: self.adjustments.recent.iter().map(Schema::write).collect(),
            earlier_timebases: self.adjustments.earlier_timebases.clone(),
            steps_since_rewind: self.adjustments.steps_since_rewind.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let boot = form.boot.map(|boot| read(boot.wall_time).map(|wall_time| Boot { id: boot.id, wall_time }));
        Ok(Self {
            cluster: form.cluster,
            is_cut_off: form.is_cut_off,
            saved_at: read(form.saved_at)?,
            boot: boot.transpose()?,
            is_final: form.is_final,
            is_restored: false,
            sync: read(form.sync)?,
            records: read(form.worlds)?,
            own_jumps: read(form.own_jumps)?,
            removed_at: read(form.removed_at)?,
            adjustments: Adjustments {
                recent: read_each(form.adjustments)?,
                earlier_timebases: form.earlier_timebases,
                steps_since_rewind: form.steps_since_rewind,
            },
        })
    }
}

impl Schema for SyncRecord {
    type Form = schema::SyncRecord;

    fn write(&self) -> Self::Form {
        let Checkpoint { step_id, bias, reported } = self.checkpoint;
        schema::SyncRecord {
            change_id: self.change_id,
            serial: self.serial,
            change_time: self.change_time.0,
            checkpoint: schema::Checkpoint { step_id, bias_minutes: bias.write(), reported: reported.write() },
            stepped_by: self.stepped_by.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let schema::Checkpoint { step_id, bias_minutes, reported } = form.checkpoint;
        Ok(Self {
            change_id: form.change_id,
            serial: form.serial,
            change_time: read(form.change_time)?,
            checkpoint: Checkpoint { step_id, bias: read(bias_minutes)?, reported: read(reported)? },
            stepped_by: form.stepped_by,
        })
    }
}

impl Schema for ReportedTime {
    type Form = schema::Reported;

    fn write(&self) -> Self::Form {
        let Uncertainty { weight, least_shortfall } = self.uncertainty;
        schema::Reported {
            reference_time: self.reference_time.0,
            server_time: self.server_time.0,
            correction: self.correction.0,
            doubt: schema::Doubt { weight, least_shortfall: least_shortfall.write() },
            last_report_time: self.last_report_time.write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            reference_time: read(form.reference_time)?,
            server_time: read(form.server_time)?,
            correction: read(form.correction)?,
            uncertainty: Uncertainty { weight: form.doubt.weight, least_shortfall: read(form.doubt.least_shortfall)? },
            last_report_time: read(form.last_report_time)?,
        })
    }
}

impl Schema for WorldRecord {
    type Form = schema::WorldRecord;

    fn write(&self) -> Self::Form {
        let formula = self.state.as_ref().map(|state| &state.formula);
        let stretches = formula.and_then(|formula| formula.rate.pace()).map_or(&[][..], Pace::stretches);
        schema::WorldRecord {
            serial: self.serial,
            state: self.state.write(),
            epoch: formula.and_then(|formula| formula.origin.epoch()).write(),
            pace: stretches.iter().map(Schema::write).collect(),
            holds: self.state.iter().flat_map(|state| &state.holds).map(Schema::write).collect(),
            rewinds: self.rewinds,
            history: self.commands.entries().iter().map(Schema::write).collect(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let mut state: Option<WorldState> = read(form.state)?;
        if let Some(state) = &mut state {
            state.holds = read_each(form.holds)?;
            let is_in_order = state.holds.is_sorted_by(|earlier, later| earlier.rejoined_at() <= later.start);
            require(is_in_order && state.holds.len() <= Hold::MAX_PER_WORLD, "a list of holds")?;
            if let Some(epoch) = form.epoch {
                state.formula.origin = Origin::Epoch(timestamp(epoch, "an epoch")?);
            }
            if !form.pace.is_empty() {
                state.formula.rate = Rate::Paced(in_range(Pace::new(read_each(form.pace)?), "a pace")?);
            }
        }
        let commands = CommandLog(Arc::new(read_each::<_, VecDeque<_>>(form.history)?));
        Ok(Self { serial: form.serial, state, rewinds: form.rewinds, commands })
    }
}

/// The epoch, the pace and the holds came with format 2, and are stored beside this in the world's record.
impl Schema for WorldState {
    type Form = schema::WorldState;

    fn write(&self) -> Self::Form {
        let formula = schema::Formula {
            time_scale: self.formula.rate.mean().write(),
            timezone_bias: self.formula.origin.bias().write(),
            game_offset: self.formula.game_offset.0,
            frozen_at: self.formula.frozen_at.write(),
        };
        schema::WorldState { formula, jump_salt: self.jump_salt, r#override: self.overridden.write() }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let formula = Formula {
            rate: Rate::Steady(read(form.formula.time_scale)?),
            origin: read::<Option<Bias>>(form.formula.timezone_bias)?.map_or(Origin::ReportedBias, Origin::Bias),
            game_offset: Span(within(GAME_NANOS_LIMIT, form.formula.game_offset, "a game offset")?),
            frozen_at: read(form.formula.frozen_at)?,
        };
        Ok(Self { formula, jump_salt: form.jump_salt, overridden: read(form.r#override)?, holds: Vec::new() })
    }
}

impl Schema for Override {
    type Form = schema::Override;

    fn write(&self) -> Self::Form {
        schema::Override {
            local_time: self.local_time.0,
            game_time: self.game_time.0,
            time_scale: self.time_scale.write(),
            paused: self.paused,
            transition: self.transition.write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            // A world that is whole days ahead of its formula has the anchor of that, which may be any epoch.
            local_time: timestamp(form.local_time, "a time").or_else(|_| read(form.local_time))?,
            game_time: read(form.game_time)?,
            time_scale: read(form.time_scale)?,
            paused: form.paused,
            transition: read(form.transition)?,
        })
    }
}

impl Schema for Transition {
    type Form = schema::Transition;

    fn write(&self) -> Self::Form {
        let time_scale = self.time_scale.write();
        schema::Transition { duration: self.duration.0, time_scale, epoch: self.step_generation }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { duration: read(form.duration)?, time_scale: read(form.time_scale)?, step_generation: form.epoch })
    }
}

impl Schema for Hold {
    type Form = schema::Hold;

    fn write(&self) -> Self::Form {
        let Self { id, time, start, arrival, end, transition } = *self;
        schema::Hold {
            id,
            time: time.write(),
            start: start.0,
            arrival: arrival.0,
            end: end.0,
            transition: transition.0,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let hold = Self {
            id: form.id,
            time: read(form.time)?,
            start: timestamp(form.start, "a time")?,
            arrival: timestamp(form.arrival, "a time")?,
            end: timestamp(form.end, "a time")?,
            transition: read(form.transition)?,
        };
        let transitions = [hold.arrival - hold.start, hold.transition];
        require(transitions.iter().all(|length| (Span(1)..=Span::DAY).contains(length)), "a hold")?;
        require(hold.start < hold.end && hold.rejoined_at() < UnixTime::END, "a hold")?;
        Ok(hold)
    }
}

impl Schema for Stretch {
    type Form = schema::Stretch;

    fn write(&self) -> Self::Form {
        schema::Stretch { start: self.start.write(), lasts: self.lasts.0 }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { start: read(form.start)?, lasts: read(form.lasts)? })
    }
}

impl Schema for HistoryEntry {
    type Form = schema::HistoryEntry;

    fn write(&self) -> Self::Form {
        let Attribution { caller, request_id, reason } = self.attribution.clone();
        schema::HistoryEntry {
            server_time: self.server_time.0,
            logged_at: self.logged_at.0,
            caller,
            request_id,
            reason,
            command: self.command.clone(),
            digest: self.digest,
            game_times: self.game_times.write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            server_time: read(form.server_time)?,
            logged_at: read(form.logged_at)?,
            attribution: Attribution { caller: form.caller, request_id: form.request_id, reason: form.reason },
            command: form.command,
            digest: form.digest,
            game_times: read(form.game_times)?,
        })
    }
}

impl Schema for Adjustment {
    type Form = schema::Adjustment;

    fn write(&self) -> Self::Form {
        schema::Adjustment {
            entry: self.entry.write(),
            moves: self.moves.write(),
            moved_more: self.moved_more,
            dropped_holds: self.dropped_holds.clone(),
            undone: self.undone.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            entry: read(form.entry)?,
            moves: read(form.moves)?,
            moved_more: form.moved_more,
            dropped_holds: form.dropped_holds,
            undone: form.undone,
        })
    }
}

impl Schema for OwnJump {
    type Form = schema::OwnJump;

    fn write(&self) -> Self::Form {
        schema::OwnJump { shared_id: self.shared_id, id: self.id }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { shared_id: form.shared_id, id: form.id })
    }
}

impl Schema for Notice {
    type Form = schema::Notice;

    fn write(&self) -> Self::Form {
        let SettingsDigest { of_all, by_world } = self.settings.clone();
        schema::Notice { replica: self.replica, wrote: self.wrote, settings_digest: of_all, world_digests: by_world }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let settings = SettingsDigest { of_all: form.settings_digest, by_world: form.world_digests };
        Ok(Self { replica: form.replica, wrote: form.wrote, settings })
    }
}

/// About 3,000 years.
const REAL_NANOS_LIMIT: u128 = 10_u128.pow(20);
const GAME_NANOS_LIMIT: u128 = 10_u128.pow(25);

/// Implements `Schema` for types that are stored as one plain value.
macro_rules! plain_values {
    ($($type:ty as $form:ty { write: $write:expr, read: $read:expr, })*) => {$(
        impl Schema for $type {
            type Form = $form;

            fn write(&self) -> $form {
                ($write as fn(Self) -> $form)(*self)
            }

            fn read(form: $form) -> Result<Self> {
                ($read as fn($form) -> Result<Self>)(form)
            }
        }
    )*};
}

plain_values! {
    Span as Nanos {
        write: |span| span.0,
        read: |nanos| within(REAL_NANOS_LIMIT, nanos, "a duration").map(Span),
    }
    UnixTime as Nanos {
        write: |time| time.0,
        read: |nanos| within(REAL_NANOS_LIMIT, nanos, "a time").map(UnixTime),
    }
    GameTime as Nanos {
        write: |time| time.0,
        read: |nanos| within(GAME_NANOS_LIMIT, nanos, "a game time").map(GameTime),
    }
    [GameTime; 2] as [Nanos; 2] {
        write: |times| times.map(|time| time.0),
        read: |[before, after]| Ok([read(before)?, read(after)?]),
    }
    TimeOfDay as schema::HourAndMinute {
        write: |time| time.to_string(),
        read: |text| in_range(text.parse().ok(), "a time of day"),
    }
    TimeScale as schema::Fraction {
        write: TimeScale::terms,
        read: |(game, real)| in_range(TimeScale::ratio(Span(game), Span(real)), "a time scale"),
    }
    Bias as i32 {
        write: Bias::minutes,
        read: |minutes| in_range(Bias::new(minutes.into()).ok(), "a bias"),
    }
}

impl<T: Schema> Schema for Option<T> {
    type Form = Option<T::Form>;

    fn write(&self) -> Self::Form {
        self.as_ref().map(T::write)
    }

    fn read(form: Self::Form) -> Result<Self> {
        form.map(read).transpose()
    }
}

impl<T: Schema> Schema for BTreeMap<String, T> {
    type Form = BTreeMap<String, T::Form>;

    fn write(&self) -> Self::Form {
        self.iter().map(|(world, value)| (world.clone(), value.write())).collect()
    }

    fn read(form: Self::Form) -> Result<Self> {
        form.into_iter().map(|(world, value)| Ok((world, read(value)?))).collect()
    }
}

fn read_each<T: Schema, List: FromIterator<T> + IntoIterator<Item = T>>(forms: Vec<T::Form>) -> Result<List> {
    forms.into_iter().map(read).collect()
}

/// Reads a time in the years 1 to 9999.
fn timestamp(nanos: Nanos, what: &'static str) -> Result<UnixTime> {
    require(UnixTime::RANGE.contains(&UnixTime(nanos)), what).map(|()| UnixTime(nanos))
}

fn within(limit: u128, nanos: Nanos, what: &'static str) -> Result<Nanos> {
    require(nanos.unsigned_abs() < limit, what).map(|()| nanos)
}

fn require(is_in_range: bool, what: &'static str) -> Result<()> {
    in_range(is_in_range.then_some(()), what)
}

fn in_range<T>(value: Option<T>, what: &'static str) -> Result<T> {
    value.ok_or(Unreadable::OutOfRange(what))
}
