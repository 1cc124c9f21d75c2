//! Lengths of time.

use super::number::{refuse_ambiguous_comma, with_plain_minus};
use crate::clock::Span;

const UNITS: [(&[&str], Span); 5] = [
    (&["w", "week", "weeks"], Span::days(7)),
    (&["d", "day", "days"], Span::DAY),
    (&["h", "hour", "hours"], Span::HOUR),
    (&["m", "min", "minute", "minutes"], Span::MINUTE),
    (&["s", "sec", "second", "seconds"], Span::SECOND),
];
/// Further digits are worth less than a nanosecond, even of a week.
const MAX_FRACTION_DIGITS: usize = 20;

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
    if let Some(span) = parse_with_jiff(&text) {
        return Ok(span);
    }
    let span = parse_with_long_first_term(&text)
        .ok_or(r#"want a number with a unit, such as "250ms", "30s", "70m" or "4h""#)?;
    refuse_ambiguous_comma(text.split(char::is_alphabetic).next().unwrap_or_default().trim())?;
    Ok(span)
}

fn parse_with_jiff(text: &str) -> Option<Span> {
    let span: jiff::Span = text.parse().ok()?;
    let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    Some(Span(duration.as_nanos()))
}

/// jiff takes no fraction of a day, and no more than 20,000 years. A moon needs the one, and a game offset the other.
fn parse_with_long_first_term(text: &str) -> Option<Span> {
    if let Some(magnitude) = text.strip_prefix('-') {
        return parse_unsigned(magnitude).map(|span| -span);
    }
    parse_unsigned(text.strip_prefix('+').unwrap_or(text))
}

fn parse_unsigned(text: &str) -> Option<Span> {
    let (number, after_number) = text.split_at(text.find(char::is_alphabetic)?);
    let unit_end = after_number.find(|c: char| !c.is_alphabetic()).unwrap_or(after_number.len());
    let (unit_name, later_terms) = after_number.split_at(unit_end);
    let (_, unit) = UNITS.into_iter().find(|(names, _)| names.contains(&unit_name))?;
    let first = multiply(number.trim(), unit)?;
    match later_terms.trim() {
        "" => Some(first),
        terms => parse_with_jiff(terms).filter(|&later| later >= Span::ZERO).map(|later| first + later),
    }
}

/// Rounded down to the nanosecond.
fn multiply(decimal: &str, unit: Span) -> Option<Span> {
    let decimal = decimal.replace('_', "");
    let (whole, fraction) = match decimal.split_once(['.', ',']) {
        Some(("", fraction)) => ("0", fraction),
        Some(whole_and_fraction) => whole_and_fraction,
        None => (decimal.as_str(), "0"),
    };
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(MAX_FRACTION_DIGITS)];
    let whole: u64 = whole.parse().ok()?;
    let numerator: i128 = fraction.parse().ok()?;
    let denominator = 10_i128.pow(fraction.len() as u32);
    Some(unit * whole.into() + unit * numerator / denominator)
}
