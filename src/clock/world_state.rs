//! What commands have done to a world.

use super::formula::Formula;
use super::hold::Hold;
use super::scale::TimeScale;
use super::time::{GameTime, Span, UnixTime};
use super::world_settings::WorldSettings;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorldState {
    pub formula: Formula,
    /// The commands' share of the jump id.
    pub jump_salt: u64,
    pub overridden: Option<Override>,
    /// In order. None overlaps another.
    pub holds: Vec<Hold>,
}

impl WorldState {
    pub fn has_holds_or_a_transition(&self) -> bool {
        !self.holds.is_empty() || self.overridden.is_some_and(|overridden| overridden.transition.is_some())
    }

    pub fn applies_to(&self, settings: &WorldSettings) -> bool {
        self.formula == settings.formula
    }
}

/// A leg that replaces the formula's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Override {
    /// Local rather than server time, so that a running world follows a change of bias as the formula does.
    pub local_time: UnixTime,
    pub game_time: GameTime,
    /// The mean, in a world with a pace.
    pub time_scale: TimeScale,
    pub paused: bool,
    /// Ends at `local_time`.
    pub transition: Option<Transition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub duration: Span,
    pub time_scale: TimeScale,
    /// The world's step generation when the transition was ordered.
    pub step_generation: u64,
}
