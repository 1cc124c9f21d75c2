//! Seeded simulations of a drifting host and a jittery network. `--nocapture` prints the figures.

use std::ops::Range;

use super::timebase::{START, arrival};
use crate::clock::{ClockSample, Monotonic, Span, UnixTime};
use crate::state::Report;
use crate::state::estimate::RecentReports;
use crate::state::timebase::*;

const SETTLING: Span = Span::seconds(600);
const SEEDS: Range<u64> = 0..5;
const DRIFTS_PPM: [i128; 3] = [100, 0, -100];

struct Scenario {
    gap: Range<Span>,
    max_delay: Span,
    whole_seconds: bool,
    length: Span,
    /// When the server's clock is set, and by how much.
    set_by: Option<(Span, Span)>,
    /// Whether each report goes to another replica than the last, which has only the shared timebase.
    is_balanced: bool,
}

const EVERY_TEN_SECONDS: Scenario = Scenario {
    gap: Span::millis(9_500)..Span::millis(10_500),
    max_delay: Span::millis(20),
    whole_seconds: true,
    length: Span::seconds(7_200),
    set_by: None,
    is_balanced: false,
};

const EVERY_TEN_MINUTES: Scenario = Scenario {
    gap: Span::seconds(599)..Span::seconds(601),
    max_delay: Span::millis(300),
    length: Span::DAY,
    ..EVERY_TEN_SECONDS
};

/// Absolute errors in milliseconds, in order.
#[derive(Default)]
struct Errors {
    ours: Vec<f64>,
    last_report_wins: Vec<f64>,
}

fn p95(sorted: &[f64]) -> f64 {
    sorted[sorted.len() * 95 / 100]
}

impl Scenario {
    /// Samples the error ten times a gap from `measured_from` on, and fails on any jump or step backwards.
    fn run(&self, drift_ppm: i128, seed: u64, measured_from: Span, errors: &mut Errors) {
        let mut random = fastrand::Rng::with_seed(seed);
        let host = |real: Span| Monotonic(0) + real + real * drift_ppm / 1_000_000;
        let server = |real: Span| match self.set_by {
            Some((when, by)) if real >= when => START + real + by,
            _ => START + real,
        };
        let mut timebase = Timebase::local(ClockSample { at: Monotonic(0), time: UnixTime(0) });
        let mut recent = RecentReports::default();
        let mut sent = Span(random.i128(0..Span::SECOND.0));
        let mut shown = UnixTime(0);
        for count in 0.. {
            let cut = if self.whole_seconds { server(sent).0 % Span::SECOND.0 } else { 0 };
            let report = Report::new(server(sent) - Span(cut), None).unwrap();
            let arrived = sent + Span(random.i128(0..=self.max_delay.0));
            if self.is_balanced {
                recent.clear();
            }
            let outcome = timebase.ingest(&report, arrival(host(arrived)), &mut recent, None).unwrap();
            assert_eq!(outcome, if count == 0 { Outcome::Stepped } else { Outcome::Adjusted });

            sent = sent + Span(random.i128(self.gap.start.0..self.gap.end.0));
            for real in (0..10).map(|tenth| arrived + (sent - arrived) * tenth / 10) {
                let earlier = std::mem::replace(&mut shown, timebase.time_at(host(real)));
                assert!(shown >= earlier, "time ran backwards");
                if real >= measured_from {
                    let error = |time: UnixTime| (time - server(real)).abs().ratio_to(Span::millis(1));
                    errors.ours.push(error(shown));
                    errors.last_report_wins.push(error(report.time + (host(real) - host(arrived))));
                }
            }
            if sent > self.length {
                break;
            }
        }
    }

