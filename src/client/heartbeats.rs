//! Keeping server time from heartbeats alone, once round trips have shown how long they take to arrive.

use std::collections::VecDeque;

use crate::clock::{ClockSample, DriftFit, Monotonic, Span, UnixTime};

/// About half an hour of them. Over longer, a device's drift changes with its temperature.
const MAX_KEPT: usize = 64;
/// A plan that arrives within this of when it should is on time.
const TOLERANCE: Span = Span::millis(25);
/// After this many late heartbeats in a row, the path may have become slower, or our clock may have gained.
const MAX_LATE: u32 = 10;

/// What a plan tells of server time, beside the plan before it.
#[derive(Clone, Copy)]
pub struct TimeNews {
    pub sent: UnixTime,
    /// How far the daemon has slewed its time between the two.
    pub slewed: Span,
    /// Whether they have the same revision.
    pub is_heartbeat: bool,
}

#[derive(Clone)]
pub struct Heartbeats {
    /// How long the quickest plans take to arrive.
    delay: Span,
    /// The server time at which each timely plan arrived, had it taken only that long. Oldest first.
    arrivals: VecDeque<ClockSample>,
    line: DriftFit,
    has_had_plan: bool,
    late_in_a_row: u32,
    is_contradicted: bool,
}

impl Heartbeats {
    pub fn new(estimate: ClockSample, delay: Span) -> Self {
        let line = DriftFit::level(estimate);
        Self { delay, arrivals: [estimate].into(), line, has_had_plan: false, late_in_a_row: 0, is_contradicted: false }
    }

    pub fn add(&mut self, TimeNews { sent, slewed, is_heartbeat }: TimeNews, now: Monotonic) {
        self.follow_slew(slewed);
        let arrival = ClockSample { at: now, time: sent + self.delay };
        let lateness = self.line.lateness_of(arrival);
        if lateness > TOLERANCE {
            // The news of a command goes to all at once and so is often late, which says nothing about the path.
            self.late_in_a_row = self.late_in_a_row.saturating_add(is_heartbeat.into());
            return;
        }
        self.late_in_a_row = 0;
        self.is_contradicted |= lateness < -TOLERANCE;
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
        self.is_contradicted || self.late_in_a_row >= MAX_LATE
    }

    fn follow_slew(&mut self, slewed: Span) {
        if !self.has_had_plan {
            self.has_had_plan = true;
            // The round trips may have seen any part of the slew before the first plan, so only new ones can tell.
            self.is_contradicted |= slewed.abs() > TOLERANCE;
        } else if slewed != Span::ZERO {
            self.arrivals.iter_mut().for_each(|arrival| arrival.time = arrival.time + slewed);
            self.fit_line();
        }
    }

    fn fit_line(&mut self) {
        self.line = DriftFit::fit(&self.arrivals).unwrap_or(self.line);
    }
}
