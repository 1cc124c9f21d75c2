//! Times as people read and write them.

use jiff::fmt::friendly::{FractionalUnit, SpanPrinter};

use crate::clock::{Span, UnixTime};

/// The likes of `124d 3h 5.25s`, which the config reads back to the nanosecond.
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

/// In RFC 3339, and in UTC.
pub fn write_time(time: UnixTime) -> String {
    prost_types::Timestamp::from(time).to_string()
}
