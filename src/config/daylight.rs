//! The keys of a world or a season that say when the light changes.

use super::keys::Keys;
use super::layers::RawValue;
use super::spelling::parse_time_of_day;
use super::values;
use crate::clock::{Daylight, PartialDaylight, TimeOfDay};

pub fn read(keys: &mut Keys, table: &str) -> PartialDaylight {
    let key = |name| format!("{table}.{name}");
    PartialDaylight {
        dawn: keys.get(&key("dawn"), time_range),
        dusk: keys.get(&key("dusk"), time_range),
        sunrise: keys.get(&key("sunrise"), sunrise),
        sunset: keys.get(&key("sunset"), sunset),
    }
}

/// What is wanted, if dawn runs into dusk.
pub fn overlap(daylight: Daylight) -> Option<String> {
    let [_, dawn_end] = daylight.dawn;
    let [dusk_start, _] = daylight.dusk;
    (dawn_end >= dusk_start).then(|| format!("want dawn to end ({dawn_end}) before dusk starts ({dusk_start})"))
}

/// The key in `table` to blame for an overlap, if it has one.
pub fn dawn_or_dusk_key(keys: &Keys, table: &str) -> Option<String> {
    ["dawn", "dusk"].map(|name| format!("{table}.{name}")).into_iter().find(|key| keys.layer(key).is_some())
}

/// Two times in a list, or text such as `03:00-07:00`.
pub fn start_and_end(raw: &RawValue) -> Result<[TimeOfDay; 2], String> {
    let items = values::list(raw).unwrap_or_default();
    let times: Vec<&str> = items.iter().flat_map(|item| item.split(['-', '–'])).collect();
    let [start, end] = times[..] else {
        return Err(r#"want a start and an end, such as ["03:00", "07:00"]"#.into());
    };
    Ok([parse_time_of_day(start)?, parse_time_of_day(end)?])
}

fn time_range(raw: &RawValue) -> Result<[TimeOfDay; 2], String> {
    let [start, end] = start_and_end(raw)?;
    let end = as_end_of_day(end);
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
