//! What is late, what is too much, and how long a consumer that is ahead waits.

use std::sync::Arc;

use proptest::prelude::*;

use super::{Consumer, WORLD, present, wait};
use crate::clock::*;
use crate::events::cursor::{BadCursor, Mark, Position, WorldVersion};
use crate::events::*;
use crate::rules::{
    Almanac, Axis, Calendar, CalendarRules, Conditions, Edge, EdgeKind, Event, Month, Starts, Window, WorldSettings,
};
use crate::state::tests::simulation::Cluster;
use crate::state::{Command, Goal};

const CURSOR: &str = "1.af63dc4c8601ec8c.ab.7.1.cd.9.fffffffffffffa60.2.474dbf5d187027d7";
const FORMAT_2: &str = "2.af63dc4c8601ec8c.ffffffffffffffff.ffffffffffffffff.ffffffffffffffff.ffffffffffffffff\
    .ffffffffffffffff.ffffffffffffffff.7d0.df84757ff.ffffffffffffffff.ffffffffffffffff.df84757ff.7d0.37507afbe2860760";
const NIGHT: Window = Window::Period(Period::Night);
const SET_NIGHT: Command = Command::Set { goal: Goal::Period(Period::Night), transition: Span::ZERO };

fn world_with(count: usize, window: Window) -> WorldSettings {
    let event = |number| Event::new(format!("{number:04}"), Starts::With(window));
    let almanac = Almanac::new(None, Arc::default()).with_events((0..count).map(event).collect());
    WorldSettings { almanac: Some(almanac.into()), ..WorldSettings::default() }
}

/// It is 06:00 there, and the consumer has had the first state.
fn start(count: usize, window: Window) -> (Cluster, Consumer) {
    let cluster = Cluster::of(world_with(count, window));
    let mut consumer = Consumer::default();
    assert_eq!(consumer.read_all(&cluster), ["state"]);
    (cluster, consumer)
}

fn advance(hours: i128) -> Command {
    Command::Advance { by: Span::HOUR * hours, transition: Span::ZERO }
}

impl Consumer {
    fn read_all(&mut self, cluster: &Cluster) -> Vec<String> {
        let describe = |Message { content, is_late, .. }| {
            let kind = match content {
                Content::State => "state",
                Content::Rewound => "rewound",
                Content::Edge(Edge { kind: EdgeKind::Start, .. }) => "began",
                Content::Edge(Edge { kind: EdgeKind::End, .. }) => "ended",
            };
            if is_late { format!("late {kind}") } else { kind.to_owned() }
        };
        let next = || if let Next::Send(message) = self.next(cluster) { Some(describe(message)) } else { None };
        std::iter::from_fn(next).collect()
    }
}

#[test]
fn an_edge_is_late_if_it_is_passed_over_before_the_request_or_old() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    wait(&mut cluster, Span::MINUTE * 150 - Span(1));
    assert_eq!(consumer.next(&cluster), Next::UpToDate);
    wait(&mut cluster, Span(1));
    assert_eq!(consumer.read_all(&cluster), ["began"]);
    wait(&mut cluster, Span::HOUR + Span::seconds(2));
    assert_eq!(consumer.read_all(&cluster), ["late ended"]);

    cluster.command(0, WORLD, advance(19));
    assert_eq!(consumer.read_all(&cluster), ["late began"]);
    cluster.command(0, WORLD, advance(8));
    cluster.command(0, WORLD, SET_NIGHT);
    assert_eq!(consumer.read_all(&cluster), ["late ended", "began"]);
    wait(&mut cluster, Span::HOUR);
    consumer.connect(0);
    assert_eq!(consumer.read_all(&cluster), ["late ended"]);
}

#[test]
fn an_occurrence_that_a_transition_runs_through_is_late_on_both_edges() {
    for (hour, expected) in [(5, ["late began", "late ended"].as_slice()), (2, &["began"])] {
        let (mut cluster, mut consumer) = start(1, NIGHT);
        let (goal, transition) = (Goal::Time(TimeOfDay::hm(hour, 0)), Span::seconds(10));
        cluster.command(0, WORLD, Command::Set { goal, transition });
        let heard = (0..100).flat_map(|_| {
            wait(&mut cluster, Span::millis(100));
            consumer.read_all(&cluster)
        });
        assert_eq!(Vec::from_iter(heard), expected);
    }
}

#[test]
fn a_retune_costs_a_consumer_nothing_and_an_offset_is_a_jump() {
    let mut world = world_with(1, NIGHT);
    world.formula.origin = Origin::Epoch(UnixTime(0));
    let (mut cluster, mut consumer) = (Cluster::of(world.clone()), Consumer::default());
    consumer.read_all(&cluster);
    for (days, expected) in [(0, [].as_slice()), (1, &["late began", "late ended"]), (0, &["rewound"])] {
        (world.formula.rate, world.formula.game_offset) =
            (Rate::Steady(TimeScale::new(60.0).unwrap()), Span::days(days));
        cluster.reload(0, world.clone());
        assert_eq!(consumer.read_all(&cluster), expected);
    }
}

