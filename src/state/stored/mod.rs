//! The state as bytes: JSON that names its format. Every format that was ever released is still read.

mod migration;
mod rows;
mod schema;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::migration::AllWorlds;
pub use self::rows::RowChange;
use self::schema::Nanos;
use super::command::{Command, Goal, HoldOrder};
use super::created::{Created, Deadline};
use super::edit::{Shelf, Shelved, Tuning};
use super::estimate::Uncertainty;
use super::history::{Adjustment, Adjustments, Attribution, HistoryEntry, LOG_LENGTH, Log, Tagged};
use super::hold::Hold;
use super::journal::{Change, Journal, Savepoint, Section};
use super::model::{KeptTables, Model, ModelEdit};
use super::peers::{Notice, SettingsDigest};
use super::record::{PastCourse, Rank};
use super::timebase::{Checkpoint, ReportedTime, Steps};
use super::weather::{LoggedOrder, MAX_ORDERS, WeatherLog};
use super::world::{Anchor, Course, Override, Transition};
use super::{OwnJump, SavedState, SyncRecord, WorldRecord};
use crate::clock::{
    Bias, Boot, Formula, GameTime, Leg, Origin, Pace, Period, Rate, Span, Stretch, TimeOfDay, TimeScale, Timeline,
    UnixTime,
};
use crate::lock::lock;
use crate::rules::{Calendar, CalendarRules, DateShift, LeapRule, LeapYears, Month};

/// The whole content of one of the bucket's keys, or of a message between replicas.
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

/// Later formats have only added fields that a reader may ignore.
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
        encode(3, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(3, bytes)
    }
}

impl Stored for UnixTime {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        encode(3, self)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        decode(3, bytes)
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

/// The worlds and the adjustments have rows of their own.
impl Schema for SavedState {
    type Form = schema::Daemon;

    fn write(&self) -> Self::Form {
        schema::Daemon {
            cluster: self.cluster.clone(),
            is_cut_off: self.is_cut_off,
            saved_at: self.saved_at.write(),
            boot: self.boot.map(|boot| schema::Boot { id: boot.id, wall_time: boot.wall_time.0 }),
            is_final: self.is_final,
            is_restored: self.is_restored,
            merged_at: self.merged_at.write(),
            sync: self.sync.write(),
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
            is_restored: form.is_restored,
            merged_at: read(form.merged_at)?,
            sync: read(form.sync)?,
            ..Self::default()
        })
    }
}

impl Schema for Adjustments {
    type Form = schema::Adjustments;

    fn write(&self) -> Self::Form {
        schema::Adjustments {
            adjustments: self.recent.iter().map(Schema::write).collect(),
            earlier_timebases: self.earlier_timebases.clone(),
            steps_since_rewind: self.steps_since_rewind.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let schema::Adjustments { adjustments, earlier_timebases, steps_since_rewind } = form;
        Ok(Self { recent: read::<Vec<_>>(adjustments)?.into(), earlier_timebases, steps_since_rewind })
    }
}

impl Schema for SyncRecord {
    type Form = schema::SyncRecord;

