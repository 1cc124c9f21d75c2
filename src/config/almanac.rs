//! A world's calendar, cycles and events. Each of the three that it has replaces the inherited one whole.

use std::sync::Arc;

use super::conditions::EventResolver;
use super::events::WrittenEvent;
use super::keys::Keys;
use super::{calendar, cycles, events};
use crate::clock::{Almanac, Daylight, WorldSettings};

/// What `[clock]` hands on to the other worlds.
pub struct Inherited<'a> {
    pub settings: &'a WorldSettings,
    /// A world with a calendar or cycles of its own finds their names anew.
    pub events: &'a [WrittenEvent],
}

/// Also returns the events that the world's own table has.
pub fn read(
    keys: &mut Keys,
    table: &str,
    daylight: &Daylight,
    inherited: Option<&Inherited>,
) -> (Option<Arc<Almanac>>, Vec<WrittenEvent>) {
    let errors_before = keys.error_count();
    let own_almanac = calendar_and_cycles(keys, table, inherited);
    let has_valid_names = keys.error_count() == errors_before;
    let events_key = format!("{table}.events");
    let own_events = keys.take_table(&events_key).then(|| events::read(keys, &events_key));

    let mut resolver = EventResolver { keys, inheriting_world: own_events.is_none().then_some(table) };
    let almanac = match (inherited, own_almanac, &own_events) {
        (Some(inherited), None, None) => inherit_whole(&mut resolver, inherited, daylight),
        // Without the names of an invalid calendar or cycle, events would only add errors that mislead.
        (_, Some(almanac), _) if !has_valid_names => almanac,
        (_, own_almanac, _) => {
            let events = own_events.as_deref().or(inherited.map(|inherited| inherited.events)).unwrap_or_default();
            let almanac = resolver.add_events(own_almanac.unwrap_or_else(|| without_events(inherited)), events);
            resolver.reject_impossible(&almanac, daylight, events);
            almanac
        }
    };
    ((!almanac.is_empty()).then(|| Arc::new(almanac)), own_events.unwrap_or_default())
}

/// The events have been resolved and checked already. But under other daylight a period may start in another phase.
fn inherit_whole(resolver: &mut EventResolver, inherited: &Inherited, daylight: &Daylight) -> Almanac {
    let almanac = inherited.settings.almanac.as_deref().cloned().unwrap_or_default();
    if inherited.settings.daylight != *daylight {
        resolver.reject_impossible(&almanac, daylight, inherited.events);
    }
    almanac
}

/// `None` if the world has neither of its own.
fn calendar_and_cycles(keys: &mut Keys, table: &str, inherited: Option<&Inherited>) -> Option<Almanac> {
    let calendar_key = format!("{table}.calendar");
    let cycles_key = format!("{table}.cycles");
    let has_calendar = keys.take_table(&calendar_key);
    let has_cycles = keys.take_table(&cycles_key);
    if !has_calendar && !has_cycles {
        return None;
    }
    // An empty table is how a world does without the inherited calendar.
    let drops_calendar = inherited.is_some() && keys.given_in(&calendar_key).next().is_none();
    let inherited = without_events(inherited);
    let calendar = match has_calendar {
        true if drops_calendar => None,
        true => calendar::read(keys, &calendar_key).map(Arc::new),
        false => inherited.calendar,
    };
    let cycles = if has_cycles { cycles::read(keys, &cycles_key).into() } else { inherited.cycles };
    Some(Almanac::new(calendar, cycles))
}

fn without_events(inherited: Option<&Inherited>) -> Almanac {
    match inherited.and_then(|inherited| inherited.settings.almanac.as_ref()) {
        Some(almanac) => Almanac::new(almanac.calendar.clone(), almanac.cycles.clone()),
        None => Almanac::default(),
    }
}
