//! Strict readers for each kind of value. The `config` crate's own would take `true` for 1 and round 1.6.
//!
//! A variable of the environment is always text, so only there does text pass for a number, a flag or a list.

use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use ::config::ValueKind;

use super::layers::{Given, Layer};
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

fn from_environment<T: FromStr>(given: &Given) -> Option<T> {
    text(given).ok().filter(|_| given.layer == Layer::Environment)?.trim().to_lowercase().parse().ok()
}

pub fn text(given: &Given) -> Result<&str> {
    match &given.value {
        ValueKind::String(text) => Ok(text),
        _ => Err("want text, in quotes".into()),
    }
}

pub fn flag(given: &Given) -> Result<bool> {
    match given.value {
        ValueKind::Boolean(flag) => Ok(flag),
        _ => from_environment(given).ok_or_else(|| "want true or false".into()),
    }
}

pub fn number(given: &Given) -> Option<f64> {
    match given.value {
        ValueKind::Float(number) => Some(number),
        ValueKind::I64(number) => Some(number as f64),
        _ => from_environment(given),
    }
}

pub fn integer(given: &Given) -> Option<i64> {
    match given.value {
        ValueKind::I64(number) => Some(number),
        _ => from_environment(given),
    }
}

pub fn count(range: RangeInclusive<usize>) -> impl Fn(&Given) -> Result<usize> {
    move |given| {
        let count = integer(given).and_then(|number| number.try_into().ok()).filter(|count| range.contains(count));
        count.ok_or_else(|| format!("want a whole number from {} to {}", range.start(), range.end()))
    }
}

/// In the environment, a list is separated by commas.
pub fn list(given: &Given) -> Result<Vec<&str>> {
    let items = match (&given.value, given.layer) {
        (ValueKind::String(text), Layer::Environment) => {
            let items = text.split(',').map(|item| item.trim_matches([' ', '"', '[', ']']));
            Some(items.filter(|item| !item.is_empty()).collect())
        }
        (ValueKind::Array(items), _) => (items.iter())
            .map(|item| if let ValueKind::String(text) = &item.kind { Some(text.as_str()) } else { None })
            .collect(),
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

/// `least` and `most` are written as the values are.
pub fn span(least: &'static str, most: &'static str) -> impl Fn(&Given) -> Result<Span> {
    move |given| {
        let span = parse_span(text(given).unwrap_or_default())?;
        let in_range = (parse_span(least)?..=parse_span(most)?).contains(&span);
        in_range.then_some(span).ok_or_else(|| format!("want {least} to {most}"))
    }
}

pub fn duration(least: &'static str, most: &'static str) -> impl Fn(&Given) -> Result<Duration> {
    move |given| span(least, most)(given).map(Span::to_duration)
}

pub fn time_of_day(given: &Given) -> Result<TimeOfDay> {
    text(given).unwrap_or_default().parse()
}

pub fn address(given: &Given) -> Result<SocketAddr> {
    let found = text(given).ok().and_then(|text| text.to_socket_addrs().ok()?.min());
    found.ok_or_else(|| r#"want an address and a port, such as "127.0.0.1:7604" or "[::]:7604""#.into())
}
