//! `ClockService`.

use std::ops::Range;
use std::sync::Arc;

use tokio::task::yield_now;
use tokio::time::Instant;
use tonic::{Request, Response, Status};

use super::requests::{self, given};
use super::streams::{self, NoMessages};
use crate::clock::{self, GameTime, Span, TimeOfDay, UnixTime};
use crate::daemon::{Daemon, SnapshotAt};
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::*;
use crate::rules::{self, Beginning, Region, UnknownName, place_of};

/// How many changes, occurrences or spells a list has, unless the request says.
const DEFAULT_COUNT: usize = 24;
/// Of protobuf. A clock at the config's limits has 50 KB, and takes several times that on its way to JSON.
const MAX_LIST_MIB: usize = 8;
/// This is less than other large reads wait for their turn, by default.
const MAX_LIST_TIME: std::time::Duration = std::time::Duration::from_secs(3);

#[derive(Clone)]
pub struct ClockApi(pub Arc<Daemon>);

impl ClockApi {
    /// Returns the plan that a request asks for, and the server time from which it wants that. `from` is the name and
    /// the value of the field that gives it, which defaults to the present.
    fn plan(
        &self,
        world: &str,
        locales: &[String],
        (field, from): (&str, Option<Timestamp>),
    ) -> Result<(rules::Plan, UnixTime), Status> {
        let world = requests::world(world);
        let now = self.0.snapshots.now_in(world);
        let from = requests::server_time(field, from, now.server_time())?;
        Ok((now.plan(world, &requests::locales(locales)?, from)?, from))
    }
}

#[tonic::async_trait]
impl ClockService for ClockApi {
    type WatchClockStream = NoMessages<WatchClockResponse>;
    type WatchEventsStream = NoMessages<WatchEventsResponse>;
    type WatchPlanStream = NoMessages<WatchPlanResponse>;

    async fn get_clock(&self, request: Request<GetClockRequest>) -> Result<Response<GetClockResponse>, Status> {
        let GetClockRequest { world, locales, at } = request.into_inner();
        // The events and the weather of another time are not kept, and must be worked out through all the world's past.
        let needs_a_search = || {
            let state = &self.0.snapshots.now().snapshot.state;
            state
                .settings_of(requests::world(&world))
                .is_ok_and(|world| world.has_events() || !world.regions().is_empty())
        };
        let may_take_long = at.is_some() && needs_a_search();
        let api = self.clone();
        let clock = move || {
            let (plan, at) = api.plan(&world, &locales, ("at", at))?;
            Ok::<_, Status>(if may_take_long { plan.for_other_times() } else { plan }.clock_at(at))
        };
        let clock = if may_take_long { self.0.other_times.run(clock).await? } else { clock() };
        Ok(GetClockResponse { clock: Some(clock?) }.into())
    }

    async fn watch_clock(
        &self,
        request: Request<WatchClockRequest>,
    ) -> Result<Response<Self::WatchClockStream>, Status> {
        streams::grpc(&self.0, request)
    }

    async fn get_plan(&self, request: Request<GetPlanRequest>) -> Result<Response<GetPlanResponse>, Status> {
        let GetPlanRequest { world, locales } = request.into_inner();
        let world = requests::world(&world);
        let now = self.0.snapshots.now_in(world);
        let plan = now.plan(world, &requests::locales(&locales)?, now.server_time())?;
        let forecast = match now.demand(&plan) {
            Some(demand) => self.0.forecast(demand).await?,
            None => None,
        };
        let labels = Some(Labels::write(&plan.labels.whole_day()));
        Ok(GetPlanResponse { plan: Some(Plan::write(&plan, now.server_time())), labels, forecast }.into())
    }

    async fn watch_plan(&self, request: Request<WatchPlanRequest>) -> Result<Response<Self::WatchPlanStream>, Status> {
        streams::grpc(&self.0, request)
    }

    async fn get_server_time(
        &self,
        _: Request<GetServerTimeRequest>,
    ) -> Result<Response<GetServerTimeResponse>, Status> {
        let timebase = self.0.snapshots.now().snapshot.state.timebase;
        // A snapshot's instant stands still while a command is saved, which would spoil a follower's measurement.
        let server_time = timebase.time_at(self.0.snapshots.host.now());
        Ok(GetServerTimeResponse { server_time: Some(server_time.into()), step_id: timebase.step_id() }.into())
    }

