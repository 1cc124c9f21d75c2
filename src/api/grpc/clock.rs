//! `ClockService`.

use std::sync::{Arc, Mutex};

use axum::http::HeaderMap;
use futures_util::stream::{Empty, empty};
use tonic::{Request, Response, Status};

use crate::api::requests;
use crate::api::streaming::Stream;
use crate::clock::{Span, TimeOfDay, WorldSettings};
use crate::daemon::{Daemon, Frame};
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::*;

#[derive(Clone)]
pub struct ClockApi(pub Arc<Daemon>);

#[tonic::async_trait]
impl ClockService for ClockApi {
    async fn get_clock(&self, request: Request<GetClockRequest>) -> Result<Response<GetClockResponse>, Status> {
        let (request, moment) = (request.into_inner(), self.0.view.now());
        let time = requests::server_time("at", request.at, moment.server_time())?;
        let plan = moment.plan(&requests::world(request.world), &requests::locales(&request.locales)?)?;
        Ok(GetClockResponse { clock: Some(Clock::at(&plan, time)) }.into())
    }

    /// tonic would encode each message anew for each stream, so it gets none: see `attach_stream`.
    type WatchClockStream = Empty<Result<WatchClockResponse, Status>>;

    async fn watch_clock(
        &self,
        request: Request<WatchClockRequest>,
    ) -> Result<Response<Self::WatchClockStream>, Status> {
        let (_, extensions, request) = request.into_parts();
        let stream = Stream::open(&self.0, request, &extensions)?;
        let mut response = Response::new(empty());
        response.extensions_mut().insert(Attached(Arc::new(Mutex::new(Some(stream)))));
        Ok(response)
    }

    async fn list_changes(
        &self,
        request: Request<ListChangesRequest>,
    ) -> Result<Response<ListChangesResponse>, Status> {
        let (request, moment) = (request.into_inner(), self.0.view.now());
        let after = requests::server_time("after", request.after, moment.server_time())?;
        let (count, period) = (requests::count(request.count)?, requests::period(request.period)?);
        let plan = moment.plan(&requests::world(request.world), &requests::locales(&request.locales)?)?;
        let next = |time| match period {
            Some(period) => plan.next_start_of(period, time),
            None => plan.next_change(time),
        };
        let mut clocks = Vec::new();
        for time in std::iter::successors(next(after), |&time| next(time)).take(count) {
            clocks.push(Clock::at(&plan, time));
            // A long list must not hold up a broadcast.
            tokio::task::coop::consume_budget().await;
        }
        Ok(ListChangesResponse { clocks }.into())
    }

    async fn list_worlds(&self, _: Request<ListWorldsRequest>) -> Result<Response<ListWorldsResponse>, Status> {
        let setup = self.0.view.setup();
        let worlds = setup.config.worlds_in_order().map(|(name, settings)| describe_world(name, settings));
        Ok(ListWorldsResponse { worlds: worlds.collect() }.into())
    }

    async fn list_locales(&self, _: Request<ListLocalesRequest>) -> Result<Response<ListLocalesResponse>, Status> {
        let setup = self.0.view.setup();
        let locales = setup
            .catalog
            .origins()
            .into_iter()
            .map(|(tag, source)| Locale { tag: tag.to_string(), source: source.to_owned() });
        Ok(ListLocalesResponse { locales: locales.collect() }.into())
    }
}

fn describe_world(name: &str, WorldSettings { formula, daylight }: &WorldSettings) -> World {
    let since_midnight = |time: TimeOfDay| Some(time.since_midnight().into());
    World {
        name: name.to_owned(),
        time_scale: formula.time_scale.as_f64(),
        day_length: Some(formula.time_scale.real_span(Span::DAY).into()),
        timezone_bias_minutes: formula.timezone_bias.map(|bias| bias.minutes()),
        game_offset: Some(formula.game_offset.into()),
        dawn_start: since_midnight(daylight.dawn[0]),
        dawn_end: since_midnight(daylight.dawn[1]),
        dusk_start: since_midnight(daylight.dusk[0]),
        dusk_end: since_midnight(daylight.dusk[1]),
        sunrise: since_midnight(daylight.sunrise),
        sunset: since_midnight(daylight.sunset),
        frozen_at: formula.frozen_at.and_then(since_midnight),
    }
}

/// A stream on its way out through tonic, in an extension, which must be `Clone`.
#[derive(Clone)]
struct Attached(Arc<Mutex<Option<Stream>>>);

/// Makes the hub's shared frames the body of a `WatchClock` response.
pub fn attach_stream(mut response: axum::response::Response) -> axum::response::Response {
    if let Some(stream) =
        response.extensions_mut().remove::<Attached>().and_then(|attached| attached.0.lock().ok()?.take())
    {
        *response.body_mut() = stream.into_body(Frame::grpc_message, |status| {
            let mut trailers = HeaderMap::new();
            _ = status.add_header(&mut trailers);
            http_body::Frame::trailers(trailers)
        });
    }
    response
}
