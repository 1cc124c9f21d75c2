//! Holds, rejoins and advances.

use proptest::prelude::*;

use super::commands::Rig;
use super::simulation::Cluster;
use super::{MIDNIGHT, RESET, any_rate, hold, millis, set, speed};
use crate::clock::*;
use crate::state::{Action, Command, Goal, HoldOrder, Report};

const REJOIN: Command = Command::Reset { transition: Span::seconds(10) };

impl Rig {
    /// Whole days and the rest, by which the world is ahead of the formula.
    pub fn lead(&self) -> (i64, Span) {
        let lead = GameTime(0) + (self.game() - self.world().formula_leg().game_at(self.now()));
        (lead.day(), lead.since_midnight())
    }

    fn refusal_of(&mut self, command: Command) -> String {
        self.try_apply(&Action::command(DEFAULT_WORLD, command)).unwrap_err().to_string()
    }

    pub fn hold_ids(&self) -> Vec<u64> {
        self.world().settled(self.now()).course.holds.iter().map(|hold| hold.id).collect()
    }
}

#[test]
fn a_hold_runs_to_its_time_stands_and_rejoins_with_no_jump() {
    let mut rig = Rig::new();
    let jump_id = rig.world().jump_id();
    rig.command(hold(22, 600, 590));
    for (seconds, shows) in [(600, "01:00"), (5, "11:30"), (5, "22:00"), (580, "22:00"), (5, "00:00"), (5, "02:00")] {
        rig.wait(seconds);
        assert_eq!((rig.shows().as_str(), rig.world().jump_id()), (shows, jump_id));
    }
    rig.wait(2);
    assert_eq!((rig.lead(), rig.hold_ids(), rig.world().jump_id()), ((1, Span::ZERO), vec![], jump_id));
    assert!(rig.command(RESET) && rig.lead() == (0, Span::ZERO));
}

#[test]
fn a_hold_that_the_formula_overtakes_leaves_no_override() {
    let mut rig = Rig::new();
    rig.command(hold(1, 0, 7_200));
    rig.wait(7_212);
    assert_eq!((rig.shows().as_str(), rig.world().settled(rig.now()).course.overridden), ("12:01", None));
}

#[test]
fn a_command_ends_a_hold_where_it_stands_and_coming_holds_stay() {
    for (command, a_minute_later) in [(speed(12.0), "22:12"), (set(22, 0), "22:06"), (Command::Pause, "22:00")] {
        let mut rig = Rig::new();
        rig.command(hold(22, 0, 600));
        rig.command(hold(5, 1_000, 600));
        rig.wait(100);
        assert!(!rig.command(Command::Resume) && rig.command(command));
        rig.wait(60);
        assert_eq!((rig.shows().as_str(), rig.hold_ids()), (a_minute_later, vec![1_000]));
    }
}

#[test]
fn a_hold_is_skipped_only_if_the_world_is_paused_at_its_start() {
    let mut rig = Rig::new();
    for command in [hold(22, 10, 600), hold(5, 1_000, 600), Command::Pause] {
        rig.command(command);
    }
    rig.wait(100);
    assert!(!rig.command(hold(12, 100, 60)), "one that starts now has nothing to do");
    rig.command(Command::Resume);
    rig.wait(100);
    assert_eq!(rig.shows(), "00:10");
    rig.wait(900);
    assert_eq!(rig.shows(), "05:00");
}

#[test]
fn a_cancelled_hold_is_dropped_or_rejoins_from_where_it_is() {
    let mut rig = Rig::new();
    rig.command(hold(20, 0, 600));
    rig.command(hold(5, 1_000, 600));
    rig.command(Command::CancelHold(1_000));
    rig.wait(5);
    assert!(rig.command(Command::CancelHold(0)) && !rig.command(Command::CancelHold(0)));
    assert_eq!((rig.shows().as_str(), rig.hold_ids()), ("10:00", vec![0]));
    rig.wait(10);
    assert_eq!(rig.lead(), (1, Span::ZERO));
    assert!(rig.refusal_of(Command::CancelHold(0)).contains("no such hold"));
}

#[test]
fn holds_must_not_overlap_be_over_or_be_too_many() {
    let mut rig = Rig::new();
    rig.wait(100);
    assert!(rig.refusal_of(hold(0, 0, 100)).ends_with("which has passed"));
    rig.command(hold(0, 0, 200));
    assert_eq!(rig.world().course.holds[0].start, rig.now());
    assert!(rig.refusal_of(hold(0, 209, 10)).starts_with("it overlaps the hold 0000000000000000"));
    for number in 0..15 {
        rig.command(hold(0, 210 + 20 * number, 10));
    }
    assert!(rig.refusal_of(hold(0, 9_000, 10)).contains("16 holds"));
}

#[test]
fn a_step_back_replays_a_hold_only_if_a_step_forward_had_skipped_it() {
    for (skipped, waited, holds) in [(1_100, 510, vec![1_000]), (0, 1_610, vec![])] {
        let mut rig = Rig::new();
        rig.command(hold(22, 1_000, 600));
        rig.report(Span::seconds(skipped), -480);
        rig.wait(waited);
        rig.report(Span::seconds(-4_000), -480);
        assert_eq!(rig.hold_ids(), holds);
    }
}

