//! The viewer: a page at `/` and its assets, embedded as they are written.

use axum::Router;

use super::assets::{CSS, HTML, JAVASCRIPT, SVG, file};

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
    embed!(CSS in "viewer": "almanac.css", "dial.css", "events.css", "page.css", "phone.css", "scene.css");
    embed!(JAVASCRIPT in "viewer":
        "almanac.js", "api.js", "choice.js", "daylight-ring.js", "dial-geometry.js", "dial-names.js", "dial.js",
        "events.js", "format.js", "frames.js", "language-note.js", "language-tags.js", "main.js", "palette.js",
        "panels.js", "pickers.js", "scene.js", "scenery.js", "status.js"
    );
    embed!(JAVASCRIPT in "render": "dom.js", "icon.js", "moon.js");
    router
}
