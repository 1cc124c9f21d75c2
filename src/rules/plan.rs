//! The daemon's plan, which has the rules themselves and so knows of any time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::{Axes, Axis, Interval, LocalizedAlmanac, Minimap, NameKind, Occurrence, Schedule, Spell, WeatherOverlay};
use crate::clock::{self, Daylight, GameTime, Outlook, Period, Span, Timeline, UnixTime};
use crate::proto::{self, Clock};

pub type Plan = clock::Plan<LocalizedAlmanac, Minimap>;

impl Outlook for LocalizedAlmanac {
    fn id(&self) -> u64 {
        self.id
    }

    fn daylight_on(&self, day: i64, usual: Daylight) -> Daylight {
        self.rules.daylight_on(day, usual)
    }

    fn next_change(&self, usual: &Daylight, timeline: &Timeline, time: UnixTime) -> Option<UnixTime> {
        let (schedule, axes) = (self.schedule(usual), Axes { timeline, overlay: &self.overlay });
        let (game, present) = (timeline.game_at(time), axes.moment_at(Axis::Game, time));
        // A daily cycle's new phase comes with a new hour.
        let phase_changes =
            self.rules.cycles.iter().filter(|cycle| !cycle.is_daily).filter_map(|cycle| cycle.next_change(game));
        let spells = schedule.sky().spells_at(present);
        let spell_ends = spells.by_region.iter().map(|spell| spell.times.end);
        let edges = Axis::BOTH
            .into_iter()
            .filter_map(|axis| axes.reaches(axis, time, schedule.next_edge(axis, axes.moment_at(axis, time))?));
        let in_game_time = [phase_changes.min(), spell_ends.min()].into_iter().flatten();
        in_game_time.filter_map(|change| axes.reaches(Axis::Game, time, change)).chain(edges).min()
    }
}

impl LocalizedAlmanac {
    pub(super) fn schedule<'a>(&'a self, daylight: &'a Daylight) -> Schedule<'a> {
        Schedule { almanac: &self.rules, daylight, overlay: &self.overlay }
    }

    fn write_date(&self, game_day: i64) -> Option<proto::Date> {
        let date = self.date(game_day)?;
        Some(proto::Date {
            year: date.year,
            month: Some(self.write_name(NameKind::Month, date.month)),
            day: date.day as i32,
            weekday: date.weekday.map(|weekday| self.write_name(NameKind::Weekday, weekday)),
            season: date.season.map(|season| self.write_name(NameKind::Season, season)),
            text: self.date_text(&date),
            era: date.era_year.map(|counted| self.write_name(NameKind::Era, counted.era)),
            era_year: date.era_year.map_or(0, |counted| counted.year),
        })
    }

    fn write_kind(&self, region: usize, kind: usize) -> proto::Named {
        self.write_name(NameKind::Weather, self.rules.regions[region].kind(kind))
    }
}

