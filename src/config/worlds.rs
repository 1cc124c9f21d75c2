//! `[clock]` and `[worlds.*]`.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::keys::Keys;
use super::layers::{RawValue, world_name};
use super::values;
use crate::clock::{Bias, DEFAULT_WORLD, Daylight, Formula, TimeOfDay, TimeScale, WorldSettings};

const MAX_NAME_CHARS: usize = 64;

pub fn read(keys: &mut Keys) -> BTreeMap<String, WorldSettings> {
    let default = world(keys, "clock", &WorldSettings::default());
    let names: BTreeSet<String> = keys.given_keys().filter_map(world_name).map(str::to_owned).collect();
    let mut worlds = BTreeMap::from([(DEFAULT_WORLD.to_owned(), default)]);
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
    worlds
}

fn world(keys: &mut Keys, table: &str, inherited: &WorldSettings) -> WorldSettings {
    let key = |name| format!("{table}.{name}");
    let formula = Formula {
        time_scale: time_scale(keys, table).unwrap_or(inherited.formula.time_scale),
        timezone_bias: keys.get(&key("timezone_bias"), bias).or(inherited.formula.timezone_bias),
        game_offset: keys
            .get(&key("game_offset"), values::span("-1000000d", "1000000d"))
            .unwrap_or(inherited.formula.game_offset),
        frozen_at: keys.get(&key("frozen_at"), values::time_of_day),
    };
    let daylight = Daylight {
        dawn: keys.get(&key("dawn"), time_range).unwrap_or(inherited.daylight.dawn),
        dusk: keys.get(&key("dusk"), time_range).unwrap_or(inherited.daylight.dusk),
        sunrise: keys.get(&key("sunrise"), time_on_side_of_noon(Ordering::Less)).unwrap_or(inherited.daylight.sunrise),
        sunset: keys.get(&key("sunset"), time_on_side_of_noon(Ordering::Greater)).unwrap_or(inherited.daylight.sunset),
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

/// `time_scale` and `day_length` are one setting, so the later layer's replaces both.
fn time_scale(keys: &mut Keys, table: &str) -> Option<TimeScale> {
    let scale_key = format!("{table}.time_scale");
    let length_key = format!("{table}.day_length");
    let by_scale = keys.get(&scale_key, |raw| {
        TimeScale::new(values::number(raw).unwrap_or(f64::NAN)).map_err(|why| format!("{why}, as a plain number"))
    });
    let by_length = keys.get(&length_key, |raw| {
        let length = values::any_span(raw)?;
        TimeScale::with_day_length(length).ok_or_else(|| "want 8.64s to 1000d".to_owned())
    });
    let scale_layer = keys.layer(&scale_key);
    let length_layer = keys.layer(&length_key);
    if scale_layer.is_some() && scale_layer == length_layer {
        keys.reject(&length_key, format_args!("{scale_key} is the same setting; want one of the two"));
    }
    if scale_layer > length_layer { by_scale } else { by_length }
}

fn bias(raw: &RawValue) -> Result<Bias, String> {
    let minutes = values::integer(raw).ok_or("want a whole number of minutes west of UTC; UTC+8 is -480")?;
    Bias::new(minutes).map_err(|why| why.to_string())
}

fn time_range(raw: &RawValue) -> Result<[TimeOfDay; 2], String> {
    let items = values::list(raw);
    let Ok([start, end]) = items.as_deref() else {
        return Err(r#"want a start and an end, such as ["03:00", "07:00"]"#.into());
    };
    let start = start.parse()?;
    let end = end.parse()?;
    if start >= end {
        return Err("want the start before the end, not across midnight".into());
    }
    Ok([start, end])
}

fn time_on_side_of_noon(side: Ordering) -> impl Fn(&RawValue) -> Result<TimeOfDay, String> {
    move |raw| match values::time_of_day(raw)? {
        time if time.cmp(&TimeOfDay::NOON) == side => Ok(time),
        _ => Err(format!("want a time {} noon", if side.is_lt() { "before" } else { "after" })),
    }
}
