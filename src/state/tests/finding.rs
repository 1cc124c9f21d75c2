//! Finding a game time is the inverse of reading the clock.

use proptest::prelude::*;

use super::commands::Rig;
use super::{any_command, any_rate, hold, millis, set};
use crate::clock::*;
use crate::rules::WorldSettings;
use crate::state::{Action, Command, Rejection};

impl Rig {
    fn find(&self, goal: GameTime) -> Option<UnixTime> {
        self.state.find_time(DEFAULT_WORLD, goal, self.now()).unwrap()
    }

    /// As `GetClock` reads it.
    fn shown_at(&self, time: UnixTime) -> GameTime {
        self.state.timeline_from(DEFAULT_WORLD, &self.world(), time, self.now()).unwrap().0.game_at(time)
    }
}

/// A world at any pace, after commands that leave it with jumps, transitions, pauses and holds behind it and ahead.
pub fn any_steered_world() -> impl Strategy<Value = Rig> {
    let command = prop_oneof![
        4 => any_command(),
        1 => (-30..30_i128).prop_map(|hours| Command::Advance { by: Span::HOUR * hours, transition: Span::ZERO }),
        3 => (0..24_u16, 0..200_i64, 10..90_i64).prop_map(|(hour, start, seconds)| hold(hour, start, seconds)),
    ];
    (any_rate(), prop::collection::vec((command, millis(0..20_000)), 0..8)).prop_map(|(rate, commands)| {
        let mut rig = Rig::with_world(WorldSettings { formula: Formula { rate, ..<_>::default() }, ..<_>::default() });
        for (command, wait) in commands {
            // Some are refused, such as a hold that overlaps another.
            _ = rig.try_apply(&Action::command(DEFAULT_WORLD, command));
            rig.at = rig.at + wait;
        }
        rig
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_clock_reaches_a_minute_exactly_at_the_time_found(
        rig in any_steered_world(),
        offsets in prop::collection::vec(millis(-200_000..400_000), 20),
    ) {
        for time in offsets.into_iter().map(|offset| rig.now() + offset) {
            let game = rig.shown_at(time);
            let minute = GameTime::midnight_of(game.day()) + game.time_of_day().since_midnight();
            for goal in [minute, minute + Span::MINUTE] {
                let Some(found) = rig.find(goal) else {
                    prop_assert!(rig.world().is_paused() && rig.shown_at(rig.now() + Span::DAY) < goal);
                    continue;
                };
                prop_assert!(rig.shown_at(found - Span(1)) < goal && goal <= rig.shown_at(found));
                prop_assert_eq!(found <= rig.now(), goal <= rig.game());
                prop_assert!(time < rig.now() || (found <= time) == (goal == minute));
            }
        }
    }
}

#[test]
fn a_time_that_is_forgotten_is_refused_and_one_that_never_comes_is_none() {
    let mut rig = Rig::new();
    let first = rig.game();
    for day in [i64::MIN, -1, 20_000_000, i64::MAX] {
        assert_eq!(rig.find(GameTime::midnight_of(day)), None);
    }
    for hour in (1..24).cycle().take(300) {
        rig.wait(1);
        rig.command(set(hour, 0));
    }
    assert_eq!(rig.find(rig.game()), Some(rig.now()));
    assert!(matches!(rig.state.find_time(DEFAULT_WORLD, first, rig.now()), Err(Rejection::Forgotten(_))));
}
