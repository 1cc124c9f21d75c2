//! The arguments, and their help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::clock::{DEFAULT_WORLD, Span, TimeOfDay, UnixTime};
use crate::config::{Sources, parse_bias_minutes, parse_rate, parse_span, parse_time, parse_time_of_day};
use crate::proto::Timestamp;

/// A game's time of day: server time in, localized minimap clock out.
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
    /// Print the epoch and game_offset that keep a world's present time through a change of its day length
    Anchor(AnchorArgs),
    /// Send this host's time and zone to the daemon, as the game server's
    Report(ReportArgs),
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

#[derive(Subcommand)]
pub enum Control {
    /// Move forward to the next such time of day
    Set {
        /// Such as 18:30 or 6pm
        #[arg(value_name = "TIME", value_parser = parse_time_of_day)]
        time: TimeOfDay,
        /// Get there by running fast for this long, such as 10s
        #[arg(long, value_name = "DURATION", value_parser = parse_span)]
        over: Option<Span>,
        #[command(flatten)]
        target: Target,
    },
    /// Stop a world's time
    Pause(Target),
    /// Let a paused world's time run on
    Resume(Target),
    /// Run on from the current game time at another rate
    Speed {
        /// Game seconds per real second, 0.001 to 10000, such as 12 or 144/7
        #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_rate)]
        time_scale: f64,
        #[command(flatten)]
        target: Target,
    },
    /// Drop a world's override, so that it follows the formula again
    Reset {
        /// Instead, forget the reported time and bias
        #[arg(long, conflicts_with = "world")]
        sync: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Read the config and the locales again; exit with 1 if something cannot be used
    Reload(Admin),
    /// Describe the daemon: sync, worlds, subscribers and locales
    Status(Admin),
}

#[derive(Subcommand)]
pub enum Locale {
    /// Print the clock strings of the game's string table as .ftl
    Import {
        #[arg(value_name = "FILE.stf")]
        file: PathBuf,
    },
    /// Print a whole day in one locale, and the world's names
    Preview {
        #[command(flatten)]
        locale: LocaleArgs,
        /// Print only one moment: a time of day such as 17:05, or a server time as RFC 3339 or Unix seconds
        #[arg(long, value_name = "TIME", value_parser = parse_moment)]
        at: Option<Moment>,
    },
    /// Print the characters that a font needs for one locale
    Glyphs(LocaleArgs),
}

#[derive(Args)]
pub struct ConfigFile {
    /// The TOML file of settings [default: none]
    #[arg(long, short, env = "SHICHEN_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFile {
    pub fn sources(&self) -> Sources {
        Sources::with_process_environment(self.config.clone())
    }
}

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    pub config: ConfigFile,
    /// How to write the log. RUST_LOG sets its level
    #[arg(long, env = "SHICHEN_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub config: ConfigFile,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct LocaleArgs {
    /// A language tag, such as pt-BR
    pub tag: String,
    /// The folder that holds the locales [default: the config's locales.dir]
    #[arg(long, value_name = "FOLDER")]
    pub dir: Option<PathBuf>,
    /// The config's world, for its name, daylight, calendar and cycles [default: "default" to preview, and all for glyphs]
    #[arg(long, short)]
    pub world: Option<String>,
    #[command(flatten)]
    pub options: CheckArgs,
}

#[derive(Clone, Copy)]
pub enum Moment {
    TimeOfDay(TimeOfDay),
    ServerTime(UnixTime),
}

#[derive(Args)]
pub struct Remote {
    /// The daemon's address, or a URL [default: 127.0.0.1:7604 to read, 127.0.0.1:7605 to report and control]
    #[arg(long, value_name = "HOST:PORT")]
    pub addr: Option<String>,
    /// Speak TLS, and trust the certificates in this PEM file. An https:// address alone trusts the system's
    #[arg(long, env = "SHICHEN_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Admin {
    #[command(flatten)]
    pub remote: Remote,
    /// The file that holds the bearer token. Of several, the first is sent
    #[arg(long, env = "SHICHEN_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Target {
    /// The world to control
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    #[command(flatten)]
    pub admin: Admin,
}

