//! Tells systemd the daemon's state. Without systemd, these functions do nothing.

use std::sync::Arc;

use crate::daemon::Daemon;

#[cfg_attr(not(unix), expect(unused_variables))]
pub fn notify_ready(daemon: Arc<Daemon>) {
    #[cfg(unix)]
    {
        _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
        if let Some(timeout) = sd_notify::watchdog_enabled() {
            tokio::spawn(async move {
                loop {
                    if daemon.health().is_live() {
                        _ = sd_notify::notify(&[sd_notify::NotifyState::Watchdog]);
                    }
                    tokio::time::sleep(timeout / 3).await;
                }
            });
        }
    }
}

pub fn notify_stopping() {
    #[cfg(unix)]
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Stopping]);
}
