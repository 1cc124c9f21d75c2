//! `[clock]` and `[worlds.*]`: each world's formula and daylight, and what it inherits from `[clock]`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::calendar::{CalendarTable, CycleTable};
use super::events::{EventNames, EventResolver, Verdicts, WrittenEvents, read_events};
use super::spelling::{parse_bias_minutes, parse_rate, parse_span, parse_time, parse_time_of_day};
use super::tree::Node;
use super::values::{
    ChosenName, DAY, List, MAX_NAME_CHARS, SpanMillis, TablesByName, game_time, parsed, start_and_end, time_of_day,
};
use super::weather::{RegionNames, WrittenRegion, follow_seasons, read_regions, resolve_regions};
use crate::clock::{
    Bias, DEFAULT_WORLD, Daylight, Formula, Origin, Pace, Rate, Span, Stretch, TimeOfDay, TimeScale, UnixTime,
};
use crate::format::write_span;
use crate::rules::{Almanac, ClockText, PartialDaylight, Schedule, WorldSettings};

const DAY_LENGTHS: &str = "8.64s to 1000d";
const MAX_WORLDS_IN_A_WARNING: usize = 5;

/// Builds the default world from `clock`, and reads and builds each world in `names`.
pub fn build_all(
    root: &Node,
    clock: WorldTable,
    names: impl Iterator<Item = WorldName>,
) -> BTreeMap<String, WorldSettings> {
    let clock_table = root.get("clock");
    let no_parent = Inheritable { settings: WorldSettings::default(), regions: Vec::new(), events: Vec::new() };
    let mut verdicts = Verdicts::new();
    let default = clock.build(DEFAULT_WORLD, &clock_table, &no_parent, &clock_table, &mut verdicts);

    let tables = root.get("worlds");
    let mut worlds = BTreeMap::from([(DEFAULT_WORLD.to_owned(), default.settings.clone())]);
    for WorldName(name) in names {
        let table = tables.get(&name);
        if let Some(world) = table.read::<WorldTable>() {
            let world = world.build(&name, &table, &default, &clock_table, &mut verdicts);
            worlds.insert(name, world.settings);
        }
    }
    warn_of_biases_that_cancel(&tables, &worlds);
    worlds
}

/// The keys of a world. One that is left out is inherited, apart from `frozen_at`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorldTable {
    #[serde(deserialize_with = "time_scale")]
    time_scale: Option<Rate>,
    #[serde(deserialize_with = "day_length")]
    day_length: Option<Rate>,
    #[serde(deserialize_with = "pace")]
    pace: Option<Rate>,
    #[serde(deserialize_with = "timezone_bias")]
    timezone_bias: Option<Origin>,
    #[serde(deserialize_with = "epoch")]
    epoch: Option<Origin>,
    #[serde(deserialize_with = "game_time")]
    game_offset: Option<Span>,
    #[serde(deserialize_with = "time_of_day")]
    frozen_at: Option<TimeOfDay>,
    keep_time: Option<bool>,
    #[serde(deserialize_with = "clock_text")]
    text: Option<ClockText>,
    dawn: Option<Twilight>,
    dusk: Option<Twilight>,
    #[serde(deserialize_with = "sunrise")]
    sunrise: Option<TimeOfDay>,
    #[serde(deserialize_with = "sunset")]
    sunset: Option<TimeOfDay>,
    /// This and the next three each replace the inherited one whole.
    calendar: Option<CalendarTable>,
    cycles: Option<TablesByName<CycleTable, { Almanac::MAX_CYCLES }>>,
    weather: Option<RegionNames>,
    events: Option<EventNames>,
}

/// A world, as others inherit from it.
struct Inheritable {
    settings: WorldSettings,
    /// An heir with a calendar of its own finds the seasons in these anew.
    regions: Vec<WrittenRegion>,
    /// An heir with a calendar, cycles or weather of its own finds the names in these anew.
    events: WrittenEvents,
}

