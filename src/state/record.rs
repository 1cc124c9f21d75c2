//! All that is stored and shared of one world, and the two things that change its course: a command or an edit, and a
//! step of server time.

use std::sync::Arc;

use super::edit::{Shelf, retune, take_up};
use super::history::{HistoryEntry, Log};
use super::timebase::{Steps, Timebase};
use super::world::{Course, Override, World};
use crate::clock::{Monotonic, Span, Timeline, UnixTime, stable_hash};
use crate::format::write_time;

/// Rounding a transition's rate may put a world this far ahead, which is no jump.
const ROUNDING: Span = Span::millis(1);
/// Smaller steps there and back come from game servers whose clocks disagree, and neither is a correction.
const LEAST_CORRECTION: Span = Span::MINUTE;
/// A wrong report that stands for this long is no longer expected to be corrected.
const CORRECTED_WITHIN: Span = Span::days(30);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldRecord {
    pub rank: Rank,
    /// `None` once it is dropped. The record stays, so that an outdated replica cannot bring the course back.
    pub course: Option<Course>,
    /// The server time at which the course came into force.
    pub since: UnixTime,
    /// The sum of all steps of server time, as of the last command or edit that changed the course.
    pub stepped: Span,
    /// The courses before it.
    pub past: Log<PastCourse>,
    pub shelf: Shelf,
    pub before_step: Option<Arc<BeforeStep>>,
    /// How often a change of course may have taken the world back.
    pub rewinds: u64,
    /// The commands and the edits.
    pub history: Log<HistoryEntry>,
}

/// Of two records of a world, the higher wins a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Grows with each command or edit that changes the course. In a cluster it keeps up with NATS's clock, in
    /// microseconds, so that a command outranks older ones even if NATS had lost those.
    pub serial: u64,
    /// Grows with whatever else changes the record, such as a command that had nothing to do.
    pub minor: u64,
}

impl Rank {
    /// Whether the record was made alone, in another cluster or before this cluster's bucket had been read.
    pub fn is_foreign(self) -> bool {
        self.serial == 0
    }

    pub fn of_serial(serial: u64) -> Self {
        Self { serial, minor: 0 }
    }

    pub fn next_serial(self) -> Self {
        Self::of_serial(self.serial.saturating_add(1))
    }

    pub fn next_minor(self) -> Self {
        Self { minor: self.minor.saturating_add(1), ..self }
    }
}

/// What a world showed from `since` until its next change of course.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastCourse {
    pub since: UnixTime,
    pub timeline: Timeline,
}

/// The course that the first change after a step of server time replaced. If the step turns out to be a wrong report's,
/// this tells how far it took the world, and which holds it skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BeforeStep {
    pub course: Course,
    pub since: UnixTime,
    pub replaced_at: UnixTime,
    /// How many past courses had been logged before it.
    pub past_count: u64,
    /// The sum of steps when it came into force, and just before the last step. A correction returns to one of them.
    pub stepped: [Span; 2],
}

#[derive(Debug, thiserror::Error)]
#[error("this world no longer remembers what it showed before {}", write_time(*.0))]
pub struct Forgotten(UnixTime);

impl WorldRecord {
    pub fn has_content(&self) -> bool {
        self.course.is_some() || !self.history.is_empty()
    }

    /// Whether it says no more than the config does.
    pub fn is_blank(&self) -> bool {
        self.history.is_empty() && self.course.as_ref().is_none_or(Course::is_bare)
    }

    /// Makes it smaller, for a store with little room. Returns false if there was nothing left to forget.
    pub fn forget_some(&mut self) -> bool {
        self.history.drop_oldest_quarter() | self.past.drop_oldest_quarter()
    }

    /// The earliest time for which the course tells what the world showed. `None` if it has never had another.
    pub fn in_force_since(&self, steps: Steps, now: UnixTime) -> Option<UnixTime> {
        (self.past.count() > 0).then(|| self.start_of_course(steps).min(now))
    }

    /// A step back may have taken the course into a time before it was made.
    fn start_of_course(&self, steps: Steps) -> UnixTime {
        if self.stepped == steps.total { self.since } else { self.since.min(steps.landed_at) }
    }

    /// What `world` showed from `time` on, which is before `in_force_since`.
    pub fn timeline_from(&self, time: UnixTime, world: &World, since: UnixTime) -> Result<Timeline, Forgotten> {
        let later_count = self.past.iter().rev().take_while(|past| past.since > time).count();
        let mut from_then =
            self.past.iter().rev().take(later_count + 1).collect::<Vec<_>>().into_iter().rev().peekable();
        let mut timeline = match from_then.next_if(|past| past.since <= time) {
            Some(past) => past.timeline.clone(),
            None if self.past.has_dropped_any() => {
                return Err(Forgotten(from_then.peek().map_or(since, |past| past.since)));
            }
            // The world was not served yet.
            None => world.course.first_formula.leg(world.bias()).into(),
        };
        from_then.for_each(|past| timeline.replace_from(past.since, past.timeline.clone()));
        timeline.replace_from(since, world.timeline());
        Ok(timeline)
    }

