//! The command line: arguments in, terminal output out. Each command's arguments are declared beside its code.

mod admin;
mod backup;
mod check;
mod created;
mod locale;
mod log;
mod output;
mod read;
mod remote;
mod report;
mod serve;
mod signals;
mod watch;
mod weather;
mod world;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::{ExitCode, Termination};

use anyhow::Context;
use clap::{CommandFactory, Parser};

use crate::config::parse_time;
use crate::proto::Timestamp;

/// Keeps a game's time of day, calendar, events and weather, and serves them to its UIs and servers.
#[derive(Parser)]
#[command(name = "shichen", version)]
enum Cli {
    /// Run the daemon
    Serve(serve::ServeArgs),
    /// Validate the config, the locales and the state folder, and list every problem
    Check(check::CheckArgs),
    /// Print the clock
    Now(read::NowArgs),
    /// Follow the clock: live on a terminal, a line per update in a pipe
    Watch(watch::WatchArgs),
    /// Print the server time at which a world reaches a game day and time
    When(read::WhenArgs),
    /// List the coming changes, or when a season or a moon's phase next begins
    Forecast(read::ForecastArgs),
    /// List the events that are under way or coming, or follow their beginnings and ends
    Events(read::EventsArgs),
    /// List the weather that is under way or coming, or set it for a while
    Weather(weather::WeatherArgs),
    /// Send this host's time and zone to the daemon, as the game server's
    Report(report::ReportArgs),
    #[command(flatten)]
    Steer(world::WorldCommand),
    /// Create, delete and list worlds that are in no config, such as dungeons
    #[command(subcommand)]
    World(created::CreatedCommand),
    /// List who moved which world's time, and why, newest first
    History(admin::HistoryArgs),
    /// Read the config and the locales again; exit with 1 if something cannot be used
    Reload(remote::AdminArgs),
    /// Describe the daemon: sync, worlds, holds, subscribers and locales
    Status(admin::StatusArgs),
    /// Write a running daemon's whole state to a file
    Backup(backup::BackupArgs),
    /// Put a backup in a stopped daemon's state folder, and set aside what was there
    Restore(backup::RestoreArgs),
    /// Exit with 0 if the daemon is ready, else with 1, within 2 s
    Health(read::HealthArgs),
    /// Tools for translators, which need no daemon
    #[command(subcommand)]
    Locale(locale::LocaleCommand),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into a folder
    #[command(hide = true)]
    Man { folder: PathBuf },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // The classic console would show the escape codes of `watch` and of the log as they are.
    #[cfg(windows)]
    let _ = nu_ansi_term::enable_ansi_support();
    match run(Cli::parse()) {
        Ok(code) => code,
        // A reader that stops early, such as `head`, is not a failure.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::print_diagnostic("error", format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Cli) -> anyhow::Result<ExitCode> {
    match command {
        Cli::Serve(args) => Ok(serve::run(args)),
        Cli::Check(args) => check::run(args),
        Cli::Now(args) => block_on(read::now(args)),
        Cli::Watch(args) => block_on(watch::clock(args)),
        Cli::When(args) => block_on(read::when(args)),
        Cli::Forecast(args) => block_on(read::forecast(args)),
        Cli::Events(args) if args.watch => block_on(watch::events(args.query, args.cursor)),
        Cli::Events(args) => block_on(read::events(args)),
        Cli::Weather(args) => block_on(weather::run(args)),
        Cli::Report(args) => block_on(report::run(args)),
        Cli::Steer(command) => block_on(world::run(command)),
        Cli::World(command) => block_on(created::run(command)),
        Cli::History(args) => block_on(admin::history(args)),
        Cli::Reload(args) => block_on(admin::reload(args)),
        Cli::Status(args) => block_on(admin::status(args)),
        Cli::Backup(args) => block_on(backup::backup(args)),
        Cli::Restore(args) => backup::restore(args),
        Cli::Health(args) => block_on(read::health(args)),
        Cli::Locale(command) => locale::run(command),
        Cli::Completions { shell } => {
            // The generator panics if it cannot write, as to a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "shichen", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Cli::Man { folder } => {
            clap_mangen::generate_to(Cli::command(), &folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<impl Termination>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not outlast the command's own time limit.
    runtime.shutdown_background();
    result.map(Termination::report)
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn parse_timestamp(text: &str) -> Result<Timestamp, String> {
    parse_time(text).map(Timestamp::from)
}
