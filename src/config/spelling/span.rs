//! Lengths of time.

use super::number::with_plain_minus;
use crate::clock::Span;

/// jiff takes a fraction only of hours and smaller units, so these are read as so many hours.
const HOURS_IN_LONG_UNITS: [(&[&str], i128); 2] = [(&["d", "day", "days"], 24), (&["w", "week", "weeks"], 7 * 24)];

/// Reads the likes of `4h`, `1h 30m`, `0.5d` and `-250ms`. A day is 24 hours. Only zero needs no unit.
pub fn parse_span(text: &str) -> Result<Span, String> {
    let text = with_plain_minus(text.trim()).to_lowercase();
    match text.parse::<f64>() {
        Ok(0.0) => return Ok(Span::ZERO),
        Ok(number) if number.is_finite() => {
            return Err(format!(r#"want a number with a unit, such as "{number}s" or "{number}m""#));
        }
        _ => {}
    }
    let span = parse_with_jiff(&text).or_else(|| parse_fraction_of_long_unit(&text));
    span.ok_or_else(|| r#"want a number with a unit, such as "250ms", "30s", "70m" or "4h""#.into())
}

fn parse_with_jiff(text: &str) -> Option<Span> {
    let span: jiff::Span = text.parse().ok()?;
    let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    Some(Span(duration.as_nanos()))
}

fn parse_fraction_of_long_unit(text: &str) -> Option<Span> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let (_, hours) = HOURS_IN_LONG_UNITS.into_iter().find(|(names, _)| names.contains(&unit))?;
    Some(parse_with_jiff(&format!("{number}h"))? * hours)
}
