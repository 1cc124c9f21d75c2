//! The clock for other sites: as a script that defines `<shichen-clock>`, and as a page to frame.

use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Redirect, Response};
use axum::routing::get;
use tower_http::cors::{Any, CorsLayer};

use super::assets::{CSS, HTML, JAVASCRIPT, POLICY, file};
use crate::api::response::respond;
use crate::daemon::Daemon;

pub fn routes(daemon: &Arc<Daemon>) -> Router {
    // Any page may load the script, so that it can tell its developer when the origin may not read the clock.
    let script = file(JAVASCRIPT, include_str!("../../../clients/web/shichen.js"));
    Router::new()
        .route("/shichen.js", script.layer(CorsLayer::new().allow_origin(Any)))
        .route("/widget", get(page).with_state(daemon.clone()))
        .route("/widget/", get(without_slash))
        .route("/widget/main.js", file(JAVASCRIPT, include_str!("../../../clients/web/widget/main.js")))
        .route("/widget/page.css", file(CSS, include_str!("../../../clients/web/widget/page.css")))
}

async fn page(State(daemon): State<Arc<Daemon>>) -> Response {
    let policy = policy_for(&daemon.snapshots.files().config.server.frame_ancestors);
    let html = include_str!("../../../clients/web/widget/index.html");
    respond(StatusCode::OK, HTML, ([(CONTENT_SECURITY_POLICY, policy)], html))
}

/// The page's links are relative, so it cannot be served from here too.
async fn without_slash(RawQuery(query): RawQuery) -> Redirect {
    match query {
        Some(query) => Redirect::permanent(&format!("../widget?{query}")),
        None => Redirect::permanent("../widget"),
    }
}

fn policy_for(ancestors: &[String]) -> String {
    // A policy's own `*` leaves out local files and apps' schemes, which is what launchers have.
    if ancestors.iter().any(|ancestor| ancestor == "*") {
        return POLICY.to_owned();
    }
    format!("{POLICY}; frame-ancestors 'self' {}", ancestors.join(" "))
}