#[test]
fn more_than_1000_edges_become_one_state_unless_they_are_on_time() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    cluster.command(0, WORLD, advance(500 * 24));
    assert_eq!(consumer.read_all(&cluster).len(), 1_000);
    for hours in [500 * 24 + 16, 1_000_000 * 24] {
        cluster.command(0, WORLD, advance(hours));
        assert_eq!(consumer.read_all(&cluster), ["late state"]);
    }

    let (mut cluster, mut consumer) = start(1_000, Window::WHOLE_DAY);
    wait(&mut cluster, Span::HOUR * 3);
    assert_eq!(consumer.read_all(&cluster), [vec!["ended"; 1_000], vec!["began"; 1_000]].concat());
}

#[test]
fn a_reload_brings_a_late_state_only_if_it_changes_the_events_or_the_formula() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    let mut world = world_with(1, NIGHT);
    type Edit = fn(&mut WorldSettings);
    let edits: [(Edit, &[&str]); 4] = [
        (|world| world.daylight.sunrise = TimeOfDay::hm(5, 0), &[]),
        (|world| world.daylight.dusk[1] = TimeOfDay::hm(22, 0), &["late state"]),
        (|world| world.formula.game_offset = Span::DAY, &["late state"]),
        (|world| world.almanac = None, &["late state"]),
    ];
    for (edit, expected) in edits {
        edit(&mut world);
        cluster.reload(0, world.clone());
        assert_eq!(consumer.read_all(&cluster), expected);
    }
}

#[test]
fn a_replica_that_is_cut_off_keeps_a_consumer_with_newer_news_waiting() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    cluster.set_cut_off(1, true);
    cluster.command(0, WORLD, SET_NIGHT);
    assert_eq!(consumer.read_all(&cluster), ["began"]);
    consumer.connect(1);
    for _ in 0..2 {
        assert!(matches!(consumer.next(&cluster), Next::Wait(_)));
        wait(&mut cluster, Span::HOUR);
    }
    cluster.set_cut_off(1, false);
    assert_eq!(consumer.read_all(&cluster), ["late ended"]);
}

#[test]
fn news_that_the_cluster_has_lost_ends_in_a_rewind() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    let bucket = cluster.bucket.clone();
    cluster.command(0, WORLD, SET_NIGHT);
    assert_eq!(consumer.read_all(&cluster), ["began"]);
    cluster.bucket = bucket;
    consumer.connect(1);
    for seconds in [10, 2] {
        assert_eq!(consumer.next(&cluster), Next::Wait(Span::seconds(seconds)));
        wait(&mut cluster, Span::seconds(seconds));
    }
    assert_eq!(consumer.read_all(&cluster), ["rewound"]);
}

#[test]
fn a_pause_that_is_heard_after_an_edge_was_sent_is_a_rewind() {
    let (mut cluster, mut consumer) = start(1, NIGHT);
    wait(&mut cluster, Span::MINUTE * 150 - Span::millis(10));
    cluster.command(1, WORLD, Command::Pause);
    wait(&mut cluster, Span::millis(20));
    assert_eq!(consumer.read_all(&cluster), ["began"]);
    cluster.settle();
    assert_eq!(consumer.next(&cluster), Next::Wait(Span::seconds(2)));
    wait(&mut cluster, Span::seconds(2));
    assert_eq!(consumer.read_all(&cluster), ["rewound"]);
}

#[test]
fn a_stored_cursor_is_still_read() {
    let cursor = Cursor::read(CURSOR, stable_hash_text(WORLD)).unwrap();
    assert_eq!((cursor.marks[0].position.time, cursor.marks[0].position.rank), (GameTime::midnight_of(-1), 2));
    assert_eq!(Cursor::read(CURSOR, stable_hash_text("b")), Err(BadCursor::OtherWorld));

    let longest = Mark { rules: u64::MAX, position: Position { time: GameTime(-1), rank: 2_000 } };
    let [serial, rewinds, timebase_id, sync_serial] = [u64::MAX; 4];
    let cursor = Cursor {
        version: WorldVersion { serial, rewinds, timebase_id, sync_serial, ..cursor.version },
        marks: [longest; 2],
    };
    assert_eq!(cursor.to_string(), FORMAT_2);
    assert_eq!((Cursor::read(FORMAT_2, stable_hash_text(WORLD)), FORMAT_2.len() <= 256), (Ok(cursor), true));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_damage_to_a_cursor_is_found(start in 0..CURSOR.len(), length in 0..3_usize, text in "[0-9a-f.+é-]{0,2}") {
        let mut damaged = CURSOR.to_owned();
        damaged.replace_range(start..CURSOR.len().min(start + length), &text);
        prop_assume!(damaged != CURSOR);
        prop_assert_eq!(Cursor::read(&damaged, stable_hash_text(WORLD)), Err(BadCursor::Damaged));
    }
}

