//! The history: what has moved each world, when, and at whose request.
//!
//! A command or an edit belongs to one world, so its entry is in that world's record and reaches every replica with it.
//! A step of server time or a change of bias is an *adjustment*. It may move all worlds, and each replica sees it for
//! itself, so its entry is kept once and is not shared.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use imbl::OrdMap;

use super::WorldRecord;
use super::timebase::Timebase;
use crate::clock::{GameTime, Monotonic, Span, UnixTime, stable_hash_text};
use crate::format::write_span;

/// How many commands and edits a world remembers, and how many past courses.
pub const LOG_LENGTH: u64 = 256;
/// Stands for all created worlds, where a step is noted by world.
pub const CREATED_WORLDS: &str = "*";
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
    /// The command's digest, or 0 for an edit or an adjustment.
    pub digest: u64,
    /// The command had nothing to do.
    pub was_idle: bool,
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

/// The last entries of a list that only grows. A clone is cheap, and so is finding what differs between two.
#[derive(Debug, PartialEq, Eq)]
pub struct Log<T> {
    /// By number, from 0. Each has its tag beside it, so that a search need not visit the entries.
    pub(super) entries: OrdMap<u64, (u64, Arc<T>)>,
    /// How many there have ever been.
    pub(super) count: u64,
}

/// An entry of a log.
pub trait Tagged {
    /// A hash of what it is searched by, if it is.
    fn tag(&self) -> u64 {
        0
    }
}

impl Tagged for HistoryEntry {
    fn tag(&self) -> u64 {
        stable_hash_text(&self.attribution.request_id)
    }
}

impl<T: Tagged> Log<T> {
    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.entries.values().map(|(_, entry)| &**entry)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn has_dropped_any(&self) -> bool {
        self.count > self.entries.len() as u64
    }

    pub(super) fn push(&mut self, entry: T) {
        if let Some(oldest) = self.count.checked_sub(LOG_LENGTH) {
            self.entries.remove(&oldest);
        }
        self.put(self.count, entry);
        self.count = self.count.saturating_add(1);
    }

    pub(super) fn put(&mut self, number: u64, entry: T) {
        self.entries.insert(number, (entry.tag(), Arc::new(entry)));
    }

    /// Takes back each entry after the first `count`.
    pub(super) fn truncate(&mut self, count: u64) {
        self.entries = self.entries.split(&count).0;
        self.count = self.count.min(count);
    }

    /// Returns false if only the newest entry was left.
    pub(super) fn drop_oldest_quarter(&mut self) -> bool {
        let count = self.entries.len().saturating_sub(1).div_ceil(4);
        self.entries = self.entries.skip(count);
        count > 0
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { entries: OrdMap::new(), count: 0 }
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), count: self.count }
    }
}

impl Log<HistoryEntry> {
    pub(super) fn find(&self, request_id: &str) -> Option<&HistoryEntry> {
        let wanted = (!request_id.is_empty()).then(|| stable_hash_text(request_id))?;
        let candidates = self.entries.values().filter(|(tag, _)| *tag == wanted);
        candidates.map(|(_, entry)| &**entry).find(|entry| entry.attribution.request_id == request_id)
    }

    pub(super) fn add(&mut self, mut entry: HistoryEntry) {
        // The last entry may be from a replica whose wall clock is ahead of ours.
        if let Some(last) = self.iter().next_back() {
            entry.logged_at = entry.logged_at.max(last.logged_at + Span(1));
        }
        self.push(entry);
    }

    /// The last entries that changed something and that `other` lacks, though it would still have room for them.
    pub(super) fn missing_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a HistoryEntry> {
        let is_full = other.has_dropped_any() || other.count == LOG_LENGTH;
        let reaches_back_to = other.iter().next().filter(|_| is_full).map(|oldest| oldest.logged_at);
        let is_missing = move |ours: &&HistoryEntry| {
            Some(ours.logged_at) >= reaches_back_to && !other.iter().rev().any(|theirs| theirs == *ours)
        };
        self.iter().rev().take_while(is_missing).filter(|entry| !entry.was_idle)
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

/// A step of server time or a change of bias. It keeps only the first worlds that it moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjustment {
    pub entry: HistoryEntry,
    /// The game times of the worlds that it moved, before and after.
    pub moves: BTreeMap<String, [GameTime; 2]>,
    pub moved_more: bool,
}

impl Adjustment {
    pub(super) fn new(entry: HistoryEntry, moves: &[(&str, [GameTime; 2])], moved_created: bool) -> Self {
        let first = moves.iter().take(MAX_WORLDS_IN_AN_ADJUSTMENT).map(|&(world, times)| (world.into(), times));
        Self { entry, moves: first.collect(), moved_more: moved_created || moves.len() > MAX_WORLDS_IN_AN_ADJUSTMENT }
    }
}

impl Adjustments {
    /// Whether a step has taken `world` back since the timebase had this id. `None` if it is no earlier timebase's.
    pub fn has_rewound_since(&self, timebase_id: u64, world: &str) -> Option<bool> {
        let later_steps = self.earlier_timebases.iter().rev().position(|&id| id == timebase_id)?;
        Some(self.steps_since_rewind.get(world).is_some_and(|&steps| steps <= later_steps))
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
    worlds: &[(&'a str, Arc<WorldRecord>)],
    adjustments: &Adjustments,
    count: usize,
) -> Vec<(&'a str, HistoryEntry)> {
    let mut listed = Vec::new();
    for &(world, ref record) in worlds {
        listed.extend(record.history.iter().map(|entry| (world, entry, entry.game_times)));
        let born_at = record.created.as_ref().and(record.history.iter().next()).map(|first| first.logged_at);
        for Adjustment { entry, moves, moved_more, .. } in &adjustments.recent {
            // A world that has no times here may not have moved, so that is listed only if it is asked for by name.
            let may_have_moved = *moved_more && worlds.len() == 1 && born_at < Some(entry.logged_at);
            if moves.contains_key(world) || (may_have_moved && !record.has_ended()) {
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

pub(super) fn push_within<T>(limit: usize, list: &mut VecDeque<T>, newest: T) {
    list.push_back(newest);
    list.drain(..list.len().saturating_sub(limit));
}
