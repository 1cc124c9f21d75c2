//! The `forecast` command, which lists coming changes.

use std::process::ExitCode;

use super::args::{ClockQuery, ForecastArgs, ForecastFilter};
use super::output::{self, describe_almanac, describe_time, period_name, print_line};
use super::remote::ClockClient;
use crate::clock::UnixTime;
use crate::format::write_short_span;
use crate::proto::{Clock, GetClockRequest, ListChangesRequest, Period};

pub async fn run(args: ForecastArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = args.query;
    let connection = remote.connect().await?;

    // The waits that are printed count from the daemon's server time, so ask for that first.
    let request = GetClockRequest { world: world.clone(), locales: vec![], at: args.after };
    let start = connection.call(ClockClient::get_clock, request).await?.clock.unwrap_or_default();
    let ForecastFilter { period, season, month, weekday, phase, cycle } = args.filter;
    let request = ListChangesRequest {
        world,
        locales,
        after: start.server_time,
        count: args.count,
        period: period.map_or(Period::Unspecified, Period::from).into(),
        season: season.unwrap_or_default(),
        month: month.unwrap_or_default(),
        weekday: weekday.unwrap_or_default(),
        phase: phase.unwrap_or_default(),
        cycle: cycle.unwrap_or_default(),
    };
    let response = connection.call(ClockClient::list_changes, request).await?;
    if remote.json {
        output::print_message(&response)?;
        return Ok(ExitCode::SUCCESS);
    }
    if response.clocks.is_empty() && start.time_scale == 0.0 {
        print_line("nothing will change: this world's time stands still")?;
    } else if response.clocks.is_empty() {
        print_line("none was found ahead")?;
    }
    for clock in &response.clocks {
        print_line(describe_change(clock, &start))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn describe_change(clock: &Clock, start: &Clock) -> String {
    let Clock { hour, minute, text, .. } = clock;
    let server_time = |clock: &Clock| UnixTime::from(clock.server_time.unwrap_or_default());
    let wait = write_short_span(server_time(clock) - server_time(start));
    let time = describe_time(clock.server_time);
    let period = period_name(clock);
    format!("{time}  in {wait:>11}  {hour:02}:{minute:02}  {period:<7}  {text}{}", describe_almanac(clock))
}
