//! Format 2. The time and a world's state are as in format 1.
//!
//! A world's record has a key, a serial and a size limit of its own, so more state of a world belongs in `World`.

use std::collections::BTreeMap;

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
