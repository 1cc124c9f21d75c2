//! `ClockService` as JSON and server-sent events.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Extension, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::get;
use bytes::Bytes;
use tonic::{Request, Status};

use super::query::Query;
use crate::api::errors::ErrorResponse;
use crate::api::grpc::ClockApi;
use crate::api::requests;
use crate::api::response::{NOT_BUFFERED, respond};
use crate::api::streaming::Stream;
use crate::daemon::{Daemon, Frame, StreamKind};
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::{self, GetClockRequest, GetPlanRequest, ListChangesRequest, ListOccurrencesRequest};
use crate::transport::LongLived;

type Reply = Result<Response, ErrorResponse>;

pub fn routes(daemon: &Arc<Daemon>) -> Router {
    Router::new()
        .route("/v1/clock", get(clock))
        .route("/v1/changes", get(changes))
        .route("/v1/watch", get(watch_clock))
        .route("/v1/occurrences", get(occurrences))
        .route("/v1/events", get(watch_events))
        .route("/v1/plan", get(plan))
        .route("/v1/plan/watch", get(watch_plan))
        .route("/v1/time", get(server_time))
        .route("/v1/worlds", get(worlds))
        .route("/v1/locales", get(locales))
        .with_state(ClockApi(daemon.clone()))
}

async fn clock(State(api): State<ClockApi>, request: Parts) -> Reply {
    let query = Query::of(&request);
    let request = GetClockRequest { world: query.world(), locales: query.locales(), at: query.time("at")? };
    let response = api.get_clock(Request::new(request)).await?.into_inner();
    json(&response.clock.unwrap_or_default())
}

async fn changes(State(api): State<ClockApi>, request: Parts) -> Reply {
    let query = Query::of(&request);
    let request = ListChangesRequest {
        world: query.world(),
        locales: query.locales(),
        after: query.time("after")?,
        count: query.count()?,
        period: query.period()?,
        season: query.text("season"),
        month: query.text("month"),
        weekday: query.text("weekday"),
        phase: query.text("phase"),
        cycle: query.text("cycle"),
    };
    json(api.list_changes(Request::new(request)).await?.get_ref())
}

async fn occurrences(State(api): State<ClockApi>, request: Parts) -> Reply {
    let query = Query::of(&request);
    let request = ListOccurrencesRequest {
        world: query.world(),
        locales: query.locales(),
        event: query.text("event"),
        after: query.time("after")?,
        count: query.count()?,
    };
    json(api.list_occurrences(Request::new(request)).await?.get_ref())
}

async fn worlds(State(api): State<ClockApi>) -> Reply {
    json(api.list_worlds(Request::new(Default::default())).await?.get_ref())
}

async fn locales(State(api): State<ClockApi>) -> Reply {
    json(api.list_locales(Request::new(Default::default())).await?.get_ref())
}

async fn plan(State(api): State<ClockApi>, request: Parts) -> Reply {
    let query = Query::of(&request);
    let request = GetPlanRequest { world: query.world(), locales: query.locales() };
    json(api.get_plan(Request::new(request)).await?.get_ref())
}

async fn server_time(State(api): State<ClockApi>) -> Reply {
    json(api.get_server_time(Request::new(Default::default())).await?.get_ref())
}

async fn watch_clock(State(api): State<ClockApi>, request: Parts) -> Reply {
    watch(StreamKind::Clocks, "", &api.0, &request)
}

async fn watch_plan(State(api): State<ClockApi>, request: Parts) -> Reply {
    watch(StreamKind::Plans, "", &api.0, &request)
}

async fn watch_events(State(api): State<ClockApi>, request: Parts) -> Reply {
    watch(StreamKind::Events, &Query::of(&request).cursor(), &api.0, &request)
}

fn watch(kind: StreamKind, cursor: &str, daemon: &Daemon, request: &Parts) -> Reply {
    let events = open_stream(kind, cursor, daemon, request)?.into_body(Frame::server_sent_event, end_event);
    Ok(respond(StatusCode::OK, "text/event-stream", (NOT_BUFFERED, Extension(LongLived), events)))
}

pub fn open_stream(kind: StreamKind, cursor: &str, daemon: &Daemon, request: &Parts) -> Result<Stream, Status> {
    let query = Query::of(request);
    let interest = requests::interest(kind, query.world(), &query.locales(), query.interval()?)?;
    Stream::open(daemon, interest, cursor, &request.extensions)
}

fn end_event(status: Status) -> http_body::Frame<Bytes> {
    let event = format!("event: end\ndata: {}\n\n", ErrorResponse(status).json());
    http_body::Frame::data(event.into())
}

fn json(message: &impl prost::Name) -> Reply {
    let text = proto::json::encode(message).map_err(|error| Status::internal(error.to_string()))?;
    Ok(respond(StatusCode::OK, "application/json", text))
}
