//! Set weather against a model that knows only when each order ends.

use std::sync::Arc;

use proptest::prelude::*;

use super::commands::Rig;
use super::{any_command, any_weather, hold, millis, weather, with_weather};
use crate::clock::*;
use crate::rules::{Schedule, Spell};
use crate::state::*;

#[derive(Clone, Debug)]
enum Step {
    Wait(Span),
    Weather(WeatherCommand),
    Time(Command),
    Report(Span, i32),
    Freeze(bool),
}

fn any_step() -> impl Strategy<Value = Step> {
    let advance = (-30..30_i128).prop_map(|hours| Command::Advance { by: Span::HOUR * hours, transition: Span::ZERO });
    let lead = prop::sample::select(vec![Span::HOUR, -Span::HOUR, Span::days(9_000), Span::days(-9_000)]);
    prop_oneof![
        6 => millis(0..90_000).prop_map(Step::Wait),
        6 => any_weather().prop_map(Step::Weather),
        3 => prop_oneof![any_command(), advance, (0..24_u16, 0..300_i64).prop_map(|(hour, start)| hold(hour, start, 90))].prop_map(Step::Time),
        1 => (lead, prop::sample::select(vec![0, -480])).prop_map(|(lead, bias)| Step::Report(lead, bias)),
        1 => prop::bool::weighted(0.3).prop_map(Step::Freeze),
    ]
}

impl Rig {
    fn order(&mut self, command: WeatherCommand) {
        self.wait_a_moment();
        self.apply(Action::command(DEFAULT_WORLD, command));
    }

    fn wait_a_moment(&mut self) {
        self.at = self.at + Span::millis(1);
    }

    fn record(&self) -> Arc<WorldRecord> {
        self.state.record_of(DEFAULT_WORLD).unwrap()
    }

    fn present(&self) -> GameTime {
        self.plan().axes().moment_at(crate::rules::Axis::Game, self.now())
    }

    fn kinds(&self) -> Vec<String> {
        self.plan().clock_at(self.now()).weather.into_iter().map(|weather| weather.kind.unwrap().name).collect()
    }

