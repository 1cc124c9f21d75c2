//! NATS's wall clock, as read from the stamps on our own writes.
//!
//! Shared times are dated by it, so the replicas' own wall clocks do not matter.

use std::collections::VecDeque;

use crate::clock::{ClockSample, Monotonic, Span, UnixTime};

const REMEMBERED: usize = 8;
/// More than drift and the skew between NATS's nodes should explain.
const STEP: Span = Span::millis(50);

/// A write was stamped at some instant between its sending and its acknowledgement.
#[derive(Clone, Copy)]
pub struct Probe {
    pub sent: Monotonic,
    pub stamp: UnixTime,
    pub acknowledged: Monotonic,
}

#[derive(Default)]
pub struct NatsClock {
    probes: VecDeque<Probe>,
    /// Whether it has stepped since the stored record was last known to be dated by it.
    pub stepped: bool,
}

impl NatsClock {
    /// Returns its reading at the probe's acknowledgement.
    pub fn observe(&mut self, probe: Probe) -> ClockSample {
        let now = probe.acknowledged;
        let latest_possible = ClockSample { at: probe.sent, time: probe.stamp }.time_at(now);
        if self
            .time_at(now)
            .is_some_and(|expected| expected < probe.stamp - STEP || expected > latest_possible + STEP + self.slack())
        {
            self.probes.clear();
            self.stepped = true;
        }
        self.probes.truncate(REMEMBERED - 1);
        self.probes.push_front(probe);
        ClockSample { at: now, time: self.time_at(now).unwrap_or(latest_possible) }
    }

    /// A write is stamped before it is copied to the other nodes, so the way there is the short one. The probe
    /// that got there fastest is the closest.
    fn time_at(&self, now: Monotonic) -> Option<UnixTime> {
        self.probes.iter().map(|probe| ClockSample { at: probe.sent, time: probe.stamp }.time_at(now)).min()
    }

    /// How far ahead the estimate may be.
    fn slack(&self) -> Span {
        self.probes.iter().map(|probe| probe.acknowledged - probe.sent).min().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the error in the reading, and whether a step was seen.
    fn observe(clock: &mut NatsClock, second: i64, delay_ms: i64, offset: Span) -> (Span, bool) {
        let sent = Monotonic(0) + Span::seconds(second);
        let truth = ClockSample { at: Monotonic(0), time: UnixTime(0) + offset };
        let stamped = sent + Span::millis(delay_ms);
        let reading =
            clock.observe(Probe { sent, stamp: truth.time_at(stamped), acknowledged: stamped + Span::millis(5) });
        (reading.time - truth.time_at(reading.at), std::mem::take(&mut clock.stepped))
    }

    #[test]
    fn slow_probes_are_no_step_and_do_not_spoil_the_reading() {
        let mut clock = NatsClock::default();
        let seen = [(0, 400), (1, 1), (2, 900)].map(|(second, delay)| observe(&mut clock, second, delay, Span::HOUR));
        assert_eq!(seen, [400, 1, 1].map(|error| (Span::millis(error), false)));
    }

    #[test]
    fn a_step_either_way_is_seen_and_followed_at_once() {
        let mut clock = NatsClock::default();
        observe(&mut clock, 0, 1, Span::HOUR);
        assert_eq!(observe(&mut clock, 1, 1, Span::HOUR + Span::SECOND), (Span::millis(1), true));
        assert_eq!(observe(&mut clock, 2, 1, Span::HOUR), (Span::millis(1), true));
    }
}