    async fn list_changes(
        &self,
        request: Request<ListChangesRequest>,
    ) -> Result<Response<ListChangesResponse>, Status> {
        let request = request.into_inner();
        let (plan, after) = self.plan(&request.world, &request.locales, ("after", request.after))?;
        let (plan, count) = (plan.for_other_times(), requests::count("count", request.count, DEFAULT_COUNT)?);
        let mut wanted = WantedChanges::read(&request, &plan)?;
        let mut time = after;
        let steps = std::iter::from_fn(|| {
            time = wanted.next_after(time, &plan)?;
            Some([plan.clock_at(time)])
        });
        let clocks = make_list(steps, count).await?;
        Ok(ListChangesResponse { clocks }.into())
    }

    async fn list_occurrences(
        &self,
        request: Request<ListOccurrencesRequest>,
    ) -> Result<Response<ListOccurrencesResponse>, Status> {
        let ListOccurrencesRequest { world, locales, event, after, count } = request.into_inner();
        let (plan, after) = self.plan(&world, &locales, ("after", after))?;
        let count = requests::count("count", count, DEFAULT_COUNT)?;
        let events = wanted_events(&event, &plan)?;
        let steps = plan.occurrences_after(after, events).map(|found| plan.write_occurrence(found?));
        let occurrences = make_list(steps, count).await?;
        Ok(ListOccurrencesResponse { occurrences }.into())
    }

    async fn list_weather(
        &self,
        request: Request<ListWeatherRequest>,
    ) -> Result<Response<ListWeatherResponse>, Status> {
        let ListWeatherRequest { world, locales, region, kind, after, count } = request.into_inner();
        let (plan, after) = self.plan(&world, &locales, ("after", after))?;
        let count = requests::count("count", count, DEFAULT_COUNT)?;
        let regions = plan.schedule().map_or(&[][..], |schedule| &schedule.almanac.regions);
        let wanted = Region::find(regions, given(&region), given(&kind));
        let wanted = wanted.map_err(|unknown| Status::invalid_argument(unknown.to_string()))?;
        let steps = plan.spells_after(after, wanted).map(|found| plan.write_spell(found?));
        let spells = make_list(steps, count).await?;
        Ok(ListWeatherResponse { spells }.into())
    }

    async fn watch_events(
        &self,
        request: Request<WatchEventsRequest>,
    ) -> Result<Response<Self::WatchEventsStream>, Status> {
        streams::grpc(&self.0, request)
    }

    async fn find_time(&self, request: Request<FindTimeRequest>) -> Result<Response<FindTimeResponse>, Status> {
        let FindTimeRequest { world, day, hour, minute } = request.into_inner();
        let goal = GameTime::midnight_of(day) + requests::time_of_day(hour, minute)?.since_midnight();
        let world = requests::world(&world);
        let server_time = self.0.snapshots.now_in(world).find_time(world, goal)?;
        Ok(FindTimeResponse { server_time: server_time.map(Into::into) }.into())
    }

    async fn list_worlds(&self, _: Request<ListWorldsRequest>) -> Result<Response<ListWorldsResponse>, Status> {
        let now = self.0.snapshots.now();
        let worlds = now.snapshot.state.world_names().filter_map(|name| describe_world(name, &now));
        Ok(ListWorldsResponse { worlds: worlds.collect() }.into())
    }

    async fn list_locales(&self, _: Request<ListLocalesRequest>) -> Result<Response<ListLocalesResponse>, Status> {
        let files = self.0.snapshots.files();
        let locales = files
            .catalog
            .origins()
            .into_iter()
            .map(|(tag, source)| Locale { tag: tag.to_string(), source: source.to_owned() });
        Ok(ListLocalesResponse { locales: locales.collect() }.into())
    }
}

