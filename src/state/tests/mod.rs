//! The state's rules, on simulated time.

mod commands;
mod first_release;
mod formats;
mod merging;
mod restarts;
mod simulation;

use std::sync::Arc;

use proptest::prelude::*;

use super::{Command, Settings};
use crate::clock::{Span, TimeOfDay, TimeScale, UnixTime, WorldSettings};

/// 00:00 of a game day under the default settings.
const MIDNIGHT: UnixTime = UnixTime::from_seconds(1_700_006_400);

fn settings(worlds: &[&str], settings: WorldSettings) -> Arc<Settings> {
    let worlds = worlds.iter().map(|&name| (name.to_owned(), settings.clone())).collect();
    Arc::new(Settings { worlds, ..Settings::default() })
}

fn set(hour: u16, over_seconds: i64) -> Command {
    Command::Set { time: TimeOfDay::hm(hour, 0), transition: Span::seconds(over_seconds) }
}

fn speed(rate: f64) -> Command {
    Command::Speed(TimeScale::new(rate).unwrap())
}

fn millis(range: std::ops::Range<i64>) -> impl Strategy<Value = Span> {
    range.prop_map(Span::millis)
}

fn any_command() -> impl Strategy<Value = Command> {
    prop_oneof![
        (0..24_u16, 0..3_i64).prop_map(|(hour, over)| set(hour, over * 7)),
        (0.001..10_000.0).prop_map(speed),
        prop::sample::select(vec![Command::Pause, Command::Resume, Command::Reset]),
    ]
}

/// How far a report is from the time shown: within what is slewed, or anywhere up to a step.
fn any_lead() -> impl Strategy<Value = Span> {
    prop_oneof![millis(-2_000..2_000), millis(-90_000..90_000)]
}
