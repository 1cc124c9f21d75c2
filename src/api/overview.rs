//! What a game master looks at before acting: a world's state, and what a command would make of it.

use tonic::Status;

use super::clock::make_list;
use crate::clock::{self, Span, UnixTime};
use crate::daemon::{Refusal, SnapshotAt};
use crate::locale::Tag;
use crate::proto::*;
use crate::rules::{self, NameKind};
use crate::state::{Command, Created, Effect, Instruction, Order, State};

const OCCURRENCES_LISTED: usize = 12;
const MAX_EVENTS_COUNTED: usize = 1_000;

pub async fn world(now: SnapshotAt, name: &str, locales: &[Tag]) -> Result<GetWorldResponse, Status> {
    let (state, time) = (&now.snapshot.state, now.server_time());
    let plan = now.plan(name, locales, time)?;
    let (record, game) = (state.record_of(name).map_err(Refusal::from)?, plan.timeline.game_at(time));

    let events = 0..plan.schedule().map_or(0, |schedule| schedule.almanac.events.len());
    let occurrences = plan.occurrences_after(time, events).map(|found| plan.write_occurrence(found?));
    let occurrences = make_list(occurrences, OCCURRENCES_LISTED).await?;

    let start_of = |period| Some((plan.timeline.reaches(time, plan.next_start_of(period, game))?, period));
    let mut starts = Vec::from_iter(clock::Period::ALL.into_iter().filter_map(start_of));
    starts.sort_by_key(|&(time, _)| time);
    let write_start = |(time, period): (UnixTime, _)| PeriodStart {
        period: Period::from(period).into(),
        server_time: Some(time.into()),
    };

    let regions = plan.outlook.iter().flat_map(|almanac| {
        almanac.rules.regions.iter().map(|region| {
            let kinds = (0..region.kinds.len()).map(|kind| almanac.write_name(NameKind::Weather, region.kind(kind)));
            WeatherRegion { name: region.name.clone(), kinds: kinds.collect() }
        })
    });
    Ok(GetWorldResponse {
        status: now.world_status(name, locales),
        created: record.living().map(|created| created_world(name, created, state)),
        frozen: record.course.as_ref().is_some_and(|course| course.tuning.formula.frozen_at.is_some()),
        regions: regions.collect(),
        periods: starts.into_iter().map(write_start).collect(),
        occurrences,
    })
}

pub fn created_world(name: &str, created: &Created, state: &State) -> CreatedWorld {
    let server_time = |steady_time: UnixTime| {
        (steady_time + state.timebase.steps().total).clamp(UnixTime::RANGE.start, UnixTime::END - Span(1)).into()
    };
    CreatedWorld {
        name: name.to_owned(),
        like: created.like.to_string(),
        create_time: Some(server_time(created.born_at)),
        expire_time: created.end.map(|end| server_time(end.steady_time)),
    }
}

pub async fn preview(before: SnapshotAt, order: Order, locales: &[Tag]) -> Result<PreviewResponse, Status> {
    let (name, command, now) = (order.world.clone(), order.command.clone(), before.server_time());
    let (after, effects) = before.after(order)?;
    let [old, new] = [&before, &after].map(|it| it.plan(&name, locales, now).map(rules::Plan::for_other_times));
    let (old, new, state) = (old?, new?, &after.snapshot.state);
    let (world, record) =
        state.world(&name).and_then(|world| Ok((world, state.record_of(&name)?))).map_err(Refusal::from)?;

    let was_idle = record.history.iter().next_back().is_some_and(|entry| entry.was_idle);
    let does_nothing = was_idle || effects.contains(&Effect::Repeated);
    let hold = |id| world.course.holds.iter().find(|hold| hold.id == id);
    let (times, rejoin_times) = match command {
        Instruction::Time(Command::Hold(order)) if let Some(hold) = hold(order.id).filter(|_| !does_nothing) => {
            ([hold.start, hold.arrival], Some([hold.end, hold.rejoined_at()]))
        }
        Instruction::Time(Command::CancelHold(id)) => ([now, hold(id).map_or(now, |hold| hold.rejoined_at())], None),
        Instruction::Time(_) if !does_nothing => ([now, world.transition_end(now).unwrap_or(now)], None),
        _ => ([now, now], None),
    };
    let rejoin = match rejoin_times {
        Some(times) => Some(describe_move([&new, &new], times).await?),
        None => None,
    };
    Ok(PreviewResponse { does_nothing, r#move: Some(describe_move([&old, &new], times).await?), rejoin })
}

async fn describe_move([old, new]: [&rules::Plan; 2], [start, end]: [UnixTime; 2]) -> Result<Move, Status> {
    let passed = old.timeline.game_at(start) + Span(1)..new.timeline.game_at(end) + Span(1);
    let starts = new.starts_in(passed).map(|of_event| of_event.map(drop));
    let events_passed = make_list(starts, MAX_EVENTS_COUNTED).await?.len() as i32;
    Ok(Move { before: Some(old.clock_at(start)), after: Some(new.clock_at(end)), events_passed })
}
