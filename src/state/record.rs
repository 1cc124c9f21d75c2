//! All that is stored and shared of one world, and the two things that change its course: a command or an edit, and a
//! step of server time.

use std::sync::Arc;

use super::edit::{Shelf, retune, take_up};
use super::history::{HistoryEntry, Log, Tagged};
use super::hold::Hold;
use super::timebase::{Steps, Timebase};
use super::world::{Course, Override, World};
use crate::clock::{GameTime, Monotonic, Span, Timeline, UnixTime, stable_hash};
use crate::format::write_time;

/// Rounding a transition's rate may put a world this far ahead, which is no jump.
const ROUNDING: Span = Span::millis(1);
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

impl Tagged for PastCourse {}

/// The course that the first change after a step of server time replaced. If the step turns out to be a wrong report's,
/// this tells how far it took the world, and which holds it skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BeforeStep {
    pub course: Course,
    pub since: UnixTime,
    pub replaced_at: UnixTime,
    /// How many past courses had been logged before it.
    pub past_count: u64,
    /// If a correction replaced it, what that was made from. It may itself turn out to be the wrong report.
    pub corrected: Option<Arc<Self>>,
    /// The sum of steps when it came into force, and just before the last step. A correction returns to one of them.
    pub stepped: [Span; 2],
}

impl BeforeStep {
    /// `now` is by the timebase under which it was replaced.
    fn may_be_corrected(&self, now: UnixTime) -> bool {
        now - self.replaced_at <= CORRECTED_WITHIN
    }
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
        if (steps.total - self.stepped).abs() > Steps::LEAST_CORRECTION {
            self.before_step = Some(Arc::new(BeforeStep {
                course: world.course.clone(),
                since: self.since,
                replaced_at: now,
                past_count: self.past.count(),
                corrected: None,
                stepped: [self.stepped, steps.total_before],
            }));
        }
        // A correction that is built on is taken to be right.
        self.before_step.take_if(|before| before.corrected.is_some() || !before.may_be_corrected(now));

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
        if let Some(before) = &self.before_step
            && before.may_be_corrected(new_time - step)
            && before.stepped.iter().any(|&right| new.steps().have_corrected(self.stepped, right))
            // A return to the host's clock says nothing of which time was right, so it must not move a paused world.
            && !(new.follows_host() && world.is_paused())
        {
            let mut record = amended();
            match &before.corrected {
                Some(original) => record.undo_correction(before, original, step),
                None => record.correct(&stepped_world, before, step, new_time),
            }
            return Some(Self { stepped: new.steps().total, ..record });
        }

