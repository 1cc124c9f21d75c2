//! Setting a follower up and starting it.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime;
use tokio::sync::oneshot;

use super::endpoint;
use super::error::Error;
use super::follower::Follower;
use super::listener::{Callback, Listener, Update};
use super::session::{Address, CALL_TIMEOUT, HEARTBEAT, Session};
use super::shared::Shared;
use crate::clock::Span;
use crate::proto::WatchPlanRequest;

impl Follower {
    /// Each address is `HOST:PORT` or a URL of a daemon's public port. They are tried in turn.
    pub fn builder(addresses: impl IntoIterator<Item: Into<String>>) -> Builder {
        Builder {
            addresses: addresses.into_iter().map(Into::into).collect(),
            request: WatchPlanRequest { interval: Some(Span::from(HEARTBEAT).into()), ..Default::default() },
            interval: None,
            authority_pem: None,
            on_update: None,
        }
    }
}

/// The options of a [`Follower`].
///
/// ```no_run
/// use shichen::client::{Follower, Update};
///
/// let follower = Follower::builder(["clock-a.example.com:7604", "clock-b.example.com:7604"])
///     .world("eorzea")
///     .locales(["ja", "en"])
///     .on_update(|update| match update {
///         Update::Clock(clock) => println!("{}", clock.text),
///         other => eprintln!("{other:?}"),
///     })
///     .start()?;
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[must_use]
pub struct Builder {
    addresses: Vec<String>,
    request: WatchPlanRequest,
    interval: Option<Span>,
    authority_pem: Option<Vec<u8>>,
    on_update: Option<Callback>,
}

impl Builder {
    /// The world to follow. Unset: `default`.
    pub fn world(mut self, name: impl Into<String>) -> Self {
        self.request.world = name.into();
        self
    }

    /// Language tags, best first.
    pub fn locales(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.request.locales = tags.into_iter().map(Into::into).collect();
        self
    }

    /// Gives [`Builder::on_update`] a clock at least this often, down to 100 ms. Unset: at the daemon's heartbeat,
    /// and at least every 30 s.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.interval = Some(interval.into());
        self
    }

    /// Speaks TLS, and trusts these PEM certificates instead of the system's.
    #[cfg(feature = "tls")]
    pub fn certificate_authority(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.authority_pem = Some(pem.into());
        self
    }

    /// Calls `listener` for each update, on the follower's own task. It must not block.
    pub fn on_update(mut self, listener: impl FnMut(Update) + Send + 'static) -> Self {
        self.on_update = Some(Box::new(listener));
        self
    }

    /// Starts following on a thread of its own. It returns at once, and needs no async runtime.
    ///
    /// # Errors
    /// If there is no address, one is malformed, or the thread cannot be started.
    pub fn start(self) -> Result<Follower, Error> {
        let (follower, work) = self.build()?;
        let cannot_start = |error| Error(format!("cannot start the follower's thread: {error}"));
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
        let thread = std::thread::Builder::new().name("shichen-follower".into());
        thread.spawn(move || runtime.block_on(work)).map_err(cannot_start)?;
        Ok(follower)
    }

    /// Starts following as a task on a tokio runtime that has I/O and time enabled.
    ///
    /// # Errors
    /// If there is no address, or one is malformed.
    pub fn start_on(self, runtime: &runtime::Handle) -> Result<Follower, Error> {
        let (follower, work) = self.build()?;
        runtime.spawn(work);
        Ok(follower)
    }

    fn build(self) -> Result<(Follower, impl Future<Output = ()> + Send), Error> {
        if self.addresses.is_empty() {
            return Err(Error("a follower needs at least one address".into()));
        }
        let mut addresses = Vec::new();
        for name in self.addresses {
            let endpoint = endpoint::parse(&name, self.authority_pem.as_deref(), CALL_TIMEOUT)?;
            addresses.push(Address { name, endpoint });
        }
        let shared = Arc::new(Shared::new());
        let listener = self.on_update.map(|callback| Listener::new(callback, self.interval));
        let session = Session { shared: shared.clone(), request: self.request, listener };
        let (stop, stopped) = oneshot::channel();
        let work = async move {
            tokio::select! {
                () = session.run(addresses) => {}
                _ = stopped => {}
            }
        };
        Ok((Follower { shared, _stop: stop }, work))
    }
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder")
            .field("addresses", &self.addresses)
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}
