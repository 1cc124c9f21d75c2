//! A backup of the running daemon.

use tokio::sync::Mutex;

use super::Daemon;
use crate::store::make_backup;

/// Making a backup takes a core, and memory for the whole state, so callers take turns.
static TURN: Mutex<()> = Mutex::const_new(());

impl Daemon {
    /// Returns the bytes of a backup file. It is made from one snapshot, so it is consistent and delays no command.
    pub async fn backup(&self) -> anyhow::Result<Vec<u8>> {
        let turn = TURN.lock().await;
        let snapshots = self.snapshots.clone();
        let make = move || {
            let _turn = turn;
            let snapshot = snapshots.now().snapshot;
            let wall = snapshots.host.wall();
            make_backup(&snapshot.state.to_saved(wall, snapshots.host.boot(wall)))
        };
        tokio::task::spawn_blocking(make).await?
    }
}
