//! Time zones.

use super::number::{parse_integer, with_plain_minus};

/// Reads minutes west of UTC, or an offset such as `UTC+8`, `+05:30` or `-0300`. `Bias::new` checks the range.
pub fn parse_bias_minutes(text: &str) -> Result<i64, String> {
    let minutes = minutes_east(text).map(|east| -east).or_else(|| parse_integer(text));
    minutes.ok_or_else(|| r#"want a whole number of minutes west of UTC, or an offset: "UTC+8" is -480"#.into())
}

fn minutes_east(text: &str) -> Option<i64> {
    let text = with_plain_minus(text).to_uppercase().replace(char::is_whitespace, "");
    // Windows lists its zones as (UTC+08:00).
    let text = text.trim_matches(['(', ')']);
    let offset = match text.strip_prefix("UTC").or_else(|| text.strip_prefix("GMT")) {
        Some("") => return Some(0),
        Some(offset) => offset,
        None if text == "Z" => return Some(0),
        // Any other signed number could count east or west.
        None if text.contains(':') || is_four_digit_offset(text) => text,
        None => return None,
    };
    match offset.split_at_checked(1)? {
        ("+", size) => minutes_in(size),
        ("-", size) => minutes_in(size).map(|minutes| -minutes),
        _ => None,
    }
}

/// As `date +%z` prints it. Nobody writes minutes so.
fn is_four_digit_offset(text: &str) -> bool {
    text.len() == "+0800".len() && (text.starts_with('+') || text.starts_with("-0"))
}

/// Reads `8`, `5:30`, `0530`, or decimal hours such as `5.5`.
fn minutes_in(size: &str) -> Option<i64> {
    let (hours, minutes) = match size.split_once('.') {
        Some((hours, "0")) => (hours, "00"),
        Some((hours, "5")) => (hours, "30"),
        Some((hours, "75")) => (hours, "45"),
        Some(_) => return None,
        None if size.contains(':') => size.split_once(':')?,
        None if size.len() == 4 => size.split_at_checked(2)?,
        None => (size, "00"),
    };
    let hours: u8 = hours.parse().ok()?;
    let minutes: u8 = minutes.parse().ok()?;
    (minutes < 60).then(|| i64::from(hours) * 60 + i64::from(minutes))
}
