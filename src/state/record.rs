//! All that is stored and shared of one world, and the two things that change its course: a command or an edit, and a
//! step of server time.

use super::apply::Rejection;
use super::command::Command;
use super::created::{Created, begin};
use super::edit::{Shelf, edit};
use super::history::{HistoryEntry, Log, Tagged};
use super::journal::{Change, Journal, Savepoint, Section};
use super::model::Model;
use super::timebase::{Steps, Timebase};
use super::weather::{Backdrop, WeatherCommand, WeatherLog};
use super::world::{Course, World};
use crate::clock::{GameTime, Monotonic, Span, Timeline, UnixTime, stable_hash};
use crate::format::write_time;

/// Rounding a transition's rate may put a world this far ahead, which is no jump.
const ROUNDING: Span = Span::millis(1);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldRecord {
    pub rank: Rank,
    /// When the world first reached a bucket, by NATS's clock in microseconds. It is 0 before that, and in a record that
    /// an older format began.
    pub founded_at: u64,
    /// `None` once it is dropped. The record stays, so that an outdated replica cannot bring the course back.
    pub course: Option<Course>,
    /// The server time at which the course came into force.
    pub since: UnixTime,
    /// The sum of all steps of server time, as of the last command or edit that changed the course.
    pub step_total: Span,
    /// The courses before it.
    pub past: Log<PastCourse>,
    pub shelf: Shelf,
    pub journal: Journal,
    /// How often a change of course may have taken the world back.
    pub rewinds: u64,
    pub weather: WeatherLog,
    /// The commands and the edits.
    pub history: Log<HistoryEntry>,
    /// `None` for a world of the config.
    pub created: Option<Created>,
    pub model: Model,
}

/// Of two records of a world, the higher wins a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Grows with each command or edit that changes the course or the weather. In a cluster it keeps up with NATS's clock, in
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

/// What a command or an edit has made of a world.
pub struct Changed {
    pub world: World,
    /// It counted days, and now shows a bare formula.
    pub has_lost_its_time: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("this world remembers nothing before {}", write_time(*.0))]
pub struct Forgotten(UnixTime);

impl WorldRecord {
    pub fn has_content(&self) -> bool {
        self.course.is_some() || !self.history.is_empty()
    }

    /// Whether it says no more than the config does.
    pub fn is_blank(&self) -> bool {
        self.history.is_empty() && self.course.as_ref().is_none_or(Course::is_bare)
    }

    /// `None` unless it is a created world that has not ended.
    pub fn living(&self) -> Option<&Created> {
        self.created.as_ref().filter(|_| self.course.is_some())
    }

    /// Whether it was a created world.
    pub fn has_ended(&self) -> bool {
        self.created.is_some() && self.course.is_none()
    }

    /// Makes it smaller, for a store with little room. Returns false if there was nothing left to forget.
    pub fn forget_some(&mut self) -> bool {
        (self.history.drop_oldest_quarter() | self.past.drop_oldest_quarter()) || self.model.forget_tables()
    }

    /// The earliest time for which the course tells what the world showed. `None` if it has never had another.
    pub fn in_force_since(&self, steps: Steps, now: UnixTime) -> Option<UnixTime> {
        (self.past.count() > 0).then(|| self.start_of_course(steps).min(now))
    }

    /// A step back may have taken the course into a time before it was made, unless the world was created after that.
    pub(super) fn start_of_course(&self, steps: Steps) -> UnixTime {
        let birth = self.created.as_ref().map_or(steps.landed_at, |created| created.born_at + steps.total);
        if self.step_total == steps.total { self.since } else { self.since.min(steps.landed_at.max(birth)) }
    }

