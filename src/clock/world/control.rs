//! What a game master's commands do to a world.

use std::fmt;

use super::{Override, Transition, World, WorldState};
use crate::clock::ids::mix;
use crate::clock::{Span, TimeOfDay, TimeScale, UnixTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// With a transition of zero, a jump.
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

impl World {
    /// The world's state after `command` at `now`, or `None` if the command has nothing to do.
    pub fn apply(&self, command: Command, now: UnixTime) -> Result<Option<WorldState>, Frozen> {
        if let Some(time) = self.settings.formula.frozen_at {
            return Err(Frozen(time));
        }
        let here = self.continued_from(now);
        let overridden = match command {
            Command::Resume if !here.paused => return Ok(None),
            Command::Reset if self.overridden().is_none() => return Ok(None),
            Command::Reset => None,
            Command::Pause => Some(Override { paused: true, ..here }),
            Command::Resume => Some(Override { paused: false, ..here }),
            Command::Speed(time_scale) => Some(Override { time_scale, ..here }),
            Command::Set { time, transition } => Some(self.set(here, time, transition)),
        };
        if overridden == Some(here) && self.transition_end(now).is_none() {
            return Ok(None);
        }

        let after = Self { state: WorldState { overridden, ..self.state }, ..*self };
        let jumped = after.timeline().game_at(now) != here.game_time;
        let jump_id = if jumped { mix(&[self.jump_id().into(), now.0]) } else { self.jump_id() };
        Ok(Some(WorldState { jump_salt: jump_id ^ after.formula_hash(), ..after.state }))
    }

    /// The override that changes nothing but to end a transition where it stands.
    fn continued_from(&self, now: UnixTime) -> Override {
        let current = self.overridden();
        Override {
            local_time: now - self.bias.span(),
            game_time: self.timeline().game_at(now),
            time_scale: current.map_or(self.settings.formula.time_scale, |line| line.time_scale),
            paused: current.is_some_and(|line| line.paused),
            transition: None,
        }
    }

    fn set(&self, here: Override, time: TimeOfDay, duration: Span) -> Override {
        if here.game_time.time_of_day() == time {
            return here;
        }
        let game_time = here.game_time.next(time);
        let transition = TimeScale::ratio(game_time - here.game_time, duration).map(|time_scale| Transition {
            duration,
            time_scale,
            step_generation: self.step_generation,
        });
        Override { local_time: here.local_time + duration, game_time, transition, ..here }
    }
}
