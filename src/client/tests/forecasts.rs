//! A follower's look-ups against the daemon's rules, in any world and after any commands.

use std::sync::Arc;

use proptest::prelude::*;
use prost::Message;

use crate::client::device_clock::DeviceTime;
use crate::client::plan::{Plan, ReceivedParts};
use crate::client::reading::Reading;
use crate::client::tracker::Tracker;
use crate::client::updates::clock_at;
use crate::clock::*;
use crate::proto::watch_plan_response::Part;
use crate::proto::{self, Clock};
use crate::rules::tests::events::any_almanac;
use crate::rules::{self, Almanac, Cycle, Demand, WorldSettings};
use crate::state::tests::commands::Rig;
use crate::state::tests::finding::any_steered_world;
use crate::state::tests::{MIDNIGHT, any_command, any_rate, hold, millis, weather};
use crate::state::{Action, Command, Instruction};

/// Its phases last from a nanosecond to ages, and seldom end on a minute.
fn any_uneven_cycle() -> impl Strategy<Value = Cycle> {
    let length = prop_oneof![
        1 => 8..Span::HOUR.0,
        2 => (-99..99_i128).prop_map(|seconds| (Span::DAY + Span::SECOND * seconds).0),
        8 => Span::HOUR.0..Span::days(99).0,
        1 => Span::DAY.0..Cycle::MAX_LENGTH.0,
    ];
    (1..8, length, any::<i64>(), any::<bool>()).prop_map(|(phases, length, offset, is_daily)| {
        let phases = Cycle::even_phases((0..phases).map(|phase| phase.to_string()).collect(), Span(length));
        Cycle::new("tide".into(), phases, Span(offset.into()), is_daily).unwrap()
    })
}

fn any_world() -> impl Strategy<Value = WorldSettings> {
    let almanac = (any_almanac(Span::MINUTE * 500), any_uneven_cycle(), any::<bool>()).prop_map(
        |(mut almanac, tide, has_calendar)| {
            let Almanac { calendar, cycles, .. } = &almanac.rest;
            let moon =
                Cycle::new(cycles[0].name.clone(), cycles[0].phases().to_vec(), cycles[0].offset, cycles[0].is_daily);
            almanac.rest = Almanac::new(calendar.clone().filter(|_| has_calendar), [moon.unwrap(), tide].into())
                .with_regions(almanac.rest.regions.clone(), "a");
            almanac
        },
    );
    let rate = any_rate().prop_filter("no config may be this fast", |rate| rate.mean().as_f64() <= 10_000.0);
    let offset = -Formula::MAX_GAME_OFFSET.0..Formula::MAX_GAME_OFFSET.0;
    (almanac, rate, offset).prop_map(|(almanac, rate, offset)| {
        let formula = Formula { rate, game_offset: Span(offset), ..Formula::default() };
        let almanac = almanac.around(formula.leg(Bias::default()).game_at(MIDNIGHT).day());
        WorldSettings { formula, almanac: Some(Arc::new(almanac)), ..WorldSettings::default() }
    })
}

/// Each comes with the wait after it.
fn any_commands() -> impl Strategy<Value = Vec<(Instruction, Span)>> {
    let command = prop_oneof![
        4 => any_command(),
        1 => (1..60_i64, 0..9_i64).prop_map(|(days, over)| Command::Advance { by: Span::days(days), transition: Span::seconds(over) }),
        1 => (0..24_u16, 60..90_000_i64, 30..90_000_i64).prop_map(|(hour, start, seconds)| hold(hour, start, seconds)),
    ];
    prop::collection::vec((command.prop_map_into(), millis(0..9_000)), 0..4)
}

fn any_weather() -> impl Strategy<Value = Vec<(Instruction, Span)>> {
    let seconds = prop_oneof![1..20_i64, 1..200_000_i64];
    let order = (prop::sample::select(&["", "clear", "fog", "rain"]), seconds);
    prop::collection::vec((order.prop_map(|(kind, seconds)| weather("", kind, seconds).into()), millis(0..9_000)), 1..4)
}

/// Leaves out what server times can only come near: how far a fade in game time is, and when the past was. And
/// occurrences that end at one server time may be in any order.
fn in_server_time(mut clock: Clock, now: UnixTime) -> Clock {
    clock.weather.iter_mut().for_each(|weather| weather.blend = 0.0);
    for occurrence in &mut clock.events {
        occurrence.start_time.take_if(|start| UnixTime::from(*start) <= now);
    }
    clock.events.sort_by(|one, other| one.id.cmp(&other.id));
    clock
}

