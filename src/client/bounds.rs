//! Server time from round trips.
//!
//! The daemon read its clock somewhere between our asking and its answer, so each round trip bounds server time
//! from both sides. The bounds of many are intersected, and the middle is the estimate.

use crate::clock::{ClockSample, Monotonic, Span, UnixTime};

/// Two clocks may part by one part in this many: 200 ppm.
const DRIFT: i128 = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    at: Monotonic,
    earliest: UnixTime,
    latest: UnixTime,
}

impl Bounds {
    pub fn of_round_trip(sent: Monotonic, server_time: UnixTime, received: Monotonic) -> Self {
        Self { at: received, earliest: server_time, latest: server_time + (received - sent) }
    }

    fn aged_to(self, at: Monotonic) -> Self {
        let age = at - self.at;
        Self { at, earliest: self.earliest + age - age / DRIFT, latest: self.latest + age + age / DRIFT }
    }

    /// `None` if the two contradict each other: the daemon has corrected its time.
    pub fn narrowed_by(self, newer: Self) -> Option<Self> {
        let older = self.aged_to(newer.at);
        let (earliest, latest) = (older.earliest.max(newer.earliest), older.latest.min(newer.latest));
        (earliest <= latest).then_some(Self { at: newer.at, earliest, latest })
    }

    /// Whether a clock that we received at `at` can have been made by then.
    pub fn allow(self, server_time: UnixTime, at: Monotonic) -> bool {
        server_time <= self.aged_to(at).latest
    }

    pub fn estimate(self) -> ClockSample {
        ClockSample { at: self.at, time: self.earliest + self.width() / 2 }
    }

    fn width(self) -> Span {
        self.latest - self.earliest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Server time is the monotonic clock plus `offset_ms`.
    fn round_trip(sent_ms: i64, there_ms: i64, back_ms: i64, offset_ms: i64) -> Bounds {
        let at = |ms| Monotonic(0) + Span::millis(ms);
        let server_time = UnixTime(0) + Span::millis(sent_ms + there_ms + offset_ms);
        Bounds::of_round_trip(at(sent_ms), server_time, at(sent_ms + there_ms + back_ms))
    }

    #[test]
    fn two_lopsided_round_trips_pin_the_time_down() {
        let estimate = round_trip(0, 300, 1, 60_000).narrowed_by(round_trip(400, 1, 200, 60_000)).unwrap().estimate();
        assert!((estimate.time_at(Monotonic(0)) - UnixTime::from_seconds(60)).abs() < Span(100_000));
    }

    #[test]
    fn a_correction_contradicts_the_old_bounds() {
        assert_eq!(round_trip(0, 1, 1, 0).narrowed_by(round_trip(1_000, 1, 1, -50)), None);
    }
}
