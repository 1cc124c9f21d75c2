//! The viewer: a page at `/` and its assets, embedded as they are written.

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::routing::{MethodRouter, get};

use super::response::respond;

/// Nothing inline and nothing from elsewhere. Trusted types make the browser refuse to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'";

pub fn routes() -> Router {
    let mut router = Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("../../../clients/web/viewer/index.html")));
    macro_rules! embed {
        ($content_type:literal: $($name:literal),+) => {$(
            let text = include_str!(concat!("../../../clients/web/viewer/", $name));
            router = router.route(concat!("/viewer/", $name), file($content_type, text));
        )+};
    }
    embed!("image/svg+xml": "favicon.svg", "surface.svg", "wisps.svg");
    embed!("text/css; charset=utf-8": "dial.css", "page.css", "scene.css");
    embed!("text/javascript; charset=utf-8":
        "api.js", "daylight.js", "dial.js", "dom.js", "follower.js", "format.js", "main.js", "palette.js",
        "panels.js", "pickers.js", "plan.js", "scene.js", "scenery.js", "server-time.js", "stream.js"
    );
    router
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    get(async move || respond(StatusCode::OK, content_type, ([(CONTENT_SECURITY_POLICY, POLICY)], text)))
}
