//! The viewer: a page at `/` and its assets, embedded as they are written.

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::routing::{MethodRouter, get};

use crate::api::response::respond;

/// Nothing inline and nothing from elsewhere. Trusted types make the browser refuse to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'";

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const SVG: &str = "image/svg+xml";

pub fn routes() -> Router {
    let mut router = Router::new().route("/", file(HTML, include_str!("../../../clients/web/viewer/index.html")));
    // Each file has the same path in URLs as in `clients/web`, so that relative imports work in both.
    macro_rules! embed {
        ($content_type:ident in $folder:literal: $($name:literal),+) => {$(
            let text = include_str!(concat!("../../../clients/web/", $folder, "/", $name));
            router = router.route(concat!("/", $folder, "/", $name), file($content_type, text));
        )+};
    }
    embed!(SVG in "viewer": "favicon.svg", "surface.svg", "wisps.svg");
    embed!(CSS in "viewer": "almanac.css", "dial.css", "events.css", "page.css", "scene.css");
    embed!(JAVASCRIPT in "viewer":
        "almanac.js", "api.js", "dial.js", "events.js", "format.js", "main.js", "palette.js", "panels.js",
        "pickers.js", "scene.js", "scenery.js"
    );
    embed!(JAVASCRIPT in "render": "dom.js", "moon.js");
    embed!(JAVASCRIPT in "follower":
        "bounds.js", "calendar.js", "clock.js", "cycle.js", "daylight.js", "device-clock.js", "display.js",
        "event.js", "follower.js", "http.js", "index.js", "labels.js", "leap-years.js", "nanos.js", "occurrence.js",
        "occurrence-search.js", "pace.js", "plan.js", "read-almanac.js", "read-events.js", "read-fields.js",
        "read-plan.js", "read-timeline.js", "recent.js", "schedule.js", "session.js", "steady-rate.js", "timeline.js",
        "tracker.js", "year.js", "address.js", "listeners.js", "timers.js"
    );
    router
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    get(async move || respond(StatusCode::OK, content_type, ([(CONTENT_SECURITY_POLICY, POLICY)], text)))
}
