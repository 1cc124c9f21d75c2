//! Fan-out: one feed for each world and chain of locales, shared by all its subscribers.

mod broadcast;
mod feed;
mod frame;
mod renderer;
mod stream_limit;
mod subscription;
#[cfg(test)]
mod tests;

pub use frame::{Frame, StreamKind};
pub use stream_limit::{StreamLimit, StreamPermit};
pub use subscription::{Hub, Interest, Subscription};