#[derive(Args)]
pub struct ClockQuery {
    /// The world to read
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    /// A language tag. Repeat it or use commas for more, best first
    #[arg(long = "locale", short, value_name = "TAG", value_delimiter = ',')]
    pub locales: Vec<String>,
    #[command(flatten)]
    pub remote: Remote,
}

#[derive(Args)]
pub struct NowArgs {
    /// Another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    pub at: Option<Timestamp>,
    #[command(flatten)]
    pub query: ClockQuery,
}

#[derive(Args)]
pub struct WatchArgs {
    /// Get an update at least this often, such as 1s [default: the daemon's heartbeat]
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub interval: Option<Span>,
    #[command(flatten)]
    pub query: ClockQuery,
}

#[derive(Args)]
pub struct ForecastArgs {
    /// How many changes, at most 1500
    #[arg(long, short = 'n', default_value_t = 24)]
    pub count: i32,
    #[command(flatten)]
    pub filter: ForecastFilter,
    /// Start from another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    pub after: Option<Timestamp>,
    #[command(flatten)]
    pub query: ClockQuery,
}

#[derive(Args)]
pub struct ForecastFilter {
    /// Only the beginnings of this period
    #[arg(long, group = "only", value_parser = ["morning", "day", "dusk", "night"], ignore_case = true)]
    pub period: Option<String>,
    /// Only the first days of this season, such as winter
    #[arg(long, group = "only", value_name = "NAME")]
    pub season: Option<String>,
    /// Only the first days of this month
    #[arg(long, group = "only", value_name = "NAME")]
    pub month: Option<String>,
    /// Only the beginnings of this weekday
    #[arg(long, group = "only", value_name = "NAME")]
    pub weekday: Option<String>,
    /// Only the beginnings of this phase, such as "full moon"
    #[arg(long, group = "only", value_name = "NAME")]
    pub phase: Option<String>,
    /// Only the beginnings of this cycle's phases
    #[arg(long, value_name = "NAME", conflicts_with_all = ["period", "season", "month", "weekday"])]
    pub cycle: Option<String>,
}

#[derive(Args)]
pub struct AnchorArgs {
    /// The world to read
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    #[command(flatten)]
    pub remote: Remote,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Keep reporting at this interval, such as 10s
    #[arg(long, value_name = "DURATION", value_parser = parse_span, conflicts_with_all = ["time", "packet", "force"])]
    pub every: Option<Span>,
    /// Send this time instead, with force and with no bias unless one is given: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    pub time: Option<Timestamp>,
    /// Send this bias instead: minutes WEST of UTC, such as -480, or an offset, such as UTC+8
    #[arg(long, value_name = "BIAS", allow_hyphen_values = true, value_parser = parse_bias)]
    pub bias: Option<i32>,
    /// Send the game's SERVER_TIME packet instead
    #[arg(long, value_name = "HEX", conflicts_with_all = ["time", "bias"])]
    pub packet: Option<String>,
    /// Apply the time at once, however far off it is
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub admin: Admin,
}

#[derive(Args)]
pub struct HealthArgs {
    /// Ask whether it is alive, not whether it is ready
    #[arg(long)]
    pub liveness: bool,
    #[command(flatten)]
    pub remote: Remote,
}

/// The daemon checks the range, and its refusal has a hint.
fn parse_bias(text: &str) -> Result<i32, String> {
    parse_bias_minutes(text)?.try_into().map_err(|_| "want minutes from -840 to 720".into())
}

fn parse_timestamp(text: &str) -> Result<Timestamp, String> {
    parse_time(text).map(Timestamp::from)
}

fn parse_moment(text: &str) -> Result<Moment, String> {
    // A small number, such as 5 or 1705, was meant as a time of day.
    let first_server_time = UnixTime(0) + Span::DAY;
    match parse_time(text) {
        Ok(time) if (first_server_time..UnixTime::END).contains(&time) => Ok(Moment::ServerTime(time)),
        _ => parse_time_of_day(text)
            .map(Moment::TimeOfDay)
            .map_err(|why| format!("{why}; or a server time with its zone, such as 2026-09-01T22:55:34Z")),
    }
}
