//! Records as bytes: JSON that names its format. Every older format is still read.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format1::{self, OutOfRange};
use super::format2;
use super::migration::AllWorlds;
use super::notice::Notice;
use super::records::{SavedState, SyncRecord, WorldRecord};

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it has format {found}, from a newer shichen; this one reads up to {known}")]
    Newer { found: u64, known: u64 },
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
struct Envelope<T> {
    format: u64,
    state: T,
}

/// The bucket's key `worlds`.
#[derive(Serialize, Deserialize)]
struct AllWorldsEnvelope {
    format: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    copy: bool,
    state: format1::Worlds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<(String, format2::World)>,
}

/// A record that can be written and read back.
pub trait Stored: Sized {
    fn encode(&self) -> serde_json::Result<Vec<u8>>;

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable>;
}

impl Stored for SavedState {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        write(2, format2::File::from(self))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        match read_header(bytes, 2)?.format {
            2 => Ok(read::<format2::File>(bytes)?.try_into()?),
            _ => Ok(read::<format1::File>(bytes)?.try_into()?),
        }
    }
}

/// Format 2 left it as it was.
impl Stored for SyncRecord {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        write(1, format1::Sync::from(self))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        read_header(bytes, 1)?;
        Ok(read::<format1::Sync>(bytes)?.try_into()?)
    }
}

impl Stored for WorldRecord {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        write(2, format2::World::from(self))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        read_header(bytes, 2)?;
        Ok(read::<format2::World>(bytes)?.try_into()?)
    }
}

impl Stored for AllWorlds {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let command = self.command.as_ref().map(|(name, record)| (name.clone(), record.into()));
        serde_json::to_vec(&AllWorldsEnvelope { format: 1, copy: self.is_imported, state: self.into(), command })
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        read_header(bytes, 1)?;
        let stored: AllWorldsEnvelope = serde_json::from_slice(bytes)?;
        let command = stored.command.map(|(name, record)| record.try_into().map(|record| (name, record)));
        Ok(Self { is_imported: stored.copy, command: command.transpose()?, ..stored.state.try_into()? })
    }
}

impl Stored for Notice {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        write(2, format2::Notice::from(self))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        read_header(bytes, 2)?;
        Ok(read::<format2::Notice>(bytes)?.into())
    }
}

fn write(format: u64, state: impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&Envelope { format, state })
}

fn read_header(bytes: &[u8], newest_format: u64) -> Result<Header, Unreadable> {
    let header: Header = serde_json::from_slice(bytes)?;
    if header.format > newest_format {
        return Err(Unreadable::Newer { found: header.format, known: newest_format });
    }
    Ok(header)
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).map(|envelope: Envelope<T>| envelope.state)
}
