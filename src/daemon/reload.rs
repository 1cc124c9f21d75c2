//! Reloading the config, the secrets and the locales, when asked or when a file changes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{error, info, warn};

use super::file_stamps::FileStamps;
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::snapshot::View;
use super::writer::WriterHandle;
use crate::config::Sources;
use crate::proto::ReloadResponse;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A save has finished when nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(120);
/// A file that is written all the time must not hold back the others.
const MAX_WAITS_FOR_QUIET: usize = 5;

pub struct Reloader {
    sources: Arc<Sources>,
    view: View,
    writer: WriterHandle,
    metrics: Arc<Metrics>,
    one_at_a_time: Mutex<()>,
}

impl Reloader {
    pub fn new(sources: Sources, view: View, writer: WriterHandle, metrics: Arc<Metrics>) -> Self {
        Self { sources: Arc::new(sources), view, writer, metrics, one_at_a_time: Mutex::default() }
    }

    /// The files are read off the writer's thread, so that commands do not wait for them.
    pub async fn reload(&self) -> Result<ReloadResponse, Refusal> {
        let _lock = self.one_at_a_time.lock().await;
        let sources = self.sources.clone();
        let running = self.view.setup();
        let known_warnings = running.findings().warnings;
        let (setup, changed) = spawn_blocking(move || running.reload(&sources)).await.map_err(|_| Refusal::Dead)?;
        let findings = setup.findings();
        self.writer.run(move |writer| writer.install(Arc::new(setup))).await??;

        for what in &changed {
            info!("reloaded: {what}");
        }
        for why in &findings.errors {
            error!("the last good version stays: {why}");
        }
        for warning in findings.warnings.iter().filter(|warning| !known_warnings.contains(warning)) {
            warn!("{warning}");
        }
        self.metrics.count_reload(findings.errors.is_empty());
        Ok(ReloadResponse { changed, errors: findings.errors, warnings: findings.warnings })
    }

    pub async fn reload_when_files_change(self: Arc<Self>) {
        loop {
            sleep(POLL_INTERVAL).await;
            if let Err(refusal) = self.reload_if_files_changed().await {
                error!("the files cannot be reloaded: {refusal}");
            }
        }
    }

    async fn reload_if_files_changed(&self) -> Result<(), Refusal> {
        let setup = self.view.setup();
        let mut stamps = renew(&setup.stamps).await?;
        if stamps == setup.stamps {
            return Ok(());
        }
        for _ in 0..MAX_WAITS_FOR_QUIET {
            sleep(QUIET).await;
            let latest = renew(&stamps).await?;
            if latest == stamps {
                break;
            }
            stamps = latest;
        }
        self.reload().await.map(drop)
    }
}

async fn renew(stamps: &FileStamps) -> Result<FileStamps, Refusal> {
    let stamps = stamps.clone();
    spawn_blocking(move || stamps.renewed()).await.map_err(|_| Refusal::Dead)
}
