//! The one place that makes `Clock` messages.

use super::generated::{Clock, CycleState, Date, Named, Occurrence, Period, SyncState};
use crate::clock::{self, GameTime, LocalizedAlmanac, Name, Plan, UnixTime};

const MAX_EVENTS_IN_A_CLOCK: usize = 32;

impl Clock {
    pub(crate) fn at(plan: &Plan, time: UnixTime) -> Self {
        let game = plan.timeline.game_at(time);
        let time_of_day = game.time_of_day();
        let daylight = plan.daylight_on(game.day());
        let period = daylight.period(time_of_day);
        Self {
            world: plan.world.clone(),
            locale: plan.locale.clone(),
            text: plan.labels.text(time_of_day, period).to_owned(),
            branch_index: time_of_day.branch().into(),
            branch_name: plan.labels.branch_name(time_of_day).to_owned(),
            hour: time_of_day.hour().into(),
            minute: time_of_day.minute().into(),
            day: game.day(),
            phase: game.phase(),
            dn_factor: daylight.dn_factor(game),
            dn_factor_dest: period.dn_factor_dest(),
            period: Period::from(period).into(),
            icon_frame: period.icon_frame().into(),
            sun_pitch_degrees: daylight.sun_pitch_degrees(game),
            moon_pitch_degrees: daylight.moon_pitch_degrees(game),
            server_time: Some(time.into()),
            timezone_bias_minutes: plan.bias.minutes(),
            time_scale: plan.timeline.rate_at(time),
            sync_state: SyncState::from(plan.sync_state).into(),
            jump_id: plan.jump_id,
            revision: plan.revision,
            next_change_time: plan.next_change(time).map(Into::into),
            date: plan.almanac.as_ref().and_then(|almanac| date_of(almanac, game.day())),
            cycles: cycles_at(plan, time, game),
            events: events_at(plan, game),
        }
    }
}

impl Named {
    pub(super) fn new(almanac: &LocalizedAlmanac, Name { index, name }: Name) -> Self {
        Self { number: index as i32 + 1, name: name.to_owned(), text: almanac.name_text(name).to_owned() }
    }
}

impl Occurrence {
    /// `None` if the plan has no almanac.
    pub(crate) fn write(plan: &Plan, occurrence: clock::Occurrence) -> Option<Self> {
        let almanac = plan.almanac.as_ref()?;
        let name = almanac.rules.event_name(occurrence.event);
        Some(Self {
            id: occurrence.id(name.name),
            event: Some(Named::new(almanac, name)),
            start_time: plan.timeline.server_time_of(occurrence.start).map(Into::into),
            end_time: plan.timeline.server_time_of(occurrence.end).map(Into::into),
        })
    }
}

fn events_at(plan: &Plan, game: GameTime) -> Vec<Occurrence> {
    let Some(schedule) = plan.schedule() else { return Vec::new() };
    let interval = schedule.interval_at(game);
    let first_to_end = interval.under_way.iter().take(MAX_EVENTS_IN_A_CLOCK);
    first_to_end.filter_map(|&occurrence| Occurrence::write(plan, occurrence)).collect()
}

fn date_of(almanac: &LocalizedAlmanac, game_day: i64) -> Option<Date> {
    let date = almanac.date(game_day)?;
    let named = |name| Named::new(almanac, name);
    Some(Date {
        year: date.year,
        month: Some(named(date.month)),
        day: date.day as i32,
        weekday: date.weekday.map(named),
        season: date.season.map(named),
        text: almanac.date_text(&date).into_owned(),
    })
}

fn cycles_at(plan: &Plan, time: UnixTime, game: GameTime) -> Vec<CycleState> {
    let Some(almanac) = &plan.almanac else { return Vec::new() };
    let states = almanac.rules.cycles.iter().map(|cycle| CycleState {
        cycle: cycle.name.clone(),
        phase: Some(Named::new(almanac, cycle.phase_at(game))),
        progress: cycle.progress_at(game),
        next_change_time: cycle
            .next_change(game)
            .and_then(|change| plan.timeline.reaches(time, change))
            .map(Into::into),
    });
    states.collect()
}
