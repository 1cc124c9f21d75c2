//! One world's events at one instant, and the searches that lead there from a cursor.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, Mark, Position, WorldVersion};
use crate::clock::{Daylight, GameTime, Span, Timeline, UnixTime, stable_hash};
use crate::rules::{
    Almanac, Axes, Axis, Edge, Event, Interval, Moment, Occurrence, Schedule, Starts, WeatherOverlay, Window,
};
use crate::state::{State, UnknownWorld};

/// A search that would take more looks than this is not begun.
const MAX_LOOKS: i64 = 12_000_000;
/// These take about a millisecond.
const LOOKS_IN_A_SLICE: i64 = 10_000;

/// All consumers of a world on a replica share it. It holds until an interval ends, or until the state changes.
pub struct EventSnapshot {
    pub version: WorldVersion,
    /// For each axis.
    pub intervals: [Arc<Interval>; 2],
    moments: [Moment; 2],
    rules: [u64; 2],
    looks_per_day: [i64; 2],
    /// A hash of the formula that the world last showed bare.
    first_formula: u64,
    pub(super) jump_id: u64,
    /// The game time to which the last command took the world.
    pub(super) destination: Option<GameTime>,
    /// The game times that transitions run through.
    transitions: Vec<Range<GameTime>>,
    timeline: Timeline,
    world: String,
    almanac: Arc<Almanac>,
    daylight: Daylight,
    overlay: WeatherOverlay,
    state: State,
}

impl EventSnapshot {
    pub fn of(state: &State, name: &str, now: UnixTime) -> Result<Self, UnknownWorld> {
        let (world, record) = (state.world(name)?, state.record_of(name)?);
        let (timeline, overlay) = (world.timeline(), state.weather_overlay(name, &world)?);
        let almanac = world.settings.almanac.clone().unwrap_or_default();
        let schedule = Schedule { almanac: &almanac, daylight: &world.settings.daylight, overlay: &overlay };
        let moments = Axis::BOTH.map(|axis| Axes { timeline: &timeline, overlay: &overlay }.moment_at(axis, now));
        let first_formula = stable_hash(&world.course.first_formula.numbers());
        Ok(Self {
            version: WorldVersion {
                world: state.id_of(name)?,
                serial: record.rank.serial,
                rewinds: record.rewinds,
                timebase_id: state.timebase.id(),
                sync_serial: state.sync_serial(),
            },
            intervals: Axis::BOTH.map(|axis| schedule.interval_at(axis, moments[axis as usize])),
            moments,
            rules: [rules_in_game_time(first_formula, schedule), almanac.digest_of_events(Axis::Real)],
            looks_per_day: Axis::BOTH.map(|axis| schedule.looks_per_day(axis)),
            first_formula,
            jump_id: state.jump_id(name, &world),
            destination: world.course.overridden.map(|overridden| overridden.anchor.game_time),
            transitions: world.transitions(),
            timeline,
            world: name.to_owned(),
            daylight: world.settings.daylight,
            almanac,
            overlay,
            state: state.clone(),
        })
    }

    /// The server time of the next edge or midnight.
    pub fn valid_until(&self, now: UnixTime) -> Option<UnixTime> {
        let axes = Axis::BOTH.into_iter().filter(|&axis| axis == Axis::Game || self.on(axis).has_events());
        axes.filter_map(|axis| self.axes().reaches(axis, now, self.on(axis).interval.times.end)).min()
    }

    /// Where a consumer is that has had every edge.
    pub fn cursor(&self) -> Cursor {
        Cursor { version: self.version, marks: Axis::BOTH.map(|axis| self.on(axis).mark()) }
    }

