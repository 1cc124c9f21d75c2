//! A feed's subscribers, in groups that get their heartbeats together.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::StreamKind;
use super::broadcast::{Receiver, Sender};
use super::feed::{Renderer, Rendering};
use crate::clock::{Monotonic, Span};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// Timers fire late, so a heartbeat is due this much early.
const TIMER_SLACK: Span = Span::millis(2);
/// Followers keep time by their heartbeats, and this many can be sent within a millisecond or two of their rendering.
const MAX_FOLLOWERS_IN_A_GROUP: usize = 128;
/// Multiples of this spread groups' heartbeats evenly over an interval, however many groups there are.
const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

pub struct Groups<R: Renderer> {
    by_id: BTreeMap<GroupId, Group<R>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId {
    interval: Span,
    /// This tells apart the groups that have one interval.
    number: u32,
}

struct Group<R: Renderer> {
    renderings: Sender<Rendering<R>>,
    heartbeat_due: Monotonic,
}

pub struct Membership<R: Renderer> {
    pub group: GroupId,
    /// It holds only the newest rendering, so a slow reader skips the rest.
    pub renderings: Receiver<Rendering<R>>,
}

impl<R: Renderer> Groups<R> {
    pub fn new() -> Self {
        Self { by_id: BTreeMap::new() }
    }

    /// Returns `None` if no group with that interval has room.
    pub fn join(&mut self, interval: Span) -> Option<Membership<R>> {
        let size = if R::KIND == StreamKind::Plans { MAX_FOLLOWERS_IN_A_GROUP } else { usize::MAX };
        let (&id, group) = self.with_interval(interval).rfind(|(_, group)| group.renderings.receiver_count() < size)?;
        Some(Membership { group: id, renderings: group.renderings.subscribe() })
    }

    /// Joins a new group, which has seen `first`.
    pub fn add(&mut self, interval: Span, first: Arc<Rendering<R>>) -> Membership<R> {
        let number = self.with_interval(interval).next_back().map_or(0, |(last, _)| last.number.wrapping_add(1));
        let early_fraction = (f64::from(number) * INVERSE_GOLDEN_RATIO).fract();
        let heartbeat_due = first.rendered_at + interval - interval.scaled(early_fraction);
        let mut group = Group { renderings: Sender::new(first), heartbeat_due };
        let membership = Membership { group: GroupId { interval, number }, renderings: group.renderings.subscribe() };
        self.by_id.insert(membership.group, group);
        membership
    }

    /// Makes sure that a group's next heartbeat comes within its interval of `last_sent_at`.
    pub fn schedule_heartbeat(&mut self, id: GroupId, last_sent_at: Monotonic, now: Monotonic) -> Scheduled {
        let due = last_sent_at + id.interval;
        let Some(group) = self.by_id.get_mut(&id).filter(|_| due > now) else { return Scheduled::TooLate };
        if group.heartbeat_due <= due {
            return Scheduled::Already;
        }
        group.heartbeat_due = due;
        Scheduled::Earlier
    }

    /// A change goes to all, and a heartbeat to the groups for which one is due.
    pub fn send(&mut self, rendering: &Arc<Rendering<R>>) {
        let now = rendering.rendered_at;
        self.by_id.retain(|_, group| group.renderings.receiver_count() > 0);
        for (&GroupId { interval, .. }, group) in &mut self.by_id {
            let is_due = group.heartbeat_due <= now;
            if rendering.is_heartbeat && !is_due {
                continue;
            }
            group.renderings.send(rendering.clone());
            if R::KIND != StreamKind::Plans {
                group.heartbeat_due = now + interval;
            } else if is_due {
                // Each keeps its place in the interval, or a command or a stall would bring all groups into step.
                let overdue = now - group.heartbeat_due;
                group.heartbeat_due = now + interval - Span(overdue.0 % interval.0);
            }
        }
    }

    pub fn next_heartbeat(&self) -> Option<Monotonic> {
        self.by_id.values().map(|group| group.heartbeat_due).min()
    }

    fn with_interval(&mut self, interval: Span) -> impl DoubleEndedIterator<Item = (&GroupId, &mut Group<R>)> {
        self.by_id.range_mut(GroupId { interval, number: 0 }..=GroupId { interval, number: u32::MAX })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scheduled {
    Already,
    Earlier,
    TooLate,
}

/// Rounds the interval that a subscriber wants down to two significant digits, so that clients cannot make many groups.
pub fn group_interval(interval: Option<Duration>, heartbeat: Duration) -> Span {
    let Span(nanos) = interval.unwrap_or(heartbeat).max(SHORTEST_INTERVAL).min(heartbeat).into();
    let second_digit = 10_i128.pow(nanos.ilog10() - 1);
    Span(nanos - nanos % second_digit) - TIMER_SLACK
}
