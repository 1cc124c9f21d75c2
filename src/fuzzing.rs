//! What the targets in `fuzz/` run: each of our own parsers, and what must hold of its result.

#![allow(clippy::unwrap_used, reason = "a panic is how a fuzz target fails")]

use std::hint::black_box;
use std::sync::Arc;

use crate::clock::{ClockSample, Monotonic, Span, UnixTime, stable_hash_text};
use crate::config::{self, Config, Sources};
use crate::diagnostics::Diagnostics;
use crate::events::Cursor;
use crate::locale;
use crate::rules::WorldSettings;
use crate::state::{
    self, Action, AllWorlds, Command, Notice, Records, Report, SavedState, State, Stored, SyncRecord, WorldRecord,
};

/// A quarter of a thread's usual stack, so that a guard which lets too much through is found early.
const STACK_BYTES: usize = 512 << 10;
const REPEATS: usize = 3_000;

/// The game's string tables.
pub fn stf(bytes: &[u8]) {
    locale::fuzzing::stf(&String::from_utf8_lossy(bytes));
}

/// The game's `SERVER_TIME` packet.
pub fn packet(bytes: &[u8]) {
    if let Ok(report) = Report::from_packet(bytes) {
        assert_eq!(Report::new(report.time, report.bias.map(|bias| bias.minutes())), Ok(report));
    }
}

/// The scan before Fluent's parser, and all that reads a file after it.
pub fn fluent(bytes: &[u8]) {
    on_small_stack(|| locale::fuzzing::fluent(&with_repeats(bytes)));
}

/// The guard on TOML's nesting, and all that reads a config after it.
pub fn toml(bytes: &[u8]) {
    on_small_stack(|| _ = Config::parse(&Sources::default(), &with_repeats(bytes), &mut Diagnostics::default()));
}

/// Durations, times, rates and time zones, as people spell them.
pub fn spellings(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(time) = config::parse_time_of_day(&text) {
        assert_eq!(config::parse_time_of_day(&time.to_string()), Ok(time));
    }
    if let Ok(span) = config::parse_span(&text) {
        black_box((span.to_string(), span.to_duration(), crate::proto::Duration::from(span)));
    }
    if let Ok(time) = config::parse_time(&text) {
        black_box(crate::proto::Timestamp::from(time));
    }
    black_box((config::parse_rate(&text).ok(), config::parse_bias_minutes(&text).ok()));
}

/// A consumer's cursor. Only the very text that was written is read.
pub fn cursor(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(cursor) = Cursor::read(&text, stable_hash_text("a")) {
        assert_eq!(cursor.to_string(), text.trim());
    }
}

/// Stored records. One that is read must be written back whole, and must not overflow any arithmetic.
pub fn state(bytes: &[u8]) {
    assert_round_trip::<SyncRecord>(bytes);
    assert_round_trip::<AllWorlds>(bytes);
    black_box(Notice::decode(bytes).ok());
    let records = assert_round_trip::<WorldRecord>(bytes).map(|record| Records::unit("a".into(), record.into()));
    let of_one_world = records.map(|records| SavedState { records, ..SavedState::default() });
    if let Some(saved) = SavedState::from_json_file(bytes).ok().or(of_one_world) {
        assert_eq!(SavedState::from_rows(saved.rows()).unwrap(), saved);
        serve(saved);
    }
}

fn assert_round_trip<T: Stored + PartialEq + std::fmt::Debug>(bytes: &[u8]) -> Option<T> {
    let record = T::decode(bytes).ok()?;
    assert_eq!(T::decode(&record.encode().unwrap()).unwrap(), record);
    Some(record)
}

fn serve(saved: SavedState) {
    let wall = ClockSample { at: Monotonic(0) + Span::HOUR, time: UnixTime::from_seconds(1_800_000_000) };
    let formulas = saved
        .records
        .iter()
        .filter_map(|(name, record)| Some((name.to_string(), record.course.clone()?.tuning.formula)));
    let worlds = formulas.map(|(name, formula)| (name, WorldSettings { formula, ..WorldSettings::default() }));
    let settings = Arc::new(state::Settings { worlds: worlds.collect(), ..state::Settings::default() });
    let report = Report::new(wall.time, Some(-480)).unwrap();
    let commands = [Command::Reset { transition: Span::SECOND }, Command::Pause];
    let commands = settings.worlds.keys().flat_map(|name| commands.map(|command| Action::command(name, command)));
    let requests = [Action::Configure(settings.clone()), Action::TidyUp, Action::Edit, Action::Report(report)];

    let boot = saved.boot.map(|boot| crate::clock::Boot { wall_time: wall.time, ..boot });
    let mut state = State::restore(saved, None, 0, wall, boot);
    for request in requests.into_iter().chain(commands) {
        let Ok((applied, _)) = state::apply(&state, &request.into(), wall) else { continue };
        state = applied;
        for name in settings.worlds.keys() {
            let world = state.world(name).unwrap();
            let game = world.game_at(state.timebase.time_at(wall.at));
            assert!((0.0..1.0).contains(&game.phase()));
        }
    }
}

/// The text between each pair of `~` is repeated, since nesting that overflows a stack is too long to come by chance.
fn with_repeats(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let repeat =
        |(index, piece): (usize, &str)| piece.repeat(if index % 2 == 1 && piece.len() < 64 { REPEATS } else { 1 });
    text.splitn(5, '~').enumerate().map(repeat).collect()
}

fn on_small_stack(work: impl FnOnce() + Send) {
    // Without optimization, frames are several times as large.
    let bytes = if cfg!(test) { 4 * STACK_BYTES } else { STACK_BYTES };
    std::thread::scope(|scope| _ = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).unwrap());
}

#[test]
fn each_target_passes_its_seeds() {
    type Target = fn(&[u8]);
    let targets: [(&str, Target); 7] = [
        ("cursor", cursor),
        ("stf", stf),
        ("packet", packet),
        ("fluent", fluent),
        ("toml", toml),
        ("spellings", spellings),
        ("state", state),
    ];
    for (name, target) in targets {
        let seeds = std::fs::read_dir(format!("{}/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let count = seeds.map(|seed| target(&std::fs::read(seed.unwrap().path()).unwrap())).count();
        assert_ne!(count, 0, "{name}");
    }
}
