//! The arguments, and their help.

mod control;
mod local;
mod read;
mod remote;
mod report;

use clap::{Parser, Subcommand};

pub use self::control::{
    AdvanceArgs, Control, Goal, HistoryArgs, HoldArgs, ResetArgs, SetArgs, SpeedArgs, Target, WorldCommand,
};
pub use self::local::{CheckArgs, Locale, LocaleArgs, LogFormat, Moment, ServeArgs};
pub use self::read::{
    AnchorArgs, ClockQuery, EventsArgs, ForecastArgs, ForecastFilter, HealthArgs, NowArgs, WatchArgs,
};
pub use self::remote::{Admin, Remote};
pub use self::report::ReportArgs;
use crate::config::parse_time;
use crate::proto::Timestamp;

/// Keeps a game's time of day, calendar and events, and serves them to its UIs and servers.
#[derive(Parser)]
#[command(name = "shichen", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon
    Serve(ServeArgs),
    /// Validate the config, the locales and the state folder, and list every problem
    Check(CheckArgs),
    /// Print the clock
    Now(NowArgs),
    /// Follow the clock: live on a terminal, a line per update in a pipe
    Watch(WatchArgs),
    /// List the coming changes, or when a season or a moon's phase next begins
    Forecast(ForecastArgs),
    /// List the events that are under way or coming, or follow their beginnings and ends
    Events(EventsArgs),
    /// Print the epoch and game_offset that keep a world's present time through a change of its day length
    Anchor(AnchorArgs),
    /// Send this host's time and zone to the daemon, as the game server's
    Report(ReportArgs),
    #[command(flatten)]
    World(WorldCommand),
    #[command(flatten)]
    Control(Control),
    /// Exit with 0 if the daemon is ready, else with 1, within 2 s
    Health(HealthArgs),
    /// Tools for translators, which need no daemon
    #[command(subcommand)]
    Locale(Locale),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn parse_timestamp(text: &str) -> Result<Timestamp, String> {
    parse_time(text).map(Timestamp::from)
}
