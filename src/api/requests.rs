//! Validation of requests' fields, the same for gRPC and HTTP.

use std::fmt::Display;
use std::time::Duration;

use tonic::Status;

use crate::clock::{DEFAULT_WORLD, Period, Span, TimeOfDay, UnixTime};
use crate::format::write_span;
use crate::locale::Tag;
use crate::proto::{self, Timestamp};

pub const MAX_REQUEST_BYTES: usize = 64 * 1024;
pub const MAX_LOCALES: usize = 16;
const MAX_COUNT: usize = 1_500;

/// Such as `count is -1: want at most 1500`.
pub fn invalid(field: &str, given: impl Display, wanted: impl Display) -> Status {
    Status::invalid_argument(format!("{field} is {given}: {wanted}"))
}

pub fn world(name: &str) -> &str {
    if name.is_empty() { DEFAULT_WORLD } else { name }
}

pub fn given(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty())
}

/// A tag that cannot be read is skipped, as one is that has no translation.
pub fn locales(tags: &[String]) -> Result<Vec<Tag>, Status> {
    if tags.len() > MAX_LOCALES {
        let length = format!("{} long", tags.len());
        return Err(invalid("locales", length, format_args!("want at most {MAX_LOCALES}")));
    }
    let mut parsed: Vec<Tag> = tags.iter().filter_map(|tag| Tag::parse(tag)).collect();
    // A stream keeps the list for as long as it lasts.
    parsed.shrink_to_fit();
    Ok(parsed)
}

pub fn timestamp(field: &str, time: Timestamp) -> Result<UnixTime, Status> {
    match time.nanos {
        0..1_000_000_000 => Ok(time.into()),
        nanos => Err(invalid(&format!("{field}.nanos"), nanos, "want 0 to 999999999")),
    }
}

/// The server time that a request asks about, which defaults to `now`.
pub fn server_time(field: &str, time: Option<Timestamp>, now: UnixTime) -> Result<UnixTime, Status> {
    let Some(given) = time else { return Ok(now) };
    let time = timestamp(field, given)?;
    if !(UnixTime(0)..UnixTime::END).contains(&time) {
        return Err(invalid(field, format_args!("{} Unix seconds", given.seconds), "want the years 1970 to 9999"));
    }
    Ok(time)
}

/// How many items a request wants in a list. Zero means `default`.
pub fn count(field: &str, count: i32, default: usize) -> Result<usize, Status> {
    match usize::try_from(count) {
        Ok(0) => Ok(default),
        Ok(count @ ..=MAX_COUNT) => Ok(count),
        _ => Err(invalid(field, count, format_args!("want at most {MAX_COUNT}, or 0 for {default}"))),
    }
}

pub fn time_of_day(hour: i32, minute: i32) -> Result<TimeOfDay, Status> {
    let out_of_range = || invalid("hour:minute", format_args!("{hour}:{minute:02}"), "want 0:00 to 23:59");
    TimeOfDay::new(hour, minute).ok_or_else(out_of_range)
}

pub fn period(number: i32) -> Result<Option<Period>, Status> {
    let period = proto::Period::try_from(number).map_err(|_| invalid("period", number, "want a value of Period"))?;
    Ok(period.read())
}

/// The longest silence that a request wants on its stream. `None` leaves that to the daemon.
pub fn interval(given: Option<proto::Duration>) -> Result<Option<Duration>, Status> {
    let interval = given.map_or(Span::ZERO, Span::from);
    if interval < Span::ZERO {
        return Err(invalid("interval", write_span(interval), "want more than 0, or 0 for the daemon's heartbeat"));
    }
    Ok((interval > Span::ZERO).then(|| interval.to_duration()))
}
