//! The state's rules, on simulated time.

mod accuracy;
pub mod commands;
mod created;
mod edits;
pub mod finding;
mod forecasts;
mod formats;
mod history;
mod holds;
mod merging;
mod model;
mod restarts;
pub mod simulation;
mod timebase;
mod weather;

use std::sync::Arc;

use proptest::prelude::*;

use super::{Command, Goal, HoldOrder, Settings, WeatherCommand};
use crate::clock::{Pace, Rate, Span, Stretch, TimeOfDay, TimeScale, UnixTime};
use crate::rules::{Almanac, Odds, Region, Roll, WorldSettings};

/// 00:00 of a game day under the default settings.
pub const MIDNIGHT: UnixTime = UnixTime::from_seconds(1_700_006_400);
const RESET: Command = Command::Reset { transition: Span::ZERO };

fn settings(worlds: &[&str], settings: WorldSettings) -> Arc<Settings> {
    let worlds = worlds.iter().map(|&name| (name.to_owned(), settings.clone())).collect();
    Arc::new(Settings { worlds, max_created_worlds: 9, ..Settings::default() })
}

fn set(hour: u16, over_seconds: i64) -> Command {
    Command::Set { goal: Goal::Time(TimeOfDay::hm(hour, 0)), transition: Span::seconds(over_seconds) }
}

fn speed(rate: f64) -> Command {
    Command::Speed(TimeScale::new(rate).unwrap())
}

/// It starts so many seconds after `MIDNIGHT`, which is also its id, and its transitions take 10 s.
pub fn hold(hour: u16, start: i64, seconds: i64) -> Command {
    Command::Hold(HoldOrder {
        id: start as u64,
        goal: Goal::Time(TimeOfDay::hm(hour, 0)),
        rejoins: true,
        start: Some(MIDNIGHT + Span::seconds(start)),
        duration: Span::seconds(seconds),
        transition: Span::seconds(10),
    })
}

pub fn millis(range: std::ops::Range<i64>) -> impl Strategy<Value = Span> {
    range.prop_map(Span::millis)
}

pub fn any_command() -> impl Strategy<Value = Command> {
    prop_oneof![
        (0..24_u16, 0..3_i64).prop_map(|(hour, over)| set(hour, over * 7)),
        (0.001..10_000.0).prop_map(speed),
        prop::sample::select(vec![Command::Pause, Command::Resume, RESET]),
    ]
}

/// The default settings, with the regions `coast` and `marsh`. A storm comes only by command.
fn with_weather() -> WorldSettings {
    let region = |name: &str, kinds: &[&str]| Region {
        name: name.into(),
        every: Span::HOUR,
        fade: Span::MINUTE,
        roll: Roll::Seeded(None),
        kinds: kinds.iter().map(|&kind| kind.into()).collect(),
        odds: Odds(vec![(0, 1), (1, 1)]),
        seasons: Vec::new(),
    };
    let regions = [region("coast", &["clear", "rain", "storm"]), region("marsh", &["clear", "fog", "rain", "storm"])];
    let almanac = Almanac::default().with_regions(regions.into(), "a");
    WorldSettings { almanac: Some(Arc::new(almanac)), ..WorldSettings::default() }
}

/// An empty name is none.
pub fn weather(region: &str, kind: &str, seconds: i64) -> WeatherCommand {
    let [region, kind] = [region, kind].map(|name| (!name.is_empty()).then(|| name.to_owned()));
    WeatherCommand { duration: Span::seconds(if kind.is_some() { seconds } else { 0 }), region, kind }
}

/// For the regions of `with_weather`.
pub fn any_weather() -> impl Strategy<Value = WeatherCommand> {
    let names =
        [("", "storm"), ("", "fog"), ("", ""), ("coast", "rain"), ("marsh", "rain"), ("marsh", "clear"), ("marsh", "")];
    (prop::sample::select(names.to_vec()), 1..200_i64)
        .prop_map(|((region, kind), seconds)| weather(region, kind, seconds))
}

/// Steady, or with stretches that take from a millisecond to an hour and seldom divide evenly.
pub fn any_rate() -> impl Strategy<Value = Rate> {
    let lasts = prop_oneof![millis(1..3_000), (1_000_000..Span::HOUR.0).prop_map(Span)];
    let stretches = prop::collection::btree_map(0..TimeOfDay::PER_DAY, lasts, 1..=Pace::MAX_STRETCHES);
    let paced = stretches.prop_map(|stretches| {
        let stretches = stretches.into_iter().map(|(minute, lasts)| Stretch { start: TimeOfDay::hm(0, minute), lasts });
        Rate::Paced(Pace::new(stretches.collect()).unwrap())
    });
    prop_oneof![1 => Just(Rate::default()), 2 => paced]
}

/// How far a report is from the time shown: within what is slewed, or anywhere up to a step.
fn any_lead() -> impl Strategy<Value = Span> {
    prop_oneof![millis(-2_000..2_000), millis(-90_000..90_000)]
}
