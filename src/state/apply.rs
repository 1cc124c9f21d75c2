//! The one function that applies a request to the state.

use std::sync::Arc;

use super::command::Command;
use super::history::{Attribution, Entry};
use super::holds::BadHold;
use super::model::{LinkState, Settings, State, UnknownWorld};
use crate::clock::{
    ClockSample, GameTime, Monotonic, Outcome, Report, StepTooLarge, TimeOfDay, UnixTime, World, WorldState,
};

#[derive(Clone, Debug)]
pub enum Request {
    Report(Report),
    /// Forgets the reported time and bias.
    ResetSync,
    Command {
        world: String,
        command: Command,
        attribution: Attribution,
    },
    /// Puts the config's settings in force, at a start or a reload.
    Configure(Arc<Settings>),
    /// Keeps up with the wall clock, while that stands in for server time.
    FollowHost,
    /// Puts away the holds and rejoins that are over.
    Settle,
    /// Drops the state of worlds that left the config long ago.
    ExpireRemovedWorlds,
    /// Puts that off, because another replica may still have those worlds.
    KeepRemovedWorlds,
    /// Notes whether NATS answers.
    Link {
        is_connected: bool,
    },
}

#[cfg(any(test, fuzzing))]
impl Request {
    /// From no one in particular.
    pub fn command(world: &str, command: Command) -> Self {
        Self::Command { world: world.to_owned(), command, attribution: Attribution::default() }
    }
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

#[derive(Debug)]
pub struct Applied {
    pub state: State,
    /// How a report was taken.
    pub outcome: Option<Outcome>,
    /// The worlds that lost their override to a change of formula.
    pub dropped_overrides: Vec<String>,
    /// Those that lost holds to one.
    pub dropped_holds: Vec<String>,
    /// Whether it was a command that the history has already.
    pub is_repeat: bool,
}

/// The state after `request`, which arrived when the host's clocks read `wall`.
pub fn apply(before: &State, request: &Request, wall: ClockSample) -> Result<Applied, Rejection> {
    let mut applied = Applied {
        state: before.clone(),
        outcome: None,
        dropped_overrides: Vec::new(),
        dropped_holds: Vec::new(),
        is_repeat: false,
    };
    let state = &mut applied.state;
    match request {
        Request::Report(report) => applied.outcome = Some(take_report(state, report, wall.at)?),
        Request::ResetSync => reset_sync(state, wall),
        Request::Command { world, command, attribution } => {
            applied.is_repeat = is_repeat(state, world, *command, &attribution.request_id)?;
            if !applied.is_repeat {
                run_command(state, world, *command, attribution, wall)?;
            }
        }
        Request::Configure(settings) => {
            for (name, dropped) in configure(state, settings, wall.time) {
                if !dropped.holds.is_empty() {
                    applied.dropped_holds.push(name.clone());
                }
                if dropped.overridden.is_some() {
                    applied.dropped_overrides.push(name);
                }
            }
            state.note_any_moves_by_reload(before, wall);
        }
        Request::Settle => state.settle_worlds(wall.at),
        Request::FollowHost => state.timebase.follow_host(wall),
        Request::ExpireRemovedWorlds => state.expire_removed_worlds(wall.time),
        Request::KeepRemovedWorlds => state.keep_removed_worlds(wall.time),
        Request::Link { is_connected: true } => state.link_state = LinkState::InStep,
        Request::Link { is_connected: false } => state.link_state = LinkState::CutOff,
    }
    state.drop_what_is_over(before, wall.at);
    state.note_any_step(before, wall);
    Ok(applied)
}

fn take_report(state: &mut State, report: &Report, now: Monotonic) -> Result<Outcome, StepTooLarge> {
    let arrival = state.arrivals.at(now);
    let outcome = state.timebase.ingest(report, arrival, &mut state.recent_reports, state.settings.max_step)?;
    if outcome != Outcome::Held {
        state.arrivals.note_accepted(now);
        state.note_sync_change(now);
    }
    Ok(outcome)
}

fn reset_sync(state: &mut State, wall: ClockSample) {
    state.timebase.reset(wall);
    state.note_sync_change(wall.at);
}

fn is_repeat(state: &State, world: &str, command: Command, request_id: &str) -> Result<bool, Rejection> {
    state.settings_of(world)?;
    match state.worlds.get(world).and_then(|record| record.history.find(request_id)) {
        Some(earlier) if earlier.digest != command.digest() => Err(Rejection::ReusedRequestId(earlier.command.clone())),
        earlier => Ok(earlier.is_some()),
    }
}

fn run_command(
    state: &mut State,
    name: &str,
    command: Command,
    attribution: &Attribution,
    wall: ClockSample,
) -> Result<(), Rejection> {
    let now = state.timebase.time_at(wall.at);
    let before = state.world(name)?;
    let changed = command.run(&before, now)?;
    let game_before = before.timeline().game_at(now);
    let game_after =
        changed.clone().map_or(game_before, |changed| destination(&before, &before.with_state(changed), now));

    let record = Arc::make_mut(&mut state.worlds).entry(name.to_owned()).or_default();
    record.serial = record.serial.saturating_add(1);
    record.state = changed.or(record.state.take());
    if game_after < game_before {
        record.rewinds = record.rewinds.wrapping_add(1);
    }
    record.history.push(Entry {
        server_time: now,
        logged_at: wall.time,
        attribution: attribution.clone(),
        command: command.to_string(),
        digest: command.digest(),
        game_times: Some([game_before, game_after]),
    });
    Ok(())
}

/// The game time to which a command takes a world: at once, or by the end of a transition that it starts.
fn destination(before: &World, after: &World, now: UnixTime) -> GameTime {
    let new_transition_end = after.transition_end(now).filter(|&end| Some(end) != before.transition_end(now));
    after.timeline().game_at(new_transition_end.unwrap_or(now))
}

/// Where the config changes a world's formula, it wins over commands. Returns the states that it drops.
fn configure(state: &mut State, settings: &Arc<Settings>, now: UnixTime) -> Vec<(String, WorldState)> {
    let previous = std::mem::replace(&mut state.settings, settings.clone());
    let mut dropped = Vec::new();
    for (name, record) in Arc::make_mut(&mut state.worlds) {
        // A state that conflicted already is that of a replica with other settings, so it is not ours to drop.
        if !settings.conflict_with(name, record) || previous.conflict_with(name, record) {
            continue;
        }
        dropped.extend(record.state.clone().map(|state| (name.clone(), state)));
        // If the formula is put back, the world is behind where commands had taken it.
        record.rewinds = record.rewinds.wrapping_add(1);
        record.amend(None);
    }
    state.note_removed_worlds(now);
    dropped
}
