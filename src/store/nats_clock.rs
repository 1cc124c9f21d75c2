//! NATS's wall clock, as read from the stamps on our own writes.
//!
//! Shared times are dated by it, so the replicas' own wall clocks do not matter.

use std::collections::VecDeque;

use crate::clock::{ClockSample, Monotonic, Span, UnixTime};

const MAX_PROBES: usize = 8;
/// Drift and the skew between NATS's nodes should stay below this, so a larger difference is a step.
const STEP_THRESHOLD: Span = Span::millis(50);

/// A write was stamped at some instant between its sending and its acknowledgement.
#[derive(Clone, Copy)]
pub struct ClockProbe {
    pub sent: Monotonic,
    pub stamp: UnixTime,
    pub acknowledged: Monotonic,
}

impl ClockProbe {
    /// What NATS's clock reads at `now`, if the write was stamped at the instant it was sent.
    fn latest_time_at(self, now: Monotonic) -> UnixTime {
        ClockSample { at: self.sent, time: self.stamp }.time_at(now)
    }
}

#[derive(Default)]
pub struct NatsClock {
    probes: VecDeque<ClockProbe>,
    /// Whether it has stepped since the stored record was last known to be dated by it.
    pub stepped: bool,
}

impl NatsClock {
    /// Returns its reading at the probe's acknowledgement.
    pub fn observe(&mut self, probe: ClockProbe) -> ClockSample {
        let now = probe.acknowledged;
        if self.shows_step(probe) {
            self.probes.clear();
            self.stepped = true;
        }
        self.probes.truncate(MAX_PROBES - 1);
        self.probes.push_front(probe);
        ClockSample { at: now, time: self.time_at(now).unwrap_or(probe.latest_time_at(now)) }
    }

    /// Whether the earlier probes cannot explain this one's stamp.
    fn shows_step(&self, probe: ClockProbe) -> bool {
        let now = probe.acknowledged;
        let Some(expected) = self.time_at(now) else { return false };
        let earliest = probe.stamp - STEP_THRESHOLD;
        let latest = probe.latest_time_at(now) + STEP_THRESHOLD + self.max_error();
        expected < earliest || expected > latest
    }

    /// A write is stamped before it is copied to the other nodes, so the stamp is nearer to the sending than to the
    /// acknowledgement. The probe that reached NATS fastest gives the lowest reading, which is the most accurate.
    fn time_at(&self, now: Monotonic) -> Option<UnixTime> {
        self.probes.iter().map(|probe| probe.latest_time_at(now)).min()
    }

    /// How far ahead the estimate may be.
    fn max_error(&self) -> Span {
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
            clock.observe(ClockProbe { sent, stamp: truth.time_at(stamped), acknowledged: stamped + Span::millis(5) });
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
