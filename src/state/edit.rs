//! What an edit of the config does to a world: it keeps its time, shows its new formula bare, or gets back the course
//! that it had under those settings.

use std::sync::Arc;

use super::hold::Hold;
use super::record::Changed;
use super::world::{Course, Override, World};
use crate::clock::{Formula, Origin, Span, UnixTime, stable_hash};
use crate::format::{write_span, write_time};
use crate::rules::{Calendar, DateShift, WorldSettings};

/// The old settings undo an edit for this long.
const UNDO_WITHIN: Span = Span::days(30);
const MAX_SHELVED: usize = 16;

/// The settings that are stored with a world, because an edit counts from them.
#[derive(Clone, Debug, Eq)]
pub struct Tuning {
    pub formula: Formula,
    /// Whether the world counts days, once any epoch has passed. `None` until a record of an older format, which has
    /// neither this nor a calendar, has met its config.
    pub keeps_time: Option<bool>,
    /// Only its dates count here. It stays when the config drops it, so that the date is there if it is put back.
    pub calendar: Option<Arc<Calendar>>,
    /// A created world's epoch is its birth, so it counts days even if server time steps back to before that.
    pub is_created: bool,
}

impl Tuning {
    pub fn of(settings: &WorldSettings) -> Self {
        let WorldSettings { formula, is_mirror, almanac, .. } = settings;
        let has_cycles = almanac.as_ref().is_some_and(|almanac| !almanac.cycles.is_empty());
        let has_days = formula.origin.epoch().is_some() || settings.calendar().is_some() || has_cycles;
        let keeps_time = Some(has_days && !is_mirror && formula.frozen_at.is_none());
        Self { formula: formula.clone(), keeps_time, calendar: settings.calendar().cloned(), is_created: false }
    }

    /// This tuning for a created world, which keeps the origin and the offset of its `own` formula.
    pub fn for_created(&self, own: &Formula) -> Self {
        let formula = Formula { origin: own.origin, game_offset: own.game_offset, ..self.formula.clone() };
        Self {
            keeps_time: Some(formula.frozen_at.is_none()),
            formula,
            calendar: self.calendar.clone(),
            is_created: true,
        }
    }

    pub fn counts_days(&self, now: UnixTime) -> bool {
        let has_begun = self.is_created || self.formula.origin.epoch().is_none_or(|epoch| epoch <= now);
        self.keeps_time == Some(true) && has_begun
    }

    /// Whether a world with this tuning needs no edit to be as `wanted`.
    pub fn serves(&self, wanted: &Self) -> bool {
        (&self.formula, self.keeps_time) == (&wanted.formula, wanted.keeps_time)
            && (wanted.calendar.is_none() || self.has_the_dates_of(wanted))
    }

    /// Whether time goes on through an edit from this to `next`.
    fn goes_on_as(&self, next: &Self, now: UnixTime) -> bool {
        self.counts_days(now) && next.counts_days(now) && self.formula.origin.epoch() == next.formula.origin.epoch()
    }

