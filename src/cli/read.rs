//! `now`, `forecast` and `health`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::args::{ClockQuery, ForecastArgs, HealthArgs, NowArgs};
use super::output::{self, describe_span, describe_time, period_name, print_line};
use crate::clock::UnixTime;
use crate::proto::clock_service_client::ClockServiceClient as Client;
use crate::proto::{GetClockRequest, ListChangesRequest, Period};

/// Leaves time to start and stop within the 2 s that probes count on.
const HEALTH_TIMEOUT: Duration = Duration::from_millis(1_700);

pub async fn now(args: NowArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = args.query;
    let connection = remote.connect().await?;
    let request = GetClockRequest { world, locales, at: args.at };
    let response = connection.call(Client::new, Client::get_clock, request).await?;
    output::print_clock(&response.clock.unwrap_or_default(), remote.json)?;
    Ok(ExitCode::SUCCESS)
}

pub async fn forecast(args: ForecastArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = args.query;
    let connection = remote.connect().await?;

    // The waits that are printed count from the daemon's server time, so ask for that first.
    let request = GetClockRequest { world: world.clone(), locales: vec![], at: args.after };
    let start = connection.call(Client::new, Client::get_clock, request).await?;
    let after = start.clock.unwrap_or_default().server_time;

    let period = args.period.and_then(|name| Period::from_str_name(&format!("PERIOD_{}", name.to_uppercase())));
    let period = period.unwrap_or(Period::Unspecified);
    let request = ListChangesRequest { world, locales, after, count: args.count, period: period.into(), ..Default::default() };
    let response = connection.call(Client::new, Client::list_changes, request).await?;
    if remote.json {
        output::print_message(&response)?;
        return Ok(ExitCode::SUCCESS);
    }
    if response.clocks.is_empty() {
        print_line("nothing will change: this world's time stands still")?;
    }
    for clock in &response.clocks {
        let wait = UnixTime::from(clock.server_time.unwrap_or_default()) - UnixTime::from(after.unwrap_or_default());
        let wait = describe_span(wait);
        let time = describe_time(clock.server_time);
        let period = period_name(clock);
        print_line(format_args!(
            "{time}  in {wait:>11}  {:02}:{:02}  {period:<7}  {}",
            clock.hour, clock.minute, clock.text
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn health(HealthArgs { liveness, remote }: HealthArgs) -> anyhow::Result<ExitCode> {
    let service = if liveness { "liveness" } else { "" };
    let request = HealthCheckRequest { service: service.to_owned() };
    let check = async {
        let connection = remote.connect().await?;
        connection.call(HealthClient::new, HealthClient::check, request).await
    };
    let Ok(response) = tokio::time::timeout(HEALTH_TIMEOUT, check).await else {
        bail!("no daemon serves at {}: no answer in time", remote.public_address());
    };
    let status = response?.status();
    if remote.json {
        output::print_json(serde_json::json!({ "status": status.as_str_name() }))?;
    } else {
        print_line(status.as_str_name())?;
    }
    Ok(if status == ServingStatus::Serving { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
