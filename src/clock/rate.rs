//! How fast game time runs: at one rate all day, or at a pace.

use super::pace::Pace;
use super::scale::TimeScale;
use super::time::{GameTime, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rate {
    Steady(TimeScale),
    Paced(Pace),
}

impl Default for Rate {
    fn default() -> Self {
        Self::Steady(TimeScale::default())
    }
}

impl Rate {
    pub fn pace(&self) -> Option<&Pace> {
        match self {
            Self::Steady(_) => None,
            Self::Paced(pace) => Some(pace),
        }
    }

    /// Over a whole game day.
    pub fn mean(&self) -> TimeScale {
        match self {
            Self::Steady(scale) => *scale,
            Self::Paced(pace) => pace.mean(),
        }
    }

    /// A pace keeps its proportions.
    pub fn with_mean(&self, mean: TimeScale) -> Self {
        match self {
            Self::Steady(_) => Self::Steady(mean),
            Self::Paced(pace) => Self::Paced(pace.with_mean(mean)),
        }
    }

    /// Game seconds per real second.
    pub fn at(&self, game: GameTime) -> f64 {
        match self {
            Self::Steady(scale) => scale.as_f64(),
            Self::Paced(pace) => pace.rate_at(game),
        }
    }

    /// The game time that comes `real` after `start`, rounded down.
    pub fn game_after(&self, start: GameTime, real: Span) -> GameTime {
        match self {
            Self::Steady(scale) => start + scale.game_span(real),
            Self::Paced(pace) => pace.game_after(start, real),
        }
    }

    /// The least real time after `start` at which `goal` is reached.
    pub fn real_between(&self, start: GameTime, goal: GameTime) -> Span {
        match self {
            Self::Steady(scale) => scale.real_span(goal - start),
            Self::Paced(pace) => pace.real_between(start, goal),
        }
    }
}