/// One event, on day 1 of a month of 10,000 days. It is day 3, and the consumer has had the first state.
fn start_with_a_rare_event() -> (Cluster, Consumer) {
    let month = Month { name: "Age".into(), days: 10_000, days_in_leap_year: 10_000, in_week: true };
    let calendar = Calendar::new(CalendarRules { months: vec![month], ..CalendarRules::default() }).unwrap();
    let event = Event {
        conditions: Conditions { days: vec![0], ..<_>::default() },
        ..Event::new("comet".into(), Starts::With(NIGHT))
    };
    let almanac = Almanac::new(Some(Arc::new(calendar)), Arc::default()).with_events([event].into());
    let mut cluster = Cluster::of(WorldSettings { almanac: Some(almanac.into()), ..WorldSettings::default() });
    let day_in_month = present(&cluster, 0).on(Axis::Game).moment.day().rem_euclid(10_000);
    cluster.command(0, WORLD, advance(i128::from(10_002 - day_in_month) * 24));
    let mut consumer = Consumer::default();
    assert_eq!(consumer.read_all(&cluster), ["state"]);
    (cluster, consumer)
}

#[test]
fn a_search_in_slices_finds_each_edge_and_counts_on_while_time_moves() {
    let (mut cluster, mut consumer) = start_with_a_rare_event();
    for _ in 0..2 {
        cluster.command(0, WORLD, advance(30_000 * 24));
        assert!(matches!(consumer.next(&cluster), Next::Send(_)));
    }
    assert_eq!(consumer.read_all(&cluster), ["late began", "late ended"].repeat(5));

    let (mut cluster, mut consumer) = start(1, NIGHT);
    // Each round reads 100 edges, which are those of 50 days.
    for (days, are_too_many) in [(500, false), (50, false), (51, true)] {
        cluster.command(0, WORLD, advance(days * 24));
        let heard = Vec::from_iter((0..100).map(|_| consumer.next(&cluster)));
        assert_eq!(matches!(heard[0], Next::Send(Message { content: Content::State, .. })), are_too_many);
    }
}

#[test]
fn a_search_that_gets_too_few_turns_ends_with_a_late_state_after_30_s() {
    let (mut cluster, mut consumer) = start_with_a_rare_event();
    cluster.command(0, WORLD, advance(800_000 * 24));
    for _ in 0..30 {
        assert_eq!(consumer.next_slice(&cluster), Next::Searching);
        wait(&mut cluster, Span::SECOND);
    }
    assert_eq!(consumer.read_all(&cluster), ["late state"]);
}

#[test]
fn a_cursor_from_the_future_is_ahead_only_if_an_edge_lies_between() {
    for (days, is_ahead) in [(3_000, false), (13_000, true)] {
        let (cluster, mut consumer) = start_with_a_rare_event();
        let mut cursor = Cursor::read(consumer.cursor.as_ref().unwrap(), stable_hash_text(WORLD)).unwrap();
        cursor.marks[0].position = Position::before(cursor.marks[0].position.time + Span::days(days));
        consumer.replay = EventReplay::new(Some(cursor));
        assert_eq!(consumer.next(&cluster), if is_ahead { Next::Wait(Span::seconds(2)) } else { Next::UpToDate });
    }
}

/// A fair on days 5 to 7 of a month of ten, and wolves each night.
fn world_with_a_fair(starts: Starts) -> WorldSettings {
    let month = Month { name: "Thaw".into(), days: 10, days_in_leap_year: 10, in_week: true };
    let calendar = Calendar::new(CalendarRules { months: vec![month], ..CalendarRules::default() }).unwrap();
    let conditions = Conditions { days: vec![4, 5, 6], ..Conditions::default() };
    let events =
        [Event { conditions, ..Event::new("fair".into(), starts) }, Event::new("wolves".into(), Starts::With(NIGHT))];
    let almanac = Almanac::new(Some(Arc::new(calendar)), Arc::default()).with_events(events.into());
    WorldSettings { almanac: Some(almanac.into()), ..WorldSettings::default() }
}

#[test]
fn a_cursor_that_knew_a_fair_as_single_days_resumes_unless_it_has_had_a_second_one() {
    let night = ["late began", "late ended"];
    let with_the_fairs_start = ["late began", "late began", "late ended"];
    for (day, expected) in
        [(2, night.as_slice()), (4, &with_the_fairs_start), (5, &night), (6, &["late state"]), (8, &night)]
    {
        let (mut cluster, mut consumer) =
            (Cluster::of(world_with_a_fair(Starts::With(Window::WHOLE_DAY))), Consumer::default());
        let days_ahead = 10 + day - 1 - present(&cluster, 0).on(Axis::Game).moment.day().rem_euclid(10);
        cluster.command(0, WORLD, advance(i128::from(days_ahead) * 24));
        consumer.read_all(&cluster);
        cluster.reload(0, world_with_a_fair(Starts::WithConditions));
        cluster.command(0, WORLD, advance(24));
        consumer.connect(0);
        assert_eq!(consumer.read_all(&cluster), expected, "on day {day}");
    }
}
