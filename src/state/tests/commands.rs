//! Requests to one daemon.

use proptest::prelude::*;

use super::{MIDNIGHT, RESET, any_command, any_lead, any_rate, millis, set, settings, speed};
use crate::clock::*;
use crate::locale::Catalog;
use crate::rules::{self, WorldSettings};
use crate::state::{Action, Command, Rejection, Report, SavedState, State, World, apply};

/// One world, with simulated time.
#[derive(Debug)]
pub struct Rig {
    pub state: State,
    pub at: Monotonic,
}

impl Rig {
    pub fn new() -> Self {
        Self::with_world(WorldSettings::default())
    }

    pub fn with_world(world: WorldSettings) -> Self {
        let state =
            State::restore(SavedState::default(), None, 0, ClockSample { at: Monotonic(0), time: MIDNIGHT }, None);
        let mut rig = Self { state, at: Monotonic(0) };
        rig.apply(Action::Configure(settings(&[DEFAULT_WORLD], world)));
        rig
    }

    pub fn apply(&mut self, request: Action) {
        self.apply_with_wall_lead(request, Span::ZERO);
    }

    /// The wall clock is `lead` ahead of server time.
    fn apply_with_wall_lead(&mut self, request: Action, lead: Span) {
        let wall = ClockSample { at: self.at, time: self.now() + lead };
        self.state = apply(&self.state, &request.into(), wall).unwrap().0;
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut WorldSettings)) {
        let mut world = self.state.settings.worlds[DEFAULT_WORLD].clone();
        change(&mut world);
        self.apply(Action::Configure(settings(&[DEFAULT_WORLD], world)));
        self.apply(Action::Edit);
    }

    pub fn world(&self) -> World {
        self.state.world(DEFAULT_WORLD).unwrap()
    }

    pub fn plan(&self) -> rules::Plan {
        let world = self.world();
        let overlay = self.state.weather_overlay(DEFAULT_WORLD, &world).unwrap();
        let almanac = Catalog::default().strings(&[], DEFAULT_WORLD, &world.settings).almanac;
        rules::Plan {
            world: DEFAULT_WORLD.into(),
            locale: "und".into(),
            timeline: world.timeline(),
            start: None,
            daylight: world.settings.daylight,
            labels: Catalog::default().strings(&[], DEFAULT_WORLD, &world.settings).labels,
            outlook: almanac.map(|almanac| almanac.under(overlay.into(), 0).into()),
            bias: world.bias(),
            sync_state: SyncState::Local,
            jump_id: world.jump_id(),
            revision: 0,
            step_id: 0,
        }
    }

    pub fn now(&self) -> UnixTime {
        self.state.timebase.time_at(self.at)
    }

    pub fn game(&self) -> GameTime {
        self.world().game_at(self.now())
    }

    pub fn shows(&self) -> String {
        self.game().time_of_day().to_string()
    }

    pub fn wait(&mut self, seconds: i64) {
        self.at = self.at + Span::seconds(seconds);
    }

    /// Returns whether the command did anything.
    pub fn command(&mut self, command: Command) -> bool {
        let before = self.world().course;
        self.apply(Action::command(DEFAULT_WORLD, command));
        self.world().course != before
    }

    pub fn try_apply(&mut self, request: &Action) -> Result<(), Rejection> {
        self.state = apply(&self.state, &request.clone().into(), ClockSample { at: self.at, time: self.now() })?.0;
        Ok(())
    }

    pub fn report(&mut self, lead: Span, bias: i32) {
        self.apply(Action::Report(Report::new(self.now() + lead, Some(bias)).unwrap()));
    }
}

