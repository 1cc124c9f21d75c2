//! A world's `calendar`.

use super::keys::Keys;
use super::layers::RawValue;
use super::{daylight, leap_years, names, values};
use crate::clock::{BadCalendar, Calendar, CalendarRules, MAX_NAMES_IN_A_LIST, Month, Season, place_of};

const MONTH_EXAMPLE: &str = r#"{ name = "Thaw", days = 30 }"#;

/// `None` if it is invalid.
pub fn read(keys: &mut Keys, table: &str) -> Option<Calendar> {
    let key = |name| format!("{table}.{name}");
    let errors_before = keys.error_count();
    let max = MAX_NAMES_IN_A_LIST;
    let first_year = values::integer(-Calendar::MAX_FIRST_YEAR..=Calendar::MAX_FIRST_YEAR);
    let weekdays = keys.list(&key("weekdays"), 0..=max, "weekdays", names::of_item).unwrap_or_default();
    let rules = CalendarRules {
        first_year: keys.get(&key("first_year"), first_year).unwrap_or(1),
        leap_years: leap_years::read(keys, &key("leap_years")).unwrap_or_default(),
        months: keys.list(&key("months"), 0..=max, "months", month).unwrap_or_default(),
        first_weekday: keys.get(&key("first_weekday"), |raw| place_of_weekday(raw, &weekdays)).unwrap_or(0),
        seasons: keys.list(&key("seasons"), 0..=max, "seasons", season).unwrap_or_default(),
        weekdays,
    };
    // What is left of invalid rules would only add errors that mislead.
    if keys.error_count() > errors_before {
        return None;
    }
    warn_of_half_a_leap_year(keys, table, &rules);
    Calendar::new(rules.clone()).inspect_err(|fault| report(keys, table, &rules, fault)).ok()
}

fn warn_of_half_a_leap_year(keys: &mut Keys, table: &str, rules: &CalendarRules) {
    let has_leap_years = !rules.leap_years.rules().is_empty();
    let has_leap_days = rules.months.iter().any(|month| month.days_in_leap_year != month.days);
    if has_leap_days && !has_leap_years {
        keys.warn(&format!("{table}.months"), "days_in_leap_year has no effect without leap_years");
    } else if has_leap_years && !has_leap_days {
        keys.warn(&format!("{table}.leap_years"), "it has no effect until a month has other days_in_leap_year");
    }
}

fn report(keys: &mut Keys, table: &str, rules: &CalendarRules, fault: &BadCalendar) {
    let months_key = format!("{table}.months");
    let starts_key = |season: usize| format!("{table}.seasons[{}].starts", season + 1);
    match *fault {
        BadCalendar::OutOfRange => keys.reject_without_value(table, "it is past a limit"),
        BadCalendar::NoDaysInCommonYear => {
            let why = format!("the year has no days; want a month that has some, such as {MONTH_EXAMPLE}");
            keys.reject_without_value(&months_key, why);
        }
        BadCalendar::NoDaysInLeapYear => {
            keys.reject_without_value(&months_key, "a leap year has no days; want some days_in_leap_year");
        }
        BadCalendar::MissingSeasonStart(season) => {
            let cause = why_a_year_lacks(&rules.seasons[season], &rules.months);
            keys.reject(&starts_key(season), format_args!("{cause}; want a day that every year has"));
        }
        BadCalendar::SharedSeasonStart(first, second) => {
            let other = &rules.seasons[first].name;
            keys.reject(
                &starts_key(second),
                format_args!("{other:?} starts on that day too; want a day for each season"),
            );
        }
    }
}

fn why_a_year_lacks(season: &Season, months: &[Month]) -> String {
    let Some(Month { name, days, days_in_leap_year, .. }) = months.get(season.start_month) else {
        return format!("it is month-day, and the year has {} months", months.len());
    };
    if days == days_in_leap_year {
        format!("{name:?} has {days} days")
    } else {
        format!("{name:?} has {days} days in a common year, and {days_in_leap_year} in a leap year")
    }
}

fn month(keys: &mut Keys, item: &str) -> Option<Month> {
    keys.require_table(item, MONTH_EXAMPLE)?;
    let key = |name| format!("{item}.{name}");
    let count = values::integer(0..=Calendar::MAX_DAYS_IN_A_MONTH);
    let name = names::of_item(keys, item);
    let days = keys.require(&key("days"), "its number of days", &count);
    let days_in_leap_year = keys.get(&key("days_in_leap_year"), &count).or(days);
    let in_week = keys.get(&key("in_week"), values::flag).unwrap_or(true);
    Some(Month { name: name?, days: days?, days_in_leap_year: days_in_leap_year?, in_week })
}

fn season(keys: &mut Keys, item: &str) -> Option<Season> {
    keys.require_table(item, r#"{ name = "summer", starts = "6-21" }"#)?;
    let name = names::of_item(keys, item);
    let starts = keys.require(&format!("{item}.starts"), r#"its first day, such as "6-21""#, month_and_day);
    let daylight = daylight::read(keys, item);
    let (month, start_day) = starts?;
    Some(Season { name: name?, start_month: month as usize - 1, start_day, daylight })
}

/// Both are from 1.
fn month_and_day(raw: &RawValue) -> Result<(u32, u32), String> {
    let text = values::unquoted(raw);
    let number = |text: &str| text.trim().parse().ok().filter(|&number: &u32| number > 0);
    let numbers_around = |separators: &[char]| {
        let (first, second) = text.split_once(separators)?;
        number(first).zip(number(second))
    };
    if let Some((first, second)) = numbers_around(&['/', '.']) {
        return Err(format!(r#"this could be "{first}-{second}" or "{second}-{first}"; want month-day"#));
    }
    numbers_around(&['-', '–', '−']).ok_or_else(|| r#"want month-day, each from 1, such as "6-21""#.into())
}

/// A name that repeats is its first place. Any other needs its number.
fn place_of_weekday(raw: &RawValue, weekdays: &[String]) -> Result<usize, String> {
    if weekdays.is_empty() {
        return Err("unknown weekday; the calendar has no valid weekdays".to_owned());
    }
    let by_number = || values::integer(1..=weekdays.len())(raw).ok().map(|number| number - 1);
    let place = place_of(&values::unquoted(raw), weekdays.iter()).or_else(by_number);
    place.ok_or_else(|| format!("unknown weekday; want one of {}, or its number from 1", weekdays.join(", ")))
}
