//! The commands that ask the public port one question: `now`, `when`, `forecast`, `events` and `health`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use itertools::Either::{self, Left, Right};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;

use super::output::{self, describe_almanac, describe_time, period_name, print_line, print_reply};
use super::remote::{ClockClient, DaemonChannel, HealthClient, RemoteArgs};
use super::{exit_code, parse_timestamp};
use crate::clock::{DEFAULT_WORLD, Period, Span, TimeOfDay, UnixTime};
use crate::config::parse_time_of_day;
use crate::format::write_short_span;
use crate::proto::{
    self, Clock, FindTimeRequest, GetClockRequest, ListChangesRequest, ListOccurrencesRequest, Occurrence, Timestamp,
};

/// This leaves time to start and stop within the 2 s that probes count on.
const HEALTH_TIMEOUT: Duration = Duration::from_millis(1_700);

#[derive(Args)]
pub struct ClockArgs {
    /// The world to read
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    /// A language tag. Repeat it or use commas for more, best first
    #[arg(long = "locale", short, value_name = "TAG", value_delimiter = ',')]
    pub locales: Vec<String>,
    #[command(flatten)]
    pub remote: RemoteArgs,
}

#[derive(Args)]
pub struct NowArgs {
    /// Another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    at: Option<Timestamp>,
    #[command(flatten)]
    query: ClockArgs,
}

pub async fn now(NowArgs { at, query }: NowArgs) -> anyhow::Result<()> {
    let ClockArgs { world, locales, remote } = query;
    let response = remote.connect().await?.call(ClockClient::get_clock, GetClockRequest { world, locales, at }).await?;
    output::print_clock(&response.clock.unwrap_or_default(), remote.json)
}

#[derive(Args)]
pub struct WhenArgs {
    /// The game day, as `now --json` has it. Or a time of day alone, for the next such time
    #[arg(value_name = "DAY", allow_negative_numbers = true, value_parser = parse_day_or_time)]
    day_or_time: Either<i64, TimeOfDay>,
    /// The time on that day, such as 18:30 or 6pm [default: 00:00]
    #[arg(value_parser = parse_time_of_day)]
    time: Option<TimeOfDay>,
    /// The world to read
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    world: String,
    #[command(flatten)]
    remote: RemoteArgs,
}

fn parse_day_or_time(text: &str) -> Result<Either<i64, TimeOfDay>, String> {
    let as_time = |_| parse_time_of_day(text).map(Right).map_err(|why| format!("{why}; or a game day, such as 412"));
    text.parse().map(Left).or_else(as_time)
}

pub async fn when(WhenArgs { day_or_time, time, world, remote }: WhenArgs) -> anyhow::Result<()> {
    let daemon = remote.connect().await?;
    let clock = clock_at(&daemon, &world, None).await?;
    let now = UnixTime::from(clock.server_time.unwrap_or_default());
    let (day, time) = match (day_or_time, time) {
        (Left(day), time) => (day, time.unwrap_or(TimeOfDay::MIDNIGHT)),
        (Right(time), None) => {
            let has_come = (time.hour().into(), time.minute().into()) <= (clock.hour, clock.minute);
            (clock.day + i64::from(has_come), time)
        }
        (Right(_), Some(_)) => bail!("there are two times of day; want a game day and a time, or a time alone"),
    };
    let request = FindTimeRequest { world, day, hour: time.hour().into(), minute: time.minute().into() };
    let response = daemon.call(ClockClient::find_time, request).await?;
    // The fraction of a second stays, so that `now --at` shows that very minute.
    let line = match response.server_time.map(|time| (time, UnixTime::from(time) - now)) {
        Some((time, wait)) if wait > Span::ZERO => format!("{time}  in {}", write_short_span(wait)),
        Some((time, wait)) => format!("{time}  {} ago", write_short_span(wait.abs())),
        None => "never: as it runs now, this world does not get there".to_owned(),
    };
    print_reply(&response, remote.json, || [line])
}

#[derive(Args)]
pub struct ForecastArgs {
    /// How many changes, at most 1500
    #[arg(long, short = 'n', default_value_t = 24)]
    count: i32,
    #[command(flatten)]
    filter: ForecastFilter,
    /// Start from another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    after: Option<Timestamp>,
    #[command(flatten)]
    query: ClockArgs,
}

#[derive(Args)]
struct ForecastFilter {
    /// Only the beginnings of this period: morning, day, dusk or night
    #[arg(long, group = "only")]
    period: Option<Period>,
    /// Only the first days of this season, such as winter
    #[arg(long, group = "only", value_name = "NAME")]
    season: Option<String>,
    /// Only the first days of this month
    #[arg(long, group = "only", value_name = "NAME")]
    month: Option<String>,
    /// Only the beginnings of this weekday
    #[arg(long, group = "only", value_name = "NAME")]
    weekday: Option<String>,
    /// Only the beginnings of this phase, such as "full moon"
    #[arg(long, group = "only", value_name = "NAME")]
    phase: Option<String>,
    /// Only the beginnings of this cycle's phases
    #[arg(long, value_name = "NAME", conflicts_with_all = ["period", "season", "month", "weekday"])]
    cycle: Option<String>,
}

