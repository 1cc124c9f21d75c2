//! The keys of a world that decide what time it is.

use super::keys::Keys;
use super::layers::RawValue;
use super::spelling::{parse_bias_minutes, parse_rate, parse_time};
use super::values;
use crate::clock::{Bias, Formula, Origin, Pace, Rate, Span, Stretch, TimeScale, UnixTime};
use crate::format::write_span;

const DAY_LENGTHS: &str = "8.64s to 1000d";

pub fn read(keys: &mut Keys, table: &str, inherited: &Formula) -> Formula {
    Formula {
        rate: rate(keys, table).unwrap_or_else(|| inherited.rate.clone()),
        origin: origin(keys, table).unwrap_or(inherited.origin),
        game_offset: keys.get(&format!("{table}.game_offset"), game_time).unwrap_or(inherited.game_offset),
        frozen_at: keys.get(&format!("{table}.frozen_at"), values::time_of_day),
    }
}

/// Any game time that a world can reach, counted from day 0.
pub fn game_time(raw: &RawValue) -> Result<Span, String> {
    let span = values::any_span(raw)?;
    if span.abs() > Formula::MAX_GAME_OFFSET {
        return Err(format!("want -{0} to {0}", write_span(Formula::MAX_GAME_OFFSET)));
    }
    Ok(span)
}

fn rate(keys: &mut Keys, table: &str) -> Option<Rate> {
    let scale_key = format!("{table}.time_scale");
    let length_key = format!("{table}.day_length");
    let pace_key = format!("{table}.pace");
    let by_scale = keys.get(&scale_key, time_scale).map(Rate::Steady);
    let by_length = keys.get(&length_key, day_length).map(Rate::Steady);
    let by_pace = pace(keys, &pace_key);
    keys.one_of([(scale_key, by_scale), (length_key, by_length), (pace_key, by_pace)])
}

fn origin(keys: &mut Keys, table: &str) -> Option<Origin> {
    let bias_key = format!("{table}.timezone_bias");
    let epoch_key = format!("{table}.epoch");
    let by_bias = keys.get(&bias_key, bias).map(Origin::Bias);
    let by_epoch = keys.get(&epoch_key, epoch).map(Origin::Epoch);
    if by_epoch.and_then(Origin::epoch).is_some_and(could_be_a_date) {
        keys.warn(&epoch_key, r#"a number is Unix seconds, so this is in 1970; a date is like "2027-03-01T12:00:00Z""#);
    }
    keys.one_of([(bias_key, by_bias), (epoch_key, by_epoch)])
}

/// As 2027 and 20270301 could.
fn could_be_a_date(epoch: UnixTime) -> bool {
    matches!(epoch.0 / Span::SECOND.0, 1_970..2_200 | 19_700_000..22_000_000)
}

fn time_scale(raw: &RawValue) -> Result<TimeScale, String> {
    let rate = parse_rate(&values::unquoted(raw))?;
    TimeScale::new(rate).map_err(|why| why.to_string())
}

fn day_length(raw: &RawValue) -> Result<TimeScale, String> {
    TimeScale::with_day_length(values::any_span(raw)?).ok_or_else(|| format!("want {DAY_LENGTHS}"))
}

fn pace(keys: &mut Keys, key: &str) -> Option<Rate> {
    let mut stretches = keys.list(key, 1..=Pace::MAX_STRETCHES, "stretches", stretch)?;
    stretches.sort_by_key(|stretch| stretch.start);
    if let Some([first, _]) = stretches.array_windows().find(|[first, second]| first.start == second.start) {
        keys.reject_without_value(key, format_args!("two stretches are from {}; want each time once", first.start));
        return None;
    }
    let total = stretches.iter().map(|stretch| stretch.lasts).sum();
    let Some(pace) = TimeScale::with_day_length(total).and_then(|_| Pace::new(stretches)) else {
        keys.reject_without_value(key, format_args!("the day lasts {} in all; want {DAY_LENGTHS}", write_span(total)));
        return None;
    };
    Some(pace.without_needless_starts().map_or(Rate::Steady(pace.mean()), Rate::Paced))
}

fn stretch(keys: &mut Keys, item: &str) -> Option<Stretch> {
    keys.require_table(item, r#"{ from = "06:00", lasts = "20m" }"#)?;
    let start = keys.require(&format!("{item}.from"), "the time of day at which it starts", values::time_of_day);
    let lasts = keys.require(&format!("{item}.lasts"), "the real time that it takes", values::span("1ms", "1000d"));
    Some(Stretch { start: start?, lasts: lasts? })
}

fn bias(raw: &RawValue) -> Result<Bias, String> {
    let minutes = parse_bias_minutes(&values::unquoted(raw))?;
    Bias::new(minutes).map_err(|why| why.to_string())
}

fn epoch(raw: &RawValue) -> Result<UnixTime, String> {
    let text = values::unquoted(raw);
    let epoch = parse_time(text.trim()).map_err(|why| match text.parse::<jiff::civil::DateTime>() {
        Ok(time) => {
            format!(r#"this could be in UTC or in local time; want "{time}Z", or an offset such as "{time}+08:00""#)
        }
        Err(_) => why,
    })?;
    if !UnixTime::RANGE.contains(&epoch) {
        return Err("want a time in the years 1 to 9999; a number is Unix seconds, not milliseconds".into());
    }
    Ok(epoch)
}
