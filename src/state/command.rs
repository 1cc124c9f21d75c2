//! A game master's commands: what each does to a world, and how it reads in the history.

use std::fmt;

use super::apply::Rejection;
use super::created::Creation;
use super::hold::{BadHold, Hold, write_hold_id};
use super::weather::WeatherCommand;
use super::world::{Course, Override, Transition, World, days_to_rejoin};
use crate::clock::{GameTime, Period, Span, TimeOfDay, TimeScale, UnixTime, stable_hash, stable_hash_text};
use crate::format::{write_span, write_time};
use crate::rules::DateShift;

/// Beyond the reach of any formula, and within what the state can store.
const MAX_GAME_TIME: Span = Span::days(100_000_000_000);

/// A command as it is given to a world. The request id and the reason may be empty.
#[derive(Clone, Debug)]
pub struct Order {
    pub world: String,
    pub command: Instruction,
    /// Whether it may end a hold that is under way.
    pub end_hold: bool,
    pub request_id: String,
    pub reason: String,
}

/// A command of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    Time(Command),
    Weather(WeatherCommand),
    Create(Creation),
    Delete,
}

impl From<Command> for Instruction {
    fn from(command: Command) -> Self {
        Self::Time(command)
    }
}

impl From<WeatherCommand> for Instruction {
    fn from(command: WeatherCommand) -> Self {
        Self::Weather(command)
    }
}

/// A command to a world's time. `transition` is the real time that the way to a command's goal takes, and zero makes it a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Set { goal: Goal, transition: Span },
    Advance { by: Span, transition: Span },
    Pause,
    Resume,
    Speed(TimeScale),
    Reset { transition: Span },
    ResetToFormula { transition: Span },
    Hold(HoldOrder),
    CancelHold(u64),
}

/// Where a `set` or a hold takes a world. One that is there already stays where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Time(TimeOfDay),
    Period(Period),
}

/// A hold as it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HoldOrder {
    pub id: u64,
    pub goal: Goal,
    /// `None` starts it at once.
    pub start: Option<UnixTime>,
    pub duration: Span,
    pub transition: Span,
    pub rejoins: bool,
}

impl Command {
    /// The world's course after this at `now`, or `None` if it has nothing to do.
    pub(super) fn carry_out(self, world: &World, end_hold: bool, now: UnixTime) -> Result<Option<Course>, Rejection> {
        if let Some(time) = world.formula().frozen_at {
            return Err(Rejection::Frozen(time));
        }
        let world = &world.settled(now);
        let current = world.continuation(now);
        let game = current.anchor.game_time;
        let mut changed = world.clone();
        let run = match self {
            Self::Hold(order) => {
                let is_skipped = current.paused && order.start.is_none_or(|start| start <= now);
                return Ok(Some(place_hold(order, changed.course, now)?).filter(|_| !is_skipped));
            }
            Self::CancelHold(id) => return Ok(cancel_hold(id, changed.course, now)?),
            Self::Resume if !current.paused => return Ok(None),
            Self::Resume => Override { paused: false, ..current },
            Self::Pause => Override { paused: true, ..current },
            Self::Speed(time_scale) => Override { time_scale, ..current },
            Self::Set { goal, transition } => move_to(world, current, goal.next_from(game, world), transition),
            Self::Advance { by, transition } => advance(world, current, by, transition)?,
            Self::Reset { transition } => {
                let may_go_back = transition == Span::ZERO && !world.course.tuning.counts_days(now);
                let usual = world.usual_time_at(now + transition);
                let lead = if may_go_back { Span::ZERO } else { days_to_rejoin(game, usual) };
                rejoin(world, current, world.usual_run().ahead_by(lead), transition)
            }
            Self::ResetToFormula { transition } => {
                (changed.course.retuned, changed.course.date_shift) = (None, DateShift::default());
                rejoin(world, current, changed.usual_run(), transition)
            }
        };

        let hold = world.hold_at(now);
        if let Some(&hold) = hold.filter(|_| !end_hold) {
            return Err(BadHold::UnderWay(hold.into()).into());
        }
        changed.course.holds.retain(|hold| hold.start > now);
        if run == current && changed.course == world.course && world.transition_end(now).is_none() {
            return Ok(None);
        }
        let changed = changed.running(run);
        Ok((changed.course != world.course).then_some(changed.course))
    }
}

impl Order {
    /// Tells a repeat from another command with the same request id. It is stored, so it must never change.
    pub(super) fn digest(&self) -> u64 {
        let minutes = |time: TimeOfDay| i128::from(time.minutes());
        let name = |period: Period| i128::from(stable_hash_text(period.name()));
        let command = match &self.command {
            Instruction::Time(command) => *command,
            Instruction::Weather(WeatherCommand { region, kind, duration }) => {
                let [region, kind] = [region, kind].map(|name| stable_hash_text(name.as_deref().unwrap_or_default()));
                return stable_hash(&[12, region.into(), kind.into(), duration.0]);
            }
            Instruction::Create(creation) => return stable_hash(&[&[13][..], &creation.numbers()].concat()),
            Instruction::Delete => return stable_hash(&[14]),
        };
        let mut numbers = match command {
            Command::Set { goal: Goal::Time(time), transition } => vec![1, minutes(time), transition.0],
            Command::Set { goal: Goal::Period(period), transition } => vec![2, name(period), transition.0],
            Command::Advance { by, transition } => vec![3, by.0, transition.0],
            Command::Pause => vec![4],
            Command::Resume => vec![5],
            Command::Speed(scale) => vec![6, scale.terms().0, scale.terms().1],
            Command::Reset { transition } => vec![7, transition.0],
            Command::Hold(HoldOrder { goal, start, duration, transition, rejoins, .. }) => {
                let goal = match goal {
                    Goal::Time(time) => minutes(time),
                    Goal::Period(period) => name(period),
                };
                vec![if rejoins { 8 } else { 10 }, goal, start.map_or(-1, |start| start.0), duration.0, transition.0]
            }
            Command::CancelHold(id) => vec![9, id.into()],
            Command::ResetToFormula { transition } => vec![11, transition.0],
        };
        numbers.extend(self.end_hold.then_some(1));
        stable_hash(&numbers)
    }
}

