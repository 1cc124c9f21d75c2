//! Readers for each kind of value. The `config` crate's own would take `true` for a number and round 1.6.
//!
//! Quotes make no difference, because templating tools add them and the environment has only text.

use std::fmt::Display;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use ::config::ValueKind;

use super::layers::RawValue;
use super::spelling::{parse_flag, parse_integer, parse_listen_address, parse_span, parse_time_of_day};
use crate::clock::{Span, TimeOfDay};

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

/// The value without its quotes. A list or a table gives text that no parser takes.
pub fn unquoted(raw: &RawValue) -> String {
    unquote(&raw.value)
}

fn unquote(value: &ValueKind) -> String {
    match value {
        ValueKind::String(text) => text.clone(),
        other => show(other),
    }
}

pub fn text(raw: &RawValue) -> Result<&str> {
    match &raw.value {
        ValueKind::String(text) => Ok(text),
        _ => Err("want text, in quotes".into()),
    }
}

pub fn flag(raw: &RawValue) -> Result<bool> {
    parse_flag(&unquoted(raw)).ok_or_else(|| "want true or false".into())
}

pub fn integer<T: TryFrom<i64> + PartialOrd + Display>(range: RangeInclusive<T>) -> impl Fn(&RawValue) -> Result<T> {
    move |raw| match parse_integer(&unquoted(raw)).map(T::try_from) {
        Some(Ok(number)) if range.contains(&number) => Ok(number),
        _ => Err(format!("want a whole number from {} to {}", range.start(), range.end())),
    }
}

/// A list, or text whose items are separated by commas.
pub fn list(raw: &RawValue) -> Result<Vec<String>> {
    match &raw.value {
        ValueKind::String(text) => {
            let items = text.split(',').map(|item| item.trim_matches([' ', '"', '\'', '[', ']']));
            Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
        }
        ValueKind::Array(items) => Ok(items.iter().map(|item| unquote(&item.kind)).collect()),
        _ => Err(r#"want a list of texts, such as ["a", "b"]"#.into()),
    }
}

pub fn any_span(raw: &RawValue) -> Result<Span> {
    parse_span(&unquoted(raw))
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
    parse_time_of_day(&unquoted(raw))
}

pub fn address(raw: &RawValue) -> Result<SocketAddr> {
    parse_listen_address(&unquoted(raw))
}
