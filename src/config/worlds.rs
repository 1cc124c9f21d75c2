//! `[clock]` and `[worlds.*]`.

use std::collections::{BTreeMap, BTreeSet};

use super::almanac::{self, Inherited};
use super::events::WrittenEvent;
use super::keys::Keys;
use super::layers::world_name;
use super::{daylight, formula};
use crate::clock::{DEFAULT_WORLD, Origin, UnixTime, WorldSettings};

const DEFAULT_TABLE: &str = "clock";
const MAX_NAME_CHARS: usize = 64;
const MAX_WORLDS_IN_A_WARNING: usize = 5;

pub fn read(keys: &mut Keys) -> BTreeMap<String, WorldSettings> {
    let (default, events) = world(keys, DEFAULT_TABLE, None);
    let inherited = Inherited { settings: &default, events: &events };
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
        let (settings, _) = world(keys, &table, Some(&inherited));
        worlds.insert(name, settings);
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

/// Also returns the events that its table has.
fn world(keys: &mut Keys, table: &str, inherited: Option<&Inherited>) -> (WorldSettings, Vec<WrittenEvent>) {
    let defaults = WorldSettings::default();
    let inherited_settings = inherited.map_or(&defaults, |inherited| inherited.settings);
    let formula = formula::read(keys, table, &inherited_settings.formula);
    let daylight = daylight::read(keys, table).or(inherited_settings.daylight);
    let (almanac, events) = almanac::read(keys, table, &daylight, inherited);
    let world = WorldSettings { formula, daylight, almanac };
    reject_overlaps(keys, table, &world);
    (world, events)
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