pub async fn forecast(ForecastArgs { count, filter, after, query }: ForecastArgs) -> anyhow::Result<()> {
    let ClockArgs { world, locales, remote } = query;
    let daemon = remote.connect().await?;
    // The waits that are printed count from the daemon's server time, so ask for that first.
    let start = clock_at(&daemon, &world, after).await?;
    let request = ListChangesRequest {
        world,
        locales,
        after: start.server_time,
        count,
        period: filter.period.map_or(proto::Period::Unspecified, Into::into).into(),
        season: filter.season.unwrap_or_default(),
        month: filter.month.unwrap_or_default(),
        weekday: filter.weekday.unwrap_or_default(),
        phase: filter.phase.unwrap_or_default(),
        cycle: filter.cycle.unwrap_or_default(),
    };
    let response = daemon.call(ClockClient::list_changes, request).await?;
    print_reply(&response, remote.json, || match &response.clocks[..] {
        [] if start.time_scale == 0.0 => vec!["nothing will change: this world's time stands still".to_owned()],
        [] => vec!["none was found ahead".to_owned()],
        clocks => clocks.iter().map(|clock| change_line(clock, &start)).collect(),
    })
}

fn change_line(clock: &Clock, start: &Clock) -> String {
    let Clock { hour, minute, text, .. } = clock;
    let server_time = |clock: &Clock| UnixTime::from(clock.server_time.unwrap_or_default());
    let wait = write_short_span(server_time(clock) - server_time(start));
    let time = describe_time(clock.server_time);
    let period = period_name(clock);
    format!("{time}  in {wait:>11}  {hour:02}:{minute:02}  {period:<7}  {text}{}", describe_almanac(clock))
}

#[derive(Args)]
pub struct EventsArgs {
    /// Only this event
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// How many occurrences, at most 1500
    #[arg(long, short = 'n', default_value_t = 24)]
    count: i32,
    /// Start from another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    after: Option<Timestamp>,
    /// Instead, print what is under way, and then a line for each beginning, end and jump back
    #[arg(long, conflicts_with_all = ["event", "count", "after"])]
    pub watch: bool,
    /// Go on after the line of --watch --json that had this cursor
    #[arg(long, requires = "watch", conflicts_with_all = ["event", "count", "after"], allow_hyphen_values = true)]
    pub cursor: Option<String>,
    #[command(flatten)]
    pub query: ClockArgs,
}

pub async fn events(EventsArgs { event, count, after, query, .. }: EventsArgs) -> anyhow::Result<()> {
    let ClockArgs { world, locales, remote } = query;
    let daemon = remote.connect().await?;
    let start = clock_at(&daemon, &world, after).await?;
    let event = event.unwrap_or_default();
    let request = ListOccurrencesRequest { world, locales, event, after: start.server_time, count };
    let response = daemon.call(ClockClient::list_occurrences, request).await?;
    print_reply(&response, remote.json, || match &response.occurrences[..] {
        [] => vec!["no event is under way, and none was found ahead".to_owned()],
        occurrences => occurrences.iter().map(|occurrence| occurrence_line(occurrence, &start)).collect(),
    })
}

fn occurrence_line(occurrence: &Occurrence, clock: &Clock) -> String {
    let is_under_way = clock.events.iter().any(|active| active.id == occurrence.id);
    let times = output::describe_times([occurrence.start_time, occurrence.end_time], is_under_way, clock);
    format!("{times}  {}", output::describe_occurrence(occurrence))
}

/// Asks for a world's clock at a server time, or else now.
pub async fn clock_at(daemon: &DaemonChannel, world: &str, at: Option<Timestamp>) -> anyhow::Result<Clock> {
    let request = GetClockRequest { world: world.to_owned(), locales: vec![], at };
    Ok(daemon.call(ClockClient::get_clock, request).await?.clock.unwrap_or_default())
}

#[derive(Args)]
pub struct HealthArgs {
    /// Ask whether it is alive, not whether it is ready
    #[arg(long)]
    liveness: bool,
    #[command(flatten)]
    remote: RemoteArgs,
}

pub async fn health(HealthArgs { liveness, remote }: HealthArgs) -> anyhow::Result<ExitCode> {
    let service = if liveness { "liveness" } else { "" };
    let request = HealthCheckRequest { service: service.to_owned() };
    let check = async { anyhow::Ok(remote.connect().await?.call(HealthClient::check, request).await?) };
    let Ok(response) = tokio::time::timeout(HEALTH_TIMEOUT, check).await else {
        bail!("no daemon serves at {}: no answer in time", remote.public_address());
    };
    let status = response?.status();
    if remote.json {
        output::print_json(serde_json::json!({ "status": status.as_str_name() }))?;
    } else {
        print_line(status.as_str_name())?;
    }
    Ok(exit_code(status == ServingStatus::Serving))
}
