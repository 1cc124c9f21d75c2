//! `serve`: start-up and shutdown.

use std::process::ExitCode;
use std::sync::Arc;

use futures_util::StreamExt;
use tracing::{info, warn};

use super::args::ServeArgs;
use super::logging::Log;
use super::signals::{self, Signals};
use super::{output, systemd};
use crate::api::Ports;
use crate::config::Sources;
use crate::daemon::{Daemon, LoadedFiles};
use crate::diagnostics::Diagnostics;

const MAX_WORLDS_LOGGED: usize = 20;

pub fn run(ServeArgs { config, log_format }: ServeArgs) -> ExitCode {
    let log = Log::start(log_format);
    match load_and_serve(config.sources(), &log) {
        Ok(()) => {
            log.finish();
            ExitCode::SUCCESS
        }
        Err(diagnostics) => {
            log.finish_with_failure(&diagnostics);
            ExitCode::FAILURE
        }
    }
}

fn load_and_serve(sources: Sources, log: &Log) -> Result<(), Diagnostics> {
    let files = LoadedFiles::load(&sources);
    let diagnostics = files.config_diagnostics();
    if !diagnostics.errors.is_empty() {
        return Err(diagnostics);
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(Diagnostics::of_error)?;
    let served = runtime.block_on(serve(sources, files, log));
    // The grace period is over, so do not wait for the tasks that are still running.
    runtime.shutdown_background();
    served.map_err(|error| Diagnostics::of_error(format_args!("{error:#}")))
}

async fn serve(sources: Sources, files: LoadedFiles, log: &Log) -> anyhow::Result<()> {
    signals::survive_file_size_limit()?;
    let mut signals = Signals::listen()?;
    let mut hangups = signals::hangups()?;
    let descriptor_limit = rlimit::increase_nofile_limit(u64::MAX)?;
    let ports = Ports::bind(&files.config)?;
    let public = ports.public.address()?;
    let admin = ports.admin.address()?;
    let daemon = Daemon::start(sources, files, log.dropped_lines.clone()).await?;
    let server = ports.serve(&daemon, descriptor_limit)?;
    log_what_is_served(&daemon)?;
    info!(%public, %admin, descriptor_limit, version = env!("CARGO_PKG_VERSION"), "shichen is listening");
    systemd::notify_ready(daemon.clone());

    let reload_on_hangup = async {
        while hangups.next().await.is_some() {
            info!("SIGHUP: reloading");
            _ = daemon.reload().await;
        }
    };
    tokio::select! {
        () = signals.wait_for_stop() => {}
        () = reload_on_hangup => {}
    }

    info!("shutting down");
    systemd::notify_stopping();
    // Leave a fifth of the grace period for the process to exit.
    let grace = daemon.snapshots.files().config.server.shutdown_grace * 4 / 5;
    let graceful_shutdown = async {
        daemon.drain().await;
        server.close().await;
    };
    tokio::select! {
        finished = tokio::time::timeout(grace, graceful_shutdown) => {
            if finished.is_err() {
                info!("not waiting for the last peers");
            }
        }
        () = signals.wait_for_stop() => {}
    }
    Ok(())
}

fn log_what_is_served(daemon: &Arc<Daemon>) -> anyhow::Result<()> {
    let moment = daemon.snapshots.now();
    let files = &moment.snapshot.files;
    let diagnostics = files.diagnostics();
    for error in &diagnostics.errors {
        warn!(%error, "a file is left out");
    }
    for warning in &diagnostics.warnings {
        warn!(%warning, "a file needs attention");
    }
    for (tag, source) in files.catalog.origins() {
        info!(%tag, source, "serving a locale");
    }
    for (world, _) in files.config.worlds_in_order().take(MAX_WORLDS_LOGGED) {
        info!(world, clock = output::describe_clock(&moment.clock(world)?), "serving a world");
    }
    if let Some(count) = files.config.worlds.len().checked_sub(MAX_WORLDS_LOGGED).filter(|&count| count > 0) {
        info!(count, "serving more worlds");
    }
    Ok(())
}
