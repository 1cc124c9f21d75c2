//! Records as bytes: JSON that names its format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format1::{self, OutOfRange};
use super::records::{Notice, SavedState, SyncRecord, Worlds};

/// Raise it when an older release would misread what is written, and keep reading every older format.
const FORMAT: u64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it has format {0}, from a newer shichen; this one reads up to {FORMAT}")]
    Newer(u64),
    #[error("it is damaged: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it is damaged: {0}")]
    OutOfRange(#[from] OutOfRange),
}

#[derive(Deserialize)]
struct Header {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    state: T,
}

/// A record that can be written and read back.
pub trait Stored: Sized {
    type Format1: Serialize + DeserializeOwned + for<'a> From<&'a Self> + TryInto<Self, Error = OutOfRange>;

    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec_pretty(&Versioned { format: FORMAT, state: Self::Format1::from(self) })
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let Header { format } = serde_json::from_slice(bytes)?;
        if format > FORMAT {
            return Err(Unreadable::Newer(format));
        }
        let stored: Versioned<Self::Format1> = serde_json::from_slice(bytes)?;
        Ok(stored.state.try_into()?)
    }
}

impl Stored for SavedState {
    type Format1 = format1::File;
}

impl Stored for SyncRecord {
    type Format1 = format1::Sync;
}

impl Stored for Worlds {
    type Format1 = format1::Worlds;
}

impl Stored for Notice {
    type Format1 = format1::Notice;
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../tests/state/format-1.json");

    #[test]
    fn format_1_is_written_back_byte_for_byte() {
        let state = SavedState::decode(SAMPLE.as_bytes()).unwrap();
        assert_eq!(String::from_utf8(state.encode().unwrap()).unwrap(), SAMPLE);
    }

    #[test]
    fn a_number_that_could_overflow_the_arithmetic_is_refused_by_name() {
        for (number, replacement, name) in [
            ("1700031600023957098", "100000000000000000000", "a time"),
            ("10200204900000000000", "-10000000000000000000000000", "a game time"),
            ("120000000000,", "100000000000000000000,", "a duration"),
            ("70970716730531", "0", "a time scale"),
            ("-330", "-331", "a bias"),
        ] {
            let refusal = SavedState::decode(SAMPLE.replace(number, replacement).as_bytes()).unwrap_err();
            assert_eq!(refusal.to_string(), format!("it is damaged: {name} is out of range"));
        }
    }
}
