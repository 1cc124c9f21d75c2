//! A smooth, correct clock for every frame of a UI.
//!
//! A [`Follower`] measures server time and holds the daemon's plan, from which it computes each frame by itself. So all
//! UIs flip at the same instant, whatever their wall clocks say, and they stay right while the daemon is away.
//!
//! ```no_run
//! let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).locales(["vi", "en"]).start()?;
//! loop {
//!     let now = follower.now();
//!     println!("{} (night: {:.2})", now.text(), now.dn_factor());
//! #   break;
//! }
//! # Ok::<(), shichen::client::Error>(())
//! ```
//!
//! A game server that must hear each beginning and end of an event uses an [`EventConsumer`].

mod almanac;
mod backoff;
mod bounds;
mod builder;
mod connection;
mod device_clock;
mod display;
pub(crate) mod endpoint;
mod error;
mod events;
mod follower;
mod heartbeats;
mod listener;
mod measurement;
mod occurrence;
mod reading;
mod round_trips;
mod session;
mod shared;
#[cfg(test)]
#[cfg(feature = "daemon")]
mod tests;
mod tracker;

pub use almanac::{Cycle, Date, Named};
pub use builder::Builder;
pub use connection::Connection;
pub use error::Error;
pub use events::{ConsumerError, EventConsumer, EventConsumerBuilder};
pub use follower::Follower;
pub use listener::Update;
pub use occurrence::Occurrence;
pub use reading::Reading;

pub use crate::clock::Period;