    /// In each region, the kind and the start of each spell that has begun in `times`.
    fn changes_in(&self, times: std::ops::RangeInclusive<GameTime>) -> Vec<Vec<(usize, GameTime)>> {
        let plan = self.plan();
        let in_region = |region| {
            let spells = plan.schedule().unwrap().sky().spells_from(region, *times.start());
            let begun = spells.take_while(|spell| spell.times.start <= *times.end());
            begun.map(|Spell { kind, times: own, .. }| (kind, own.start.max(*times.start()))).collect()
        };
        (0..2).map(in_region).collect()
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn an_order_lasts_its_elapsed_time_and_the_past_stays_until_the_world_goes_back(
        steps in prop::collection::vec(any_step(), 1..40),
    ) {
        let mut rig = Rig::with_world(with_weather());
        let mut ordered: [Option<(String, Monotonic)>; 2] = Default::default();
        for step in steps {
            rig.wait_a_moment();
            let (game, past) = (rig.game(), rig.present() - Span::DAY..=rig.present());
            let (told, steps_before) = (rig.changes_in(past.clone()), rig.state.timebase.steps());
            let right_totals = [steps_before.total_before, rig.record().step_total];
            match step {
                Step::Wait(span) => rig.at = rig.at + span,
                Step::Weather(command) => {
                    let WeatherCommand { region, kind, duration } = command.clone();
                    rig.order(command);
                    for (known, ordered) in rig.world().settings.regions().iter().zip(&mut ordered) {
                        if region.iter().all(|name| *name == known.name) && kind.iter().all(|it| known.kinds.contains(it)) {
                            *ordered = kind.clone().map(|kind| (kind, rig.at + duration));
                        }
                    }
                }
                Step::Time(command) => _ = rig.try_apply(&Action::command(DEFAULT_WORLD, command)),
                Step::Report(lead, bias) => {
                    let report = Report::new(rig.now() + lead, Some(bias));
                    report.into_iter().for_each(|report| rig.apply(Action::Report(Report { force: true, ..report })));
                }
                Step::Freeze(is_frozen) => rig.configure(|world| world.formula.frozen_at = is_frozen.then_some(TimeOfDay::NOON)),
            }

            let world = rig.world();
            let rolls = Schedule::new(world.settings.almanac.as_ref().unwrap(), &world.settings.daylight).sky();
            let wanted = [0, 1].map(|region| match &ordered[region] {
                Some((kind, end)) if rig.at < *end => kind.clone(),
                _ => world.settings.regions()[region].kinds[rolls.spell_at(region, rig.game()).kind].clone(),
            });
            prop_assert_eq!(rig.kinds(), wanted);
            prop_assert!(rig.present() - rig.game() < Span(100), "a tick lies ahead of the world");
            let has_corrected = |right| rig.state.timebase.steps().have_corrected(steps_before.total, right);
            if rig.game() >= game && !right_totals.into_iter().any(has_corrected) {
                prop_assert_eq!(rig.changes_in(past), told);
            }
            prop_assert_eq!(&WorldRecord::decode(&rig.record().encode().unwrap()).unwrap(), &*rig.record());
        }
    }
}

#[test]
fn a_wrong_report_and_its_correction_leave_set_weather_as_it_would_have_been() {
    let spells_after = |lead: Span| {
        let mut rig = Rig::with_world(with_weather());
        let step = |rig: &mut Rig, lead| {
            rig.apply(Action::Report(Report { force: true, ..Report::new(rig.now() + lead, None).unwrap() }));
        };
        step(&mut rig, Span::ZERO);
        let start = rig.game();
        rig.order(weather("marsh", "storm", 60));
        rig.wait(600);
        rig.order(weather("", "storm", 900));
        rig.wait(600);
        step(&mut rig, lead);
        rig.wait(600);
        rig.order(weather("marsh", "fog", 3_600));
        rig.wait(600);
        step(&mut rig, -lead);
        let changes = rig.changes_in(start - Span::DAY..=rig.game() + Span::DAY).into_iter().flatten();
        Vec::from_iter(changes.map(|(kind, game)| (kind, game.0 / Span::millis(1).0)))
    };
    for lead in [Span::MINUTE * 30, Span::days(20)] {
        assert_eq!([spells_after(lead), spells_after(-lead)], [spells_after(Span::ZERO), spells_after(Span::ZERO)]);
    }
}

#[test]
fn a_jump_back_leaves_the_weather_before_it() {
    let mut rig = Rig::with_world(with_weather());
    let start = rig.game();
    for seconds in [60, 3_600] {
        rig.order(weather("marsh", "storm", seconds));
        rig.wait(600);
    }
    let past = start..=rig.game() - Span::MINUTE;
    let told = rig.changes_in(past.clone());
    rig.command(Command::Advance { by: -Span::MINUTE, transition: Span::ZERO });
    assert_eq!(rig.changes_in(past), told);
}

#[test]
fn a_standing_world_forgets_old_orders_and_none_that_it_needs() {
    let mut rig = Rig::with_world(with_weather());
    rig.command(Command::Pause);
    let rolled = rig.kinds();
    rig.order(weather("", "storm", 9_000));
    rig.order(weather("coast", "", 0));
    rig.order(weather("marsh", "storm", 9_000));
    for count in 0..200 {
        let (present, serial) = (rig.present(), rig.record().rank.serial);
        rig.order(weather("marsh", ["fog", "rain"][count % 2], 60));
        assert_eq!((rig.present(), rig.record().rank.serial), (present + Span(1), serial + 1));
        let set = rig.state.weather_overlay(DEFAULT_WORLD, &rig.world()).unwrap();
        assert!(!set.was_missed_before(present, serial..serial + 1));
        assert!(!set.was_missed_before(rig.game(), serial + 1..serial + 1), "it would be told of a gap for ever");
        assert_eq!(set.was_missed_before(rig.game(), 0..serial + 1), count >= 63);
    }
    assert_eq!((rig.record().weather.orders.len(), rig.kinds()), (66, vec![rolled[0].clone(), "rain".into()]));
    rig.wait(60);
    assert_eq!(rig.kinds(), rolled);
}

#[test]
fn going_back_to_the_forecast_with_nothing_set_does_nothing() {
    let mut rig = Rig::with_world(with_weather());
    rig.order(weather("marsh", "storm", 60));
    let before = (rig.record().rank.serial, rig.record().weather.clone());
    rig.order(weather("coast", "", 0));
    rig.wait(60);
    rig.order(weather("", "", 0));
    assert_eq!((rig.record().rank.serial, rig.record().weather.clone()), before);
}

#[test]
fn a_restart_under_a_wall_clock_that_was_set_back_leaves_no_tick_ahead() {
    let mut rig = Rig::with_world(with_weather());
    rig.order(weather("marsh", "storm", 600));
    let (settings, wall) = (Arc::clone(&rig.state.settings), ClockSample { at: rig.at, time: rig.now() });
    let set_back = ClockSample { time: wall.time - Span::DAY, ..wall };
    rig.state = State::restore(rig.state.to_saved(wall, None), None, 0, set_back, None);
    rig.apply(Action::Configure(settings));
    rig.wait(599);
    assert_eq!((rig.present(), rig.kinds()[1].as_str()), (rig.game(), "storm"));
    rig.wait(1);
    assert_ne!(rig.kinds()[1], "storm");
}
