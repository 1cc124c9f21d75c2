//! When a season, a month, a weekday or a phase next begins.

use super::Almanac;
use super::calendar::Calendar;
use super::cycle::Cycle;
use super::year::YearLayout;
use crate::clock::time::GameTime;

/// A month that has days only in leap years may never come.
const MAX_YEARS_SEARCHED: i64 = 1_000;
/// Bounds on what an error repeats.
const MAX_NAME_CHARS_SHOWN: usize = 80;
const MAX_NAMES_SHOWN: usize = 20;

/// A name may repeat in its list, so each variant has all the places at which it stands.
pub enum Beginning<'a> {
    Season(&'a Calendar, Vec<usize>),
    Month(&'a Calendar, Vec<usize>),
    Weekday(&'a Calendar, Vec<usize>),
    Phase(Vec<(&'a Cycle, Vec<usize>)>),
}

#[derive(Debug, thiserror::Error)]
#[error("no {kind} of {owner} is named {asked:?}; there is {known}")]
pub struct UnknownName {
    kind: &'static str,
    owner: &'static str,
    asked: String,
    known: String,
}

impl UnknownName {
    fn new<'a>(kind: &'static str, asked: &str, names: impl Iterator<Item = &'a String>) -> Self {
        let shown: Vec<&str> = names.map(String::as_str).take(MAX_NAMES_SHOWN).collect();
        let known = if shown.is_empty() { "none".to_owned() } else { shown.join(", ") };
        Self { kind, owner: "this world", asked: asked.chars().take(MAX_NAME_CHARS_SHOWN).collect(), known }
    }
}

impl<'a> Beginning<'a> {
    pub fn of_season(almanac: Option<&'a Almanac>, name: &str) -> Result<Self, UnknownName> {
        let names = |calendar: &'a Calendar| calendar.rules.seasons.iter().map(|season| &season.name);
        find_in_calendar(almanac, "season", name, names).map(|(calendar, places)| Self::Season(calendar, places))
    }

    pub fn of_month(almanac: Option<&'a Almanac>, name: &str) -> Result<Self, UnknownName> {
        let names = |calendar: &'a Calendar| calendar.rules.months.iter().map(|month| &month.name);
        find_in_calendar(almanac, "month", name, names).map(|(calendar, places)| Self::Month(calendar, places))
    }

    pub fn of_weekday(almanac: Option<&'a Almanac>, name: &str) -> Result<Self, UnknownName> {
        let names = |calendar: &'a Calendar| calendar.rules.weekdays.iter();
        find_in_calendar(almanac, "weekday", name, names).map(|(calendar, places)| Self::Weekday(calendar, places))
    }

    /// With no `cycle`, of that phase in any. With no `phase`, of every phase.
    pub fn of_phase(
        almanac: Option<&'a Almanac>,
        cycle: Option<&str>,
        phase: Option<&str>,
    ) -> Result<Self, UnknownName> {
        let all = almanac.map_or(&[][..], |almanac| &almanac.cycles);
        let cycles: Vec<&Cycle> = all.iter().filter(|known| matches(cycle, &known.name)).collect();
        if let Some(cycle) = cycle.filter(|_| cycles.is_empty()) {
            return Err(UnknownName::new("cycle", cycle, all.iter().map(|known| &known.name)));
        }
        let names = |cycle: &'a Cycle| cycle.phases().iter().map(|phase| &phase.name);
        let mut found: Vec<_> = cycles.iter().map(|&cycle| (cycle, places_of(phase, names(cycle)))).collect();
        found.retain(|(_, places)| !places.is_empty());
        if found.is_empty() {
            let unknown = UnknownName::new("phase", phase.unwrap_or_default(), cycles.into_iter().flat_map(names));
            return Err(if cycle.is_some() { UnknownName { owner: "that cycle", ..unknown } } else { unknown });
        }
        Ok(Self::Phase(found))
    }

    /// The first game time after `game` at which it begins.
    pub fn next_after(&self, game: GameTime) -> Option<GameTime> {
        match self {
            Self::Season(calendar, places) => next_yearly(calendar, game, |year| {
                let starts = year.season_starts.iter().filter(|start| places.contains(&start.season));
                starts.map(|start| start.day).collect()
            }),
            Self::Month(calendar, places) => next_yearly(calendar, game, |year| {
                let months = places.iter().map(|&place| year.months[place]);
                months.filter(|month| month.days > 0).map(|month| month.start).collect()
            }),
            Self::Weekday(calendar, places) => calendar.next_day_among(places, game.day()).map(GameTime::midnight_of),
            Self::Phase(cycles) => {
                cycles.iter().filter_map(|(cycle, places)| cycle.next_change_among(places, game)).min()
            }
        }
    }
}

/// Letter case does not count. `None` matches any name.
fn matches(wanted: Option<&str>, name: &str) -> bool {
    wanted.is_none_or(|wanted| lower_case(wanted).eq(lower_case(name)))
}

fn lower_case(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

fn places_of<'a>(wanted: Option<&str>, names: impl Iterator<Item = &'a String>) -> Vec<usize> {
    names.enumerate().filter(|(_, name)| matches(wanted, name)).map(|(place, _)| place).collect()
}

fn find_in_calendar<'a, Names: Iterator<Item = &'a String>>(
    almanac: Option<&'a Almanac>,
    kind: &'static str,
    name: &str,
    names: impl Fn(&'a Calendar) -> Names,
) -> Result<(&'a Calendar, Vec<usize>), UnknownName> {
    let calendar = almanac.and_then(|almanac| almanac.calendar.as_deref());
    let found = calendar.map(|calendar| (calendar, places_of(Some(name), names(calendar))));
    let unknown = || UnknownName::new(kind, name, calendar.into_iter().flat_map(&names));
    found.filter(|(_, places)| !places.is_empty()).ok_or_else(unknown)
}

/// `days_in` gives the days of a year, in order, on which something begins.
fn next_yearly(calendar: &Calendar, game: GameTime, days_in: impl Fn(&YearLayout) -> Vec<i64>) -> Option<GameTime> {
    let this_year = calendar.year_and_day(game.day()).year;
    let game_days_in = |year| days_in(calendar.layout(year)).into_iter().map(move |day| calendar.start_of(year) + day);
    let mut days = (this_year..this_year + MAX_YEARS_SEARCHED).flat_map(game_days_in);
    days.find(|&day| day > game.day()).map(GameTime::midnight_of)
}
