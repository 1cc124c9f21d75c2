//! A restart after the wall clock was set.

use super::MIDNIGHT;
use crate::clock::{Boot, ClockSample, Monotonic, Span};
use crate::state::report::Report;
use crate::state::{Action, SavedState, State, apply};

const DOWNTIME: Span = Span::seconds(5);

/// Returns the error of the time after the restart, and whether it is under a new step id.
fn restart(is_synced: bool, wall_step: Span, is_same_boot: bool) -> (Span, bool) {
    let wall = ClockSample { at: Monotonic(0), time: MIDNIGHT };
    let boot = Boot { id: 1, wall_time: MIDNIGHT - Span::DAY };
    let mut before = State::restore(SavedState::default(), None, 0, wall, Some(boot));
    if is_synced {
        let report = Report::new(MIDNIGHT + Span::MINUTE, None).unwrap();
        before = apply(&before, &Action::Report(report).into(), wall).unwrap().0;
    }
    let saved = SavedState { is_final: true, ..before.to_saved(wall, Some(boot)) };

    let wall = ClockSample { time: MIDNIGHT + DOWNTIME + wall_step, ..wall };
    let boot = Boot { id: if is_same_boot { 1 } else { 2 }, wall_time: boot.wall_time + wall_step };
    let after = State::restore(saved, None, 0, wall, Some(boot));
    let error = after.timebase.time_at(wall.at) - before.timebase.time_at(wall.at + DOWNTIME);
    (error, after.timebase.id() != before.timebase.id())
}

#[test]
fn within_one_boot_a_step_does_not_move_reported_time() {
    for step in [Span::HOUR, -Span::HOUR, Span::ZERO] {
        assert_eq!(restart(true, step, true), (Span::ZERO, false));
    }
}

#[test]
fn a_local_clock_follows_the_step_under_a_new_id() {
    assert_eq!(restart(false, -Span::HOUR, true), (-Span::HOUR, true));
    assert_eq!(restart(false, -Span::HOUR, false), (-Span::HOUR, true));
    assert_eq!(restart(false, Span::ZERO, true), (Span::ZERO, false));
}

#[test]
fn after_a_reboot_into_the_past_time_goes_on_from_the_save_under_a_new_id() {
    assert_eq!(restart(true, -Span::HOUR, false), (-DOWNTIME, true));
    assert_eq!(restart(true, Span::ZERO, false), (Span::ZERO, false));
}
