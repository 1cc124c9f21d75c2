//! The handle that a UI reads.

use std::fmt;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::sync::oneshot;

use super::connection::Connection;
use super::error::Error;
use super::reading::Reading;
use super::shared::Shared;
use crate::clock::{Bias, Span, UnixTime};

/// Follows one world in one list of locales, until it is dropped. It can be shared between threads.
pub struct Follower {
    pub(super) shared: Arc<Shared>,
    /// Dropping it ends the session.
    pub(super) _stop: oneshot::Sender<()>,
}

impl Follower {
    /// The clock at this instant, with no I/O, lock or allocation.
    ///
    /// Before the first contact it is the default clock with the built-in strings.
    pub fn now(&self) -> Reading {
        self.shared.tracker.load().reading(self.shared.clock.now())
    }

    /// The clock at any server time, if nothing is changed by then.
    ///
    /// ```no_run
    /// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
    /// let in_an_hour = follower.now().server_time() + std::time::Duration::from_secs(3_600);
    /// println!("The raid starts at {}", follower.at(in_an_hour).text());
    /// # Ok::<(), shichen::client::Error>(())
    /// ```
    pub fn at(&self, server_time: SystemTime) -> Reading {
        let since_1970 = server_time.duration_since(UNIX_EPOCH).map_or(Span::ZERO, Span::from);
        let time = (UnixTime(0) + since_1970).min(UnixTime::END);
        self.shared.tracker.load().reading_at(time, self.shared.clock.now())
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
        let time = UnixTime::from_seconds(unix_seconds.into());
        self.shared.update(|tracker, now| tracker.set_server_time(time, bias, now));
        Ok(())
    }
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follower").field("connection", &self.connection()).finish_non_exhaustive()
    }
}
