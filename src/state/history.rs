//! The history: what has moved each world, when, and at whose request.
//!
//! A command belongs to one world, so its entry is in that world's record and reaches every replica with it. A step
//! of server time, a change of bias or a reload is an *adjustment*. It may move all worlds, and each replica sees it
//! for itself, so its entry is kept once and is not shared.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::timebase::Timebase;
use super::{Records, Settings};
use crate::clock::{Bias, GameTime, Monotonic, Span, UnixTime};
use crate::format::write_span;

const MAX_COMMANDS: usize = 256;
const MAX_ADJUSTMENTS: usize = 64;
const MAX_WORLDS_IN_AN_ADJUSTMENT: usize = 32;
const MAX_EARLIER_TIMEBASES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HistoryEntry {
    pub server_time: UnixTime,
    /// The wall clock. It puts entries in order where server time has stepped back between them.
    pub logged_at: UnixTime,
    pub attribution: Attribution,
    /// What was done, in words.
    pub command: String,
    /// The command's digest, or 0 for an adjustment.
    pub digest: u64,
    /// The world's time before and after, if that is known.
    pub game_times: Option<[GameTime; 2]>,
}

/// Who gave a command, and why. Each may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attribution {
    pub caller: String,
    pub request_id: String,
    pub reason: String,
}

/// One world's last commands, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLog(pub(super) Arc<VecDeque<HistoryEntry>>);

impl CommandLog {
    pub fn entries(&self) -> &VecDeque<HistoryEntry> {
        &self.0
    }

    pub(super) fn find(&self, request_id: &str) -> Option<&HistoryEntry> {
        self.0.iter().rfind(|entry| entry.attribution.request_id == request_id).filter(|_| !request_id.is_empty())
    }

    pub(super) fn push(&mut self, mut entry: HistoryEntry) {
        // The last entry may be from a replica whose wall clock is ahead of ours.
        if let Some(last) = self.0.back() {
            entry.logged_at = entry.logged_at.max(last.logged_at + Span(1));
        }
        push_within(MAX_COMMANDS, Arc::make_mut(&mut self.0), entry);
    }

    /// Makes the log smaller, for a store with little room. Returns false if only the newest entry was left.
    pub fn drop_oldest_quarter(&mut self) -> bool {
        let count = self.0.len().saturating_sub(1).div_ceil(4);
        Arc::make_mut(&mut self.0).drain(..count);
        count > 0
    }
}

/// The adjustments that this replica has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Adjustments {
    /// The last that moved any world, oldest first.
    pub(super) recent: VecDeque<Adjustment>,
    /// The id of the timebase before each of the last steps and changes of bias, oldest first. Cursors name these ids.
    pub(super) earlier_timebases: VecDeque<u64>,
    /// For each world with events, how many of those steps came after the last that took it back.
    pub(super) steps_since_rewind: BTreeMap<String, usize>,
}

/// A step of server time, a change of bias or a reload. It keeps only the first worlds that it touched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjustment {
    pub entry: HistoryEntry,
    /// The game times of the worlds that it moved, before and after.
    pub moves: BTreeMap<String, [GameTime; 2]>,
    pub moved_more: bool,
    /// The ids of the holds that a reload dropped, by world.
    pub dropped_holds: BTreeMap<String, Vec<u64>>,
    /// The worlds whose move by this reload has since been put right, or was the putting right.
    pub undone: BTreeSet<String>,
}

impl Adjustment {
    /// The `command` in the entry of a reload.
    pub(super) const RELOAD: &str = "reload";

    fn is_reload(&self) -> bool {
        self.entry.command == Self::RELOAD
    }