#[test]
fn set_jumps_forward_and_reset_returns_to_the_formula() {
    let mut rig = Rig::new();
    rig.wait(1_200);
    let (day, first_id) = (rig.game().day(), rig.world().jump_id());
    rig.command(set(1, 0));
    assert_eq!((rig.shows().as_str(), rig.game().day()), ("01:00", day + 1));
    let second_id = rig.world().jump_id();
    rig.command(RESET);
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
    for command in [set(9, 0), speed(2.0), Command::Pause, Command::Resume, RESET] {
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
fn neither_a_change_of_bias_nor_a_step_back_replays_a_finished_transition() {
    for (lead, bias) in [(Span::ZERO, 15), (-Span::MINUTE * 15, 0)] {
        let mut rig = Rig::new();
        rig.report(Span::ZERO, 0);
        rig.command(set(10, 10));
        rig.wait(610);
        rig.report(Span::ZERO, 0);
        rig.wait(6);
        rig.report(Span::ZERO, 0);
        rig.report(lead, bias);
        for shows in ["09:30", "09:54", "10:18"] {
            assert_eq!((rig.shows().as_str(), rig.world().timeline().rate_at(rig.now())), (shows, 6.0));
            rig.wait(240);
        }
    }
}

#[test]
fn a_removed_world_gets_its_override_back_for_thirty_days() {
    for (days, is_kept) in [(29, true), (30, false), (31, false)] {
        let mut rig = Rig::new();
        rig.command(Command::Pause);
        rig.apply(Action::Configure(settings(&[], WorldSettings::default())));
        for _ in 0..days {
            rig.wait(86_400);
            rig.apply(Action::TidyUp);
        }
        assert_eq!(rig.state.records.is_empty(), days == 31);
        rig.apply(Action::Configure(settings(&[DEFAULT_WORLD], WorldSettings::default())));
        assert_eq!(rig.world().course.overridden.is_some(), is_kept);
    }
}

#[test]
fn reports_that_queued_during_a_stall_step_nothing_in_any_order() {
    let mut random = fastrand::Rng::with_seed(12);
    for stall in [4, 30, 600] {
        for is_shuffled in [false, true] {
            let mut rig = Rig::new();
            rig.report(Span::ZERO, 0);
            let jump_id = rig.world().jump_id();
            rig.wait(stall);
            let mut delays: Vec<_> = (0..stall).rev().collect();
            if is_shuffled {
                random.shuffle(&mut delays);
            }
            for delay in delays {
                rig.at = rig.at + Span::millis(1);
                rig.report(-Span::seconds(delay), 0);
            }
            assert_eq!(rig.world().jump_id(), jump_id, "after {stall} s");
        }
    }
}

#[test]
fn a_queue_that_is_emptied_slowly_steps_nothing() {
    for millis_each in [100, 400, 550] {
        let mut rig = Rig::new();
        rig.report(Span::ZERO, 0);
        let jump_id = rig.world().jump_id();
        rig.wait(30);
        let mut delay = Span::seconds(30);
        while delay > Span::ZERO {
            rig.report(-delay, 0);
            rig.at = rig.at + Span::millis(millis_each);
            delay = delay + Span::millis(millis_each) - Span::SECOND;
        }
        assert_eq!(rig.world().jump_id(), jump_id, "at {millis_each} ms each");
    }
}

#[test]
fn a_clock_that_was_set_back_during_a_silence_is_followed_at_the_second_report() {
    let mut rig = Rig::new();
    rig.report(Span::ZERO, 0);
    for shows in ["01:00", "01:30"] {
        rig.wait(600);
        rig.report(-Span::MINUTE * 5, 0);
        assert_eq!(rig.shows(), shows);
    }
}

#[test]
fn only_a_change_of_formula_voids_an_override_and_that_is_a_jump() {
    let changes: [fn(&mut Formula); 5] = [
        |formula| formula.origin = Origin::Epoch(MIDNIGHT + Span::SECOND),
        |formula| formula.rate = Rate::Steady(TimeScale::new(12.0).unwrap()),
        |formula| formula.origin = Origin::Bias(Bias::default()),
        |formula| formula.game_offset = Span::DAY,
        |formula| formula.frozen_at = Some(TimeOfDay::hm(0, 0)),
    ];
    for change in changes {
        let mut rig = Rig::new();
        rig.command(set(9, 1));
        rig.wait(1);
        let jump_id = rig.world().jump_id();
        rig.configure(|world| world.daylight.sunrise = TimeOfDay::hm(5, 0));
        assert_eq!((rig.shows().as_str(), rig.world().jump_id()), ("09:00", jump_id));
        rig.configure(|world| change(&mut world.formula));
        assert_eq!(rig.shows(), "00:00");
        assert_ne!(rig.world().jump_id(), jump_id);
    }
}

#[test]
fn thirty_days_of_irregular_wake_ups_end_on_the_formula() {
    let mut rig = Rig::new();
    rig.configure(|world| world.formula.rate = Rate::Steady(TimeScale::with_day_length(Span::MINUTE * 70).unwrap()));
    rig.report(Span::ZERO, -330);
    let (end, mut random) = (rig.at + Span::DAY * 30, fastrand::Rng::with_seed(30));
    while rig.at < end {
        rig.at = end.min(rig.at + Span(random.i128(1..Span::MINUTE.0)));
        // The wall clock wanders by up to an hour, which a synced clock ignores.
        rig.apply_with_wall_lead(Action::FollowHost, Span::seconds(random.i64(-3_600..3_600)));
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
    let event = prop_oneof![
        4 => millis(0..9_000).prop_map(Event::Wait),
        3 => any_command().prop_map(Event::Command),
        3 => (any_lead(), prop::sample::select(vec![-420, -420, -330])).prop_map(|(lead, bias)| Event::Report(lead, bias)),
        1 => any_lead().prop_map(Event::WallClock),
        1 => Just(Event::ResetSync),
    ];
    prop::collection::vec(event, 1..60)
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn time_is_continuous_and_forward_under_one_jump_id(rate in any_rate(), events in events()) {
        let mut rig = Rig::new();
        rig.configure(|world| world.formula.rate = rate);
        for event in events {
            let (game, jump_id) = (rig.game(), rig.world().jump_id());
            match event {
                Event::Wait(span) => rig.at = rig.at + span,
                Event::Command(command) => _ = rig.command(command),
                Event::Report(lead, bias) => rig.report(lead, bias),
                Event::WallClock(lead) => rig.apply_with_wall_lead(Action::FollowHost, lead),
                Event::ResetSync => rig.apply_with_wall_lead(Action::ResetSync, Span::MINUTE),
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