impl WorldTable {
    fn build(
        self,
        name: &str,
        table: &Node,
        parent: &Inheritable,
        parent_table: &Node,
        verdicts: &mut Verdicts,
    ) -> Inheritable {
        let inherited = &parent.settings;
        let rates = [("time_scale", self.time_scale), ("day_length", self.day_length), ("pace", self.pace)];
        let origins = [("timezone_bias", self.timezone_bias), ("epoch", self.epoch)];
        let formula = Formula {
            rate: table.one_of(rates).unwrap_or_else(|| inherited.formula.rate.clone()),
            origin: table.one_of(origins).unwrap_or(inherited.formula.origin),
            game_offset: self.game_offset.unwrap_or(inherited.formula.game_offset),
            frozen_at: self.frozen_at,
        };
        let [dawn, dusk] = [self.dawn, self.dusk].map(|twilight| Some(twilight?.0));
        let daylight =
            PartialDaylight { dawn, dusk, sunrise: self.sunrise, sunset: self.sunset }.or(inherited.daylight);

        let own_tables = ["calendar", "cycles", "weather", "events"].map(|key| table.get(key));
        let [calendar_table, cycle_tables, region_tables, event_tables] = &own_tables;
        let mut almanac = inherited.almanac.as_deref().cloned().unwrap_or_default();
        let inherited_regions = almanac.regions.clone();
        if let Some(calendar) = self.calendar {
            // An empty table is how a world does without the inherited calendar.
            let is_dropped = calendar_table.is_empty_table() && table.key != parent_table.key;
            let calendar = if is_dropped { None } else { calendar.build(calendar_table) };
            almanac = Almanac::new(calendar.map(Arc::new), almanac.cycles);
        }
        if let Some(TablesByName(cycles)) = self.cycles {
            let cycles =
                cycles.into_iter().filter_map(|(ChosenName(name), cycle)| cycle.build(&cycle_tables.get(&name), name));
            almanac = Almanac::new(almanac.calendar, cycles.collect());
        }

        let written_regions = self.weather.map(|names| read_regions(names, region_tables)).unwrap_or_default();
        let (calendar, parents_regions) = (almanac.calendar.as_deref(), parent_table.get("weather"));
        let regions = if calendar_table.has_errors() {
            None
        } else if region_tables.is_given() {
            resolve_regions(&written_regions, calendar, region_tables, None)
        } else if parents_regions.has_errors() {
            None
        } else if calendar_table.is_given() && follow_seasons(&parent.regions) {
            resolve_regions(&parent.regions, calendar, &parents_regions, Some(table))
        } else {
            Some(inherited_regions)
        };

        let events = self.events.map(|names| read_events(names, event_tables)).unwrap_or_default();
        let parents_tables = parent_table.get("events");
        let resolver = if event_tables.is_given() {
            EventResolver { events: &events, tables: event_tables, heir: None }
        } else {
            EventResolver { events: &parent.events, tables: &parents_tables, heir: Some(table) }
        };
        match regions.filter(|_| !cycle_tables.has_errors()) {
            // Without the names of an invalid calendar, cycle or region, the events would only add errors that mislead.
            None => {}
            Some(regions) if own_tables.iter().any(Node::is_given) => {
                almanac =
                    resolver.with_events(Almanac::new(almanac.calendar, almanac.cycles).with_regions(regions, name));
                resolver.reject_impossible(Schedule::new(&almanac, &daylight));
            }
            Some(regions) => {
                almanac = almanac.with_regions(regions, name);
                resolver.reject_newly_impossible(Schedule::new(&almanac, &daylight), &inherited.daylight, verdicts);
            }
        }

        let is_mirror = self.keep_time.map_or(inherited.is_mirror, |keep_time| !keep_time);
        let almanac = (!almanac.is_empty()).then(|| Arc::new(almanac));
        let settings =
            WorldSettings { formula, is_mirror, text: self.text.unwrap_or(inherited.text), daylight, almanac };
        reject_dawn_in_dusk(table, &settings);
        Inheritable { settings, regions: written_regions, events }
    }
}

/// Only a key of this world is blamed, because an overlap that is inherited has been reported for `[clock]`.
fn reject_dawn_in_dusk(table: &Node, world: &WorldSettings) {
    let overlap = |Daylight { dawn: [_, dawn_end], dusk: [dusk_start, _], .. }| {
        (dawn_end >= dusk_start).then(|| format!("want dawn to end ({dawn_end}) before dusk starts ({dusk_start})"))
    };
    let blame = |tables: &[&Node], why: String| {
        let mut keys = tables.iter().flat_map(|table| ["dawn", "dusk", "sunrise", "sunset"].map(|key| table.get(key)));
        if let Some(key) = keys.find(Node::is_given) {
            key.reject(why);
        }
    };
    if let Some(wanted) = overlap(world.daylight) {
        return blame(&[table], wanted);
    }
    for (index, season) in world.calendar().iter().flat_map(|calendar| &calendar.rules.seasons).enumerate() {
        if let Some(wanted) = overlap(season.daylight.or(world.daylight)) {
            let why = format!("dawn passes dusk in the season {:?}; {wanted}", season.name);
            blame(&[&table.get("calendar").get("seasons").item(index), table], why);
        }
    }
}

/// At scale 6 a game day takes four hours, so zones that are four hours apart show the same time of day.
fn warn_of_biases_that_cancel(tables: &Node, worlds: &BTreeMap<String, WorldSettings>) {
    let mut by_time_of_day = BTreeMap::<_, BTreeMap<i32, &str>>::new();
    for (name, WorldSettings { formula, .. }) in worlds {
        let (Origin::Bias(bias), None, None) = (formula.origin, formula.frozen_at, formula.rate.pace()) else {
            continue;
        };
        let time_of_day = formula.leg(bias).game_at(UnixTime(0)).since_midnight();
        let by_bias = by_time_of_day.entry((formula.rate.mean().terms(), time_of_day)).or_default();
        by_bias.entry(bias.minutes()).or_insert(name);
    }
    for by_bias in by_time_of_day.into_values().filter(|by_bias| by_bias.len() > 1) {
        let names = by_bias.into_values().take(MAX_WORLDS_IN_A_WARNING).collect::<Vec<_>>().join(", ");
        tables.warn(format_args!(
            "{names} show the same time of day, since their timezone_bias differs by whole game days; \
             game_offset separates them"
        ));
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct WorldName(String);

impl TryFrom<String> for WorldName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == DEFAULT_WORLD {
            return Err("that world's table is [clock]".into());
        }
        check_world_name(&name).map(|()| Self(name))
    }
}

