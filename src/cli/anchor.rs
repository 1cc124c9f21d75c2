//! The `anchor` command, which prints the settings that pin a world's present time.

use std::process::ExitCode;

use super::args::AnchorArgs;
use super::output::{self, print_line};
use super::remote::ClockClient;
use crate::clock::{DEFAULT_WORLD, GameTime, Span};
use crate::config::Anchor;
use crate::proto::{GetClockRequest, ListWorldsRequest, Timestamp};

pub async fn run(AnchorArgs { world, remote }: AnchorArgs) -> anyhow::Result<ExitCode> {
    let connection = remote.connect().await?;
    let clock_at = async |at| {
        let request = GetClockRequest { world: world.clone(), locales: vec![], at };
        anyhow::Ok(connection.call(ClockClient::get_clock, request).await?.clock.unwrap_or_default())
    };
    // A whole second is easier to read in a config.
    let epoch = Timestamp { nanos: 0, ..clock_at(None).await?.server_time.unwrap_or_default() };
    let clock = clock_at(Some(epoch)).await?;
    // A double holds a day's nanoseconds exactly.
    let game = GameTime::midnight_of(clock.day) + Span::DAY.scaled(clock.phase);
    let anchor = Anchor { time: epoch.into(), game };
    if remote.json {
        output::print_json(serde_json::json!({ "epoch": anchor.epoch(), "game_offset": anchor.game_offset() }))?;
    } else {
        anchor.lines().into_iter().try_for_each(print_line)?;
    }

    if clock.world == DEFAULT_WORLD
        && connection.call(ClockClient::list_worlds, ListWorldsRequest {}).await?.worlds.len() > 1
    {
        let note = "other worlds inherit these from [clock]; give each its own two lines, from anchor --world NAME";
        output::print_diagnostic("note", note);
    }
    Ok(ExitCode::SUCCESS)
}
