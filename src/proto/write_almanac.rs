//! An almanac and its texts as messages.

use super::generated as proto;
use crate::clock::{
    Calendar, Cycle, DateTexts, Daylight, GameTime, LocalizedAlmanac, Month, Name, Phase, Season, Span,
};

impl proto::Almanac {
    /// `daylight` is the world's own, which fills in what a season leaves out.
    pub(crate) fn write(almanac: &LocalizedAlmanac, daylight: Daylight) -> Self {
        Self {
            id: almanac.id,
            calendar: almanac.rules.calendar.as_ref().map(|calendar| write_calendar(almanac, calendar, daylight)),
            cycles: almanac.rules.cycles.iter().map(|cycle| write_cycle(almanac, cycle)).collect(),
        }
    }
}

impl From<DateTexts> for proto::DateTexts {
    fn from(DateTexts { id, first_day, texts }: DateTexts) -> Self {
        Self { id, first_day, texts }
    }
}

fn write_calendar(almanac: &LocalizedAlmanac, calendar: &Calendar, daylight: Daylight) -> proto::Calendar {
    let rules = &calendar.rules;
    let write_month = |(index, month): (usize, &Month)| proto::Month {
        name: Some(write_name(almanac, index, &month.name)),
        days: month.days as i32,
        days_in_leap_year: month.days_in_leap_year as i32,
        in_week: month.in_week,
    };
    let write_season = |(index, season): (usize, &Season)| proto::Season {
        name: Some(write_name(almanac, index, &season.name)),
        start_month: season.start_month as i32 + 1,
        start_day: season.start_day as i32,
        daylight: Some(season.daylight.or(daylight).into()),
    };
    proto::Calendar {
        first_year: rules.first_year,
        leap_years: rules.leap_years.rules().to_vec(),
        months: rules.months.iter().enumerate().map(write_month).collect(),
        weekdays: rules.weekdays.iter().enumerate().map(|(index, name)| write_name(almanac, index, name)).collect(),
        first_weekday: rules.first_weekday as i32 + 1,
        seasons: rules.seasons.iter().enumerate().map(write_season).collect(),
    }
}

fn write_cycle(almanac: &LocalizedAlmanac, cycle: &Cycle) -> proto::Cycle {
    let write_phase = |(index, phase): (usize, &Phase)| proto::Phase {
        name: Some(write_name(almanac, index, &phase.name)),
        lasts: Some(write_game_span(phase.lasts)),
    };
    proto::Cycle {
        name: cycle.name.clone(),
        phases: cycle.phases().iter().enumerate().map(write_phase).collect(),
        offset: Some(write_game_span(cycle.offset)),
        daily: cycle.is_daily,
    }
}

fn write_name(almanac: &LocalizedAlmanac, index: usize, name: &str) -> proto::Named {
    proto::Named::new(almanac, Name { index, name })
}

fn write_game_span(span: Span) -> proto::GameSpan {
    let end = GameTime(0) + span;
    proto::GameSpan { days: end.day(), nanos: end.since_midnight().0 as i64 }
}
