//! Requests from the operating system to stop or to reload.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Listening starts when this is made, so that no signal between then and the first wait is lost.
pub struct StopSignals {
    #[cfg(unix)]
    terminate: Signal,
    #[cfg(unix)]
    interrupt: Signal,
}

#[cfg(unix)]
impl StopSignals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }

    pub async fn wait(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl StopSignals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {})
    }

    pub async fn wait(&mut self) {
        _ = tokio::signal::ctrl_c().await;
    }
}

/// Yields an item for each SIGHUP.
pub fn hangups() -> io::Result<impl futures_util::Stream<Item = ()> + Unpin> {
    #[cfg(unix)]
    return signal(SignalKind::hangup())
        .map(|mut hangups| futures_util::stream::poll_fn(move |context| hangups.poll_recv(context)));
    #[cfg(not(unix))]
    Ok(futures_util::stream::pending())
}

/// By default a write past the limit kills the process. After this, the write only fails.
pub fn survive_file_size_limit() -> io::Result<()> {
    // The handler outlasts the listener.
    #[cfg(unix)]
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    Ok(())
}
