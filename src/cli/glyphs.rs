//! The characters that a font needs for one world's strings.

use std::collections::BTreeSet;

use crate::clock::{Calendar, Date, LocalizedAlmanac, Name};
use crate::locale::Strings;

/// What a follower writes a date with, once it has run out of texts.
const JOINED_DATE_CHARACTERS: &str = "0123456789- ";
/// Enough for every digit and every plural form.
const MAX_NUMBER_SAMPLED: u32 = 120;

/// Covers every period at every minute, so that the font atlas suits any dawn and dusk.
pub fn add(strings: &Strings, characters: &mut BTreeSet<char>) {
    let texts = strings.labels.all().iter().flat_map(|label| label.texts.as_slice());
    characters.extend(texts.chain(&strings.labels.branch_names).flat_map(|text| text.chars()));
    if let Some(almanac) = &strings.almanac {
        add_almanac(almanac, characters);
    }
}

fn add_almanac(almanac: &LocalizedAlmanac, characters: &mut BTreeSet<char>) {
    characters.extend(almanac.rules.names().flat_map(|name| almanac.name_text(name).chars()));
    let Some(calendar) = &almanac.rules.calendar else { return };
    characters.extend(JOINED_DATE_CHARACTERS.chars());
    for date in sample_dates(calendar) {
        characters.extend(almanac.date_text(&date).chars());
    }
}

/// A template may choose its words by any variable. So each takes all its values in turn.
fn sample_dates(calendar: &Calendar) -> Vec<Date<'_>> {
    let rules = &calendar.rules;
    let base = calendar.date(0);
    let mut dates = Vec::new();
    for (index, month) in rules.months.iter().enumerate() {
        let days = 1..=month.days.max(month.days_in_leap_year).min(MAX_NUMBER_SAMPLED);
        dates.extend(days.map(|day| Date { month: Name { index, name: &month.name }, day, ..base }));
    }
    let weekdays = rules.weekdays.iter().enumerate().map(|(index, name)| Some(Name { index, name }));
    dates.extend(weekdays.chain([None]).map(|weekday| Date { weekday, ..base }));
    let seasons = rules.seasons.iter().enumerate().map(|(index, season)| Some(Name { index, name: &season.name }));
    dates.extend(seasons.map(|season| Date { season, ..base }));
    dates.extend((-1..=MAX_NUMBER_SAMPLED.into()).map(|year| Date { year, ..base }));
    dates
}
