//! Lines for people and for programs. Nothing here panics on a closed pipe or passes a control character on.

use std::fmt::Display;
use std::io::{self, Write};

use crate::clock::{Period, Span};
use crate::findings::Findings;
use crate::proto::{self, Clock, SyncState, Timestamp};
use crate::text::printable;

pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&line.to_string()))
}

pub fn complain(severity: &str, line: impl Display) {
    _ = writeln!(io::stderr(), "{severity}: {}", printable(&line.to_string()));
}

/// JSON escapes only the first 32 control characters by itself.
pub fn say_json(json: impl Display) -> io::Result<()> {
    let escape = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    writeln!(io::stdout(), "{}", json.to_string().chars().map(escape).collect::<String>())
}

pub fn say_message(message: &impl prost::Name) -> io::Result<()> {
    say_json(proto::json::encode(message)?)
}

pub fn say_clock(clock: &Clock, json: bool) -> io::Result<()> {
    if json { say_message(clock) } else { say(describe_clock(clock)) }
}

pub fn complain_of(findings: &Findings) {
    findings.errors.iter().for_each(|error| complain("error", error));
    findings.warnings.iter().for_each(|warning| complain("warning", warning));
}

pub fn describe_clock(clock: &Clock) -> String {
    let Clock { text, hour, minute, dn_factor, .. } = clock;
    let (rate, sync) = (describe_rate(clock.time_scale), sync_name(clock.sync_state()));
    format!("{text}  {hour:02}:{minute:02}  {}  DN {dn_factor:.2}  {rate}  {sync}", period_name(clock))
}

pub fn describe_rate(time_scale: f64) -> String {
    if time_scale == 0.0 { "paused".to_owned() } else { format!("x{}", (time_scale * 1_000.0).round() / 1_000.0) }
}

pub fn period_name(clock: &Clock) -> &'static str {
    Period::ALL.into_iter().find(|&period| proto::Period::from(period) == clock.period()).map_or("?", Period::name)
}

pub fn sync_name(state: SyncState) -> String {
    state.as_str_name().trim_start_matches("SYNC_STATE_").to_lowercase()
}

/// To the second, such as `1h 05m 09s`.
pub fn describe_span(span: Span) -> String {
    let (sign, seconds) = (if span <= -Span::SECOND { "-" } else { "" }, span.abs().to_duration().as_secs());
    match (seconds / 3_600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{sign}{seconds}s"),
        (0, minutes, seconds) => format!("{sign}{minutes}m {seconds:02}s"),
        (hours, minutes, seconds) => format!("{sign}{hours}h {minutes:02}m {seconds:02}s"),
    }
}

/// In UTC, to the second.
pub fn describe_time(time: Option<Timestamp>) -> String {
    Timestamp { nanos: 0, ..time.unwrap_or_default() }.to_string()
}
