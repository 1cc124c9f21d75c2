//! Stored records.

use crate::clock::{Period, Span, TimeOfDay, UnixTime};
use crate::state::{AllWorlds, Command, HoldOrder, SavedState, Stored, SyncRecord, WorldRecord};

const FORMAT_1: &str = include_str!("../../../tests/state/format-1.json");
const FORMAT_2: &str = include_str!("../../../tests/state/format-2.json");
const FILE_WITH_HISTORY: &str = include_str!("../../../tests/state/file-with-history.json");
const WORLD_WITH_PACE: &str = include_str!("../../../tests/state/world-with-pace.json");

fn json(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).split_whitespace().collect()
}

#[test]
fn format_2_is_written_back_whole() {
    for sample in [FORMAT_2, FILE_WITH_HISTORY] {
        let state = SavedState::decode(sample.as_bytes()).unwrap();
        assert_eq!(json(state.encode().unwrap()), json(sample));
    }
    let world = WorldRecord::decode(WORLD_WITH_PACE.as_bytes()).unwrap();
    assert_eq!(json(world.encode().unwrap()), json(WORLD_WITH_PACE));
}

#[test]
fn format_1_loses_nothing_on_its_way_through_format_2() {
    let migrated = SavedState::decode(FORMAT_1.as_bytes()).unwrap();
    let state = SavedState::decode(&migrated.encode().unwrap()).unwrap();
    let worlds = AllWorlds {
        // The one thing that is not kept, since it says nothing of a single world.
        serial: 4,
        states: state.records.iter().map(|(name, record)| (name.clone(), record.state.clone().unwrap())).collect(),
        ..AllWorlds::default()
    };
    for key in [SyncRecord::encode(&state.sync), worlds.encode()] {
        let key = json(key.unwrap());
        let content = key.split_once(r#""state":"#).unwrap().1.strip_suffix('}').unwrap();
        assert!(json(FORMAT_1).contains(content), "{content}");
    }
}

#[test]
fn a_number_that_could_overflow_the_arithmetic_is_refused_by_name() {
    for sample in [FORMAT_1, FORMAT_2] {
        for (number, replacement, name) in [
            ("1700031600023957098", "300000000000000000000", "a time"),
            ("10200204900000000000", "-10000000000000000000000000", "a game time"),
            ("120000000000,", "100000000000000000000,", "a duration"),
            ("70970716730531", "0", "a time scale"),
            ("-330", "-331", "a bias"),
        ] {
            let refusal = SavedState::decode(sample.replace(number, replacement).as_bytes()).unwrap_err();
            assert_eq!(refusal.to_string(), format!("it is damaged: {name} is out of range"));
        }
    }
}

#[test]
fn a_stored_command_keeps_its_digest() {
    let state = SavedState::decode(FILE_WITH_HISTORY.as_bytes()).unwrap();
    let stored = state.records["default"].commands.entries().iter().map(|entry| entry.digest);
    let advance = |days| Command::Advance { by: Span::days(days), transition: Span::ZERO };
    let hold = HoldOrder {
        id: 0,
        time: TimeOfDay::MIDNIGHT,
        start: Some(UnixTime::from_seconds(1_803_931_200)),
        duration: Span::HOUR * 2,
        transition: Span::seconds(10),
    };
    let set = Command::SetPeriod { period: Period::Night, transition: Span::SECOND };
    assert_eq!(Vec::from_iter(stored), [set, advance(1), Command::Hold(hold), advance(-1)].map(Command::digest));
}
