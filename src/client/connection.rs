//! The state of a follower's connection.

use tonic::{Code, Status};

use super::endpoint::root_cause;

/// How a follower's connection stands. It never stops trying.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// The first try at each address is not over yet.
    Connecting,
    /// Subscribed, and in step.
    #[non_exhaustive]
    Connected {
        /// Which of the addresses answered.
        address: String,
    },
    /// No daemon answers. The clock runs on from what it knows.
    #[non_exhaustive]
    Disconnected {
        /// Where it last looked, and what it found.
        reason: String,
    },
    /// A daemon refuses the request itself, as for an unknown world.
    #[non_exhaustive]
    Refused {
        /// The daemon's message.
        reason: String,
    },
}

impl Connection {
    pub(super) fn after_failure(status: &Status, address: &str) -> Self {
        let cause = std::error::Error::source(status).map_or_else(|| status.message().to_owned(), root_cause);
        match status.code() {
            Code::NotFound | Code::InvalidArgument | Code::Unimplemented => {
                Self::Refused { reason: format!("{address}: {cause}") }
            }
            _ => Self::Disconnected { reason: format!("no daemon serves at {address}: {cause}") },
        }
    }
}