#[test]
fn a_hold_at_a_period_stops_a_world_that_is_in_it_wherever_commands_take_that() {
    let Command::Hold(order) = hold(0, 600, 600) else { unreachable!() };
    for (hour, held_at) in [(22, "23:00"), (12, "21:00")] {
        let mut rig = Rig::new();
        rig.command(Command::Hold(HoldOrder { goal: Goal::Period(Period::Night), rejoins: false, ..order }));
        rig.command(set(hour, 0));
        rig.wait(1_200);
        let (day, shows) = (rig.game().day(), rig.shows());
        assert_eq!((shows.as_str(), rig.hold_ids()), (held_at, vec![]));
        rig.wait(300);
        assert_eq!((rig.game().day(), rig.shows()), (day, held_at.replace(":00", ":30")));
    }
}

#[test]
fn a_reset_with_a_transition_never_takes_the_date_back() {
    let advance = |hours| Command::Advance { by: Span::HOUR * hours, transition: Span::seconds(10) };
    for (hours, days_gained) in [(-5, 0), (5, 1), (49, 3), (24_000_000, 1_000_000)] {
        let mut rig = Rig::new();
        let jump_id = rig.world().jump_id();
        rig.command(advance(hours));
        rig.wait(10);
        assert_eq!(Span::days(rig.lead().0) + rig.lead().1, Span::HOUR * hours);
        assert_eq!(rig.world().jump_id() == jump_id, hours > 0);

        let jump_id = rig.world().jump_id();
        rig.command(REJOIN);
        rig.wait(12);
        assert_eq!((rig.lead(), rig.world().jump_id()), ((days_gained, Span::ZERO), jump_id));
        assert_eq!(rig.world().settled(rig.now()).course.overridden.is_some(), days_gained > 0);
    }
}

#[test]
fn a_hold_that_began_during_a_transition_stands_on_after_it() {
    for ends_it in [
        Action::command(DEFAULT_WORLD, hold(1, 9_000, 60)),
        Action::Report(Report { time: MIDNIGHT + Span::MINUTE, bias: None, force: true }),
    ] {
        let mut rig = Rig::new();
        rig.command(Command::Advance { by: Span::days(3), transition: Span::seconds(30) });
        rig.command(hold(22, 0, 600));
        rig.wait(20);
        let held = rig.game();
        rig.wait(20);
        rig.apply(ends_it);
        assert_eq!(rig.game(), held);
    }
}

#[test]
fn a_replica_that_is_cut_off_with_the_wrong_time_drops_no_hold() {
    let mut cluster = Cluster::new();
    cluster.command(0, "a", hold(22, 7_200, 600));
    cluster.settle();
    cluster.set_cut_off(1, true);
    cluster.report(1, Span::DAY);
    cluster.now = cluster.now + Span::SECOND;
    cluster.report(0, Span::ZERO);
    cluster.settle();
    assert!(cluster.replicas.iter().all(|replica| replica.world("a").unwrap().course.holds.len() == 1));
}

#[test]
fn a_period_is_set_by_the_daylight_of_the_world() {
    let mut rig = Rig::new();
    let night = Command::Set { goal: Goal::Period(Period::Night), transition: Span::ZERO };
    let day = rig.game().day();
    rig.wait(3_600);
    assert!(rig.command(night) && !rig.command(night));
    rig.wait(60);
    assert!(!rig.command(night));
    assert_eq!((rig.shows().as_str(), rig.game().day()), ("21:06", day));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn holds_never_go_back_and_settling_them_changes_no_time_to_come(
        rate in any_rate(),
        holds in prop::collection::vec((0..TimeOfDay::PER_DAY, millis(0..5_000), millis(1_000..9_000), millis(0..9_000)), 1..5),
        first in prop_oneof![Just(RESET), (0..4_i64, millis(0..20_000)).prop_map(|(days, transition)| Command::Advance { by: Span::days(days), transition })],
        looks in prop::collection::vec(millis(0..3_000), 60),
    ) {
        let mut rig = Rig::new();
        rig.configure(|world| world.formula.rate = rate);
        rig.command(first);
        let mut free_from = rig.now();
        for (minute, gap, transition, standing) in holds {
            let (start, duration) = (free_from + gap, transition + standing);
            let time = TimeOfDay::hm(0, minute);
            rig.command(Command::Hold(HoldOrder { id: 0, goal: Goal::Time(time), rejoins: true, start: Some(start), duration, transition }));
            free_from = start + duration + transition;
        }
        let planned = rig.world();
        let timeline = planned.timeline();
        for hold in &planned.course.holds {
            prop_assert_eq!(timeline.game_at(hold.arrival).time_of_day(), hold.time);
            prop_assert_eq!(timeline.game_at(hold.arrival), timeline.game_at(hold.end));
        }
        for &(start, _) in &timeline.later {
            prop_assert!(timeline.game_at(start - Span(1)) <= timeline.game_at(start));
        }
        for look in looks {
            rig.at = rig.at + look;
            // The formula's own anchor rounds less than that of a transition's end.
            let settled = planned.settled(rig.now());
            prop_assert!((Span::ZERO..Span::millis(1)).contains(&(settled.game_at(rig.now()) - rig.game())));
            prop_assert_eq!(settled.jump_id(), planned.jump_id());
        }
        rig.wait(200);
        // An advance anchors the world anew, which may round it down.
        prop_assert!(rig.lead().1 == Span::ZERO || first != RESET);
    }
}
