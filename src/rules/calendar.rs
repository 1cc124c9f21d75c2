//! From a game day to its date.

use super::era::{EraYear, Eras};
use super::leap_years::LeapYears;
use super::season::{Season, daylight_between};
use super::shift::DateShift;
use super::year::{SeasonStart, YearLayout};
use super::{MAX_NAMES_IN_A_LIST, Name, NameKind};
use crate::clock::{Daylight, stable_hash, stable_hash_text};

/// No world comes near this day. Only a malformed plan does, and further days would overflow.
pub(super) const LAST_DAY: i64 = 1_000_000_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CalendarRules {
    /// Game day 0 is its first day.
    pub first_year: i64,
    pub leap_years: LeapYears,
    pub months: Vec<Month>,
    pub weekdays: Vec<String>,
    /// The place in `weekdays` of game day 0, or else of the first day after it that is in the week.
    pub first_weekday: usize,
    pub seasons: Vec<Season>,
    pub eras: Eras,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Month {
    pub name: String,
    pub days: u32,
    pub days_in_leap_year: u32,
    /// Otherwise its days have no weekday, and the week waits for them.
    pub in_week: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum BadCalendar {
    /// A count or a number is past its limit.
    OutOfRange,
    NoDaysInCommonYear,
    NoDaysInLeapYear,
    /// This season starts on a day that some year lacks.
    MissingSeasonStart(usize),
    /// These two seasons start on one day.
    SharedSeasonStart(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date<'a> {
    pub game_day: i64,
    pub year: i64,
    pub era_year: Option<EraYear<'a>>,
    pub month: Name<'a>,
    /// Of the month, from 1.
    pub day: u32,
    pub days_in_month: u32,
    pub weekday: Option<Name<'a>>,
    pub season: Option<Name<'a>>,
    /// The game days on which the season begins, and on which the next does. With no seasons, both are this day.
    pub season_starts: [i64; 2],
}

impl Date<'_> {
    /// As its era counts it, if it has one.
    pub fn year_as_written(&self) -> i64 {
        self.era_year.map_or(self.year, |counted| counted.year)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calendar {
    pub rules: CalendarRules,
    pub shift: DateShift,
    digest_of_rules: u64,
    common_year: YearLayout,
    leap_year: YearLayout,
}

/// A year, and a day in it that is counted from 0.
#[derive(Clone, Copy, Default)]
pub(super) struct YearAndDay {
    pub year: i64,
    pub day: i64,
}

impl Calendar {
    pub const MAX_FIRST_YEAR: i64 = 1_000_000_000;
    pub const MAX_DAYS_IN_A_MONTH: u32 = 1_000_000;

    pub fn new(rules: CalendarRules) -> Result<Self, BadCalendar> {
        if !rules.is_in_range() {
            return Err(BadCalendar::OutOfRange);
        }
        let has_leap_years = !rules.leap_years.rules().is_empty();
        let common_year = YearLayout::new(&rules, |month| month.days);
        let leap_year =
            YearLayout::new(&rules, |month| if has_leap_years { month.days_in_leap_year } else { month.days });
        let calendar =
            Self { digest_of_rules: rules.digest(), rules, shift: DateShift::default(), common_year, leap_year };
        calendar.check()?;
        Ok(calendar)
    }

    /// The same rules, with `shift` in place of this calendar's own.
    pub fn shifted(&self, shift: DateShift) -> Self {
        Self { shift, ..self.clone() }
    }

    /// Cursors hold it, so it leaves out the eras, on which no event depends.
    pub(super) fn digest(&self) -> u64 {
        match self.shift {
            DateShift { days: 0, weekdays: 0 } => self.digest_of_rules,
            DateShift { days, weekdays } => stable_hash(&[self.digest_of_rules.into(), days.into(), weekdays as i128]),
        }
    }

    fn check(&self) -> Result<(), BadCalendar> {
        if self.common_year.days == 0 {
            return Err(BadCalendar::NoDaysInCommonYear);
        }
        if self.leap_year.days == 0 {
            return Err(BadCalendar::NoDaysInLeapYear);
        }
        let starts_every_year = |season: &Season| {
            (1..=self.fewest_days_of(season.start_month).unwrap_or(0)).contains(&season.start_day.into())
        };
        if let Some(season) = self.rules.seasons.iter().position(|season| !starts_every_year(season)) {
            return Err(BadCalendar::MissingSeasonStart(season));
        }
        match self.common_year.season_starts.array_windows().find(|[first, second]| first.day == second.day) {
            Some([first, second]) => Err(BadCalendar::SharedSeasonStart(first.season, second.season)),
            None => Ok(()),
        }
    }

    fn fewest_days_of(&self, month: usize) -> Option<i64> {
        Some(self.common_year.months.get(month)?.days.min(self.leap_year.months.get(month)?.days))
    }

    pub fn date(&self, game_day: i64) -> Date<'_> {
        let place = self.year_and_day(game_day);
        let layout = self.layout(place.year);
        let month = layout.month_of(place.day);
        let day_in_month = place.day - layout.months[month].start;
        let seasons = self.seasons_around(place);
        let season = seasons.map(|[current, _]| current.season);
        Date {
            game_day,
            year: place.year,
            era_year: self.rules.eras.of_year(place.year),
            month: Name { index: month, name: &self.rules.months[month].name },
            day: day_in_month as u32 + 1,
            days_in_month: layout.months[month].days as u32,
            weekday: self.weekday(place),
            season_starts: seasons.map_or([game_day; 2], |both| both.map(|start| game_day + start.day - place.day)),
            season: season.map(|index| Name { index, name: &self.rules.seasons[index].name }),
        }
    }

    /// The months, then the weekdays, the seasons and the eras.
    pub fn names(&self) -> impl Iterator<Item = (NameKind, Name<'_>)> {
        fn numbered<'a>(
            kind: NameKind,
            names: impl Iterator<Item = &'a String>,
        ) -> impl Iterator<Item = (NameKind, Name<'a>)> {
            names.enumerate().map(move |(index, name)| (kind, Name { index, name }))
        }
        let CalendarRules { months, weekdays, seasons, eras, .. } = &self.rules;
        numbered(NameKind::Month, months.iter().map(|month| &month.name))
            .chain(numbered(NameKind::Weekday, weekdays.iter()))
            .chain(numbered(NameKind::Season, seasons.iter().map(|season| &season.name)))
            .chain(numbered(NameKind::Era, eras.list().iter().map(|era| &era.name)))
    }

    /// `world` is the world's own daylight, which the seasons alter.
    pub fn daylight_on(&self, game_day: i64, world: Daylight) -> Daylight {
        if self.rules.seasons.is_empty() {
            return world;
        }
        let place = self.year_and_day(game_day);
        let Some([current, next]) = self.seasons_around(place) else { return world };
        let daylight_of = |start: SeasonStart| self.rules.seasons[start.season].daylight.or(world);
        daylight_between(daylight_of(current), daylight_of(next), place.day - current.day, next.day - current.day)
    }

    pub(super) fn layout(&self, year: i64) -> &YearLayout {
        if self.rules.leap_years.contains(year) { &self.leap_year } else { &self.common_year }
    }

    pub(super) fn layouts(&self) -> [&YearLayout; 2] {
        [&self.common_year, &self.leap_year]
    }

    /// The game day on which `year` starts.
    pub(super) fn start_of(&self, year: i64) -> i64 {
        self.days_before(year) - self.days_before_day_0()
    }

    pub(super) fn year_and_day(&self, game_day: i64) -> YearAndDay {
        let since_year_0 = game_day.clamp(-LAST_DAY, LAST_DAY) + self.days_before_day_0();
        // Every year has days, so it is always found.
        self.year_of_count(since_year_0, |year| year.days).unwrap_or_default()
    }

    /// The year in which a count of days since the start of year 0 is reached, and how many of them lie in it.
    /// `None` if no year has any such days.
    ///
    /// It searches only within one period of the leap rules, so its cost does not depend on the year.
    pub(super) fn year_of_count(&self, total: i64, count: impl Fn(&YearLayout) -> i64) -> Option<YearAndDay> {
        let before = |year| self.sum_before(year, &count);
        let period = self.rules.leap_years.period;
        let per_period = before(period);
        let in_period = total.checked_rem_euclid(per_period)?;
        let mut years = 0..period;
        while years.end - years.start > 1 {
            let middle = years.start.midpoint(years.end);
            years = if before(middle) <= in_period { middle..years.end } else { years.start..middle };
        }
        let year = total.div_euclid(per_period).checked_mul(period)? + years.start;
        Some(YearAndDay { year, day: in_period - before(years.start) })
    }

    fn days_before_day_0(&self) -> i64 {
        self.days_before(self.rules.first_year) + self.shift.days
    }

    fn days_before(&self, year: i64) -> i64 {
        self.sum_before(year, |layout| layout.days)
    }

    /// Adds up some count over the years from 0 up to `year`, which is left out.
    pub(super) fn sum_before(&self, year: i64, count: impl Fn(&YearLayout) -> i64) -> i64 {
        let leap_years = self.rules.leap_years.count_before(year);
        leap_years * count(&self.leap_year) + (year - leap_years) * count(&self.common_year)
    }

    /// The starts of the season at `place` and of the next. Their days are counted in its year, but may lie outside.
    fn seasons_around(&self, place: YearAndDay) -> Option<[SeasonStart; 2]> {
        let layout = self.layout(place.year);
        let started_count = layout.season_starts.partition_point(|start| start.day <= place.day);
        let (started, coming) = layout.season_starts.split_at(started_count);
        let last_of_year_before = || {
            let earlier = self.layout(place.year - 1);
            earlier.season_starts.last().map(|&start| SeasonStart { day: start.day - earlier.days, ..start })
        };
        let first_of_year_after = || {
            let later = self.layout(place.year + 1);
            later.season_starts.first().map(|&start| SeasonStart { day: start.day + layout.days, ..start })
        };
        let current = started.last().copied().or_else(last_of_year_before)?;
        let next = coming.first().copied().or_else(first_of_year_after)?;
        Some([current, next])
    }
}

impl CalendarRules {
    fn is_in_range(&self) -> bool {
        let longest_list = self.months.len().max(self.weekdays.len()).max(self.seasons.len());
        let month_lengths = self.months.iter().flat_map(|month| [month.days, month.days_in_leap_year]);
        longest_list <= MAX_NAMES_IN_A_LIST
            && month_lengths.max().unwrap_or(0) <= Calendar::MAX_DAYS_IN_A_MONTH
            && (-Calendar::MAX_FIRST_YEAR..=Calendar::MAX_FIRST_YEAR).contains(&self.first_year)
            && self.first_weekday < self.weekdays.len().max(1)
    }

    pub(super) fn digest(&self) -> u64 {
        let counts = [self.first_weekday, self.months.len(), self.weekdays.len(), self.seasons.len()];
        let mut numbers = vec![self.first_year.into()];
        numbers.extend(counts.map(|count| count as i128));
        for month in &self.months {
            numbers.push(stable_hash_text(&month.name).into());
            numbers.extend([month.days, month.days_in_leap_year, month.in_week.into()].map(i128::from));
        }
        numbers.extend(self.weekdays.iter().map(|name| i128::from(stable_hash_text(name))));
        for season in &self.seasons {
            numbers.extend([
                stable_hash_text(&season.name).into(),
                season.start_month as i128,
                season.start_day.into(),
            ]);
            numbers.extend(season.daylight.numbers());
        }
        numbers.extend(self.leap_years.rules().iter().map(|rule| rule.number()));
        stable_hash(&numbers)
    }
}
