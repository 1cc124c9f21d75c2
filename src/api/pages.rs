//! The files of `clients/web`: the viewer, the widget, and the script that defines `<shichen-clock>`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use tower_http::cors::{Any, CorsLayer};

use super::response::respond;
use crate::daemon::Daemon;

/// Nothing inline and nothing from elsewhere. Trusted types make the browser refuse to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const SVG: &str = "image/svg+xml";

pub fn routes(daemon: &Arc<Daemon>) -> Router {
    // Any page may load the script, so that it can tell its developer when the origin may not read the clock.
    let script = file(JAVASCRIPT, include_str!("../../clients/web/shichen.js"));
    viewer()
        .route("/shichen.js", script.layer(CorsLayer::new().allow_origin(Any)))
        .route("/widget", get(page).with_state(daemon.clone()))
        .route("/widget/", get(without_slash))
        .route("/widget/main.js", file(JAVASCRIPT, include_str!("../../clients/web/widget/main.js")))
        .route("/widget/page.css", file(CSS, include_str!("../../clients/web/widget/page.css")))
}

async fn page(State(daemon): State<Arc<Daemon>>) -> Response {
    let policy = policy_for(&daemon.snapshots.files().config.server.frame_ancestors);
    let html = include_str!("../../clients/web/widget/index.html");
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

fn viewer() -> Router {
    let mut router = Router::new().route("/", file(HTML, include_str!("../../clients/web/viewer/index.html")));
    // Each file has the same path in URLs as in `clients/web`, so that relative imports work in both.
    macro_rules! embed {
        ($content_type:ident in $folder:literal: $($name:literal),+) => {$(
            let text = include_str!(concat!("../../clients/web/", $folder, "/", $name));
            router = router.route(concat!("/", $folder, "/", $name), file($content_type, text));
        )+};
    }
    embed!(SVG in "viewer": "favicon.svg", "surface.svg", "wisps.svg");
    embed!(CSS in "viewer": "almanac.css", "dial.css", "events.css", "page.css", "phone.css", "scene.css");
    embed!(JAVASCRIPT in "viewer":
        "almanac.js", "api.js", "choice.js", "daylight-ring.js", "dial-geometry.js", "dial-names.js", "dial.js",
        "events.js", "format.js", "frames.js", "language-note.js", "language-tags.js", "main.js", "palette.js",
        "panels.js", "pickers.js", "scene.js", "scenery.js", "status.js"
    );
    embed!(JAVASCRIPT in "render": "dom.js", "icon.js", "moon.js");
    router
}

/// A browser may keep it, but asks each time whether it has changed, so that an upgrade is seen at once.
fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    let tag = format!("\"{:016x}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one(text));
    let policy = format!("{POLICY}; frame-ancestors 'self'");
    get(async move |request: HeaderMap| {
        // The header may be a list, and a proxy that compresses marks the tag as weak.
        let known_tags = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        let response = match known_tags {
            Some(tags) if tags.contains(&tag) => StatusCode::NOT_MODIFIED.into_response(),
            _ => respond(StatusCode::OK, content_type, text),
        };
        ([(CACHE_CONTROL, "no-cache".to_owned()), (ETAG, tag), (CONTENT_SECURITY_POLICY, policy)], response)
    })
}
