//! The commands that are about the daemon as a whole: `status`, `history` and `reload`.

use std::process::ExitCode;

use clap::Args;

use super::created::describe_created;
use super::exit_code;
use super::output::{self, describe_clock, describe_rate, describe_time, print_reply, sync_name};
use super::remote::{AdminArgs, AdminClient};
use crate::clock::{Span, UnixTime};
use crate::diagnostics::Diagnostics;
use crate::format::write_short_span;
use crate::proto::{
    Duration, GameInstant, GetStatusRequest, GetStatusResponse, GetWorldRequest, HistoryEntry, HoldStatus,
    ListHistoryRequest, ReloadRequest, Timestamp, WeatherStatus, WorldOverride, WorldStatus,
};

const HISTORY_COLUMNS: usize = 7;

#[derive(Args)]
pub struct StatusArgs {
    /// Only this world, which may be a created one
    #[arg(long, short)]
    world: Option<String>,
    #[command(flatten)]
    admin: AdminArgs,
}

pub async fn status(StatusArgs { world, admin }: StatusArgs) -> anyhow::Result<()> {
    let daemon = admin.connect().await?;
    let Some(world) = world else {
        let response = daemon.call(AdminClient::get_status, GetStatusRequest {}).await?;
        return print_reply(&response, admin.remote.json, || status_lines(&response));
    };
    let response = daemon.call(AdminClient::get_world, GetWorldRequest { world, locales: Vec::new() }).await?;
    let created = response.created.iter().map(|created| labelled("  created", describe_created(created)));
    print_reply(&response, admin.remote.json, || response.status.iter().flat_map(world_lines).chain(created))
}

fn labelled(label: &str, text: String) -> String {
    format!("{label:<12} {text}")
}

