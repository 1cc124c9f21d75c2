//! The command line: arguments in, terminal output out.

mod anchor;
mod args;
mod check;
mod commands;
mod control;
mod delivery;
mod events;
mod forecast;
mod glyphs;
mod history;
mod locale;
mod logging;
mod output;
mod preview;
mod read;
mod remote;
mod report;
mod serve;
mod signals;
mod status;
mod systemd;
mod unreachable;
mod watch;
mod watch_events;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match run(Cli::parse().command) {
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

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(args) => Ok(serve::run(args)),
        Command::Check(args) => check::run(args),
        Command::Locale(command) => locale::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "shichen", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Now(args) => run_client(read::now(args)),
        Command::Forecast(args) => run_client(forecast::run(args)),
        Command::Events(args) if args.watch => run_client(watch_events::run(args)),
        Command::Events(args) => run_client(events::run(args)),
        Command::Anchor(args) => run_client(anchor::run(args)),
        Command::Health(args) => run_client(read::health(args)),
        Command::Watch(args) => run_client(watch::run(args)),
        Command::Report(args) => run_client(report::run(args)),
        Command::World(command) => run_client(commands::run(command)),
        Command::Control(command) => run_client(control::run(command)),
    }
}

fn run_client(work: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A name lookup that hangs must not outlast the command's own time limit.
    runtime.shutdown_background();
    result
}
