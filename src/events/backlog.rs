//! The edges between a consumer's position and the present.

use std::collections::VecDeque;

use super::cursor::Position;
use super::present::EventSnapshot;
use crate::clock::{Edge, GameTime};

/// A search looks at each event on each day, and working out a day's date costs as much as this many looks.
const LOOKS_PER_DATE: i64 = 10;
/// These take some tenths of a second.
const MAX_LOOKS: i64 = 12_000_000;
/// These take some tenths of a millisecond.
const MAX_QUICK_LOOKS: i64 = 10_000;
/// Finding one edge means working out its whole day, so a few more are kept.
const EDGES_FOUND_AT_ONCE: usize = 32;

/// The next few edges of a consumer that is behind. It is empty once that has caught up.
#[derive(Default)]
pub struct Backlog(VecDeque<Edge>);

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the first edge from `position` on, if it is due. The next call must be for the position after that.
    pub fn take_next(&mut self, position: Position, present: &EventSnapshot) -> Option<Edge> {
        let interval = &present.interval;
        // Late news of a pause may have settled time back since these were found.
        self.0.retain(|edge| edge.time() < interval.times.start);
        if self.is_empty() {
            self.0 = edges_between(position, interval.times.start, present).take(EDGES_FOUND_AT_ONCE).collect();
        }
        if let Some(edge) = self.0.pop_front() {
            return Some(edge);
        }
        if position.time > interval.times.start {
            return None;
        }
        let sent = if position.time == interval.times.start { position.rank } else { 0 };
        interval.edges.get(sent).copied()
    }
}

/// Whether more than `limit` edges lie from `from` on and before `to`, or too many days for a search to tell.
pub fn has_more_edges_than(limit: usize, from: Position, to: GameTime, present: &EventSnapshot) -> bool {
    looks_needed(to.day() - from.time.day(), present) > MAX_LOOKS
        || edges_between(from, to, present).nth(limit).is_some()
}

/// Whether a search between `position` and the present, in either direction, may take long.
pub fn is_far(position: Position, present: &EventSnapshot) -> bool {
    looks_needed((present.game.day() - position.time.day()).abs(), present) > MAX_QUICK_LOOKS
}

fn looks_needed(days: i64, present: &EventSnapshot) -> i64 {
    match present.schedule().all().len() as i64 {
        0 => 0,
        events => days.saturating_mul(events + LOOKS_PER_DATE),
    }
}

fn edges_between(from: Position, to: GameTime, present: &EventSnapshot) -> impl Iterator<Item = Edge> {
    let schedule = present.schedule();
    let may_have_any = from.time < to && !schedule.all().is_empty();
    may_have_any.then(|| schedule.edges_in(from.time..to)).into_iter().flatten().skip(from.rank)
}
