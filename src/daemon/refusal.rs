//! Why the daemon would not do something.

use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use crate::state::{BadHold, BadLifecycle, Rejection, UnknownWorld};

/// A status has this key in its metadata if the command surely did not act, though its code is UNAVAILABLE.
pub const NOTHING_CHANGED: &str = "shichen-nothing-changed";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error("the limit of {limit} streams is reached ({key})")]
    Full { key: &'static str, limit: usize },
    #[error("the limit of {limit_mib} MiB of large messages that streams have not read is reached")]
    TooMuchUnread { limit_mib: usize },
    #[error("nothing changed, because the state cannot be saved: {0}")]
    Unsaved(String),
    #[error("nothing changed: the command was not sent, because NATS is unavailable: {0}")]
    Unsent(String),
    #[error("nothing changed, because NATS did not answer in time")]
    TooLate,
    #[error(
        "NATS did not confirm the command, so it may or may not take effect; a retry is safe only with the same request id: {0}"
    )]
    Unconfirmed(String),
    #[error("this replica is new and has not reached NATS yet, so it does not know this world's time")]
    TimeUnknown,
    #[error("this world has ended, and another has its name")]
    WorldReplaced,
    #[error("the daemon is shutting down")]
    ShuttingDown,
    #[error("the task that owns the clock has died")]
    Dead,
    #[error("the task that feeds this stream has died; subscribe again")]
    FeedFailed,
}

impl From<UnknownWorld> for Refusal {
    fn from(unknown: UnknownWorld) -> Self {
        Self::Rejected(unknown.into())
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        let code = match refusal {
            Rejected(ref rejection) => code_of(rejection),
            WorldReplaced => Code::NotFound,
            Full { .. } | TooMuchUnread { .. } => Code::ResourceExhausted,
            Unsaved(_) | Unsent(_) | TooLate | Unconfirmed(_) => Code::Unavailable,
            TimeUnknown | ShuttingDown | Dead | FeedFailed => Code::Unavailable,
        };
        let mut status = Self::new(code, refusal.to_string());
        if matches!(refusal, Unsaved(_) | Unsent(_) | TooLate) {
            status.metadata_mut().insert(NOTHING_CHANGED, MetadataValue::from_static("true"));
        }
        status
    }
}

fn code_of(rejection: &Rejection) -> Code {
    use Rejection::*;
    match rejection {
        UnknownWorld(_) | Hold(BadHold::Unknown) => Code::NotFound,
        ReusedRequestId(_) | UnknownName(_) | Hold(BadHold::EndsInThePast(_) | BadHold::EndsTooLate) => {
            Code::InvalidArgument
        }
        Frozen(_) | OutOfReach | StepTooLarge(_) => Code::FailedPrecondition,
        Hold(BadHold::Overlap(_) | BadHold::UnderWay(_) | BadHold::TooMany) => Code::FailedPrecondition,
        Forgotten(_) => Code::OutOfRange,
        Lifecycle(BadLifecycle::NameInUse | BadLifecycle::NameReserved) => Code::AlreadyExists,
        Lifecycle(BadLifecycle::TooMany(_)) => Code::ResourceExhausted,
        Lifecycle(BadLifecycle::LikeIsCreated) => Code::InvalidArgument,
        Lifecycle(BadLifecycle::NotCreated) => Code::FailedPrecondition,
        Lifecycle(BadLifecycle::HasEnded) => Code::NotFound,
    }
}
