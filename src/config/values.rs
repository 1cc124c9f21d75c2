//! Strict readers for each kind of value. The `config` crate's own would take `true` for 1 and round 1.6.
//!
//! An environment variable is always text, so only there is text accepted as a number, a flag or a list.

use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use ::config::ValueKind;

use super::layers::{Layer, RawValue};
use crate::clock::{Span, TimeOfDay, UnixTime};

type Result<T> = std::result::Result<T, String>;

pub fn show(value: &ValueKind) -> String {
    match value {
        ValueKind::String(text) => format!("{text:?}"),
        ValueKind::Float(number) => format!("{number:?}").to_lowercase(),
        ValueKind::Array(items) => {
            format!("[{}]", items.iter().map(|item| show(&item.kind)).collect::<Vec<_>>().join(", "))
        }
        ValueKind::Table(_) => "{…}".to_owned(),
        other => other.to_string(),
    }
}

fn from_environment<T: FromStr>(raw: &RawValue) -> Option<T> {
    if raw.layer != Layer::Environment {
        return None;
    }
    text(raw).ok()?.trim().to_lowercase().parse().ok()
}

fn as_str(value: &ValueKind) -> Option<&str> {
    match value {
        ValueKind::String(text) => Some(text),
        _ => None,
    }
}

pub fn text(raw: &RawValue) -> Result<&str> {
    as_str(&raw.value).ok_or_else(|| "want text, in quotes".into())
}

pub fn flag(raw: &RawValue) -> Result<bool> {
    match raw.value {
        ValueKind::Boolean(flag) => Ok(flag),
        _ => from_environment(raw).ok_or_else(|| "want true or false".into()),
    }
}

pub fn number(raw: &RawValue) -> Option<f64> {
    match raw.value {
        ValueKind::Float(number) => Some(number),
        ValueKind::I64(number) => Some(number as f64),
        _ => from_environment(raw),
    }
}

pub fn integer(raw: &RawValue) -> Option<i64> {
    match raw.value {
        ValueKind::I64(number) => Some(number),
        _ => from_environment(raw),
    }
}

pub fn count(range: RangeInclusive<usize>) -> impl Fn(&RawValue) -> Result<usize> {
    move |raw| match integer(raw).map(usize::try_from) {
        Some(Ok(count)) if range.contains(&count) => Ok(count),
        _ => Err(format!("want a whole number from {} to {}", range.start(), range.end())),
    }
}

/// In the environment, a list is separated by commas.
pub fn list(raw: &RawValue) -> Result<Vec<&str>> {
    let items = match (&raw.value, raw.layer) {
        (ValueKind::String(text), Layer::Environment) => {
            let items = text.split(',').map(|item| item.trim_matches([' ', '"', '[', ']']));
            Some(items.filter(|item| !item.is_empty()).collect())
        }
        (ValueKind::Array(items), _) => items.iter().map(|item| as_str(&item.kind)).collect(),
        _ => None,
    };
    items.ok_or_else(|| r#"want a list of texts, such as ["a", "b"]"#.into())
}

/// Reads the likes of `4h`, `1h 30m` and `-250ms`. A day is 24 hours.
pub fn parse_span(text: &str) -> Result<Span> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>();
    span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
        .map(|duration| Span(duration.as_nanos()))
        .map_err(|_| r#"want a number with a unit, such as "250ms", "30s", "70m" or "4h""#.into())
}

/// Reads RFC 3339, or Unix seconds with or without a fraction.
pub fn parse_time(text: &str) -> Result<UnixTime> {
    if let Ok(time) = text.parse::<jiff::Timestamp>() {
        return Ok(UnixTime(time.as_nanosecond()));
    }
    // Protobuf's durations are decimal seconds, which it reads exactly.
    match format!("{text}s").parse::<prost_types::Duration>() {
        Ok(since_1970) => Ok(UnixTime::from_seconds(since_1970.seconds) + Span(since_1970.nanos.into())),
        Err(_) => Err("want Unix seconds, or a time with its zone, such as 2026-09-01T22:55:34Z".into()),
    }
}

/// A value that is not text is parsed as empty text, so that the error shows the form that is wanted.
pub fn any_span(raw: &RawValue) -> Result<Span> {
    parse_span(text(raw).unwrap_or(""))
}

/// The bounds are text, such as `"100ms"`, so that the error can show them as a user would write them.
pub fn span(min: &'static str, max: &'static str) -> impl Fn(&RawValue) -> Result<Span> {
    move |raw| {
        let span = any_span(raw)?;
        if span < parse_span(min)? || span > parse_span(max)? {
            return Err(format!("want {min} to {max}"));
        }
        Ok(span)
    }
}

pub fn duration(min: &'static str, max: &'static str) -> impl Fn(&RawValue) -> Result<Duration> {
    move |raw| span(min, max)(raw).map(Span::to_duration)
}

pub fn time_of_day(raw: &RawValue) -> Result<TimeOfDay> {
    text(raw).unwrap_or("").parse()
}

pub fn address(raw: &RawValue) -> Result<SocketAddr> {
    let found = text(raw).ok().and_then(|text| text.to_socket_addrs().ok()?.min());
    found.ok_or_else(|| r#"want an address and a port, such as "127.0.0.1:7604" or "[::]:7604""#.into())
}