    fn errors_by_drift(&self, name: &str, measured_from: Span) -> [Errors; 3] {
        DRIFTS_PPM.map(|drift| {
            let mut errors = Errors::default();
            for seed in SEEDS {
                self.run(drift, seed, measured_from, &mut errors);
            }
            errors.ours.sort_by(f64::total_cmp);
            errors.last_report_wins.sort_by(f64::total_cmp);
            let ours = p95(&errors.ours);
            let worst = errors.ours.last().unwrap();
            let theirs = p95(&errors.last_report_wins);
            println!(
                "{name}, {drift:+} ppm: p95 {ours:.2} ms, worst {worst:.2} ms; last report wins: p95 {theirs:.2} ms"
            );
            errors
        })
    }
}

#[test]
fn precise_reports_keep_the_error_within_a_millisecond() {
    let scenario = Scenario {
        gap: Span::millis(999)..Span::millis(1_001),
        max_delay: Span(100_000),
        whole_seconds: false,
        length: Span::HOUR,
        ..EVERY_TEN_SECONDS
    };
    for errors in scenario.errors_by_drift("precise", SETTLING) {
        assert!(errors.ours.iter().all(|&error| error <= 1.0));
    }
}

#[test]
fn whole_seconds_every_ten_seconds_give_50_ms() {
    for errors in EVERY_TEN_SECONDS.errors_by_drift("whole seconds every 10 s", SETTLING) {
        assert!(p95(&errors.ours) <= 50.0);
    }
}

#[test]
fn they_give_150_ms_if_replicas_take_turns() {
    let scenario = Scenario { is_balanced: true, ..EVERY_TEN_SECONDS };
    for errors in scenario.errors_by_drift("whole seconds every 10 s, to replicas in turn", SETTLING) {
        assert!(p95(&errors.ours) <= 150.0);
    }
}

#[test]
fn the_games_own_reports_never_do_worse_than_the_games_own_rule() {
    let scenario = Scenario { length: Span::HOUR * 6, ..EVERY_TEN_MINUTES };
    for errors in scenario.errors_by_drift("whole seconds every 10 min, in the first 6 h", SETTLING) {
        assert!(p95(&errors.ours) <= p95(&errors.last_report_wins));
    }
}

#[test]
fn the_games_own_reports_give_300_ms_after_six_hours() {
    for errors in EVERY_TEN_MINUTES.errors_by_drift("whole seconds every 10 min, after 6 h", Span::HOUR * 6) {
        assert!(p95(&errors.ours) <= 300.0);
    }
}

#[test]
fn a_server_set_back_or_forward_is_followed_within_five_minutes() {
    for (when, by) in [SETTLING, Span::HOUR].into_iter().flat_map(|when| [-1_500, -600, 1_500].map(|by| (when, by))) {
        let by = Span::millis(by);
        let scenario = Scenario { set_by: Some((when, by)), length: when + SETTLING, ..EVERY_TEN_SECONDS };
        let name = format!("5 min after the server is set by {by} at {when}");
        for errors in scenario.errors_by_drift(&name, when + Span::MINUTE * 5) {
            assert!(errors.ours.iter().all(|&error| error <= 300.0));
        }
    }
}

#[test]
fn a_set_forward_is_not_taken_for_drift() {
    let set_by = Some((Span::HOUR, Span::millis(500)));
    let scenario = Scenario { whole_seconds: false, max_delay: Span(100_000), set_by, ..EVERY_TEN_SECONDS };
    for errors in scenario.errors_by_drift("1 min after a set forward, precise", Span::HOUR + Span::MINUTE) {
        assert!(errors.ours.iter().all(|&error| error <= 5.0));
    }
}

#[test]
fn three_rare_reports_show_a_set_back() {
    let when = Span::HOUR * 12;
    let scenario = Scenario { set_by: Some((when, Span::millis(-1_500))), ..EVERY_TEN_MINUTES };
    for errors in scenario.errors_by_drift("35 min after a set-back, every 10 min", when + Span::MINUTE * 35) {
        assert!(errors.ours.iter().all(|&error| error <= 1_300.0));
    }
}
