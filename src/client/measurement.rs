//! A follower's estimate of server time: first from a series of round trips, and then from heartbeats with no call.

use super::bounds::Bounds;
use super::heartbeats::{Heartbeats, TimeNews};
use super::round_trips::RoundTrips;
use crate::clock::{ClockSample, Monotonic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextRoundTrip {
    Now,
    /// After the last one.
    Within(Span),
    NotNeeded,
}

#[derive(Clone)]
pub enum Measurement {
    RoundTrips(RoundTrips),
    Heartbeats(Heartbeats),
}

impl Measurement {
    pub fn starting_with(round_trip: Bounds) -> Self {
        Self::RoundTrips(RoundTrips::starting_with(round_trip, None))
    }

    /// One that was not part of a series begins another, since it may have come over a new connection.
    pub fn with_round_trip(self, round_trip: Bounds, now: Monotonic) -> Self {
        match self {
            Self::RoundTrips(mut series) => {
                series.add(round_trip);
                series.finished().map_or(Self::RoundTrips(series), Self::Heartbeats)
            }
            Self::Heartbeats(heartbeats) => {
                Self::RoundTrips(RoundTrips::starting_with(round_trip, Some(heartbeats.estimate(now))))
            }
        }
    }

    /// `None` if the plan contradicts it. Otherwise the estimate is no earlier than the plan, so that it does not lie
    /// just before a command that the plan tells of.
    pub fn with_plan(self, news: TimeNews, now: Monotonic) -> Option<Self> {
        match self {
            Self::RoundTrips(series) => series.raised_to(news.sent, now).map(Self::RoundTrips),
            Self::Heartbeats(mut heartbeats) => {
                heartbeats.add(news, now);
                Some(Self::Heartbeats(heartbeats))
            }
        }
    }

    pub fn estimate(&self, now: Monotonic) -> ClockSample {
        match self {
            Self::RoundTrips(series) => series.estimate(),
            Self::Heartbeats(heartbeats) => heartbeats.estimate(now),
        }
    }

    pub fn next_round_trip(&self) -> NextRoundTrip {
        match self {
            Self::RoundTrips(series) => NextRoundTrip::Within(series.gap),
            Self::Heartbeats(heartbeats) if heartbeats.are_in_doubt() => NextRoundTrip::Now,
            Self::Heartbeats(_) => NextRoundTrip::NotNeeded,
        }
    }
}