        // What is over must not replay. But what only a step forward has skipped is not over.
        let lived_until = old_time - (old.steps().total - self.stepped).max(Span::ZERO);
        let timeline = world.timeline();
        let would_replay = timeline.later.iter().any(|&(start, _)| new_time < start && start <= lived_until);
        let would_alter_the_past = stepped_world.timeline() != timeline;
        let is_a_correction = new.steps().have_corrected(old.steps().total, old.steps().total_before);
        let right_time = if is_a_correction { new_time } else { old_time };
        (would_replay || would_alter_the_past).then(|| {
            let settled = stepped_world.with(|course| *course = world.settled(lived_until).course);
            let mut record = amended();
            record.put_course(world, settled.with_holds_aimed(new_time).course, right_time);
            record
        })
    }

    /// Makes the course what it would be if its last changes had been made at the right time, which is `step` later
    /// than the time that they were given.
    fn correct(&mut self, world: &World, before: &Arc<BeforeStep>, step: Span, now: UnixTime) {
        let earlier = world.on_course(before.course.clone(), now);
        let correction = Correction { earlier: &earlier, wrong_time: before.replaced_at, step, now };
        let tuning = &world.course.tuning;
        let corrected = if earlier.course.started_at == world.course.started_at {
            correction.without_the_leap(correction.with_skipped_holds(world))
        } else if earlier.course.tuning.goes_on_as(tuning, now) {
            // The wrong time was before the epoch, so an edit took the live world for one that is being designed.
            self.shelf.forget_rivals_of(tuning, now);
            let restored = take_up(before.course.clone(), &correction.with_skipped_holds(world).settled(now), now);
            world.on_course(retune(&restored, tuning.clone(), now), now)
        } else {
            correction.with_skipped_holds(world)
        };

        self.before_step = Some(Arc::new(BeforeStep {
            course: world.course.clone(),
            since: self.since,
            replaced_at: now,
            past_count: self.past.count(),
            corrected: Some(before.clone()),
            stepped: [self.stepped; 2],
        }));
        // The earlier course is logged again, over all that was logged under the wrong time. If that was behind, those
        // entries are also dated anew, or they would hide older ones.
        self.date_anew(before.past_count, step.max(Span::ZERO));
        self.since = before.since;
        let jump_id = stable_hash(&[world.jump_id().into(), step.0]);
        self.put_course(&earlier, corrected.with_holds_aimed(now).with_jump_id(jump_id).course, now);
    }

    fn undo_correction(&mut self, before: &BeforeStep, original: &Arc<BeforeStep>, step: Span) {
        self.past.truncate(before.past_count);
        self.date_anew(original.past_count, step.min(Span::ZERO));
        (self.course, self.since, self.before_step) =
            (Some(before.course.clone()), before.since, Some(original.clone()));
    }

    /// Moves the start of each past course after the first `count`.
    fn date_anew(&mut self, count: u64, by: Span) {
        self.past.change_after(count, |past| PastCourse { since: past.since + by, ..past.clone() });
    }
}

/// A step that undoes a wrong report, in a world whose course was changed while that stood.
struct Correction<'a> {
    /// The world before the first of those changes.
    earlier: &'a World,
    /// The server time that the change was given.
    wrong_time: UnixTime,
    step: Span,
    now: UnixTime,
}

impl Correction<'_> {
    fn right_time(&self) -> UnixTime {
        self.wrong_time + self.step
    }

    /// Puts back the holds that only the wrong time had begun or ended.
    fn with_skipped_holds(&self, world: &World) -> World {
        let was_skipped = |hold: &Hold| {
            let seemed_begun = hold.start <= self.now - self.step;
            seemed_begun && (self.right_time() < hold.start || hold.rejoined_at() <= self.wrong_time)
        };
        world.with(|course| {
            for hold in self.earlier.settled(self.right_time()).course.holds.into_iter().filter(was_skipped) {
                course.holds.retain(|other| other.id != hold.id);
                // One that was ordered meanwhile keeps its place.
                _ = hold.place_among(&mut course.holds);
            }
            course.holds.iter_mut().for_each(|hold| hold.pinned = None);
        })
    }

    /// Takes the world back by as much as the wrong report took it forward, or the other way.
    fn without_the_leap(&self, mut world: World) -> World {
        let Self { earlier, wrong_time, step, now } = *self;
        let leap_in = |time_at: fn(&World, UnixTime) -> GameTime| {
            time_at(earlier, wrong_time) - time_at(earlier, self.right_time())
        };
        let corrected = |run: Override, leap: Span| {
            let run = Override { transition: None, ..run };
            Override { anchor: world.anchor(now, world.timeline_of(run).game_at(now - step) - leap), ..run }
        };
        let usual = corrected(world.usual_run(), leap_in(World::usual_time_at));
        let overridden = world.course.overridden.map(|run| corrected(run, leap_in(World::unheld_time_at)));

        if world.course.retuned.is_some() && world.course.retuned != earlier.course.retuned {
            world.course.retuned = Some(usual.anchor);
        }
        let held = earlier.hold_at(now).map(|hold| hold.id);
        if let Some(hold) = world.course.holds.iter_mut().find(|hold| Some(hold.id) == held) {
            hold.pinned = Some((now, earlier.game_at(now)));
        }
        let run = overridden.unwrap_or(world.usual_run());
        world.running(run)
    }
}
