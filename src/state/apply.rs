//! Requests, their effects, and the function that leads from the one to the other.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::command::{BadHold, Command};
use super::history::{Adjustment, Attribution, CommandLog, HistoryEntry, describe_step};
use super::merge::{self, SyncReading};
use super::report::Report;
use super::timebase::{Outcome, StepTooLarge};
use super::world::{World, WorldState};
use super::{Records, Settings, Standing, State, SyncRecord, UnknownWorld, WorldRecord};
use crate::clock::{Bias, ClockSample, GameTime, Span, TimeOfDay, UnixTime, default_first};

/// A follower or a replica may be this far behind, and still need the legs of a hold that is over here.
const KEPT_AFTER_REJOIN: Span = Span::seconds(2);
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
    /// A game master's command. The request id and the reason may be empty.
    Command {
        world: String,
        command: Command,
        request_id: String,
        reason: String,
    },
    /// Puts the config's settings in force, at a start or a reload.
    Configure(Arc<Settings>),
    /// Keeps up with the wall clock, while that stands in for server time.
    FollowHost,
    /// Puts away the holds and rejoins that are over.
    Settle,
    /// Drops the state of worlds that left the config long ago.
    ExpireRemovedWorlds,
    /// Starts the removed worlds' time again, because another replica may still have them.
    KeepRemovedWorlds,
    /// Notes whether NATS answers.
    NatsAnswers(bool),
    /// Takes the bucket's server time, unless ours is newer.
    MergeSync(SyncReading),
    /// Takes each of the bucket's records, unless ours is newer.
    MergeRecords(Arc<Records>),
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
    /// Server time stepped by this much.
    Stepped(Span),
    BiasChanged(Bias),
    /// This world's record was made, replaced or removed.
    RecordChanged(String),
    /// This world's override was made under a formula that the config no longer has.
    OverrideDropped(String),
    /// This world's holds were placed under a formula that the config no longer has.
    HoldsDropped(String),
    /// This world moved so far by a late change that this replica shows a jump.
    OwnJump(String),
    /// Something changed that this replica saves and does not share, such as the date of a world's removal.
    LocalStateChanged,
    /// Our server time is newer than the bucket's, and should replace it.
    ShareSync(SyncRecord),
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
    Hold(#[from] BadHold),
    #[error(transparent)]
    StepTooLarge(#[from] StepTooLarge),
}

/// Applies a request that arrived when the host's clocks read `wall`.
pub fn apply(before: &State, request: &Request, wall: ClockSample) -> Result<(State, Vec<Effect>), Rejection> {
    let mut draft = Draft { before, state: before.clone(), effects: Vec::new(), caller: &request.caller.name, wall };
    match &request.action {
        Action::Report(report) => draft.take_report(report)?,
        Action::ResetSync => draft.reset_sync(),
        Action::Command { world, command, request_id, reason } => draft.run(world, *command, request_id, reason)?,
        Action::Configure(settings) => draft.configure(settings),
        Action::FollowHost => draft.state.timebase.follow_host(wall),
        Action::Settle => draft.settle(),
        Action::ExpireRemovedWorlds => draft.expire_removed_worlds(),
        Action::KeepRemovedWorlds => draft.keep_removed_worlds(),
        Action::NatsAnswers(is_connected) => draft.note_standing(*is_connected),
        Action::MergeSync(reading) => merge::merge_sync(&mut draft, reading),
        Action::MergeRecords(stored) => merge::merge_records(&mut draft, stored),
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
        let outcome = state.timebase.ingest(report, arrival, &mut state.recent_reports, state.settings.max_step)?;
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

    fn run(&mut self, name: &str, command: Command, request_id: &str, reason: &str) -> Result<(), Rejection> {
        let world = self.state.world(name)?;
        let mut record = self.state.records.get(name).cloned().unwrap_or_default();
        if let Some(earlier) = record.commands.find(request_id) {
            if earlier.digest != command.digest() {
                return Err(Rejection::ReusedRequestId(earlier.command.clone()));
            }
            self.effects.push(Effect::Repeated);
            return Ok(());
        }

        let now = self.server_time();
        let changed = command.run(&world, now)?;
        let from = world.timeline().game_at(now);
        let to = changed.clone().map_or(from, |changed| destination(&world, &world.with_state(changed), now));
        record.serial = record.serial.saturating_add(1);
        record.state = changed.or(record.state);
        record.rewinds = record.rewinds.wrapping_add((to < from).into());
        let entry = self.history_entry(command.to_string());
        record.commands.push(HistoryEntry {
            attribution: Attribution { request_id: request_id.into(), reason: reason.into(), ..entry.attribution },
            digest: command.digest(),
            game_times: Some([from, to]),
            ..entry
        });
        self.put_record(name, Some(record));
        Ok(())
    }

    /// Where the config changes a world's formula, it wins over commands.
    fn configure(&mut self, settings: &Arc<Settings>) {
        self.state.settings = settings.clone();
        let mut dropped_holds = Vec::new();
        for (name, record) in self.before.records.iter() {
            // A state that conflicted already is that of a replica with other settings, so it is not ours to drop.
            let is_outdated = settings.conflict_with(name, record) && !self.before.settings.conflict_with(name, record);
            let Some(dropped) = record.state.as_ref().filter(|_| is_outdated) else { continue };
            if dropped.overridden.is_some() {
                self.effects.push(Effect::OverrideDropped(name.clone()));
            }
            if !dropped.holds.is_empty() {
                self.effects.push(Effect::HoldsDropped(name.clone()));
                dropped_holds.push((name.clone(), dropped.holds.iter().map(|hold| hold.id).collect()));
            }
            // If the formula is put back, the world is behind where commands had taken it.
            let rewinds = record.rewinds.wrapping_add(1);
            self.put_record(name, Some(WorldRecord { rewinds, ..record.amended(None) }));
        }
        self.date_removed_worlds();
        if *settings == self.before.settings {
            return;
        }
        // A warning gives this time as an epoch for the config, where a whole second is easier to read.
        let server_time = UnixTime(0) + (self.server_time() - UnixTime(0)).whole_seconds();
        let entry = HistoryEntry { server_time, ..self.history_entry(Adjustment::RELOAD.to_owned()) };
        self.add_adjustment(Adjustment::new(entry, &self.moves(server_time, server_time), dropped_holds));
        if Arc::make_mut(&mut self.state.adjustments).mark_undone_reloads(settings, self.state.timebase.bias()) {
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    /// Every replica does this by itself, and all come to the same record. One that is not in step may have the wrong
    /// time, and would drop a coming hold for all.
    fn settle(&mut self) {
        if self.state.standing == Standing::InStep {
            let time = self.server_time() - KEPT_AFTER_REJOIN;
            self.tidy_worlds(|world| world.settled(time).into_state());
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

        // The step may take time back into a transition or a hold, and one that was over must not replay. A replica
        // that is only catching up has shown no time, so for it nothing was over, and no world has moved.
        let has_shown_time = !before.is_starting();
        if has_shown_time {
            let time = old.time_at(now);
            self.tidy_worlds(|world| match before.standing {
                Standing::InStep => world.settled(time).without_spent_transition(time),
                _ => world.without_spent_transition(time),
            });
        }
        let moves = self.moves(old.time_at(now), new.time_at(now));
        if has_shown_time {
            self.add_adjustment(Adjustment::new(
                self.history_entry(describe_step(&old, &new, now)),
                &moves,
                Vec::new(),
            ));
        }
        let has_events = |world: &str| before.settings_of(world).is_ok_and(|settings| settings.has_events());
        let rewound = moves.iter().filter(|(world, [from, to])| to < from && has_events(world));
        Arc::make_mut(&mut self.state.adjustments).note_step(old.id(), rewound.map(|&(world, _)| world));
    }

    /// Replaces the state of each world that has holds or a transition with what `tidy` makes of that world.
    fn tidy_worlds(&mut self, tidy: impl Fn(World) -> WorldState) {
        for (name, record) in self.before.records.iter() {
            let Some(state) = record.state.as_ref().filter(|state| state.has_holds_or_a_transition()) else { continue };
            let world = self.before.world(name).ok().filter(|world| state.applies_to(&world.settings));
            if let Some(tidied) = world.map(&tidy).filter(|tidied| tidied != state) {
                self.put_record(name, Some(record.amended(Some(tidied))));
            }
        }
    }

    /// Lists the worlds whose time has moved, each with its game time before and after. Server time has gone from
    /// `old` to `new`.
    fn moves(&self, old: UnixTime, new: UnixTime) -> Vec<(&'a str, [GameTime; 2])> {
        let game_at = |state: &State, name, time| Some(state.world(name).ok()?.timeline().game_at(time));
        default_first(&self.before.settings.worlds)
            .filter_map(|(name, _)| Some((name, [game_at(self.before, name, old)?, game_at(&self.state, name, new)?])))
            .filter(|(_, [from, to])| from != to)
            .collect()
    }

    fn add_adjustment(&mut self, adjustment: Adjustment) {
        if !adjustment.moves.is_empty() || !adjustment.dropped_holds.is_empty() {
            Arc::make_mut(&mut self.state.adjustments).push(adjustment);
            self.effects.push(Effect::LocalStateChanged);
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

    /// Notes since when each world that has a record is missing from the config.
    pub fn date_removed_worlds(&mut self) {
        let State { settings, records, removed_at, .. } = &self.state;
        let removed = records.keys().filter(|name| !settings.worlds.contains_key(*name));
        let dates = removed.map(|name| (name.clone(), removed_at.get(name).copied().unwrap_or(self.wall.time)));
        self.set_removal_dates(dates.collect());
    }

    fn expire_removed_worlds(&mut self) {
        for (name, &removed_at) in self.before.removed_at.iter() {
            let age = self.wall.time - removed_at;
            let record = self.before.records.get(name).filter(|record| record.has_content());
            if let Some(record) = record.filter(|_| age >= REMOVED_STATE_LIFE) {
                self.put_record(name, Some(WorldRecord { commands: CommandLog::default(), ..record.amended(None) }));
            } else if age >= REMOVED_RECORD_LIFE {
                self.put_record(name, None);
                Arc::make_mut(&mut self.state.own_jumps).remove(name);
                Arc::make_mut(&mut self.state.removed_at).remove(name);
            }
        }
    }

    /// The dates move only once a day, since each change of them is saved.
    fn keep_removed_worlds(&mut self) {
        let (dates, now) = (&self.before.removed_at, self.wall.time);
        if dates.values().any(|&removed_at| now - removed_at >= Span::DAY) {
            self.set_removal_dates(dates.keys().map(|name| (name.clone(), now)).collect());
        }
    }

    fn set_removal_dates(&mut self, dates: BTreeMap<String, UnixTime>) {
        if *self.state.removed_at != dates {
            self.state.removed_at = Arc::new(dates);
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    fn note_standing(&mut self, is_connected: bool) {
        self.state.standing = if is_connected { Standing::InStep } else { Standing::CutOff };
        if self.state.is_cut_off() != self.before.is_cut_off() {
            self.effects.push(Effect::LocalStateChanged);
        }
    }

    /// Every change of a record is made here, so that none can go unsaved. `None` removes it.
    pub fn put_record(&mut self, name: &str, record: Option<WorldRecord>) {
        let records = Arc::make_mut(&mut self.state.records);
        match record {
            Some(record) => records.insert(name.to_owned(), record),
            None => records.remove(name),
        };
        self.effects.push(Effect::RecordChanged(name.to_owned()));
    }

    fn server_time(&self) -> UnixTime {
        self.state.timebase.time_at(self.wall.at)
    }
}

/// The game time to which a command takes a world: at once, or by the end of a transition that it starts.
fn destination(before: &World, after: &World, now: UnixTime) -> GameTime {
    let new_transition_end = after.transition_end(now).filter(|&end| Some(end) != before.transition_end(now));
    after.timeline().game_at(new_transition_end.unwrap_or(now))
}

impl Effect {
    /// Whether forgetting this in a crash would lose more than a little accuracy.
    pub fn must_be_saved(&self) -> bool {
        use Effect::*;
        match self {
            Stepped(_) | BiasChanged(_) | RecordChanged(_) | OwnJump(_) | LocalStateChanged => true,
            Reported { .. } | Repeated | OverrideDropped(_) | HoldsDropped(_) | ShareSync(_) | ShareRecords(_) => false,
        }
    }

    /// Whether this makes the running worlds jump. A new bias does, however close the report's time is.
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Stepped(_) | Self::BiasChanged(_))
    }
}

impl Action {
    /// Whether a caller will be told that this is safely stored. If it cannot be stored, it must then fail.
    pub fn is_acknowledged(&self) -> bool {
        matches!(self, Self::Report(_) | Self::ResetSync | Self::Command { .. })
    }

    #[cfg(any(test, fuzzing))]
    pub fn command(world: &str, command: Command) -> Self {
        Self::Command { world: world.to_owned(), command, request_id: String::new(), reason: String::new() }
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
