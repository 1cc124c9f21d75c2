//! What each port serves to plain HTTP clients and browsers.

mod assets;
mod clock;
mod query;
mod socket;
mod viewer;
mod widget;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::response::Response;
use axum::routing::get;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::grpc;
use super::large_reads::LargeReads;
use super::response::respond;
use crate::daemon::{Daemon, Health};

pub fn public(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let api = probes(daemon).merge(large_reads.guard(clock::routes(daemon).merge(grpc::web(daemon))));
    let pages = viewer::routes().merge(widget::routes(daemon));
    api.layer(cors(daemon.clone())).merge(socket::routes(daemon)).merge(pages)
}

/// Nothing here changes anything, and there is no CORS, so a web page has no use for this port.
pub fn admin(daemon: &Arc<Daemon>, large_reads: &Arc<LargeReads>) -> Router {
    let metrics = Router::new().route("/metrics", get(metrics).with_state(daemon.clone()));
    probes(daemon).merge(large_reads.guard(metrics))
}

async fn metrics(State(daemon): State<Arc<Daemon>>) -> Response {
    match daemon.metrics_text() {
        Ok(text) => respond(StatusCode::OK, "application/openmetrics-text; version=1.0.0; charset=utf-8", text),
        Err(error) => respond(StatusCode::INTERNAL_SERVER_ERROR, "text/plain", format!("{error}\n")),
    }
}

fn probes(daemon: &Arc<Daemon>) -> Router {
    let probe = |passes: fn(Health) -> bool| {
        get(async move |State(daemon): State<Arc<Daemon>>| match daemon.health() {
            health if passes(health) => respond(StatusCode::OK, "text/plain", "ok\n"),
            health => respond(StatusCode::SERVICE_UNAVAILABLE, "text/plain", format!("{}\n", health.describe())),
        })
    };
    Router::new()
        .route("/healthz", probe(Health::is_live))
        .route("/readyz", probe(Health::is_ready))
        .with_state(daemon.clone())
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
