//! The stream of edges that a game server consumes. Everything here is pure: time comes in as an argument.
//!
//! Nothing is queued for a consumer. Its [`Walker`] holds a [`Cursor`], and works out the next message from that and
//! from the world's [`Present`].

mod backlog;
mod cursor;
mod present;
#[cfg(test)]
mod tests;
mod walker;

pub use cursor::Cursor;
pub use present::Present;
pub use walker::{Content, Message, Next, Now, Walker};
