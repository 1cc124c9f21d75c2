//! `[clock]` and `[worlds.*]`.

use std::collections::{BTreeMap, BTreeSet};

use super::keys::Keys;
use super::layers::{RawValue, world_name};
use super::spelling::parse_time_of_day;
use super::{formula, values};
use crate::clock::{DEFAULT_WORLD, Daylight, Origin, TimeOfDay, UnixTime, WorldSettings};

const MAX_NAME_CHARS: usize = 64;
const MAX_WORLDS_IN_A_WARNING: usize = 5;

pub fn read(keys: &mut Keys) -> BTreeMap<String, WorldSettings> {
    let default = world(keys, "clock", &WorldSettings::default());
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
    let key = |name| format!("{table}.{name}");
    let formula = formula::read(keys, table, &inherited.formula);
    let daylight = Daylight {
        dawn: keys.get(&key("dawn"), time_range).unwrap_or(inherited.daylight.dawn),
        dusk: keys.get(&key("dusk"), time_range).unwrap_or(inherited.daylight.dusk),
        sunrise: keys.get(&key("sunrise"), sunrise).unwrap_or(inherited.daylight.sunrise),
        sunset: keys.get(&key("sunset"), sunset).unwrap_or(inherited.daylight.sunset),
    };
    let [_, dawn_end] = daylight.dawn;
    let [dusk_start, _] = daylight.dusk;
    // An overlap that is only inherited has been reported for `[clock]` already.
    if dawn_end >= dusk_start
        && let Some(given_key) = [key("dawn"), key("dusk")].iter().find(|key| keys.layer(key).is_some())
    {
        keys.reject(given_key, format_args!("want dawn to end ({dawn_end}) before dusk starts ({dusk_start})"));
    }
    WorldSettings { formula, daylight }
}

/// Two times in a list, or text such as `03:00-07:00`.
fn time_range(raw: &RawValue) -> Result<[TimeOfDay; 2], String> {
    let items = values::list(raw).unwrap_or_default();
    let times: Vec<&str> = items.iter().flat_map(|item| item.split(['-', '–'])).collect();
    let [start, end] = times[..] else {
        return Err(r#"want a start and an end, such as ["03:00", "07:00"]"#.into());
    };
    let start = parse_time_of_day(start)?;
    let end = as_end_of_day(parse_time_of_day(end)?);
    if start >= end {
        return Err("want the start before the end, not across midnight".into());
    }
    Ok([start, end])
}

fn sunrise(raw: &RawValue) -> Result<TimeOfDay, String> {
    let time = values::time_of_day(raw)?;
    if time < TimeOfDay::NOON { Ok(time) } else { Err("want a time before noon".into()) }
}

fn sunset(raw: &RawValue) -> Result<TimeOfDay, String> {
    let time = as_end_of_day(values::time_of_day(raw)?);
    if time > TimeOfDay::NOON { Ok(time) } else { Err("want a time after noon".into()) }
}

/// What ends at midnight ends at 23:59, because the first release's followers cannot take 24:00.
fn as_end_of_day(time: TimeOfDay) -> TimeOfDay {
    if time == TimeOfDay::MIDNIGHT { TimeOfDay::hm(23, 59) } else { time }
}