    pub(super) fn on(&self, axis: Axis) -> AxisSnapshot<'_> {
        AxisSnapshot {
            axis,
            snapshot: self,
            interval: &self.intervals[axis as usize],
            moment: self.moments[axis as usize],
        }
    }

    pub(super) fn axes(&self) -> Axes<'_> {
        Axes { timeline: &self.timeline, overlay: &self.overlay }
    }

    pub(super) fn schedule(&self) -> Schedule<'_> {
        Schedule { almanac: &self.almanac, daylight: &self.daylight, overlay: &self.overlay }
    }

    /// Whether the occurrence both begins and ends inside one transition.
    pub(super) fn is_rushed_through(&self, Occurrence { start, end, axis, .. }: Occurrence) -> bool {
        // A tick in a hold lies a little past the game time at which the world stands, and a transition may start there.
        let start = self.overlay.time_of_tick(start).map_or(start, |time| self.timeline.game_at(time));
        axis == Axis::Game && self.transitions.iter().any(|times| times.start < start && end <= times.end)
    }

    /// Whether the event already had its present rule when this occurrence in real time began.
    pub(super) fn was_configured_for(&self, Occurrence { start, event, .. }: Occurrence) -> bool {
        self.state.real_events.get(&self.almanac.events[event].digest()).is_some_and(|since| since.0 <= start.0)
    }

    /// Whether `theirs` comes from a replica that has heard of a command or a step that this one has not.
    pub(super) fn lacks_news_of(&self, theirs: &WorldVersion) -> bool {
        let knows_their_timebase = self.has_stepped_back_since(theirs).is_some();
        let is_older = theirs.serial > self.version.serial
            || (!knows_their_timebase && theirs.sync_serial > self.version.sync_serial);
        is_older && self.state.settings.cluster.is_some()
    }

    pub(super) fn has_rewound_since(&self, theirs: &WorldVersion) -> bool {
        theirs.rewinds != self.version.rewinds || self.has_stepped_back_since(theirs) == Some(true)
    }

    /// `None` if this replica has never had their timebase.
    fn has_stepped_back_since(&self, theirs: &WorldVersion) -> Option<bool> {
        if theirs.timebase_id == self.version.timebase_id {
            return Some(false);
        }
        self.state.has_rewound_since(theirs.timebase_id, &self.world)
    }

    /// Whether the consumer went past a change of set weather that its replica had not heard of.
    pub(super) fn has_missed_weather(&self, Cursor { version, marks: [game, _] }: &Cursor) -> bool {
        self.overlay.was_missed_before(game.position.time, version.serial..self.version.serial)
            && self.almanac.has_events_that_follow_weather()
    }

    /// In a stored cursor of 0.2.0, an event with only conditions is each whole day on which they hold at midnight.
    /// Returns whether `mark` is of these rules in that sense, and stands where both senses agree on what is under way.
    pub(super) fn agrees_with_whole_days_at(&self, Mark { rules, position }: Mark) -> bool {
        let by_whole_days = |event: &Event| match event.starts {
            Starts::WithConditions => Event { starts: Starts::With(Window::WHOLE_DAY), ..event.clone() },
            _ => event.clone(),
        };
        let new = Almanac::clone(&self.almanac);
        let old = new.clone().with_events(new.events.iter().map(by_whole_days).collect());
        let [old, new] = [&old, &new].map(|almanac| Schedule::new(almanac, &self.daylight));
        let told_by = |schedule: Schedule| {
            let id = |occurrence: &Occurrence| (occurrence.event, occurrence.start.day());
            let mut under_way =
                Vec::from_iter(schedule.interval_at(Axis::Game, position.time - Span(1)).under_way.iter().map(id));
            under_way.sort_unstable();
            let then = schedule.interval_at(Axis::Game, position.time);
            (
                under_way,
                Vec::from_iter(then.edges.iter().take(position.rank).map(|edge| (edge.kind, id(&edge.occurrence)))),
            )
        };
        rules == rules_in_game_time(self.first_formula, old) && told_by(old) == told_by(new)
    }
}

fn rules_in_game_time(first_formula: u64, schedule: Schedule) -> u64 {
    stable_hash(&[first_formula.into(), schedule.digest_in_game_time().into()])
}

/// A snapshot on one axis.
#[derive(Clone, Copy)]
pub(super) struct AxisSnapshot<'a> {
    pub axis: Axis,
    pub snapshot: &'a EventSnapshot,
    pub interval: &'a Interval,
    pub moment: Moment,
}

impl<'a> AxisSnapshot<'a> {
    pub fn has_events(self) -> bool {
        self.snapshot.almanac.has_events_on(self.axis)
    }

    /// The mark of a consumer that has had every edge. It goes no further than the last, since set weather may add the next.
    pub fn mark(self) -> Mark {
        let position = Position { time: self.interval.times.start, rank: self.interval.edges.len() };
        let mark = Mark { rules: self.snapshot.rules[self.axis as usize], position };
        if self.axis == Axis::Game || self.has_events() { mark } else { Mark::default() }
    }

    /// Whether a consumer at `position` has had an edge that this replica's clock has not reached. It searches only
    /// from `from` on.
    pub fn is_behind(self, position: Position, from: Moment) -> bool {
        (position.rank > 0 && position.time > self.moment)
            || self.is_too_long_to_search(self.interval.times.end..position.time)
            || self.edges_between(Position::before(from), position.time).next().is_some()
    }

    /// The edges that begin the present interval, without those that a consumer at `position` has had.
    pub fn newest_edges_from(self, position: Position) -> &'a [Edge] {
        let Interval { times, edges, .. } = self.interval;
        match position.time.cmp(&times.start) {
            Ordering::Less => edges,
            Ordering::Equal => edges.get(position.rank..).unwrap_or_default(),
            Ordering::Greater => &[],
        }
    }

    pub fn edges_between(self, from: Position, to: Moment) -> impl Iterator<Item = Edge> + 'a {
        let edges = || self.snapshot.schedule().edges_in(self.axis, from.time..to, &self.interval.agenda);
        (from.time < to).then(edges).into_iter().flatten().skip(from.rank)
    }

    pub fn is_too_long_to_search(self, times: Range<Moment>) -> bool {
        times.end.day() - times.start.day() > MAX_LOOKS / self.looks_per_day()
    }

    /// Where one slice of a search ends that leads from `past` to the present interval.
    pub fn slice_on_from(self, past: Moment) -> Moment {
        GameTime::midnight_of(past.day() + self.days_in_a_slice()).min(self.interval.times.start)
    }

    /// Where one slice of a search ends that leads back from `future` to the present interval.
    pub fn slice_back_from(self, future: Moment) -> Moment {
        GameTime::midnight_of(future.day() - self.days_in_a_slice()).max(self.interval.times.end)
    }

    /// Each slice also looks for what is under way at its start, so shorter ones would mostly repeat work.
    fn days_in_a_slice(self) -> i64 {
        (LOOKS_IN_A_SLICE / self.looks_per_day()).max(2)
    }

    /// Whether the edges between `moment` and the present must be searched for.
    pub fn needs_a_search_from(self, moment: Moment) -> bool {
        self.has_events() && !Schedule::has_edges_from(moment, &self.interval.agenda)
    }

    fn looks_per_day(self) -> i64 {
        self.snapshot.looks_per_day[self.axis as usize]
    }
}
