//! The headers that every plain HTTP response has.

use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};

/// Without it, nginx holds a stream back until its buffer is full.
pub const NOT_BUFFERED: [(&str, &str); 1] = [("x-accel-buffering", "no")];

pub fn respond(status: StatusCode, content_type: &'static str, body: impl IntoResponse) -> Response {
    let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (status, headers, body).into_response()
}
