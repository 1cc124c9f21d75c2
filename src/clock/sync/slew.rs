//! A clock that absorbs a correction gradually.

use crate::clock::time::{ClockSample, Monotonic, Span, UnixTime};

/// The clock runs fast or slow by one part in this many: 5%.
const SLEW_DIVISOR: i128 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slew {
    pub origin: ClockSample,
    /// What was left to absorb at the origin.
    pub correction: Span,
}

impl Slew {
    pub fn settled(origin: ClockSample) -> Self {
        Self { origin, correction: Span::ZERO }
    }

    /// The time to show.
    pub fn time_at(&self, at: Monotonic) -> UnixTime {
        let max_absorbed = (at - self.origin.at).max(Span::ZERO) / SLEW_DIVISOR;
        self.origin.time_at(at) + self.correction.clamp(-max_absorbed, max_absorbed)
    }

    /// The time that is being approached.
    pub fn target_at(&self, at: Monotonic) -> UnixTime {
        self.origin.time_at(at) + self.correction
    }

    /// Continues from what is shown at `target.at`, towards `target`.
    pub fn towards(&self, target: ClockSample) -> Self {
        let origin = ClockSample { at: target.at, time: self.time_at(target.at) };
        Self { origin, correction: target.time - origin.time }
    }

    /// Whether this one starts at the time that `earlier` showed then.
    pub fn continues(&self, earlier: &Self) -> bool {
        earlier.time_at(self.origin.at) == self.origin.time
    }

    /// A wait after which the clock has not passed `time`, whatever corrections come meanwhile.
    pub fn wait_for(&self, time: UnixTime, now: Monotonic) -> Span {
        let ahead = time - self.time_at(now);
        // A clock that runs fast throughout gains this much during the wait.
        let gain = ahead / (SLEW_DIVISOR + 1);
        ahead - gain
    }
}
