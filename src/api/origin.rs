//! Keeps other sites' pages off the admin port. They run in an operator's browser, and so can reach even loopback.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN, X_FRAME_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method};
use axum::response::Response;
use tonic::Status;

use super::health;

/// With no token, only the name that was called tells a local caller from a site that has pointed its name at loopback.
pub fn check(request: &Request, needs_a_token: bool) -> Result<(), Status> {
    let header = |name: &str| request.headers().get(name).map(HeaderValue::as_bytes);
    let host = request.uri().authority().map(|authority| authority.as_str().as_bytes()).or(header(HOST.as_str()));
    if !needs_a_token && !host.is_none_or(is_loopback) && !health::is_probe(request.uri()) {
        let why = "with no token in its config, this port answers only to localhost or a loopback address";
        return Err(Status::permission_denied(why));
    }

    // A proxy may rewrite the host, so the browser's own word comes first. It gives that only over TLS and on loopback.
    let is_allowed = match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        (Some(b"same-origin" | b"none"), _) | (None, None) => true,
        // A link may lead here from anywhere.
        (Some(_), _) => request.method() == Method::GET && header("sec-fetch-dest") == Some(b"document"),
        (None, Some(origin)) => {
            let origins_host = origin.strip_prefix(b"http://").or(origin.strip_prefix(b"https://"));
            origins_host.zip(host).is_some_and(|(theirs, ours)| theirs.eq_ignore_ascii_case(ours))
        }
    };
    if is_allowed { Ok(()) } else { Err(Status::permission_denied("no page of another origin may use this port")) }
}

fn is_loopback(host: &[u8]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
    })
}

/// Forbids other pages to frame a response, or to load it as a script or an image.
pub fn isolate(response: &mut Response) {
    let headers = response.headers_mut();
    headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
}
