//! Another clock's time and drift, from messages that each told its time and then took a while to arrive.
//!
//! Each message is a lower bound, so that clock runs on a line above them all. The daemon fits such a line to the game
//! server's reports, and a follower to the daemon's heartbeats.

use std::collections::VecDeque;

use super::time::{ClockSample, Monotonic, Span, UnixTime};

/// Two clocks may part by one part in this many: 200 ppm.
const MAX_DRIFT_DIVISOR: i32 = 5_000;
/// The drifts that are tried reach that in this many steps, either way.
const DRIFT_STEPS: i32 = 50;
const DRIFT_STEP: f64 = 1.0 / (MAX_DRIFT_DIVISOR * DRIFT_STEPS) as f64;
/// Added to the mean lateness, so that a few bounds that happen to lie on one line do not settle the drift.
const LEAST_LATENESS: Span = Span(100_000);

/// How far two clocks may part in `span`.
pub fn max_drift_in(span: Span) -> Span {
    span / MAX_DRIFT_DIVISOR.into()
}

/// A clock that gains `drift` seconds in each of ours.
#[derive(Clone, Copy, Debug)]
pub struct DriftFit {
    origin: ClockSample,
    drift: f64,
}

impl DriftFit {
    pub fn level(origin: ClockSample) -> Self {
        Self { origin, drift: 0.0 }
    }

    pub fn time_at(self, at: Monotonic) -> UnixTime {
        self.origin.time_at(at) + (at - self.origin.at).scaled(self.drift)
    }

    /// How far `bound` lies below it.
    pub fn lateness_of(self, bound: ClockSample) -> Span {
        self.time_at(bound.at) - bound.time
    }

    /// Weighs each drift by how likely it makes the bounds, which come oldest first. `None` if there are none.
    ///
    /// The less lateness a drift needs to explain them, the likelier it is. For `n` bounds the likelihood goes as the
    /// mean lateness to the power of `1 - n`, whatever the network's scale, so nothing here needs tuning to it.
    pub fn fit(bounds: &VecDeque<ClockSample>) -> Option<Self> {
        let newest = *bounds.back()?;
        let points: Vec<_> = bounds.iter().map(|&bound| Point::of(bound, newest)).collect();
        let hull = upper_hull(&points);
        let centre = Point::mean_of(&points);
        let drifts = (-DRIFT_STEPS..=DRIFT_STEPS).map(|step| f64::from(step) * DRIFT_STEP);
        let candidates: Vec<_> = drifts.map(|drift| Candidate::above(&hull, centre, drift)).collect();

        let least_lateness = candidates.iter().map(|candidate| candidate.lateness).fold(f64::INFINITY, f64::min);
        let mut total_weight = 0.0;
        let mut lead = 0.0;
        let mut drift = 0.0;
        for candidate in candidates {
            let weight = (least_lateness / candidate.lateness).powf(points.len() as f64 - 1.0);
            total_weight += weight;
            lead += weight * candidate.lead;
            drift += weight * candidate.drift;
        }
        let time = newest.time + Span::SECOND.scaled(lead / total_weight);
        Some(Self { origin: ClockSample { at: newest.at, time }, drift: drift / total_weight })
    }
}

/// A bound, in seconds from the newest one.
#[derive(Clone, Copy)]
struct Point {
    age: f64,
    lead: f64,
}

impl Point {
    fn of(bound: ClockSample, newest: ClockSample) -> Self {
        let age = newest.at - bound.at;
        let lead = bound.time_at(newest.at) - newest.time;
        Self { age: age.ratio_to(Span::SECOND), lead: lead.ratio_to(Span::SECOND) }
    }

    fn mean_of(points: &[Self]) -> Self {
        let mean = |value_of: fn(&Self) -> f64| points.iter().map(value_of).sum::<f64>() / points.len() as f64;
        Self { age: mean(|point| point.age), lead: mean(|point| point.lead) }
    }

    /// Its lead by now, on a clock with that drift.
    fn lead_with(self, drift: f64) -> f64 {
        self.lead + self.age * drift
    }

    fn is_below_line(self, older: Self, newer: Self) -> bool {
        (self.lead - newer.lead) * (older.age - newer.age) < (older.lead - newer.lead) * (self.age - newer.age)
    }
}

/// Only these few can touch a line that lies above all, which saves trying each drift on the others.
fn upper_hull(points: &[Point]) -> Vec<Point> {
    let mut hull: Vec<Point> = Vec::new();
    for &point in points {
        while matches!(hull[..], [.., older, last] if last.is_below_line(older, point)) {
            hull.pop();
        }
        hull.push(point);
    }
    hull
}

/// The lowest line of one drift that no bound lies above.
struct Candidate {
    drift: f64,
    /// Over the newest bound, in seconds.
    lead: f64,
    /// The mean of how far the bounds lie below it, in seconds.
    lateness: f64,
}

impl Candidate {
    fn above(hull: &[Point], centre: Point, drift: f64) -> Self {
        let lead = hull.iter().map(|point| point.lead_with(drift)).fold(f64::NEG_INFINITY, f64::max);
        let lateness = lead - centre.lead_with(drift) + LEAST_LATENESS.ratio_to(Span::SECOND);
        Self { drift, lead, lateness }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A clock that gains `ppm`, told every 30 s. Every fourth message is on time, and the others are up to 30 ms late.
    fn bounds(ppm: i64, count: i64) -> VecDeque<ClockSample> {
        let bound = |index: i64| {
            let elapsed = Span::seconds(30 * index);
            let time = UnixTime(0) + elapsed + elapsed * ppm.into() / 1_000_000 - Span::millis(index % 4 * 10);
            ClockSample { at: Monotonic(0) + elapsed, time }
        };
        (0..count).map(bound).collect()
    }

    #[test]
    fn it_learns_the_drift_and_passes_over_late_bounds() {
        for ppm in [-180, -100, 0, 20, 100] {
            let line = DriftFit::fit(&bounds(ppm, 64)).unwrap();
            let truth = UnixTime(0) + Span::seconds(2_000) + Span::millis(2 * ppm);
            let error = line.time_at(Monotonic(0) + Span::seconds(2_000)) - truth;
            assert!(error.abs() < Span::millis(1), "{ppm} ppm: {error}");
        }
    }

    #[test]
    fn one_bound_gives_a_level_line_and_none_gives_none() {
        let line = DriftFit::fit(&bounds(100, 1)).unwrap();
        assert_eq!(line.time_at(Monotonic(0) + Span::HOUR), UnixTime(0) + Span::HOUR);
        assert!(DriftFit::fit(&VecDeque::new()).is_none());
    }
}
