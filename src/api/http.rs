//! What each port serves to plain HTTP clients and browsers.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::response::Response;
use axum::routing::get;
use tonic::{Request, Status};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::clock::ClockApi;
use super::large_reads::LargeReads;
use super::query::Query;
use super::response::{ErrorResponse, respond};
use super::streams::{plan_socket, server_sent_events};
use super::{grpc, health, pages};
use crate::daemon::Daemon;
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::{
    self, GetClockRequest, GetPlanRequest, ListChangesRequest, ListOccurrencesRequest, WatchClockRequest,
    WatchEventsRequest, WatchPlanRequest,
};

pub fn public(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let clock_service = large_reads.guard(clock_routes(daemon).merge(grpc::web(daemon)));
    let with_cors = health::http_routes(daemon).merge(clock_service).layer(cors(daemon.clone()));
    with_cors.route("/v1/plan/socket", get(plan_socket).with_state(daemon.clone())).merge(pages::routes(daemon))
}

/// Nothing here changes anything, and there is no CORS, so a web page has no use for this port.
pub fn admin(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let metrics = Router::new().route("/metrics", get(metrics).with_state(daemon.clone()));
    health::http_routes(daemon).merge(large_reads.guard(metrics))
}

type Reply = Result<Response, ErrorResponse>;

/// `ClockService` as JSON and server-sent events.
fn clock_routes(daemon: &Arc<Daemon>) -> Router {
    Router::new()
        .route("/v1/clock", get(clock))
        .route("/v1/changes", get(changes))
        .route("/v1/occurrences", get(occurrences))
        .route("/v1/plan", get(plan))
        .route("/v1/time", get(server_time))
        .route("/v1/worlds", get(worlds))
        .route("/v1/locales", get(locales))
        .with_state(ClockApi(daemon.clone()))
        .route("/v1/watch", get(server_sent_events::<WatchClockRequest>))
        .route("/v1/plan/watch", get(server_sent_events::<WatchPlanRequest>))
        .route("/v1/events", get(server_sent_events::<WatchEventsRequest>))
        .with_state(daemon.clone())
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

fn json(message: &impl prost::Name) -> Reply {
    let text = proto::json::encode(message).map_err(|error| Status::internal(error.to_string()))?;
    Ok(respond(StatusCode::OK, "application/json", text))
}

async fn metrics(State(daemon): State<Arc<Daemon>>) -> Response {
    match daemon.metrics_text() {
        Ok(text) => respond(StatusCode::OK, "application/openmetrics-text; version=1.0.0; charset=utf-8", text),
        Err(error) => respond(StatusCode::INTERNAL_SERVER_ERROR, "text/plain", format!("{error}\n")),
    }
}

fn cors(daemon: Arc<Daemon>) -> CorsLayer {
    let is_allowed = move |origin: &HeaderValue, _: &_| {
        daemon.snapshots.files().config.server.allows_origin(&String::from_utf8_lossy(origin.as_bytes()))
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(is_allowed))
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(["grpc-status", "grpc-message", "grpc-status-details-bin"].map(HeaderName::from_static))
        .max_age(Duration::from_secs(600))
}
