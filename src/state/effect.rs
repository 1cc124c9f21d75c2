//! What a command does to a world.

use super::apply::Rejection;
use super::command::Command;
use super::holds;
use crate::clock::{
    Daylight, GameTime, Override, Period, Span, TimeScale, Transition, UnixTime, World, WorldState, days_to_rejoin,
};

/// Beyond the reach of any formula, and within what the state can store.
const MAX_GAME_TIME: Span = Span::days(100_000_000_000);

impl Command {
    /// The world's state after this command at `now`, or `None` if the command has nothing to do.
    pub(super) fn run(self, world: &World, now: UnixTime) -> Result<Option<WorldState>, Rejection> {
        if let Some(time) = world.settings.formula.frozen_at {
            return Err(Rejection::Frozen(time));
        }
        let world = &world.settled(now);
        let current = continuation(world, now);
        let overridden = match self {
            Self::Hold(order) => return Ok(Some(holds::place(order, world, now)?)),
            Self::CancelHold(id) => return Ok(holds::cancel(id, world, now)?),
            Self::Resume if !current.paused => return Ok(None),
            Self::Reset { .. } if world.overridden().is_none() && !world.is_held(now) => return Ok(None),
            Self::Reset { transition: Span::ZERO } => None,
            Self::Reset { transition } => Some(rejoin(world, current, transition)),
            Self::Pause => Some(Override { paused: true, ..current }),
            Self::Resume => Some(Override { paused: false, ..current }),
            Self::Speed(time_scale) => Some(Override { time_scale, ..current }),
            Self::Set { time, transition } => {
                Some(move_to(world, current, current.game_time.forward_to(time), transition))
            }
            Self::SetPeriod { period, transition } => {
                Some(move_to(world, current, start_of(world, period, current.game_time), transition))
            }
            Self::Advance { by, transition } => Some(advance(world, current, by, transition)?),
        };
        let ends_something = world.transition_end(now).is_some() || world.is_held(now);
        if overridden == Some(current) && !ends_something {
            return Ok(None);
        }
        Ok(Some(world.state_with(overridden, now)))
    }
}

/// The override under which the world goes on from `now` as it is, except that a transition or a hold ends where it
/// stands.
fn continuation(world: &World, now: UnixTime) -> Override {
    Override {
        local_time: now - world.bias.span(),
        game_time: world.timeline().game_at(now),
        time_scale: world.overridden().map_or(world.settings.formula.rate.mean(), |overridden| overridden.time_scale),
        paused: world.is_paused(),
        transition: None,
    }
}

fn move_to(world: &World, current: Override, target: GameTime, duration: Span) -> Override {
    // There is no rate for a way back, or for a duration of zero.
    let Some(time_scale) = TimeScale::covering(target - current.game_time, duration) else {
        return Override { game_time: target, ..current };
    };
    let transition = Some(Transition { duration, time_scale, step_generation: world.step_generation });
    Override { local_time: current.local_time + duration, game_time: target, transition, ..current }
}

/// As with a time of day, the current minute is there already.
fn start_of(world: &World, period: Period, game: GameTime) -> GameTime {
    let daylight_on = |day| world.settings.daylight_on(day);
    if daylight_on(game.day()).start_of(period) == game.time_of_day() {
        return game;
    }
    Daylight::next_start_of(period, game, daylight_on)
}

/// The world gains `by`, however long the transition is.
fn advance(world: &World, current: Override, by: Span, transition: Span) -> Result<Override, Rejection> {
    let transition = if by > Span::ZERO { transition } else { Span::ZERO };
    let otherwise = match current.paused {
        true => current.game_time,
        false => world.rate().game_after(current.game_time, transition),
    };
    let target = otherwise + by;
    if (target - GameTime(0)).abs() > MAX_GAME_TIME {
        return Err(Rejection::OutOfReach);
    }
    Ok(move_to(world, current, target, transition))
}

fn rejoin(world: &World, current: Override, transition: Span) -> Override {
    let formula = world.formula_leg().game_at(current.local_time + world.bias.span() + transition);
    let target = formula + days_to_rejoin(current.game_time, formula);
    let running = Override { time_scale: world.settings.formula.rate.mean(), paused: false, ..current };
    // A transition cannot stand still, so it goes at least a nanosecond.
    move_to(world, running, target.max(current.game_time + Span(1)), transition)
}
