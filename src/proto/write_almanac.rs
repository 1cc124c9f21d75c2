//! An almanac and its texts as messages.

use super::generated as proto;
use crate::clock::{
    Calendar, Cycle, DateTexts, Daylight, Event, GameTime, LocalizedAlmanac, Month, Name, Phase, PhaseCondition,
    Season, Span, TimeOfDay, Window,
};

impl proto::Almanac {
    /// `daylight` is the world's own, which fills in what a season leaves out.
    pub(crate) fn write(almanac: &LocalizedAlmanac, daylight: Daylight) -> Self {
        Self {
            id: almanac.id,
            calendar: almanac.rules.calendar.as_ref().map(|calendar| write_calendar(almanac, calendar, daylight)),
            cycles: almanac.rules.cycles.iter().map(|cycle| write_cycle(almanac, cycle)).collect(),
            events: (0..)
                .zip(&*almanac.rules.events)
                .map(|(index, event)| write_event(almanac, index, event))
                .collect(),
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

fn write_event(almanac: &LocalizedAlmanac, index: usize, Event { name, window, conditions }: &Event) -> proto::Event {
    let (start, end, period) = match *window {
        Window::Times { start, end } => (start, end, proto::Period::Unspecified),
        Window::Period(period) => (TimeOfDay::MIDNIGHT, TimeOfDay::MIDNIGHT, period.into()),
    };
    let write_condition = |PhaseCondition { cycle, phases }: &PhaseCondition| proto::PhaseCondition {
        cycle: *cycle as i32 + 1,
        phases: write_places(phases),
    };
    proto::Event {
        name: Some(write_name(almanac, index, name)),
        start_minute: start.minutes().into(),
        end_minute: end.minutes().into(),
        period: period.into(),
        weekdays: write_places(&conditions.weekdays),
        months: write_places(&conditions.months),
        seasons: write_places(&conditions.seasons),
        days: write_places(&conditions.days),
        cycles: conditions.cycles.iter().map(write_condition).collect(),
    }
}

fn write_places(places: &[usize]) -> Vec<i32> {
    places.iter().map(|&place| place as i32 + 1).collect()
}

fn write_name(almanac: &LocalizedAlmanac, index: usize, name: &str) -> proto::Named {
    proto::Named::new(almanac, Name { index, name })
}

fn write_game_span(span: Span) -> proto::GameSpan {
    let end = GameTime(0) + span;
    proto::GameSpan { days: end.day(), nanos: end.since_midnight().0 as i64 }
}
