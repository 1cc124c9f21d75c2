//! Validation of requests' fields, the same for gRPC and HTTP.

use std::fmt::Display;
use std::ops::Range;

use tonic::Status;

use crate::clock::{DEFAULT_WORLD, Period, Plan, Span, UnixTime, UnknownName, place_of};
use crate::daemon::{Interest, StreamKind};
use crate::locale::Tag;
use crate::proto::{self, Timestamp};

pub const MAX_REQUEST_BYTES: usize = 64 * 1024;
pub const MAX_LOCALES: usize = 16;
const DEFAULT_COUNT: usize = 24;
const MAX_COUNT: usize = 1_500;

pub fn invalid(field: &str, given: impl Display, wanted: impl Display) -> Status {
    Status::invalid_argument(format!("{field} is {given}: {wanted}"))
}

pub fn world(name: String) -> String {
    if name.is_empty() { DEFAULT_WORLD.to_owned() } else { name }
}

pub fn locales(tags: &[String]) -> Result<Vec<Tag>, Status> {
    if tags.len() > MAX_LOCALES {
        return Err(invalid(
            "locales",
            format_args!("{} long", tags.len()),
            format_args!("want at most {MAX_LOCALES}"),
        ));
    }
    let mut parsed: Vec<Tag> = tags.iter().filter_map(|tag| Tag::parse(tag)).collect();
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

pub fn count(count: i32) -> Result<usize, Status> {
    count_or(DEFAULT_COUNT, count)
}

pub fn count_or(default: usize, count: i32) -> Result<usize, Status> {
    match usize::try_from(count) {
        Ok(0) => Ok(default),
        Ok(count @ ..=MAX_COUNT) => Ok(count),
        _ => Err(invalid("count", count, format_args!("want at most {MAX_COUNT}, or 0 for {default}"))),
    }
}

pub fn period(number: i32) -> Result<Option<Period>, Status> {
    let period = proto::Period::try_from(number).map_err(|_| invalid("period", number, "want a value of Period"))?;
    Ok(period.read())
}

/// The place of the event with this name, or of all events if it is empty.
pub fn events(name: &str, plan: &Plan) -> Result<Range<usize>, Status> {
    let events = plan.schedule().map_or(&[][..], |schedule| &schedule.almanac.events);
    if name.is_empty() {
        return Ok(0..events.len());
    }
    let names = events.iter().map(|event| &event.name);
    match place_of(name, names.clone()) {
        Some(place) => Ok(place..place + 1),
        None => Err(Status::invalid_argument(UnknownName::new("event", name, names).to_string())),
    }
}

pub fn interest(
    kind: StreamKind,
    world_name: String,
    tags: &[String],
    interval: Option<proto::Duration>,
) -> Result<Interest, Status> {
    let interval = interval.map(Span::from).filter(|&interval| interval != Span::ZERO);
    Ok(Interest { kind, locales: locales(tags)?, world: world(world_name), interval: interval.map(Span::to_duration) })
}
