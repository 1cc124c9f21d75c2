//! Times of day, and instants.

use crate::clock::{Span, TimeOfDay, UnixTime};

const WANTED_TIME_OF_DAY: &str = r#"want a time of day in whole minutes, such as "21:00" or "9pm""#;

/// Reads the likes of `3:30`, `03:30:00`, `21h30`, `9pm` and `noon`. `24:00` is midnight.
pub fn parse_time_of_day(text: &str) -> Result<TimeOfDay, String> {
    let text = text.to_lowercase().replace(char::is_whitespace, "").replace(".m.", "m").replace('：', ":");
    let time = if let Some(digits) = text.strip_suffix("am") {
        parse_12_hour_time(digits, 0)
    } else if let Some(digits) = text.strip_suffix("pm") {
        parse_12_hour_time(digits, 12)
    } else if let Ok(hour @ 1..=12) = text.parse::<u8>() {
        return Err(format!(r#"this could be "{hour}am" or "{hour}pm"; want one of those"#));
    } else {
        parse_24_hour_time(&text)
    };
    time.ok_or_else(|| WANTED_TIME_OF_DAY.to_owned())
}

fn parse_12_hour_time(digits: &str, first_hour: i32) -> Option<TimeOfDay> {
    let (hour @ 1..=12, minute) = hour_and_minute(digits)? else { return None };
    TimeOfDay::new(first_hour + hour % 12, minute)
}

fn parse_24_hour_time(text: &str) -> Option<TimeOfDay> {
    match text {
        "noon" => Some(TimeOfDay::NOON),
        "midnight" => Some(TimeOfDay::MIDNIGHT),
        _ => match hour_and_minute(text.trim_end_matches('h'))? {
            (24, 0) => Some(TimeOfDay::MIDNIGHT),
            (hour, minute) => TimeOfDay::new(hour, minute),
        },
    }
}

fn hour_and_minute(digits: &str) -> Option<(i32, i32)> {
    let parts: Vec<&str> = digits.split([':', 'h']).collect();
    let (hour, minute) = match parts[..] {
        [hour] => (hour, "00"),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (hour, minute),
        _ => return None,
    };
    let hour: u8 = hour.parse().ok()?;
    let minute: u8 = minute.parse().ok()?;
    Some((hour.into(), minute.into()))
}

/// Reads RFC 3339, or Unix seconds with or without a fraction.
pub fn parse_time(text: &str) -> Result<UnixTime, String> {
    if let Ok(time) = text.parse::<jiff::Timestamp>() {
        return Ok(UnixTime(time.as_nanosecond()));
    }
    // Protobuf's durations are decimal seconds, which it reads exactly.
    match format!("{text}s").parse::<prost_types::Duration>() {
        Ok(since_1970) => Ok(UnixTime::from_seconds(since_1970.seconds) + Span(since_1970.nanos.into())),
        Err(_) => Err("want Unix seconds, or a time with its zone, such as 2026-09-01T22:55:34Z".into()),
    }
}
