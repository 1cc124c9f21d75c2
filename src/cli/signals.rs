//! Requests from the operating system to stop or to reload.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows;

/// Listening starts when this is made, so that no signal between then and the first wait is lost.
#[cfg(unix)]
pub struct StopSignals {
    terminate: Signal,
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

#[cfg(windows)]
pub struct StopSignals {
    ctrl_c: windows::CtrlC,
    /// A supervisor can send this to one process group, which it cannot do with Ctrl-C.
    ctrl_break: windows::CtrlBreak,
    console_close: windows::CtrlClose,
    system_shutdown: windows::CtrlShutdown,
}

#[cfg(windows)]
impl StopSignals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            ctrl_c: windows::ctrl_c()?,
            ctrl_break: windows::ctrl_break()?,
            console_close: windows::ctrl_close()?,
            system_shutdown: windows::ctrl_shutdown()?,
        })
    }

    pub async fn wait(&mut self) {
        tokio::select! {
            _ = self.ctrl_c.recv() => {}
            _ = self.ctrl_break.recv() => {}
            _ = self.console_close.recv() => {}
            _ = self.system_shutdown.recv() => {}
        }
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
