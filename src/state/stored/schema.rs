//! The stored formats, field for field. What a release has written must stay readable, so a field may be added only
//! with a default, and none may change.

use std::collections::{BTreeMap, VecDeque};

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
    /// The sum of all steps, that sum before the last, and the server time after the last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: [Nanos; 3],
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
    pub states: BTreeMap<String, Course>,
}

/// Formats 1 and 2 have only the first three fields.
#[derive(Serialize, Deserialize)]
pub struct Course {
    pub formula: Formula,
    pub jump_salt: u64,
    pub r#override: Option<Override>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keeps_time: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<Calendar>,
    /// Left out if it is `formula`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_formula: Option<Formula>,
    /// A local time and a game time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retuned: Option<(Nanos, Nanos)>,
    /// Days and weekdays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub date_shift: (i64, usize),
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_created: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Formula {
    /// With a pace, its mean.
    pub time_scale: Fraction,
    /// An epoch replaces it.
    pub timezone_bias: Option<i32>,
    pub game_offset: Nanos,
    pub frozen_at: Option<HourAndMinute>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<Nanos>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<Stretch>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Calendar {
    pub first_year: i64,
    pub leap_years: Vec<i32>,
    /// For each of `leap_years`. One that is left out is 0.
    #[serde(default)]
    pub leap_offsets: Vec<i32>,
    /// The name, the days, the days in a leap year, and whether those are in the week.
    pub months: Vec<(String, u32, u32, bool)>,
    pub weekdays: Vec<String>,
    pub first_weekday: usize,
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

/// `state.json` in format 2 has the fields of `Daemon` and `Adjustments`, and these.
#[derive(Serialize, Deserialize)]
pub struct WorldsOfFormat2 {
    pub worlds: BTreeMap<String, WorldRecord>,
    pub own_jumps: BTreeMap<String, OwnJump>,
    pub removed_at: BTreeMap<String, Nanos>,
}

#[derive(Serialize, Deserialize)]
pub struct Daemon {
    pub cluster: Option<String>,
    pub is_cut_off: bool,
    pub saved_at: Option<Nanos>,
    pub boot: Option<Boot>,
    pub is_final: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_restored: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_at: Option<Nanos>,
    pub sync: SyncRecord,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Adjustments {
    pub adjustments: Vec<Adjustment>,
    pub earlier_timebases: VecDeque<u64>,
    pub steps_since_rewind: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Boot {
    pub id: u64,
    pub wall_time: Nanos,
}

/// One world in formats 2 and 3. It is also the bucket's key `worlds.<name>`.
#[derive(Serialize, Deserialize)]
pub struct WorldRecord {
    pub serial: u64,
    pub state: Option<Course>,
    /// Format 2 has this and the next two here, and not in `state`.
    #[serde(default, skip_serializing)]
    pub epoch: Option<Nanos>,
    #[serde(default, skip_serializing)]
    pub pace: Vec<Stretch>,
    #[serde(default, skip_serializing)]
    pub holds: Vec<Hold>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewinds: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
    /// With those that are dropped. Format 2 has neither this nor the fields after it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history_count: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub minor: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Nanos,
    #[serde(default, skip_serializing_if = "is_default")]
    pub step_total: Nanos,
    #[serde(default, skip_serializing_if = "is_default")]
    pub founded_at: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub past: Vec<PastCourse>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub past_count: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shelf: Vec<Shelved>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub journal: Vec<Section>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weather: Vec<WeatherOrder>,
    /// A game time and a serial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weather_forgotten_until: Option<(Nanos, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<Created>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<ModelEdit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tables: Option<KeptTables>,
}

#[derive(Serialize, Deserialize)]
pub struct Created {
    pub like: String,
    /// By the steady clock.
    pub born_at: Nanos,
    /// By the steady clock, and by NATS's.
    pub end: Option<[Nanos; 2]>,
    pub followed: Nanos,
    /// A hash of each request id, and the digest.
    pub requests: Vec<(u64, u64)>,
}

#[derive(Serialize, Deserialize)]
pub struct ModelEdit {
    pub logged_at: Nanos,
    pub server_time: Nanos,
    /// As in a checkpoint.
    pub steps: [Nanos; 3],
    /// The bare course of the new tuning.
    pub course: Course,
}

#[derive(Serialize, Deserialize)]
pub struct KeptTables {
    pub digest: u64,
    /// A config as JSON.
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct WeatherOrder {
    pub region: Option<String>,
    pub kind: Option<String>,
    /// Its start and its end, by the steady clock.
    pub times: [Nanos; 2],
    pub game_at_start: Nanos,
    pub game_at_end: Option<Nanos>,
    pub replaced_at: Option<Nanos>,
    pub serial: u64,
}

#[derive(Serialize, Deserialize)]
pub struct PastCourse {
    pub since: Nanos,
    pub first: Leg,
    /// Each with its start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later: Vec<(Nanos, Leg)>,
}

#[derive(Serialize, Deserialize)]
pub struct Leg {
    pub anchor: Nanos,
    pub game: Nanos,
    pub time_scale: Option<Fraction>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<Stretch>,
}

#[derive(Serialize, Deserialize)]
pub struct Shelved {
    pub course: Course,
    pub steady_time: Nanos,
    pub counted_days: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Section {
    pub step_totals: [Nanos; 3],
    pub course: Course,
    /// The course's calendar is left out, because it is the record's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub same_calendar: bool,
    pub since: Nanos,
    pub shelf: Vec<Shelved>,
    pub past_count: u64,
    pub changes: Vec<(Nanos, Change)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// With whether it may end a hold.
    Command(Command, bool),
    /// The bare course of the new tuning.
    Edit(Box<Course>),
    Begin(HourAndMinute),
}

/// A goal is a time of day or a period's name. Each `over` is the length of a transition.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Set { goal: String, over: Nanos },
    Advance { by: Nanos, over: Nanos },
    Pause,
    Resume,
    Speed(Fraction),
    Reset { over: Nanos },
    ResetToFormula { over: Nanos },
    Hold { id: u64, goal: String, start: Option<Nanos>, duration: Nanos, over: Nanos, rejoins: bool },
    CancelHold(u64),
}

#[derive(Serialize, Deserialize)]
pub struct Hold {
    pub id: u64,
    pub time: HourAndMinute,
    pub start: Nanos,
    pub arrival: Nanos,
    pub end: Nanos,
    pub transition: Nanos,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_rejoin: bool,
    /// A server time and a game time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pinned: Option<(Nanos, Nanos)>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_idle: bool,
    pub game_times: Option<[Nanos; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Adjustment {
    pub entry: HistoryEntry,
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
    #[serde(default)]
    pub merged_revision: u64,
    pub settings_digest: u64,
    pub world_digests: Option<BTreeMap<String, u64>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
