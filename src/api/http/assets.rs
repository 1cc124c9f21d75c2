//! How the files of `clients/web` are served.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};

use crate::api::response::respond;

/// Nothing inline and nothing from elsewhere. Trusted types make the browser refuse to parse any string as markup.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

pub const HTML: &str = "text/html; charset=utf-8";
pub const CSS: &str = "text/css; charset=utf-8";
pub const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
pub const SVG: &str = "image/svg+xml";

/// A browser may keep it, but asks each time whether it has changed, so that an upgrade is seen at once.
pub fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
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
