//! What has moved worlds without a command: steps of server time, changes of bias, and reloads.
//!
//! These stay with the replica that saw them, since each follows from state that is shared already.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::history::Entry;
use super::model::State;
use super::step_log::StepLog;
use crate::clock::{ClockSample, GameTime, Monotonic, Span, Timebase, default_first};
use crate::format::write_span;

const MAX_ADJUSTMENTS: usize = 64;
const MAX_WORLDS_IN_AN_ADJUSTMENT: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Adjustments {
    /// Oldest first.
    pub recent: VecDeque<Adjustment>,
    pub steps: StepLog,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjustment {
    pub entry: Entry,
    /// The game times of the first worlds that it moved, before and after.
    pub moves: BTreeMap<String, [GameTime; 2]>,
    pub moved_more: bool,
}

/// A world, and its game times before and after.
type Move<'a> = (&'a str, [GameTime; 2]);

impl State {
    pub fn step_log(&self) -> &StepLog {
        &self.adjustments.steps
    }

    pub(super) fn note_any_step(&mut self, before: &Self, wall: ClockSample) {
        if !self.has_stepped_since(before) {
            return;
        }
        self.timebase_before_step = Some(before.timebase);
        let moves = self.moves_since(before, wall.at);
        let has_events = |world: &str| before.settings_of(world).is_ok_and(|settings| settings.has_events());
        let rewound = moves.iter().filter(|(world, [from, to])| to < from && has_events(world));
        Arc::make_mut(&mut self.adjustments).steps.push(before.timebase.id(), rewound.map(|&(world, _)| world));
        // A replica that is only catching up has shown no other time.
        if !self.is_starting() {
            self.record_adjustment(describe_step(&before.timebase, &self.timebase, wall.at), &moves, wall);
        }
    }

    pub(super) fn note_any_moves_by_reload(&mut self, before: &Self, wall: ClockSample) {
        if self.settings != before.settings {
            let moves = self.moves_since(before, wall.at);
            self.record_adjustment("reload".to_owned(), &moves, wall);
        }
    }

    /// Names `caller` in the adjustment that was made since `before`, if there is one.
    pub fn attribute_adjustment(&mut self, before: &Self, caller: &str) {
        if self.adjustments.recent.back() != before.adjustments.recent.back()
            && let Some(adjustment) = Arc::make_mut(&mut self.adjustments).recent.back_mut()
        {
            adjustment.entry.attribution.caller = caller.to_owned();
        }
    }

    fn moves_since<'a>(&self, before: &'a Self, now: Monotonic) -> Vec<Move<'a>> {
        let game_time =
            |state: &Self, name| Some(state.world(name).ok()?.timeline().game_at(state.timebase.time_at(now)));
        let names = default_first(&before.settings.worlds).map(|(name, _)| name);
        let times = names.filter_map(|name| Some((name, [game_time(before, name)?, game_time(self, name)?])));
        times.filter(|(_, [from, to])| from != to).collect()
    }

    fn record_adjustment(&mut self, command: String, moves: &[Move], wall: ClockSample) {
        if moves.is_empty() {
            return;
        }
        let first_moves = moves.iter().take(MAX_WORLDS_IN_AN_ADJUSTMENT);
        let adjustment = Adjustment {
            entry: Entry {
                server_time: self.timebase.time_at(wall.at),
                logged_at: wall.time,
                command,
                ..Entry::default()
            },
            moves: first_moves.map(|&(world, times)| (world.to_owned(), times)).collect(),
            moved_more: moves.len() > MAX_WORLDS_IN_AN_ADJUSTMENT,
        };
        let recent = &mut Arc::make_mut(&mut self.adjustments).recent;
        recent.push_back(adjustment);
        recent.drain(..recent.len().saturating_sub(MAX_ADJUSTMENTS));
    }
}

fn describe_step(before: &Timebase, after: &Timebase, now: Monotonic) -> String {
    let mut changes = Vec::new();
    if after.step_id() != before.step_id() {
        let step = after.time_at(now) - before.time_at(now);
        let direction = if step < Span::ZERO { "back" } else { "forward" };
        let in_whole_millis = Span::millis(1) * (step.abs() / Span::millis(1).0).0;
        changes.push(format!("step of server time, {direction} by {}", write_span(in_whole_millis)));
    }
    if after.bias() != before.bias() {
        changes.push(format!("change of bias, from {} to {}", before.bias().minutes(), after.bias().minutes()));
    }
    changes.join("; ")
}
