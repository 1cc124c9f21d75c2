//! What the host does to the daemon: its clocks, its disk and its pipes.

use crate::support::*;

/// Server time minus our wall clock.
async fn offset(daemon: &Daemon) -> f64 {
    seconds(daemon.now("").await.server_time) - host_time()
}

/// As in a suspend, the process does not run and `CLOCK_MONOTONIC` stands still.
#[tokio::test]
#[cfg(target_os = "linux")]
#[ignore = "needs faketime"]
async fn after_a_suspend_the_clock_is_right_and_no_longer_synced() {
    let mut folder = Folder::new("sync.stale_after = '3s'");
    folder.shift_clocks(0);
    let mut daemon = folder.serve().await;
    daemon.report(host_time(), true).await.unwrap();
    daemon.process.signal(Signal::STOP);
    let stopped = host_time();
    until("the suspend to end", async || host_time() > stopped + 4.1).await;
    daemon.folder.shift_clocks(-4);
    daemon.process.signal(Signal::CONT);
    assert_eq!(daemon.now("").await.sync_state(), SyncState::Holdover);
    assert!(offset(&daemon).await.abs() < 2.0);
}