/// Takes the first `count` items that `steps` give. It yields after each step, so the work can stop with its caller.
pub(super) async fn make_list<M: prost::Message>(
    steps: impl Iterator<Item = impl IntoIterator<Item = M>>,
    count: usize,
) -> Result<Vec<M>, Status> {
    let deadline = Instant::now() + MAX_LIST_TIME;
    let (mut list, mut bytes) = (Vec::new(), 0);
    for items in steps {
        for item in items.into_iter().take(count - list.len()) {
            bytes += item.encoded_len();
            list.push(item);
        }
        let too_much = |limit| {
            Status::resource_exhausted(format!(
                "the list passes the limit of {limit} at item {}; want a smaller count",
                list.len()
            ))
        };
        if bytes > MAX_LIST_MIB << 20 {
            return Err(too_much(format!("{MAX_LIST_MIB} MiB")));
        } else if list.len() == count {
            break;
        } else if Instant::now() > deadline {
            return Err(too_much(format!("{MAX_LIST_TIME:?} of work")));
        }
        yield_now().await;
    }
    Ok(list)
}

fn describe_world(name: &str, now: &SnapshotAt) -> Option<World> {
    let world = now.snapshot.state.world(name).ok()?;
    let formula = &world.settings.formula;
    let daylight = world.settings.daylight_on(world.game_at(now.server_time()).day());
    let since_midnight = |time: TimeOfDay| Some(time.since_midnight().into());
    Some(World {
        name: name.to_owned(),
        time_scale: formula.rate.mean().as_f64(),
        day_length: Some(formula.rate.mean().real_span(Span::DAY).into()),
        timezone_bias_minutes: formula.origin.bias().map(|bias| bias.minutes()),
        game_offset: Some(formula.game_offset.into()),
        dawn_start: since_midnight(daylight.dawn[0]),
        dawn_end: since_midnight(daylight.dawn[1]),
        dusk_start: since_midnight(daylight.dusk[0]),
        dusk_end: since_midnight(daylight.dusk[1]),
        sunrise: since_midnight(daylight.sunrise),
        sunset: since_midnight(daylight.sunset),
        frozen_at: formula.frozen_at.and_then(since_midnight),
        epoch: formula.origin.epoch().map(Into::into),
        pace: Stretch::write_all(&formula.rate),
    })
}

/// The place of the event with this name, or of all events if it is empty.
fn wanted_events(name: &str, plan: &rules::Plan) -> Result<Range<usize>, Status> {
    let events = plan.schedule().map_or(&[][..], |schedule| &schedule.almanac.events);
    if name.is_empty() {
        return Ok(0..events.len());
    }
    let names = events.iter().map(|event| &event.name);
    match place_of(name, names.clone()) {
        Some(place) => Ok(place..place + 1),
        None => Err(Status::invalid_argument(UnknownName::new("event", name, names).to_string())),
    }
}

/// Which changes a `ListChanges` request asks for.
enum WantedChanges<'a> {
    All,
    StartsOf(clock::Period),
    Beginnings(Beginning<'a>),
}

impl<'a> WantedChanges<'a> {
    fn read(request: &ListChangesRequest, plan: &'a rules::Plan) -> Result<Self, Status> {
        let almanac = plan.outlook.as_ref().map(|almanac| &*almanac.rules);
        let cycle = given(&request.cycle);
        let phase = given(&request.phase);
        let beginnings = [
            given(&request.season).map(|name| Beginning::of_season(almanac, name)),
            given(&request.month).map(|name| Beginning::of_month(almanac, name)),
            given(&request.weekday).map(|name| Beginning::of_weekday(almanac, name)),
            cycle.or(phase).map(|_| Beginning::of_phase(almanac, cycle, phase)),
        ];
        let mut wanted = Vec::from_iter(requests::period(request.period)?.map(Self::StartsOf));
        for beginning in beginnings.into_iter().flatten() {
            wanted.push(Self::Beginnings(beginning.map_err(|why| Status::invalid_argument(why.to_string()))?));
        }
        if wanted.len() > 1 {
            return Err(Status::invalid_argument("want at most one of period, season, month, weekday and phase"));
        }
        Ok(wanted.pop().unwrap_or(Self::All))
    }

    fn next_after(&mut self, time: UnixTime, plan: &rules::Plan) -> Option<UnixTime> {
        let game = plan.timeline.game_at(time);
        match self {
            Self::All => plan.next_change(time),
            Self::StartsOf(period) => plan.timeline.reaches(time, plan.next_start_of(*period, game)),
            Self::Beginnings(beginning) => plan.timeline.reaches(time, beginning.next_after(game)?),
        }
    }
}
