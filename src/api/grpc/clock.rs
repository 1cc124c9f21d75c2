//! `ClockService`.

use std::sync::{Arc, Mutex};

use axum::http::Extensions;
use futures_util::stream::{Empty, empty};
use tonic::{Request, Response, Status};

use crate::api::errors::trailers;
use crate::api::requests;
use crate::api::streaming::Stream;
use crate::api::wanted_changes::WantedChanges;
use crate::clock::{Span, TimeOfDay};
use crate::daemon::{Daemon, Frame, Interest, SnapshotAt, StreamKind};
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::*;
use crate::transport::LongLived;

#[derive(Clone)]
pub struct ClockApi(pub Arc<Daemon>);

/// tonic would encode each message anew for each stream, so it is given none. See `attach_stream`.
type NoMessages<T> = Empty<Result<T, Status>>;

impl ClockApi {
    fn open_stream<T>(
        &self,
        interest: Interest,
        cursor: &str,
        extensions: &Extensions,
    ) -> Result<Response<NoMessages<T>>, Status> {
        let stream = Stream::open(&self.0, interest, cursor, extensions)?;
        let mut response = Response::new(empty());
        response.extensions_mut().insert(StreamExtension(Arc::new(Mutex::new(Some(stream)))));
        Ok(response)
    }
}

#[tonic::async_trait]
impl ClockService for ClockApi {
    type WatchClockStream = NoMessages<WatchClockResponse>;
    type WatchEventsStream = NoMessages<WatchEventsResponse>;
    type WatchPlanStream = NoMessages<WatchPlanResponse>;

    async fn get_clock(&self, request: Request<GetClockRequest>) -> Result<Response<GetClockResponse>, Status> {
        let GetClockRequest { world, locales, at } = request.into_inner();
        let moment = self.0.snapshots.now();
        let time = requests::server_time("at", at, moment.server_time())?;
        let plan = moment.plan(&requests::world(world), &requests::locales(&locales)?)?;
        Ok(GetClockResponse { clock: Some(Clock::at(&plan, time)) }.into())
    }

    async fn watch_clock(
        &self,
        request: Request<WatchClockRequest>,
    ) -> Result<Response<Self::WatchClockStream>, Status> {
        let (_, extensions, WatchClockRequest { world, locales, interval }) = request.into_parts();
        self.open_stream(requests::interest(StreamKind::Clocks, world, &locales, interval)?, "", &extensions)
    }

    async fn get_plan(&self, request: Request<GetPlanRequest>) -> Result<Response<GetPlanResponse>, Status> {
        let GetPlanRequest { world, locales } = request.into_inner();
        let moment = self.0.snapshots.now();
        let plan = moment.plan(&requests::world(world), &requests::locales(&locales)?)?;
        Ok(GetPlanResponse::write(&plan, moment.server_time()).into())
    }

    async fn watch_plan(&self, request: Request<WatchPlanRequest>) -> Result<Response<Self::WatchPlanStream>, Status> {
        let (_, extensions, WatchPlanRequest { world, locales, interval }) = request.into_parts();
        self.open_stream(requests::interest(StreamKind::Plans, world, &locales, interval)?, "", &extensions)
    }

    async fn get_server_time(
        &self,
        _: Request<GetServerTimeRequest>,
    ) -> Result<Response<GetServerTimeResponse>, Status> {
        let timebase = self.0.snapshots.now().snapshot.state.timebase;
        // The snapshots's instant stands still while a command is saved, which would spoil a follower's measurement.
        let server_time = timebase.time_at(self.0.snapshots.host.now());
        Ok(GetServerTimeResponse { server_time: Some(server_time.into()), step_id: timebase.step_id() }.into())
    }

    async fn list_changes(
        &self,
        request: Request<ListChangesRequest>,
    ) -> Result<Response<ListChangesResponse>, Status> {
        let request = request.into_inner();
        let moment = self.0.snapshots.now();
        let after = requests::server_time("after", request.after, moment.server_time())?;
        let count = requests::count(request.count)?;
        let plan = moment.plan(&requests::world(request.world.clone()), &requests::locales(&request.locales)?)?;
        let wanted = WantedChanges::read(&request, &plan)?;
        let next = |time| wanted.next_after(time, &plan);
        let times = std::iter::successors(next(after), |&time| next(time)).take(count);
        let clocks = times.map(|time| Clock::at(&plan, time)).collect();
        Ok(ListChangesResponse { clocks }.into())
    }

    async fn list_occurrences(
        &self,
        request: Request<ListOccurrencesRequest>,
    ) -> Result<Response<ListOccurrencesResponse>, Status> {
        let ListOccurrencesRequest { world, locales, event, after, count } = request.into_inner();
        let moment = self.0.snapshots.now();
        let after = requests::server_time("after", after, moment.server_time())?;
        let count = requests::count(count)?;
        let plan = moment.plan(&requests::world(world), &requests::locales(&locales)?)?;
        let events = requests::events(&event, &plan)?;
        let game = plan.timeline.game_at(after);
        let coming = plan.schedule().into_iter().flat_map(|schedule| schedule.ending_after(game, events.clone()));
        let occurrences = coming.take(count).filter_map(|occurrence| Occurrence::write(&plan, occurrence)).collect();
        Ok(ListOccurrencesResponse { occurrences }.into())
    }

    async fn watch_events(
        &self,
        request: Request<WatchEventsRequest>,
    ) -> Result<Response<Self::WatchEventsStream>, Status> {
        let (_, extensions, WatchEventsRequest { world, locales, cursor, interval }) = request.into_parts();
        self.open_stream(requests::interest(StreamKind::Events, world, &locales, interval)?, &cursor, &extensions)
    }

    async fn list_worlds(&self, _: Request<ListWorldsRequest>) -> Result<Response<ListWorldsResponse>, Status> {
        let moment = self.0.snapshots.now();
        let names = moment.snapshot.files.config.worlds_in_order().map(|(name, _)| name);
        let worlds = names.filter_map(|name| describe_world(name, &moment));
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

fn describe_world(name: &str, moment: &SnapshotAt) -> Option<World> {
    let world = moment.snapshot.state.world(name).ok()?;
    let formula = &world.settings.formula;
    let daylight = world.settings.daylight_on(world.timeline().game_at(moment.server_time()).day());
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

/// Carries a stream through tonic to `attach_stream`. An extension must be `Clone`, and a stream is not.
#[derive(Clone)]
struct StreamExtension(Arc<Mutex<Option<Stream>>>);

impl StreamExtension {
    fn take(self) -> Option<Stream> {
        self.0.lock().ok()?.take()
    }
}

/// Makes the hub's shared frames the body of a streaming response.
pub fn attach_stream(mut response: axum::response::Response) -> axum::response::Response {
    if let Some(stream) = response.extensions_mut().remove().and_then(StreamExtension::take) {
        *response.body_mut() = stream.into_body(Frame::grpc_message, trailers);
        response.extensions_mut().insert(LongLived);
    }
    response
}
