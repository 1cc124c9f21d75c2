//! The `weather` command, which lists spells from the public port, or sets the weather on the admin port.

use std::collections::BTreeSet;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};

use super::output::{describe_times, print_reply};
use super::parse_timestamp;
use super::read::clock_at;
use super::remote::{AdminClient, ClockClient};
use super::world::{OrderArgs, TargetArgs};
use crate::clock::Span;
use crate::config::parse_span;
use crate::proto::{Clock, ListWeatherRequest, SetWeatherRequest, Spell, Timestamp};

#[derive(Args)]
#[command(group = ArgGroup::new("order").args(["set", "reset"]).conflicts_with_all(["kind", "count", "after", "locales"]))]
#[command(group = ArgGroup::new("about").args(["reason", "request_id"]).multiple(true).requires("order"))]
pub struct WeatherArgs {
    /// Only this region [default: all]
    // A script's unset variable must not set the weather everywhere.
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    region: Option<String>,
    /// Only the spells of this kind
    #[arg(long, value_name = "NAME")]
    kind: Option<String>,
    /// How many spells, at most 1500
    #[arg(long, short = 'n', default_value_t = 24)]
    count: i32,
    /// Start from another server time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    after: Option<Timestamp>,
    /// A language tag. Repeat it or use commas for more, best first
    #[arg(long = "locale", short, value_name = "TAG", value_delimiter = ',')]
    locales: Vec<String>,
    /// Instead, make it this kind of weather now, in --region or in all regions that have the kind
    #[arg(long, value_name = "KIND", requires = "duration", value_parser = NonEmptyStringValueParser::new())]
    set: Option<String>,
    /// The real time for which it is set, such as 2h
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span, requires = "set", conflicts_with = "reset")]
    duration: Option<Span>,
    /// Instead, end the weather that is set, and go back to the forecast
    #[arg(long)]
    reset: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: WeatherArgs) -> anyhow::Result<()> {
    if args.set.is_some() || args.reset { set(args).await } else { list(args).await }
}

async fn set(WeatherArgs { region, set, duration, target, .. }: WeatherArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let [region, kind] = [region, set].map(Option::unwrap_or_default);
    let request = SetWeatherRequest { world, region, kind, duration: duration.map(Into::into), request_id, reason };
    target.order.print_clock(target.order.deliver(AdminClient::set_weather, request).await?.clock)
}

async fn list(WeatherArgs { region, kind, count, after, locales, target, .. }: WeatherArgs) -> anyhow::Result<()> {
    let TargetArgs { world, order: OrderArgs { admin, .. } } = target;
    let daemon = admin.remote.connect().await?;
    let start = clock_at(&daemon, &world, after).await?;
    let [region, kind] = [region, kind].map(Option::unwrap_or_default);
    let request = ListWeatherRequest { world, locales, region, kind, after: start.server_time, count };
    let response = daemon.call(ClockClient::list_weather, request).await?;
    print_reply(&response, admin.remote.json, || match &response.spells[..] {
        [] if start.weather.is_empty() => vec!["this world has no weather".to_owned()],
        [] => vec!["none is under way, and none was found ahead".to_owned()],
        spells => spell_lines(spells, &start),
    })
}

fn spell_lines(spells: &[Spell], clock: &Clock) -> Vec<String> {
    let mut regions_listed = BTreeSet::new();
    let lines = spells.iter().map(|Spell { region, kind, start_time, end_time }| {
        let kind = kind.clone().unwrap_or_default();
        let shown = clock.weather.iter().find(|weather| weather.region == *region).and_then(|now| now.kind.as_ref());
        let is_under_way = regions_listed.insert(region) && shown.is_some_and(|shown| shown.name == kind.name);
        format!("{}  {region}: {}", describe_times([*start_time, *end_time], is_under_way, clock), kind.text)
    });
    lines.collect()
}
