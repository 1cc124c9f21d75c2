//! Each beginning and end of a world's events, for a game server.

mod builder;
mod consumer;
mod error;
mod rotation;
mod subscription;

pub use builder::EventConsumerBuilder;
pub use consumer::EventConsumer;
pub use error::ConsumerError;