pub fn check_world_name(name: &str) -> Result<(), String> {
    let has_valid_chars = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if !has_valid_chars || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(format!("want a name of up to {MAX_NAME_CHARS} letters, digits, - and _"));
    }
    Ok(())
}

fn time_scale<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Rate>, D::Error> {
    parsed(value, |text| TimeScale::new(parse_rate(text)?).map(Rate::Steady).map_err(|why| why.to_string()))
}

fn day_length<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Rate>, D::Error> {
    parsed(value, |text| {
        TimeScale::with_day_length(parse_span(text)?).map(Rate::Steady).ok_or_else(|| format!("want {DAY_LENGTHS}"))
    })
}

#[derive(Deserialize)]
#[serde(expecting = r#"a table, such as { from = "06:00", lasts = "20m" }"#)]
struct StretchTable {
    #[serde(deserialize_with = "time_of_day")]
    from: TimeOfDay,
    /// In real time.
    #[serde(with = "SpanMillis::<1, { 1_000 * DAY }>")]
    lasts: Span,
}

fn pace<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Rate>, D::Error> {
    let List(tables) = List::<StretchTable, 1, { Pace::MAX_STRETCHES }>::deserialize(value)?;
    let mut stretches = Vec::from_iter(tables.iter().map(|table| Stretch { start: table.from, lasts: table.lasts }));
    stretches.sort_by_key(|stretch| stretch.start);
    if let Some([first, _]) = stretches.array_windows().find(|[first, second]| first.start == second.start) {
        return Err(D::Error::custom(format!("two stretches are from {}; want each time once", first.start)));
    }
    let total = stretches.iter().map(|stretch| stretch.lasts).sum();
    let Some(pace) = TimeScale::with_day_length(total).and_then(|_| Pace::new(stretches)) else {
        return Err(D::Error::custom(format!("the day lasts {} in all; want {DAY_LENGTHS}", write_span(total))));
    };
    Ok(Some(pace.without_needless_starts().map_or(Rate::Steady(pace.mean()), Rate::Paced)))
}

fn timezone_bias<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Origin>, D::Error> {
    parsed(value, |text| Bias::new(parse_bias_minutes(text)?).map(Origin::Bias).map_err(|why| why.to_string()))
}

fn epoch<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Origin>, D::Error> {
    parsed(value, |text| match parse_time(text)? {
        epoch if UnixTime::RANGE.contains(&epoch) => Ok(Origin::Epoch(epoch)),
        _ => Err("want a time in the years 1 to 9999".to_owned()),
    })
}

fn clock_text<'de, D: Deserializer<'de>>(value: D) -> Result<Option<ClockText>, D::Error> {
    parsed(value, |text| match text.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
        "time" => Ok(ClockText::Time),
        "double-hour" => Ok(ClockText::DoubleHour),
        _ => Err(r#"want "time" or "double-hour"; a template of your own goes in a locale's file, as clock-time"#),
    })
}

/// The start and the end of dawn or of dusk.
pub struct Twilight(pub [TimeOfDay; 2]);

impl<'de> Deserialize<'de> for Twilight {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        let [start, end] = start_and_end(value)?;
        let end = as_end_of_day(end);
        if start >= end {
            return Err(D::Error::custom("want the start before the end, not across midnight"));
        }
        Ok(Self([start, end]))
    }
}

pub fn sunrise<'de, D: Deserializer<'de>>(value: D) -> Result<Option<TimeOfDay>, D::Error> {
    parsed(value, |text| match parse_time_of_day(text)? {
        time if time < TimeOfDay::NOON => Ok(time),
        _ => Err("want a time before noon".to_owned()),
    })
}

pub fn sunset<'de, D: Deserializer<'de>>(value: D) -> Result<Option<TimeOfDay>, D::Error> {
    parsed(value, |text| match as_end_of_day(parse_time_of_day(text)?) {
        time if time > TimeOfDay::NOON => Ok(time),
        _ => Err("want a time after noon".to_owned()),
    })
}

/// What ends at midnight ends at 23:59, because the times of one day's light are all within that day.
fn as_end_of_day(time: TimeOfDay) -> TimeOfDay {
    if time == TimeOfDay::MIDNIGHT { TimeOfDay::hm(23, 59) } else { time }
}
