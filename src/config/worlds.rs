//! `[clock]` and `[worlds.*]`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::keys::Keys;
use super::layers::world_name;
use super::{calendar, cycles, daylight, formula};
use crate::clock::{Almanac, DEFAULT_WORLD, Origin, UnixTime, WorldSettings};

const DEFAULT_TABLE: &str = "clock";
const MAX_NAME_CHARS: usize = 64;
const MAX_WORLDS_IN_A_WARNING: usize = 5;

pub fn read(keys: &mut Keys) -> BTreeMap<String, WorldSettings> {
    let default = world(keys, DEFAULT_TABLE, &WorldSettings::default());
    let names: BTreeSet<String> = keys.given_keys().filter_map(world_name).map(str::to_owned).collect();
    let mut worlds = BTreeMap::from([(DEFAULT_WORLD.to_owned(), default.clone())]);
    for name in names {
        let table = format!("worlds.{name}");
        let has_valid_chars = name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        if name == DEFAULT_WORLD {
            keys.reject_without_value(&table, "that world's table is [clock]");
        } else if !has_valid_chars || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            keys.reject_without_value(
                &table,
                format_args!("want a name of up to {MAX_NAME_CHARS} letters, digits, - and _"),
            );
        }
        worlds.insert(name, world(keys, &table, &default));
    }
    warn_of_biases_that_cancel(keys, &worlds);
    worlds
}

/// At scale 6 a game day takes four hours, so zones that are four hours apart show the same time of day.
fn warn_of_biases_that_cancel(keys: &mut Keys, worlds: &BTreeMap<String, WorldSettings>) {
    let mut by_time_of_day = BTreeMap::<_, BTreeMap<i32, &str>>::new();
    for (name, WorldSettings { formula, .. }) in worlds {
        let (Origin::Bias(bias), None) = (formula.origin, formula.frozen_at) else { continue };
        if formula.rate.pace().is_some() {
            continue;
        }
        let time_of_day = formula.leg(bias).game_at(UnixTime(0)).since_midnight();
        let by_bias = by_time_of_day.entry((formula.rate.mean().terms(), time_of_day)).or_default();
        by_bias.entry(bias.minutes()).or_insert(name);
    }
    for by_bias in by_time_of_day.into_values().filter(|by_bias| by_bias.len() > 1) {
        let names = by_bias.into_values().take(MAX_WORLDS_IN_A_WARNING).collect::<Vec<_>>().join(", ");
        keys.warn(
            "worlds",
            format_args!(
                "{names} show the same time of day, since their timezone_bias differs by whole game days; \
                 game_offset separates them"
            ),
        );
    }
}

fn world(keys: &mut Keys, table: &str, inherited: &WorldSettings) -> WorldSettings {
    let world = WorldSettings {
        formula: formula::read(keys, table, &inherited.formula),
        daylight: daylight::read(keys, table).or(inherited.daylight),
        almanac: almanac(keys, table, inherited.almanac.as_ref()),
    };
    reject_overlaps(keys, table, &world);
    world
}

/// A world's own calendar replaces the inherited one whole, and so do its cycles.
fn almanac(keys: &mut Keys, table: &str, inherited: Option<&Arc<Almanac>>) -> Option<Arc<Almanac>> {
    let calendar_key = format!("{table}.calendar");
    let cycles_key = format!("{table}.cycles");
    let has_calendar = keys.take_table(&calendar_key);
    let has_cycles = keys.take_table(&cycles_key);
    if !has_calendar && !has_cycles {
        return inherited.cloned();
    }
    // An empty table is how a world does without the inherited calendar.
    let drops_calendar = table != DEFAULT_TABLE && keys.given_in(&calendar_key).next().is_none();
    let calendar = match has_calendar {
        true if drops_calendar => None,
        true => calendar::read(keys, &calendar_key).map(Arc::new),
        false => inherited.and_then(|almanac| almanac.calendar.clone()),
    };
    let cycles = match inherited {
        Some(almanac) if !has_cycles => almanac.cycles.clone(),
        _ => cycles::read(keys, &cycles_key).into(),
    };
    (calendar.is_some() || !cycles.is_empty()).then(|| Arc::new(Almanac::new(calendar, cycles)))
}

/// An overlap of dawn and dusk that is only inherited has been reported for `[clock]` already.
fn reject_overlaps(keys: &mut Keys, table: &str, world: &WorldSettings) {
    let worlds_key = daylight::dawn_or_dusk_key(keys, table);
    if let Some(wanted) = daylight::overlap(world.daylight) {
        if let Some(key) = &worlds_key {
            keys.reject(key, wanted);
        }
        return;
    }
    let calendar = world.almanac.as_ref().and_then(|almanac| almanac.calendar.as_ref());
    for (number, season) in (1..).zip(calendar.iter().flat_map(|calendar| &calendar.rules.seasons)) {
        let Some(wanted) = daylight::overlap(season.daylight.or(world.daylight)) else { continue };
        let seasons_key = daylight::dawn_or_dusk_key(keys, &format!("{table}.calendar.seasons[{number}]"));
        if let Some(key) = seasons_key.as_ref().or(worlds_key.as_ref()) {
            keys.reject(key, format_args!("dawn passes dusk in the season {:?}; {wanted}", season.name));
        }
    }
}
