//! Why a store or a backup cannot be used.

use std::fmt::Display;
use std::io;

use crate::state::Unreadable;

/// The format of the state folder and of a backup.
pub const FORMAT: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// This alone is a reason to discard a store.
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Newer(Unreadable),
    #[error("another program has the database open")]
    InUse,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Fault {
    pub fn damaged(how: impl Display) -> Self {
        Self::Damaged(how.to_string())
    }

    pub fn check_format(found: u64) -> Result<(), Self> {
        let known = FORMAT.into();
        if found > known { Err(Self::Newer(Unreadable::Newer { found, known })) } else { Ok(()) }
    }
}

impl From<Unreadable> for Fault {
    fn from(error: Unreadable) -> Self {
        match error {
            Unreadable::Newer { .. } => Self::Newer(error),
            Unreadable::Malformed(how) => Self::damaged(how),
            Unreadable::OutOfRange(what) => Self::damaged(format_args!("{what} is out of range")),
        }
    }
}