    fn has_the_dates_of(&self, other: &Self) -> bool {
        match (&self.calendar, &other.calendar) {
            (Some(ours), Some(theirs)) => ours.rules.has_the_dates_of(&theirs.rules),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }

    /// It is stored, so it must never change.
    pub fn digest(&self) -> u64 {
        let mut numbers = self.formula.numbers();
        numbers.push(self.keeps_time.map_or(-1, i128::from));
        numbers.extend(self.calendar.as_ref().map(|calendar| i128::from(calendar.rules.digest_of_dates())));
        stable_hash(&numbers)
    }

    /// The edit from this to `new`, as the history has it.
    pub fn describe_edit_to(&self, new: &Self) -> String {
        let (old_values, new_values) = (written_values(&self.formula), written_values(&new.formula));
        let changed = old_values.into_iter().zip(new_values).filter(|(old, new)| old != new);
        let mut changes = Vec::from_iter(changed.map(|((key, old), (_, new))| format!("{key} {old} to {new}")));
        if self.formula.rate.pace() != new.formula.rate.pace() {
            changes.push("pace".to_owned());
        }
        if new.calendar.is_some() && !self.has_the_dates_of(new) {
            changes.push("calendar".to_owned());
        }
        if changes.is_empty() {
            changes.push(if new.keeps_time == Some(true) { "keeps its time" } else { "follows its formula" }.into());
        }
        format!("reload: {}", changes.join(", "))
    }
}

impl PartialEq for Tuning {
    fn eq(&self, other: &Self) -> bool {
        (&self.formula, self.keeps_time) == (&other.formula, other.keeps_time) && self.has_the_dates_of(other)
    }
}

fn written_values(formula: &Formula) -> [(&'static str, String); 5] {
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".to_owned());
    let bias = if let Origin::Bias(bias) = formula.origin { Some(bias.minutes().to_string()) } else { None };
    [
        ("time_scale", ((formula.rate.mean().as_f64() * 1e6).round() / 1e6).to_string()),
        ("epoch", or_none(formula.origin.epoch().map(write_time))),
        ("timezone_bias", or_none(bias)),
        ("game_offset", write_span(formula.game_offset)),
        ("frozen_at", or_none(formula.frozen_at.map(|time| time.to_string()))),
    ]
}

/// The courses that edits have replaced with a bare formula, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shelf(pub(super) Vec<Shelved>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shelved {
    pub course: Course,
    /// By a clock that steps do not move, so that a wrong report cannot end the time for an undo.
    pub steady_time: UnixTime,
    pub counted_days: bool,
}

/// Puts `wanted` in force at `now`.
pub fn edit(world: &World, wanted: Tuning, shelf: &mut Shelf, now: UnixTime, steady_time: UnixTime) -> Changed {
    let world = &world.settled(now);
    let old = &world.course.tuning;
    let goes_on = old.goes_on_as(&wanted, now);
    let is_frozen = old.formula.frozen_at.is_some();
    shelf.0.retain(|shelved| is_frozen || steady_time - shelved.steady_time <= UNDO_WITHIN);

    // Settings that were only tried before the launch must not take a live world off its time.
    let is_undone = |shelved: &Shelved| shelved.course.tuning.serves(&wanted) && (shelved.counted_days || !goes_on);
    let is_thawed = |shelved: &Shelved| shelved.counted_days && shelved.course.tuning.goes_on_as(&wanted, now);
    let before_freeze = shelf.0.iter().rposition(|shelved| shelved.course.tuning.formula.frozen_at.is_none());
    let thawed = before_freeze.filter(|&index| is_frozen && is_thawed(&shelf.0[index]));
    let undone = thawed.or_else(|| shelf.0.iter().rposition(is_undone)).map(|index| shelf.0.remove(index).course);

    let kept = |course| Changed { world: world.on_course(course, now), has_lost_its_time: false };
    if undone.is_none() && goes_on {
        return kept(retune(world, wanted, now));
    }
    if undone.is_none() && old.formula == wanted.formula && world.course.has_no_kept_time() {
        return kept(Course { tuning: wanted, ..world.course.clone() });
    }
    let counted_days = old.counts_days(now);
    shelf.put(Shelved { course: world.course.clone(), steady_time, counted_days });
    let Some(course) = undone else {
        return Changed { world: take_up(Course::bare(wanted), world, now), has_lost_its_time: counted_days };
    };
    // Once a world has its time back, a retune must not be taken for the undoing of a failed try at the same.
    shelf.0.retain(|shelved| !course.tuning.goes_on_as(&shelved.course.tuning, now));
    kept(retune(&take_up(course, world, now), wanted, now))
}

impl Shelf {
    fn put(&mut self, newest: Shelved) {
        self.0.retain(|shelved| shelved.course.tuning != newest.course.tuning);
        if self.0.len() >= MAX_SHELVED {
            // The old settings alone give a bare course back, so a run of typing errors costs no world its time.
            self.0.remove(self.0.iter().position(|shelved| shelved.course.is_bare()).unwrap_or(0));
        }
        self.0.push(newest);
    }
}

/// Puts a settled world on another course. Its pause and its holds stay.
fn take_up(course: Course, world: &World, now: UnixTime) -> World {
    let mut other = world.on_course(course, now).settled(now);
    if other.is_paused() != world.is_paused() {
        let run = Override { paused: world.is_paused(), ..other.continuation(now) };
        other = other.running(run);
    }
    // A hold that has begun keeps the place that it has on that course, if any.
    let on_that_course = |&hold: &Hold| match other.course.holds.iter().find(|known| known.id == hold.id) {
        Some(known) => Hold { time: known.time, pinned: known.pinned, ..hold },
        None => Hold { pinned: None, ..hold },
    };
    other.course.holds = world.course.holds.iter().map(on_that_course).collect();
    other
}

/// The course on which a settled world goes on from `now` under `wanted`.
fn retune(world: &World, wanted: Tuning, now: UnixTime) -> Course {
    let (old, new) = (world.formula(), &wanted.formula);
    let (game, moved) = (world.game_at(now), new.game_offset - old.game_offset);
    let mut course = world.course.clone();

    // Under a pace, moving an earlier anchor by some hours would not move the present by as many.
    if old.rate != new.rate || (moved != Span::ZERO && new.rate.pace().is_some()) {
        course.retuned = Some(world.anchor(now, world.usual_time_at(now)));
        if let Some(run) = &mut course.overridden {
            // A transition has a rate of its own, and still ends where it was to.
            if world.transition_end(now).is_none() {
                *run = Override {
                    anchor: world.anchor(now, world.timeline_of(*run).game_at(now)),
                    transition: None,
                    ..*run
                };
            }
            if old.rate != new.rate {
                run.time_scale = new.rate.mean();
            }
        }
    }
    for anchor in course.retuned.iter_mut().chain(course.overridden.as_mut().map(|run| &mut run.anchor)) {
        anchor.game_time = anchor.game_time + moved;
    }
    if let Some(hold) = course.holds.first_mut().filter(|_| old != new && world.hold_at(now).is_some()) {
        // A held world keeps its time of day, if the rest of the move can reach it when it rejoins.
        let moved = if hold.rejoins { Span::DAY * (moved.0 / Span::DAY.0) } else { moved };
        hold.pinned = Some((now, game + moved));
    }
    if let Some((old, new)) = course.calendar().zip(wanted.calendar.as_ref()) {
        course.date_shift = DateShift::keeping_date(&old, new, game.day());
    }
    course.tuning = Tuning { calendar: wanted.calendar.or(course.tuning.calendar), ..wanted };
    let retuned = world.with(|old| *old = course);
    let run = retuned.run();
    retuned.running(run).course
}
