//! `now` and `health`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;

use super::args::{ClockQuery, HealthArgs, NowArgs};
use super::output::{self, print_line};
use super::remote::{ClockClient, HealthClient};
use crate::proto::GetClockRequest;

/// Leaves time to start and stop within the 2 s that probes count on.
const HEALTH_TIMEOUT: Duration = Duration::from_millis(1_700);

pub async fn now(args: NowArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = args.query;
    let connection = remote.connect().await?;
    let request = GetClockRequest { world, locales, at: args.at };
    let response = connection.call(ClockClient::get_clock, request).await?;
    output::print_clock(&response.clock.unwrap_or_default(), remote.json)?;
    Ok(ExitCode::SUCCESS)
}

pub async fn health(HealthArgs { liveness, remote }: HealthArgs) -> anyhow::Result<ExitCode> {
    let service = if liveness { "liveness" } else { "" };
    let request = HealthCheckRequest { service: service.to_owned() };
    let check = async {
        let connection = remote.connect().await?;
        connection.call(HealthClient::check, request).await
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