impl Goal {
    fn next_from(self, game: GameTime, world: &World) -> GameTime {
        match self {
            Self::Time(time) => game.forward_to(time),
            Self::Period(period) => world.settings.next_in(period, game),
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(command) => command.fmt(f),
            Self::Weather(command) => command.fmt(f),
            Self::Create(creation) => creation.fmt(f),
            Self::Delete => f.write_str("delete"),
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
            Self::Set { goal, transition } => write!(f, "set {goal}{}", over(transition)),
            Self::Advance { by, transition } => write!(f, "advance {}{}", write_span(by), over(transition)),
            Self::Pause => f.write_str("pause"),
            Self::Resume => f.write_str("resume"),
            Self::Speed(scale) => write!(f, "speed {}", scale.as_f64()),
            Self::Reset { transition } => write!(f, "reset{}", over(transition)),
            Self::ResetToFormula { transition } => write!(f, "reset to the formula{}", over(transition)),
            Self::Hold(HoldOrder { id, goal, start, duration, transition, rejoins }) => {
                let from = start.map_or(String::new(), |start| format!(" from {}", write_time(start)));
                let (duration, over) = (write_span(duration), over(transition));
                let ending = if rejoins { "" } else { " with no rejoin" };
                write!(f, "hold {goal}{from} for {duration}{over}{ending}, as {}", write_hold_id(id))
            }
            Self::CancelHold(id) => write!(f, "cancel the hold {}", write_hold_id(id)),
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Period(period) => f.write_str(period.name()),
        }
    }
}

fn move_to(world: &World, current: Override, target: GameTime, duration: Span) -> Override {
    let distance = target - current.anchor.game_time;
    let mut moved = current.ahead_by(distance);
    // There is no rate for a way back, or for a duration of zero.
    if let Some(time_scale) = TimeScale::covering(distance, duration) {
        moved.anchor.local_time = moved.anchor.local_time + duration;
        moved.transition = Some(Transition { duration, time_scale, step_generation: world.step_generation() });
    }
    moved
}

/// The world gains `by`, however long the transition is.
fn advance(world: &World, current: Override, by: Span, transition: Span) -> Result<Override, Rejection> {
    let transition = if by > Span::ZERO { transition } else { Span::ZERO };
    let target = world.timeline_of(current).game_at(world.time_of(current.anchor) + transition) + by;
    if (target - GameTime(0)).abs() > MAX_GAME_TIME {
        return Err(Rejection::OutOfReach);
    }
    Ok(move_to(world, current, target, transition))
}

/// Takes the world to the time of `goal`, and keeps it on that.
fn rejoin(world: &World, current: Override, goal: Override, transition: Span) -> Override {
    let now = world.time_of(current.anchor);
    let (game, target) = (current.anchor.game_time, world.timeline_of(goal).game_at(now + transition));
    let is_there = goal == world.run() && world.hold_at(now).is_none();
    if is_there || transition == Span::ZERO || target < game {
        return goal;
    }
    // A transition cannot stand still, so it goes at least a nanosecond.
    move_to(world, Override { anchor: current.anchor, ..goal }, target.max(game + Span(1)), transition)
}

/// `course` must be settled as of `now`.
fn place_hold(order: HoldOrder, mut course: Course, now: UnixTime) -> Result<Course, BadHold> {
    let HoldOrder { id, goal, start, duration, transition, rejoins } = order;
    let end = start.unwrap_or(now) + duration;
    let start = start.unwrap_or(now).max(now);
    let (time, period) = match goal {
        Goal::Time(time) => (time, None),
        // Every change of course aims such holds, this one too.
        Goal::Period(period) => (TimeOfDay::MIDNIGHT, Some(period)),
    };
    let arrival = end.min(start + transition);
    let hold = Hold { id, time, period, start, arrival, end, transition, rejoins, pinned: None };
    if end <= now {
        return Err(BadHold::EndsInThePast(end));
    }
    if hold.rejoined_at() >= UnixTime::END {
        return Err(BadHold::EndsTooLate);
    }
    hold.place_among(&mut course.holds)?;
    Ok(course)
}

/// Returns `None` if the hold is rejoining already.
fn cancel_hold(id: u64, mut course: Course, now: UnixTime) -> Result<Option<Course>, BadHold> {
    let index = course.holds.iter().position(|hold| hold.id == id).ok_or(BadHold::Unknown)?;
    let hold = &mut course.holds[index];
    if now <= hold.start {
        course.holds.remove(index);
    } else if now < hold.end {
        hold.end = now;
    } else {
        return Ok(None);
    }
    Ok(Some(course))
}