    fn write(&self) -> Self::Form {
        let Checkpoint { step_id, steps, bias, reported } = self.checkpoint;
        let steps = steps.write();
        schema::SyncRecord {
            change_id: self.change_id,
            serial: self.serial,
            change_time: self.change_time.0,
            checkpoint: schema::Checkpoint { step_id, bias_minutes: bias.write(), reported: reported.write(), steps },
            stepped_by: self.stepped_by.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let schema::Checkpoint { step_id, bias_minutes, reported, steps } = form.checkpoint;
        let steps = read(steps)?;
        Ok(Self {
            change_id: form.change_id,
            serial: form.serial,
            change_time: read(form.change_time)?,
            checkpoint: Checkpoint { step_id, steps, bias: read(bias_minutes)?, reported: read(reported)? },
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
        schema::WorldRecord {
            history: self.history.iter().map(Schema::write).collect(),
            past: self.past.iter().map(Schema::write).collect(),
            tables: self.model.tables.write(),
            ..self.write_without_entries()
        }
    }

    fn read(mut form: Self::Form) -> Result<Self> {
        if let Some(course) = &mut form.state {
            course.formula.epoch = course.formula.epoch.or(form.epoch);
            course.formula.pace.extend(form.pace);
            course.holds.extend(form.holds);
        }
        require(form.weather.len() <= MAX_ORDERS, "a list of weather orders")?;
        let course: Option<Course> = read(form.state)?;
        let read_section = |form: schema::Section| {
            let (same_calendar, mut section) = (form.same_calendar, read::<Section>(form)?);
            if let Some(course) = course.as_ref().filter(|_| same_calendar) {
                section.start.course.tuning.calendar = course.tuning.calendar.clone();
            }
            Ok(section)
        };
        Ok(Self {
            rank: Rank { serial: form.serial, minor: form.minor },
            journal: Journal(form.journal.into_iter().map(read_section).collect::<Result<Box<_>>>()?.into()),
            course,
            since: read(form.since)?,
            step_total: read(form.step_total)?,
            founded_at: form.founded_at,
            past: read_log(form.past, form.past_count)?,
            shelf: Shelf(read(form.shelf)?),
            rewinds: form.rewinds,
            weather: WeatherLog { orders: read(form.weather)?, forgotten_until: read(form.weather_forgotten_until)? },
            history: read_log(form.history, form.history_count)?,
            created: read(form.created)?,
            model: Model { edits: read::<Vec<_>>(form.edits)?.into(), tables: read(form.tables)? },
        })
    }
}

impl WorldRecord {
    fn write_without_entries(&self) -> schema::WorldRecord {
        let (state, mut journal) = (self.course.write(), self.journal.0.write());
        // A second copy of the calendar would be a fifth of what a start reads of a created world.
        let calendar = state.as_ref().and_then(|course| course.calendar.as_ref());
        for section in &mut journal {
            section.same_calendar = section.course.calendar.take_if(|own| Some(&*own) == calendar).is_some();
        }
        schema::WorldRecord {
            serial: self.rank.serial,
            state,
            epoch: None,
            pace: Vec::new(),
            holds: Vec::new(),
            rewinds: self.rewinds,
            history: Vec::new(),
            history_count: self.history.count,
            minor: self.rank.minor,
            since: self.since.0,
            step_total: self.step_total.0,
            founded_at: self.founded_at,
            past: Vec::new(),
            past_count: self.past.count,
            shelf: self.shelf.0.write(),
            journal,
            weather: self.weather.orders.write(),
            weather_forgotten_until: self.weather.forgotten_until.write(),
            created: self.created.write(),
            edits: self.model.edits.iter().map(Schema::write).collect(),
            tables: None,
        }
    }
}

impl Schema for Created {
    type Form = schema::Created;

    fn write(&self) -> Self::Form {
        schema::Created {
            like: self.like.to_string(),
            born_at: self.born_at.0,
            end: self.end.write(),
            followed: self.followed.0,
            requests: self.requests.clone(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            like: form.like.into(),
            born_at: read(form.born_at)?,
            end: read(form.end)?,
            followed: read(form.followed)?,
            requests: form.requests,
        })
    }
}

impl Schema for ModelEdit {
    type Form = schema::ModelEdit;

    fn write(&self) -> Self::Form {
        schema::ModelEdit {
            logged_at: self.logged_at.0,
            server_time: self.server_time.0,
            steps: self.steps.write(),
            course: Course::bare(self.tuning.clone()).write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            logged_at: read(form.logged_at)?,
            server_time: read(form.server_time)?,
            steps: read(form.steps)?,
            tuning: read::<Course>(form.course)?.tuning,
        })
    }
}

impl Schema for KeptTables {
    type Form = schema::KeptTables;

    fn write(&self) -> Self::Form {
        schema::KeptTables { digest: self.digest, text: self.text.clone() }
    }

    fn read(schema::KeptTables { digest, text }: Self::Form) -> Result<Self> {
        Ok(Self { digest, text })
    }
}

/// `last` are the last entries of `count`.
fn read_log<T: Schema + Tagged>(last: Vec<T::Form>, count: u64) -> Result<Log<T>> {
    let length = last.len() as u64;
    require(length <= LOG_LENGTH, "a history")?;
    let mut log = Log { count: count.saturating_sub(length), ..Log::default() };
    read::<Vec<T>>(last)?.into_iter().for_each(|entry| log.push(entry));
    Ok(log)
}

impl Schema for Course {
    type Form = schema::Course;

    fn write(&self) -> Self::Form {
        let Tuning { formula, keeps_time, calendar, is_created } = &self.tuning;
        schema::Course {
            formula: formula.write(),
            jump_salt: self.jump_salt,
            r#override: self.overridden.write(),
            keeps_time: *keeps_time,
            calendar: calendar.write(),
            first_formula: (self.first_formula != *formula).then(|| self.first_formula.write()),
            retuned: self.retuned.write(),
            date_shift: (self.date_shift.days, self.date_shift.weekdays),
            holds: self.holds.write(),
            is_created: *is_created,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let holds: Vec<Hold> = read(form.holds)?;
        let is_in_order = holds.is_sorted_by(|earlier, later| earlier.rejoined_at() <= later.start);
        require(is_in_order && holds.len() <= Hold::MAX_PER_WORLD, "a list of holds")?;
        let calendar = form.calendar.map(read_shared_calendar).transpose()?;
        let tuning =
            Tuning { formula: read(form.formula)?, keeps_time: form.keeps_time, calendar, is_created: form.is_created };
        Ok(Self {
            first_formula: read::<Option<_>>(form.first_formula)?.unwrap_or_else(|| tuning.formula.clone()),
            tuning,
            retuned: read(form.retuned)?,
            date_shift: in_range(DateShift::new(form.date_shift.0, form.date_shift.1), "a date's shift")?,
            overridden: read(form.r#override)?,
            holds,
            jump_salt: form.jump_salt,
        })
    }
}

impl Schema for Formula {
    type Form = schema::Formula;

    fn write(&self) -> Self::Form {
        schema::Formula {
            time_scale: self.rate.mean().write(),
            timezone_bias: self.origin.bias().write(),
            game_offset: self.game_offset.0,
            frozen_at: self.frozen_at.write(),
            epoch: self.origin.epoch().write(),
            pace: write_pace(&self.rate),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            rate: read_rate(form.time_scale, form.pace)?,
            origin: match form.epoch {
                Some(epoch) => Origin::Epoch(timestamp(epoch, "an epoch")?),
                None => read::<Option<Bias>>(form.timezone_bias)?.map_or(Origin::ReportedBias, Origin::Bias),
            },
            game_offset: Span(within(GAME_NANOS_LIMIT, form.game_offset, "a game offset")?),
            frozen_at: read(form.frozen_at)?,
        })
    }
}

fn write_pace(rate: &Rate) -> Vec<schema::Stretch> {
    rate.pace().iter().flat_map(|pace| pace.stretches()).map(Schema::write).collect()
}

fn read_rate(mean: schema::Fraction, pace: Vec<schema::Stretch>) -> Result<Rate> {
    let mean = read(mean)?;
    if pace.is_empty() {
        return Ok(Rate::Steady(mean));
    }
    Ok(Rate::Paced(in_range(Pace::new(read(pace)?), "a pace")?.rounded_from(mean)))
}

/// Its seasons and eras are left out, since they do not decide the date.
impl Schema for Calendar {
    type Form = schema::Calendar;

    fn write(&self) -> Self::Form {
        let rules = &self.rules;
        let month = |month: &Month| (month.name.clone(), month.days, month.days_in_leap_year, month.in_week);
        schema::Calendar {
            first_year: rules.first_year,
            leap_years: rules.leap_years.rules().iter().map(|rule| rule.every).collect(),
            leap_offsets: rules.leap_years.rules().iter().map(|rule| rule.offset).collect(),
            months: rules.months.iter().map(month).collect(),
            weekdays: rules.weekdays.clone(),
            first_weekday: rules.first_weekday,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let schema::Calendar { first_year, leap_years, leap_offsets, months, weekdays, first_weekday } = form;
        let with_offsets = leap_years.into_iter().zip(leap_offsets.into_iter().chain(std::iter::repeat(0)));
        let leap_rules = Vec::from_iter(with_offsets.map(|(every, offset)| LeapRule { every, offset }));
        let leap_years = in_range(LeapYears::new(leap_rules), "a leap year")?;
        let month = |(name, days, days_in_leap_year, in_week)| Month { name, days, days_in_leap_year, in_week };
        let months = months.into_iter().map(month).collect();
        let rules = CalendarRules { first_year, leap_years, months, weekdays, first_weekday, ..Default::default() };
        in_range(Self::new(rules).ok(), "a calendar")
    }
}

/// All worlds like one model store its calendar, which is larger than the rest of their records.
fn read_shared_calendar(form: schema::Calendar) -> Result<Arc<Calendar>> {
    static KNOWN: LazyLock<Mutex<HashMap<schema::Calendar, Weak<Calendar>>>> = LazyLock::new(Mutex::default);
    let mut known = lock(&KNOWN);
    if let Some(calendar) = known.get(&form).and_then(Weak::upgrade) {
        return Ok(calendar);
    }
    if known.len() == known.capacity() {
        known.retain(|_, calendar| calendar.strong_count() > 0);
    }
    let calendar = read(form.clone())?;
    known.insert(form, Arc::downgrade(&calendar));
    Ok(calendar)
}

impl Schema for PastCourse {
    type Form = schema::PastCourse;

    fn write(&self) -> Self::Form {
        schema::PastCourse {
            since: self.since.0,
            first: self.timeline.first.write(),
            later: self.timeline.later.write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { since: read(form.since)?, timeline: Timeline { first: read(form.first)?, later: read(form.later)? } })
    }
}

impl Schema for Leg {
    type Form = schema::Leg;

    fn write(&self) -> Self::Form {
        schema::Leg {
            anchor: self.anchor.0,
            game: self.game_at_anchor.0,
            time_scale: self.rate.as_ref().map(|rate| rate.mean().write()),
            pace: self.rate.as_ref().map(write_pace).unwrap_or_default(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let rate = form.time_scale.map(|mean| read_rate(mean, form.pace)).transpose()?;
        Ok(Self { anchor: read(form.anchor)?, game_at_anchor: read(form.game)?, rate })
    }
}

impl Schema for Shelved {
    type Form = schema::Shelved;

    fn write(&self) -> Self::Form {
        schema::Shelved {
            course: self.course.write(),
            steady_time: self.steady_time.0,
            counted_days: self.counted_days,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { course: read(form.course)?, steady_time: read(form.steady_time)?, counted_days: form.counted_days })
    }
}

impl Schema for Section {
    type Form = schema::Section;

    fn write(&self) -> Self::Form {
        let Savepoint { course, since, shelf, past_count } = &self.start;
        schema::Section {
            step_totals: self.step_totals.map(|total| total.0),
            course: course.write(),
            same_calendar: false,
            since: since.0,
            shelf: shelf.0.write(),
            past_count: *past_count,
            changes: self.changes.write(),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let schema::Section { step_totals: [first, second, third], course, since, shelf, past_count, changes, .. } =
            form;
        Ok(Self {
            step_totals: [read(first)?, read(second)?, read(third)?],
            start: Savepoint { course: read(course)?, since: read(since)?, shelf: Shelf(read(shelf)?), past_count },
            changes: read(changes)?,
        })
    }
}

impl Schema for Change {
    type Form = schema::Change;

    fn write(&self) -> Self::Form {
        match self {
            Self::Command { command, end_hold } => schema::Change::Command(command.write(), *end_hold),
            Self::Edit(tuning) => schema::Change::Edit(Course::bare(tuning.clone()).write().into()),
            Self::Begin(start) => schema::Change::Begin(start.write()),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(match form {
            schema::Change::Command(command, end_hold) => Self::Command { command: read(command)?, end_hold },
            schema::Change::Edit(course) => Self::Edit(read::<Course>(*course)?.tuning),
            schema::Change::Begin(start) => Self::Begin(read(start)?),
        })
    }
}

impl Schema for Command {
    type Form = schema::Command;

    fn write(&self) -> Self::Form {
        use schema::Command::*;
        match *self {
            Self::Set { goal, transition } => Set { goal: goal.write(), over: transition.0 },
            Self::Advance { by, transition } => Advance { by: by.0, over: transition.0 },
            Self::Pause => Pause,
            Self::Resume => Resume,
            Self::Speed(scale) => Speed(scale.write()),
            Self::Reset { transition } => Reset { over: transition.0 },
            Self::ResetToFormula { transition } => ResetToFormula { over: transition.0 },
            Self::Hold(HoldOrder { id, goal, start, duration, transition, rejoins }) => {
                Hold { id, goal: goal.write(), start: start.write(), duration: duration.0, over: transition.0, rejoins }
            }
            Self::CancelHold(id) => CancelHold(id),
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        use schema::Command::*;
        let length = |nanos| require((0..=Span::DAY.0).contains(&nanos), "a transition").map(|()| Span(nanos));
        Ok(match form {
            Set { goal, over } => Self::Set { goal: read(goal)?, transition: length(over)? },
            Advance { by, over } => Self::Advance { by: read(by)?, transition: length(over)? },
            Pause => Self::Pause,
            Resume => Self::Resume,
            Speed(scale) => Self::Speed(read(scale)?),
            Reset { over } => Self::Reset { transition: length(over)? },
            ResetToFormula { over } => Self::ResetToFormula { transition: length(over)? },
            Hold { id, goal, start, duration, over, rejoins } => {
                let (goal, start, duration, transition) = (read(goal)?, read(start)?, read(duration)?, length(over)?);
                Self::Hold(HoldOrder { id, goal, start, duration, transition, rejoins })
            }
            CancelHold(id) => Self::CancelHold(id),
        })
    }
}

impl Schema for Override {
    type Form = schema::Override;

    fn write(&self) -> Self::Form {
        let (local_time, game_time) = self.anchor.write();
        let (time_scale, transition) = (self.time_scale.write(), self.transition.write());
        schema::Override { local_time, game_time, time_scale, paused: self.paused, transition }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self {
            anchor: read((form.local_time, form.game_time))?,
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
        schema::Hold {
            id: self.id,
            time: self.time.write(),
            start: self.start.0,
            arrival: self.arrival.0,
            end: self.end.0,
            transition: self.transition.0,
            period: self.period.write(),
            no_rejoin: !self.rejoins,
            pinned: self.pinned.write(),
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
            period: read(form.period)?,
            rejoins: !form.no_rejoin,
            pinned: read(form.pinned)?,
        };
        let transitions = [hold.arrival - hold.start, hold.transition];
        require(transitions.iter().all(|length| (Span(1)..=Span::DAY).contains(length)), "a hold")?;
        require(hold.start < hold.end && hold.rejoined_at() < UnixTime::END, "a hold")?;
        Ok(hold)
    }
}

impl Schema for LoggedOrder {
    type Form = schema::WeatherOrder;

    fn write(&self) -> Self::Form {
        schema::WeatherOrder {
            region: self.region.clone(),
            kind: self.kind.clone(),
            times: [self.times.start.0, self.times.end.0],
            game_at_start: self.game_at_start.0,
            game_at_end: self.game_at_end.write(),
            replaced_at: self.replaced_at.write(),
            serial: self.serial,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let [start, end] = read(form.times)?;
        Ok(Self {
            region: form.region,
            kind: form.kind,
            times: start..end,
            game_at_start: read(form.game_at_start)?,
            game_at_end: read(form.game_at_end)?,
            replaced_at: read(form.replaced_at)?,
            serial: form.serial,
        })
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
            was_idle: self.was_idle,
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
            was_idle: form.was_idle,
            game_times: read(form.game_times)?,
        })
    }
}

impl Schema for Adjustment {
    type Form = schema::Adjustment;

    fn write(&self) -> Self::Form {
        schema::Adjustment { entry: self.entry.write(), moves: self.moves.write(), moved_more: self.moved_more }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { entry: read(form.entry)?, moves: read(form.moves)?, moved_more: form.moved_more })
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
        schema::Notice {
            replica: self.replica,
            wrote: self.wrote,
            merged_revision: self.merged_revision,
            settings_digest: of_all,
            world_digests: by_world,
        }
    }

    fn read(form: Self::Form) -> Result<Self> {
        let settings = SettingsDigest { of_all: form.settings_digest, by_world: form.world_digests };
        Ok(Self { replica: form.replica, wrote: form.wrote, merged_revision: form.merged_revision, settings })
    }
}

/// Just over 10,000 years. An epoch may be any time up to the year 9999, and a step may be as long.
const REAL_NANOS_LIMIT: u128 = 32 * 10_u128.pow(19);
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
    Anchor as (Nanos, Nanos) {
        write: |anchor| (anchor.local_time.0, anchor.game_time.0),
        read: |(local_time, game_time)| Ok(Anchor { local_time: read(local_time)?, game_time: read(game_time)? }),
    }
    Steps as [Nanos; 3] {
        write: |steps| [steps.total.0, steps.total_before.0, steps.landed_at.0],
        read: |[total, before, at]| Ok(Steps { total: read(total)?, total_before: read(before)?, landed_at: read(at)? }),
    }
    Deadline as [Nanos; 2] {
        write: |deadline| [deadline.steady_time.0, deadline.nats_time.0],
        read: |[steady, nats]| Ok(Deadline { steady_time: read(steady)?, nats_time: read(nats)? }),
    }
    Period as String {
        write: |period| period.name().to_owned(),
        read: |name| in_range(name.parse().ok(), "a period"),
    }
    Goal as String {
        write: |goal| goal.to_string(),
        read: |text| in_range(text.parse().map(Goal::Period).ok().or(text.parse().map(Goal::Time).ok()), "a goal"),
    }
    u64 as u64 {
        write: |number| number,
        read: Ok,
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

impl<T: Schema> Schema for Arc<T> {
    type Form = T::Form;

    fn write(&self) -> Self::Form {
        T::write(self)
    }

    fn read(form: Self::Form) -> Result<Self> {
        read(form).map(Self::new)
    }
}

impl<T: Schema> Schema for Vec<T> {
    type Form = Vec<T::Form>;

    fn write(&self) -> Self::Form {
        self.iter().map(T::write).collect()
    }

    /// `collect` would leave spare room, and there may be a million of each list.
    fn read(form: Self::Form) -> Result<Self> {
        let mut list = Self::with_capacity(form.len());
        form.into_iter().try_for_each(|item| read(item).map(|item| list.push(item))).map(|()| list)
    }
}

impl<T: Schema> Schema for [T; 2] {
    type Form = [T::Form; 2];

    fn write(&self) -> Self::Form {
        self.each_ref().map(T::write)
    }

    fn read([first, second]: Self::Form) -> Result<Self> {
        Ok([read(first)?, read(second)?])
    }
}

impl<A: Schema, B: Schema> Schema for (A, B) {
    type Form = (A::Form, B::Form);

    fn write(&self) -> Self::Form {
        (self.0.write(), self.1.write())
    }

    fn read((first, second): Self::Form) -> Result<Self> {
        Ok((read(first)?, read(second)?))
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
