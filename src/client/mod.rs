//! A smooth, correct clock for every frame of a UI.
//!
//! A [`Follower`] subscribes to the daemon, measures server time, and prefetches the coming changes. So all UIs
//! flip at the same instant, whatever their wall clocks say, and they stay right while the daemon is away.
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

mod bounds;
mod builder;
mod display;
pub(crate) mod endpoint;
mod plan;
mod reading;
mod session;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use arc_swap::ArcSwap;
pub use builder::Builder;
pub use reading::Reading;
use tokio::sync::oneshot;

use self::display::DisplayState;
pub use crate::clock::Period;
use crate::clock::{Bias, ClockSample, Span, UnixTime};
use crate::host::HostClock;
use crate::proto::Clock;

/// Follows one world in one list of locales, until it is dropped. It can be shared between threads.
pub struct Follower {
    shared: Arc<Shared>,
    /// Dropping it ends the session.
    _stop: oneshot::Sender<()>,
}

struct Shared {
    host: HostClock,
    display: ArcSwap<DisplayState>,
    connection: ArcSwap<Connection>,
}

impl Follower {
    /// Each address is `HOST:PORT` or a URL of a daemon's public port. They are tried in turn.
    pub fn builder(addresses: impl IntoIterator<Item: Into<String>>) -> Builder {
        Builder::new(addresses.into_iter().map(Into::into).collect())
    }

    /// The clock at this instant, with no I/O, lock or allocation.
    ///
    /// Before the first contact it is the default clock with the built-in strings.
    pub fn now(&self) -> Reading {
        self.shared.display.load().reading(self.shared.host.now())
    }

    /// The clock at any server time, if nothing is changed by then.
    pub fn at(&self, server_time: SystemTime) -> Reading {
        let time = UnixTime(0) + Span::from(server_time.duration_since(UNIX_EPOCH).unwrap_or_default());
        self.shared.display.load().reading_at(time)
    }

    /// How the connection stands.
    pub fn connection(&self) -> Arc<Connection> {
        self.shared.connection.load_full()
    }

    /// Gives the game's own `SERVER_TIME` to run on until the first contact. After that it does nothing.
    ///
    /// # Errors
    /// If the bias is not a time zone's, in minutes west of UTC.
    pub fn set_server_time(&self, unix_seconds: u32, timezone_bias_minutes: i32) -> Result<(), Error> {
        let bias = Bias::new(timezone_bias_minutes.into())
            .map_err(|why| Error(format!("the bias is {timezone_bias_minutes}: {why}")))?;
        let time = ClockSample { at: self.shared.host.now(), time: UnixTime::from_seconds(unix_seconds.into()) };
        self.shared.display.rcu(|display| display.with_game_server_time(time, bias));
        Ok(())
    }
}

impl std::fmt::Debug for Follower {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Follower").field("connection", &self.connection()).finish_non_exhaustive()
    }
}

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

/// What [`Builder::on_update`] hears of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    /// The daemon sent a clock.
    Clock(Box<Clock>),
    /// The connection's standing changed.
    Connection(Connection),
}

/// A value that a follower cannot work with.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