fn give(rig: &mut Rig, commands: &[(Instruction, Span)]) {
    for (command, wait) in commands.iter().cloned() {
        // Some are refused, such as a hold that overlaps another.
        _ = rig.try_apply(&Action::command(DEFAULT_WORLD, command));
        rig.at = rig.at + wait;
    }
}

/// What a follower makes of the daemon's messages.
fn receive(plan: &rules::Plan, forecast: &proto::Forecast, now: UnixTime) -> Arc<Plan> {
    let mut parts = ReceivedParts::default();
    parts.receive(Part::Labels(proto::Labels::write(&plan.labels.whole_day()))).unwrap();
    parts.receive(Part::Forecast(forecast.clone())).unwrap();
    Arc::new(parts.receive(Part::Plan(proto::Plan::write(plan, now))).unwrap().unwrap().0)
}

/// On each axis that it has.
fn reach_of(forecast: &proto::Forecast) -> Vec<std::ops::Range<GameTime>> {
    let pair = |proto::Instants { is_server_time, minutes, nanos }: &proto::Instants| {
        let instant = |end: usize| {
            GameTime::midnight_of(if *is_server_time { 0 } else { forecast.first_day })
                + Span::MINUTE * minutes[end].into()
                + Span(nanos.get(end).map_or(0, |&rest| rest.into()))
        };
        instant(0)..instant(1)
    };
    forecast.reach.iter().map(pair).collect()
}

