//! What each port serves to plain HTTP clients and browsers.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::response::Response;
use axum::routing::{MethodRouter, get};
use futures_util::future::{BoxFuture, TryFutureExt};
use tonic::Status;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::clock::ClockApi;
use super::large_reads::LargeReads;
use super::response::{ErrorResponse, respond};
use super::streams::server_sent_events;
use super::websocket::plan_socket;
use super::{grpc, health, pages, query};
use crate::daemon::Daemon;
use crate::proto::servers::clock_service_server::ClockService;
use crate::proto::{self, GetClockResponse, WatchClockRequest, WatchEventsRequest, WatchPlanRequest};

pub fn public(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let clock_service = large_reads.guard(clock_routes(daemon).merge(grpc::web(daemon)));
    let with_cors = health::http_routes(daemon).merge(clock_service).layer(cors(daemon.clone()));
    with_cors.route("/v1/plan/socket", get(plan_socket).with_state(daemon.clone())).merge(pages::public(daemon))
}

pub fn admin(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let metrics = Router::new().route("/metrics", get(metrics).with_state(daemon.clone()));
    health::http_routes(daemon).merge(large_reads.guard(metrics.merge(grpc::connect(daemon)))).merge(pages::console())
}

/// `ClockService` as JSON and server-sent events. Each path's parameters are the fields of its method's request.
fn clock_routes(daemon: &Arc<Daemon>) -> Router {
    let bare_clock = |reply: tonic::Response<GetClockResponse>| reply.map(|reply| reply.clock.unwrap_or_default());
    Router::new()
        .route("/v1/clock", json(move |api, request| Box::pin(api.get_clock(request).map_ok(bare_clock))))
        .route("/v1/changes", json(|api, request| api.list_changes(request)))
        .route("/v1/occurrences", json(|api, request| api.list_occurrences(request)))
        .route("/v1/weather", json(|api, request| api.list_weather(request)))
        .route("/v1/when", json(|api, request| api.find_time(request)))
        .route("/v1/plan", json(|api, request| api.get_plan(request)))
        .route("/v1/time", json(|api, request| api.get_server_time(request)))
        .route("/v1/worlds", json(|api, request| api.list_worlds(request)))
        .route("/v1/locales", json(|api, request| api.list_locales(request)))
        .route("/v1/watch", get(server_sent_events::<WatchClockRequest>))
        .route("/v1/plan/watch", get(server_sent_events::<WatchPlanRequest>))
        .route("/v1/events", get(server_sent_events::<WatchEventsRequest>))
        .with_state(daemon.clone())
}

/// Serves a unary method: it reads the request from the query, and writes the reply as JSON.
fn json<M, Reply, F>(method: F) -> MethodRouter<Arc<Daemon>>
where
    M: prost::Name + Default + 'static,
    Reply: prost::Name + 'static,
    F: Fn(&ClockApi, tonic::Request<M>) -> BoxFuture<'_, Result<tonic::Response<Reply>, Status>>,
    F: Copy + Send + Sync + 'static,
{
    get(async move |State(daemon), head: Parts| -> Result<Response, ErrorResponse> {
        let reply = method(&ClockApi(daemon), tonic::Request::new(query::read(&head)?)).await?;
        let text = proto::json::encode(reply.get_ref()).map_err(|error| Status::internal(error.to_string()))?;
        Ok(respond(StatusCode::OK, "application/json", text))
    })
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
