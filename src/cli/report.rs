//! The `report` command, which sends the game server's time to the daemon.

use std::io;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use clap::Args;
use jiff::tz::TimeZone;
use tonic::Code;

use super::output::{print_diagnostic, print_reply};
use super::parse_timestamp;
use super::remote::{AdminArgs, CallError, IngestClient};
use super::signals::StopSignals;
use crate::clock::{Span, UnixTime};
use crate::config::{parse_bias_minutes, parse_span};
use crate::host::HostClock;
use crate::proto::{ReportServerTimeRequest, Timestamp};

const MIN_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Args)]
pub struct ReportArgs {
    /// Keep reporting at this interval, such as 10s
    #[arg(long, value_name = "DURATION", value_parser = parse_span, conflicts_with_all = ["time", "packet", "force"])]
    every: Option<Span>,
    /// Send this time instead, with force and with no bias unless one is given: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    time: Option<Timestamp>,
    /// Send this bias instead: minutes WEST of UTC, such as -480, or an offset, such as UTC+8
    #[arg(long, value_name = "BIAS", allow_hyphen_values = true, value_parser = parse_bias)]
    bias: Option<i32>,
    /// Send the game's SERVER_TIME packet instead
    #[arg(long, value_name = "HEX", conflicts_with_all = ["time", "bias"])]
    packet: Option<String>,
    /// Apply the time at once, however far off it is
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    admin: AdminArgs,
}

pub async fn run(args: ReportArgs) -> anyhow::Result<()> {
    let Some(every) = args.every.map(Span::to_duration) else {
        return send(&args).await;
    };
    ensure!(every >= MIN_INTERVAL, "--every is {every:?}: want at least {MIN_INTERVAL:?}");
    let mut signals = StopSignals::listen()?;
    let keep_reporting = async {
        let mut has_reported = false;
        loop {
            match send(&args).await {
                Ok(()) => has_reported = true,
                Err(error) if is_permanent(&error, has_reported) => return Err(error),
                Err(error) => print_diagnostic("warning", format_args!("{error:#}; trying again")),
            }
            tokio::time::sleep(every).await;
        }
    };
    tokio::select! {
        failed = keep_reporting => failed,
        () = signals.wait() => Ok(()),
    }
}

/// A daemon that is unreachable may come back, but one that refuses the request will do so again. The exception is
/// a token that has worked: in a rotation, the daemon's file and ours never change at the same instant.
fn is_permanent(error: &anyhow::Error, has_reported: bool) -> bool {
    let is_permanent_code = |code| match code {
        Code::Unauthenticated | Code::PermissionDenied => !has_reported,
        Code::InvalidArgument | Code::Unimplemented => true,
        _ => false,
    };
    error.is::<io::Error>()
        || error.is::<crate::client::Error>()
        || matches!(error.downcast_ref(), Some(CallError::Refused(status)) if is_permanent_code(status.code()))
}

/// Each report has a connection of its own, so that it finds a restarted daemon and a rotated token.
async fn send(args: &ReportArgs) -> anyhow::Result<()> {
    let packet = args.packet.as_deref().map(parse_hex).transpose()?;
    let daemon = args.admin.connect().await?;
    let request = match (packet, args.time) {
        (Some(packet), _) => ReportServerTimeRequest { packet, force: args.force, ..Default::default() },
        (None, Some(time)) => ReportServerTimeRequest {
            server_time: Some(time),
            timezone_bias_minutes: args.bias,
            force: true,
            packet: vec![],
        },
        (None, None) => {
            let zone = host_zone();
            // Read the clock last, so that the time is as fresh as it can be.
            let now = HostClock::start().wall().time;
            let bias = match args.bias {
                Some(bias) => bias,
                None => bias_of(&zone?, now)?,
            };
            ReportServerTimeRequest {
                server_time: Some(now.into()),
                timezone_bias_minutes: Some(bias),
                force: args.force,
                packet: vec![],
            }
        }
    };
    let response = daemon.call(IngestClient::report_server_time, request).await?;
    let outcome = response.outcome().as_str_name().trim_start_matches("OUTCOME_").to_lowercase();
    let offset = Span::from(response.host_offset.unwrap_or_default());
    let line = format!("{outcome}: server time minus the daemon's host clock is {offset}");
    print_reply(&response, args.admin.remote.json, || [line])
}

/// A host with no zone is on UTC, but a mistyped `TZ` must be an error.
fn host_zone() -> io::Result<TimeZone> {
    TimeZone::try_system().or_else(|_| match std::env::var_os("TZ") {
        Some(name) => Err(io::Error::other(format!("TZ is {name:?}: no such time zone; fix it, or give --bias"))),
        None => Ok(TimeZone::UTC),
    })
}

fn bias_of(zone: &TimeZone, now: UnixTime) -> anyhow::Result<i32> {
    let utc_offset = zone.to_offset(jiff::Timestamp::from_nanosecond(now.0)?);
    Ok(-utc_offset.seconds() / 60)
}

/// Accepts hex as packet sniffers print it: with spaces or colons, in either case.
fn parse_hex(text: &str) -> anyhow::Result<Vec<u8>> {
    let digits = text.replace(|c: char| c.is_whitespace() || c == ':', "");
    hex::decode(digits.trim_start_matches("0x"))
        .map_err(|why| anyhow!("--packet is {text:?}: want pairs of hex digits ({why})"))
}

/// The daemon checks the range, and its refusal has a hint.
fn parse_bias(text: &str) -> Result<i32, String> {
    parse_bias_minutes(text)?.try_into().map_err(|_| "want minutes from -840 to 720".into())
}
