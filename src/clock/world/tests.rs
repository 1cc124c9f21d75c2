use proptest::prelude::*;

use super::*;
use crate::clock::{ClockSample, Monotonic, Report};

/// 00:00 of a game day under the default settings.
const MIDNIGHT: UnixTime = UnixTime::from_seconds(1_700_006_400);

/// One world, with simulated time.
struct Rig {
    settings: WorldSettings,
    state: Option<WorldState>,
    timebase: Timebase,
    at: Monotonic,
}

impl Rig {
    fn new() -> Self {
        let timebase = Timebase::local(ClockSample { at: Monotonic(0), time: MIDNIGHT });
        Self { settings: WorldSettings::default(), state: None, timebase, at: Monotonic(0) }
    }

    fn world(&self) -> World {
        World::new(self.settings, self.state.as_ref(), &self.timebase)
    }

    fn now(&self) -> UnixTime {
        self.timebase.time_at(self.at)
    }

    fn game(&self) -> GameTime {
        self.world().timeline().game_at(self.now())
    }

    fn shows(&self) -> String {
        self.game().time_of_day().to_string()
    }

    fn wait(&mut self, seconds: i64) {
        self.at = self.at + Span::seconds(seconds);
    }

    /// Returns whether the command did anything.
    fn command(&mut self, command: Command) -> bool {
        let state = self.world().apply(command, self.now()).unwrap();
        self.state = state.or(self.state);
        state.is_some()
    }

    fn report(&mut self, lead: Span, bias: i32) {
        let report = Report::new(self.now() + lead, Some(bias)).unwrap();
        self.timebase.ingest(&report, self.at, None).unwrap();
    }
}

fn set(hour: u16, over_seconds: i64) -> Command {
    Command::Set { time: TimeOfDay::hm(hour, 0), transition: Span::seconds(over_seconds) }
}

fn speed(rate: f64) -> Command {
    Command::Speed(TimeScale::new(rate).unwrap())
}

#[test]
fn set_jumps_forward_and_reset_returns_to_the_formula() {
    let mut rig = Rig::new();
    rig.wait(1_200);
    let (day, first_id) = (rig.game().day(), rig.world().jump_id());
    rig.command(set(1, 0));
    assert_eq!((rig.shows().as_str(), rig.game().day()), ("01:00", day + 1));
    let second_id = rig.world().jump_id();
    rig.command(Command::Reset);
    assert_eq!((rig.shows().as_str(), rig.game().day()), ("02:00", day));
    assert!(first_id != second_id && ![first_id, second_id].contains(&rig.world().jump_id()));
}

#[test]
fn a_transition_runs_fast_then_normally_with_no_jump() {
    let mut rig = Rig::new();
    let jump_id = rig.world().jump_id();
    rig.command(set(10, 10));
    for (seconds, shows, rate) in [(0, "00:00", 3_600.0), (5, "05:00", 3_600.0), (5, "10:00", 6.0), (10, "10:01", 6.0)]
    {
        rig.wait(seconds);
        assert_eq!((rig.shows().as_str(), rig.world().timeline().rate_at(rig.now())), (shows, rate));
        assert_eq!(rig.world().jump_id(), jump_id);
    }
}

#[test]
fn a_command_ends_a_transition_where_it_stands() {
    let mut rig = Rig::new();
    rig.command(set(10, 10));
    rig.wait(4);
    rig.command(speed(6.0));
    rig.wait(20);
    assert_eq!(rig.shows(), "04:02");
}

#[test]
fn retries_do_nothing() {
    let mut rig = Rig::new();
    for command in [set(9, 0), speed(2.0), Command::Pause, Command::Resume, Command::Reset] {
        assert!(rig.command(command), "{command}");
        rig.wait(1);
        assert!(!rig.command(command), "{command} again");
    }
}

#[test]
fn a_paused_world_stays_put_through_set_speed_steps_and_bias() {
    let mut rig = Rig::new();
    for command in [Command::Pause, set(9, 0), speed(60.0)] {
        rig.command(command);
    }
    let jump_id = rig.world().jump_id();
    rig.report(Span::HOUR, -420);
    rig.wait(100);
    assert_eq!((rig.shows().as_str(), rig.world().jump_id()), ("09:00", jump_id));

    rig.command(set(12, 10));
    rig.wait(100);
    rig.report(Span::seconds(-95), -420);
    assert_eq!(rig.shows(), "12:00", "a step back into a finished transition must not replay it");

    rig.command(Command::Resume);
    rig.wait(30);
    assert_eq!(rig.shows(), "12:30");
}

