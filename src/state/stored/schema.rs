//! The stored formats, field for field. What a release has written must stay readable, so a field may be added only
//! with a default, and none may change.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

/// A duration, or a time since 1970 or since game day 0.
pub type Nanos = i128;
/// Game seconds and real seconds.
pub type Fraction = (i128, i128);
/// Such as "03:30".
pub type HourAndMinute = String;

/// `state.json` in format 1.
#[derive(Serialize, Deserialize)]
pub struct FileOfFormat1 {
    pub cluster: Option<String>,
    pub sync: SyncRecord,
    pub worlds: AllWorlds,
}

/// The timebase. It is also the bucket's key `sync`.
#[derive(Serialize, Deserialize)]
pub struct SyncRecord {
    pub change_id: u64,
    pub serial: u64,
    pub change_time: Nanos,
    pub checkpoint: Checkpoint,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stepped_by: String,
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

/// All worlds in format 1. It is also the bucket's key `worlds`.
#[derive(Serialize, Deserialize)]
pub struct AllWorlds {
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

/// `state.json` in format 2.
#[derive(Serialize, Deserialize)]
pub struct File {
    pub cluster: Option<String>,
    pub is_cut_off: bool,
    pub saved_at: Option<Nanos>,
    pub boot: Option<Boot>,
    pub is_final: bool,
    pub sync: SyncRecord,
    pub worlds: BTreeMap<String, WorldRecord>,
    pub own_jumps: BTreeMap<String, OwnJump>,
    pub removed_at: BTreeMap<String, Nanos>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adjustments: Vec<Adjustment>,
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    pub earlier_timebases: VecDeque<u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub steps_since_rewind: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Boot {
    pub id: u64,
    pub wall_time: Nanos,
}

/// One world in format 2. It is also the bucket's key `worlds.<name>`.
#[derive(Serialize, Deserialize)]
pub struct WorldRecord {
    pub serial: u64,
    pub state: Option<WorldState>,
    /// If this is set, it replaces the bias of the formula in `state`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<Nanos>,
    /// If there are any, the formula in `state` has only their mean rate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<Stretch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rewinds: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct Hold {
    pub id: u64,
    pub time: HourAndMinute,
    pub start: Nanos,
    pub arrival: Nanos,
    pub end: Nanos,
    pub transition: Nanos,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryEntry {
    pub server_time: Nanos,
    pub logged_at: Nanos,
    pub caller: String,
    pub request_id: String,
    pub reason: String,
    pub command: String,
    pub digest: u64,
    pub game_times: Option<[Nanos; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Adjustment {
    pub entry: HistoryEntry,
    pub moves: BTreeMap<String, [Nanos; 2]>,
    pub moved_more: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped_holds: BTreeMap<String, Vec<u64>>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub undone: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub start: HourAndMinute,
    pub lasts: Nanos,
}

#[derive(Serialize, Deserialize)]
pub struct OwnJump {
    pub shared_id: u64,
    pub id: u64,
}

/// A message on `shichen.<name>.notices`.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub replica: u64,
    pub wrote: bool,
    pub settings_digest: u64,
    pub world_digests: Option<BTreeMap<String, u64>>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
