//! Requests, their effects, and the function that leads from the one to the other.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::command::{Instruction, Order};
use super::created::{self, BadLifecycle};
use super::edit::Tuning;
use super::history::{Adjustment, Attribution, CREATED_WORLDS, HistoryEntry, Log, describe_step};
use super::hold::{BadHold, write_hold_id};
use super::journal::Change;
use super::merge::{self, SyncReading};
use super::model::{self, ModelEdit};
use super::record::{Changed, Forgotten, Rank};
use super::report::Report;
use super::timebase::{Outcome, StepTooLarge};
use super::world::{Course, World};
use super::{Displaced, Records, Settings, Standing, State, SyncRecord, UnknownWorld, WorldRecord};
use crate::clock::{Bias, ClockSample, GameTime, Span, TimeOfDay, UnixTime};
use crate::rules::{Axis, Event, UnknownName, WorldSettings};

/// A world that is put back into the config within this time gets its state back.
const REMOVED_STATE_LIFE: Span = Span::days(30);
/// The record of the drop is kept a little longer, so that it reaches all replicas.
const REMOVED_RECORD_LIFE: Span = Span::days(31);

#[derive(Clone, Debug)]
pub struct Request {
    pub caller: Caller,
    pub action: Action,
}

/// Who sent a request. It is empty in the daemon's own requests.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The name of the caller's token, or else the address.
    pub name: String,
    pub address: String,
}

#[derive(Clone, Debug)]
pub enum Action {
    Report(Report),
    /// Forgets the reported time and bias.
    ResetSync,
    Command(Order),
    /// Takes the config's settings, at a start or a reload. Those that decide a world's time wait for `Edit`.
    Configure(Arc<Settings>),
    /// Makes the edits that are due.
    Edit,
    /// Notes that another replica has other settings for these worlds, or for any if they are not named.
    Disagree(Option<BTreeSet<String>>),
    /// Keeps up with the wall clock, while that stands in for server time.
    FollowHost,
    /// Ends the created worlds whose lifetime is over, and writes some of those that are many edits behind.
    TendCreatedWorlds,
    /// Does what waits until no replica has other settings: it stores the models' tables, and drops the state of worlds
    /// that left the config long ago.
    TidyUp,
    /// Starts the removed worlds' time again, because another replica may still have them.
    KeepRemovedWorlds,
    /// Notes whether NATS answers.
    NatsAnswers(bool),
    /// Takes the bucket's server time, unless ours is newer.
    MergeSync(Box<SyncReading>),
    /// Drops the created worlds that are not among the bucket's records.
    DropPurgedWorlds(Records),
    /// Takes each of the bucket's records, unless ours is newer. The sample is of NATS's clock.
    MergeRecords(Records, ClockSample),
}

