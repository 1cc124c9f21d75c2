//! A world's calendar, cycles, weather and events: the rules for all that it shows beside the time.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arc_swap::ArcSwapOption;

use super::calendar::Calendar;
use super::sky::Spells;
use super::{Axis, Cycle, Event, Interval, Region};
use crate::clock::{Daylight, stable_hash, stable_hash_text};

/// Of months, of weekdays, of seasons, of eras, of one cycle's phases, and of one region's kinds of weather.
pub const MAX_NAMES_IN_A_LIST: usize = 400;

/// One of a list of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Its place in its list, from 0.
    pub index: usize,
    /// As it is configured.
    pub name: &'a str,
}

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NameKind {
    Month,
    Weekday,
    Season,
    Era,
    Phase,
    Event,
    Weather,
}

impl NameKind {
    pub const ALL: [Self; 7] =
        [Self::Month, Self::Weekday, Self::Season, Self::Era, Self::Phase, Self::Event, Self::Weather];
}

#[derive(Debug)]
pub struct Almanac {
    pub calendar: Option<Arc<Calendar>>,
    /// In order of name.
    pub cycles: Arc<[Cycle]>,
    /// In order of name.
    pub regions: Arc<[Region]>,
    /// In order of name. Their conditions have only places that this almanac has.
    pub events: Arc<[Event]>,
    /// Differs when any rule or name does.
    pub digest: u64,
    /// For the regions that have none of their own.
    pub(super) world_seed: u64,
    /// For each axis. That of one with no events is 0.
    event_digests: [u64; 2],
    /// For each axis.
    pub(super) last_intervals: [ArcSwapOption<Interval>; 2],
    pub(super) last_spells: ArcSwapOption<Spells>,
}

impl Almanac {
    pub const MAX_CYCLES: usize = 16;
    pub const MAX_EVENTS: usize = 1_000;

    pub fn new(calendar: Option<Arc<Calendar>>, cycles: Arc<[Cycle]>) -> Self {
        let (regions, events, digest, world_seed, event_digests, last_intervals, last_spells) = Default::default();
        Self { calendar, cycles, regions, events, digest, world_seed, event_digests, last_intervals, last_spells }
            .digested()
    }

    /// `world` is the name that seeds the weather.
    pub fn with_regions(self, regions: Arc<[Region]>, world: &str) -> Self {
        Self { regions, world_seed: stable_hash_text(world), ..self.clone() }.digested()
    }

    pub fn with_events(self, events: Arc<[Event]>) -> Self {
        let event_digests = Axis::BOTH.map(|axis| {
            let on_axis = events.iter().filter(|event| event.axis() == axis);
            let digests = Vec::from_iter(on_axis.map(|event| i128::from(event.digest())));
            if digests.is_empty() { 0 } else { stable_hash(&digests) }
        });
        Self { events, event_digests, ..self.clone() }.digested()
    }

    /// The same rules, under a calendar that has the same names as this almanac's.
    pub fn with_calendar(&self, calendar: Calendar) -> Self {
        Self { calendar: Some(Arc::new(calendar)), ..self.clone() }.digested()
    }

    /// A copy that begins with what this one has worked out.
    pub(super) fn fork(&self) -> Self {
        let last_intervals = self.last_intervals.each_ref().map(|last| last.load_full().into());
        Self { last_intervals, last_spells: self.last_spells.load_full().into(), ..self.clone() }
    }

    fn digested(self) -> Self {
        let mut numbers = vec![self.calendar.as_ref().map_or(-1, |calendar| calendar.digest().into())];
        numbers.extend(self.calendar.as_ref().and_then(|calendar| calendar.rules.eras.digest()).map(i128::from));
        numbers.extend(self.cycles.iter().map(|cycle| i128::from(cycle.digest)));
        numbers.extend(self.regions.iter().flat_map(|region| [region.digest(self.world_seed).into(), region.fade.0]));
        numbers.extend(self.event_digests.map(i128::from));
        Self { digest: stable_hash(&numbers), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.calendar.is_none() && self.cycles.is_empty() && self.regions.is_empty() && self.events.is_empty()
    }

    /// It is the same in every release, and 0 if that axis has no events.
    pub fn digest_of_events(&self, axis: Axis) -> u64 {
        self.event_digests[axis as usize]
    }

    pub fn has_events_on(&self, axis: Axis) -> bool {
        self.digest_of_events(axis) != 0
    }

    pub fn has_events_that_follow_weather(&self) -> bool {
        self.events.iter().any(|event| event.regions().next().is_some())
    }

    pub fn event_name(&self, index: usize) -> Name<'_> {
        Name { index, name: &self.events[index].name }
    }

    pub fn has_seasons(&self) -> bool {
        self.calendar.as_ref().is_some_and(|calendar| !calendar.rules.seasons.is_empty())
    }

    /// `world` is the world's own daylight, which the seasons alter.
    pub fn daylight_on(&self, day: i64, world: Daylight) -> Daylight {
        self.calendar.as_ref().map_or(world, |calendar| calendar.daylight_on(day, world))
    }

    /// Equal for worlds that inherit the same rules, so that a walk over their names can skip all but one.
    pub fn addresses_of_parts(&self) -> [usize; 4] {
        let calendar = self.calendar.as_ref().map_or(0, |calendar| Arc::as_ptr(calendar).addr());
        [calendar, self.cycles.as_ptr().addr(), self.regions.as_ptr().addr(), self.events.as_ptr().addr()]
    }

    /// All names, in the order of their kinds.
    pub fn names(&self) -> impl Iterator<Item = (NameKind, &str)> {
        let phases = self.cycles.iter().flat_map(Cycle::phases).map(|phase| (NameKind::Phase, &*phase.name));
        let events = self.events.iter().map(|event| (NameKind::Event, &*event.name));
        let weather = self.regions.iter().flat_map(|region| &region.kinds).map(|kind| (NameKind::Weather, &**kind));
        let in_calendar = self.calendar.iter().flat_map(|calendar| calendar.names());
        in_calendar.map(|(kind, name)| (kind, name.name)).chain(phases).chain(events).chain(weather)
    }
}

impl Default for Almanac {
    fn default() -> Self {
        Self::new(None, Arc::default())
    }
}

/// A copy keeps intervals and spells of its own, since it is for a world with another time.
impl Clone for Almanac {
    fn clone(&self) -> Self {
        Self {
            calendar: self.calendar.clone(),
            cycles: self.cycles.clone(),
            regions: self.regions.clone(),
            events: self.events.clone(),
            last_intervals: Default::default(),
            last_spells: Default::default(),
            ..*self
        }
    }
}

/// A reload compares every world's settings while their clocks wait, so this must not depend on the number of events.
impl PartialEq for Almanac {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.calendar == other.calendar
    }
}

impl Eq for Almanac {}

/// Each request hashes its world's settings, so this must not depend on the almanac's size.
impl Hash for Almanac {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}