#[test]
fn a_step_moves_a_running_world_along_its_transition() {
    let mut rig = Rig::new();
    rig.command(set(1, 3_600));
    rig.report(Span::MINUTE * 10, 0);
    assert_eq!(rig.shows(), "00:10");
}

#[test]
fn only_a_change_of_formula_voids_an_override_and_that_is_a_jump() {
    let changes: [fn(&mut Formula); 4] = [
        |formula| formula.time_scale = TimeScale::new(12.0).unwrap(),
        |formula| formula.timezone_bias = Bias::new(0).ok(),
        |formula| formula.game_offset = Span::DAY,
        |formula| formula.frozen_at = Some(TimeOfDay::hm(0, 0)),
    ];
    for change in changes {
        let mut rig = Rig::new();
        rig.command(set(9, 1));
        rig.wait(1);
        let jump_id = rig.world().jump_id();
        rig.settings.daylight.sunrise = TimeOfDay::hm(5, 0);
        assert_eq!((rig.shows().as_str(), rig.world().jump_id()), ("09:00", jump_id));
        change(&mut rig.settings.formula);
        assert_eq!(rig.shows(), "00:00");
        assert_ne!(rig.world().jump_id(), jump_id);
    }
}

#[test]
fn thirty_days_of_irregular_wake_ups_end_on_the_formula() {
    let mut rig = Rig::new();
    rig.settings.formula.time_scale = TimeScale::with_day_length(Span::MINUTE * 70).unwrap();
    rig.report(Span::ZERO, -330);
    let (end, mut random) = (rig.at + Span::DAY * 30, fastrand::Rng::with_seed(30));
    while rig.at < end {
        rig.at = end.min(rig.at + Span(random.i128(1..Span::MINUTE.0)));
        // The wall clock wanders by up to an hour, which a synced clock ignores.
        let wall = rig.now() + Span::seconds(random.i64(-3_600..3_600));
        rig.timebase.follow_host(ClockSample { at: rig.at, time: wall });
    }
    let local_seconds = 1_700_006_400 + 30 * 86_400 + 330 * 60;
    assert_eq!(rig.game(), GameTime(local_seconds * 1_000_000_000 * 144 / 7));
}

#[derive(Clone, Debug)]
enum Event {
    Wait(Span),
    Command(Command),
    Report(Span, i32),
    WallClock(Span),
    ResetSync,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let millis = |range: std::ops::Range<i64>| range.prop_map(Span::millis);
    let command = prop_oneof![
        (0..24_u16, 0..3_i64).prop_map(|(hour, over)| set(hour, over * 7)),
        (0.001..10_000.0).prop_map(speed),
        prop::sample::select(vec![Command::Pause, Command::Resume, Command::Reset]),
    ];
    let lead = || prop_oneof![millis(-2_000..2_000), millis(-90_000..90_000)];
    let event = prop_oneof![
        4 => millis(0..9_000).prop_map(Event::Wait),
        3 => command.prop_map(Event::Command),
        3 => (lead(), prop::sample::select(vec![-420, -420, -330])).prop_map(|(lead, bias)| Event::Report(lead, bias)),
        1 => lead().prop_map(Event::WallClock),
        1 => Just(Event::ResetSync),
    ];
    prop::collection::vec(event, 1..60)
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn time_is_continuous_and_forward_under_one_jump_id(events in events()) {
        let mut rig = Rig::new();
        for event in events {
            let (game, jump_id) = (rig.game(), rig.world().jump_id());
            let wall = |rig: &Rig, lead| ClockSample { at: rig.at, time: rig.now() + lead };
            match event {
                Event::Wait(span) => rig.at = rig.at + span,
                Event::Command(command) => _ = rig.command(command),
                Event::Report(lead, bias) => rig.report(lead, bias),
                Event::WallClock(lead) => rig.timebase.follow_host(wall(&rig, lead)),
                Event::ResetSync => rig.timebase.reset(wall(&rig, Span::MINUTE)),
            }
            prop_assert!((0.0..1.0).contains(&rig.game().phase()));
            if matches!(event, Event::Wait(_)) {
                prop_assert!(rig.game() >= game && rig.world().jump_id() == jump_id);
            } else {
                prop_assert!(rig.game() == game || rig.world().jump_id() != jump_id);
            }
        }
    }
}
