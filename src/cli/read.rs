//! `now`, `anchor` and `health`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::args::{AnchorArgs, ClockQuery, HealthArgs, NowArgs};
use super::output::{self, print_line};
use crate::clock::{GameTime, Span};
use crate::config::Anchor;
use crate::proto::clock_service_client::ClockServiceClient as Client;
use crate::proto::{GetClockRequest, Timestamp};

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

pub async fn anchor(AnchorArgs { world, remote }: AnchorArgs) -> anyhow::Result<ExitCode> {
    let connection = remote.connect().await?;
    let clock_at = async |at| {
        let request = GetClockRequest { world: world.clone(), locales: vec![], at };
        anyhow::Ok(connection.call(Client::new, Client::get_clock, request).await?.clock.unwrap_or_default())
    };
    // A whole second is easier to read in a config.
    let epoch = Timestamp { nanos: 0, ..clock_at(None).await?.server_time.unwrap_or_default() };
    let clock = clock_at(Some(epoch)).await?;
    // A double holds a day's nanoseconds exactly.
    let game = GameTime::midnight_of(clock.day) + Span::DAY.scaled(clock.phase);
    let anchor = Anchor::new(epoch.into(), game);
    if remote.json {
        output::print_json(serde_json::json!({ "epoch": anchor.epoch, "game_offset": anchor.game_offset }))?;
    } else {
        anchor.lines().into_iter().try_for_each(print_line)?;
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
