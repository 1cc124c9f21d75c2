//! Reloading the config, the secrets and the locales, when asked or when a file changes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{error, info, warn};

use super::metrics::Metrics;
use super::refusal::Refusal;
use super::snapshot::View;
use super::watcher::Watcher;
use super::writer::WriterHandle;
use crate::config::Sources;
use crate::locale::Rescan;
use crate::proto::ReloadResponse;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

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

    pub async fn reload(&self) -> Result<ReloadResponse, Refusal> {
        self.reload_with(Rescan::All).await
    }

    /// The files are read off the writer's thread, so that commands do not wait for them.
    async fn reload_with(&self, rescan: Rescan) -> Result<ReloadResponse, Refusal> {
        let _lock = self.one_at_a_time.lock().await;
        let sources = self.sources.clone();
        let running = self.view.setup();
        let known_warnings: HashSet<String> = running.findings().warnings.into_iter().collect();
        let (setup, changed) = run_blocking(move || running.reload(&sources, &rescan)).await?;
        let findings = setup.findings();
        self.writer.run(move |writer| writer.install(Arc::new(setup))).await??;

        for what in &changed {
            info!("reloaded: {what}");
        }
        for why in &findings.errors {
            error!("the last good version stays: {why}");
        }
        for warning in findings.warnings.iter().filter(|warning| !known_warnings.contains(*warning)) {
            warn!("{warning}");
        }
        self.metrics.count_reload(findings.errors.is_empty());
        Ok(ReloadResponse { changed, errors: findings.errors, warnings: findings.warnings })
    }

    pub async fn reload_when_files_change(self: Arc<Self>) {
        let watcher = Arc::new(Mutex::new(Watcher::default()));
        loop {
            sleep(POLL_INTERVAL).await;
            if let Err(refusal) = self.reload_if_files_changed(watcher.clone()).await {
                error!("the files cannot be reloaded: {refusal}");
            }
        }
    }

    async fn reload_if_files_changed(&self, watcher: Arc<Mutex<Watcher>>) -> Result<(), Refusal> {
        let setup = self.view.setup();
        if let Some(rescan) = run_blocking(move || watcher.blocking_lock().poll(&setup)).await? {
            self.reload_with(rescan).await?;
        }
        Ok(())
    }
}

async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Refusal> {
    spawn_blocking(work).await.map_err(|_| Refusal::Dead)
}
