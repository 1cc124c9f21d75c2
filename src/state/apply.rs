//! The one function that applies a request to the state.

use std::sync::Arc;

use super::command::{Command, Frozen};
use super::model::{LinkState, Settings, State, UnknownWorld};
use crate::clock::{ClockSample, Monotonic, Outcome, Report, StepTooLarge, UnixTime};

#[derive(Clone, Debug)]
pub enum Request {
    Report(Report),
    /// Forgets the reported time and bias.
    ResetSync,
    Command {
        world: String,
        command: Command,
    },
    /// Puts the config's settings in force, at a start or a reload.
    Configure(Arc<Settings>),
    /// Keeps up with the wall clock, while that stands in for server time.
    FollowHost,
    /// Drops the state of worlds that left the config long ago.
    ExpireRemovedWorlds,
    /// Puts that off, because another replica may still have those worlds.
    KeepRemovedWorlds,
    /// Notes whether NATS answers.
    Link {
        is_connected: bool,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    UnknownWorld(#[from] UnknownWorld),
    #[error(transparent)]
    Frozen(#[from] Frozen),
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
}

/// The state after `request`, which arrived when the host's clocks read `wall`.
pub fn apply(before: &State, request: &Request, wall: ClockSample) -> Result<Applied, Rejection> {
    let mut applied = Applied { state: before.clone(), outcome: None, dropped_overrides: Vec::new() };
    let state = &mut applied.state;
    match request {
        Request::Report(report) => applied.outcome = Some(take_report(state, report, wall.at)?),
        Request::ResetSync => reset_sync(state, wall),
        Request::Command { world, command } => run_command(state, world, *command, wall.at)?,
        Request::Configure(settings) => applied.dropped_overrides = configure(state, settings, wall.time),
        Request::FollowHost => state.timebase.follow_host(wall),
        Request::ExpireRemovedWorlds => state.expire_removed_worlds(wall.time),
        Request::KeepRemovedWorlds => state.keep_removed_worlds(wall.time),
        Request::Link { is_connected: true } => state.link_state = LinkState::InStep,
        Request::Link { is_connected: false } => state.link_state = LinkState::CutOff,
    }
    state.note_any_step(before);
    state.drop_finished_transitions(before, wall.at);
    Ok(applied)
}

fn take_report(state: &mut State, report: &Report, now: Monotonic) -> Result<Outcome, StepTooLarge> {
    let outcome = state.timebase.ingest(report, state.arrivals.at(now), state.settings.max_step)?;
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

fn run_command(state: &mut State, name: &str, command: Command, now: Monotonic) -> Result<(), Rejection> {
    let world = state.world(name)?;
    if let Some(changed) = command.run(&world, state.timebase.time_at(now))? {
        let record = Arc::make_mut(&mut state.worlds).entry(name.to_owned()).or_default();
        record.state = Some(changed);
        record.serial = record.serial.saturating_add(1);
    }
    Ok(())
}

/// Where the config changes a world's formula, it wins over commands. Returns the worlds that lost an override.
fn configure(state: &mut State, settings: &Arc<Settings>, now: UnixTime) -> Vec<String> {
    let previous = std::mem::replace(&mut state.settings, settings.clone());
    let mut dropped_overrides = Vec::new();
    for (name, record) in Arc::make_mut(&mut state.worlds) {
        // A state that conflicted already is that of a replica with other settings, so it is not ours to drop.
        if !settings.conflict_with(name, record) || previous.conflict_with(name, record) {
            continue;
        }
        if record.state.as_ref().is_some_and(|world| world.overridden.is_some()) {
            dropped_overrides.push(name.clone());
        }
        record.amend(None);
    }
    state.note_removed_worlds(now);
    dropped_overrides
}
