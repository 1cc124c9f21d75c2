//! What a game master's commands do to a world.

use std::fmt;

use crate::clock::{Override, Span, TimeOfDay, TimeScale, Transition, UnixTime, World, WorldState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// A transition of zero makes it a jump.
    Set {
        time: TimeOfDay,
        transition: Span,
    },
    Pause,
    Resume,
    Speed(TimeScale),
    Reset,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set { time, transition: Span::ZERO } => write!(f, "set {time}"),
            Self::Set { time, transition } => write!(f, "set {time} over {transition}"),
            Self::Pause => f.write_str("pause"),
            Self::Resume => f.write_str("resume"),
            Self::Speed(scale) => write!(f, "speed {}", scale.as_f64()),
            Self::Reset => f.write_str("reset"),
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the config freezes this world at {0}; remove its frozen_at to control it")]
pub struct Frozen(TimeOfDay);

impl Command {
    /// The world's state after this command at `now`, or `None` if the command has nothing to do.
    pub(super) fn run(self, world: &World, now: UnixTime) -> Result<Option<WorldState>, Frozen> {
        if let Some(time) = world.settings.formula.frozen_at {
            return Err(Frozen(time));
        }
        let current = continuation(world, now);
        let overridden = match self {
            Self::Resume if !current.paused => return Ok(None),
            Self::Reset if world.overridden().is_none() => return Ok(None),
            Self::Reset => None,
            Self::Pause => Some(Override { paused: true, ..current }),
            Self::Resume => Some(Override { paused: false, ..current }),
            Self::Speed(time_scale) => Some(Override { time_scale, ..current }),
            Self::Set { time, transition } => Some(set(world, current, time, transition)),
        };
        let ends_a_transition = world.transition_end(now).is_some();
        if overridden == Some(current) && !ends_a_transition {
            return Ok(None);
        }
        Ok(Some(world.state_with(overridden, now)))
    }
}

/// The override under which the world goes on from `now` as it is, except that a transition ends where it stands.
fn continuation(world: &World, now: UnixTime) -> Override {
    let overridden = world.overridden();
    Override {
        local_time: now - world.bias.span(),
        game_time: world.timeline().game_at(now),
        time_scale: overridden.map_or(world.settings.formula.rate.mean(), |overridden| overridden.time_scale),
        paused: overridden.is_some_and(|overridden| overridden.paused),
        transition: None,
    }
}

fn set(world: &World, current: Override, time: TimeOfDay, duration: Span) -> Override {
    if current.game_time.time_of_day() == time {
        return current;
    }
    let target = current.game_time.next(time);
    // A duration of zero has no rate, and so no transition.
    let rate = TimeScale::ratio(target - current.game_time, duration);
    let transition = rate.map(|time_scale| Transition { duration, time_scale, step_generation: world.step_generation });
    Override { local_time: current.local_time + duration, game_time: target, transition, ..current }
}