    /// `world` is on this record's course.
    pub(super) fn backdrop<'a>(&self, world: &'a World, steps: Steps) -> Backdrop<'a> {
        Backdrop { world, steps, course_start: self.start_of_course(steps) }
    }

    /// Returns false if it has nothing to do.
    pub fn set_weather(
        &mut self,
        world: &World,
        command: &WeatherCommand,
        now: UnixTime,
        steps: Steps,
    ) -> Result<bool, Rejection> {
        let (backdrop, raised) = (self.backdrop(world, steps), self.rank.next_serial());
        let has_acted = self.weather.carry_out(command, backdrop, now, raised.serial)?;
        if has_acted {
            self.rank = raised;
        }
        Ok(has_acted)
    }

    /// What `world` has shown from `time` on. `since` is what `in_force_since` gives.
    pub fn timeline_from(&self, time: UnixTime, world: &World, since: Option<UnixTime>) -> Result<Timeline, Forgotten> {
        let Some(since) = since.filter(|&since| time < since) else { return Ok(world.timeline()) };
        let past = Vec::from_iter(self.past.iter());
        let (begun, later) = past.split_at(past.iter().rposition(|past| past.since <= time).map_or(0, |last| last + 1));
        let mut timeline = match begun.last() {
            Some(in_force) => in_force.timeline.clone(),
            None if self.past.has_dropped_any() => {
                return Err(Forgotten(later.first().map_or(since, |past| past.since)));
            }
            // The world was not served yet.
            None => world.course.first_formula.leg(world.bias()).into(),
        };
        later.iter().for_each(|past| timeline.replace_from(past.since, past.timeline.clone()));
        timeline.replace_from(since, world.timeline());
        Ok(timeline)
    }

    /// When `world`, which is on this record's course, reaches `goal`, or last did.
    pub fn find_time(
        &self,
        world: &World,
        goal: GameTime,
        steps: Steps,
        now: UnixTime,
    ) -> Result<Option<UnixTime>, Forgotten> {
        let timeline = world.timeline();
        if timeline.game_at(now) < goal {
            return Ok(timeline.reaches(now, goal));
        }
        let since = self.in_force_since(steps, now);
        let (timeline, earliest) = match self.timeline_from(UnixTime(0), world, since) {
            Ok(whole) => return Ok(whole.find(goal, now)),
            Err(Forgotten(earliest)) => (self.timeline_from(earliest, world, since)?, earliest),
        };
        match timeline.find(goal, now) {
            Some(time) if time >= earliest => Ok(Some(time)),
            // A world may have stood there since its memory begins.
            _ if timeline.game_at(earliest) == goal => Ok(Some(earliest)),
            _ => Err(Forgotten(earliest)),
        }
    }

    /// Makes a change to `world`, which is on this record's course. Returns `None` if it has nothing to do.
    pub fn change(
        &mut self,
        world: &World,
        change: &Change,
        now: UnixTime,
        steps: Steps,
    ) -> Result<Option<Changed>, Rejection> {
        let has_stepped = (steps.total - self.step_total).abs() > Steps::LEAST_CORRECTION;
        let section = has_stepped.then(|| Section {
            step_totals: [self.step_total, steps.total_before, steps.total],
            start: Savepoint {
                course: world.course.clone(),
                since: self.since,
                shelf: self.shelf.clone(),
                past_count: self.past.count(),
            },
            changes: Vec::new(),
        });
        let backdrop = self.backdrop(world, steps);
        let Some(changed) = self.change_course(world, change, now, steps)? else { return Ok(None) };
        self.weather.follow_move(backdrop, now, changed.world.game_at(now));
        self.journal.0.extend(section);
        self.journal.add(change, now - steps.total);
        self.rank = self.rank.next_serial();
        self.rewinds = self.rewinds.wrapping_add((changed.world.game_at(now) < world.game_at(now)).into());
        Ok(Some(changed))
    }

    fn change_course(
        &mut self,
        world: &World,
        change: &Change,
        now: UnixTime,
        steps: Steps,
    ) -> Result<Option<Changed>, Rejection> {
        let changed = match change {
            Change::Edit(tuning) => {
                // A correction of server time may have moved a created world's birth since.
                let wanted = if tuning.is_created { tuning.for_created(world.formula()) } else { tuning.clone() };
                edit(world, wanted, &mut self.shelf, now, now - steps.total)
            }
            &Change::Begin(start) => {
                Changed { world: world.on_course(begin(world, start, now)?, now), has_lost_its_time: false }
            }
            &Change::Command { command, end_hold } => {
                let Some(course) = command.carry_out(world, end_hold, now)? else { return Ok(None) };
                Changed { world: world.on_course(course, now), has_lost_its_time: false }
            }
        };
        let after = changed.world.with_holds_aimed(now);
        let is_a_jump = !(Span::ZERO..ROUNDING).contains(&(after.game_at(now) - world.game_at(now)));
        let jump_id = if is_a_jump { stable_hash(&[world.jump_id().into(), now.0]) } else { world.jump_id() };
        let after = after.with_jump_id(jump_id);

        (self.since, self.step_total) = (self.start_of_course(steps), steps.total);
        self.put_course(world, after.course.clone(), now);
        Ok(Some(Changed { world: after, ..changed }))
    }

    /// `world` is on the course that ends.
    fn put_course(&mut self, world: &World, course: Course, now: UnixTime) {
        let mut timeline = world.timeline();
        timeline.drop_before(self.since);
        timeline.later.retain(|&(start, _)| start < now);
        self.past.push(PastCourse { since: self.since, timeline });
        (self.course, self.since) = (Some(course), now);
    }

    /// A quick look at whether a step to `steps` may need a change of a created world's record.
    pub fn may_change_at_step(&self, steps: Steps) -> bool {
        let has_legs =
            |course: &Course| !course.holds.is_empty() || course.overridden.is_some_and(|it| it.transition.is_some());
        self.course.as_ref().is_some_and(has_legs)
            || !self.weather.is_empty()
            || self.journal.corrected_by(steps, self.step_total).is_some()
    }

    /// The record after a step or a change of bias at `at`, if that needs a change. `world` is under the `old` timebase.
    ///
    /// Every replica does this by itself, so the result outranks this record, but no later command.
    pub fn after_step(&self, world: &World, [old, new]: [&Timebase; 2], at: Monotonic) -> Option<Self> {
        let amended = self.course_after_step(world, [old, new], at);
        if self.weather.is_empty() {
            return amended;
        }
        let mut record = amended.clone().unwrap_or_else(|| Self { rank: self.rank.next_minor(), ..self.clone() });
        let (stepped, now) = (World::new(world.settings.clone(), record.course.clone()?, new), new.time_at(at));
        let mut weather = self.weather.clone();
        weather.follow_move(self.backdrop(world, old.steps()), old.time_at(at), stepped.game_at(now));
        let right_totals = [old.steps().total_before, self.step_total];
        if right_totals.into_iter().any(|right| new.steps().have_corrected(old.steps().total, right)) {
            let (as_told, since) = (weather.clone(), record.in_force_since(new.steps(), now));
            weather.correct(new.steps(), now, |time| record.timeline_from(time, &stepped, since).ok());
            // Consumers have heard of edges at the wrong game times.
            let follows_weather = world.settings.almanac.as_ref().is_some_and(|it| it.has_events_that_follow_weather());
            record.rewinds = record.rewinds.wrapping_add((follows_weather && weather != as_told).into());
        }
        (amended.is_some() || weather != self.weather).then_some(Self { weather, ..record })
    }

    fn course_after_step(&self, world: &World, [old, new]: [&Timebase; 2], at: Monotonic) -> Option<Self> {
        let (old_time, new_time) = (old.time_at(at), new.time_at(at));
        let stepped_world = World::new(world.settings.clone(), world.course.clone(), new);
        let mut record = Self { rank: self.rank.next_minor(), ..self.clone() };

        // A return to the host's clock says nothing of which time was right, so it must not move a paused world.
        if !(new.follows_host() && world.is_paused())
            && let Some(section) = record.journal.take_for_correction(new.steps(), self.step_total, new_time)
        {
            record.do_again(section, &stepped_world, new_time, new.steps());
            return Some(record);
        }

        // What is over must not replay. But what only a step forward has skipped is not over.
        let lived_until = old_time - (old.steps().total - self.step_total).max(Span::ZERO);
        let timeline = world.timeline();
        let would_replay = timeline.later.iter().any(|&(start, _)| new_time < start && start <= lived_until);
        let would_alter_the_past = stepped_world.timeline() != timeline;
        let is_a_correction = new.steps().have_corrected(old.steps().total, old.steps().total_before);
        let right_time = if is_a_correction { new_time } else { old_time };
        (would_replay || would_alter_the_past).then(|| {
            let settled = stepped_world.with(|course| *course = world.settled(lived_until).course);
            record.put_course(world, settled.with_holds_aimed(lived_until).course, right_time);
            record
        })
    }

    /// Goes back to the section's start, and makes its changes again at the times that they have under `steps`.
    fn do_again(&mut self, section: Section, world: &World, now: UnixTime, steps: Steps) {
        let Savepoint { course, since, shelf, past_count } = section.start.clone();
        let mut world = world.on_course(course.clone(), now);
        self.past.truncate(past_count);
        (self.course, self.since, self.shelf, self.step_total) = (Some(course), since, shelf, steps.total);
        for (steady_time, change) in &section.changes {
            // What would have been refused at the right time is left out. But a world that was paused must stay so.
            let change = match change {
                Change::Command { command: Command::Pause, .. } => {
                    &Change::Command { command: Command::Pause, end_hold: true }
                }
                other => other,
            };
            self.model.correct(*steady_time, steps);
            if let Ok(Some(changed)) = self.change_course(&world, change, *steady_time + steps.total, steps) {
                world = changed.world;
            }
        }
        self.journal.0.push(section);
    }
}
