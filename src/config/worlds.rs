//! `[clock]` and `[worlds.*]`.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::keys::Keys;
use super::layers::{Given, world_name};
use super::values;
use crate::clock::{Bias, DEFAULT_WORLD, Daylight, Formula, TimeOfDay, TimeScale, WorldSettings};

const MAX_NAME_CHARS: usize = 64;

pub fn read(keys: &mut Keys) -> BTreeMap<String, WorldSettings> {
    let default = world(keys, "clock", &WorldSettings::default());
    let names: BTreeSet<String> = keys.given().filter_map(world_name).map(str::to_owned).collect();
    let mut worlds = BTreeMap::from([(DEFAULT_WORLD.to_owned(), default)]);
    for name in names {
        let table = format!("worlds.{name}");
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        if name == DEFAULT_WORLD {
            keys.refuse_unshown(&table, "that world's table is [clock]");
        } else if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            keys.refuse_unshown(&table, format_args!("want a name of up to {MAX_NAME_CHARS} letters, digits, - and _"));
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
        game_offset: (keys.get(&key("game_offset"), values::span("-1000000d", "1000000d")))
            .unwrap_or(inherited.formula.game_offset),
        frozen_at: keys.get(&key("frozen_at"), values::time_of_day),
    };
    let daylight = Daylight {
        dawn: keys.get(&key("dawn"), stretch).unwrap_or(inherited.daylight.dawn),
        dusk: keys.get(&key("dusk"), stretch).unwrap_or(inherited.daylight.dusk),
        sunrise: keys.get(&key("sunrise"), beside_noon(Ordering::Less)).unwrap_or(inherited.daylight.sunrise),
        sunset: keys.get(&key("sunset"), beside_noon(Ordering::Greater)).unwrap_or(inherited.daylight.sunset),
    };
    let ([_, dawn_end], [dusk_start, _]) = (daylight.dawn, daylight.dusk);
    if dawn_end >= dusk_start
        && let Some(culprit) = [key("dawn"), key("dusk")].iter().find(|key| keys.layer(key).is_some())
    {
        keys.refuse(culprit, format_args!("want dawn to end ({dawn_end}) before dusk starts ({dusk_start})"));
    }
    WorldSettings { formula, daylight }
}

/// `time_scale` and `day_length` are one setting, so the later layer's replaces both.
fn time_scale(keys: &mut Keys, table: &str) -> Option<TimeScale> {
    let (scale_key, length_key) = (format!("{table}.time_scale"), format!("{table}.day_length"));
    let by_scale = keys.get(&scale_key, |given| {
        TimeScale::new(values::number(given).unwrap_or(f64::NAN)).map_err(|why| format!("{why}, as a plain number"))
    });
    let by_length = keys.get(&length_key, |given| {
        let length = values::parse_span(values::text(given).unwrap_or_default())?;
        TimeScale::with_day_length(length).ok_or_else(|| "want 8.64s to 1000d".to_owned())
    });
    let (scale_layer, length_layer) = (keys.layer(&scale_key), keys.layer(&length_key));
    if scale_layer.is_some() && scale_layer == length_layer {
        keys.refuse(&length_key, format_args!("{scale_key} is the same setting; want one of the two"));
    }
    if scale_layer > length_layer { by_scale } else { by_length }
}

fn bias(given: &Given) -> Result<Bias, String> {
    let minutes = values::integer(given).ok_or("want a whole number of minutes west of UTC; UTC+8 is -480")?;
    Bias::new(minutes).map_err(|why| why.to_string())
}

fn stretch(given: &Given) -> Result<[TimeOfDay; 2], String> {
    let Ok([start, end]) = <[&str; 2]>::try_from(values::list(given).unwrap_or_default()) else {
        return Err(r#"want a start and an end, such as ["03:00", "07:00"]"#.into());
    };
    let [start, end] = [start.parse()?, end.parse()?];
    (start < end).then_some([start, end]).ok_or_else(|| "want the start before the end, not across midnight".into())
}

fn beside_noon(side: Ordering) -> impl Fn(&Given) -> Result<TimeOfDay, String> {
    move |given| match values::time_of_day(given)? {
        time if time.cmp(&TimeOfDay::NOON) == side => Ok(time),
        _ => Err(format!("want a time {} noon", if side.is_lt() { "before" } else { "after" })),
    }
}