    pub(super) fn new(
        entry: HistoryEntry,
        moves: &[(&str, [GameTime; 2])],
        dropped_holds: Vec<(String, Vec<u64>)>,
    ) -> Self {
        Self {
            entry,
            moves: moves
                .iter()
                .take(MAX_WORLDS_IN_AN_ADJUSTMENT)
                .map(|&(world, times)| (world.into(), times))
                .collect(),
            moved_more: moves.len() > MAX_WORLDS_IN_AN_ADJUSTMENT,
            dropped_holds: dropped_holds.into_iter().take(MAX_WORLDS_IN_AN_ADJUSTMENT).collect(),
            undone: BTreeSet::new(),
        }
    }
}

impl Adjustments {
    /// Whether a step has taken `world` back since the timebase had this id. `None` if it is no earlier timebase's.
    pub fn has_rewound_since(&self, timebase_id: u64, world: &str) -> Option<bool> {
        let later_steps = self.earlier_timebases.iter().rev().position(|&id| id == timebase_id)?;
        Some(self.steps_since_rewind.get(world).is_some_and(|&steps| steps <= later_steps))
    }

    /// Oldest first.
    pub fn reloads(&self) -> impl Iterator<Item = &Adjustment> {
        self.recent.iter().filter(|adjustment| adjustment.is_reload())
    }

    /// Marks each reload that `settings` undo for a world, and with it that world's later reloads. Returns whether
    /// there was any. A reload is undone if the world's formula gives the time that the world had just before it.
    pub(super) fn mark_undone_reloads(&mut self, settings: &Settings, reported_bias: Bias) -> bool {
        let mut put_right = BTreeSet::new();
        for reload in self.recent.iter_mut().filter(|adjustment| adjustment.is_reload()) {
            for (world, [from, _]) in &reload.moves {
                let formula = settings.worlds.get(world).map(|settings| settings.formula.leg(reported_bias));
                let is_undone = formula.is_some_and(|formula| formula.game_at(reload.entry.server_time) == *from);
                if (is_undone || put_right.contains(world)) && reload.undone.insert(world.clone()) {
                    put_right.insert(world.clone());
                }
            }
        }
        !put_right.is_empty()
    }

    pub(super) fn push(&mut self, adjustment: Adjustment) {
        push_within(MAX_ADJUSTMENTS, &mut self.recent, adjustment);
    }

    pub(super) fn note_step<'a>(&mut self, earlier_timebase: u64, rewound: impl IntoIterator<Item = &'a str>) {
        push_within(MAX_EARLIER_TIMEBASES, &mut self.earlier_timebases, earlier_timebase);
        self.steps_since_rewind.retain(|_, steps| *steps < MAX_EARLIER_TIMEBASES);
        self.steps_since_rewind.values_mut().for_each(|steps| *steps += 1);
        self.steps_since_rewind.extend(rewound.into_iter().map(|world| (world.to_owned(), 0)));
    }
}

pub(super) fn list<'a>(
    records: &Records,
    adjustments: &Adjustments,
    worlds: &[&'a str],
    count: usize,
) -> Vec<(&'a str, HistoryEntry)> {
    let mut listed = Vec::new();
    for &world in worlds {
        let commands = records.get(world).into_iter().flat_map(|record| record.commands.entries());
        listed.extend(commands.map(|entry| (world, entry, entry.game_times)));
        for Adjustment { entry, moves, moved_more, .. } in &adjustments.recent {
            // A world that has no times here may not have moved, so that is listed only if it is asked for by name.
            if moves.contains_key(world) || (*moved_more && worlds.len() == 1) {
                listed.push((world, entry, moves.get(world).copied()));
            }
        }
    }
    listed.sort_by_key(|(_, entry, _)| Reverse(entry.logged_at));
    let newest = listed.into_iter().take(count);
    newest.map(|(world, entry, game_times)| (world, HistoryEntry { game_times, ..entry.clone() })).collect()
}

pub(super) fn describe_step(before: &Timebase, after: &Timebase, now: Monotonic) -> String {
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

fn push_within<T>(limit: usize, list: &mut VecDeque<T>, newest: T) {
    list.push_back(newest);
    list.drain(..list.len().saturating_sub(limit));
}
