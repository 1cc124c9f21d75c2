//! The variables of `clock-date`.

use fluent::{FluentArgs, FluentValue};

use super::messages::name_as_id;
use crate::clock::{Date, Name};

pub const NAMES: [&str; 9] =
    ["year", "month", "month_number", "day", "weekday", "season", "month_id", "weekday_id", "season_id"];
const NUMBERS: [&str; 3] = ["year", "month_number", "day"];
/// The id of a weekday or a season that a date does not have. A selector cannot match their empty text.
const NO_ID: &str = "none";

pub fn is_text(name: &str) -> bool {
    NAMES.contains(&name) && !NUMBERS.contains(&name)
}

pub fn is_name_id(name: &str) -> bool {
    NAMES.contains(&name) && name.ends_with("_id")
}

/// `text_of` translates a name, perhaps from another locale.
pub fn values<'a>(date: &Date<'a>, text_of: impl Fn(&'a str) -> &'a str) -> FluentArgs<'a> {
    let text = |name: Option<Name<'a>>| name.map_or("", |name| text_of(name.name)).into();
    let id = |name: Option<Name>| name.map_or_else(|| NO_ID.into(), |name| name_as_id(name.name).into());
    let values: [FluentValue; NAMES.len()] = [
        date.year.into(),
        text(Some(date.month)),
        (date.month.index + 1).into(),
        date.day.into(),
        text(date.weekday),
        text(date.season),
        id(Some(date.month)),
        id(date.weekday),
        id(date.season),
    ];
    NAMES.into_iter().zip(values).collect()
}
