//! Times as people read and write them.

use jiff::fmt::friendly::{FractionalUnit, SpanPrinter};

use crate::clock::{Span, UnixTime};

/// Writes a span exactly, such as `124d 3h 5.25s`. The config reads that back to the nanosecond.
pub fn write_span(span: Span) -> String {
    let sign = if span < Span::ZERO { "-" } else { "" };
    let days = span.abs().0 / Span::DAY.0;
    let rest = jiff::SignedDuration::from_nanos((span.abs().0 % Span::DAY.0) as i64);
    let rest_text = SpanPrinter::new().fractional(Some(FractionalUnit::Second)).duration_to_string(&rest);
    match (days, rest.is_zero()) {
        (0, _) => format!("{sign}{rest_text}"),
        (_, true) => format!("{sign}{days}d"),
        (_, false) => format!("{sign}{days}d {rest_text}"),
    }
}

/// Writes a wait or an age in at most three units, such as `1h 05m 09s` or `110d 17h 30m`.
///
/// The later units have two digits, so that they line up in a column.
pub fn write_short_span(span: Span) -> String {
    let sign = if span <= -Span::SECOND { "-" } else { "" };
    let seconds = span.abs().0 / Span::SECOND.0;
    match (seconds / 3_600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{sign}{seconds}s"),
        (0, minutes, seconds) => format!("{sign}{minutes}m {seconds:02}s"),
        (hours @ ..100, minutes, seconds) => format!("{sign}{hours}h {minutes:02}m {seconds:02}s"),
        (hours, minutes, _) => format!("{sign}{}d {:02}h {minutes:02}m", hours / 24, hours % 24),
    }
}

/// Writes a time in RFC 3339, in UTC.
pub fn write_time(time: UnixTime) -> String {
    prost_types::Timestamp::from(time).to_string()
}
