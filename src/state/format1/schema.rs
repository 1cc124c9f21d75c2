//! Format 1, exactly as it was written. Never change these types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A duration, or a time since 1970 or since game day 0.
pub type Nanos = i128;
/// Game seconds and real seconds.
pub type Fraction = (i128, i128);
/// Such as "03:30".
pub type HourAndMinute = String;

/// `state.json`.
#[derive(Serialize, Deserialize)]
pub struct File {
    pub cluster: Option<String>,
    pub sync: Sync,
    pub worlds: Worlds,
}

/// Also the bucket's key `sync`.
#[derive(Serialize, Deserialize)]
pub struct Sync {
    pub change_id: u64,
    pub serial: u64,
    pub change_time: Nanos,
    pub checkpoint: Checkpoint,
}

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    pub step_id: u64,
    pub bias_minutes: i32,
    pub reported: Option<Reported>,
}

#[derive(Serialize, Deserialize)]
pub struct Reported {
    pub reference_time: Nanos,
    pub server_time: Nanos,
    pub correction: Nanos,
    pub doubt: Doubt,
    pub last_report_time: Option<Nanos>,
}

#[derive(Serialize, Deserialize)]
pub struct Doubt {
    pub weight: u32,
    pub least_shortfall: Option<Nanos>,
}

/// Also the bucket's key `worlds`.
#[derive(Serialize, Deserialize)]
pub struct Worlds {
    pub serial: u64,
    pub states: BTreeMap<String, WorldState>,
}

#[derive(Serialize, Deserialize)]
pub struct WorldState {
    pub formula: Formula,
    pub jump_salt: u64,
    pub r#override: Option<Override>,
}

#[derive(Serialize, Deserialize)]
pub struct Formula {
    pub time_scale: Fraction,
    pub timezone_bias: Option<i32>,
    pub game_offset: Nanos,
    pub frozen_at: Option<HourAndMinute>,
}

#[derive(Serialize, Deserialize)]
pub struct Override {
    pub local_time: Nanos,
    pub game_time: Nanos,
    pub time_scale: Fraction,
    pub paused: bool,
    pub transition: Option<Transition>,
}

#[derive(Serialize, Deserialize)]
pub struct Transition {
    pub duration: Nanos,
    pub time_scale: Fraction,
    pub epoch: u64,
}
