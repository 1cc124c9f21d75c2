//! What reports do to the timebase.

use crate::clock::{ClockSample, Monotonic, Span, SyncState, UnixTime};
use crate::state::Report;
use crate::state::estimate::RecentReports;
use crate::state::timebase::*;

pub const START: UnixTime = UnixTime(1_800_000_000_250_000_000);

pub fn at(seconds: f64) -> Monotonic {
    Monotonic((seconds * 1e9) as i128)
}

pub fn arrival(at: Monotonic) -> Arrival {
    Arrival { at, silence: Span::ZERO }
}

pub fn synced() -> Timebase {
    let mut timebase = Timebase::local(ClockSample { at: at(0.0), time: UnixTime(0) });
    assert_eq!(ingest(&mut timebase, 0.0, 0.0), Outcome::Stepped);
    timebase
}

/// A report of `reported` seconds after the start.
fn report(reported: f64) -> Report {
    Report::new(START + Span(at(reported).0), None).unwrap()
}

fn ingest(timebase: &mut Timebase, arrives: f64, reported: f64) -> Outcome {
    ingest_alone(timebase, &report(reported), arrives, None).unwrap()
}

/// With no recent reports.
fn ingest_alone(
    timebase: &mut Timebase,
    report: &Report,
    arrives: f64,
    limit: Option<Span>,
) -> Result<Outcome, StepTooLarge> {
    timebase.ingest(report, arrival(at(arrives)), &mut RecentReports::default(), limit)
}

fn shown_at(timebase: &Timebase, seconds: f64) -> f64 {
    (timebase.time_at(at(seconds)) - START).ratio_to(Span::SECOND)
}

#[test]
fn the_distance_decides_the_outcome() {
    use Outcome::*;
    for (reported, outcome) in
        [(102.0, Adjusted), (102.1, Stepped), (98.0, Adjusted), (97.9, Held), (40.0, Held), (39.9, Stepped)]
    {
        assert_eq!(ingest(&mut synced(), 100.0, reported), outcome, "{reported}");
    }
    assert_eq!(ingest(&mut synced(), 100.0, 97.75), Adjusted, "a whole second may be up to 1 s later");
}

#[test]
fn an_adjustment_slews_at_five_percent() {
    let mut timebase = synced();
    ingest(&mut timebase, 10.0, 11.0);
    assert_eq!([10.0, 20.0, 30.0, 40.0].map(|seconds| shown_at(&timebase, seconds)), [10.0, 20.5, 31.0, 41.0]);
    let wait = timebase.wait_for(START + Span::millis(20_500), at(10.0));
    assert_eq!(wait, Span::seconds(10));
}

#[test]
fn a_late_report_is_held_until_a_later_one_agrees() {
    let mut timebase = synced();
    assert_eq!(ingest(&mut timebase, 30.0, 20.0), Outcome::Held);
    assert_eq!(ingest(&mut timebase, 30.5, 20.0), Outcome::Held, "a copy proves nothing");
    assert_eq!(ingest(&mut timebase, 30.6, 20.6), Outcome::Held);
    assert_eq!(shown_at(&timebase, 31.0), 31.0);
    assert_eq!(ingest(&mut timebase, 31.0, 21.0), Outcome::Stepped);
    assert_eq!(shown_at(&timebase, 31.0), 21.0);
}

#[test]
fn a_timely_report_refutes_a_held_one() {
    let mut timebase = synced();
    ingest(&mut timebase, 30.0, 20.0);
    ingest(&mut timebase, 31.0, 31.0);
    assert_eq!(ingest(&mut timebase, 32.0, 22.0), Outcome::Held);
}

#[test]
fn max_step_refuses_all_but_a_forced_step() {
    let mut timebase = synced();
    let limit = Some(Span::HOUR);
    assert!(ingest_alone(&mut timebase, &report(4_000.0), 1.0, limit).is_err());
    assert_eq!(timebase, synced());
    let forced = Report { force: true, ..report(4_000.0) };
    assert_eq!(ingest_alone(&mut timebase, &forced, 1.0, limit), Ok(Outcome::Stepped));
}

#[test]
fn a_step_of_the_wall_clock_moves_only_a_local_clock() {
    let stepped = ClockSample { at: at(10.0), time: START + Span::HOUR };
    let mut timebase = synced();
    timebase.follow_host(stepped);
    assert_eq!(timebase, synced());

    let mut local = Timebase::local(ClockSample { at: at(0.0), time: START });
    local.follow_host(stepped);
    assert_eq!(shown_at(&local, 10.0), 3_600.0);
    assert_ne!(local.step_id(), 0);
}

#[test]
fn sync_goes_stale_and_a_restart_is_holdover() {
    let timebase = synced();
    assert_eq!(timebase.state(at(59.9), Span::MINUTE), SyncState::Synced);
    assert_eq!(timebase.state(at(60.0), Span::MINUTE), SyncState::Holdover);

    let saved = timebase.checkpoint(ClockSample { at: at(5.0), time: UnixTime::from_seconds(1_000) });
    let restored = Timebase::restore(&saved, ClockSample { at: at(0.0), time: UnixTime::from_seconds(1_020) });
    assert_eq!((shown_at(&restored, 0.0), restored.step_id()), (25.0, timebase.step_id()));
    assert_eq!(restored.state(at(0.0), Span::MINUTE), SyncState::Holdover);
}

#[test]
fn a_replica_slews_to_an_adjustment_and_steps_with_a_step() {
    let reference = ClockSample { at: at(10.0), time: UnixTime::from_seconds(777) };
    let mut source = synced();
    let mut replica = synced();
    for reported in [11.0, 500.0] {
        ingest(&mut source, 10.0, reported);
        assert!(!replica.converge_on(&source.checkpoint(reference), reference, reference));
        assert_eq!(replica, source);
    }
}
