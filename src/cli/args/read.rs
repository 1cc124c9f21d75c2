//! The arguments of the commands that read from the public port.

use clap::Args;

use super::{Remote, parse_timestamp};
use crate::clock::{DEFAULT_WORLD, Period, Span};
use crate::config::parse_span;
use crate::proto::Timestamp;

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
    /// Only the beginnings of this period: morning, day, dusk or night
    #[arg(long, group = "only")]
    pub period: Option<Period>,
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
pub struct EventsArgs {
    /// Only this event
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// How many occurrences, at most 1500
    #[arg(long, short = 'n', default_value_t = 24)]
    pub count: i32,
    /// Start from another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    pub after: Option<Timestamp>,
    /// Instead, print what is under way, and then a line for each beginning, end and jump back
    #[arg(long, conflicts_with_all = ["event", "count", "after"])]
    pub watch: bool,
    /// Go on after the line of --watch --json that had this cursor
    #[arg(long, requires = "watch", conflicts_with_all = ["event", "count", "after"], allow_hyphen_values = true)]
    pub cursor: Option<String>,
    #[command(flatten)]
    pub query: ClockQuery,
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
pub struct HealthArgs {
    /// Ask whether it is alive, not whether it is ready
    #[arg(long)]
    pub liveness: bool,
    #[command(flatten)]
    pub remote: Remote,
}
