//! Measuring server time by a series of round trips.

use std::collections::VecDeque;

use super::bounds::Bounds;
use super::heartbeats::Heartbeats;
use crate::clock::{ClockSample, Monotonic, Span, UnixTime};

/// A series ends when half of the last this many were quick.
const COUNT: usize = 12;
const GAP: Span = Span::SECOND;
/// One that takes this much longer than the bounds are wide has met congestion. The bounds may then be lopsided, so
/// the series goes on, and each such one doubles the gap.
const MAX_JITTER: Span = Span::millis(50);
const LONGEST_GAP: Span = Span::seconds(30);

#[derive(Clone)]
pub struct RoundTrips {
    bounds: Bounds,
    /// How long the latest took, oldest first.
    durations: VecDeque<Span>,
    /// How long the next can wait.
    pub gap: Span,
    /// The estimate from before this series. It is likely better than that of the first few round trips.
    earlier: Option<ClockSample>,
}

impl RoundTrips {
    pub fn starting_with(first: Bounds, earlier: Option<ClockSample>) -> Self {
        Self { bounds: first, durations: [first.width()].into(), gap: GAP, earlier }
    }

    pub fn add(&mut self, fresh: Bounds) {
        let Some(bounds) = self.bounds.narrowed_by(fresh) else {
            *self = Self::starting_with(fresh, None);
            return;
        };
        self.bounds = bounds;
        self.gap = if self.is_quick(fresh.width()) { GAP } else { LONGEST_GAP.min(self.gap * 2) };
        self.durations.push_back(fresh.width());
        if self.durations.len() > COUNT {
            self.durations.pop_front();
            self.earlier = None;
        }
    }

    /// Takes in a plan that was sent at the server time `sent`. `None` if it contradicts the round trips.
    pub fn raised_to(self, sent: UnixTime, now: Monotonic) -> Option<Self> {
        Some(Self { bounds: self.bounds.raised_to(sent, now)?, ..self })
    }

    pub fn estimate(&self) -> ClockSample {
        self.earlier.filter(|&earlier| self.bounds.contain(earlier)).unwrap_or(self.bounds.middle())
    }

    /// What goes on from here, if the series is over.
    pub fn finished(&self) -> Option<Heartbeats> {
        let quick = self.durations.iter().filter(|&&duration| self.is_quick(duration)).count();
        let is_over = self.durations.len() == COUNT && quick >= COUNT / 2;
        is_over.then(|| Heartbeats::new(self.bounds.middle(), self.bounds.width() / 2))
    }

    fn is_quick(&self, duration: Span) -> bool {
        duration - self.bounds.width() <= MAX_JITTER
    }
}
