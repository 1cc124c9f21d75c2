//! The stream of edges that a game server consumes. Everything here is pure: time comes in as an argument.
//!
//! Nothing is queued for a consumer. Its [`EventReplay`] holds a [`Cursor`], and works out the next message from that and
//! from the world's [`EventSnapshot`].

mod backlog;
mod cursor;
mod present;
#[cfg(test)]
mod tests;
mod walker;

pub use cursor::Cursor;
pub use present::EventSnapshot;
pub use walker::{Content, EventReplay, Message, Next, Now};
