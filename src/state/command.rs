//! A game master's commands: what each does to a world, and how it reads in the history.

use std::fmt;

use super::apply::Rejection;
use super::world::{Hold, Override, Transition, World, WorldState, days_to_rejoin};
use crate::clock::{Daylight, GameTime, Period, Span, TimeOfDay, TimeScale, UnixTime, stable_hash, stable_hash_text};
use crate::format::{write_span, write_time};

/// Beyond the reach of any formula, and within what the state can store.
const MAX_GAME_TIME: Span = Span::days(100_000_000_000);

/// A command to one world. `transition` is the real time that the way to its goal takes, and zero makes it a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Set { time: TimeOfDay, transition: Span },
    SetPeriod { period: Period, transition: Span },
    Advance { by: Span, transition: Span },
    Pause,
    Resume,
    Speed(TimeScale),
    Reset { transition: Span },
    Hold(HoldOrder),
    CancelHold(u64),
}

impl Command {
    /// The world's state after this command at `now`, or `None` if the command has nothing to do.
    pub(super) fn run(self, world: &World, now: UnixTime) -> Result<Option<WorldState>, Rejection> {
        if let Some(time) = world.settings.formula.frozen_at {
            return Err(Rejection::Frozen(time));
        }
        let world = &world.settled(now);
        let current = continuation(world, now);
        let overridden = match self {
            Self::Hold(order) => return Ok(Some(place_hold(order, world, now)?)),
            Self::CancelHold(id) => return Ok(cancel_hold(id, world, now)?),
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

    /// Tells a repeat from another command with the same request id. It is stored, so it must never change.
    pub(super) fn digest(self) -> u64 {
        let minutes = |time: TimeOfDay| i128::from(time.minutes());
        match self {
            Self::Set { time, transition } => stable_hash(&[1, minutes(time), transition.0]),
            Self::SetPeriod { period, transition } => {
                stable_hash(&[2, stable_hash_text(period.name()).into(), transition.0])
            }
            Self::Advance { by, transition } => stable_hash(&[3, by.0, transition.0]),
            Self::Pause => stable_hash(&[4]),
            Self::Resume => stable_hash(&[5]),
            Self::Speed(scale) => stable_hash(&[6, scale.terms().0, scale.terms().1]),
            Self::Reset { transition } => stable_hash(&[7, transition.0]),
            Self::Hold(HoldOrder { time, start, duration, transition, .. }) => {
                stable_hash(&[8, minutes(time), start.map_or(-1, |start| start.0), duration.0, transition.0])
            }
            Self::CancelHold(id) => stable_hash(&[9, id.into()]),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let over = |transition| match transition {
            Span::ZERO => String::new(),
            _ => format!(" over {}", write_span(transition)),
        };
        match *self {
            Self::Set { time, transition } => write!(f, "set {time}{}", over(transition)),
            Self::SetPeriod { period, transition } => write!(f, "set {}{}", period.name(), over(transition)),
            Self::Advance { by, transition } => write!(f, "advance {}{}", write_span(by), over(transition)),
            Self::Pause => f.write_str("pause"),
            Self::Resume => f.write_str("resume"),
            Self::Speed(scale) => write!(f, "speed {}", scale.as_f64()),
            Self::Reset { transition } => write!(f, "reset{}", over(transition)),
            Self::Hold(HoldOrder { id, time, start, duration, transition }) => {
                let from = start.map_or(String::new(), |start| format!(" from {}", write_time(start)));
                write!(
                    f,
                    "hold {time}{from} for {}{}, as {}",
                    write_span(duration),
                    over(transition),
                    write_hold_id(id)
                )
            }
            Self::CancelHold(id) => write!(f, "cancel the hold {}", write_hold_id(id)),
        }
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

/// When `period` next begins. If it begins in the current minute, that is now.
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

/// A hold as it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HoldOrder {
    pub id: u64,
    pub time: TimeOfDay,
    /// `None` starts it at once.
    pub start: Option<UnixTime>,
    pub duration: Span,
    pub transition: Span,
}

#[derive(Debug, thiserror::Error)]
pub enum BadHold {
    #[error("the hold would end at {}, which has passed", write_time(*.0))]
    EndsInThePast(UnixTime),
    #[error("the hold would end after the year 9999")]
    EndsTooLate,
    #[error(
        "it overlaps the hold {}, which lasts from {} until it has rejoined at {}",
        write_hold_id(.0.id), write_time(.0.start), write_time(.0.rejoined_at())
    )]
    Overlap(Box<Hold>),
    #[error("this world has {} holds, which is the limit", Hold::MAX_PER_WORLD)]
    TooMany,
    #[error("this world has no such hold under way or to come; the status lists those that it has")]
    Unknown,
}

pub fn write_hold_id(id: u64) -> String {
    format!("{id:016x}")
}

pub fn read_hold_id(text: &str) -> Result<u64, BadHold> {
    u64::from_str_radix(text.trim(), 16).map_err(|_| BadHold::Unknown)
}

/// `world` must be settled as of `now`.
fn place_hold(order: HoldOrder, world: &World, now: UnixTime) -> Result<WorldState, BadHold> {
    let HoldOrder { id, time, start, duration, transition } = order;
    let end = start.unwrap_or(now) + duration;
    let start = start.unwrap_or(now).max(now);
    let hold = Hold { id, time, start, arrival: end.min(start + transition), end, transition };
    if end <= now {
        return Err(BadHold::EndsInThePast(end));
    }
    if hold.rejoined_at() >= UnixTime::END {
        return Err(BadHold::EndsTooLate);
    }
    if let Some(&other) = world.holds().iter().find(|other| other.overlaps(&hold)) {
        return Err(BadHold::Overlap(other.into()));
    }
    if world.holds().len() >= Hold::MAX_PER_WORLD {
        return Err(BadHold::TooMany);
    }
    let mut holds = world.holds().to_vec();
    holds.push(hold);
    holds.sort_by_key(|hold| hold.start);
    Ok(world.state_with_holds(holds))
}

/// Returns `None` if the hold is rejoining already.
fn cancel_hold(id: u64, world: &World, now: UnixTime) -> Result<Option<WorldState>, BadHold> {
    let mut holds = world.holds().to_vec();
    let index = holds.iter().position(|hold| hold.id == id).ok_or(BadHold::Unknown)?;
    if now <= holds[index].start {
        holds.remove(index);
    } else if now < holds[index].end {
        holds[index].end = now;
    } else {
        return Ok(None);
    }
    Ok(Some(world.state_with_holds(holds)))
}
