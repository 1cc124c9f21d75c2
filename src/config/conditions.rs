//! Resolves events for one world: finds the names in their conditions, and refuses those that can never occur there.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::events::WrittenEvent;
use super::keys::Keys;
use super::spelling::parse_integer;
use crate::clock::{
    Almanac, CalendarRules, Conditions, Daylight, Event, Impossible, PhaseCondition, Schedule, UnknownName, place_of,
    places_of,
};

/// Of all of a world's events together, so that a plan stays within the size that followers accept.
const MAX_PLACES: usize = 500_000;

pub struct EventResolver<'a, 'k> {
    pub keys: &'a mut Keys<'k>,
    /// The table of the world, if it only inherits the events.
    pub inheriting_world: Option<&'a str>,
}

impl EventResolver<'_, '_> {
    /// `almanac` has no events yet. It gets none if any is invalid.
    pub fn add_events(&mut self, almanac: Almanac, written: &[WrittenEvent]) -> Almanac {
        let errors_before = self.keys.error_count();
        let events: Vec<Event> = written.iter().map(|event| self.event(event, &almanac)).collect();
        let places: usize = events.iter().map(|event| event.conditions.size()).sum();
        if let Some(last) = written.last().filter(|_| places > MAX_PLACES) {
            self.reject(&last.table, format_args!("the events list {places} names in all; want at most {MAX_PLACES}"));
        }
        if self.keys.error_count() > errors_before {
            return almanac;
        }
        // What `with_events` refuses has been rejected above, by its key.
        almanac.clone().with_events(events.into()).unwrap_or(almanac)
    }

    /// `written` are the almanac's events.
    pub fn reject_impossible(&mut self, almanac: &Almanac, daylight: &Daylight, written: &[WrittenEvent]) {
        let schedule = Schedule { almanac, daylight };
        for (place, event) in schedule.all().zip(written) {
            let why = match schedule.why_never(place) {
                None => continue,
                Some(Impossible::NoSuchDate) => "the calendar has no such date",
                Some(Impossible::NeverTogether) => "its conditions never all hold at its start",
            };
            self.reject(&event.table, format_args!("it can never occur: {why}"));
        }
    }

    fn event(&mut self, written: &WrittenEvent, almanac: &Almanac) -> Event {
        let key = |name| format!("{}.{name}", written.table);
        let no_calendar = CalendarRules::default();
        let rules = almanac.calendar.as_ref().map_or(&no_calendar, |calendar| &calendar.rules);
        if almanac.calendar.is_none() && !written.days.is_empty() {
            self.reject(&key("days"), "these are days of the month, and the world has no calendar");
        }
        let months = rules.months.iter().map(|month| &month.name);
        let seasons = rules.seasons.iter().map(|season| &season.name);
        let conditions = Conditions {
            weekdays: self.or_reject(&key("weekdays"), places("weekday", &written.weekdays, rules.weekdays.iter())),
            months: self.or_reject(&key("months"), places("month", &written.months, months)),
            seasons: self.or_reject(&key("seasons"), places("season", &written.seasons, seasons)),
            days: in_order(written.days.iter().map(|&day| day as usize - 1)),
            cycles: self.phase_conditions(written, almanac),
        };
        Event { name: written.name.clone(), window: written.window, conditions }
    }

    fn phase_conditions(&mut self, written: &WrittenEvent, almanac: &Almanac) -> Vec<PhaseCondition> {
        let cycle_names = almanac.cycles.iter().map(|cycle| &cycle.name);
        let mut conditions: Vec<PhaseCondition> = Vec::new();
        for (name, phases) in &written.cycles {
            let key = format!("{}.cycles.{name}", written.table);
            let Some(cycle) = place_of(name, cycle_names.clone()) else {
                self.reject(&key, UnknownName::new("cycle", name, cycle_names.clone()));
                continue;
            };
            if conditions.iter().any(|earlier| earlier.cycle == cycle) {
                self.reject(&key, "this cycle is named twice; want one list of its phases");
            }
            let phase_names = almanac.cycles[cycle].phases().iter().map(|phase| &phase.name);
            let phases = places("phase", phases, phase_names).map_err(UnknownName::in_a_cycle);
            conditions.push(PhaseCondition { cycle, phases: self.or_reject(&key, phases) });
        }
        conditions.sort_by_key(|condition| condition.cycle);
        conditions
    }

    fn or_reject(&mut self, key: &str, places: Result<Vec<usize>, UnknownName>) -> Vec<usize> {
        places.inspect_err(|unknown| self.reject(key, unknown)).unwrap_or_default()
    }

    fn reject(&mut self, key: &str, why: impl Display) {
        let Some(world) = self.inheriting_world else { return self.keys.reject_without_value(key, why) };
        let remedy = "give it events of its own, or `events = {}` for none";
        self.keys.reject_without_value(world, format_args!("it inherits {key}, but {why}; {remedy}"));
    }
}

/// Each of `wanted` is a name, which stands for all the places that have it, or else a number from 1.
fn places<'a>(
    kind: &'static str,
    wanted: &[String],
    names: impl ExactSizeIterator<Item = &'a String> + Clone,
) -> Result<Vec<usize>, UnknownName> {
    let mut found = Vec::new();
    for name in wanted {
        let by_name = places_of(name, names.clone());
        if by_name.is_empty() {
            let number = parse_integer(name).filter(|number| (1..=names.len() as i64).contains(number));
            found.push(number.ok_or_else(|| UnknownName::new(kind, name, names.clone()))? as usize - 1);
        }
        found.extend(by_name);
    }
    Ok(in_order(found))
}

fn in_order(places: impl IntoIterator<Item = usize>) -> Vec<usize> {
    BTreeSet::from_iter(places).into_iter().collect()
}
