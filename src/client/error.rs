//! The one error that a follower returns.

/// A value that a follower cannot work with.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);