fn assert_next_occurrences_agree(daemon: &rules::Plan, follower: &Arc<Plan>, time: UnixTime) {
    let events = &daemon.schedule().unwrap().almanac.events;
    let reading = Reading::new(follower.clone(), time, daemon.timeline.game_at(time), 0);
    let searched = (0..events.len()).map(|place| (place..place + 1, reading.next_occurrence(&events[place].name)));
    for (places, found) in searched.chain([(0..events.len(), reading.next_event())]) {
        let is_ahead =
            |occurrence: &rules::Occurrence| occurrence.start > daemon.axes().moment_at(occurrence.axis, time);
        // The daemon's search ends sooner than the forecast's, which begins at the end of the reach.
        if let Some(next) = daemon.occurrences_after(time, places).flatten().find(is_ahead) {
            assert_eq!(found.map(|found| found.write()), daemon.write_occurrence(next));
        } else {
            assert!(found.is_none_or(|found| found.day() > reading.day()));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..crate::testing::seeded() })]

    #[test]
    fn a_follower_finds_the_time_at_which_its_clock_reaches_a_minute_as_the_daemon_does(
        rig in any_steered_world(),
        offsets in prop::collection::vec(millis(0..400_000), 20),
    ) {
        let now = DeviceTime { at: rig.at, assumed_sleep: Span::ZERO };
        let mut parts = ReceivedParts::default();
        parts.receive(Part::Labels(proto::Labels::write(&rig.plan().labels.whole_day()))).unwrap();
        let (plan, time) = parts.receive(Part::Plan(proto::Plan::write(&rig.plan(), rig.now()))).unwrap().unwrap();
        let mut tracker = Tracker::new(ClockSample { at: rig.at, time: rig.now() });
        prop_assert_eq!(tracker.find_time(rig.game() + Span::DAY), None);
        tracker.take_plan(plan.into(), time, now);
        for time in offsets.into_iter().map(|offset| rig.now() + offset) {
            let minute_at = |time| tracker.reading_at(time, now).map(|it| (it.day(), it.hour(), it.minute()));
            let game = rig.world().game_at(time);
            let goal = game.next(TimeOfDay::hm(0, (game.time_of_day().minutes() + 1) % TimeOfDay::PER_DAY));
            let found = tracker.find_time(goal);
            prop_assert_eq!(found, rig.state.find_time(DEFAULT_WORLD, goal, rig.now()).unwrap());
            let wanted = Some((goal.day(), goal.time_of_day().hour(), goal.time_of_day().minute()));
            prop_assert!(found.is_none_or(|found| minute_at(found) == wanted && minute_at(found - Span(1)) < wanted));
        }
    }

    #[test]
    fn a_look_up_equals_the_daemons_clock_within_the_reach_and_guesses_nothing_outside(
        world in any_world(),
        [before, after] in [any_commands(), any_commands()],
        shares in prop::collection::vec(0.0..1.0, 12),
    ) {
        let mut rig = Rig::with_world(world);
        give(&mut rig, &before);
        let demand = Demand::of(&rig.plan(), rig.now(), Span::ZERO).unwrap();
        let (forecast, made) = demand.make_forecast();
        let (reaches, bytes) = (reach_of(&forecast), forecast.encoded_len());
        let reach = reaches[0].clone();
        let promised = rig.plan().timeline.game_at(rig.now() + Span::DAY).max(rig.game() + Span::days(32));
        prop_assert!(made.can_be_shared_with(&demand) && bytes <= 1 << 20, "{made:?} takes {bytes} bytes");
        prop_assert!(reach.end > promised || bytes > 1 << 18, "{made:?} takes only {bytes} bytes");

        // It is in game time, so it holds through any commands.
        give(&mut rig, &after);
        let daemon = rig.plan();
        let follower = receive(&daemon, &forecast, rig.now());
        let is_within_reach = |time: UnixTime| {
            reaches.iter().zip([daemon.timeline.game_at(time), GameTime(time.0)]).all(|(reach, now)| reach.contains(&now))
        };
        let anywhere = shares.into_iter().map(|share| reach.start + (reach.end - reach.start).scaled(share));
        let goals = [reach.start, reach.end, reach.end + Span::days(3)].into_iter().chain(anywhere);
        let times = Vec::from_iter(goals.filter_map(|goal| daemon.timeline.server_time_of(goal)).chain([rig.now()]));
        let changes = times.iter().flat_map(|&time| std::iter::successors(Some(time), |&time| daemon.next_change(time)).take(12));
        for time in changes.flat_map(|change| [change - Span(1), change]) {
            let (shown, truth) = (clock_at(&follower, time), daemon.clock_at(time));
            if is_within_reach(time) {
                prop_assert_eq!(shown, truth);
            } else {
                let time_of = |clock: &Clock| (clock.day, clock.phase, clock.text.clone());
                prop_assert_eq!(time_of(&shown), time_of(&truth));
                prop_assert_eq!((shown.date, shown.cycles, shown.weather, shown.events), (None, vec![], vec![], vec![]));
                let reading = Reading::new(follower.clone(), time, daemon.timeline.game_at(time), 0);
                prop_assert!(reading.next_event().is_none() && reading.next_occurrence("0").is_none());
            }
        }
        let last_instant = daemon.timeline.server_time_of(reach.end).map(|end| end - Span(1));
        for time in last_instant.into_iter().chain([rig.now()]).filter(|&time| is_within_reach(time)) {
            assert_next_occurrences_agree(&daemon, &follower, time);
        }
    }

    #[test]
    fn a_look_up_follows_set_weather(
        world in any_world(),
        (before, orders, after) in (any_commands(), any_weather(), any_commands()),
        waits in prop::collection::vec(millis(0..3_600_000), 3),
    ) {
        let mut rig = Rig::with_world(world);
        give(&mut rig, &[before, orders, after].concat());
        let (daemon, now) = (rig.plan(), rig.now());
        let (forecast, _) = Demand::of(&daemon, now, Span::ZERO).unwrap().make_forecast();
        let (follower, reaches) = (receive(&daemon, &forecast, now), reach_of(&forecast));
        let is_within_reach = |&time: &UnixTime| {
            reaches.iter().zip([daemon.timeline.game_at(time), GameTime(time.0)]).all(|(reach, now)| reach.contains(&now))
        };
        let next_weather = |&time: &UnixTime| daemon.clock_at(time).weather[0].next_change_time.map(UnixTime::from);
        let times = std::iter::successors(Some(now), next_weather).take(5).chain(waits.into_iter().map(|wait| now + wait));
        let changes = times.flat_map(|time| std::iter::successors(Some(time), |&time| daemon.next_change(time)).take(6));
        for time in changes.flat_map(|change| [now.max(change - Span(1)), change]).filter(is_within_reach) {
            let (shown, truth) = (clock_at(&follower, time), daemon.clock_at(time));
            match daemon.axes().overlay.is_recent() {
                true => prop_assert_eq!(in_server_time(shown, now), in_server_time(truth, now)),
                false => prop_assert_eq!(shown, truth),
            }
        }
    }
}