impl Plan {
    /// `None` in a world with no almanac.
    pub fn schedule(&self) -> Option<Schedule<'_>> {
        Some(self.outlook.as_ref()?.schedule(&self.daylight))
    }

    /// The same plan for clocks of other times, which must not push out what is kept of the present.
    pub fn for_other_times(self) -> Self {
        let fork =
            |almanac: &LocalizedAlmanac| LocalizedAlmanac { rules: almanac.rules.fork().into(), ..almanac.clone() };
        Self { outlook: self.outlook.as_deref().map(fork).map(Arc::new), ..self }
    }

    pub fn axes(&self) -> Axes<'_> {
        let overlay = self.outlook.as_ref().map_or(WeatherOverlay::NONE, |almanac| &almanac.overlay);
        Axes { timeline: &self.timeline, overlay }
    }

    /// The first game time after `game` at which `period` begins.
    pub fn next_start_of(&self, period: Period, game: GameTime) -> GameTime {
        Daylight::next_start_of(period, game, |day| self.daylight_on(day))
    }

    pub fn clock_at(&self, time: UnixTime) -> Clock {
        let clock = Clock::with_time_and_light(self, time);
        let Some(almanac) = &self.outlook else { return clock };
        let (game, schedule) = (self.timeline.game_at(time), almanac.schedule(&self.daylight));
        let cycles = almanac.rules.cycles.iter().map(|cycle| proto::CycleState {
            cycle: cycle.name.clone(),
            phase: Some(almanac.write_name(NameKind::Phase, cycle.phase_at(game))),
            progress: cycle.progress_at(game),
            next_change_time: cycle
                .next_change(game)
                .and_then(|change| self.timeline.reaches(time, change))
                .map(Into::into),
        });
        let with_events = Axis::BOTH.into_iter().filter(|&axis| almanac.rules.has_events_on(axis));
        let intervals =
            Vec::from_iter(with_events.map(|axis| schedule.interval_at(axis, self.axes().moment_at(axis, time))));
        let spells = schedule.sky().spells_at(self.axes().moment_at(Axis::Game, time));
        Clock {
            date: almanac.write_date(game.day()),
            cycles: cycles.collect(),
            events: self.write_under_way(&intervals).take(Clock::MAX_EVENTS).collect(),
            weather: spells.by_region.iter().map(|spell| self.write_weather(almanac, spell, time)).collect(),
            ..clock
        }
    }

    /// In order of end, and then of name. `intervals` are those of each axis at one instant.
    pub fn write_under_way<'a>(&'a self, intervals: &'a [Arc<Interval>]) -> impl Iterator<Item = proto::Occurrence> {
        let order = |occurrence: &Occurrence| self.axes().order_of(occurrence.axis, occurrence.end);
        let on_each_axis = intervals.iter().map(|interval| &interval.under_way);
        let under_way = on_each_axis.kmerge_by(move |one, other| order(one) < order(other));
        under_way.filter_map(|&occurrence| self.write_occurrence(occurrence))
    }

    /// Those of the events at `places` that end after `time`, in order of start and then of name, until the search ends.
    /// They come in steps, of which some have none.
    pub fn occurrences_after(&self, time: UnixTime, places: Range<usize>) -> impl Iterator<Item = Option<Occurrence>> {
        let axes = self.axes();
        let searches = self.schedule().into_iter().cartesian_product(places).map(|(schedule, place)| {
            let recurrence = schedule.recurrence(place);
            let now = axes.moment_at(recurrence.event.axis(), time);
            recurrence.occurrences_in(now..now + recurrence.search_length())
        });
        merge_in_steps(searches.collect(), move |occurrence| axes.order_of(occurrence.axis, occurrence.start))
    }

    /// For each event in game time, its occurrences that begin at one of `times`, until the search ends.
    pub fn starts_in(&self, times: Range<GameTime>) -> impl Iterator<Item = impl Iterator<Item = Occurrence>> {
        let Range { start, end } = times;
        let schedule = self.schedule().filter(|_| start < end).into_iter();
        let all = schedule.flat_map(|it| (0..it.almanac.events.len()).map(move |place| it.recurrence(place)));
        all.filter(|recurrence| recurrence.event.axis() == Axis::Game).map(move |recurrence| {
            let under_way = recurrence.occurrences_in(start..end.min(start + recurrence.search_length()));
            under_way.filter(move |occurrence| occurrence.start >= start)
        })
    }

    /// Those that end after `time`, in order of start and then of region, until the search ends. They come in steps, of
    /// which some have none. `wanted` has regions, each with the one kind to list, if it is only one.
    pub fn spells_after(
        &self,
        time: UnixTime,
        wanted: Vec<(usize, Option<usize>)>,
    ) -> impl Iterator<Item = Option<Spell>> {
        let now = self.axes().moment_at(Axis::Game, time);
        let searches = self.schedule().into_iter().cartesian_product(wanted.clone());
        let searches = searches
            .map(|(schedule, (region, kind))| schedule.sky().search(region, kind, now..now + Schedule::MAX_SEARCH));
        let is_wanted = move |spell: &Spell| {
            [None, Some(spell.kind)].iter().any(|&kind| wanted.binary_search(&(spell.region, kind)).is_ok())
        };
        merge_in_steps(searches.collect(), |spell| spell.times.start).map(move |found| found.filter(&is_wanted))
    }

    /// `None` if the world has no almanac.
    pub fn write_occurrence(&self, Occurrence { start, event, end, axis }: Occurrence) -> Option<proto::Occurrence> {
        let almanac = self.outlook.as_ref()?;
        let name = almanac.rules.event_name(event);
        let [start_time, end_time] = [start, end].map(|edge| self.axes().server_time_of(axis, edge));
        Some(proto::Occurrence {
            id: format!("{}/{}", name.name, self.schedule()?.recurrence(event).id_suffix(start)),
            event: Some(almanac.write_name(NameKind::Event, name)),
            start_time: start_time.map(Into::into),
            // A tick keeps its true time, while an end that a jump has passed over gets one from the new course.
            end_time: end_time.and(end_time.max(start_time)).map(Into::into),
        })
    }

    /// `None` if the world has no almanac.
    pub fn write_spell(&self, Spell { region, kind, times }: Spell) -> Option<proto::Spell> {
        let almanac = self.outlook.as_ref()?;
        Some(proto::Spell {
            region: almanac.rules.regions[region].name.clone(),
            kind: Some(almanac.write_kind(region, kind)),
            start_time: self.axes().server_time_of(Axis::Game, times.start).map(Into::into),
            end_time: self.axes().server_time_of(Axis::Game, times.end).map(Into::into),
        })
    }

    fn write_weather(&self, almanac: &LocalizedAlmanac, spell: &Spell, time: UnixTime) -> proto::Weather {
        let (sky, place) = (almanac.schedule(&self.daylight).sky(), spell.region);
        let (region, present) = (&almanac.rules.regions[place], self.axes().moment_at(Axis::Game, time));
        let (faded, fade) = match sky.real_fade_into(spell) {
            Some(times) => (time - times.start, times.end - times.start),
            None => (present - spell.times.start, region.fade),
        };
        proto::Weather {
            region: region.name.clone(),
            kind: Some(almanac.write_kind(place, spell.kind)),
            previous: Some(almanac.write_kind(place, sky.kind_before(spell))),
            blend: if faded >= fade { 1.0 } else { faded.max(Span::ZERO).ratio_to(fade) },
            next_change_time: self.axes().reaches(Axis::Game, time, spell.times.end).map(Into::into),
        }
    }
}

/// Merges searches that each find things in order. Of equal ones, that of the earlier search comes first.
///
/// Each step asks at most one search, and then gives `None`. So the caller can stop between any two.
fn merge_in_steps<T, Key: Ord>(
    mut searches: Vec<impl Iterator<Item = T>>,
    key: impl Fn(&T) -> Key,
) -> impl Iterator<Item = Option<T>> {
    let mut found = Vec::from_iter(searches.iter().map(|_| None));
    let (mut to_ask, mut in_order) = (Vec::from_iter(0..searches.len()), BinaryHeap::new());
    std::iter::from_fn(move || {
        if let Some(place) = to_ask.pop() {
            found[place] = searches[place].next();
            in_order.extend(found[place].as_ref().map(|item| Reverse((key(item), place))));
            return Some(None);
        }
        let Reverse((_, place)) = in_order.pop()?;
        to_ask.push(place);
        Some(found[place].take())
    })
}