    /// Puts `world` on `course` at `now`, for a command or an edit. Returns the world after that.
    pub fn change_course(&mut self, world: &World, course: Course, now: UnixTime, steps: Steps) -> World {
        if self.stepped != steps.total {
            self.before_step = Some(Arc::new(BeforeStep {
                course: world.course.clone(),
                since: self.since,
                replaced_at: now,
                past_count: self.past.count(),
                stepped: [self.stepped, steps.total - steps.last],
            }));
        }
        self.before_step.take_if(|before| now - before.replaced_at > CORRECTED_WITHIN);

        let changed = world.on_course(course, now).with_holds_aimed(now);
        let moved = changed.game_at(now) - world.game_at(now);
        let is_a_jump = !(Span::ZERO..ROUNDING).contains(&moved);
        let jump_id = if is_a_jump { stable_hash(&[world.jump_id().into(), now.0]) } else { world.jump_id() };
        let changed = changed.with_jump_id(jump_id);

        self.since = self.start_of_course(steps);
        self.put_course(world, changed.course.clone(), now);
        self.stepped = steps.total;
        self.rank = self.rank.next_serial();
        self.rewinds = self.rewinds.wrapping_add((moved < Span::ZERO).into());
        changed
    }

    /// `world` is on the course that ends.
    fn put_course(&mut self, world: &World, course: Course, now: UnixTime) {
        let mut timeline = world.timeline();
        timeline.drop_before(self.since);
        timeline.later.retain(|&(start, _)| start < now);
        self.past.push(PastCourse { since: self.since, timeline });
        (self.course, self.since) = (Some(course), now);
    }

    /// The record after a step or a change of bias at `at`, if that needs a change. `world` is under the `old` timebase.
    ///
    /// Every replica does this by itself, so the result outranks this record, but no later command.
    pub fn after_step(&self, world: &World, [old, new]: [&Timebase; 2], at: Monotonic) -> Option<Self> {
        let (old_time, new_time) = (old.time_at(at), new.time_at(at));
        let stepped_world = World::new(world.settings.clone(), world.course.clone(), new);
        let amended = || Self { rank: self.rank.next_minor(), ..self.clone() };

        let step = new.steps().total - self.stepped;
        let returns_to = |&total: &Span| step.abs() > LEAST_CORRECTION.max((new.steps().total - total).abs() * 10);
        if let Some(before) = self.before_step.as_ref().filter(|before| before.stepped.iter().any(returns_to)) {
            let mut record = amended();
            record.correct(&stepped_world, before, step, new_time);
            return Some(Self { stepped: new.steps().total, before_step: None, ..record });
        }

        // What is over must not replay. But what only a step forward has skipped is not over.
        let lived_until = old_time - (old.steps().total - self.stepped).max(Span::ZERO);
        let timeline = world.timeline();
        let would_replay = timeline.later.iter().any(|&(start, _)| new_time < start && start <= lived_until);
        let would_alter_the_past = stepped_world.timeline() != timeline;
        (would_replay || would_alter_the_past).then(|| {
            let settled = stepped_world.with(|course| *course = world.settled(lived_until).course);
            let mut record = amended();
            record.put_course(world, settled.with_holds_aimed(new_time).course, old_time.max(new_time));
            record
        })
    }

    /// Makes the course what it would be if its last changes had been made at the right time, which is `step` later
    /// than the time that they were given.
    fn correct(&mut self, world: &World, before: &BeforeStep, step: Span, now: UnixTime) {
        let earlier = world.on_course(before.course.clone(), now);
        let (wrong_time, right_time) = (before.replaced_at, before.replaced_at + step);
        let (mut corrected, truly) = (world.clone(), earlier.settled(right_time));

        let was_skipped = |start, over| start <= now - step && (right_time < start || over <= wrong_time);
        for &hold in truly.course.holds.iter().filter(|hold| was_skipped(hold.start, hold.rejoined_at())) {
            corrected.course.holds.retain(|other| other.id != hold.id);
            // One that was ordered meanwhile keeps its place.
            _ = hold.place_among(&mut corrected.course.holds);
        }

        let is_same_start = earlier.course.first_formula == world.course.first_formula;
        for hold in &mut corrected.course.holds {
            let is_under_way = is_same_start && earlier.hold_at(now).is_some_and(|known| known.id == hold.id);
            hold.pinned = is_under_way.then(|| (now, earlier.game_at(now)));
        }
        if is_same_start {
            let moved_back = |run: Override, leap: Span| {
                let game = world.timeline_of(Override { transition: None, ..run }).game_at(now - step);
                Override { anchor: world.anchor(now, game - leap), transition: None, ..run }
            };
            if world.course.retuned.is_some() && world.course.retuned != earlier.course.retuned {
                let leap = earlier.usual_time_at(wrong_time) - earlier.usual_time_at(right_time);
                corrected.course.retuned = Some(moved_back(world.usual_run(), leap).anchor);
            }
            if let Some(run) = world.course.overridden {
                let [wrong, right] = [wrong_time, right_time].map(|time| earlier.unheld_time_at(time));
                corrected = corrected.running(moved_back(run, wrong - right));
            }
        } else if earlier.course.tuning.goes_on_as(&world.course.tuning, now) {
            // The wrong time was before the epoch, so an edit took the live world for one that is being designed.
            corrected.course =
                retune(&take_up(before.course.clone(), &corrected, now), world.course.tuning.clone(), now);
            self.shelf.forget_rivals_of(&world.course.tuning, now);
        }

        self.past.truncate(before.past_count);
        self.since = before.since;
        let jump_id = stable_hash(&[world.jump_id().into(), step.0]);
        self.put_course(&earlier, corrected.with_holds_aimed(now).with_jump_id(jump_id).course, now);
    }
}
