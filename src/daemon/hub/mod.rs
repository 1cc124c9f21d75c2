//! Fan-out: one feed for each world and chain of locales, shared by all its subscribers.

mod broadcast;
mod event_stream;
mod event_update;
mod feed;
mod frame;
mod groups;
mod latest_stream;
mod renderer;
mod source;
mod stream_limit;
mod subscription;
#[cfg(test)]
mod tests;

pub use frame::{Frame, StreamKind};
pub use source::Interest;
pub use stream_limit::{StreamLimit, StreamPermit};
pub use subscription::{Hub, Subscription};
