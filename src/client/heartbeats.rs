//! Keeping server time from heartbeats alone, once round trips have shown how long they take to arrive.

use std::collections::VecDeque;

use crate::clock::{ClockSample, Line, Monotonic, Span};
use crate::proto::PlanTime;

/// About half an hour of them. Over longer, a device's drift changes with its temperature.
const MAX_KEPT: usize = 64;
/// A plan that arrives within this of when it should is on time.
const TOLERANCE: Span = Span::millis(25);
/// After this many late heartbeats in a row, the path may have become slower, or our clock may have gained.
const MAX_LATE: u32 = 10;

#[derive(Clone)]
pub struct Heartbeats {
    /// How long the quickest plans take to arrive.
    delay: Span,
    /// The server time at which each timely plan arrived, had it taken only that long. Oldest first.
    arrivals: VecDeque<ClockSample>,
    line: Line,
    /// That of the last plan.
    slew: Option<Span>,
    late_in_a_row: u32,
    has_been_early: bool,
}

impl Heartbeats {
    pub fn new(estimate: ClockSample, delay: Span) -> Self {
        let line = Line::level(estimate);
        Self { delay, arrivals: [estimate].into(), line, slew: None, late_in_a_row: 0, has_been_early: false }
    }

    /// The news of a command goes to all at once and so is often late, which says nothing about the path.
    pub fn add(&mut self, PlanTime { sent, slew }: PlanTime, is_heartbeat: bool, now: Monotonic) {
        self.follow_slew(slew);
        let arrival = ClockSample { at: now, time: sent + self.delay };
        let lateness = self.line.lateness_of(arrival);
        if lateness > TOLERANCE {
            self.late_in_a_row = self.late_in_a_row.saturating_add(is_heartbeat.into());
            return;
        }
        self.late_in_a_row = 0;
        self.has_been_early |= lateness < -TOLERANCE;
        if self.arrivals.len() == MAX_KEPT {
            self.arrivals.pop_front();
        }
        self.arrivals.push_back(arrival);
        self.fit_line();
    }

    pub fn estimate(&self, now: Monotonic) -> ClockSample {
        ClockSample { at: now, time: self.line.time_at(now) }
    }

    /// Whether only round trips can tell a change of the path from one of the clock.
    pub fn are_in_doubt(&self) -> bool {
        self.has_been_early || self.late_in_a_row >= MAX_LATE
    }

    /// The round trips may have seen any part of the slew before the first plan, so that one moves nothing.
    fn follow_slew(&mut self, slew: Span) {
        let moved = self.slew.replace(slew).map_or(Span::ZERO, |earlier| slew - earlier);
        if moved != Span::ZERO {
            self.arrivals.iter_mut().for_each(|arrival| arrival.time = arrival.time + moved);
            self.fit_line();
        }
    }

    fn fit_line(&mut self) {
        self.line = Line::fit(&self.arrivals).unwrap_or(self.line);
    }
}