/// Something that a request did, or that is left for the daemon to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Reported {
        outcome: Outcome,
        /// The new estimate of server time, minus the host's wall clock.
        host_offset: Span,
    },
    /// The history has this command's request id already, so nothing was done.
    Repeated,
    /// The command took its world this far, when it was first given.
    Moved(Span),
    /// It moved the date by this many days beyond that.
    DateMoved(i64),
    Edited {
        world: String,
        /// As the history has it.
        description: String,
        moved: Span,
        /// The world counted days, and now shows a bare formula.
        has_lost_its_time: bool,
    },
    Displaced(Displaced),
    /// A created world has ended with no command here.
    Ended {
        world: Arc<str>,
        why: &'static str,
    },
    /// Server time stepped by this much.
    Stepped(Span),
    BiasChanged(Bias),
    /// A world's record was made, replaced or removed.
    RecordChanged,
    /// This world moved so far by a late change that this replica shows a jump.
    OwnJump(String),
    /// Something changed that this replica saves and does not share, such as the date of a world's removal.
    LocalStateChanged,
    /// Our server time is newer than the bucket's, and should replace it.
    ShareSync(Box<SyncRecord>),
    /// These records are newer than the bucket's, and should replace them.
    ShareRecords(Records),
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    UnknownWorld(#[from] UnknownWorld),
    #[error("the config freezes this world at {0}; remove its frozen_at to control it")]
    Frozen(TimeOfDay),
    #[error("this request_id was given before, with another command: {0}")]
    ReusedRequestId(String),
    #[error("that would take the world more than 1e11 days from day 0")]
    OutOfReach,
    #[error(transparent)]
    Forgotten(#[from] Forgotten),
    #[error(transparent)]
    Hold(#[from] BadHold),
    #[error(transparent)]
    Lifecycle(#[from] BadLifecycle),
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error(transparent)]
    StepTooLarge(#[from] StepTooLarge),
}

/// Applies a request that arrived when the host's clocks read `wall`.
pub fn apply(before: &State, request: &Request, wall: ClockSample) -> Result<(State, Vec<Effect>), Rejection> {
    let mut draft = Draft { before, state: before.clone(), effects: Vec::new(), caller: &request.caller.name, wall };
    match &request.action {
        Action::Report(report) => draft.take_report(report)?,
        Action::ResetSync => draft.reset_sync(),
        Action::Command(order) => draft.carry_out(order)?,
        Action::Configure(settings) => draft.configure(settings),
        Action::Edit => draft.make_edits()?,
        Action::Disagree(worlds) => draft.restart_agreement(worlds.as_ref()),
        Action::FollowHost => draft.state.timebase.follow_host(wall),
        Action::TendCreatedWorlds => created::tend(&mut draft),
        Action::TidyUp => draft.tidy_up(),
        Action::KeepRemovedWorlds => draft.keep_removed_worlds(),
        Action::NatsAnswers(is_connected) => draft.note_standing(*is_connected),
        Action::MergeSync(reading) => merge::merge_sync(&mut draft, reading),
        Action::DropPurgedWorlds(stored) => created::drop_purged(&mut draft, stored),
        Action::MergeRecords(stored, nats_clock) => merge::merge_records(&mut draft, stored, *nats_clock),
    }
    if draft.state.timebase.id() != before.timebase.id() {
        draft.finish_step();
    }
    Ok((draft.state, draft.effects))
}

/// The next state and its effects, while a request is being applied.
pub(super) struct Draft<'a> {
    pub before: &'a State,
    pub state: State,
    pub effects: Vec<Effect>,
    /// Whom the history names for it.
    pub caller: &'a str,
    pub wall: ClockSample,
}

impl<'a> Draft<'a> {
    fn take_report(&mut self, report: &Report) -> Result<(), StepTooLarge> {
        let (state, now) = (&mut self.state, self.wall.at);
        let arrival = state.arrivals.at(now);
        let recent_reports = Arc::make_mut(&mut state.recent_reports);
        let outcome = state.timebase.ingest(report, arrival, recent_reports, state.settings.max_step)?;
        if outcome != Outcome::Held {
            state.arrivals.note_accepted(now);
            state.note_sync_change(now);
        }
        self.effects.push(Effect::Reported { outcome, host_offset: state.timebase.host_offset(self.wall) });
        Ok(())
    }

    fn reset_sync(&mut self) {
        self.state.timebase.reset(self.wall);
        self.state.note_sync_change(self.wall.at);
    }

    fn carry_out(&mut self, order: &Order) -> Result<(), Rejection> {
        created::end_if_due(self, &order.world);
        let (now, steps, end_hold) = (self.server_time(), self.state.timebase.steps(), order.end_hold);
        match &order.command {
            &Instruction::Time(command) => self.command(order, |record, world| {
                record.change(world, &Change::Command { command, end_hold }, now, steps)
            }),
            Instruction::Weather(command) => self.command(order, |record, world| {
                let has_acted = record.set_weather(world, command, now, steps)?;
                Ok(has_acted.then(|| Changed { world: world.clone(), has_lost_its_time: false }))
            }),
            Instruction::Create(creation) => created::create(self, order, creation),
            Instruction::Delete => created::delete(self, order),
        }
    }

    /// Carries out an order to a world that is there, unless its request id is in the history.
    fn command(
        &mut self,
        order: &Order,
        change: impl FnOnce(&mut WorldRecord, &World) -> Result<Option<Changed>, Rejection>,
    ) -> Result<(), Rejection> {
        let (world, record) = (self.state.world(&order.world)?, self.state.record_of(&order.world)?);
        if let Some(earlier) = record.history.find(&order.request_id) {
            if earlier.digest != order.digest() {
                return Err(Rejection::ReusedRequestId(earlier.command.clone()));
            }
            self.effects.push(Effect::Repeated);
            self.effects.extend(earlier.game_times.map(|[from, to]| Effect::Moved(to - from)));
            return Ok(());
        }
        let mut record = WorldRecord::clone(&record);
        let changed = change(&mut record, &world)?;
        let mut entry = self.entry_for(order);
        if let Some(hold) = world.hold_at(self.server_time()).filter(|_| order.end_hold && changed.is_some()) {
            entry.command += &format!(", ending the hold {}", write_hold_id(hold.id));
        }
        let date_lead = |world: &World| world.settings.calendar().map_or(0, |calendar| calendar.shift.days);
        let days = changed.as_ref().map_or(0, |changed| date_lead(&changed.world) - date_lead(&world));
        self.effects.extend((days != 0).then_some(Effect::DateMoved(days)));
        let moved = self.log_change(&order.world, record, &world, changed, entry);
        self.effects.push(Effect::Moved(moved));
        Ok(())
    }

    fn make_edits(&mut self) -> Result<(), Rejection> {
        let (before, now, steps) = (self.before, self.server_time(), self.before.timebase.steps());
        for (name, _) in before.unmade_edits(self.wall.at).filter(|&(_, is_due)| is_due) {
            let Some(tuning) = before.settings.worlds.get(name).map(Tuning::of) else { continue };
            let (world, mut record) = (before.world(name)?, WorldRecord::clone(&*before.record_of(name)?));
            let description = world.course.tuning.describe_edit_to(&tuning);
            let changed = record.change(&world, &Change::Edit(tuning.clone()), now, steps)?;
            let edit = ModelEdit { logged_at: self.wall.time, server_time: now, steps, tuning };
            record.model.add(edit, before.created.like(name).next().map(|&(followed, _)| followed));
            let has_lost_its_time = changed.as_ref().is_some_and(|changed| changed.has_lost_its_time);
            let moved = self.log_change(name, record, &world, changed, self.history_entry(description.clone()));
            self.effects.push(Effect::Edited { world: name.to_owned(), description, moved, has_lost_its_time });
        }
        Ok(())
    }

    /// Puts the entry in the record's history, and the record in the state. Returns how far the world has moved.
    fn log_change(
        &mut self,
        name: &str,
        mut record: WorldRecord,
        world: &World,
        changed: Option<Changed>,
        entry: HistoryEntry,
    ) -> Span {
        let now = self.server_time();
        let (from, was_idle) = (world.game_at(now), changed.is_none());
        let to = changed.map_or(from, |changed| destination(world, &changed.world, now));
        if was_idle {
            record.rank = record.rank.next_minor();
        }
        record.history.add(HistoryEntry { game_times: Some([from, to]), was_idle, ..entry });
        self.put_record(name, Some(record.into()));
        to - from
    }

    fn configure(&mut self, settings: &Arc<Settings>) {
        if *settings == self.before.settings {
            return;
        }
        self.state.settings = settings.clone();
        let affected = &self.before.created.affected_by_reloads;
        let removed = affected.iter().map(|name| &**name).filter(|&name| !settings.worlds.contains_key(name));
        for name in removed.chain(settings.worlds.keys().map(String::as_str)) {
            self.reconcile(name);
        }
        self.state.models.former.clear();
        self.state.models.note_change(self.server_time());
        self.before.created.models().for_each(|name| model::provide_settings(self, name));
        self.note_real_events();
        // A hold at a period must follow an edit of the daylight.
        let has_period = |course: &Course| course.holds.iter().any(|hold| hold.period.is_some());
        let records = &self.before.records;
        for name in affected.iter().filter(|&name| records.get(name).is_some_and(|it| it.course.iter().any(has_period)))
        {
            let (Ok(world), Ok(record)) = (self.state.world(name), self.state.record_of(name)) else { continue };
            let course = Some(world.with_holds_aimed(self.server_time()).course);
            if course != record.course {
                let amended = WorldRecord { course, rank: record.rank.next_minor(), ..WorldRecord::clone(&record) };
                self.put_record(name, Some(amended.into()));
            }
        }
    }

    fn note_real_events(&mut self) {
        let former_models = self.state.models.former.values().flatten().map(Arc::as_ref);
        let worlds = self.state.settings.worlds.values().chain(former_models);
        let almanacs = worlds.filter_map(|world| world.almanac.as_deref());
        let events = almanacs.unique_by(|almanac| almanac.digest_of_events(Axis::Real)).flat_map(|it| it.events.iter());
        let digests = events.filter(|event| event.axis() == Axis::Real).map(Event::digest);
        let (known, now) = (&self.before.real_events, self.server_time());
        let loaded = Arc::new(digests.map(|digest| (digest, known.get(&digest).copied().unwrap_or(now))).collect());
        self.effects.extend((loaded != *known).then_some(Effect::LocalStateChanged));
        self.state.real_events = loaded;
    }

    /// Every change of a record is made here, so that none can go unsaved or unshared. `None` removes it.
    pub fn put_record(&mut self, name: &str, record: Option<Arc<WorldRecord>>) {
        let (state, key) = (&mut self.state, Arc::<str>::from(name));
        let replaced = match &record {
            Some(record) => state.records.insert(key.clone(), record.clone()),
            None => state.records.remove(name),
        };
        let like = record.as_ref().and_then(|record| record.living()).map(|created| &created.like);
        let new_model = like.filter(|like| !state.created.has_any_like(like));
        state.created.replace(&key, replaced.as_deref(), record.as_deref());
        if state.settings.cluster.is_some() {
            state.unshared.insert(key);
        }
        self.effects.push(Effect::RecordChanged);

        let [old, new] = [&replaced, &record].map(|record| {
            let (record, course) = (record.as_ref()?, record.as_ref()?.course.as_ref()?);
            Some((&course.tuning, course.date_shift, record.created.is_some()))
        });
        if old != new || new.is_none() {
            self.reconcile(name);
        }
        let [old_model, model] = [&replaced, &record].map(|record| record.as_ref().map(|record| &record.model));
        if old_model != model && self.state.created.has_any_like(name) {
            self.state.models.note_change(self.server_time());
            model::provide_settings(self, name);
        }
        if let Some(name) = new_model {
            model::provide_settings(self, name);
        }
    }

    /// Brings up to date all that follows from a world's record and its settings in the file together.
    fn reconcile(&mut self, name: &str) {
        let (settings, key, now) = (self.state.settings.clone(), Arc::<str>::from(name), self.server_time());
        let is_created = self.state.records.get(name).is_some_and(|record| record.living().is_some());
        let Some(configured) = settings.worlds.get(name).filter(|_| !is_created) else { return self.note_removal(key) };
        let wanted = Tuning::of(configured);
        let course = self.state.records.get(name).and_then(|record| record.course.clone());
        let Some(course) = course.filter(|course| course.tuning.keeps_time.is_some()) else {
            return self.put_record(name, Some(self.first_record(name, configured, wanted).into()));
        };

        let state = &mut self.state;
        let is_in_force = course.tuning.serves(&wanted);
        let world = World::new(configured.clone(), course.clone(), &state.timebase).on_course(course, now);
        state.worlds.insert(key.clone(), Arc::new(world.settings));
        let mut has_news = state.removed_at.remove(name).is_some();
        if settings.cluster.is_some() && (is_in_force || !state.loaded.contains_key(name)) {
            let digest = wanted.digest();
            has_news |= state.loaded.insert(key.clone(), digest) != Some(digest);
        }
        match is_in_force {
            true => state.unmade_edits.remove(name),
            false => state.unmade_edits.insert(key, self.wall.at),
        };
        self.effects.extend(has_news.then_some(Effect::LocalStateChanged));
    }

    /// The record of a world that is new, or whose record is of a format that had no tuning.
    fn first_record(&self, name: &str, configured: &WorldSettings, wanted: Tuning) -> WorldRecord {
        let (state, now) = (&self.state, self.server_time());
        let mut record = state.records.get(name).map(|record| WorldRecord::clone(record)).unwrap_or_default();
        record.rank = match state.settings.cluster {
            None if record.rank.is_foreign() => Rank::of_serial(1),
            _ => record.rank.next_minor(),
        };
        let course = match record.course.take() {
            Some(old) => Course { tuning: Tuning { formula: old.tuning.formula.clone(), ..wanted }, ..old },
            None => Course::bare(wanted),
        };
        // Those formats did not keep what the world showed before its last command.
        let world = World::new(configured.clone(), course, &state.timebase);
        let overridden_at = world
            .course
            .overridden
            .map(|run| world.time_of(run.anchor) - run.transition.map_or(Span::ZERO, |transition| transition.duration));
        let last_command = record.history.iter().next_back().map(|entry| entry.server_time).or(overridden_at);
        record.past = Log { count: last_command.is_some().into(), ..Log::default() };
        let (since, step_total) = (last_command.unwrap_or(now).min(now), state.timebase.steps().total);
        WorldRecord { course: Some(world.course), since, step_total, created: None, ..record }
    }

    fn restart_agreement(&mut self, worlds: Option<&BTreeSet<String>>) {
        for name in self.before.unmade_edits.keys().filter(|name| worlds.is_none_or(|worlds| worlds.contains(&***name)))
        {
            self.state.unmade_edits.insert(name.clone(), self.wall.at);
        }
    }

    /// Does what follows from a step of server time or a change of bias, whichever request brought it.
    fn finish_step(&mut self) {
        let (before, now) = (self.before, self.wall.at);
        let (old, new) = (before.timebase, self.state.timebase);
        if new.step_id() != old.step_id() {
            self.effects.push(Effect::Stepped(new.time_at(now) - old.time_at(now)));
        }
        if new.bias() != old.bias() {
            self.effects.push(Effect::BiasChanged(new.bias()));
        }
        self.state.timebase_before_step = Some(old);
        self.state.stepped_by = self.caller.to_owned();

        // A replica that is only catching up has shown no time, so for it no world has moved.
        let has_shown_time = !before.is_starting();
        // No bias moves a created world.
        let moves_created = before.created.count > 0 && new.step_id() != old.step_id();
        let created = before
            .records
            .iter()
            .take_while(|_| moves_created)
            .filter(|(_, record)| record.created.is_some() && record.may_change_at_step(new.steps()));
        for name in before.world_names().chain(created.map(|(name, _)| &**name)).filter(|_| has_shown_time) {
            let (Ok(record), Ok(world)) = (before.record_of(name), before.world(name)) else { continue };
            if let Some(amended) = record.after_step(&world, [&old, &new], now) {
                self.put_record(name, Some(amended.into()));
            }
        }
        let moves = self.moves(old.time_at(now), new.time_at(now));
        if has_shown_time && (moves_created || !moves.is_empty()) {
            let adjustment = Adjustment::new(self.history_entry(describe_step(&old, &new, now)), &moves, moves_created);
            Arc::make_mut(&mut self.state.adjustments).push(adjustment);
        }
        let has_events = |world: &str| before.settings_of(world).is_ok_and(|settings| settings.has_events());
        let rewound = moves.iter().filter(|(world, [from, to])| to < from && has_events(world));
        let rewound_created = (moves_created && new.time_at(now) < old.time_at(now)).then_some(CREATED_WORLDS);
        let rewound = rewound.map(|&(world, _)| world).chain(rewound_created);
        Arc::make_mut(&mut self.state.adjustments).note_step(old.id(), rewound);
    }

    /// Lists the worlds whose time has moved, each with its game time before and after. Server time has gone from
    /// `old` to `new`.
    fn moves(&self, old: UnixTime, new: UnixTime) -> Vec<(&'a str, [GameTime; 2])> {
        let game_at = |state: &State, name, time| Some(state.world(name).ok()?.game_at(time));
        self.before
            .world_names()
            .filter_map(|name| Some((name, [game_at(self.before, name, old)?, game_at(&self.state, name, new)?])))
            .filter(|(_, [from, to])| from != to)
            .collect()
    }

    pub fn entry_for(&self, order: &Order) -> HistoryEntry {
        let entry = self.history_entry(order.command.to_string());
        let (request_id, reason) = (order.request_id.clone(), order.reason.clone());
        HistoryEntry {
            attribution: Attribution { request_id, reason, ..entry.attribution },
            digest: order.digest(),
            ..entry
        }
    }

    fn history_entry(&self, command: String) -> HistoryEntry {
        HistoryEntry {
            server_time: self.server_time(),
            logged_at: self.wall.time,
            attribution: Attribution { caller: self.caller.to_owned(), ..Attribution::default() },
            command,
            ..HistoryEntry::default()
        }
    }

    /// Notes that a world is not in the config, and since when.
    fn note_removal(&mut self, name: Arc<str>) {
        let state = &mut self.state;
        state.worlds.remove(&name);
        state.unmade_edits.remove(&name);
        let record = state.records.get(&name);
        if record.is_none_or(|record| record.created.is_some()) {
            state.removed_at.remove(&name);
            state.loaded.remove(&name);
            if record.is_none_or(|record| record.has_ended()) {
                state.own_jumps.remove(&name);
                state.late_edits.remove(&name);
            }
        } else if !state.removed_at.contains_key(&name) {
            state.removed_at.insert(name, self.wall.time);
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    fn tidy_up(&mut self) {
        let before = self.before;
        before.created.models().for_each(|name| model::keep_tables(self, name));
        for (name, &removed_at) in before.removed_at.iter().filter(|(name, _)| !before.created.has_any_like(name)) {
            let age = self.wall.time - removed_at;
            let record = self.before.records.get(name).filter(|record| record.has_content());
            if let Some(record) = record.filter(|_| age >= REMOVED_STATE_LIFE) {
                let dropped = WorldRecord { rank: record.rank.next_minor(), rewinds: record.rewinds, ..<_>::default() };
                self.put_record(name, Some(dropped.into()));
            } else if age >= REMOVED_RECORD_LIFE {
                self.put_record(name, None);
            }
        }
    }

    /// The dates move only once a day, since each change of them is saved.
    fn keep_removed_worlds(&mut self) {
        let (dates, now) = (&self.before.removed_at, self.wall.time);
        if dates.values().any(|&removed_at| now - removed_at >= Span::DAY) {
            self.state.removed_at = dates.keys().map(|name| (name.clone(), now)).collect();
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    fn note_standing(&mut self, is_connected: bool) {
        self.state.standing = if is_connected { Standing::InStep } else { Standing::CutOff };
        if self.state.is_cut_off() != self.before.is_cut_off() {
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    pub fn server_time(&self) -> UnixTime {
        self.state.timebase.time_at(self.wall.at)
    }
}

/// The game time to which a change takes a world: at once, or by the end of a transition that it starts.
fn destination(before: &World, after: &World, now: UnixTime) -> GameTime {
    let new_transition_end = after.transition_end(now).filter(|&end| Some(end) != before.transition_end(now));
    after.game_at(new_transition_end.unwrap_or(now))
}

impl Effect {
    /// Whether forgetting this in a crash would lose more than a little accuracy.
    pub fn must_be_saved(&self) -> bool {
        use Effect::*;
        match self {
            Stepped(_) | BiasChanged(_) | RecordChanged | OwnJump(_) | LocalStateChanged => true,
            Reported { .. } | Repeated | Moved(_) | DateMoved(_) | Edited { .. } | Ended { .. } => false,
            Displaced(_) | ShareSync(_) | ShareRecords(_) => false,
        }
    }

    /// Whether this makes the running worlds jump. A new bias does, however close the report's time is.
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Stepped(_) | Self::BiasChanged(_))
    }
}

impl Action {
    /// Whether this may take effect only once it is safely stored, because a caller is told so or because a restart
    /// would make it again from an earlier time.
    pub fn must_be_durable(&self) -> bool {
        matches!(self, Self::Report(_) | Self::ResetSync | Self::Command(_) | Self::Edit)
    }

    #[cfg(any(test, fuzzing))]
    pub fn command(world: &str, command: impl Into<Instruction>) -> Self {
        use super::Command::*;
        let command = command.into();
        let end_hold = matches!(command, Instruction::Time(time) if !matches!(time, Hold(_) | CancelHold(_) | Resume));
        let (request_id, reason) = (String::new(), String::new());
        Self::Command(Order { world: world.to_owned(), command, end_hold, request_id, reason })
    }
}

impl From<Action> for Request {
    fn from(action: Action) -> Self {
        Self { caller: Caller::default(), action }
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, address } = self;
        if name == address { f.write_str(address) } else { write!(f, "{name} ({address})") }
    }
}
