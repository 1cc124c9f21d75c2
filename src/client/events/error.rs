//! The refusals that end a wait for events.

use tonic::{Code, Status};

/// A refusal that trying again will not mend. Each has a message that names the address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConsumerError {
    /// The cursor is damaged or another world's, or there are too many locales.
    #[error("{0}")]
    InvalidRequest(String),
    /// The world is unknown, or has been removed.
    #[error("{0}")]
    UnknownWorld(String),
    /// The address is not a daemon's public port.
    #[error("{0}")]
    WrongPort(String),
}

impl ConsumerError {
    /// `None` for a failure that may pass.
    pub(super) fn of(status: &Status, address: &str) -> Option<Self> {
        let message = format!("{address}: {}", status.message());
        match status.code() {
            Code::InvalidArgument | Code::OutOfRange => Some(Self::InvalidRequest(message)),
            Code::NotFound => Some(Self::UnknownWorld(message)),
            Code::Unimplemented => Some(Self::WrongPort(message)),
            _ => None,
        }
    }
}
