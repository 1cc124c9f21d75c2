//! Format 2. The time and a world's state are as in format 1.
//!
//! A world's record has a key, a serial and a size limit of its own, so more state of a world belongs in `World`.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::state::format1::{self, HourAndMinute, Nanos};

/// `state.json`.
#[derive(Serialize, Deserialize)]
pub struct File {
    pub cluster: Option<String>,
    pub is_cut_off: bool,
    pub saved_at: Option<Nanos>,
    pub boot: Option<Boot>,
    pub is_final: bool,
    pub sync: format1::Sync,
    pub worlds: BTreeMap<String, World>,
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

/// Also the bucket's keys `worlds.<name>`.
#[derive(Serialize, Deserialize)]
pub struct World {
    pub serial: u64,
    pub state: Option<format1::WorldState>,
    /// Of the formula in `state`, in place of its bias.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<Nanos>,
    /// Of the formula in `state`, which has their mean rate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<Stretch>,
    /// Of `state`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rewinds: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Entry>,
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
pub struct Entry {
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
    pub entry: Entry,
    pub moves: BTreeMap<String, [Nanos; 2]>,
    pub moved_more: bool,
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
