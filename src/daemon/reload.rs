//! Reloading: one at a time, read off the clock's thread, and logged.

use std::sync::Arc;

use tokio::sync::Mutex;
use tracing::{error, info, warn};

use super::writer::WriterHandle;
use super::{Metrics, Refusal, View};
use crate::config::Sources;
use crate::proto::ReloadResponse;

pub struct Reloader {
    sources: Arc<Sources>,
    turn: Mutex<()>,
}

impl Reloader {
    pub fn new(sources: Sources) -> Self {
        Self { sources: Arc::new(sources), turn: Mutex::default() }
    }

    pub async fn reload(
        &self,
        view: &View,
        writer: &WriterHandle,
        metrics: &Metrics,
    ) -> Result<ReloadResponse, Refusal> {
        let _turn = self.turn.lock().await;
        let (sources, current) = (self.sources.clone(), view.setup());
        let known = current.findings();
        let reading = tokio::task::spawn_blocking(move || current.reload(&sources));
        let (setup, changed) = reading.await.map_err(|_| Refusal::Dead)?;
        let findings = setup.findings();
        writer.run(move |writer| writer.install(Arc::new(setup))).await??;

        changed.iter().for_each(|what| info!("reloaded: {what}"));
        findings.errors.iter().for_each(|why| error!("the last good version stays: {why}"));
        findings.warnings.iter().filter(|what| !known.warnings.contains(what)).for_each(|what| warn!("{what}"));
        metrics.count_reload(findings.errors.is_empty());
        Ok(ReloadResponse { changed, errors: findings.errors, warnings: findings.warnings })
    }
}