fn world_lines(WorldStatus { clock, r#override, holds, weather }: &WorldStatus) -> Vec<String> {
    let Some(clock) = clock else { return Vec::new() };
    let mut lines = vec![labelled("world", format!("{}: {}", clock.world, describe_clock(clock)))];
    lines.extend(r#override.map(|overridden| labelled("  override", describe_override(overridden))));
    lines.extend(holds.iter().map(|hold| labelled("  hold", describe_hold(hold, clock.server_time))));
    for WeatherStatus { kind, regions, end_time, .. } in weather {
        lines.push(labelled(
            "  weather",
            format!("{kind} until {} in {}", describe_time(*end_time), regions.join(", ")),
        ));
    }
    lines
}

fn status_lines(status: &GetStatusResponse) -> Vec<String> {
    let mut lines = Vec::new();
    let mut add_line = |label: &str, text: String| lines.push(labelled(label, text));
    let span = |duration: Option<Duration>| Span::from(duration.unwrap_or_default());

    let readiness = if status.ready { "ready" } else { "not ready" };
    add_line("daemon", format!("{}, {readiness}, up {}", status.version, write_short_span(span(status.uptime))));
    let last_report = match status.last_report_age {
        Some(age) => format!("last report {} ago", write_short_span(age.into())),
        None => "no report since the start".to_owned(),
    };
    add_line("sync", format!("{}, {last_report}", sync_name(status.sync_state())));
    let time = describe_time(status.server_time);
    let offset = span(status.host_offset);
    let bias = status.timezone_bias_minutes;
    add_line("server time", format!("{time}, offset {offset} from the host's clock, bias {bias}"));
    add_line("subscribers", status.subscribers.to_string());
    if let Some(cluster) = &status.cluster {
        let link = if cluster.connected { "connected" } else { "not connected" };
        add_line("cluster", format!("{}, {link}, replicas: {}", cluster.name, cluster.replicas));
    }
    if status.worlds.is_empty() {
        add_line("world", "none of the config's is for this token; `world list` has the created ones".to_owned());
    }
    lines.extend(status.worlds.iter().flat_map(world_lines));
    let mut add_line = |label: &str, text: String| lines.push(labelled(label, text));
    for locale in &status.locales {
        let source = if locale.source.is_empty() { "not served" } else { &locale.source };
        add_line("locale", format!("{}: {source}", locale.tag));
        for error in &locale.errors {
            add_line("  error", error.clone());
        }
        for warning in &locale.warnings {
            add_line("  warning", warning.clone());
        }
    }
    for error in &status.errors {
        add_line("error", error.clone());
    }
    for warning in &status.warnings {
        add_line("warning", warning.clone());
    }
    lines
}

fn describe_override(overridden: WorldOverride) -> String {
    let WorldOverride { paused, time_scale, lead, transition_end_time, date_lead_days } = overridden;
    let side = |is_behind| if is_behind { "behind" } else { "ahead of" };
    let lead = Span::from(lead.unwrap_or_default());
    let paused = if paused { "paused, resumes at " } else { "" };
    let mut parts = vec![format!("{paused}{}", describe_rate(time_scale))];
    if lead.abs() >= Span::SECOND {
        parts.push(format!("{} {} the formula", write_short_span(lead.abs()), side(lead < Span::ZERO)));
    }
    if date_lead_days != 0 {
        parts.push(format!(
            "the date {}d {} the bare calendar",
            date_lead_days.unsigned_abs(),
            side(date_lead_days < 0)
        ));
    }
    if transition_end_time.is_some() {
        parts.push(format!("in transition until {}", describe_time(transition_end_time)));
    }
    parts.join(", ")
}

fn describe_hold(hold: &HoldStatus, now: Option<Timestamp>) -> String {
    let HoldStatus { hold_id, hour, minute, start_time, end_time, transition, no_rejoin, .. } = hold;
    let has_come = |time: &Option<Timestamp>| time.map(UnixTime::from) <= now.map(UnixTime::from);
    let stage = match (has_come(start_time), has_come(end_time)) {
        (false, _) => "coming",
        (true, false) => "under way",
        (true, true) => "rejoining",
    };
    let start = describe_time(*start_time);
    let end = describe_time(*end_time);
    let transition = write_short_span(transition.unwrap_or_default().into());
    let period = hold.period().read().map(|period| format!(" ({})", period.name())).unwrap_or_default();
    let rejoin = if *no_rejoin { ", no rejoin" } else { "" };
    format!("{hold_id}: at {hour:02}:{minute:02}{period} from {start} until {end}, over {transition}{rejoin}, {stage}")
}

#[derive(Args)]
pub struct HistoryArgs {
    /// Only this world [default: all of the config]
    #[arg(long, short)]
    world: Option<String>,
    /// How many entries, at most 1500
    #[arg(long, short = 'n', default_value_t = 50)]
    count: i32,
    #[command(flatten)]
    admin: AdminArgs,
}

pub async fn history(HistoryArgs { world, count, admin }: HistoryArgs) -> anyhow::Result<()> {
    let hint = if world.is_none() { "; for a created world's, add --world" } else { "" };
    let request = ListHistoryRequest { world: world.unwrap_or_default(), count };
    let response = admin.connect().await?.call(AdminClient::list_history, request).await?;
    print_reply(&response, admin.remote.json, || match &response.entries[..] {
        [] => vec![format!("the history is empty{hint}")],
        entries => history_lines(entries),
    })
}

fn history_lines(entries: &[HistoryEntry]) -> Vec<String> {
    let rows: Vec<_> = entries.iter().map(history_columns).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; HISTORY_COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; HISTORY_COLUMNS]| {
        let padded: String = row.iter().zip(widths).map(|(text, width)| format!("{text:<width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The reason is free text, so it comes last, where it cannot pass for another column.
fn history_columns(entry: &HistoryEntry) -> [String; HISTORY_COLUMNS] {
    let or_dash = |text: &str| if text.is_empty() { "-".to_owned() } else { text.to_owned() };
    let movement = match (entry.game_time_before, entry.game_time_after) {
        (Some(before), Some(after)) => format!("{} -> {}", describe_instant(before), describe_instant(after)),
        _ => String::new(),
    };
    [
        describe_time(entry.server_time),
        or_dash(&entry.world),
        or_dash(&entry.caller),
        entry.command.clone(),
        or_dash(&movement),
        or_dash(&entry.request_id),
        entry.reason.clone(),
    ]
}

fn describe_instant(GameInstant { day, hour, minute, .. }: GameInstant) -> String {
    format!("day {day} {hour:02}:{minute:02}")
}

pub async fn reload(admin: AdminArgs) -> anyhow::Result<ExitCode> {
    let response = admin.connect().await?.call(AdminClient::reload, ReloadRequest {}).await?;
    print_reply(&response, admin.remote.json, || match &response.changed[..] {
        [] => vec!["nothing changed".to_owned()],
        changed => changed.iter().map(|change| format!("reloaded: {change}")).collect(),
    })?;
    let diagnostics = Diagnostics { errors: response.errors, warnings: response.warnings };
    if !admin.remote.json {
        output::print_diagnostics(&diagnostics);
    }
    Ok(exit_code(diagnostics.errors.is_empty()))
}
