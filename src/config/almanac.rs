//! A world's calendar, cycles and events. Each of the three that it has replaces the inherited one whole.

use std::sync::Arc;

use super::conditions::Fitting;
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
    // Without the names of an invalid calendar or cycle, events would only add errors that mislead.
    let lacks_names = keys.error_count() > errors_before;

    let events_key = format!("{table}.events");
    let own_events = keys.take_table(&events_key).then(|| events::read(keys, &events_key));
    let written = own_events.as_deref().or(inherited.map(|inherited| inherited.events)).unwrap_or_default();
    let mut fitting = Fitting { keys, heir: own_events.is_none().then_some(table) };

    let inherited_almanac = inherited.and_then(|inherited| inherited.settings.almanac.as_deref());
    let inherits_all = own_almanac.is_none() && own_events.is_none();
    let almanac = if inherits_all {
        inherited_almanac.cloned()
    } else {
        let bare = own_almanac.unwrap_or_else(|| without_events(inherited_almanac));
        if lacks_names { Some(bare) } else { fitting.add_events(bare.clone(), written).or(Some(bare)) }
    };
    let is_checked = inherits_all && inherited.is_some_and(|inherited| inherited.settings.daylight == *daylight);
    if let Some(almanac) = almanac.as_ref().filter(|_| !is_checked) {
        fitting.reject_impossible(almanac, daylight, written);
    }
    (almanac.filter(|almanac| !almanac.is_empty()).map(Arc::new), own_events.unwrap_or_default())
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
    let inherited = without_events(inherited.and_then(|inherited| inherited.settings.almanac.as_deref()));
    let calendar = match has_calendar {
        true if drops_calendar => None,
        true => calendar::read(keys, &calendar_key).map(Arc::new),
        false => inherited.calendar,
    };
    let cycles = if has_cycles { cycles::read(keys, &cycles_key).into() } else { inherited.cycles };
    Some(Almanac::new(calendar, cycles))
}

fn without_events(almanac: Option<&Almanac>) -> Almanac {
    match almanac {
        Some(almanac) => Almanac::new(almanac.calendar.clone(), almanac.cycles.clone()),
        None => Almanac::new(None, Arc::default()),
    }
}
