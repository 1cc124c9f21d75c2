//! The files of `clients/web`: the viewer, the widget, the console, and the script that defines `<shichen-clock>`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use include_dir::{Dir, include_dir};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use tonic::Status;
use tower_http::cors::{Any, CorsLayer};

use super::response::{ErrorResponse, respond};
use super::{query, requests};
use crate::daemon::Daemon;
use crate::proto::GetPlanRequest;

/// Each file has the same path in URLs as in `clients/web`, so that relative imports work in both.
type Folder = (&'static str, Dir<'static>);

static VIEWER: Folder = ("viewer", include_dir!("$CARGO_MANIFEST_DIR/clients/web/viewer"));
static WIDGET: Folder = ("widget", include_dir!("$CARGO_MANIFEST_DIR/clients/web/widget"));
static RENDER: Folder = ("render", include_dir!("$CARGO_MANIFEST_DIR/clients/web/render"));
static CONSOLE: Folder = ("console", include_dir!("$CARGO_MANIFEST_DIR/clients/web/console"));

/// This allows nothing inline and nothing from elsewhere. With trusted types, a browser parses no string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

const HTML: &str = "text/html; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

pub fn public(daemon: &Arc<Daemon>) -> Router {
    let ancestors = "'self'";
    // Any page may load the script, so that it can tell its developer when the origin may not read the clock.
    let script = file(JAVASCRIPT, include_bytes!("../../clients/web/shichen.js"), ancestors);
    assets(&[&VIEWER, &WIDGET, &RENDER], ancestors)
        .route("/", file(HTML, include_bytes!("../../clients/web/viewer/index.html"), ancestors))
        .route("/shichen.js", script.layer(CorsLayer::new().allow_origin(Any)))
        .route("/viewer/words", get(viewer_words).with_state(daemon.clone()))
        .route("/widget", get(widget).with_state(daemon.clone()))
        .route("/widget/", redirect_to("../widget"))
}

/// The admin port's page. It has no secret, so it needs no token.
pub fn console() -> Router {
    let ancestors = "'none'";
    assets(&[&CONSOLE, &RENDER], ancestors)
        .route("/console", file(HTML, include_bytes!("../../clients/web/console/index.html"), ancestors))
        .route("/console/", redirect_to("../console"))
        .route("/", redirect_to("console"))
}

fn assets(folders: &[&'static Folder], frame_ancestors: &str) -> Router {
    let mut router = Router::new();
    for (name, folder) in folders {
        for asset in folder.files() {
            let content_type = match asset.path().extension().and_then(|extension| extension.to_str()) {
                Some("js") => JAVASCRIPT,
                Some("css") => "text/css; charset=utf-8",
                Some("svg") => "image/svg+xml",
                // A page's links are relative, so it works only at its own path.
                _ => continue,
            };
            let path = format!("/{name}/{}", asset.path().display());
            router = router.route(&path, file(content_type, asset.contents(), frame_ancestors));
        }
    }
    router
}

/// A browser may keep a file, but asks each time whether it has changed, so that an upgrade is seen at once.
fn file(content_type: &'static str, contents: &'static [u8], frame_ancestors: &str) -> MethodRouter {
    let tag = format!("\"{:016x}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one(contents));
    let policy = format!("{POLICY}; frame-ancestors {frame_ancestors}");
    get(async move |request: HeaderMap| {
        // The header may be a list, and a proxy that compresses marks the tag as weak.
        let known_tags = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        let response = match known_tags {
            Some(tags) if tags.contains(&tag) => StatusCode::NOT_MODIFIED.into_response(),
            _ => respond(StatusCode::OK, content_type, contents),
        };
        ([(CACHE_CONTROL, "no-cache".to_owned()), (ETAG, tag), (CONTENT_SECURITY_POLICY, policy)], response)
    })
}

/// The viewer's own words, for the locales with which it asks for a plan.
async fn viewer_words(State(daemon): State<Arc<Daemon>>, head: Parts) -> Result<Response, ErrorResponse> {
    let locales = requests::locales(&query::read::<GetPlanRequest>(&head)?.locales)?;
    let words = daemon.snapshots.files().catalog.viewer_words(&locales);
    let json = serde_json::to_string(&words).map_err(|error| Status::internal(error.to_string()))?;
    Ok(respond(StatusCode::OK, "application/json", json))
}

/// The clock as a page for other sites to frame.
async fn widget(State(daemon): State<Arc<Daemon>>) -> Response {
    let ancestors = &daemon.snapshots.files().config.server.frame_ancestors;
    // A policy's own `*` leaves out local files and apps' schemes, which is what launchers have.
    let policy = if ancestors.iter().any(|ancestor| ancestor == "*") {
        POLICY.to_owned()
    } else {
        format!("{POLICY}; frame-ancestors 'self' {}", ancestors.join(" "))
    };
    let html = include_str!("../../clients/web/widget/index.html");
    respond(StatusCode::OK, HTML, ([(CONTENT_SECURITY_POLICY, policy)], html))
}

/// A page's links are relative, so it cannot be served from a second path too.
fn redirect_to(page: &'static str) -> MethodRouter {
    get(async move |RawQuery(query)| match query {
        // A client may send raw UTF-8, and a header must be ASCII.
        Some(query) => Redirect::permanent(&format!("{page}?{}", utf8_percent_encode(&query, CONTROLS))),
        None => Redirect::permanent(page),
    })
}
