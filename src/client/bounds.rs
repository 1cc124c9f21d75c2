//! Server time from round trips.
//!
//! The daemon read its clock somewhere between our asking and its answer, so each round trip bounds server time
//! from both sides. The bounds of many are intersected, and the middle is the estimate.

use crate::clock::{ClockSample, Monotonic, Span, UnixTime, max_drift_in};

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
        let drift = max_drift_in(age);
        Self { at, earliest: self.earliest + age - drift, latest: self.latest + age + drift }
    }

    /// `None` if the two contradict each other: the daemon has corrected its time.
    pub fn narrowed_by(self, newer: Self) -> Option<Self> {
        let older = self.aged_to(newer.at);
        let earliest = older.earliest.max(newer.earliest);
        let latest = older.latest.min(newer.latest);
        (earliest <= latest).then_some(Self { at: newer.at, earliest, latest })
    }

    /// Takes in that server time was at least `earliest` by `at`. `None` if these bounds say that it cannot have been.
    pub fn raised_to(self, earliest: UnixTime, at: Monotonic) -> Option<Self> {
        self.narrowed_by(Self { at, earliest, latest: UnixTime::END })
    }

    pub fn width(self) -> Span {
        self.latest - self.earliest
    }

    pub fn contain(self, estimate: ClockSample) -> bool {
        (self.earliest..=self.latest).contains(&estimate.time_at(self.at))
    }

    pub fn middle(self) -> ClockSample {
        ClockSample { at: self.at, time: self.earliest + self.width() / 2 }
    }
}
