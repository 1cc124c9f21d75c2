//! A world's `events`, as they are written. `conditions` finds their names in the world's calendar and cycles.

use std::collections::BTreeSet;

use super::keys::Keys;
use super::layers::RawValue;
use super::{daylight, names, values};
use crate::clock::{Almanac, Calendar, MAX_NAMES_IN_A_LIST, Window};

const EVENT_KEYS: [&str; 7] = ["time", "period", "weekdays", "months", "seasons", "days", "cycles"];

pub struct WrittenEvent {
    pub name: String,
    /// The key of its table.
    pub table: String,
    pub window: Window,
    pub weekdays: Vec<String>,
    pub months: Vec<String>,
    pub seasons: Vec<String>,
    /// From 1.
    pub days: Vec<u32>,
    /// Each cycle's name, with those of its phases.
    pub cycles: Vec<(String, Vec<String>)>,
}

/// In order of name. Invalid ones are left out.
pub fn read(keys: &mut Keys, table: &str) -> Vec<WrittenEvent> {
    let names: BTreeSet<String> = keys.given_in(table).map(|key| event_name(keys, key, table.len() + 1)).collect();
    let count = names.len();
    let mut events: Vec<_> =
        names.into_iter().filter_map(|name| event(keys, format!("{table}.{name}"), name)).collect();
    if count > Almanac::MAX_EVENTS {
        keys.reject_without_value(table, format_args!("it has {count} events; want at most {}", Almanac::MAX_EVENTS));
        events.clear();
    }
    events
}

/// A name may have dots, so the event's own key is taken off its end. The name begins at the byte `start` of `key`.
fn event_name(keys: &Keys, key: &str, start: usize) -> String {
    let name_and_key = &key[start..];
    let name = match name_and_key.split_once(".cycles.").or_else(|| name_and_key.rsplit_once('.')) {
        // An empty table is an event that has no keys.
        Some((_, last)) if keys.is_table(key) && !EVENT_KEYS.contains(&last) => name_and_key,
        Some((name, _)) => name,
        None => name_and_key,
    };
    name.to_owned()
}

fn event(keys: &mut Keys, table: String, name: String) -> Option<WrittenEvent> {
    let errors_before = keys.error_count();
    keys.require_table(&table, r#"{ period = "night" }"#)?;
    let key = |name| format!("{table}.{name}");
    if let Err(why) = names::check(&name) {
        keys.reject_without_value(&table, why);
    }
    let times = keys.get(&key("time"), times);
    let period =
        keys.get(&key("period"), |raw| values::unquoted(raw).parse().map(Window::Period).map_err(String::from));
    let day = |keys: &mut Keys, item: &str| keys.get(item, values::integer(1..=Calendar::MAX_DAYS_IN_A_MONTH));
    let event = WrittenEvent {
        name,
        window: keys.one_of([(key("time"), times), (key("period"), period)]).unwrap_or(Window::WHOLE_DAY),
        weekdays: name_list(keys, &key("weekdays"), "weekdays"),
        months: name_list(keys, &key("months"), "months"),
        seasons: name_list(keys, &key("seasons"), "seasons"),
        days: keys.list(&key("days"), 1..=MAX_NAMES_IN_A_LIST, "days", day).unwrap_or_default(),
        cycles: cycles(keys, &key("cycles")),
        table,
    };
    (keys.error_count() == errors_before).then_some(event)
}

fn times(raw: &RawValue) -> Result<Window, String> {
    let [start, end] = daylight::start_and_end(raw)?;
    Ok(Window::Times { start, end })
}

/// An empty list could mean any day or none, so it is refused.
fn name_list(keys: &mut Keys, key: &str, plural: &str) -> Vec<String> {
    keys.list(key, 1..=MAX_NAMES_IN_A_LIST, plural, |keys, item| keys.get(item, names::read)).unwrap_or_default()
}

fn cycles(keys: &mut Keys, table: &str) -> Vec<(String, Vec<String>)> {
    if keys.require_table(table, r#"{ moon = ["full moon"] }"#).is_none() || !keys.take_table(table) {
        return Vec::new();
    }
    let cycle_keys = Vec::from_iter(keys.given_in(table).cloned());
    cycle_keys.iter().map(|key| (key[table.len() + 1..].to_owned(), name_list(keys, key, "phases"))).collect()
}
