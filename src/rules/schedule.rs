//! When a world's events occur, all together.

use std::ops::Range;
use std::sync::Arc;

use itertools::{Either, Itertools};

use super::occurrence::Agenda;
use super::{Almanac, Axis, Edge, Interval, Moment, Occurrence, Recurrence, Sky, WeatherOverlay};
use crate::clock::{Daylight, GameTime, Span, stable_hash};

/// An almanac in one world.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub almanac: &'a Almanac,
    /// Before the seasons alter it.
    pub daylight: &'a Daylight,
    pub overlay: &'a WeatherOverlay,
}

impl<'a> Schedule<'a> {
    /// A search for what comes next goes no further.
    pub const MAX_SEARCH: Span = Span::days(10_000);

    /// With no set weather.
    pub fn new(almanac: &'a Almanac, daylight: &'a Daylight) -> Self {
        Self { almanac, daylight, overlay: WeatherOverlay::NONE }
    }

    pub fn sky(self) -> Sky<'a> {
        Sky { almanac: self.almanac, overlay: self.overlay }
    }

    pub(super) fn daylight_on(self, day: i64) -> Daylight {
        self.almanac.daylight_on(day, *self.daylight)
    }

    /// When the event at `place` occurs.
    pub fn recurrence(self, place: usize) -> Recurrence<'a> {
        Recurrence::new(self, &self.almanac.events[place], place)
    }

    /// In order of name.
    pub fn recurrences(self) -> impl Iterator<Item = Recurrence<'a>> {
        (0..self.almanac.events.len()).map(move |place| self.recurrence(place))
    }

    fn recurrences_on(self, axis: Axis) -> impl Iterator<Item = Recurrence<'a>> {
        self.recurrences().filter(move |recurrence| recurrence.event.axis() == axis)
    }

    /// What a search costs for each day. The unit is one look at an event.
    pub fn looks_per_day(self, axis: Axis) -> i64 {
        const LOOKS_PER_DATE: usize = 10;
        let calendar = self.almanac.calendar.as_ref();
        let for_leap_years = calendar.map_or(0, |calendar| calendar.rules.leap_years.steps_to_find_a_year());
        let looks = |event: Recurrence| event.starts_per_day().max(event.conditions().changes_per_day()).max(1.0);
        (LOOKS_PER_DATE + for_leap_years) as i64 + self.recurrences_on(axis).map(looks).sum::<f64>() as i64
    }

    /// In order. Those on the day of `near`, and on the day before, are looked up and not searched for.
    pub fn edges_in(self, axis: Axis, times: Range<Moment>, near: &'a Agenda) -> impl Iterator<Item = Edge> + 'a {
        if times.start < near.times.start - Span::DAY || times.end > near.times.end {
            let of_each = self.recurrences_on(axis).map(move |recurrence| {
                let (times, with_ends) = (times.clone(), times.start - Span(1)..times.end);
                let edges = recurrence.occurrences_in(with_ends).flat_map(Occurrence::edges);
                edges.filter(move |edge| times.contains(&edge.time()))
            });
            return Either::Left(of_each.kmerge_by(|one, other| one.order() < other.order()));
        }
        let day_before = || &**near.day_before.get_or_init(|| self.agenda_of(axis, near.times.start.day() - 1).into());
        let agendas = (times.start < near.times.start).then(day_before).into_iter().chain([near]);
        Either::Right(agendas.flat_map(move |agenda| agenda.edges_in(times.clone())))
    }

    /// Whether `edges_in` has the edges from `moment` on at hand.
    pub fn has_edges_from(moment: Moment, near: &Agenda) -> bool {
        let first = near.day_before.get().map_or(near.times.start, |day_before| day_before.times.start);
        (first..=near.times.end).contains(&moment)
    }

    /// The almanac keeps the last one, so that the cost of a clock does not grow with the number of events.
    pub fn interval_at(self, axis: Axis, moment: Moment) -> Arc<Interval> {
        let last_interval = &self.almanac.last_intervals[axis as usize];
        let is_of_today = |agenda: &Agenda| agenda.times.contains(&moment) && agenda.made_under == self.circumstances();
        let agenda = match last_interval.load_full().filter(|last| is_of_today(&last.agenda)) {
            Some(last) if last.times.contains(&moment) => return last,
            Some(last) => last.agenda.clone(),
            None => Arc::new(self.agenda_of(axis, moment.day())),
        };
        let interval = Arc::new(Interval::around(moment, agenda));
        last_interval.store(Some(interval.clone()));
        interval
    }

    /// The first edge after `moment`. In game time it may give the next midnight in its place, which is a change anyway.
    pub(super) fn next_edge(self, axis: Axis, moment: Moment) -> Option<Moment> {
        let interval = self.almanac.has_events_on(axis).then(|| self.interval_at(axis, moment))?;
        let Interval { times, agenda, .. } = &*interval;
        if axis == Axis::Game || times.end < agenda.times.end {
            return Some(times.end);
        }
        *agenda.next_edge.get_or_init(|| {
            let edges = self.recurrences_on(axis).filter_map(|recurrence| {
                let ahead = recurrence.occurrences_in(moment..moment + recurrence.search_length());
                ahead.flat_map(Occurrence::edges).map(Edge::time).find(|&time| time > moment)
            });
            edges.min()
        })
    }

    fn agenda_of(self, axis: Axis, day: i64) -> Agenda {
        let times = GameTime::midnight_of(day)..GameTime::midnight_of(day + 1);
        let with_ends = |recurrence: Recurrence<'a>| recurrence.occurrences_in(times.start - Span(1)..times.end);
        let occurrences = self.recurrences_on(axis).flat_map(with_ends).collect();
        Agenda::new(times, occurrences, self.circumstances())
    }

    fn circumstances(self) -> (Daylight, u64) {
        (*self.daylight, self.overlay.digest)
    }

    /// Differs when an occurrence in game time may, apart from set weather. It is the same in every release.
    pub fn digest_in_game_time(self) -> u64 {
        let Almanac { calendar, cycles, regions, world_seed, .. } = self.almanac;
        let events = || self.recurrences_on(Axis::Game).map(|recurrence| recurrence.event);
        let conditions = || events().flat_map(|event| event.all_conditions());
        let regions_used = || events().flat_map(|event| event.regions()).sorted().dedup().map(|place| &regions[place]);
        let follows_daylight = events().any(|event| event.follows_daylight());
        let follows_dates = conditions().any(|conditions| conditions.need_a_calendar())
            || regions_used().any(|region| !region.seasons.is_empty());

        let mut numbers = vec![self.almanac.digest_of_events(Axis::Game).into()];
        numbers.extend(conditions().flat_map(|all| &all.cycles).map(|cycle| i128::from(cycles[cycle.subject].digest)));
        numbers.extend(regions_used().map(|region| i128::from(region.digest(*world_seed))));
        if follows_daylight || follows_dates {
            numbers.extend(calendar.as_ref().map(|calendar| i128::from(calendar.digest())));
        }
        if follows_daylight {
            let Daylight { dawn, dusk, .. } = *self.daylight;
            numbers.extend(dawn.into_iter().chain(dusk).map(|time| i128::from(time.minutes())));
        }
        stable_hash(&numbers)
    }
}
