//! Setting a follower up and starting it.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::runtime;
use tokio::sync::oneshot;

use super::display::DisplayState;
use super::session::{CALL_TIMEOUT, Session};
use super::{Connection, Error, Follower, Shared, Update, endpoint};
use crate::clock::Span;
use crate::host::HostClock;
use crate::proto::WatchClockRequest;

/// The options of a [`Follower`].
#[must_use]
pub struct Builder {
    addresses: Vec<String>,
    request: WatchClockRequest,
    authority_pem: Option<Vec<u8>>,
    on_update: Box<dyn FnMut(Update) + Send>,
}

impl Builder {
    pub(super) fn new(addresses: Vec<String>) -> Self {
        Self { addresses, request: WatchClockRequest::default(), authority_pem: None, on_update: Box::new(drop) }
    }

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

    /// Asks the daemon for a clock at least this often. Only [`Builder::on_update`] has a use for that.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.request.interval = Some(Span::from(interval).into());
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
        self.on_update = Box::new(listener);
        self
    }

    /// Starts following on a thread of its own. It returns at once, and needs no async runtime.
    ///
    /// # Errors
    /// If there is no address, one is malformed, or the thread cannot be started.
    pub fn start(self) -> Result<Follower, Error> {
        let (follower, work) = self.build()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let thread = std::thread::Builder::new().name("shichen-follower".into());
        let started = runtime.and_then(|runtime| thread.spawn(move || runtime.block_on(work)));
        started.map(|_| follower).map_err(|error| Error(format!("cannot start the follower's thread: {error}")))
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
        let parse =
            |address: String| Ok((endpoint::parse(&address, self.authority_pem.as_deref(), CALL_TIMEOUT)?, address));
        let endpoints = self.addresses.into_iter().map(parse).collect::<Result<Vec<_>, Error>>()?;
        if endpoints.is_empty() {
            return Err(Error("a follower needs at least one address".into()));
        }
        let host = HostClock::start();
        let display = ArcSwap::from_pointee(DisplayState::before_contact(host.wall()));
        let shared = Arc::new(Shared { host, display, connection: ArcSwap::from_pointee(Connection::Connecting) });
        let session = Session::new(shared.clone(), self.request, self.on_update);
        let (stop, stopped) = oneshot::channel();
        let work = async move {
            tokio::select! {
                () = session.run(endpoints) => {}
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
