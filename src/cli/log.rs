//! The daemon's log. It goes to standard error from a thread of its own, so that a reader who stops holds up nothing.

use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::ValueEnum;
use tracing::{error, warn};
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::EnvFilter;

use super::output;
use crate::diagnostics::Diagnostics;

/// Lines beyond this many that standard error has not taken are dropped, and counted.
const MAX_WAITING_LINES: usize = 4_096;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub struct Log {
    pub dropped_lines: ErrorCounter,
    format: LogFormat,
    flush_on_drop: WorkerGuard,
}

impl Log {
    pub fn start(format: LogFormat) -> Self {
        let (writer, flush_on_drop) =
            NonBlockingBuilder::default().buffered_lines_limit(MAX_WAITING_LINES).finish(io::stderr());
        let dropped_lines = writer.error_counter();
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,shichen=info,async_nats=off".into());
        let logger = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(writer)
            .with_target(false)
            .log_internal_errors(false);
        match format {
            LogFormat::Text if io::stderr().is_terminal() => logger.init(),
            LogFormat::Text => logger.with_ansi(false).init(),
            LogFormat::Json => logger.json().flatten_event(true).init(),
        }
        Self { dropped_lines, format, flush_on_drop }
    }

    /// Says why the daemon cannot start: to a person as `check` does, and to a log collector in JSON.
    pub fn finish_with_failure(self, diagnostics: &Diagnostics) {
        match self.format {
            LogFormat::Text => {
                self.finish();
                output::print_diagnostics(diagnostics);
            }
            LogFormat::Json => {
                diagnostics.errors.iter().for_each(|error| error!(error, "shichen cannot start"));
                diagnostics.warnings.iter().for_each(|warning| warn!(warning, "a file needs attention"));
                self.finish();
            }
        }
    }

    /// Writes the last lines, if they are taken in time.
    pub fn finish(self) {
        // When its own flush times out, the guard prints to standard output, which may be the same full pipe.
        // That would block, so the guard is dropped on a thread that we need not wait for.
        let (flushed, wait) = mpsc::channel();
        _ = thread::Builder::new().spawn(move || {
            drop(self.flush_on_drop);
            _ = flushed.send(());
        });
        _ = wait.recv_timeout(FLUSH_TIMEOUT);
    }
}
