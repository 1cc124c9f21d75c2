//! The arguments of `report`.

use clap::Args;

use super::{Admin, parse_timestamp};
use crate::clock::Span;
use crate::config::{parse_bias_minutes, parse_span};
use crate::proto::Timestamp;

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

/// The daemon checks the range, and its refusal has a hint.
fn parse_bias(text: &str) -> Result<i32, String> {
    parse_bias_minutes(text)?.try_into().map_err(|_| "want minutes from -840 to 720".into())
}
